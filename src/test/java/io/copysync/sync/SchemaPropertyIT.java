package io.copysync.sync;

import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs random DML and DDL against a sync that is running, stopped, cut off or killed. None of the changes is one to stop
 * on, so the target must always end equal. {@code -Dcopysync.test.seeds=N} runs N seeds from {@code -Dcopysync.test.seed}.
 */
class SchemaPropertyIT {
    private static final int ROUNDS = 5;
    private static final int STEPS = 25;

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @TempDir
    Path folder;

    private Random random;
    private SchemaHistory history;

    static LongStream seeds() {
        long first = Long.getLong("copysync.test.seed", 1);
        return LongStream.range(first, first + Long.getLong("copysync.test.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTargetEndsEqualWhateverHappensInTheSource(long seed) throws Exception {
        random = new Random(seed * 1_000_003);
        pair.set("source.schema-interval", random.nextBoolean() ? "100ms" : "1h")
                .set("batch.max-rows", random.nextBoolean() ? "3" : "1000");
        pair.source.execute(SchemaHistory.SCHEMA);
        if (random.nextInt(3) == 0) {
            pair.source.execute("CREATE PUBLICATION everything FOR ALL TABLES WITH (publish_via_partition_root)");
            pair.set("source.publication", "everything");
        }
        pair.syncAndAssertEqual();
        try (Connection source = pair.source.connect()) {
            history = new SchemaHistory(source, random);
            for (int round = 0; round < ROUNDS; round++) {
                switch (random.nextInt(8)) {
                    case 0 -> whileAProcessRunsAndIsKilled();
                    case 1, 2, 3 -> change(0);
                    default -> whileTheServiceRuns();
                }
                if (round == ROUNDS - 1 || random.nextInt(3) > 0) {
                    pair.syncAndAssertEqual();
                }
            }
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
        }
    }

    private void whileTheServiceRuns() throws SQLException {
        pair.start().catchUp().join();
        CompletableFuture<Cli.Result> repair = random.nextInt(3) > 0
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.supplyAsync(
                        () -> pair.command("verify", "--repair"), work -> Threads.start("verify", work));
        // A snapshot waits for open transactions, so this keeps any copy in progress.
        try (Connection open = pair.source.connect()) {
            if (random.nextBoolean()) {
                Sql.execute(open, "BEGIN; SELECT txid_current()");
            }
            change(20);
        }
        // Whatever it finds beside the changes, it must end once they have.
        repair.orTimeout(3, TimeUnit.MINUTES).join();
        if (random.nextBoolean()) {
            pair.target.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                    + " WHERE datname = current_database() AND pid <> pg_backend_pid()");
            change(20);
        }
        if (random.nextBoolean()) {
            pair.awaitEqual();
        }
        pair.stop();
    }

    private void whileAProcessRunsAndIsKilled() throws IOException, InterruptedException, SQLException {
        Path log = Files.createTempFile(folder, "run", ".log");
        Process process = Cli.start(log, List.of(), pair.arguments("run"));
        try {
            org.awaitility.Awaitility.await()
                    .atMost(Duration.ofMinutes(3))
                    .until(() -> !process.isAlive() || Files.readString(log).contains("Streaming"));
            change(40);
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    private void change(int longestPauseMillis) throws SQLException {
        for (int step = 0; step < STEPS; step++) {
            history.step(() -> LockSupport.parkNanos(
                    Duration.ofMillis(random.nextInt(longestPauseMillis + 1)).toNanos()));
        }
    }
}
