package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A repair ends, and the service goes on, whatever happens to the schema meanwhile. */
class RepairBesideDdlIT {
    private static final String BLOCKED =
            " FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'";
    private static final String TYPED = """
            CREATE TYPE mood AS ENUM ('calm'); CREATE TYPE pair AS (k int);
            CREATE TABLE t (id int PRIMARY KEY, e mood, r pair); INSERT INTO t VALUES (1, 'calm', ROW(1))""";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("source.schema-interval", "1h");

    static LongStream seeds() {
        return SchemaPropertyIT.seeds();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRepairEndsOnceRandomChangesHave(long seed) throws Exception {
        Random random = new Random(seed * 1_000_003);
        pair.set("source.schema-interval", random.nextInt(3) == 0 ? "100ms" : "1h")
                .set("batch.max-rows", random.nextBoolean() ? "3" : "1000");
        pair.source.execute(SchemaHistory.SCHEMA);
        pair.start().catchUp().join();
        try (Connection source = pair.source.connect()) {
            SchemaHistory history = new SchemaHistory(source, random);
            for (int round = 0; round < Integer.getInteger("copysync.test.rounds", 1); round++) {
                pair.target.execute("DELETE FROM archive");
                CompletableFuture<Cli.Result> repair = inBackground("verify", "--repair");
                try (Connection open = pair.source.connect()) {
                    if (random.nextInt(3) == 0) {
                        Sql.execute(open, "BEGIN; SELECT txid_current()");
                    }
                    for (int steps = 10 + random.nextInt(100); steps > 0; steps--) {
                        history.step(() -> LockSupport.parkNanos(random.nextInt(60) * 1_000_000L));
                    }
                }
                // A table that was altered again and again is reported as not compared.
                Cli.Result result = repair.get(1, TimeUnit.MINUTES);
                assertThat(result.exit()).as(result.err()).isIn(0, 1);
                pair.settle();
            }
        }
        pair.command("verify", "--repair").assertExit(0);
        pair.awaitEqual();
    }

    @Test
    void aTypeThatChangesUnderTheCopyStartsItOver() throws Exception {
        pair.syncAndAssertEqual(TYPED);
        pair.start().catchUp().join();
        CompletableFuture<Cli.Result> resync;
        try (Connection reader = pair.target.connect()) {
            pair.target.execute("DELETE FROM t");
            Sql.execute(reader, "BEGIN; LOCK t IN SHARE MODE");
            resync = inBackground("resync");
            pair.awaitInTarget("SELECT count(*)" + BLOCKED, "1");
            pair.source.execute("ALTER TYPE pair ADD ATTRIBUTE a int");
        }
        resync.get(1, TimeUnit.MINUTES).assertExit(0);
        pair.awaitEqual();
    }

    @Test
    void aNewTableWaitsForTheCopyOfTheOneThatUpdatesItsType() throws Exception {
        pair.syncAndAssertEqual(TYPED + "; CREATE TABLE plain (id int PRIMARY KEY)");
        pair.start().catchUp().join();
        CompletableFuture<Cli.Result> resync;
        try (Connection reader = pair.target.connect()) {
            pair.target.execute("DELETE FROM t");
            Sql.execute(reader, "BEGIN; LOCK t IN SHARE MODE");
            resync = inBackground("resync", "public.t");
            pair.awaitInTarget("SELECT count(*)" + BLOCKED, "1");
            pair.source.execute("""
                    ALTER TYPE pair RENAME ATTRIBUTE k TO n; CREATE TABLE later (id int PRIMARY KEY, r pair);
                    ALTER TABLE plain ADD n int; INSERT INTO plain VALUES (1)""");
            SyncPair.eventually(() -> assertThat(pair.ended().isDone()
                            || !pair.target.rows("TABLE plain").isEmpty())
                    .isTrue());
        }
        resync.get(1, TimeUnit.MINUTES).assertExit(0);
        pair.awaitEqual();
    }

    @Test
    void aLabelThatIsRenamedAndRenamedBackUnderTheStreamIsCopiedAgain() {
        pair.syncAndAssertEqual(TYPED);
        pair.start().catchUp().join();
        pair.source.execute("UPDATE t SET r = ROW(2)");
        pair.awaitInTarget("SELECT (r).k FROM t", "2");
        pair.source.execute("""
                ALTER TYPE mood RENAME VALUE 'calm' TO 'away'; UPDATE t SET r = ROW(3);
                ALTER TYPE mood RENAME VALUE 'away' TO 'calm'""");
        SyncPair.eventually(() -> assertThat(pair.ended().isDone()
                        || pair.target.value("SELECT (r).k FROM t").equals("3"))
                .isTrue());
        pair.awaitEqual();
    }

    @Test
    void aRowThatTheTargetRejectsStillStopsTheCopyOfATableWithTypes() {
        pair.syncAndAssertEqual(TYPED);
        pair.target.execute("DELETE FROM t; ALTER TABLE t ADD CHECK (id > 1)");
        assertThat(pair.command("resync").assertExit(3).err()).contains("Cannot copy the rows of public.t");
    }

    @Test
    void aRepairThatLosesTheNameToTheServiceWaitsForThat() throws Exception {
        pair.syncAndAssertEqual(TYPED);
        pair.target.execute("DELETE FROM t");
        CompletableFuture<Cli.Result> repair;
        try (Connection reader = pair.target.connect()) {
            Sql.execute(reader, "BEGIN; LOCK t IN SHARE MODE");
            repair = inBackground("verify", "--repair");
            pair.awaitInTarget("SELECT count(*)" + BLOCKED, "1");
            SyncSupervisor service = pair.start();
            SyncPair.eventually(() -> {
                if (!service.health().isConnected()) {
                    pair.target.execute("SELECT pg_terminate_backend(pid)" + BLOCKED);
                }
                assertThat(service.health().isConnected()).isTrue();
            });
        }
        repair.get(1, TimeUnit.MINUTES).assertExit(0);
        pair.awaitEqual();
    }

    private CompletableFuture<Cli.Result> inBackground(String... command) {
        return CompletableFuture.supplyAsync(() -> pair.command(command), work -> Threads.start(command[0], work));
    }
}
