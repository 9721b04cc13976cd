package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.CopySync;
import io.copysync.Sync;
import io.copysync.config.StorageKeys.DialectName;
import io.copysync.postgres.Sql;
import io.copysync.source.changelog.Replays;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The features whose statements differ most from a mirror's, on each engine other than PostgreSQL, real or imitated. */
@ParameterizedClass(name = "{0}", allowZeroInvocations = true)
@MethodSource("contenders")
class FeatureContractIT {
    private static final String BANK = """
            CREATE TABLE accounts (id int PRIMARY KEY, balance int); INSERT INTO accounts SELECT g, 0 FROM generate_series(0, 99) g;
            CREATE TABLE moves (n int); ALTER TABLE moves REPLICA IDENTITY FULL""";

    @RegisterExtension
    final SyncPair pair;

    private final Contender contender;

    FeatureContractIT(Contender contender) {
        this.contender = contender;
        this.pair = new SyncPair(Database.source(), contender.newDatabase());
    }

    static List<Contender> contenders() throws SQLException {
        boolean real = ContractServer.engine() != DialectName.POSTGRESQL;
        return Contender.all().stream()
                .filter(each -> real || each.form() != null)
                .toList();
    }

    @AfterEach
    void nothingWasRefused() {
        contender.assertNothingRefused();
    }

    @Test
    void keptDeletesAndHistoryFollowTheStreamAndARepair() {
        pair.set("table.kept.keep", "deleted")
                .set("table.versions.keep", "history")
                .set("table.*.timestamps", "true");
        change("""
                CREATE TABLE kept (id int PRIMARY KEY, state text); INSERT INTO kept VALUES (1, 'new'), (2, 'new'), (3, 'new');
                CREATE TABLE versions (id int PRIMARY KEY, state text); INSERT INTO versions TABLE kept""");
        for (String table : List.of("kept", "versions")) {
            pair.source.execute(
                    "UPDATE %1$s SET state = 'paid' WHERE id = 1; DELETE FROM %1$s WHERE id = 2".formatted(table));
        }
        change(
                "UPDATE kept SET id = 4 WHERE id = 1; ALTER TABLE versions ADD note text; UPDATE versions SET note = 'late' WHERE id = 1");
        pair.target.execute(
                "UPDATE kept SET state = 'wrong' WHERE id = 3; UPDATE versions SET state = 'wrong' WHERE id = 3");
        pair.command("verify").assertExit(1);
        pair.command("verify", "--repair").assertExit(0);

        assertThat(pair.target.rows("SELECT id, state, _deleted_at IS NOT NULL FROM kept ORDER BY id"))
                .containsExactly("1|paid|t", "2|new|t", "3|new|f", "4|paid|f");
        assertThat(pair.target.rows("SELECT id, state, note, _valid_to IS NULL FROM versions ORDER BY id, _valid_from"))
                .containsExactly(
                        "1|new|null|f",
                        "1|paid|null|f",
                        "1|paid|late|t",
                        "2|new|null|f",
                        "3|wrong|null|f",
                        "3|new|null|t");
    }

    @Test
    void aCopyLeavesAKeyOneCurrentVersion() {
        pair.set("table.versions.keep", "history");
        change(
                "CREATE TABLE versions (id int PRIMARY KEY, state text); INSERT INTO versions VALUES (1, 'new'), (2, 'new')");
        pair.target.execute(
                "INSERT INTO versions SELECT id, state, _valid_from + interval '1 ms' FROM versions WHERE id = 1");

        pair.command("verify", "--repair").assertExit(0);

        assertThat(pair.target.rows("SELECT id, _valid_to IS NULL FROM versions ORDER BY id, _valid_from"))
                .containsExactly("1|f", "1|f", "1|t", "2|t");
        assertThat(pair.command("status").out()).contains("a key had several current versions");
    }

    @Test
    void aHistoryIsDrainedInEachEarlierShapeAndStoresItsGap() {
        pair.set("table.orders.keep", "history");
        change("CREATE TABLE orders (id int PRIMARY KEY, qty int, note text); INSERT INTO orders VALUES (1, 1, 'a')");
        pair.source.execute("UPDATE orders SET note = 'b'");
        pair.source.execute("ALTER TABLE orders ALTER qty TYPE text, DROP note; UPDATE orders SET qty = 'many'");
        pair.source.execute("UPDATE orders SET qty = '2'");
        change("ALTER TABLE orders ALTER qty TYPE int USING qty::int; UPDATE orders SET qty = 3");
        assertThat(pair.target.rows("SELECT qty, note FROM orders ORDER BY _valid_from"))
                .containsExactly("1|a", "1|b", "2|null", "3|null");
        assertThat(pair.json(0, "status").get("gaps")).hasSize(1);
    }

    @Test
    void aShardIsRenamedARowErasedAndWhatIsLeftOverPruned() {
        String shard =
                "CREATE SCHEMA %1$s; CREATE TABLE %1$s.t (id int PRIMARY KEY, v text, w text); INSERT INTO %1$s.t VALUES (1, 'v', 'w'), (2, 'v', 'w');";
        pair.set("table.*.t.rename", "public.t")
                .set("table.*.t.origin", "{schema}")
                .set("table.*.t.keep", "history");
        change(shard.formatted("a") + shard.formatted("b") + shard.formatted("c")
                + "CREATE TABLE old (id int PRIMARY KEY)");
        change("""
            ALTER SCHEMA a RENAME TO z; DROP SCHEMA c CASCADE; DROP TABLE old;
            ALTER TABLE z.t DROP v, DROP w; ALTER TABLE b.t DROP w""");
        pair.source.execute("DELETE FROM z.t WHERE id = 2");
        pair.command("erase", "z.t", "2").assertExit(0);

        assertThat(pair.command("prune").assertExit(0).out().lines())
                .hasSize(4)
                .allMatch(line -> line.startsWith("Removed"));
        assertThat(pair.target.rows("SELECT _origin, id, v FROM t ORDER BY 1, 2"))
                .containsExactly("b|1|v", "b|2|v", "z|1|null");
        assertThat(pair.json(0, "verify").get("leftovers")).isEmpty();
    }

    @Test
    void aLateMaskReachesOldVersionsAlsoAfterAFailureHalfWay() throws SQLException {
        boolean retypes = (contender.form() == null
                        ? ContractServer.engine()
                        : contender.form().dialect())
                != DialectName.YMATRIX;
        pair.set("table.t.keep", "history").set("mask.secret", "Jefe");
        change("""
                CREATE TABLE t (mail text PRIMARY KEY, pin %s, card text);
                INSERT INTO t VALUES ('what do ya want for nothing?', 1234, '111')""".formatted(retypes ? "int" : "text"));
        change("UPDATE t SET pin = 5678; COMMIT; UPDATE t SET pin = pin");
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT digits CHECK (card NOT LIKE '*%')");
        pair.set("column.mail.mask", "hash").set("column.pin.mask", "last-1").set("column.card.mask", "last-2");
        pair.catchUp().assertExit(3);

        pair.target.execute("ALTER TABLE t DROP CONSTRAINT digits");
        pair.catchUp().assertExit(0);

        assertThat(pair.target.rows("SELECT left(mail, 8), pin, card, _valid_to IS NULL FROM t ORDER BY _valid_from"))
                .containsExactly("5bdcc146|***4|*11|f", "5bdcc146|***8|*11|t");
    }

    @Test
    void aLateMaskReachesTheRowsOfALogAndTheirStatistics(@TempDir Path folder) throws IOException {
        String log = Replays.insert("{'id':1,'mail':'CLEAR'}") + Replays.insert("{'id':2,'mail':'CLEAR'}");
        String file =
                Files.writeString(folder.resolve("log"), Replays.json(log)).toString();
        pair.set("table.t.key", "id").command("replay", file).assertExit(0);
        pair.target.execute("ANALYZE shop.t");

        pair.set("column.mail.mask", "last-1").command("replay", file).assertExit(0);

        assertThat(pair.target.rows("SELECT mail FROM shop.t")).containsExactly("****R", "****R");
        assertThat(pair.target.rows("SELECT most_common_vals::text FROM pg_stats WHERE attname = 'mail'"))
                .containsExactly("{****R}");
    }

    @Test
    void severalWritersApplyEachChangeOnceAroundASchemaChange() {
        pair.set("target.writers", "3").set("batch.max-rows", "60").syncAndAssertEqual(BANK);
        for (int round = 0; round < 4; round++) {
            pair.source.execute("""
                    UPDATE accounts SET balance = balance + 1; DELETE FROM accounts WHERE id %% 10 = %1$d;
                    INSERT INTO accounts VALUES (100 + %1$d, 0); INSERT INTO moves VALUES (%1$d), (%1$d), (9);
                    DELETE FROM moves WHERE n = %1$d - 1""".formatted(round));
            if (round == 1) {
                pair.source.execute(
                        "ALTER TABLE accounts ADD note text; CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)");
            }
        }

        pair.syncAndAssertEqual();
        pair.command("verify").assertExit(0);
    }

    @Test
    void filtersAndMasksGiveTheSameRowsInACopyAStreamAndAComparison() {
        pair.set("table.*.where", "tenant = 1")
                .set("column.mail.mask", "hash")
                .set("column.card.mask", "last-2")
                .set("mask.secret", "Jefe");
        change("""
                CREATE TABLE people (mail text PRIMARY KEY, tenant int, card text);
                INSERT INTO people VALUES ('leaves', 1, '111'), ('enters', 2, '222'), ('stays', 1, '333'), ('other', 2, '444');
                CREATE TABLE hits AS SELECT tenant, card FROM people, generate_series(1, 2); ALTER TABLE hits REPLICA IDENTITY FULL""");
        change("""
                UPDATE people SET tenant = 3 - tenant WHERE mail IN ('leaves', 'enters');
                UPDATE people SET mail = 'what do ya want for nothing?' WHERE mail = 'stays';
                UPDATE hits SET tenant = 3 - tenant WHERE ctid IN (SELECT min(ctid) FROM hits WHERE card < '3' GROUP BY card)""");

        assertThat(pair.target.rows("SELECT card, mail LIKE '5bdcc146%' FROM people ORDER BY 1"))
                .containsExactly("*22|f", "*33|t");
        assertThat(pair.target.rows("SELECT card FROM hits ORDER BY 1")).containsExactly("*11", "*22", "*33", "*33");
        pair.command("verify").assertExit(0);
    }

    @Test
    void theTargetEvaluatesTheFilterOfALog(@TempDir Path folder) throws IOException {
        String log = Replays.insert("{'id':1,'n':1}")
                + Replays.insert("{'id':2,'n':1}")
                + Replays.insert("{'id':3,'n':0}")
                + Replays.event("u", "null", "{'id':1,'n':0}")
                + Replays.event("u", "null", "{'id':3,'n':2}");
        Path file = Files.writeString(folder.resolve("log"), Replays.json(log));

        pair.set("table.t.key", "id")
                .set("table.t.where", "n > 0")
                .command("replay", file.toString())
                .assertExit(0);

        assertThat(pair.target.rows("TABLE shop.t ORDER BY 1")).containsExactly("2|1", "3|2");
    }

    @Test
    void theAuditRepairsATableWhileTheStreamGoesOn() throws InterruptedException {
        pair.syncAndAssertEqual(BANK + "; INSERT INTO moves VALUES (0), (0)");
        pair.target.execute("""
                UPDATE accounts SET balance = -1 WHERE id = 7; DELETE FROM accounts WHERE id = 5;
                INSERT INTO moves VALUES (0)""");

        try (Sync sync = CopySync.builder()
                .source(pair.source.url())
                .target(pair.target.url())
                .set("name", pair.source.name())
                .set("verify.interval", "1s")
                .set("verify.repair", "true")
                .build()
                .start()) {
            SyncPair.eventually(() -> {
                pair.source.execute("UPDATE accounts SET balance = balance + 1 WHERE id = 50");
                assertThat(pair.target.value("SELECT count(*), min(balance) FROM accounts"))
                        .isEqualTo("100|0");
                assertThat(moves(pair.target)).isEqualTo(2);
            });
            sync.awaitCaughtUp(Duration.ofMinutes(3));
        }
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aTransactionInPiecesTakesEveryKindOfChangeAndSetsARejectedRowAside() {
        pair.set("batch.max-bytes", "64KB").set("errors.policy", "dead-letter").syncAndAssertEqual(BANK);
        pair.target.execute("ALTER TABLE accounts ADD CONSTRAINT covered CHECK (balance >= 0)");

        change("""
                INSERT INTO moves SELECT g % 500 FROM generate_series(1, 3000) g;
                UPDATE accounts SET id = id + 100 WHERE id < 10; DELETE FROM accounts WHERE id = 20;
                UPDATE accounts SET balance = 30 - id WHERE id IN (29, 31); DELETE FROM moves WHERE n = 7""");
        assertThat(pair.command("dead-letters", "list").out()).contains("covered");
        pair.target.execute("ALTER TABLE accounts DROP CONSTRAINT covered");
        pair.command("dead-letters", "retry").assertExit(0);

        pair.target.assertEquals(pair.source);
    }

    @Test
    void aKilledProcessLeavesWholeTransactionsAndLosesNone(@TempDir Path folder) throws Exception {
        pair.set("batch.max-delay", "5ms").syncAndAssertEqual(BANK);
        Random random = new Random(7);
        try (Connection source = pair.source.connect()) {
            for (int round = 0; round < 2; round++) {
                int goal = moves(pair.source) + 1 + random.nextInt(50);
                Process process = Cli.start(folder.resolve("log"), List.of(), pair.arguments("run"));
                try {
                    SyncPair.eventually(() -> {
                        for (int i = 0; i < 20; i++) {
                            Sql.execute(
                                    source,
                                    "UPDATE accounts SET balance = balance + 1 WHERE id = %d; INSERT INTO moves VALUES (1)"
                                            .formatted(random.nextInt(100)));
                        }
                        assertThat(moves(pair.target)).isGreaterThan(goal);
                    });
                } finally {
                    process.destroyForcibly().waitFor();
                }
                assertThat(pair.target.value("SELECT sum(balance) - (SELECT count(*) FROM moves) FROM accounts"))
                        .isEqualTo("0");
            }
        }

        assertThat(pair.syncAndAssertEqual()).as("rows copied again").isZero();
    }

    @Test
    void theTryoutPasses() {
        Cli.run("check", "--try", "--target", pair.target.url()).assertExit(0);
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.catchUp().assertExit(0);
    }

    private static int moves(Database database) {
        return Integer.parseInt(database.value("SELECT count(*) FROM moves"));
    }
}
