package io.copysync.source.postgres.pgoutput;

import io.copysync.postgres.SqlErrors;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.stream.ReplicationStream;
import io.copysync.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves the sync's own slot along while a backlog is read from copies of it, so that the source can remove what is
 * acknowledged. The source reads that log once more for it, which therefore happens beside the sync and not after it.
 */
final class BacklogRelease implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BacklogRelease.class);
    private static final Duration LOOK = Duration.ofMillis(200);

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;

    /** Starts to release the log after an LSN, whenever this many more bytes of it are acknowledged. */
    BacklogRelease(Slot slot, long from, long step, LongSupplier acknowledged) {
        this.thread = Threads.start("copysync-release", () -> follow(slot, from, step, acknowledged));
    }

    /** Frees the slot. It lets a release end that is under way, since the slot's next user would read the same log. */
    @Override
    public void close() {
        closed.countDown();
        Threads.join(thread);
    }

    private void follow(Slot slot, long from, long step, LongSupplier acknowledged) {
        long released = from;
        while (!Threads.opensWithin(closed, LOOK)) {
            long position = acknowledged.getAsLong();
            if (position - released >= step) {
                release(slot, position);
                released = position;
            }
        }
    }

    private static void release(Slot slot, long position) {
        try (Connection connection = slot.open()) {
            ReplicationStream.confirm(slot, position);
            slot.releaseLog(connection, position);
        } catch (SQLException e) {
            LOG.info("The source keeps some log that is no longer needed for now: {}", SqlErrors.describe(e));
        }
    }
}
