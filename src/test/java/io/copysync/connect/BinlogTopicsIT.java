package io.copysync.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.testing.Database;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.converters.ByteArrayConverter;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The sink on Canal's and Maxwell's topics. Each drain is a new task, as after a restart. */
class BinlogTopicsIT {
    private static final TopicPartition FIRST = new TopicPartition("binlog", 0);
    private static final TopicPartition SECOND = new TopicPartition("binlog", 1);

    private final Database target = Database.target();
    private final InMemoryTopics topics = new InMemoryTopics();
    private final Map<String, String> config = new HashMap<>(Map.of("name", "binlog", "target.url", target.url()));

    @AfterEach
    void dropDatabase() {
        target.close();
    }

    @Test
    void canalsRowsAndStatementsAreFollowed() {
        topics.append(FIRST, null, canal("INSERT", "{'id':'9','price':'9.00'}"));
        topics.append(FIRST, null, canalDdl("TRUNCATE", "TRUNCATE t"));
        topics.append(FIRST, null, canal("INSERT", "{'id':'1','price':'1.50'},{'id':'2','price':'2.50'}"));
        drain(FIRST);
        topics.append(
                FIRST, null, canal("UPDATE", "{'id':'3','price':'1.50'}").replace("'old':null", "'old':[{'id':'1'}]"));
        topics.append(FIRST, null, canal("DELETE", "{'id':'2','price':'2.50'}"));
        topics.append(FIRST, null, canalDdl("ALTER", "ALTER TABLE t ADD n int NOT NULL DEFAULT 7"));
        topics.append(FIRST, null, canalDdl("RENAME", "RENAME TABLE t TO u"));
        drain(FIRST);

        assertThat(target.rows("SELECT id, price, pg_typeof(price), n FROM shop.u"))
                .containsExactly("3|1.50|numeric|7");
    }

    @Test
    void maxwellsTypesAndKeysOutlastARestart() {
        topics.append(FIRST, null, """
                {'type':'table-create','database':'shop','table':'t','def':{'database':'shop','table':'t','primary-key':['id'],
                 'columns':[{'type':'int','name':'id'},{'type':'blob','name':'raw'},{'type':'datetime','name':'at'}]}}""");
        topics.append(FIRST, null, maxwell("insert", "t", "{'id':1,'raw':'AQI=','at':'2024-01-02 03:04:05'}"));
        topics.append(FIRST, "['shop','k',[{'id':1}]]", maxwell("insert", "k", "{'id':1,'v':0.12345678901234567890}"));
        drain(FIRST);
        topics.append(FIRST, null, maxwell("insert", "t", "{'id':2,'raw':'AQI=','at':'2024-01-02 03:04:05'}"));
        topics.append(FIRST, null, maxwell("delete", "t", "{'id':1}"));
        topics.append(FIRST, null, maxwell("update", "k", "{'id':1,'w':'x'}"));
        drain(FIRST);

        assertThat(target.rows("TABLE shop.t")).containsExactly("2|\\x0102|2024-01-02 03:04:05");
        assertThat(target.rows("TABLE shop.k")).containsExactly("1|0.12345678901234567890|x");
    }

    @Test
    void aStatementIsRefusedWhereItsTablesRowsAreInAnotherPartition() {
        config.put("errors.deadletterqueue.topic.name", "rejects");
        topics.append(SECOND, null, canal("INSERT", "{'id':'1','price':'1.00'}"));
        topics.append(FIRST, null, canalDdl("ALTER", "ALTER TABLE t ADD note text"));
        drain(SECOND);
        drain(FIRST);
        topics.append(FIRST, null, canalDdl("TRUNCATE", "TRUNCATE t"));

        assertThatThrownBy(() -> drain(FIRST)).hasMessageContainingAll("offset 1 of binlog-0", "no order");
        assertThat(target.rows("SELECT id, note FROM shop.t")).containsExactly("1|null");
    }

    @Test
    void rowsAreRefusedThatALaterStatementHasOvertaken() {
        topics.append(FIRST, null, canal("INSERT", "{'id':'1','price':'1.00'}"));
        topics.append(SECOND, null, canal("INSERT", "{'id':'2','price':'2.00'}"));
        topics.append(FIRST, null, canalDdl("TRUNCATE", "TRUNCATE t"));

        try (InMemoryTopics.Worker unaware = topics.new Worker(config, new ByteArrayConverter(), SECOND)) {
            drain(FIRST);
            assertThatThrownBy(unaware::drain).hasMessageContaining("no newer than a statement");
        }
        assertThat(target.rows("TABLE shop.t")).isEmpty();
    }

    @Test
    void aRecordIsSetAsideOnlyIfNoneOfItsRowsWasApplied() {
        config.put("errors.deadletterqueue.topic.name", "rejects");
        topics.append(FIRST, null, canal("INSERT", "'no row'"));
        topics.append(FIRST, null, canal("INSERT", "{'id':'1','price':'1.00'}"));
        drain(FIRST);
        topics.append(FIRST, null, canal("INSERT", "{'id':'2','price':'2.00'},'no row'"));

        assertThatThrownBy(() -> drain(FIRST)).hasMessageContaining("offset 2 of binlog-0");
        assertThat(target.rows("SELECT id FROM shop.t")).containsExactly("1");
    }

    @Test
    void aDecimalThatTheConverterMayHaveRoundedIsRefused() {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", false), false);
        topics.append(FIRST, null, canal("INSERT", "{'id':'1','price':'1.50'}"));
        try (InMemoryTopics.Worker worker = topics.new Worker(config, converter, FIRST)) {
            worker.drain();
            topics.append(FIRST, null, maxwell("insert", "k", "{'id':1,'v':0.12345678901234567890}"));
            assertThatThrownBy(worker::drain).hasMessageContaining("ByteArrayConverter");
        }
        assertThat(target.rows("SELECT id, price FROM shop.t")).containsExactly("1|1.50");
    }

    private void drain(TopicPartition partition) {
        try (InMemoryTopics.Worker worker = topics.new Worker(config, new ByteArrayConverter(), partition)) {
            worker.drain();
        }
    }

    private static String canal(String type, String rows) {
        return ("{'database':'shop','table':'t','type':'%s','isDdl':false,'sql':'','pkNames':['id'],"
                        + "'mysqlType':{'id':'int','price':'decimal(8,2)'},'data':[%s],'old':null}")
                .formatted(type, rows);
    }

    private static String canalDdl(String type, String sql) {
        return "{'database':'shop','table':'t','type':'%s','isDdl':true,'sql':'%s','data':null}".formatted(type, sql);
    }

    private static String maxwell(String type, String table, String row) {
        return "{'database':'shop','table':'%s','type':'%s','xid':1,'data':%s}".formatted(table, type, row);
    }
}
