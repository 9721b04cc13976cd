package io.copysync.source.postgres.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.OwnServer;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several syncs share one source server, which is restored or promoted under all of them at once. */
class ContinuityCheckIT {
    private static final String TABLE =
            "CREATE TABLE t (v int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (0)";
    private static final String WRITE = "INSERT INTO t SELECT generate_series(1, 10)";
    private static final String MUCH_OTHER_LOG = "SELECT pg_logical_emit_message(true, 'other', repeat('x', 2000000))";

    @TempDir
    Path folder;

    private final List<SyncPair> pairs = new ArrayList<>();
    private OwnServer server;
    private OwnServer snapshot;

    @BeforeEach
    void start() throws IOException {
        server = OwnServer.logical(folder.resolve("data"));
    }

    @AfterEach
    void stop() throws IOException {
        pairs.forEach(SyncPair::close);
        server.close();
        snapshot.close();
    }

    @Test
    void aRestoreOnTheSameTimelineStopsJustTheSyncsWhoseRowsItChanges() throws IOException {
        SyncPair undone = pair();
        SyncPair overwritten = pair();
        SyncPair untouched = pair();
        takeDiskSnapshot();
        undone.syncAndAssertEqual(WRITE);
        overwritten.syncAndAssertEqual(MUCH_OTHER_LOG);
        untouched.syncAndAssertEqual();

        server.close();
        snapshot.start();
        assertThat(undone.catchUp().assertExit(3).err()).contains("its log ends at");
        overwritten.source.execute(WRITE);
        overwritten.source.execute(MUCH_OTHER_LOG + "; " + MUCH_OTHER_LOG);

        mend(undone, "lacks the transaction");
        mend(overwritten, "never seen");
        assertThat(untouched.syncAndAssertEqual(WRITE)).isZero();
    }

    @Test
    void aPromotionThatLostNothingIsFollowedAndARestoreToANewTimelineIsNot() throws IOException {
        SyncPair noted = pair();
        SyncPair unnoted = pair();
        takeDiskSnapshot();
        pairs.forEach(pair -> pair.syncAndAssertEqual(WRITE));
        forgetNotes(unnoted);

        // The slots fall behind the checkpoints, as they do in a crash or a failover.
        server.close();
        OwnServer.copyFiles(folder.resolve("snapshot/pg_replslot"), folder.resolve("data/pg_replslot"));
        server.startAsStandby().promote();
        pairs.forEach(pair -> assertThat(pair.syncAndAssertEqual(WRITE)).isZero());
        forgetNotes(unnoted);

        server.close();
        snapshot.startAsStandby().promote();
        noted.source.execute(MUCH_OTHER_LOG + "; " + WRITE);
        mend(noted, "restored");
        mend(unnoted, "left timeline 1");
    }

    /** Three transactions are all read by the time that the target holds the sync up, and sixty are not. */
    @ParameterizedTest
    @ValueSource(ints = {3, 60})
    void aRestoreWhileABacklogWaitsForTheTargetIsNoticed(int transactions) throws Exception {
        SyncPair pair = pair().set("source.large-backlog", "1MB").set("batch.max-rows", "40");
        pair.set("source.schema-interval", "1h").set("target.writers", "1");
        pair.target.execute("ALTER TABLE t ADD CHECK (pg_advisory_xact_lock_shared(1)::text <> 'x')");
        takeDiskSnapshot();
        pair.syncAndAssertEqual(WRITE);
        writeBacklog(pair, transactions, 1);
        CompletableFuture<Cli.Result> heldUp;
        try (Connection holder = pair.target.connect()) {
            Sql.execute(holder, "SELECT pg_advisory_lock(1)");
            heldUp = Threads.supply("catch-up", pair::catchUp);
            pair.awaitInTarget(
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'",
                    "1");
            server.close();
            snapshot.start();
            writeBacklog(pair, 2 * transactions, 2);
        }
        heldUp.join();

        assertThat(pair.catchUp().assertExit(3).err()).contains("was restored");
    }

    private static void writeBacklog(SyncPair pair, int transactions, int value) {
        pair.source.execute("""
                DO $$ BEGIN FOR i IN 1..%d LOOP
                  INSERT INTO t SELECT %d FROM generate_series(1, 10);
                  PERFORM pg_logical_emit_message(true, 'other', repeat('x', 400000)); COMMIT;
                END LOOP; END $$""".formatted(transactions, value));
    }

    private SyncPair pair() {
        SyncPair pair = new SyncPair(Database.on(server.url()), Database.target());
        pairs.add(pair);
        pair.syncAndAssertEqual(TABLE);
        return pair;
    }

    /** Leaves the checkpoint as the first release stored it. */
    private static void forgetNotes(SyncPair pair) {
        assertThat(pair.target.rows("DELETE FROM copysync." + pair.source.name()
                        + " WHERE key = 'note/postgresql/history' RETURNING 1"))
                .hasSize(1);
    }

    private static void mend(SyncPair pair, String evidence) {
        assertThat(pair.catchUp().assertExit(3).err()).contains("was restored", evidence, "copysync resync");
        pair.command("resync").assertExit(0);
        assertThat(pair.syncAndAssertEqual(WRITE)).isZero();
    }

    private void takeDiskSnapshot() throws IOException {
        snapshot = server.copyTo(folder.resolve("snapshot"), server.port());
    }
}
