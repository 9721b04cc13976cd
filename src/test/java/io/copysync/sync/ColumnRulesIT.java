package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.ChangeWriter;
import io.copysync.CopySync;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.LocalDateTime;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ColumnRulesIT {
    private static final String A = "0a1b2c3d-0000-4000-8000-00000000000a";
    private static final String B = "0a1b2c3d-0000-4000-8000-00000000000b";

    @Test
    void rulesHoldForTheCopyTheStreamDeadLettersAndVerify() {
        try (SyncPair pair = new SyncPair()) {
            pair.source.execute("""
                    CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id text PRIMARY KEY, "order" int, flag int2, at timestamp, m mood);
                    INSERT INTO t VALUES ('1', 5, 1, '2026-07-01 12:00', 'ok')""");
            pair.set("column.t.order.rename", "rank")
                    .set("column.id.type", "bigint")
                    .set("type.smallint", "boolean");
            pair.set("type.timestamp", "timestamptz at Europe/Paris").set("type.mood", "text");
            assertThat(pair.command("ddl").assertExit(0).out())
                    .contains("\"rank\" integer", "\"flag\" boolean")
                    .doesNotContain("mood");
            pair.catchUp().assertExit(0);
            pair.source.execute("""
                    INSERT INTO t VALUES ('2', 6, 0, '2026-01-01 12:00'), ('3', 7, 0, NULL); UPDATE t SET id = '4' WHERE id = '1';
                    DELETE FROM t WHERE id = '3'; ALTER TABLE t ADD late int2 DEFAULT 1""");
            pair.catchUp().assertExit(0);
            String rows = "SELECT id + 0, rank, flag::text, at AT TIME ZONE 'UTC', late::text FROM t ORDER BY 1";
            assertThat(pair.target.rows(rows))
                    .containsExactly("2|6|false|2026-01-01 11:00:00|true", "4|5|true|2026-07-01 10:00:00|true");
            pair.command("verify").assertExit(0);

            pair.source.execute(
                    "INSERT INTO t VALUES ('5', 0, 2), ('04', 0, 0); INSERT INTO t VALUES ('6', 0, 0, '2026-03-29 02:30')");
            assertThat(pair.catchUp().assertExit(3).err()).contains("id=5", "'2' cannot become boolean");
            pair.set("errors.policy", "dead-letter").catchUp();
            pair.command("dead-letters", "retry");
            assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo("2");
            assertThat(pair.command("dead-letters", "list").out())
                    .contains("neither 0 nor 1", "could merge", "clocks there skip")
                    .doesNotContain("\0");
            pair.source.execute("UPDATE t SET flag = 1 WHERE id = '5'; DELETE FROM t WHERE id IN ('04', '6')");
            pair.catchUp().assertExit(0);
            pair.command("verify").assertExit(0);
            assertThat(pair.target.rows("SELECT id FROM t ORDER BY 1")).containsExactly("2", "4", "5");
        }
    }

    @Test
    void aChangedRuleRenamesCopiesOrStops() {
        try (SyncPair pair = new SyncPair()) {
            pair.source.execute("""
                    CREATE TABLE t (id int PRIMARY KEY, a text, b text, c text, at timestamp, hidden text, raw bytea);
                    INSERT INTO t VALUES (1, 'a', 'b', '7', '2026-01-01 12:00', 'h', decode(md5(''), 'hex'))""");
            pair.set("column.at.type", "timestamptz at UTC").set("table.t.exclude-columns", "hidden");
            pair.catchUp().assertExit(0);
            pair.target.execute("INSERT INTO t (id) VALUES (-1)");
            pair.set("column.id.rename", "key").catchUp().assertExit(0);
            assertThat(pair.target.rows("SELECT key FROM t ORDER BY 1")).containsExactly("-1", "1");

            pair.set("column.a.rename", "b")
                    .set("column.b.rename", "a")
                    .catchUp()
                    .assertExit(0);
            assertThat(pair.target.rows("SELECT key, a, b FROM t")).containsExactly("1|b|a");
            pair.unset("table.t.exclude-columns")
                    .set("column.hidden.rename", "shown")
                    .command("run", "--until-caught-up", "--loosen-rules")
                    .assertExit(0);
            assertThat(pair.target.value("SELECT shown FROM t")).isEqualTo("h");
            pair.set("column.at.type", "timestamptz at +02:00").catchUp().assertExit(0);
            assertThat(pair.target.value("SELECT at AT TIME ZONE 'UTC' FROM t")).isEqualTo("2026-01-01 10:00:00");

            pair.target.execute(fix(pair.set("column.c.type", "int").catchUp()));
            pair.catchUp().assertExit(0);
            assertThat(pair.target.value("SELECT c + 1 FROM t")).isEqualTo("8");
            pair.target.execute("ALTER TABLE t ALTER raw SET DEFAULT ''");
            pair.target.execute(fix(pair.set("column.raw.type", "uuid").catchUp()));
            pair.catchUp().assertExit(0);
            assertThat(pair.target.value("SELECT raw = md5('')::uuid FROM t")).isEqualTo("t");
            pair.command("verify").assertExit(0);
        }
    }

    @Test
    void readyTablesInPgloadersStyleNeedOnlyATimeZone() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source("""
                    CREATE TABLE t (id char(36) PRIMARY KEY, ok tinyint(1), e enum('a', 'b'), s set('x', 'y z'), at time,
                      seen datetime, code char(3), bit1 bit(1));
                    CREATE TABLE child (id int PRIMARY KEY, parent char(36), FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE);
                    INSERT INTO t VALUES (upper('%s'), 1, 'a', 'x,y z', '10:00', '2026-07-01 12:00', 'ab', 1);
                    INSERT INTO child VALUES (1, upper('%1$s'))""".formatted(A));
            sync.inTarget("CREATE SCHEMA " + sync.name() + """
                    ; CREATE TYPE ~.letter AS ENUM ('a', 'b'); CREATE TABLE ~.child (id int PRIMARY KEY, parent uuid);
                    CREATE TABLE ~.t (id uuid PRIMARY KEY, ok boolean, e ~.letter, s text[], at time, seen timestamptz,
                      code char(3), bit1 boolean)""");
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains("type.datetime=timestamptz at");
            sync.with("type.datetime=timestamptz at Europe/Paris")
                    .command("check")
                    .assertExit(0);
            sync.catchUp();
            String rows = "SELECT id, ok::text, e, s, at, seen AT TIME ZONE 'UTC', code, bit1::text FROM ~.t";
            assertThat(sync.targetRows(rows))
                    .containsExactly(A + "|true|a|{x,\"y z\"}|10:00:00|2026-07-01 10:00:00|ab |true");
            sync.inTarget("INSERT INTO ~.child VALUES (-1)");
            sync.source("DELETE FROM t; INSERT INTO t VALUES ('%s', 0, 'b', '', '23:59:59', '2026-01-01', '', 0)"
                    .formatted(B));
            sync.catchUp();
            assertThat(sync.targetRows(rows)).containsExactly(B + "|false|b|{}|23:59:59|2025-12-31 23:00:00|   |false");
            assertThat(sync.targetRows("DELETE FROM ~.child RETURNING id")).containsExactly("-1");
            sync.command("verify").assertExit(0);
            sync.source("UPDATE t SET at = '25:00'");
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains("no time of day");
        }
    }

    @Test
    void microsecondsGoIntoAnIntervalOnceTheirUnitIsStated() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source("""
                    CREATE TABLE t (id int PRIMARY KEY, took bigint);
                    INSERT INTO t VALUES (1, 0), (2, 93600000001), (3, -1), (4, -3723500000), (5, NULL)""");
            sync.inTarget("CREATE SCHEMA " + sync.name() + "; CREATE TABLE ~.t (id int PRIMARY KEY, took interval)");
            String rule = "column." + sync.name() + ".t.took.type=interval in microseconds";
            assertThat(sync.command("check").assertExit(1).out()).contains(rule);
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains(rule);

            sync.with(rule).catchUp();
            sync.source("INSERT INTO t VALUES (6, 3155760000999999)");
            sync.catchUp();

            assertThat(sync.targetRows("SELECT took FROM ~.t WHERE took IS NOT NULL ORDER BY id"))
                    .containsExactly(
                            "00:00:00", "26:00:00.000001", "-00:00:00.000001", "-01:02:03.5", "876600:00:00.999999");
            sync.command("verify").assertExit(0);
        }
    }

    @Test
    void anEnumIsCreatedAndFollowsItsLabels() {
        try (MySqlSync sync = new MySqlSync().with("type.enum=enum", "type.set=enum[]")) {
            sync.source(
                    "CREATE TABLE t (id int PRIMARY KEY, e enum('it''s', 'b'), s set('x', 'y')); INSERT INTO t VALUES (1, 1, 3)");
            sync.catchUp();
            sync.source("ALTER TABLE t MODIFY e enum('it''s', 'b', 'c'); INSERT INTO t VALUES (2, 'c', 'y')");
            sync.catchUp();
            assertThat(sync.targetRows("SELECT e, s, enum_range(e) FROM ~.t ORDER BY e"))
                    .containsExactly("it's|{x,y}|{it's,b,c}", "c|{y}|{it's,b,c}");
        }
    }

    @Test
    void aReplayFollowsRulesAndStopsWhenOneChanges(@TempDir Path folder) throws IOException {
        String record = """
                {"database":"shop","table":"t","type":"INSERT","isDdl":false,"pkNames":["id"],"es":1,"ts":1,\
                "mysqlType":{"id":"int(11)","ok":"tinyint(1)","at":"datetime","n":"int(11)"},\
                "data":[{"id":"%d","ok":"1","at":"2026-07-01 12:00:00","n":"3"}]}
                """;
        Path log = Files.writeString(folder.resolve("canal.jsonl"), record.formatted(1));
        try (SyncPair pair = new SyncPair()) {
            pair.target.execute(
                    "CREATE SCHEMA shop; CREATE TABLE shop.t (key int PRIMARY KEY, ok bool, at timestamptz, n int)");
            pair.set("type.tinyint(1)", "boolean").set("type.datetime", "timestamptz at Europe/Paris");
            pair.set("column.id.rename", "key")
                    .command("replay", log.toString())
                    .assertExit(0);
            Files.writeString(log, record.formatted(2), StandardOpenOption.APPEND);
            assertThat(pair.set("type.datetime", "timestamptz at UTC")
                            .command("replay", log.toString())
                            .assertExit(3)
                            .err())
                    .contains("at Europe/Paris", "Restore the rule");
            pair.set("type.datetime", "timestamptz at Europe/Paris").set("column.n.rename", "m");
            pair.target.execute(fix(pair.command("replay", log.toString())));
            pair.command("replay", log.toString()).assertExit(0);
            assertThat(pair.target.rows("SELECT key, ok::text, at AT TIME ZONE 'UTC', m FROM shop.t ORDER BY 1"))
                    .containsExactly("1|true|2026-07-01 10:00:00|3", "2|true|2026-07-01 10:00:00|3");
        }
    }

    @Test
    void rulesTypeALogThatStatesNoTypesAndPushedChanges(@TempDir Path folder) throws IOException {
        Path log = Files.writeString(folder.resolve("maxwell.jsonl"), """
                {"database":"shop","table":"t","type":"insert","ts":1,"xid":1,"commit":true,"primary_key_columns":["id"],\
                "data":{"id":1,"ok":1,"at":"2026-07-01 12:00:00","tags":["a","b"]}}
                """);
        Map<String, String> rules = Map.of(
                "column.id.rename", "key",
                "column.ok.type", "boolean",
                "column.at.type", "timestamptz at Europe/Paris",
                "column.tags.type", "text[]");
        try (SyncPair pair = new SyncPair()) {
            rules.forEach(pair::set);
            pair.command("replay", log.toString()).assertExit(0);
            CopySync.Builder job = CopySync.builder().target(pair.target.url()).set("name", "job");
            rules.forEach(job::set);
            try (ChangeWriter writer = job.build().writer()) {
                Table table = writer.table("shop", "t");
                assertThat(table.key()).containsExactly("id");
                writer.insert(table, Row.of(2, false, LocalDateTime.of(2026, 1, 1, 12, 0), "{c}"));
                writer.flush(new Position("job", "1"));
            }
            assertThat(pair.target.rows("SELECT key, ok::text, at AT TIME ZONE 'UTC', tags[1] FROM shop.t ORDER BY 1"))
                    .containsExactly("1|true|2026-07-01 10:00:00|a", "2|false|2026-01-01 11:00:00|c");
        }
    }

    private static String fix(Cli.Result stopped) {
        return stopped.assertExit(3).err().replaceFirst("(?s).*Run on the target:([^\n]*).*", "$1");
    }
}
