package io.copysync.source.postgres.pgoutput;

import static java.util.Objects.requireNonNull;

import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/**
 * A range of the log that the source decodes by SQL, on a temporary copy of a slot, while the caller does other work. The
 * source decodes the whole range before it sends the first message.
 */
final class BacklogChunk implements AutoCloseable {
    private static final int COPY_HEADER = 19;
    private static final int ROW_HEADER = Short.BYTES + Integer.BYTES;

    private static final int FILE_PER_LOG = 2;
    private static final long LARGEST_FILE = 1L << 30;

    private final Slot slot;
    private final long end;
    private final Connection connection;
    private final CompletableFuture<Void> decoded = new CompletableFuture<>();
    private final Thread thread;
    private @Nullable CopyOut copy;
    private byte @Nullable [] first;
    private long decodingNanos;

    /** Starts to decode the transactions that commit in a range, which must not begin before the copied slot's position. */
    BacklogChunk(Slot copied, long start, long end, boolean binary) throws SQLException {
        this.slot = copied.withName(
                "copysync_backlog_" + UUID.randomUUID().toString().replace("-", ""));
        this.end = end;
        this.connection = slot.open();
        try {
            Sql.exists(connection, "SELECT pg_copy_logical_replication_slot(?, ?, true)", copied.name(), slot.name());
        } catch (SQLException e) {
            Connections.discard(connection);
            throw e;
        }
        String query =
                "COPY (SELECT data FROM pg_logical_slot_get_binary_changes('%s', '%s', NULL, %s)) TO STDOUT (FORMAT binary)"
                        .formatted(slot.name(), Lsn.format(end), slot.pluginArguments(binary));
        this.thread = new Thread(() -> decode(start, query), "copysync-backlog");
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns the temporary slot, which is at this chunk's end once the chunk is decoded. */
    Slot slot() {
        return slot;
    }

    long end() {
        return end;
    }

    /** Waits a moment, and tells whether the messages can be read. */
    boolean isDecoded() throws SQLException {
        try {
            decoded.get(50, TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SQLException("Interrupted.", e);
        }
    }

    /** Whether the chunk has no transaction. Valid after it is decoded and before it is read. */
    boolean isEmpty() {
        return requireNonNull(first)[COPY_HEADER] < 0;
    }

    /** How long the source took. Valid after the chunk is decoded. */
    long decodingNanos() {
        return decodingNanos;
    }

    /** Bounds a session's temporary files for decoding this much log. A lower limit of the server's own stays. */
    static void limitFiles(Connection connection, long logBytes) throws SQLException {
        Sql.exists(connection, """
                SELECT set_config(name, least(nullif(setting::bigint, -1), ?)::text, false)
                FROM pg_settings WHERE name = 'temp_file_limit'""", Math.min(LARGEST_FILE, FILE_PER_LOG * logBytes) >> 10);
    }

    /** Returns the next pgoutput message, or null after the last. */
    @Nullable
    ByteBuffer next() throws SQLException {
        int start = first == null ? 0 : COPY_HEADER;
        byte[] row = first == null ? requireNonNull(copy).readFromCopy() : first;
        first = null;
        return row == null || row[start] < 0 ? null : ByteBuffer.wrap(row).position(start + ROW_HEADER);
    }

    @Override
    public void close() {
        if (!decoded.isDone()) {
            Connections.discard(() -> PgDriver.cancel(connection));
        }
        Connections.discard(() -> connection.abort(Runnable::run));
        Connections.discard(thread::join);
    }

    private void decode(long start, String query) {
        try {
            long began = System.nanoTime();
            Sql.execute(connection, "SET work_mem = '64MB'");
            limitFiles(connection, end - start);
            slot.advance(connection, start);
            copy = PgDriver.copyApi(connection).copyOut(query);
            first = copy.readFromCopy();
            decodingNanos = System.nanoTime() - began;
            decoded.complete(null);
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            decoded.completeExceptionally(e);
        }
    }
}
