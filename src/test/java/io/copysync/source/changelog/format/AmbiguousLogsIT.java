package io.copysync.source.changelog.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.source.changelog.Replays;
import org.junit.jupiter.api.Test;

/** Logs whose plain reading gives wrong rows. */
class AmbiguousLogsIT extends Replays {
    private static String wal2json(String action, int place, String song, int oldPlace) {
        String row =
                "[{'name':'place','type':'integer','value':%d},{'name':'song','type':'text','value':'" + song + "'}]";
        return "{'action':'%s','table':'t','columns':%s%s}\n"
                .formatted(
                        action,
                        row.formatted(place),
                        action.equals("U") ? ",'identity':" + row.formatted(oldPlace) : "");
    }

    private static String transaction(String... changes) {
        return "{'action':'B'}\n" + String.join("", changes) + "{'action':'C'}\n";
    }

    private static String debezium(String op, String source, int place, String song) {
        return "{'%s':{'place':%d,'song':'%s'},'source':{'connector':'postgresql','table':'t',%s},'op':'%s'}\n"
                .formatted(op.equals("d") ? "before" : "after", place, song, source, op);
    }

    private static String money(String type, String value) {
        return "{'action':'I','table':'t','columns':[{'name':'v','type':'%s','value':'%s'}]}\n".formatted(type, value);
    }

    @Test
    void rowsThatShareAKeyWithinATransactionAreAllKept() {
        applies(
                transaction(wal2json("I", 1, "a", 0), wal2json("I", 2, "b", 0), wal2json("I", 3, "c", 0)),
                "--key",
                "t=place");
        applies(transaction(wal2json("U", 2, "a", 1), wal2json("U", 3, "b", 2), wal2json("U", 4, "c", 3)));
        assertThat(rows("t")).containsExactly("(2,a)", "(3,b)", "(4,c)");

        applies(debezium("d", "'txId':7,'lsn':1", 2, "a")
                + debezium("c", "'txId':7,'lsn':1", 3, "a")
                + debezium("d", "'txId':7,'lsn':2", 3, "b")
                + debezium("c", "'txId':7,'lsn':2", 2, "b"));
        assertThat(rows("t")).containsExactly("(2,b)", "(3,a)", "(4,c)");

        // An old row that gives only the key has the columns' defaults, and is no other row.
        applies(debezium("d", "'txId':8,'lsn':3", 4, "default")
                + debezium("c", "'txId':8,'lsn':4", 9, "z")
                + debezium("d", "'txId':8,'lsn':5", 9, "default"));
        assertThat(rows("t")).containsExactly("(2,b)", "(3,a)");
    }

    @Test
    void aRowMayPassThroughAnothersDeferrableKey() {
        target.execute(
                "CREATE TABLE t (place int PRIMARY KEY DEFERRABLE, song text); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        applies(transaction(wal2json("U", 2, "a", 1), wal2json("U", 5, "a", 2)));
        assertThat(rows("t")).containsExactly("(2,b)", "(5,a)");
        assertThat(primaryKey("t")).containsExactly("PRIMARY KEY (place) DEFERRABLE");
    }

    @Test
    void aSecondSnapshotOfATableWithoutAKeyWaitsUntilThatIsEmpty() {
        String interrupted =
                debezium("r", "'snapshot':'true','lsn':1", 1, "a") + debezium("r", "'snapshot':'true','lsn':1", 2, "b");
        String second =
                debezium("r", "'snapshot':'true','lsn':9", 1, "a") + debezium("r", "'snapshot':'last','lsn':9", 3, "c");
        assertThat(refusal(interrupted + second)).contains("line 3", "Another snapshot of public.t");
        assertThat(rows("t")).containsExactly("(1,a)", "(2,b)");
        target.execute("TRUNCATE t");
        applies(interrupted + second);
        assertThat(refusal(debezium("r", "'snapshot':'true'", 1, "a"))).contains("Another snapshot");
        assertThat(refusal("{'database':'public','table':'t','type':'bootstrap-start','data':{}}\n"
                        + "{'database':'public','table':'t','type':'bootstrap-insert','data':{'place':1,'song':'a'}}"))
                .contains("A bootstrap of public.t");
        assertThat(rows("t")).containsExactly("(1,a)", "(3,c)");
    }

    @Test
    void aDeleteThatSetsOffAnUnloggedCascadeWaitsForTheTargetsOwnForeignKey() {
        String key = "FOREIGN KEY (t) REFERENCES shop.t (id) ON DELETE CASCADE";
        String ddl = "{'source':{'connector':'mysql'},'databaseName':'shop','ddl':'CREATE TABLE %s'}\n";
        applies(ddl.formatted("t (id int PRIMARY KEY)")
                + ddl.formatted("child (t int, " + key + ")")
                + insert("{'id':1}")
                + insert("{'t':1}").replace("'table':'t'", "'table':'child'"));
        String delete = event("d", "{'id':1}", "null");
        assertThat(refusal(delete)).contains("action on shop.child", "target.fire-triggers=true");
        target.execute("ALTER TABLE shop.child ADD " + key);
        applies(delete, "--set", "target.fire-triggers=true");
        assertThat(rows("shop.child")).isEmpty();
    }

    @Test
    void aChangedKeyThatCascadesStopsMaxwellsLog() {
        String log = """
                {'type':'table-create','database':'shop','table':'child','def':{'database':'shop','table':'child','primary-key':[],\
                'columns':[{'type':'int','name':'t'}]},'sql':'CREATE TABLE child (t int, FOREIGN KEY (t) REFERENCES t (id) ON UPDATE CASCADE)'}
                {'type':'insert','database':'shop','table':'t','data':{'id':1}}
                {'type':'delete','database':'shop','table':'t','data':{'id':9}}
                {'type':'update','database':'shop','table':'t','data':{'id':2},'old':{'id':1}}
                """;
        assertThat(refusal(log, "--key", "t=id")).contains("line 4", "action on shop.child");
    }

    @Test
    void moneyIsReadInAnyLocaleThatHasTwoDecimalPlaces() {
        String log = money("money", "12,50") + money("money", "-1.234,50 €") + money("money", "($1,000.25)");
        assertThat(refusal(log + money("money", "¥1,250"))).contains("line 4", "two decimal places");
        assertThat(target.rows("SELECT v::numeric FROM t ORDER BY 1")).containsExactly("-1234.50", "-1000.25", "12.50");
        target.execute("DROP TABLE t");
        applies(money("money[]", "{\\'12,50 kr.\\',NULL,$1.00}"));
        assertThat(target.value("SELECT v::numeric[] FROM t")).isEqualTo("{12.50,NULL,1.00}");
    }

    @Test
    void neitherAScaleNorATimeZoneIsGuessed() {
        target.execute("CREATE SCHEMA shop; CREATE TABLE shop.t (price numeric(10,2), at timestamptz)");
        String log = insert("{'price':'MDk=','at':'2024-01-01 00:00:00'}");
        assertThat(refusal(log)).contains("replay.decimals.shop.t.price=SCALE");
        assertThat(refusal(log, "--set", "replay.decimals.price=1")).contains("replay.time-zone=UTC");
    }

    @Test
    void aNewColumnWhoseValuesTheLogLacksWaitsUntilTheTargetHasIt() {
        String log = insert("{'id':1}")
                + "{'source':{'connector':'mysql'},'databaseName':'shop','ddl':'ALTER TABLE t ADD at datetime DEFAULT now()'}";
        assertThat(refusal(log)).contains("line 2", "adds the column at");
        target.execute("ALTER TABLE shop.t ADD at timestamp");
        applies(log);
    }
}
