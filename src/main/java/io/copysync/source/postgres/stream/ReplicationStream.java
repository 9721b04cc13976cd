package io.copysync.source.postgres.stream;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.postgresql.copy.CopyDual;

/**
 * Streams a slot over a replication connection. It handles the protocol's frames itself, because the driver's own
 * stream hides the keep-alives, which carry idle positions and prove that the connection is alive.
 */
public final class ReplicationStream implements AutoCloseable {
    private static final long STATUS_NANOS = Duration.ofMillis(500).toNanos();
    private static final long IDLE_NANOS = Duration.ofMillis(4).toNanos();
    private static final int DATA_HEADER = 1 + 3 * Long.BYTES;
    private static final int MESSAGES_PER_CLOCK_READ = 256;

    /**
     * The source sends nothing of a large transaction until it has decoded this much. With its default of 64 MB, it and the
     * target would wait for each other. A value that someone has chosen stays.
     */
    private static final String SMALL_SEGMENTS = """
        SELECT set_config(name, '16MB', false) FROM pg_settings
        WHERE name = 'logical_decoding_work_mem' AND source = 'default'""";

    /** Takes what the server sends. */
    public interface Handler {
        /** Takes a message of the output plugin, from the buffer's position on. */
        void message(ByteBuffer message) throws SQLException;

        /** Is told that every transaction that commits before this LSN has been sent. */
        void idle(long lsn);
    }

    private final Connection connection;
    private final CopyDual frames;
    private final int serverVersion;
    private final Duration silenceLimit;
    private final LongSupplier acknowledged;
    private long received;
    private long statusAt = System.nanoTime() - STATUS_NANOS;
    private long heardAt = System.nanoTime();
    private int framesSinceClockRead;

    /** Starts to stream the transactions that commit at or after an LSN, each after its commit. */
    public ReplicationStream(Slot slot, long from, boolean binary, LongSupplier acknowledged) throws SQLException {
        this(slot, from, binary, false, acknowledged);
    }

    /**
     * @param takesOpen whether a server that has protocol 2 is to send large transactions while they are still open
     * @param acknowledged gives the LSN to confirm, or 0 for none
     */
    public ReplicationStream(Slot slot, long from, boolean binary, boolean takesOpen, LongSupplier acknowledged)
            throws SQLException {
        this.acknowledged = acknowledged;
        this.silenceLimit = silenceLimit(slot);
        Connection opened = connect(slot, Map.of("socketTimeout", Long.toString(silenceLimit.toSeconds())));
        this.connection = opened;
        try {
            this.serverVersion = opened.getMetaData().getDatabaseMajorVersion();
            Map<String, String> options = new TreeMap<>(slot.pluginOptions(binary));
            if (takesOpen && serverVersion >= 14) {
                options.putAll(Map.of("proto_version", "2", "streaming", "on"));
                Sql.execute(opened, SMALL_SEGMENTS);
            }
            String command = options.entrySet().stream()
                    .map(option -> option.getKey() + " '" + option.getValue().replace("'", "''") + "'")
                    .collect(joining(
                            ", ",
                            "START_REPLICATION SLOT " + Sql.quote(slot.name()) + " LOGICAL " + Lsn.format(from) + " (",
                            ")"));
            this.frames = slot.whenFree(() -> PgDriver.copyApi(opened).copyDual(command));
        } catch (SQLException e) {
            Connections.discard(opened);
            throw e;
        }
    }

    /** Confirms a slot up to an LSN. Unlike a function of SQL, this does not make the source read the log before it. */
    public static void confirm(Slot slot, long lsn) throws SQLException {
        new ReplicationStream(slot, lsn, false, () -> lsn).close();
    }

    public int serverVersion() {
        return serverVersion;
    }

    /** Returns how long either end of a stream waits for the other. The server speaks up after half of that. */
    public static Duration silenceLimit(Slot slot) {
        return Connections.silenceTimeout(slot.url()).multipliedBy(3);
    }

    /** Opens a replication connection that is set up for streaming, with these further driver properties. */
    public static Connection connect(Slot slot, Map<String, String> more) throws SQLException {
        Map<String, String> properties = new HashMap<>(more);
        properties.put("socketFactory", PacedSockets.class.getName());
        Connection connection = slot.connect(properties);
        try {
            Sql.execute(
                    connection,
                    "SET wal_sender_timeout = '" + silenceLimit(slot).toSeconds() + "s'");
            return connection;
        } catch (SQLException e) {
            Connections.discard(connection);
            throw e;
        }
    }

    /** Passes on the next frame, or pauses briefly if there is none. */
    public void poll(Handler handler) throws SQLException {
        byte[] frame = frames.readFromCopy(false);
        if (frame != null) {
            handle(ByteBuffer.wrap(frame), handler);
            if (++framesSinceClockRead < MESSAGES_PER_CLOCK_READ) {
                return;
            }
        }
        long now = System.nanoTime();
        heardAt = framesSinceClockRead > 0 ? now : heardAt;
        framesSinceClockRead = 0;
        if (!frames.isActive()) {
            throw new SQLException("It ended the stream.", "08006");
        }
        if (now - heardAt > silenceLimit.toNanos()) {
            throw new SQLException("It has been silent for " + silenceLimit.toSeconds() + " s.", "08006");
        }
        if (now - statusAt > STATUS_NANOS) {
            sendStatus(frame == null);
        }
        if (frame == null) {
            LockSupport.parkNanos(IDLE_NANOS);
        }
    }

    /** Sends a status, if one is due, while the caller cannot read. If the connection is broken, the next read reports it. */
    public void keepAlive() {
        if (System.nanoTime() - statusAt > STATUS_NANOS) {
            Connections.discard(() -> sendStatus(false));
        }
    }

    /** Breaks the connection. Any thread may call this. */
    public void abort() {
        Connections.discard(() -> connection.abort(Runnable::run));
    }

    /** Sends the last acknowledgement, and disconnects. */
    @Override
    public void close() {
        Connections.discard(() -> sendStatus(false));
        Connections.discard(connection);
    }

    private void handle(ByteBuffer frame, Handler handler) throws SQLException {
        if (frame.get() == 'w') {
            handler.message(frame.position(DATA_HEADER));
            return;
        }
        received = frame.getLong();
        handler.idle(received);
        boolean replyRequested = frame.get(1 + 2 * Long.BYTES) != 0;
        if (replyRequested) {
            sendStatus(false);
        }
    }

    /** Reports only the acknowledged LSN as flushed, since that is what lets the source forget its log. */
    private void sendStatus(boolean askForReply) throws SQLException {
        long flushed = acknowledged.getAsLong();
        ByteBuffer status = ByteBuffer.allocate(2 + 4 * Long.BYTES)
                .put((byte) 'r')
                .putLong(Math.max(received, flushed))
                .putLong(flushed)
                .putLong(flushed)
                .putLong(0)
                .put((byte) (askForReply ? 1 : 0));
        frames.writeToCopy(status.array(), 0, status.capacity());
        frames.flushCopy();
        statusAt = System.nanoTime();
    }
}
