package io.copysync.snapshot;

import static io.copysync.snapshot.InterruptedCopies.RANGE;
import static io.copysync.snapshot.InterruptedCopies.interruptAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Database;
import io.copysync.testing.OwnServer;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The source is promoted or restored while a copy is interrupted. */
class ResumedCopyFailoverIT {
    @TempDir
    Path folder;

    private OwnServer server;
    private SyncPair pair;

    @BeforeEach
    void interruptACopy() throws IOException, SQLException {
        server = OwnServer.logical(folder.resolve("data"));
        pair = new SyncPair(Database.on(server.url()), Database.target());
        InterruptedCopies.create(pair, "text", "'a'");
        interruptAt(pair, 5000);
    }

    @AfterEach
    void stop() throws IOException {
        pair.close();
        server.close();
    }

    @Test
    void aPromotionThatLostNothingCostsNoRange() throws IOException {
        pair.source.execute("DELETE FROM t WHERE id = 1");
        server.close();
        server.startAsStandby().promote();
        assertThat(pair.syncAndAssertEqual("DELETE FROM t WHERE id = 2")).isEqualTo(2 * RANGE);
    }

    @Test
    void aRestoreThatUndoesAChangeInAFinishedRangeStopsTheSync() throws IOException, SQLException {
        restoreAfterResuming("UPDATE t SET v = 'lost' WHERE id = 1");
        assertThat(pair.catchUp().assertExit(3).err()).contains("was restored", "copysync resync");
        pair.command("resync").assertExit(0);
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aRestoreThatUndoesOnlyOtherLogHidesNoLaterChange() throws IOException, SQLException {
        restoreAfterResuming(otherLog(100_000));
        assertThat(pair.syncAndAssertEqual()).isEqualTo(RANGE);
    }

    /** The restored server stays on its timeline, deletes a row, and writes past the resumed copy's position. */
    private void restoreAfterResuming(String lost) throws IOException, SQLException {
        OwnServer restored = server.copyTo(folder.resolve("restored"), server.port());
        pair.source.execute(lost);
        interruptAt(pair, 9000);
        server.close();
        server = restored.start();
        pair.source.execute("DELETE FROM t WHERE id = 2");
        pair.source.execute(otherLog(20_000_000));
    }

    private static String otherLog(int bytes) {
        return "SELECT pg_logical_emit_message(false, 'other', repeat('x', %d))".formatted(bytes);
    }
}
