package io.copysync.filter;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.CopySync;
import io.copysync.Sync;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.source.changelog.Replays;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Filters and masks give the same rows on every path. The source's own SQL is the model. */
class FiltersAndMasksIT {
    private static final String WHERE = "tenant = 1 and (state <> 'draft' or tags ? 'x') -- a comment";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @CsvSource({"1,1,DEFAULT", "2,3,FULL"})
    void randomChangesLeaveJustTheMatchingRows(long seed, int writers, String identity) {
        pair.source.execute("""
                CREATE TYPE state AS ENUM ('draft', 'sent');
                CREATE TABLE notes (id int PRIMARY KEY, tenant int, state state, tags jsonb, card text, body text);
                ALTER TABLE notes ALTER body SET STORAGE EXTERNAL, REPLICA IDENTITY %s;
                CREATE TABLE hits (n int, hidden int);
                ALTER TABLE hits REPLICA IDENTITY FULL""".formatted(identity));
        pair.set("table.notes.where", WHERE)
                .set("column.card.mask", "last-2")
                .set("table.hits.where", "hidden % 2 = 0")
                .set("table.hits.exclude-columns", "hidden")
                .set("batch.max-rows", "7")
                .set("target.writers", Integer.toString(writers));
        Random random = new Random(seed);
        for (int round = 0; round < 3; round++) {
            pair.source.execute(Stream.generate(() -> "BEGIN;" + change(random) + ";" + change(random) + ";COMMIT;")
                    .limit(40)
                    .collect(joining()));
            String said = pair.catchUp().assertExit(0).err();
            if (identity.equals("FULL")) {
                assertThat(said).doesNotContain("omits a large value");
            }
            assertThat(pair.target.rows("SELECT id, tenant, state, tags, card, md5(body) FROM notes ORDER BY 1"))
                    .isEqualTo(pair.source.rows("SELECT id, tenant, state, tags, '***' || right(card, 2), md5(body)"
                            + " FROM notes WHERE " + WHERE + "\nORDER BY 1"));
            assertThat(pair.target.rows("TABLE hits ORDER BY 1"))
                    .isEqualTo(pair.source.rows("SELECT n FROM hits WHERE hidden % 2 = 0 ORDER BY 1"));
        }
        assertThat(pair.target.rows("TABLE notes")).isNotEmpty();
        pair.command("verify").assertExit(0);
    }

    /** Updates that omit the large value take another path to the fold than whole rows, and must meet them there. */
    @ParameterizedTest
    @CsvSource({"stop,''", "stop,hidden", "dead-letter,''"})
    void aHashedKeyFoldsAlikeInBinaryAndInText(String policy, String excluded) {
        pair.source.execute("""
                CREATE TABLE t (mail varchar PRIMARY KEY, at timestamptz, card text, hidden int, gone text, body text);
                ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
                INSERT INTO t VALUES ('copied', 'epoch', 'ü😀345', 0, 'x', '')""");
        pair.set("column.mail.mask", "hash")
                .set("mask.secret", "Jefe")
                .set("column.card.mask", "last-4")
                .set("column.gone.mask", "null")
                .set("table.t.where", "mail <> ''")
                .set("errors.policy", policy);
        if (!excluded.isEmpty()) {
            pair.set("table.t.exclude-columns", excluded);
        }
        pair.catchUp().assertExit(0);
        pair.source.execute("""
                INSERT INTO t VALUES ('what do ya want for nothing?', 'epoch', NULL, 1, 'x', repeat('b', 9000));
                UPDATE t SET at = 'infinity' WHERE hidden = 1;
                INSERT INTO t VALUES ('brief', 'epoch', '', 2, NULL, repeat('c', 9000));
                UPDATE t SET card = '1' WHERE hidden = 2;
                DELETE FROM t WHERE hidden = 2""");
        pair.catchUp().assertExit(0);
        assertThat(pair.target.rows(
                        "SELECT mail LIKE '5bdcc146%', at = 'infinity', card, gone, length(body) FROM t ORDER BY 1"))
                .containsExactly("f|f|*😀345|null|0", "t|t|null|null|9000");
        pair.command("verify").assertExit(0);
    }

    @Test
    void theTargetEvaluatesAConditionForMariaDb() {
        try (MySqlSync sync = new MySqlSync()
                .with(
                        "table.t.where=born >= '2000-01-01' and n % 2 = 0",
                        "column.mail.mask=hash", "mask.secret=Jefe")) {
            sync.source("CREATE TABLE t (mail varchar(40) PRIMARY KEY, born date, n int)");
            sync.source(
                    "INSERT INTO t VALUES ('what do ya want for nothing?', '2001-01-01', 1), ('b', '2001-01-01', 2), ('c', '1999-01-01', 4)");
            sync.catchUp();
            assertThat(sync.targetRows("SELECT n FROM " + sync.name() + ".t")).containsExactly("2");
            sync.source("UPDATE t SET n = n + 1");
            sync.catchUp();
            assertThat(sync.targetRows("SELECT left(mail, 8), n FROM " + sync.name() + ".t"))
                    .containsExactly("5bdcc146|2");
            sync.command("verify").assertExit(0);
        }
    }

    @Test
    void aConditionThatCannotBeExactIsRefusedBeforeAnythingIsMade() {
        pair.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY, at timestamptz, twice int GENERATED ALWAYS AS (id * 2) STORED)");
        Map.of(
                        "at > now()", "IMMUTABLE",
                        "at > 'today'", "moves on",
                        "id in (select 1)", "subquery",
                        "true) or (true", "syntax error",
                        "true; drop table t", "semicolon",
                        "idd = 1", "idd",
                        "id <> 'Ada'", "integer: (one of its constants)",
                        "id in (select 1 where false)", "subquery",
                        "at::date > '2024-01-01'", "IMMUTABLE",
                        "twice > 2", "generated")
                .forEach((condition, cause) -> assertThat(pair.set("table.t.where", condition)
                                .catchUp()
                                .assertExit(2)
                                .err())
                        .contains("table.public.t.where", cause));
        assertThat(pair.command("check").out()).contains("Cannot filter public.t");
        assertThat(pair.target.value("SELECT to_regclass('t')")).isEqualTo("null");
    }

    @Test
    void checkForeseesTheCopiesThatLargeValuesWouldCauseAndItsFixPreventsThem() {
        pair.source.execute("""
                CREATE TABLE notes (id int PRIMARY KEY, state text, body text) PARTITION BY HASH (id);
                CREATE TABLE notes_0 PARTITION OF notes FOR VALUES WITH (MODULUS 1, REMAINDER 0);
                INSERT INTO notes SELECT 1, 'draft', string_agg(md5(g::text), '') FROM generate_series(1, 500) g;
                CREATE TABLE by_key (LIKE notes INCLUDING ALL); INSERT INTO by_key TABLE notes;
                CREATE TABLE unfiltered (LIKE notes INCLUDING ALL); INSERT INTO unfiltered TABLE notes;
                CREATE TABLE short (LIKE notes INCLUDING ALL); INSERT INTO short VALUES (1, 'draft', 'text')""");
        pair.source.execute("VACUUM");
        pair.set("table.notes.where", "state <> 'draft'")
                .set("table.short.where", "state <> 'draft'")
                .set("table.by_key.where", "id > 0");
        String fix = "ALTER TABLE public.notes_0 REPLICA IDENTITY FULL;";

        assertThat(pair.command("check").out())
                .containsOnlyOnce("has a filter, and large values")
                .contains("public.notes has a filter", fix);

        pair.source.execute(fix);
        pair.settle();
        pair.source.execute("UPDATE notes SET state = 'sent'");
        assertThat(pair.catchUp().err()).doesNotContain("Copying", "has a filter");
        assertThat(pair.target.value("SELECT length(body) FROM notes")).isEqualTo("16000");
    }

    @Test
    void aFilterThatLeavesNoRowLeavesNoneInTheStatistics() {
        String samples = "SELECT histogram_bounds::text FROM pg_stats WHERE tablename = 't' AND attname = 'v'";
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        assertThat(pair.target.rows(samples)).containsExactly("{a,b}");

        pair.set("table.t.where", "id > 2").settle();

        assertThat(pair.target.rows(samples)).isEmpty();
    }

    @Test
    void aChangedRuleCopiesTheTableAgain() {
        pair.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY, v varchar(2) NOT NULL); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        pair.settle();
        pair.set("table.t.where", "id = 1").settle();
        assertThat(pair.target.rows("TABLE t")).containsExactly("1|a");
        pair.set("table.t.where", "id = 2").set("column.v.mask", "null").settle();
        assertThat(pair.target.rows("TABLE t")).containsExactly("2|null");
        pair.set("column.v.mask", "redact")
                .set("column.id.mask", "hash")
                .set("mask.secret", "one")
                .settle();
        List<String> hashed = pair.target.rows("TABLE t");
        assertThat(hashed).singleElement().asString().matches("\\p{XDigit}{64}\\|\\*{3}");
        pair.set("mask.secret", "two").settle();
        assertThat(pair.target.rows("TABLE t")).hasSize(1).isNotEqualTo(hashed);
    }

    @Test
    void aRenameThatWouldExposeValuesStopsTheSync() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, mail text); INSERT INTO t VALUES (1, 'a')");
        pair.set("column.t.mail*.mask", "redact").settle();
        pair.source.execute("ALTER TABLE t RENAME mail TO email; INSERT INTO t VALUES (2, 'b')");
        assertThat(pair.catchUp().assertExit(3).err()).contains("column.public.t.email.mask=redact");
        pair.set("column.public.t.email.mask", "redact").settle();
        pair.source.execute("ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (3, 'c')");
        assertThat(pair.catchUp().exit()).isNotZero();
        assertThat(pair.target.rows("SELECT id, email FROM t ORDER BY 1")).containsExactly("1|***", "2|***");
        assertThat(pair.target.value("SELECT to_regclass('u')")).isEqualTo("null");
    }

    @Test
    void aRecordingHoldsNoClearValueAndIsNotHashedTwice(@TempDir Path folder) throws IOException {
        pair.source.execute(
                "CREATE TABLE t (mail text PRIMARY KEY, n int); INSERT INTO t VALUES ('CLEAR-a', 1), ('CLEAR-b', 2)");
        String file = folder.resolve("log").toString();
        pair.set("column.mail.mask", "hash").set("mask.secret", "s").set("table.t.where", "n > 1");
        pair.command("record", file, "--until-caught-up").assertExit(0);
        pair.source.execute("UPDATE t SET n = 3 - n");
        pair.command("record", file, "--until-caught-up").assertExit(0);
        pair.command("record", file, "--drop").assertExit(0);
        assertThat(Files.readString(Path.of(file))).doesNotContain("CLEAR");

        pair.command("replay", file).assertExit(0);
        List<String> replayed = pair.target.rows("TABLE t");
        pair.target.execute("DROP TABLE t; DROP SCHEMA copysync CASCADE");
        pair.settle();
        assertThat(pair.target.rows("TABLE t")).hasSize(1).isEqualTo(replayed);
    }

    @Test
    void aReplayIsFilteredAndMaskedAndItsErrorsQuoteNoValue(@TempDir Path folder) throws IOException {
        String log = Replays.insert("{'id':1,'n':1,'mail':'CLEAR'}")
                + Replays.insert("{'id':2,'n':1,'mail':'CLEAR'}")
                + Replays.insert("{'id':3,'n':0,'mail':'CLEAR'}")
                + Replays.insert("{'id':1,'n':0,'mail':'CLEAR'}")
                + Replays.event("u", "null", "{'id':3,'n':2,'mail':'CLEAR'}")
                + "{'mail':'CLEAR'}\n";
        String file =
                Files.writeString(folder.resolve("log"), Replays.json(log)).toString();
        pair.set("table.t.key", "id").set("column.mail.mask", "redact").set("table.t.where", "mail <> ''");
        assertThat(pair.command("replay", file).err()).contains("masked or excluded");

        pair.set("table.t.where", "n > 0");
        assertThat(pair.command("replay", file).assertExit(3).err())
                .contains("line 6")
                .doesNotContain("CLEAR");
        assertThat(pair.target.rows("TABLE shop.t ORDER BY 1")).containsExactly("2|1|***", "3|2|***");
        assertThat(pair.set("table.t.where", "n > 1")
                        .command("replay", file, "--from-start")
                        .assertExit(3)
                        .err())
                .contains("under another filter")
                .doesNotContain("n > 0");
    }

    @Test
    void aProgramsFunctionChangesAndDropsRowsAndItsListenerHearsOfCommits() throws InterruptedException {
        pair.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'drop'), (3, 'c')");
        List<Position> heard = new CopyOnWriteArrayList<>();
        Sync sync = CopySync.builder()
                .source(pair.source.url())
                .target(pair.target.url())
                .set("name", pair.source.name())
                .transform("t", (table, row) -> "drop".equals(row.get(1)) ? null : Row.of(row.get(0), row.get(1) + "!"))
                .onCommit(heard::addAll)
                .build()
                .start();
        try (sync) {
            sync.awaitCaughtUp(Duration.ofMinutes(2));
            assertThat(pair.target.rows("TABLE t ORDER BY 1")).containsExactly("1|a!", "3|c!");
            pair.source.execute("UPDATE t SET v = CASE id WHEN 1 THEN 'drop' ELSE 'b' END; DELETE FROM t WHERE id = 3");
            sync.awaitCaughtUp(Duration.ofMinutes(2));
            assertThat(pair.target.rows("TABLE t")).containsExactly("2|b!");
            assertThat(sync.state()).isEqualTo(Sync.State.RUNNING);
            assertThat(sync.tables())
                    .containsExactly(Map.entry(new TableName("public", "t"), Sync.TableState.STREAMING));
        }
        assertThat(sync.state()).isEqualTo(Sync.State.STOPPED);
        assertThat(heard.get(heard.size() - 1).offset())
                .isEqualTo(pair.target.value(
                        "SELECT value FROM copysync." + pair.source.name() + " WHERE key = 'offset/log'"));
    }

    private static String change(Random random) {
        int id = random.nextInt(20);
        int small = random.nextInt(3);
        String body = random.nextBoolean() ? "repeat(md5('" + random.nextInt() + "'), 100)" : "'short'";
        String row = " WHERE id = " + id;
        return switch (random.nextInt(11)) {
            case 0, 1, 2 ->
                "INSERT INTO notes VALUES (%d, %d, 'sent', '[]', '%d', %s) ON CONFLICT DO NOTHING"
                        .formatted(id, small % 2, 10_000 + random.nextInt(100), body);
            case 3, 4 -> "UPDATE notes SET tenant = nullif(" + small + ", 2)" + row;
            case 5 -> "UPDATE notes SET state = 'draft', tags = '" + (small == 0 ? "[\"x\"]" : "[]") + "'" + row;
            case 6 -> "UPDATE notes SET body = " + body + row;
            case 7 ->
                "UPDATE notes SET tenant = %d, id = %d%s AND NOT EXISTS (SELECT FROM notes WHERE id = %2$d)"
                        .formatted(small % 2, random.nextInt(20), row);
            case 8 -> "DELETE FROM notes" + row;
            case 9 -> "INSERT INTO hits VALUES (" + small + ", " + id + ")";
            default ->
                small == 0
                        ? "DELETE FROM hits WHERE hidden = " + id
                        : "UPDATE hits SET hidden = hidden + 1 WHERE n = " + small;
        };
    }
}
