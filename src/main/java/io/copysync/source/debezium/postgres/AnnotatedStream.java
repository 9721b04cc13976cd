package io.copysync.source.debezium.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.source.postgres.pgoutput.PgOutputDecoder;
import io.copysync.source.postgres.slot.UnreadableRows;
import io.copysync.source.postgres.table.Relation;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The slot's stream as Debezium reads it. Row messages pass untouched, and two things around them differ.
 *
 * <p>Debezium's records omit a transaction's commit LSN, a table's OID and replica identity, and the position of an idle
 * source. This class inserts those as notes: logical decoding messages, which Debezium passes on in order.
 *
 * <p>Debezium's conversions lose values, and it fills in a table's definition from the current catalog. So each table is
 * announced under its OID, with numbered columns of type text, and every value stays the server's own text.
 */
final class AnnotatedStream implements PGReplicationStream {
    /** No real schema can have this name. */
    static final String SCHEMA = "pg_copysync";

    /** The prefix of a note that holds a Begin or Relation message. */
    static final String MESSAGE = "message";

    /** The prefix of a note that holds the number of changes so far, followed by a Commit message. */
    static final String COMMIT = "commit";

    /** The prefix of a note that holds an LSN up to which everything has been sent. */
    static final String IDLE = "idle";

    private static final int TEXT_OID = 25;

    private final PGReplicationStream slot;
    private final LongSupplier acknowledged;
    private final InFlightLimit inFlight;

    /** Debezium emits nothing for the rows of a table without columns. */
    private final Set<Integer> withoutColumns = new HashSet<>();

    private @Nullable ByteBuffer next;
    private long changes;
    private long idleAt;

    AnnotatedStream(PGReplicationStream slot, LongSupplier acknowledged, InFlightLimit inFlight) {
        this.inFlight = inFlight;
        this.slot = slot;
        this.acknowledged = acknowledged;
    }

    @Override
    public @Nullable ByteBuffer readPending() throws SQLException {
        ByteBuffer queued = next;
        if (queued != null) {
            next = null;
            return queued;
        }
        if (inFlight.isFull()) {
            return null;
        }
        ByteBuffer message = slot.readPending();
        if (message != null) {
            return annotate(message);
        }
        long received = slot.getLastReceiveLSN().asLong();
        if (received == idleAt) {
            return null;
        }
        idleAt = received;
        return note(IDLE, ByteBuffer.allocate(Long.BYTES).putLong(0, received));
    }

    @Override
    public ByteBuffer read() {
        throw new UnsupportedOperationException("Debezium polls");
    }

    /** Debezium calls this at intervals, also while its queue is full. */
    @Override
    public void forceUpdateStatus() throws SQLException {
        LogSequenceNumber stored = LogSequenceNumber.valueOf(acknowledged.getAsLong());
        slot.setFlushedLSN(stored);
        slot.setAppliedLSN(stored);
        slot.forceUpdateStatus();
    }

    /** Ignored, since only the target's commits move the slot. */
    @Override
    public void setFlushedLSN(LogSequenceNumber flushed) {}

    @Override
    public void setAppliedLSN(LogSequenceNumber applied) {}

    @Override
    public LogSequenceNumber getLastReceiveLSN() {
        return slot.getLastReceiveLSN();
    }

    @Override
    public LogSequenceNumber getLastFlushedLSN() {
        return slot.getLastFlushedLSN();
    }

    @Override
    public LogSequenceNumber getLastAppliedLSN() {
        return slot.getLastAppliedLSN();
    }

    @Override
    public boolean isClosed() {
        return slot.isClosed();
    }

    @Override
    public void close() throws SQLException {
        slot.close();
    }

    /** Returns what Debezium reads first, and queues what it reads second. */
    private ByteBuffer annotate(ByteBuffer message) throws SQLException {
        int start = message.position();
        switch (message.get(start)) {
            case 'I', 'U', 'D' -> {
                UnreadableRows.checkSize(message.remaining());
                if (withoutColumns.isEmpty() || !withoutColumns.contains(message.getInt(start + 1))) {
                    inFlight.sent(++changes, message.remaining());
                }
            }
            case 'T' -> changes += message.getInt(start + 1);
            case 'B' -> next = note(MESSAGE, message);
            case 'C' -> {
                ByteBuffer counted = ByteBuffer.allocate(Long.BYTES + message.remaining());
                next = note(
                        COMMIT,
                        counted.putLong(changes).put(message.duplicate()).flip());
            }
            case 'R' -> {
                next = note(MESSAGE, message);
                return asText(PgOutputDecoder.relation(message.position(start + 1)));
            }
            default -> {}
        }
        return message;
    }

    private ByteBuffer asText(Relation relation) {
        int oid = (int) relation.oid();
        int columns = relation.fields().size();
        if (columns == 0) {
            withoutColumns.add(oid);
        } else {
            withoutColumns.remove(oid);
        }
        ByteBuffer message = ByteBuffer.allocate(64 + 16 * columns)
                .put((byte) 'R')
                .putInt(oid)
                .put(text(SCHEMA))
                .put(text(Long.toString(relation.oid())))
                .put((byte) 'f')
                .putShort((short) columns);
        for (int i = 0; i < columns; i++) {
            message.put((byte) 0).put(text("c" + i)).putInt(TEXT_OID).putInt(-1);
        }
        return message.flip();
    }

    private static ByteBuffer note(String prefix, ByteBuffer content) {
        return ByteBuffer.allocate(16 + prefix.length() + content.remaining())
                .put((byte) 'M')
                .put((byte) 1)
                .putLong(0)
                .put(text(prefix))
                .putInt(content.remaining())
                .put(content.duplicate())
                .flip();
    }

    private static byte[] text(String text) {
        return (text + '\0').getBytes(UTF_8);
    }
}
