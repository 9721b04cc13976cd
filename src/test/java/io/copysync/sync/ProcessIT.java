package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The sync as a process of its own: killed, terminated, and short of memory. */
class ProcessIT {
    private static final String BLOCKED =
            "SELECT count(*) > 0 FROM pg_locks l JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @TempDir
    Path folder;

    private Process process;

    @AfterEach
    void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    @Test
    void afterAKillInTheFirstCopyFinishedTablesAreNotCopiedAgain() throws Exception {
        pair.both(
                "CREATE TABLE done (v int); CREATE TABLE held (v int); ALTER TABLE done REPLICA IDENTITY FULL; ALTER TABLE held REPLICA IDENTITY FULL");
        pair.source.execute("INSERT INTO done SELECT generate_series(1, 1000); INSERT INTO held VALUES (1), (1)");
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; LOCK held IN SHARE MODE");
            start(List.of(), "run");
            pair.awaitInTarget(BLOCKED, "t");
            pair.awaitInTarget(
                    "SELECT count(*) FROM copysync." + pair.source.name() + " WHERE value LIKE '%COPIED%'", "1");
            kill();
        }
        assertThat(pair.syncAndAssertEqual("INSERT INTO done VALUES (1); INSERT INTO held VALUES (1)"))
                .isEqualTo(3);
    }

    @Test
    void killsInMidStreamLoseAndDoubleNothingAndSigtermExitsWithZero() throws Exception {
        pair.set("batch.max-delay", "5ms").syncAndAssertEqual("""
                CREATE TABLE account (id int PRIMARY KEY, balance int); INSERT INTO account SELECT g, 0 FROM generate_series(0, 9) g;
                CREATE TABLE move (n int); ALTER TABLE move REPLICA IDENTITY FULL""");
        Random random = new Random(7);
        try (Connection source = pair.source.connect()) {
            for (int round = 0; round < 4; round++) {
                int goal = Integer.parseInt(pair.source.value("SELECT count(*) FROM move")) + 1 + random.nextInt(50);
                start(List.of(), "run");
                SyncPair.eventually(() -> {
                    for (int i = 0; i < 20; i++) {
                        Sql.execute(
                                source,
                                "UPDATE account SET balance = balance + 1 WHERE id = %d; INSERT INTO move VALUES (1)"
                                        .formatted(random.nextInt(10)));
                    }
                    assertThat(Integer.parseInt(pair.target.value("SELECT count(*) FROM move")))
                            .isGreaterThan(goal);
                });
                if (round < 3) {
                    kill();
                } else {
                    process.destroy();
                    assertThat(process.waitFor()).isZero();
                }
                assertThat(pair.target.value("SELECT sum(balance) - (SELECT count(*) FROM move) FROM account"))
                        .isEqualTo("0");
            }
        }
        pair.syncAndAssertEqual();
    }

    @Test
    void killsLeaveJustTheRowsThatAFilterPasses() throws Exception {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, n int, big text); ALTER TABLE t ALTER big SET STORAGE EXTERNAL;
                INSERT INTO t SELECT g, g, repeat('x', g / 28 * 3000 + g) FROM generate_series(1, 30) g;
                CREATE TABLE steps (n int); ALTER TABLE steps REPLICA IDENTITY FULL""");
        pair.set("table.t.where", "n % 3 = 0")
                .set("table.steps.where", "n % 2 = 0")
                .set("batch.max-rows", "5");
        Random random = new Random(3);
        AtomicInteger step = new AtomicInteger();
        try (Connection source = pair.source.connect()) {
            for (int round = 0; round < 3; round++) {
                int goal = step.get() + 10;
                start(List.of(), "run");
                SyncPair.eventually(() -> {
                    for (int i = 0; i < 2; i++) {
                        // Rows enter and leave the filter by updates, a few of which omit a large value.
                        Sql.execute(
                                source,
                                "UPDATE t SET n = n + 1 WHERE id %% 30 = %d; INSERT INTO steps VALUES (%d)"
                                        .formatted(random.nextInt(30), step.incrementAndGet()));
                    }
                    assertThat(pair.target.rows("SELECT 1 FROM steps WHERE n > " + goal))
                            .isNotEmpty();
                });
                kill();
            }
        }
        pair.settle();

        String rows = "SELECT id, n, md5(big) FROM t %s ORDER BY 1";
        assertThat(pair.target.rows(rows.formatted("")))
                .isNotEmpty()
                .isEqualTo(pair.source.rows(rows.formatted("WHERE n % 3 = 0")));
        assertThat(pair.target.rows("TABLE steps ORDER BY 1"))
                .isEqualTo(pair.source.rows("SELECT n FROM steps WHERE n % 2 = 0 ORDER BY 1"));
    }

    @Test
    void aTransactionLargerThanTheHeapPasses() throws Exception {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, v text)");
        pair.source.execute("INSERT INTO t SELECT g, repeat('x', 1000) FROM generate_series(1, 120000) g");
        start(List.of("-Xmx64m"), "run", "--until-caught-up");
        assertThat(process.waitFor()).isZero();
        assertThat(pair.target.value("SELECT count(*), sum(length(v)) FROM t")).isEqualTo("120000|120000000");
    }

    private void start(List<String> javaOptions, String... command) throws IOException {
        process = Cli.start(folder.resolve("log"), javaOptions, pair.arguments(command));
    }
}
