package io.copysync.source.postgres.pgoutput;

import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.SlotFailover;
import io.copysync.source.postgres.table.LogListener;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a large backlog by SQL. A replication connection costs the source two system calls per change, which is most of
 * its work, whereas a query's result goes out in full buffers.
 *
 * <p>Each query reads the log from its slot's restart point, and answers only when it is done. So chunks start small and
 * grow, and the next one is decoded while this one is written. Behind a long transaction every query would decode the same
 * changes again, so the stream takes over there.
 *
 * <p>The source keeps a query's result in a temporary file, where compressed values take hundreds of times their size in the
 * log. Only the server can bound that, so a role that may not set {@code temp_file_limit} reads nothing by SQL.
 */
final class BacklogReader {
    private static final Logger LOG = LoggerFactory.getLogger(BacklogReader.class);
    private static final long LARGEST_CHUNK = 512L << 20;
    private static final long MOST_TO_REREAD = 2 * LARGEST_CHUNK;

    /** Writing a chunk takes about this many times as long as decoding it, so the next is ready in time. */
    private static final double GROWTH = 1.6;

    /** If writing a chunk takes this many times as long as decoding it, the source has time enough for the stream. */
    private static final int TARGET_IS_THE_LIMIT = 8;

    private final Slot slot;
    private final PgOutputDecoder decoder;
    private final LogListener listener;
    private final LongSupplier acknowledged;
    private final long least;
    private final boolean always;

    /**
     * @param least the bytes of unread log that make a backlog
     * @param always whether to go on where the target is the limit
     */
    BacklogReader(
            Slot slot,
            PgOutputDecoder decoder,
            LogListener listener,
            LongSupplier acknowledged,
            long least,
            boolean always) {
        this.slot = slot;
        this.decoder = decoder;
        this.listener = listener;
        this.acknowledged = acknowledged;
        this.least = least;
        this.always = always;
    }

    /** Whether there is a backlog, and SQL can read it at a bounded cost to the source. */
    boolean isReadable() {
        try (Connection connection = slot.open()) {
            if (end(connection) - listener.reached() < least
                    || slot.logBefore(connection, listener.reached()) > MOST_TO_REREAD) {
                return false;
            }
            BacklogChunk.limitFiles(connection, least);
            return true;
        } catch (SQLException e) {
            String message = "Streaming a backlog that SQL could read faster: " + SqlErrors.describe(e)
                    + (SqlErrors.state(e).equals("42501")
                            ? "\nFrom PostgreSQL 15 on, GRANT SET ON PARAMETER temp_file_limit to the source's role."
                            : "");
            if (always) {
                LOG.warn("{}", message);
            } else {
                LOG.info("{}", message);
            }
            return false;
        }
    }

    /**
     * Passes on what the source has logged by now. It returns early when the listener has an ending, and after any failure
     * between transactions: the stream needs neither spare slots nor temporary files, and it reports a fault of the
     * source itself.
     */
    void read() throws SQLException {
        try (Connection connection = slot.open()) {
            long end = end(connection);
            if (end > listener.reached()) {
                LOG.info("Catching up on {} MB of log by SQL", (end - listener.reached()) >> 20);
                readChunks(connection, end, Math.min(LARGEST_CHUNK, Math.max(1, least / 2)));
            }
        } catch (SQLException e) {
            if (listener.inTransaction()) {
                throw e;
            }
            LOG.info("Streaming the rest of the backlog, since reading it by SQL failed: {}", SqlErrors.describe(e));
        }
    }

    /** A copy of a failover slot is not held back for the standbys, as the slot itself is. */
    private static long end(Connection connection) throws SQLException {
        long flushed = Lsn.parse(Sql.text(
                connection,
                "SELECT CASE WHEN pg_is_in_recovery() THEN '0/0' ELSE pg_current_wal_flush_lsn() END::text"));
        return Math.min(flushed, SlotFailover.safeLsn(connection));
    }

    private void readChunks(Connection connection, long end, long firstSize) throws SQLException {
        slot.advance(connection, acknowledged.getAsLong());
        long size = firstSize;
        long reached = listener.reached();
        boolean pays = true;
        boolean first = true;
        BacklogChunk next = new BacklogChunk(slot, reached, chunkEnd(reached, size, end), listener.binary());
        BacklogRelease release = new BacklogRelease(slot, reached, Math.min(LARGEST_CHUNK, least), acknowledged);
        try (release) {
            while (next != null) {
                try (BacklogChunk chunk = next) {
                    next = null;
                    while (!chunk.isDecoded()) {
                        if (listener.ending() != null) {
                            return;
                        }
                    }
                    size = Math.min(LARGEST_CHUNK, (long) Math.ceil(size * GROWTH));
                    reached = chunk.end();
                    if (pays
                            && reached < end
                            && !chunk.isEmpty()
                            && chunk.slot().logBefore(connection, reached) <= MOST_TO_REREAD) {
                        next = new BacklogChunk(chunk.slot(), reached, chunkEnd(reached, size, end), listener.binary());
                    }
                    long start = System.nanoTime();
                    for (ByteBuffer message = chunk.next(); message != null; message = chunk.next()) {
                        decoder.decode(message);
                        if (listener.ending() != null) {
                            return;
                        }
                    }
                    // The first chunk may meet a target whose caches and plans are still cold.
                    pays = always || first || System.nanoTime() - start < TARGET_IS_THE_LIMIT * chunk.decodingNanos();
                    first = false;
                }
            }
            if (reached == end) {
                listener.idle(end);
            }
        } finally {
            Connections.discard(next);
        }
    }

    private static long chunkEnd(long start, long size, long end) {
        return end - start < size * 3 / 2 ? end : start + size;
    }
}
