package io.copysync.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.SyncNames;
import io.copysync.testing.Database;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.converters.ByteArrayConverter;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.StringConverter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SinkTaskIT {
    private static final TopicPartition FIRST = new TopicPartition("shop.public.t", 0);
    private static final TopicPartition SECOND = new TopicPartition("shop.public.t", 1);
    private static final String COLUMNS = """
            {'field':'id','type':'int32'},
            {'field':'price','type':'bytes','optional':true,'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},
            {'field':'day','type':'int32','optional':true,'name':'org.apache.kafka.connect.data.Date'},
            {'field':'tags','type':'array','optional':true,'items':{'type':'float','optional':true}},
            {'field':'note','type':'string','optional':true,'default':'none'}""";

    private final Database target = Database.target();
    private final InMemoryTopics topics = new InMemoryTopics();
    private final Map<String, String> config = new HashMap<>(Map.of("name", "shop-sink", "target.url", target.url()));

    @AfterEach
    void dropDatabase() {
        target.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"structs", "maps", "text", "bytes"})
    void everyConverterGivesTheSameRows(String converter) {
        String row = "{'id':%d,'price':'AJY=','day':-1,'tags':[0.5,null],'note':%s}";
        topics.append(FIRST, typedKey(1), typed(event("r", null, row.formatted(1, "'a'"))));
        topics.append(FIRST, typedKey(2), typed(event("c", null, row.formatted(2, "'b'"))));
        topics.append(FIRST, typedKey(1), typed(event("u", null, row.formatted(1, null))));
        topics.append(FIRST, typedKey(2), typed(event("d", "{'id':2}", null)));
        topics.append(FIRST, typedKey(2), null);
        Converter chosen = switch (converter) {
            case "structs" -> json(true);
            case "maps" -> json(false);
            case "text" -> new StringConverter();
            default -> new ByteArrayConverter();
        };
        try (InMemoryTopics.Worker worker = topics.new Worker(config, chosen, FIRST)) {
            worker.drain();
        }
        assertThat(target.rows("SELECT id, price, day, tags, note FROM t"))
                .containsExactly("1|1.50|1969-12-31|{0.5,NULL}|null");
    }

    @Test
    void flattenedRowsAreUpsertedAndDeletedInEitherMode() {
        String flat = "{'schema':{'type':'struct','fields':[" + COLUMNS
                + ",{'field':'__deleted','type':'string'}]},'payload':{'id':%d,'note':'%s','__deleted':'%s'}}";
        for (int id = 1; id <= 3; id++) {
            topics.append(FIRST, typedKey(id), flat.formatted(id, "old", false));
        }
        topics.append(FIRST, typedKey(1), flat.formatted(1, "new", false));
        topics.append(FIRST, typedKey(1), flat.formatted(1, "__debezium_unavailable_value", false));
        topics.append(FIRST, typedKey(2), flat.formatted(2, "", true));
        topics.append(FIRST, typedKey(3), null);
        try (InMemoryTopics.Worker worker = topics.new Worker(config, json(true), FIRST)) {
            worker.drain();
        }
        assertThat(target.rows("TABLE t")).containsExactly("1|null|null|null|new");
    }

    @Test
    void aFlattenedRowIsNotTakenForAnEventOrForMetadata() {
        topics.append(FIRST, key(1), "{'id':1,'op':'d','source':'web','status':'END','event_count':3}");
        topics.append(FIRST, "{'serverName':'shop'}", "{'ts_ms':5}");
        topics.append(FIRST, "{'id':'7:8'}", "{'status':'END','id':'7:8','event_count':1,'data_collections':[]}");
        drain(FIRST);
        assertThat(target.rows("SELECT id, op, source, status, event_count FROM t"))
                .containsExactly("1|d|web|END|3");
    }

    @Test
    void aTombstoneFindsItsTableAfterARestartAlthoughTheTopicDoesNotNameIt() {
        TopicPartition routed = new TopicPartition("everything", 0);
        topics.append(routed, key(1), event("c", null, "{'id':1}"));
        topics.append(routed, key(2), event("c", null, "{'id':2}"));
        drain(routed);
        topics.append(routed, key(1), null);
        drain(routed);
        assertThat(target.rows("TABLE t")).containsExactly("2");
    }

    @Test
    void aZombieTaskDoublesNothing() {
        appendKeyless(FIRST, 1);
        try (InMemoryTopics.Worker zombie = topics.new Worker(config, json(false), FIRST)) {
            drain(FIRST);
            zombie.drain();
            appendKeyless(FIRST, 2);
            drain(FIRST);
            appendKeyless(FIRST, 3);
            zombie.drain();
        }
        assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1", "2", "3");
    }

    @Test
    void aLostConnectionLosesNothingAlsoBeforeTheFirstOffsetIsStored() {
        appendKeyless(FIRST, 1);
        try (InMemoryTopics.Worker worker = topics.new Worker(config, json(false), FIRST)) {
            for (int n = 2; n <= 3; n++) {
                target.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                        + " WHERE datname = current_database() AND pid <> pg_backend_pid()");
                appendKeyless(FIRST, n);
                worker.drain();
            }
        }
        assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1", "2", "3");
    }

    @Test
    void aRebalanceAfterAFailedBatchLosesNothingBeforeTheFirstOffsetIsStored() {
        appendKeyless(FIRST, 1);
        config.put("target.url", target.ownerUrl());
        try (Database admin = Database.target()) {
            String limit = "ALTER DATABASE " + target.name() + " CONNECTION LIMIT ";
            admin.execute(limit + 0);
            try (InMemoryTopics.Worker worker = topics.new Worker(config, json(false), FIRST)) {
                worker.poll();
                admin.execute(limit + -1);
                worker.rebalance();
                worker.poll();
                appendKeyless(FIRST, 2);
                worker.drain();
            }
        }
        assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1", "2");
    }

    @Test
    void tasksThatCreateAndAlterOneTableAtOnceDoNotFail() {
        int tasks = 4;
        CyclicBarrier together = new CyclicBarrier(tasks);
        List<CompletableFuture<Void>> running = new ArrayList<>();
        for (int task = 0; task < tasks; task++) {
            TopicPartition partition = new TopicPartition(FIRST.topic(), task);
            topics.append(
                    partition,
                    key(task),
                    event("c", null, "{'id':%d,'n':%s}".formatted(task, task % 2 == 0 ? "1" : "1.5")));
            topics.append(
                    partition,
                    key(task + 10),
                    event("c", null, "{'id':%d,'n':2,'own%d':true,'added':'x'}".formatted(task + 10, task)));
            running.add(CompletableFuture.runAsync(
                    () -> {
                        try (InMemoryTopics.Worker worker = topics.new Worker(config, json(false), partition)) {
                            together.await(2, TimeUnit.MINUTES);
                            worker.drain();
                        } catch (Exception e) {
                            throw new IllegalStateException(e);
                        }
                    },
                    work -> new Thread(work).start()));
        }
        running.forEach(CompletableFuture::join);
        assertThat(target.value("SELECT count(*), sum(n), count(added), count(own0), count(own3) FROM t"))
                .isEqualTo("8|13.0|4|1|1");
    }

    @Test
    void aKeyChangeThatOmitsAValueIsRefusedWithItsPlace() {
        topics.append(FIRST, key(1), event("c", null, "{'id':1,'body':'large'}"));
        topics.append(FIRST, key(1), event("d", "{'id':1}", null));
        topics.append(SECOND, key(2), event("c", null, "{'id':2,'body':'__debezium_unavailable_value'}"));
        drain(FIRST);
        assertThatThrownBy(() -> drain(SECOND))
                .isInstanceOf(ConnectException.class)
                .hasMessageContainingAll("offset 0 of shop.public.t-1", "REPLICA IDENTITY FULL");
        assertThat(target.rows("TABLE t")).isEmpty();
    }

    @Test
    void aTruncateIsAppliedOnlyWhereItHasAnOrder() {
        appendKeyless(FIRST, 1);
        topics.append(FIRST, null, event("t", null, null));
        drain(FIRST);
        assertThat(target.rows("TABLE t")).isEmpty();
        appendKeyless(SECOND, 2);
        drain(SECOND);
        topics.append(FIRST, null, event("t", null, null));
        assertThatThrownBy(() -> drain(FIRST)).hasMessageContaining("other partitions");
        assertThat(target.rows("TABLE t")).containsExactly("2");
    }

    @Test
    void aRecordThatCannotBeReadGoesToConnectsDeadLetterQueue() {
        config.put("errors.deadletterqueue.topic.name", "rejects");
        topics.append(FIRST, null, "{'cut");
        appendKeyless(FIRST, 1);
        try (InMemoryTopics.Worker worker = topics.new Worker(config, new ByteArrayConverter(), FIRST)) {
            worker.drain();
            assertThat(worker.rejected).singleElement().asString().contains("offset 0 of shop.public.t-0", "JSON");
        }
        assertThat(target.rows("TABLE t")).containsExactly("1");
    }

    @Test
    void aTopicThatWasMadeAnewIsRefusedUntilItsOffsetsAreReset() {
        appendKeyless(FIRST, 1);
        appendKeyless(FIRST, 2);
        drain(FIRST);
        topics.remove(FIRST);
        appendKeyless(FIRST, 3);
        // The new topic is first as long as the old one, and then longer.
        for (int n = 4; n <= 5; n++) {
            appendKeyless(FIRST, n);
            assertThatThrownBy(() -> drain(FIRST)).hasMessageContaining("DELETE /connectors/NAME/offsets");
        }

        // Kafka has forgotten the deleted topic's offsets, so Connect does not name its partitions.
        new CopySyncSinkConnector().alterOffsets(config, Map.of());
        drain(FIRST);
        assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1", "2", "3", "4", "5");
    }

    @Test
    void aResetOfOtherPartitionsRestartsOnlyATopicThatWasMadeAnew() {
        appendKeyless(FIRST, 1);
        appendKeyless(SECOND, 2);
        drain(FIRST);
        drain(SECOND);
        topics.remove(FIRST);
        appendKeyless(FIRST, 3);
        appendKeyless(FIRST, 4);
        new CopySyncSinkConnector()
                .alterOffsets(config, Collections.singletonMap(new TopicPartition("other", 0), null));
        drain(FIRST);
        drain(SECOND);
        assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1", "2", "3", "4");
    }

    @Test
    void twoTasksDoNotMixTheTablesOfTwoDatabases() {
        TopicPartition north = new TopicPartition("erp.north.dbo.t", 0);
        TopicPartition south = new TopicPartition("erp.south.dbo.t", 0);
        topics.append(north, key(1), "{'id':1,'v':'north'}");
        topics.append(south, key(1), "{'id':1,'v':'south'}");
        try (InMemoryTopics.Worker early = topics.new Worker(config, json(false), south)) {
            drain(north);
            assertThatThrownBy(early::drain).hasMessageContaining("holds the rows of erp.north.dbo.t");
        }
        assertThat(target.rows("SELECT id, v FROM dbo.t")).containsExactly("1|north");
    }

    @Test
    void anotherToolsEnvelopeAndATombstoneWithoutAKeyAreNotPassedOver() {
        config.put("errors.deadletterqueue.topic.name", "rejects");
        topics.append(FIRST, null, "{'table':'d.t','op_type':'I','columns':[{'id':'1'}]}");
        topics.append(FIRST, key(1), "{'id':'event-7','specversion':'1.0','data':{'after':{'id':1}}}");
        topics.append(FIRST, null, null);
        try (InMemoryTopics.Worker worker = topics.new Worker(config, new ByteArrayConverter(), FIRST)) {
            worker.drain();
            assertThat(worker.rejected)
                    .hasSize(3)
                    .allMatch(cause -> cause.matches(".*(another tool's envelope|no key in JSON).*"));
        }
    }

    @Test
    void mappingApplies() {
        config.putAll(Map.of("table.t.rename", "copy.u", "table.t.exclude-columns", "secret"));
        topics.append(FIRST, key(1), event("c", null, "{'id':1,'secret':'x'}"));
        drain(FIRST);
        assertThat(target.rows("TABLE copy.u")).containsExactly("1");
    }

    @Test
    void aFilterAMaskAndKeptDeletesHoldAcrossTasks() {
        config.putAll(Map.of("table.t.where", "tenant = 1", "column.card.mask", "last-2", "table.t.keep", "deleted"));
        String row = "{'id':%d,'tenant':%d,'card':'1234%1$d'}";
        for (int id = 1; id <= 5; id++) {
            topics.append(FIRST, key(id), event("c", null, row.formatted(id, id <= 3 ? 1 : 2)));
        }
        drain(FIRST);
        topics.append(FIRST, key(1), event("d", "{'id':1}", null));
        topics.append(FIRST, key(1), null);
        topics.append(FIRST, key(2), event("u", null, row.formatted(2, 2)));
        topics.append(FIRST, key(4), event("u", null, row.formatted(4, 1)));
        topics.append(FIRST, key(5), event("d", "{'id':5}", null));
        drain(FIRST);

        assertThat(target.rows("SELECT id, tenant, card, _deleted_at IS NOT NULL FROM t ORDER BY 1"))
                .containsExactly("1|1|***41|t", "2|1|***42|t", "3|1|***43|f", "4|1|***44|f");
    }

    @Test
    void validationNamesEachWrongSettingAndHidesThePassword() {
        Map<String, String> wrong = Map.of(
                "target.url", "postgresql://user:sec/ret@host/db",
                "table.t.write-mode", "fast",
                "field.exclude.list", "secret",
                "table.name.key", "id",
                "errors.tolerance", "all");
        List<ConfigValue> values = new CopySyncSinkConnector().validate(wrong).configValues();
        assertThat(values.stream()
                        .filter(value -> !value.errorMessages().isEmpty())
                        .map(ConfigValue::name))
                .containsExactlyInAnyOrder("target.url", "table.t.write-mode", "field.exclude.list");
        assertThat(values.toString()).doesNotContain("sec/ret");
    }

    @Test
    void connectorsWhoseNamesDifferHaveTheirOwnOffsets() {
        assertThat(Stream.of("shop_sink", "shop-sink", "Shop.sink", "x".repeat(60), "x".repeat(61))
                        .map(SyncNames::from))
                .startsWith("shop_sink")
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("[a-z0-9_]{1,50}"));
    }

    private void drain(TopicPartition partition) {
        try (InMemoryTopics.Worker worker = topics.new Worker(config, json(false), partition)) {
            worker.drain();
        }
    }

    private void appendKeyless(TopicPartition partition, int n) {
        topics.append(partition, null, event("c", null, "{'n':" + n + "}"));
    }

    private static Converter json(boolean schemas) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", schemas, "replace.null.with.default", false), false);
        return converter;
    }

    private static String key(int id) {
        return "{'id':" + id + "}";
    }

    private static String typedKey(int id) {
        return "{'schema':{'type':'struct','fields':[{'field':'id','type':'int32'}]},'payload':" + key(id) + "}";
    }

    private static String event(String op, String before, String after) {
        return "{'op':'%s','before':%s,'after':%s,'source':{'schema':'public','table':'t'}}"
                .formatted(op, before, after);
    }

    private static String typed(String event) {
        return """
                {'schema':{'type':'struct','fields':[{'field':'op','type':'string'},
                  {'field':'before','type':'struct','optional':true,'fields':[%1$s]},
                  {'field':'after','type':'struct','optional':true,'fields':[%1$s]},
                  {'field':'source','type':'struct','fields':[{'field':'schema','type':'string'},{'field':'table','type':'string'}]}]},
                 'payload':%2$s}""".formatted(COLUMNS, event);
    }
}
