package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.source.changelog.Replays;
import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a mask that is added, changed or removed does to the values that the target already holds. */
class RemaskingIT {
    private static final String USERS = """
            CREATE TABLE users (id int PRIMARY KEY, card text, plan text);
            INSERT INTO users VALUES (1, 'CLEAR-1111', 'free'), (2, 'CLEAR-2222', 'free')""";
    private static final String STATISTICS = "SELECT string_agg(s::text, '') FROM pg_stats s WHERE tablename = 'users'";
    private static final String VERSIONS = "SELECT id, card, _valid_to IS NULL FROM users ORDER BY id, _valid_from";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("mask.secret", "first");

    @TempDir
    Path folder;

    /** The model is a twin table, which has had the masks from the start. */
    @ParameterizedTest
    @ValueSource(strings = {"deleted", "history"})
    void aLateMaskLeavesWhatAnEarlyOneWould(String keep) {
        List<String> columns = List.of("id", "mail", "born", "at", "pay", "ok", "ip", "code", "doc", "token");
        pair.set("table.*.keep", keep).set("table.*.timestamps", "true");
        mask("early", columns);
        pair.source.execute("CREATE DOMAIN mail AS text CHECK (VALUE LIKE '%@%')");
        onTwins("""
                CREATE TABLE TWIN (id int, mail mail, born date, at timestamptz, pay numeric(8,2), ok bool, ip inet,
                  code char(6), doc json, token text, card varchar(12), ssn int NOT NULL, note point, PRIMARY KEY (id, mail));
                INSERT INTO TWIN SELECT g, 'CLEAR@' || g, '2000-01-01', '2000-01-01 01:02:03.4+05', 1.5, true, '10.0.0.1', 'ab',
                  '{"CLEAR": 1}', repeat('a', 64), 'CLEAR-0001', 7, '(1,2)' FROM generate_series(1, 3) g""");
        onTwins("UPDATE TWIN SET card = 'CLEAR-0002', pay = NULL WHERE id = 1; DELETE FROM TWIN WHERE id = 2");
        String seen = pair.target.value("SELECT max(_synced_at) FROM late");
        pair.target.execute("ANALYZE late");

        mask("late", columns);
        pair.settle();
        onTwins("UPDATE TWIN SET ok = false WHERE id = 3");

        String rows = "SELECT %s, card, ssn, note, %s IS NULL FROM %%s ORDER BY 1, card, ok"
                .formatted(String.join(", ", columns), keep.equals("history") ? "_valid_to" : "_deleted_at");
        assertThat(pair.target.rows(rows.formatted("late")))
                .hasSize(keep.equals("history") ? 5 : 3)
                .isEqualTo(pair.target.rows(rows.formatted("early")));
        assertThat(pair.target.rows("SELECT id FROM late WHERE _synced_at <= '" + seen + "'"))
                .isEmpty();
        assertThat(pair.target.rows("SELECT s::text FROM pg_stats s WHERE tablename = 'late'"))
                .isNotEmpty()
                .noneMatch(statistics -> statistics.contains("CLEAR"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            current | DELETE FROM users | SELECT 1
            current | DELETE FROM users | CREATE VIEW cards AS SELECT card FROM users
            current | SELECT 1          | ALTER TABLE users ALTER card SET STATISTICS 0
            history | SELECT 1          | ALTER TABLE users ALTER card SET STATISTICS 0
            current | SELECT 1          | CREATE STATISTICS failing ON (1 / (id - 1)) FROM users
            history | SELECT 1          | CREATE STATISTICS failing ON (1 / (id - 1)) FROM users
            """)
    void aLateMaskReachesStatisticsThatAnalyzeLeaves(String keep, String inSource, String inTarget) {
        pair.set("table.users.keep", keep);
        change(USERS);
        change(inSource);
        pair.target.execute(inTarget);
        assertThat(pair.target.value(STATISTICS)).contains("CLEAR");

        pair.set("column.users.card.mask", "hash").settle();

        assertThat(pair.target.value(STATISTICS)).doesNotContain("CLEAR");
        pair.command("verify").assertExit(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"current", "history"})
    void aLateMaskStopsWhileOnlyTheTablesOwnerCanRemoveItsStatistics(String keep) {
        pair.set("table.users.keep", keep).set("target.url", pair.target.ownerUrl());
        change(USERS);
        pair.target.disown("users");

        pair.set("column.users.card.mask", "hash");
        String stop = pair.catchUp().assertExit(3).err();
        assertThat(stop).contains("still show earlier values of card");
        Stops.runSql(pair, stop);
        pair.settle();

        assertThat(pair.target.value(STATISTICS)).doesNotContain("CLEAR");
        assertThat(pair.target.rows("SELECT card FROM users")).hasSize(2).noneMatch(card -> card.contains("CLEAR"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            table.users.keep   | current | SELECT 1
            target.objects     | indexes | SELECT 1
            table.users.keep   | history | SELECT 1
            table.users.keep   | deleted | ALTER TABLE users ADD card text
            table.users.keep   | history | ALTER TABLE users ADD card text
            table.users.origin | east    | SELECT 1
            """)
    void aColumnThatIsRenamedIntoAMaskLeavesNoClearValueBehind(String key, String value, String after) {
        pair.set(key, value).set("column.pan.mask", "redact");
        change(USERS + "; ALTER TABLE users ADD pan text, ADD UNIQUE (card)");
        change(
                "UPDATE users SET plan = 'paid'; DELETE FROM users WHERE id = 2; INSERT INTO users VALUES (3, 'CLEAR-3333')");
        pair.target.execute("ANALYZE users");

        change("ALTER TABLE users DROP pan; ALTER TABLE users RENAME card TO pan; " + after);
        change("INSERT INTO users (id, pan) VALUES (4, 'CLEAR-4444')");

        assertThat(pair.target.rows("SELECT DISTINCT id FROM users WHERE pan = '***' ORDER BY 1"))
                .containsExactly("1", "3", "4");
        assertThat(pair.target.rows("SELECT u::text FROM users u")).noneMatch(row -> row.contains("CLEAR"));
        assertThat(pair.target.value(STATISTICS)).doesNotContain("CLEAR");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLateMaskReachesTheColumnsThatEarlierRenamesHaveLeftBehind(boolean shared) {
        pair.set("table.users.keep", "history");
        if (shared) {
            pair.set("table.users.origin", "east");
        }
        change(USERS + "; ALTER TABLE users ADD pan text");
        change("ALTER TABLE users DROP pan; ALTER TABLE users RENAME card TO pan");
        change("ALTER TABLE users RENAME pan TO number");

        pair.set("column.users.number.mask", "last-4").settle();
        assertThat(pair.target.rows("SELECT DISTINCT card FROM users WHERE id = 1 AND card IS NOT NULL"))
                .containsExactly("******1111");
        assertThat(pair.target.rows("SELECT u::text FROM users u")).noneMatch(row -> row.contains("CLEAR"));

        pair.set("column.users.number.mask", "redact").settle();
        assertThat(pair.target.rows("SELECT u::text FROM users u")).noneMatch(row -> row.contains("*1111"));
    }

    @Test
    void aLateMaskReachesTheTableThatAnOnlineSchemaChangeHasLeftBehind() {
        change(USERS);
        change("CREATE TABLE users_new (LIKE users INCLUDING ALL); INSERT INTO users_new TABLE users");
        change("DROP TABLE users; ALTER TABLE users_new RENAME TO users");

        pair.set("column.users.card.mask", "last-4").settle();

        assertThat(pair.target.rows("SELECT card FROM users_new ORDER BY id"))
                .containsExactly("******1111", "******2222");
    }

    @Test
    void aShardThatRenamesAColumnIntoAMaskLeavesTheOtherShardsSyncAlone() {
        pair.set("table.*.origin", "east").set("column.pan.mask", "redact");
        try (SyncPair other = new SyncPair()) {
            other.set("target.url", pair.target.url())
                    .set("mask.secret", "first")
                    .set("table.*.origin", "west")
                    .set("column.pan.mask", "redact");
            String shard = "CREATE TABLE payments (id int PRIMARY KEY, pan text); " + USERS;
            change(shard);
            other.source.execute(shard.replace("CLEAR", "WEST"));
            other.settle();

            change("ALTER TABLE users RENAME card TO pan");
            other.source.execute("UPDATE users SET card = 'WEST-3' WHERE id = 2");
            other.settle();

            assertThat(pair.target.rows("SELECT card FROM users ORDER BY card COLLATE \"C\""))
                    .containsExactly("***", "***", "WEST-1111", "WEST-3");
        }
    }

    @Test
    void aColumnThatIsFilledToReplaceAMaskedOneWaitsUntilItHas() {
        pair.set("column.users.card.mask", "last-4");
        change(USERS);

        pair.source.execute("ALTER TABLE users ADD card_new text; UPDATE users SET card_new = card || '0'");
        assertThat(pair.command("run", "--until-caught-up").err())
                .contains("public.users.card_new is new, and named like public.users.card");
        change("ALTER TABLE users DROP card; ALTER TABLE users RENAME card_new TO card");

        assertThat(pair.target.rows("SELECT * FROM users ORDER BY id"))
                .containsExactly("1|*******1110|free", "2|*******2220|free");
    }

    @Test
    void aColumnOfMariaDbThatIsRenamedIntoAMaskLeavesNoClearValueBehind() {
        try (MySqlSync sync = new MySqlSync().with("column.pan.mask=redact")) {
            sync.source(
                    "CREATE TABLE t (id int PRIMARY KEY, pan text, card text); INSERT INTO t VALUES (1, 'old', 'CLEAR')");
            sync.catchUp();

            sync.source("ALTER TABLE t DROP pan, CHANGE card pan text");
            sync.catchUp();

            assertThat(sync.targetRows("SELECT * FROM ~.t")).containsExactly("1|***|***");
        }
    }

    @Test
    void aLateMaskAddsNoVersionToAHistoryFromMariaDb() {
        try (MySqlSync sync = new MySqlSync().with("table.t.keep=history", "mask.secret=first")) {
            sync.source("""
                    CREATE TABLE t (a bigint unsigned, b decimal(6,2), c datetime(3), d timestamp(2), e varbinary(4), f char(4),
                      g enum('x'), h date, i time(2), j tinyint(1), k bit(5), l year, doc json, n float,
                      PRIMARY KEY (a, b, c, d, e, f, g, h, j, k, l))""");
            sync.source("""
                    INSERT INTO t VALUES (1, 1.5, '2000-01-01 01:02:03.4', '2000-01-01 01:02:03.4', 'ab', 'ab', 'x', '2000-01-01',
                      '25:02:03.4', 1, 5, 2000, '{"b":1,  "a":2}', 1e20)""");
            sync.catchUp();

            sync.with("column.t.*.mask=hash").catchUp();

            assertThat(sync.targetRows("SELECT length(a), length(doc), _valid_to IS NULL FROM " + sync.name() + ".t"))
                    .containsExactly("64|64|t");
            sync.command("verify").assertExit(0);
        }
    }

    @Test
    void aChangedOrLoosenedMaskAddsNoVersion() {
        pair.set("table.users.keep", "history").set("column.card.mask", "last-2");
        change(USERS);
        change("UPDATE users SET card = 'CLEAR-3333' WHERE id = 1");

        pair.set("column.card.mask", "last-4").settle();
        assertThat(pair.target.rows(VERSIONS)).containsExactly("1|********11|f", "1|******3333|t", "2|******2222|t");

        pair.set("column.card.mask", "hash").settle();
        assertThat(pair.target.rows("SELECT length(card) FROM users ORDER BY id, _valid_from"))
                .containsExactly("3", "64", "64");

        pair.set("column.card.mask", "none")
                .command("run", "--until-caught-up", "--loosen-rules")
                .assertExit(0);
        assertThat(pair.target.rows(VERSIONS)).containsExactly("1|***|f", "1|CLEAR-3333|t", "2|CLEAR-2222|t");

        // Once the copy has brought the new values, a difference is a change again.
        pair.target.execute("UPDATE users SET card = 'wrong' WHERE id = 2");
        pair.command("resync").assertExit(0);
        assertThat(pair.target.rows(VERSIONS)).endsWith("2|wrong|f", "2|CLEAR-2222|t");
    }

    @Test
    void aNewSecretStopsWhereOldHashesWouldRemainAndEachWayOnWorks() {
        pair.set("table.users.keep", "history").set("column.card.mask", "hash");
        change(USERS);
        change("UPDATE users SET plan = 'pro' WHERE id = 1");
        List<String> before = pair.target.rows("TABLE users ORDER BY id, _valid_from");

        assertThat(pair.set("mask.secret", "second").catchUp().assertExit(3).err())
                .contains("earlier mask.secret", "column.public.users.card.mask=redact");
        pair.set("mask.secret", "first").settle();
        assertThat(pair.target.rows("TABLE users ORDER BY id, _valid_from")).isEqualTo(before);

        pair.set("mask.secret", "second");
        Cli.run(append(pair.arguments("run", "--until-caught-up"), "column.public.users.card.mask=redact"))
                .assertExit(0);
        pair.command("run", "--until-caught-up", "--loosen-rules").assertExit(0);
        assertThat(pair.target.rows("SELECT length(card) FROM users ORDER BY id, _valid_from"))
                .containsExactly("3", "64", "64");
        pair.command("verify").assertExit(0);

        String stop = pair.set("mask.secret", "third").catchUp().assertExit(3).err();
        pair.target.execute(stop.substring(stop.indexOf("ALTER TABLE"), stop.lastIndexOf(';')));
        pair.settle();
        pair.command("verify").assertExit(0);
    }

    @Test
    void aKeyThatARuleHasConvertedIsNotHashedLater() {
        pair.set("table.t.keep", "deleted").set("column.t.at.type", "timestamptz at Asia/Tokyo");
        change("CREATE TABLE t (at timestamp PRIMARY KEY); INSERT INTO t VALUES ('epoch')");

        assertThat(pair.set("column.t.at.mask", "hash").catchUp().assertExit(3).err())
                .contains("part of the key");
        assertThat(pair.target.value("SELECT count(*), count(_deleted_at) FROM t"))
                .isEqualTo("1|0");
    }

    @Test
    void aSourcesOwnColumnCalledSyncedAtKeepsItsValues() {
        pair.set("table.t.keep", "history");
        change(
                "CREATE TABLE t (id int PRIMARY KEY, card text, _synced_at date); INSERT INTO t VALUES (1, 'a', 'epoch')");

        pair.set("column.card.mask", "redact").settle();

        assertThat(pair.target.rows("SELECT card, _synced_at FROM t")).containsExactly("***|1970-01-01");
    }

    @Test
    void aHashedKeyOfKeptRowsCannotBeLoosened() {
        pair.set("table.users.keep", "deleted").set("column.id.mask", "hash");
        change(USERS);

        pair.set("column.id.mask", "none");

        assertThat(pair.command("run", "--until-caught-up", "--loosen-rules")
                        .assertExit(3)
                        .err())
                .contains("clear values would not join");
        assertThat(pair.target.value("SELECT count(*), count(_deleted_at) FROM users"))
                .isEqualTo("2|0");
    }

    @Test
    void aFailureHalfWayHashesNothingTwice() {
        pair.set("table.*.keep", "history").set("column.early.id.mask", "hash").set("column.early.card.mask", "hash");
        onTwins("CREATE TABLE TWIN (id int PRIMARY KEY, card text); INSERT INTO TWIN VALUES (1, 'CLEAR-1')");
        onTwins("UPDATE TWIN SET card = 'CLEAR-2'");
        pair.target.execute("ALTER TABLE late ADD CONSTRAINT short CHECK (length(card) < 20)");
        pair.set("column.late.id.mask", "hash").set("column.late.card.mask", "hash");
        assertThat(pair.catchUp().assertExit(3).err()).doesNotContain("CLEAR");

        // Now the old values are masked, and the copy that follows fails.
        pair.target.execute("ALTER TABLE late DROP CONSTRAINT short, ADD CONSTRAINT old CHECK (_valid_from < '%s')"
                .formatted(pair.target.value("SELECT now()")));
        pair.source.execute("INSERT INTO late VALUES (2, 'CLEAR-3'); INSERT INTO early VALUES (2, 'CLEAR-3')");
        pair.catchUp().assertExit(3);
        pair.target.execute("ALTER TABLE late DROP CONSTRAINT old");
        pair.settle();

        assertThat(pair.target.rows("SELECT id, card FROM late ORDER BY _valid_from"))
                .hasSize(3)
                .isEqualTo(pair.target.rows("SELECT id, card FROM early ORDER BY _valid_from"));
    }

    @Test
    void aMaskReachesADroppedShardAndAMirrorKeepsItsOwnColumns() {
        pair.set("table.*.t.rename", "public.t").set("table.*.t.origin", "{schema}");
        change(USERS + """
                ; CREATE SCHEMA a; CREATE TABLE a.t (id int PRIMARY KEY, card text); INSERT INTO a.t VALUES (1, 'CLEAR-1');
                CREATE SCHEMA b; CREATE TABLE b.t (id int PRIMARY KEY, card text); INSERT INTO b.t VALUES (1, 'CLEAR-2')""");
        change("DROP TABLE b.t");
        pair.target.execute("ALTER TABLE users ADD reviewed int; UPDATE users SET reviewed = id");

        pair.set("column.card.mask", "last-1")
                .set("column.users.id.mask", "hash")
                .settle();

        assertThat(pair.target.rows("SELECT card FROM t ORDER BY _origin")).containsExactly("******1", "******2");
        assertThat(pair.target.rows("SELECT length(id), card, reviewed FROM users ORDER BY 3"))
                .containsExactly("64|*********1|1", "64|*********2|2");
    }

    @Test
    void aMaskReachesALogsRowsAndLettersAlthoughTheLogHasNothingNew() throws IOException {
        pair.set("table.t.key", "id").set("errors.policy", "dead-letter");
        String log = Replays.insert("{'id':1,'card':'CLEAR-1','n':1}");
        replay(log).assertExit(0);
        pair.target.execute("ALTER TABLE shop.t ADD CONSTRAINT small CHECK (n < 10)");
        log += Replays.insert("{'id':2,'card':'CLEAR-2','n':20}");
        replay(log);

        pair.set("column.id.mask", "hash").set("column.card.mask", "last-1");
        replay(log);

        assertThat(pair.target.rows("SELECT length(id), card FROM shop.t")).containsExactly("64|******1");
        assertThat(pair.target.value("SELECT l::text FROM copysync.\"" + pair.source.name() + "$dead_letters\" l"))
                .contains("******2")
                .doesNotContain("CLEAR");

        log += Replays.event("u", "null", "{'id':1,'card':'CLEAR-3','n':2}")
                + Replays.event("u", "null", "{'id':2,'card':'CLEAR-4','n':3}");
        replay(log).assertExit(0);
        assertThat(pair.target.rows("SELECT card FROM shop.t ORDER BY n")).containsExactly("******3", "******4");

        pair.set("mask.secret", "second");
        assertThat(replay(log).assertExit(3).err()).contains("earlier mask.secret");
    }

    /** Release 0.2.0 stored a log's masks only in its notes, and left the older rows in the clear. */
    @Test
    void whatTheReleaseLeftInTheClearIsMaskedOnce() throws IOException {
        pair.set("table.t.key", "id").set("table.t.rename", "people").set("column.t.id.mask", "hash");
        String log = Replays.insert("{'id':1,'n':2}");
        replay(log).assertExit(0);
        String hash = pair.target.value("SELECT id FROM shop.people");
        pair.target.execute("INSERT INTO shop.people VALUES ('1', 1), ('2', 3); DELETE FROM copysync."
                + pair.source.name() + " WHERE key ~ '^(masks|footprint)/'");

        replay(log).assertExit(0);

        assertThat(pair.target.rows("SELECT id = '" + hash + "', length(id), n FROM shop.people ORDER BY n"))
                .containsExactly("t|64|2", "f|64|3");
    }

    private void mask(String table, List<String> hashed) {
        hashed.forEach(column -> pair.set("column." + table + "." + column + ".mask", "hash"));
        pair.set("column." + table + ".card.mask", "last-4")
                .set("column." + table + ".ssn.mask", "null")
                .set("column." + table + ".note.mask", "redact");
    }

    private static String[] append(String[] arguments, String setting) {
        return Stream.concat(Stream.of(arguments), Stream.of("--set", setting)).toArray(String[]::new);
    }

    private Cli.Result replay(String log) throws IOException {
        return pair.command(
                "replay",
                Files.writeString(folder.resolve("log"), Replays.json(log)).toString());
    }

    private void onTwins(String sql) {
        change(sql.replace("TWIN", "early") + ";" + sql.replace("TWIN", "late"));
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.settle();
    }
}
