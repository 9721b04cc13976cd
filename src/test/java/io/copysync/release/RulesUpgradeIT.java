package io.copysync.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goes on from what release 0.2.0 stored under masks, filters, exclusions, kept deletes, history and origins. */
class RulesUpgradeIT {
    private static final String RELEASE = "0.2.0";

    @Test
    void aPostgresSyncStreamsOnUnderItsRules() {
        Stored stored = new Stored(RELEASE, "rules");
        try (SyncPair pair = restore(stored)) {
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

            stored.catchUp(pair).assertExit(0);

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
    void aMariaDbSyncStreamsOnUnderItsRules() {
        Stored stored = new Stored(RELEASE, "mariadb_rules");
        try (MySqlSync sync = stored.mySqlSync()) {
            Restoration.mariaDb(stored, sync, "1-copied.sql");
            sync.inTarget("INSERT INTO ~.customers (id, _valid_from) VALUES (8, 'epoch')");
            sync.source("UPDATE customers SET name = concat(name, ' L.'); INSERT INTO secrets VALUES (2, 'HIDDEN')");

            sync.command(stored.command("run", "--until-caught-up")).assertExit(0);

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
    void aReplayGoesOnUnderItsRules(@TempDir Path folder) throws IOException {
        Stored stored = new Stored(RELEASE, "replay_rules");
        Path log = Files.writeString(
                folder.resolve("log.jsonl"), stored.input("1-applied.jsonl") + stored.input("2-appended.jsonl"));
        try (Database target = Database.target()) {
            stored.restore(target);
            String[] replay = {"replay", log.toString(), "--target", target.url(), "--set=name=" + stored.name()};

            Cli.run(stored.command(replay)).assertExit(0);

            assertAdaHasTwoVersions(target, "shop");
        }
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
