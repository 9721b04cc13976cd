package io.copysync.source.postgres.stream;

import io.copysync.TransientException;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LogGap;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.slot.LogPositions;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.UnreadableRows;
import io.copysync.source.postgres.table.LogListener;
import io.copysync.source.postgres.table.TableSurveyor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the streams of one slot: it starts the {@link LogReader}, deals with log that cannot be read, and finally lets the
 * source remove what has been acknowledged.
 *
 * <p>A record that the server cannot decode, or the heap cannot hold, would stop every later stream at the same place. Once
 * every table has been copied after that place, the stream skips to the oldest copy. It does not skip without need,
 * since the {@link ContinuityCheck} vouches only for log that was read.
 */
public final class SlotStreamer {
    private static final Logger LOG = LoggerFactory.getLogger(SlotStreamer.class);

    private final Connection connection;
    private final Slot slot;
    private final LogReader reader;
    private final TableSurveyor surveyor;
    private final ContinuityCheck continuity;
    private volatile long acknowledged;
    private boolean skipToOldestCopy;

    /** Null before the first stream and after one that failed. */
    private @Nullable Ending lastEnding;

    public SlotStreamer(
            Connection connection, Slot slot, LogReader reader, TableSurveyor surveyor, ContinuityCheck continuity) {
        this.connection = connection;
        this.slot = slot;
        this.reader = reader;
        this.surveyor = surveyor;
        this.continuity = continuity;
    }

    public Ending stream(StreamPlan plan, Intake intake) throws SQLException {
        lastEnding = null;
        long checkpoint = Lsn.parse(plan.from());
        slot.checkReaches(connection, checkpoint);
        long from = skipToOldestCopy ? Math.max(checkpoint, oldestCopy(plan)) : checkpoint;
        skipToOldestCopy = false;
        boolean binary = plan.binary()
                && reader.readsBinary()
                && connection.getMetaData().getDatabaseMajorVersion() >= 14;
        LogListener listener = surveyor.listener(plan, binary, intake);
        LogReader.CommitObserver commits = continuity.follow(plan, from, intake);
        if (from > checkpoint) {
            LOG.info("Skipping the log up to {}, since every table was copied after that", Lsn.format(from));
            listener.commit(from);
        }
        try {
            lastEnding = reader.read(slot, listener, commits);
            return lastEnding;
        } catch (SQLException | TransientException | OutOfMemoryError e) {
            Optional<Throwable> unreadable = UnreadableRows.cause(e);
            boolean unpublished =
                    e instanceof SQLException sql && SqlErrors.state(sql).equals(UnreadableRows.PUBLICATION_MISSING);
            if (unreadable.isEmpty() && !unpublished) {
                throw e;
            }
            reader.close();
            skipToOldestCopy = oldestCopy(plan) > from;
            if (skipToOldestCopy || (unpublished && !surveyor.isCurrent())) {
                // A new round discards the part of a transaction that the intake has been given.
                return new Ending.SchemaChanged();
            }
            throw unreadable.isPresent() ? UnreadableRows.inLog(slot, unreadable.get()) : beforePublication(slot);
        }
    }

    public void acknowledge(long lsn) {
        acknowledged = lsn;
        reader.acknowledge(lsn);
    }

    /** Sends the last acknowledgement, and frees the slot. */
    public void disconnect() {
        reader.close();
    }

    /** Disconnects, and lets the source remove the log that is no longer needed. A sync that is told to stop hurries. */
    public void finish() {
        reader.close();
        if (lastEnding == null) {
            return;
        }
        try {
            if (!(lastEnding instanceof Ending.CaughtUp)) {
                Sql.execute(connection, "SET statement_timeout = '3s'");
            }
            slot.releaseLog(connection, acknowledged);
        } catch (SQLException e) {
            LOG.info(
                    "The source keeps some log that is no longer needed until the next run: {}", SqlErrors.describe(e));
        }
        lastEnding = null;
    }

    static LogGap beforePublication(Slot slot) {
        return new LogGap(
                "The source's log has changes from a time without the publication " + slot.publication() + ".");
    }

    /** Returns the LSN before which no table needs the log. */
    private long oldestCopy(StreamPlan plan) throws SQLException {
        return plan.positions().isEmpty()
                ? Lsn.parse(LogPositions.flushed(connection))
                : plan.positions().values().stream().mapToLong(Lsn::parse).min().orElseThrow();
    }
}
