package io.copysync.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goes on from what release 0.2.0 stored under masks, filters, exclusions, kept deletes, history and origins. */
class RulesUpgradeIT {
    private static final String RELEASE = "0.2.0";

    @TempDir
    Path folder;

    @Test
    void aPostgresSyncStreamsOnUnderItsRules() throws IOException {
        Stored stored = new Stored(RELEASE, "rules");
        try (SyncPair pair = restore(stored)) {
            assertThat(state(stored, pair.target)).contains("HIDDEN@example.org");
            // A copy would mark these rows, which the source lacks, as deleted.
            pair.target.execute("""
                    INSERT INTO customers (id) VALUES (98);
                    INSERT INTO orders VALUES (98, 'planted', 'shop_a', 'epoch')""");
            pair.source.execute("""
                    INSERT INTO customers VALUES (2, 'Bo', 'HIDDEN-1', 'HIDDEN-1111', 'HIDDEN');
                    UPDATE customers SET card = 'HIDDEN-0000' WHERE id = 3;
                    UPDATE shop_a.orders SET state = 'sent';
                    UPDATE shop_b.orders SET state = 'cart';
                    INSERT INTO secrets VALUES (2, 'HIDDEN')""");

            assertStopsWithoutEach(
                    stored,
                    pair.arguments("run", "--until-caught-up"),
                    "tables.exclude: [secrets]",
                    "exclude-columns: [password],",
                    "where: state <> 'cart',",
                    "where: mail not like '%@staff.example'",
                    "customers.card: {mask: last-4}",
                    "customers.mail: {mask: hash}");
            for (String command : List.of("resync", "verify", "prune")) {
                assertStopsWithoutEach(stored, pair.arguments(command), "customers.card: {mask: last-4}");
            }

            stored.catchUp(pair).assertExit(0);

            assertThat(state(stored, pair.target)).doesNotContain("HIDDEN", "cart", "staff.example");
            assertThat(pair.target.rows("""
                            SELECT id, full_name, card, mail = (SELECT mail FROM customers WHERE id = 1), _deleted_at
                            FROM customers ORDER BY 1"""))
                    .containsExactly("1|Ada|*******4242|t|null", "2|Bo|*******1111|t|null", "98|null|null|null|null");
            assertThat(pair.target.rows(
                            "SELECT _origin, id, state, _valid_to IS NULL FROM orders ORDER BY 1, 2, _valid_from"))
                    .containsExactly(
                            "shop_a|1|placed|f",
                            "shop_a|1|paid|f",
                            "shop_a|1|sent|t",
                            "shop_a|2|sent|t",
                            "shop_a|98|planted|t",
                            "shop_b|1|placed|f");
            assertThat(pair.target.rows("SELECT id FROM members"))
                    .as("without the row that the release let through by comparing citext as text")
                    .containsExactly("1");
            assertThat(pair.target.value("SELECT to_regclass('secrets')")).isEqualTo("null");
            pair.target.execute("DELETE FROM customers WHERE id = 98; DELETE FROM orders WHERE id = 98");
            pair.command(stored.command("verify")).assertExit(0);
        }
    }

    @Test
    void aMariaDbSyncStreamsOnUnderItsRules() throws IOException {
        Stored stored = new Stored(RELEASE, "mariadb_rules");
        try (MySqlSync sync = stored.mySqlSync()) {
            Restoration.mariaDb(stored, sync, "1-copied.sql");
            sync.inTarget("INSERT INTO ~.customers (id, _valid_from) VALUES (8, 'epoch')");
            sync.source("UPDATE customers SET name = concat(name, ' L.'); INSERT INTO secrets VALUES (2, 'HIDDEN')");

            assertStopsWithoutEach(
                    stored,
                    sync.arguments("run", "--until-caught-up"),
                    "tables.exclude: [secrets]",
                    "exclude-columns: [password],",
                    "where: id < 90",
                    "column.mail.mask: hash");

            sync.command(stored.command("run", "--until-caught-up")).assertExit(0);

            assertThat(state(stored, sync.target())).doesNotContain("cart");
            assertThat(sync.targetRows("DELETE FROM ~.customers WHERE id = 8 RETURNING _valid_to"))
                    .as("the end of a planted version, which a copy would close")
                    .containsExactly("null");
            assertThat(sync.targetRows("SELECT state FROM ~.orders"))
                    .as("without the row that the release let through by comparing letter case")
                    .containsExactly("placed");
            assertAdaHasTwoVersions(sync.target(), sync.name());
            sync.command(stored.command("verify")).assertExit(0);
        }
    }

    @Test
    void aReplayGoesOnUnderItsRules() throws IOException {
        Stored stored = new Stored(RELEASE, "replay_rules");
        Path log = Files.writeString(
                folder.resolve("log.jsonl"), stored.input("1-applied.jsonl") + stored.input("2-appended.jsonl"));
        try (Database target = Database.target()) {
            stored.restore(target);
            assertThat(state(stored, target)).contains("HIDDEN");
            String[] replay = {"replay", log.toString(), "--target", target.url(), "--set=name=" + stored.name()};

            assertStopsWithoutEach(stored, replay, "where: name <> 'HIDDEN'", "column.mail.mask: hash");

            Cli.run(stored.command(replay)).assertExit(0);

            assertThat(state(stored, target)).doesNotContain("HIDDEN");
            assertAdaHasTwoVersions(target, "shop");
        }
    }

    /** Runs a command with the scenario's settings file, from which one of these texts is cut each time. */
    private void assertStopsWithoutEach(Stored stored, String[] command, String... rules) throws IOException {
        for (String rule : rules) {
            assertThat(stored.input("settings.yaml")).contains(rule);
            String lacking = stored.input("settings.yaml").replace(rule, "").replaceAll(".*\\{}\n", "");
            Path file = Files.writeString(folder.resolve("lacking.yaml"), lacking);
            Cli.Result result = Cli.run(Stream.concat(Stream.of(command), Stream.of("-c", file.toString()))
                    .toArray(String[]::new));
            assertThat(result.exit())
                    .as("%s without %s: %s", command[0], rule, result)
                    .isEqualTo(3);
            assertThat(result.err()).contains("--loosen-rules").doesNotContain("HIDDEN");
        }
    }

    private static String state(Stored stored, Database target) {
        return target.value("SELECT string_agg(key || value, ' ') FROM copysync." + stored.name());
    }

    private static SyncPair restore(Stored stored) {
        SyncPair pair = stored.pair();
        pair.source.execute(stored.input("1-copied.sql"));
        Restoration.publish(pair.source, stored.name(), "customers", "members", "shop_a.orders", "shop_b.orders");
        pair.source.execute(stored.input("2-streamed.sql"));
        Restoration.caughtUp(stored, pair);
        return pair;
    }

    /** Both have the hash that the release gave her address, and the excluded column and table have stayed out. */
    private static void assertAdaHasTwoVersions(Database target, String schema) {
        assertThat(target.rows("SELECT id, name, left(mail, 8), _valid_to IS NULL FROM " + schema
                        + ".customers ORDER BY _valid_from"))
                .containsExactly("1|Ada|9bf5e9a2|f", "1|Ada L.|9bf5e9a2|t");
        assertThat(target.rows("SELECT 1 FROM information_schema.columns WHERE table_schema = '" + schema
                        + "' AND (table_name = 'secrets' OR column_name = 'password')"))
                .isEmpty();
    }
}
