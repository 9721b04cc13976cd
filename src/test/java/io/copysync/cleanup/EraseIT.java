package io.copysync.cleanup;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code erase} removes all that is kept of a deleted row, and nothing else. */
class EraseIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void versionsAndChangesStillInTheLogGoByTheClearValuesOfAHashedKey() {
        pair.source.execute("""
            CREATE TABLE users (town text, mail text, shop numeric(5, 2), PRIMARY KEY (shop, mail));
            INSERT INTO users VALUES ('Rome', 'o''a\\@x', 1.5), ('Oslo', 'b@x', 1.5), ('Bern', 'o''a\\@x', 2)""");
        pair.set("table.users.keep", "history")
                .set("table.users.rename", "people")
                .set("column.users.mail.rename", "who")
                .set("column.mail.mask", "hash")
                .set("column.shop.mask", "hash")
                .set("mask.secret", "pepper")
                .set("target.url", pair.target.ownerUrl());
        pair.catchUp().assertExit(0);
        pair.source.execute("UPDATE users SET town = 'Pisa' WHERE town = 'Rome'");
        pair.source.execute("DELETE FROM users WHERE town = 'Pisa'");

        assertThat(erase(2, "users", "1.5").err()).contains("(shop, mail)");
        assertThat(erase(2, "users", "x", "b@x").err()).contains("numeric(5,2)");
        assertThat(erase(2, "user", "1.5", "b@x").err()).contains("no table user");
        assertThat(erase(3, "users", "1.5", "b@x").err()).contains("the source still has that row");
        assertThat(erase(3, "users", "1.5", "c@x").err()).contains("nothing was erased");
        pair.set("mask.secret", "salt");
        assertThat(pair.command("erase", "users", "1.5", "b@x").exit()).isIn(2, 3);
        pair.set("mask.secret", "pepper");
        assertThat(pair.target.rows("SELECT town FROM people")).hasSize(4);

        assertThat(erase(0, "users", "1.5", "o'a\\@x").out()).contains("Erased 2 rows");
        pair.catchUp().assertExit(0);
        assertThat(pair.target.rows("SELECT town FROM people ORDER BY 1")).containsExactly("Bern", "Oslo");
        assertThat(pair.target.rows("TABLE copysync." + pair.source.name()).toString())
                .doesNotContain("@x");
    }

    @Test
    void theStatisticsLoseAnErasedRowAlsoIfItWasTheLast() {
        String statistics = "SELECT coalesce(string_agg(s::text, ''), '') FROM pg_stats s WHERE tablename = 'users'";
        pair.source.execute(
                "CREATE TABLE users (mail text PRIMARY KEY, n int); INSERT INTO users VALUES ('ada@x', 1), ('bo@x', 1)");
        pair.set("table.users.keep", "history")
                .set("target.url", pair.target.ownerUrl())
                .settle();
        pair.source.execute("UPDATE users SET n = 2");
        pair.source.execute("DELETE FROM users");
        assertThat(pair.target.value(statistics)).contains("ada@x", "bo@x");

        erase(0, "users", "ada@x");
        assertThat(pair.target.value(statistics)).contains("bo@x").doesNotContain("ada@x");
        erase(0, "users", "bo@x");
        assertThat(pair.target.value(statistics)).doesNotContain("@x");
    }

    @Test
    void aRowIsErasedAlsoWhereTheRoleMayNotRenewTheStatistics() {
        pair.source.execute("CREATE TABLE users (mail text PRIMARY KEY); INSERT INTO users VALUES ('ada@x'), ('bo@x')");
        pair.set("table.users.keep", "deleted")
                .set("target.url", pair.target.ownerUrl())
                .settle();
        pair.target.disown("users");
        pair.source.execute("DELETE FROM users");

        erase(0, "users", "ada@x");
        erase(0, "users", "bo@x");

        assertThat(pair.target.rows("TABLE users")).isEmpty();
    }

    @Test
    void besideARunningSyncOnlyTheNamedShardLosesItsRowAndTheKeyMayComeBack() {
        String shard = """
            CREATE SCHEMA %1$s; CREATE TABLE %1$s.visits (mail public.citext, at timestamptz, code char(3), PRIMARY KEY (mail, at, code));
            INSERT INTO %1$s.visits VALUES ('Ada@x', '2024-01-01 12:00Z', 'ab');""";
        String[] key = {"ada@X", "2024-01-01 14:00+02", "ab"};
        pair.both("CREATE EXTENSION citext");
        pair.source.execute(shard.formatted("a") + shard.formatted("b"));
        pair.set("table.*.visits.rename", "public.visits")
                .set("table.*.visits.origin", "{schema}")
                .set("table.*.visits.keep", "deleted")
                .set("target.writers", "2")
                .start();
        pair.settle();
        pair.source.execute("DELETE FROM a.visits; DELETE FROM b.visits");

        assertThat(erase(2, "visits", key).err()).contains("a.visits, b.visits");
        assertThat(erase(2, "a.visits", "ada@x", "noon", "ab").err()).contains("That is no key");
        erase(3, "a.visits", key[0], key[1], "ab x");
        erase(0, "a.visits", key);
        assertThat(pair.target.rows("SELECT _origin FROM visits")).containsExactly("b");

        pair.source.execute(
                "INSERT INTO a.visits TABLE b.visits UNION VALUES ('Ada@x'::citext, '2024-01-01 12:00Z'::timestamptz, 'ab')");
        pair.command("verify").assertExit(0);
    }

    @Test
    void deadLettersAndTheRowsOfADroppedTableGoTooWhileAnotherTableIsPending() {
        pair.source.execute("""
            CREATE TABLE users (id int PRIMARY KEY, age int); INSERT INTO users VALUES (-1, 1), (2, 2);
            CREATE TABLE forms (mail text PRIMARY KEY); INSERT INTO forms VALUES ('a@x'), ('b@x')""");
        pair.set("table.users.keep", "deleted")
                .set("errors.policy", "dead-letter")
                .set("column.mail*.mask", "hash")
                .set("mask.secret", "pepper");
        pair.catchUp().assertExit(0);
        pair.target.execute("ALTER TABLE users ADD CHECK (age < 100), ADD CHECK (_deleted_at IS NULL)");
        pair.source.execute("UPDATE users SET age = 200; INSERT INTO users VALUES (3, 300)");
        pair.catchUp().assertExit(0);
        pair.source.execute("DELETE FROM users WHERE id = -1; DROP TABLE forms; CREATE TABLE keyless (v int)");

        erase(3, "users", "3");
        assertThat(erase(0, "users", "-1").out()).contains("Erased 1 row and 1 dead letter");
        assertThat(pair.target.rows("SELECT id FROM users")).containsExactly("2");
        assertThat(pair.json(0, "status").get("deadLetters").asInt()).isEqualTo(2);
        erase(0, "forms", "a@x");
        assertThat(pair.target.rows("TABLE forms")).hasSize(1);
    }

    @Test
    void aMySqlRowGoesWithOrWithoutARunningSync() {
        try (MySqlSync sync =
                new MySqlSync().with("table.users.keep=history", "column.users.id.mask=hash", "mask.secret=pepper")) {
            sync.source("""
                CREATE TABLE users (id bigint unsigned, born date, tag varbinary(4), town text, PRIMARY KEY (id, born, tag));
                INSERT INTO users VALUES (1, '2000-01-02', 0xCAFE, 'Rome'), (2, '2000-01-02', 0xCAFE, 'Oslo'), (3, '2000-01-02', 0xCAFE, 'Bern')""");
            sync.catchUp();
            sync.source("UPDATE users SET town = 'Pisa' WHERE id = 1; DELETE FROM users WHERE id = 1");
            sync.command("erase", "users", "01", "2000-01-02", "\\xcafe").assertExit(0);

            sync.start().awaitCatchUp();
            sync.source("DELETE FROM users WHERE id = 2; CREATE USER IF NOT EXISTS " + sync.name());
            sync.command("erase", "users", "2", "2000-01-02", "\\xcafe").assertExit(0);
            assertThat(sync.targetRows("SELECT town FROM ~.users")).containsExactly("Bern");
        }
    }

    @Test
    void aReplayedRowGoesOnceItsDeleteHasBeenReplayed(@TempDir Path folder) throws IOException {
        String record =
                "{\"database\":\"shop\",\"table\":\"users\",\"type\":\"%s\",\"ts\":%d,\"xid\":%2$d,\"commit\":true,\"data\":{\"id\":%d},\"primary_key_columns\":[\"id\"]}\n";
        Path log = Files.writeString(
                folder.resolve("log.json"),
                record.formatted("insert", 1, 1) + record.formatted("insert", 2, 2) + record.formatted("delete", 3, 1));

        withLogRules("replay", log.toString()).assertExit(0);
        withLogRules("erase", "users", "2").assertExit(3);
        withLogRules("erase", "users", "1").assertExit(0);
        withLogRules("replay", log.toString()).assertExit(0);
        assertThat(pair.target.rows("SELECT _valid_to FROM shop.users")).containsExactly("null");
    }

    private Cli.Result withLogRules(String... command) {
        Stream<String> rules = Stream.of("table.users.keep=history", "column.id.mask=hash", "mask.secret=pepper")
                .flatMap(rule -> Stream.of("--set", rule));
        return Cli.run(Stream.of(Stream.of(command), Stream.of("--target", pair.target.url()), rules)
                .flatMap(part -> part)
                .toArray(String[]::new));
    }

    private Cli.Result erase(int exit, String table, String... key) {
        return pair.command(
                        Stream.concat(Stream.of("erase", table), Stream.of(key)).toArray(String[]::new))
                .assertExit(exit);
    }
}
