package io.copysync.source.changelog.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.source.changelog.Replays;
import org.junit.jupiter.api.Test;

class DebeziumLogIT extends Replays {
    private static final String PLACEHOLDER = "'__debezium_unavailable_value'";

    private static String postgres(String op, int lsn, String before, String after) {
        return "{'before':%s,'after':%s,'source':{'connector':'postgresql','db':'shop','schema':'shop','table':'t','lsn':%d},'op':'%s'}\n"
                .formatted(before, after, lsn, op);
    }

    private static String withSchema(String fields, String event) {
        return "{'schema':{'type':'struct','fields':[{'type':'struct','field':'after','fields':[%s]}]},'payload':%s}\n"
                .formatted(fields, event.strip());
    }

    private static String ddl(String statement) {
        return "{'source':{'connector':'mysql','snapshot':'false'},'databaseName':'shop','ddl':'" + statement
                + "','tableChanges':[]}\n";
    }

    private void create(String columns) {
        target.execute("CREATE SCHEMA shop; CREATE TABLE shop.t (" + columns + ")");
    }

    @Test
    void inferredTypesWidenAndNumbersKeepEveryDigit() {
        String first = insert("{'id':1,'n':1,'mixed':true,'late':null,'doc':{'a':0.10},'never':null}");
        applies(first, "--key", "t=id", "--set", "batch.max-rows=1");
        applies(insert("{'id':2,'n':12345678901234567890.123456789012345678,'mixed':'x','doc':[1],'more':7}"));
        assertThat(columns("shop.t"))
                .isEqualTo("id bigint, n numeric, mixed text, doc jsonb, late text, never text, more bigint");
        assertThat(target.rows("SELECT n, mixed, doc, more FROM shop.t ORDER BY id"))
                .containsExactly("1|true|{\"a\": 0.10}|null", "12345678901234567890.123456789012345678|x|[1]|7");
    }

    @Test
    void aColumnThatStartsWithNullGetsTheTypeOfItsFirstValue() {
        applies(insert("{'id':1,'n':null}") + insert("{'id':2,'n':5}"), "--key", "t=id");
        assertThat(columns("shop.t")).isEqualTo("id bigint, n bigint");
    }

    @Test
    void theTargetsOwnTypesAreNeverWidened() {
        create("id int PRIMARY KEY, n smallint NOT NULL, ok boolean");
        assertThat(refusal(insert("{'id':1,'n':2.0,'ok':1}") + insert("{'id':2,'n':0.5,'ok':0}")))
                .contains("line 2", "column n of shop.t", "smallint");
        assertThat(rows("shop.t")).containsExactly("(1,2,t)");
        assertThat(columns("shop.t")).isEqualTo("id integer, n smallint, ok boolean");
    }

    @Test
    void theKeyComesFromTheLogThenTheTargetThenTheOption() {
        create("a int PRIMARY KEY, b int");
        applies(insert("{'a':1,'b':5}") + insert("{'a':2,'b':5}"), "--key", "shop.t=b");
        assertThat(rows("shop.t")).containsExactly("(1,5)", "(2,5)");
        target.execute("DROP TABLE shop.t");
        applies("{'b':6}\t" + insert("{'a':1,'b':6}"), "--key", "t=a");
        assertThat(primaryKey("shop.t")).containsExactly("PRIMARY KEY (b)");
    }

    @Test
    void aLogMayStartInTheMiddleOfATablesLife() {
        create("id int PRIMARY KEY, v text");
        target.execute("INSERT INTO shop.t VALUES (3, 'old')");
        applies(event("u", "{'id':1,'v':'a'}", "{'id':1,'v':'b'}")
                + event("d", "{'id':2,'v':''}", "null")
                + insert("{'id':3,'v':'new'}"));
        assertThat(rows("shop.t")).containsExactly("(1,b)", "(3,new)");
        assertThat(refusal(postgres("u", 1, "null", "{'id':4,'v':" + PLACEHOLDER + "}")))
                .contains("id=4");
    }

    @Test
    void aNumberInATimeColumnIsRefusedUntilItsUnitIsGiven() {
        create("id int PRIMARY KEY, day date, at timestamp, clock time");
        String log = insert("{'id':1,'day':19754,'at':1706756645123,'clock':3723000004}");
        assertThat(refusal(log)).contains("line 1", "--set replay.time-unit.shop.t.at=");
        applies(log, "--set", "replay.time-unit.*=microseconds", "--set", "replay.time-unit.t.at=milliseconds");
        assertThat(rows("shop.t")).containsExactly("(1,2024-02-01,\"2024-02-01 03:04:05.123\",01:02:03.000004)");
    }

    @Test
    void aStringThatFitsTwoEncodingsIsRefusedUntilOneIsGiven() {
        create("id int PRIMARY KEY, price numeric(10,2), raw bytea, free numeric");
        String digits = insert("{'id':1,'price':'1234'}");
        assertThat(refusal(digits)).contains("replay.decimals.shop.t.price=string");
        applies(digits, "--set", "replay.decimals.price=string");
        String bytes = insert("{'id':2,'raw':'cafe'}");
        assertThat(refusal(bytes)).contains("replay.binary=hex");
        applies(bytes, "--set", "replay.binary=hex");
        String unscaled = insert("{'id':3,'free':'MDk='}");
        assertThat(refusal(unscaled)).contains("replay.decimals.shop.t.free=SCALE");
        applies(unscaled, "--set", "replay.decimals.free=3");
        assertThat(rows("shop.t")).containsExactly("(1,1234.00,,)", "(2,,\"\\\\xcafe\",)", "(3,,,12.345)");
    }

    @Test
    void anUnchangedLargeValueSurvivesAnUpdateAndAChangeOfKey() {
        applies(
                "{'id':1}\t" + postgres("c", 1, "null", "{'id':1,'n':0,'body':'large'}")
                        + "{'id':1}\t" + postgres("u", 2, "null", "{'id':1,'n':1,'body':" + PLACEHOLDER + "}")
                        + "{'id':1}\t" + postgres("d", 3, "{'id':1,'n':0,'body':''}", "null")
                        + "{'id':1}\tnull\n"
                        + "{'id':2}\t" + postgres("c", 3, "null", "{'id':2,'n':1,'body':" + PLACEHOLDER + "}"),
                "--set",
                "batch.max-rows=1");
        assertThat(rows("shop.t")).containsExactly("(2,1,large)");
        assertThat(refusal(postgres("c", 9, "null", "{'id':3,'n':1,'body':" + PLACEHOLDER + "}")))
                .contains("REPLICA IDENTITY FULL");
    }

    @Test
    void withoutAKeyADeleteThatMayHoldOnlyTheKeyIsRefused() {
        String log = postgres("c", 1, "null", "{'id':1,'v':'a'}") + postgres("d", 2, "{'id':1,'v':null}", "null");
        assertThat(refusal(log)).contains("line 2", "--key shop.t=");
        assertThat(refusal(postgres("u", 3, "null", "{'id':1,'v':'b'}"))).contains("--key shop.t=");
        applies(log, "--key", "t=id");
        assertThat(rows("shop.t")).isEmpty();
    }

    @Test
    void withoutAKeyWholeOldRowsIdentifyOneRowEach() {
        String row = "{'a':1,'b':null}";
        applies(insert(row) + insert(row) + insert(row) + event("d", row, "null") + event("u", row, "{'a':1,'b':2}"));
        assertThat(rows("shop.t")).containsExactly("(1,)", "(1,2)");
    }

    @Test
    void aTombstoneThatFollowsNoDeleteRemovesItsRow() {
        create("id int PRIMARY KEY");
        target.execute("INSERT INTO shop.t VALUES (1), (2), (3), (4)");
        applies("{'id':1}\tnull\n{'id':5}\t" + insert("{'id':5}") + "{'id':2}\t\n");
        applies(
                "{'schema':{'type':'struct','name':'db.shop.t.Key'},'payload':{'id':3}}\t{'schema':null,'payload':null}");
        assertThat(rows("shop.t")).containsExactly("(4)", "(5)");
    }

    @Test
    void truncateAsTheOnlyRecordEmptiesTheTableAndMetadataIsPassedOver() {
        create("id int PRIMARY KEY");
        target.execute("INSERT INTO shop.t VALUES (1)");
        applies("{'ts_ms':1}\n{'status':'BEGIN','id':'7','event_count':null}\n{'op':'m','source':{},'message':{}}\n"
                + event("t", "null", "null"));
        assertThat(rows("shop.t")).isEmpty();
    }

    @Test
    void schemaChangesRenameAddAndWiden() {
        String id = "{'field':'id','type':'int32'}";
        applies(
                withSchema(id + ",{'field':'n','type':'int16'}", insert("{'id':1,'n':7}"))
                        + ddl("ALTER TABLE t CHANGE n amount BIGINT, ADD state VARCHAR(9) NOT NULL DEFAULT ^it^^s^")
                        + withSchema(
                                id
                                        + ",{'field':'amount','type':'int64'},{'field':'state','type':'string'},{'field':'x','type':'int32','default':4}",
                                insert("{'id':2,'amount':5000000000,'state':'new','x':null}")),
                "--key",
                "t=id");
        assertThat(columns("shop.t")).isEqualTo("id integer, amount bigint, state text, x integer");
        assertThat(rows("shop.t")).containsExactly("(1,7,it's,4)", "(2,5000000000,new,)");
    }

    @Test
    void aTextDefaultOfDigitsDoesNotMakeItsColumnANumber() {
        applies(insert("{'id':1}")
                + ddl("ALTER TABLE t ADD d varchar(3) DEFAULT ^007^, ADD n int DEFAULT 7")
                + insert("{'id':2,'d':null,'n':null}"));
        assertThat(columns("shop.t")).isEqualTo("id bigint, d text, n bigint");
        assertThat(rows("shop.t")).containsExactly("(1,007,7)", "(2,,)");
    }

    @Test
    void mysqlTimesBeyondADayBitsAndGeometryAreKept() {
        applies(withSchema(
                """
                {'field':'span','type':'int64','name':'io.debezium.time.MicroTime'},\
                {'field':'bits','type':'bytes','name':'io.debezium.data.Bits','parameters':{'length':'10'}},\
                {'field':'shape','type':'struct','name':'io.debezium.data.geometry.Geometry'}""", insert("{'span':-3020399000000,'bits':'AQI=','shape':{'wkb':'AQcAAAAAAAAA','srid':4326}}")));
        assertThat(target.rows("SELECT * FROM shop.t"))
                .containsExactly("-838:59:59|1000000001|\\x0107000020e610000000000000");
    }

    @Test
    void mappingAppliesAndAnExcludedTableOrColumnIsNotExamined() {
        applies(
                insert("{'id':1,'Secret':'x','Name':'a'}")
                        + event("u", "null", "{'n':1}").replace("'t'", "'other'"),
                "--set",
                "tables.exclude=other",
                "--set",
                "table.t.exclude-columns=Secret",
                "--set",
                "table.t.rename=public.renamed",
                "--set",
                "tables.lower-case=true");
        assertThat(columns("renamed")).isEqualTo("id bigint, name text");
    }
}
