package io.copysync.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.Sql;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.CountingProxy;
import io.copysync.testing.Database;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineIT {
    private static final Database DATABASE = Database.target();
    private static final TableName VIEW = new TableName("pg_catalog", "pg_tables");
    private static int names;

    private int commits;

    @AfterAll
    static void dropDatabase() {
        DATABASE.close();
    }

    @Test
    void aFailedLookUpLosesNoRowOfTheOpenTransaction() {
        Table table = table("looked_up");
        try (Pipeline pipeline = Pipeline.open(settings("batch.max-bytes", "16kB"), Engines.newResources())) {
            for (int id = 1; id <= 1000; id++) {
                pipeline.change(new Change.Insert(table, Row.of(id, "row")));
                if (id % 200 == 0) {
                    assertThatThrownBy(() -> pipeline.existing(VIEW, List.of())).hasMessageContaining("not a table");
                    assertThat(pipeline.existing(table.name(), List.of())).isPresent();
                }
            }
            flush(pipeline);
        }
        assertThat(DATABASE.value("SELECT count(*) FROM looked_up")).isEqualTo("1000");
    }

    @Test
    void noPositionIsStoredAfterARollback() {
        Table table = table("rolled_back");
        try (Target target = Target.open(settings(), Engines.newResources());
                TargetSession session = target.session()) {
            BatchWriter writer =
                    Engines.writer(session, new TargetTables(session), session.readCheckpoints(), ApplyMode.UPSERT);
            writer.write(List.of(new Step.Define(table, table.name())), folded -> {});
            session.rollback();
            assertThatThrownBy(() -> writer.commit(Map.of("log", "1"))).isInstanceOf(TransientException.class);
            assertThat(session.readCheckpoints().offset("log")).isEmpty();

            assertThatThrownBy(() -> session.run("Outer", () -> {
                        session.state().put(session.connection(), "offset/log", "2");
                        assertThatThrownBy(() -> session.run("Inner", () -> session.table(VIEW)))
                                .hasMessageContaining("not a table");
                    }))
                    .isInstanceOf(TransientException.class);
            assertThat(session.readCheckpoints().offset("log")).isEmpty();
        }
    }

    @Test
    void anErrorOnTheWritersThreadIsNotPassedOffAsTransient() {
        Settings settings = settings();
        Pipeline.Owner owner = new Pipeline.Owner(() -> false, offsets -> {
            throw new NoClassDefFoundError("Missing");
        });
        try (Target target = Target.open(settings, Engines.newResources());
                Pipeline pipeline = Pipeline.open(target, new Meters(settings, null), owner)) {
            assertThatThrownBy(() -> flush(pipeline))
                    .isInstanceOf(NeedsAttentionException.class)
                    .hasMessageContaining("NoClassDefFoundError: Missing");
        }
    }

    /** The server names the index only for the shorter of these. */
    @ParameterizedTest
    @ValueSource(ints = {4_000, 12_000})
    void aKeyThatIsTooLongForItsIndexNamesAFixThatWorks(int length) {
        Table table = new Table(
                new TableName("public", "Long key " + length), List.of(Column.of("id", "text")), List.of("id"));
        Row row = Row.of(new BigInteger(5 * length, new Random(1)).toString(32));
        Settings settings = settings();
        Runnable write = () -> {
            try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
                pipeline.table(table);
                flush(pipeline);
                pipeline.change(new Change.Insert(table, row));
                flush(pipeline);
            }
        };
        Throwable stop = catchThrowable(write::run);
        assertThat(stop).isInstanceOf(NeedsAttentionException.class).hasMessageContaining("index of " + table.name());
        DATABASE.execute(stop.getMessage().split("Run on the target:  ", 2)[1].split("\n", 2)[0]);
        write.run();
        assertThat(DATABASE.rows("SELECT id FROM \"Long key " + length + "\"")).containsExactly((String) row.get(0));
    }

    @Test
    void largeValuesUseLz4UnlessOnlyTheDefaultCompressionFitsAKey() {
        assumeThat(DATABASE.value("SELECT enumvals::text FROM pg_settings WHERE name = 'default_toast_compression'"))
                .contains("lz4");
        Table table = new Table(new TableName("public", "compressed"), List.of(Column.of("id", "text")), List.of("id"));
        try (Pipeline pipeline = Pipeline.open(settings(), Engines.newResources())) {
            for (String key : List.of("x".repeat(6_000), new BigInteger(12_000, new Random(1)).toString(4))) {
                pipeline.change(new Change.Insert(table, Row.of(key)));
                flush(pipeline);
            }
        }
        assertThat(DATABASE.rows("SELECT pg_column_compression(id) FROM compressed ORDER BY id DESC"))
                .containsExactly("lz4", "pglz");
    }

    @Test
    void aSettingForAnotherEngineIsReported() {
        try (Target target = Target.open(settings("target.write-buffer", "100"), Engines.newResources())) {
            assertThat(target.dialect().unusedSettings())
                    .singleElement()
                    .asString()
                    .contains("target.write-buffer has no effect");
        }
    }

    @Test
    void aBatchTakesThreeRoundTripsHoweverManyTablesItChanges() throws IOException {
        List<Table> tables =
                IntStream.range(0, 50).mapToObj(i -> table("many" + i)).toList();
        try (CountingProxy proxy = new CountingProxy(DATABASE.url())) {
            Settings settings = settings("target.url", proxy.url(), "batch.max-delay", "10m");
            try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
                for (Table table : tables) {
                    IntStream.range(0, 9).forEach(id -> pipeline.change(new Change.Insert(table, Row.of(id, "old"))));
                }
                changeEveryWay(pipeline, tables, 0);
                changeEveryWay(pipeline, tables, 1);
                proxy.takeRoundTrips();
                changeEveryWay(pipeline, tables.subList(0, 1), 2);
                assertThat(proxy.takeRoundTrips()).isEqualTo(3);
                changeEveryWay(pipeline, tables, 3);
                assertThat(proxy.takeRoundTrips()).isEqualTo(3);
            }
            List<Long> firstBatches = new ArrayList<>();
            for (List<Table> some : List.of(tables.subList(0, 1), tables.subList(1, 50))) {
                try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
                    proxy.takeRoundTrips();
                    changeEveryWay(pipeline, some, 4);
                    firstBatches.add((long) proxy.takeRoundTrips());
                }
            }
            assertThat(firstBatches.get(1))
                    .as("a run's first batch, which reads the catalog and the sync's state too")
                    // The pool may open or test a connection meanwhile. A trip per table would add 48.
                    .isLessThan(firstBatches.get(0) + 12);
            assertThat(firstBatches.get(0)).isLessThan(35);
        }
        assertThat(DATABASE.rows("SELECT id || note FROM many49 ORDER BY id"))
                .containsExactly("2old", "5old", "6old", "7old", "8step 4", "100new", "101new", "103new", "104new");
    }

    @Test
    void deletesFromALargeTableWithoutAKeyStopScanningIt() {
        DATABASE.execute("""
                CREATE TABLE keyless AS
                SELECT g % 10000 AS id, CASE WHEN g % 2 = 0 THEN repeat('x', 200) END AS note FROM generate_series(1, 30000) g;
                ALTER TABLE keyless SET (autovacuum_enabled = off)""");
        Table table = new Table(new TableName("public", "keyless"), table("t").columns(), List.of());
        try (Pipeline pipeline = Pipeline.open(settings(), Engines.newResources())) {
            for (int id = 0; id < 10; id++) {
                Row row = Row.of(id, id % 2 == 0 ? "x".repeat(200) : null);
                pipeline.change(new Change.Delete(table, row));
                pipeline.change(new Change.Delete(table, row));
                pipeline.change(new Change.Delete(table, Row.of(id + 10, "no such row")));
                flush(pipeline);
            }
        }
        // A session reports its statistics when it ends, at the latest.
        String statistics = "SELECT n_tup_del || ' ' || seq_scan FROM pg_stat_user_tables WHERE relname = 'keyless'";
        org.awaitility.Awaitility.await().until(() -> DATABASE.value(statistics).startsWith("20 "));
        assertThat(Integer.parseInt(DATABASE.value(statistics).substring(3))).isLessThanOrEqualTo(3);
        assertThat(DATABASE.rows("SELECT count(*) FROM keyless WHERE id < 20 GROUP BY id < 10 ORDER BY 1"))
                .containsExactly("10", "30");
    }

    @Test
    void theIndexOfAKeylessTableSuitsEveryColumnTypeAndPartitions() {
        List<String> typesAndValues = List.of(("integer|1|boolean|t|smallint|1|bigint|1|real|-0|double precision|NaN"
                        + "|numeric(5,2)|1.5|date|infinity|time without time zone|24:00|timestamp without time zone|2026-01-01"
                        + "|timestamp with time zone|2026-01-01|interval|1 mon|bytea|\\x00|jsonb|{\"a\": 1}|json|{ }|inet|::1"
                        + "|uuid|00000000-0000-0000-0000-000000000001|character(3)|a|character varying(3)|a"
                        + "|character varying(3)[]|{a}|character(3)[]|{a}|point|(1,2)")
                .split("\\|", -1));
        List<Column> columns = IntStream.range(0, typesAndValues.size() / 2)
                .mapToObj(i -> Column.of("c" + i, typesAndValues.get(2 * i)))
                .toList();
        List<String> values = IntStream.range(0, columns.size())
                .mapToObj(i -> typesAndValues.get(2 * i + 1))
                .toList();
        DATABASE.execute("""
                CREATE TABLE typed (%s) PARTITION BY LIST (c0);
                CREATE TABLE typed_1 PARTITION OF typed FOR VALUES IN (1);
                CREATE TABLE typed_rest PARTITION OF typed DEFAULT;
                INSERT INTO typed SELECT %s FROM generate_series(1, 4);
                INSERT INTO typed (c0) SELECT generate_series(2, 40000)""".formatted(
                        columns.stream()
                                .map(column -> column.name() + " " + column.type())
                                .collect(joining(", ")),
                        values.stream().map(Sql::literal).collect(joining(", "))));
        Table table = new Table(new TableName("public", "typed"), columns, List.of());
        try (Pipeline pipeline = Pipeline.open(settings(), Engines.newResources())) {
            for (int i = 0; i < 3; i++) {
                pipeline.change(new Change.Delete(table, Row.of(values.toArray())));
                flush(pipeline);
            }
        }
        assertThat(DATABASE.value("SELECT count(*) FILTER (WHERE c0 = 1), count(*) FROM typed"))
                .isEqualTo("1|40000");
        assertThat(DATABASE.rows("SELECT indexname FROM pg_indexes WHERE tablename = 'typed'"))
                .hasSize(1);
    }

    private void changeEveryWay(Pipeline pipeline, List<Table> tables, int step) {
        for (Table table : tables) {
            pipeline.change(new Change.Delete(table, Row.of(step, null)));
            pipeline.change(new Change.Update(table, null, Row.of(7, Row.UNCHANGED)));
            pipeline.change(new Change.Update(table, null, Row.of(8, "step " + step)));
            pipeline.change(new Change.Insert(table, Row.of(100 + step, "new")));
        }
        flush(pipeline);
    }

    private void flush(Pipeline pipeline) {
        pipeline.commit(new Position("log", String.valueOf(commits++)));
        pipeline.flush();
    }

    /** Settings under a new name, with further keys and values. */
    private static Settings settings(String... more) {
        Map<String, String> settings = new HashMap<>(Map.of("target.url", DATABASE.url(), "name", "sync" + names++));
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return Settings.of(settings);
    }

    private static Table table(String name) {
        return new Table(
                new TableName("public", name),
                List.of(Column.of("id", "integer"), Column.of("note", "text")),
                List.of("id"));
    }
}
