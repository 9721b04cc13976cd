package io.copysync.source.postgres.pgoutput;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.source.postgres.slot.UnreadableRows;
import io.copysync.source.postgres.stream.LogReader;
import io.copysync.source.postgres.table.LogListener;
import io.copysync.source.postgres.table.Relation;
import io.copysync.source.postgres.table.Route;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Decodes whole transactions, as pgoutput's protocol 1 has them. */
public final class PgOutputDecoder {
    /** The time from the Unix epoch to PostgreSQL's, which is the start of the year 2000. */
    private static final long MILLIS_TO_2000 = 946_684_800_000L;

    /** Covers the headers of a frame and a message, beside which a row's array has a spare byte per value. */
    private static final int MOST_SLACK = 48;

    private final LogListener events;
    private final LogReader.CommitObserver commits;

    public PgOutputDecoder(LogListener events, LogReader.CommitObserver commits) {
        this.events = events;
        this.commits = commits;
    }

    /** Decodes the message that the buffer holds from its position on. It takes over the buffer's whole array. */
    public void decode(ByteBuffer message) throws SQLException {
        try {
            dispatch(message);
        } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
            throw broken("a message ends too early");
        }
    }

    private void dispatch(ByteBuffer message) throws SQLException {
        byte kind = message.get();
        switch (kind) {
            case 'B' -> begin(message.getLong(), message.getLong(), message.getInt());
            case 'C' -> commit(message);
            case 'R' -> events.announce(relation(message));
            case 'I', 'U', 'D' -> change(kind, message);
            case 'T' -> truncate(message);
            // PostgreSQL 18 can report a rollback in this protocol too, of changes that it has not sent.
            case 'Y', 'O', 'M', 'A' -> {}
            default -> throw broken("a message has the unknown type " + kind);
        }
    }

    private void commit(ByteBuffer message) {
        message.get();
        commit(message.getLong(), message.getLong(), message.getLong());
    }

    /** Takes the LSN at which the commit record starts, and its timestamp as the log has it. */
    void begin(long commitLsn, long timestamp, int transaction) {
        events.begin(commitLsn, timestamp / 1000 + MILLIS_TO_2000, transaction);
    }

    void commit(long commitLsn, long endLsn, long timestamp) {
        commits.committing(commitLsn, timestamp);
        events.commit(endLsn);
    }

    private void change(byte kind, ByteBuffer message) throws SQLException {
        Route route = events.route(oid(message));
        if (route == null) {
            return;
        }
        UnreadableRows.checkSize(message.remaining());
        boolean isNew = message.get() == 'N';
        Row first = row(message, route.layout());
        if (kind == 'I') {
            events.change(route.insert(first));
        } else if (kind == 'D') {
            events.change(route.delete(first));
        } else if (isNew) {
            events.change(route.update(null, first));
        } else {
            message.get();
            events.change(route.update(first, row(message, route.layout())));
        }
    }

    private void truncate(ByteBuffer message) {
        int count = message.getInt();
        message.get();
        for (int i = 0; i < count; i++) {
            Route route = events.route(oid(message));
            if (route != null) {
                events.change(route.truncate());
            }
        }
    }

    /** Reads a Relation message, whose type byte has been consumed. */
    public static Relation relation(ByteBuffer message) {
        long oid = oid(message);
        TableName name = new TableName(text(message), text(message));
        boolean full = message.get() == 'f';
        List<Relation.Field> fields = new ArrayList<>();
        for (int left = message.getShort(); left > 0; left--) {
            boolean inKey = (message.get() & 1) != 0;
            fields.add(new Relation.Field(text(message), oid(message), message.getInt(), inKey));
        }
        return new Relation(oid, name, full, fields);
    }

    /**
     * Converts TupleData, which has a tag before each value, to a packed row, which has only lengths. It moves the values
     * toward the start of the message's own array, over what has been read. Only a NULL grows, and if there is no room
     * for that, the row moves to a new array.
     */
    private static Row row(ByteBuffer message, PackedRow.Layout layout) throws SQLException {
        int columns = layout.size();
        if (message.getShort() != columns) {
            throw broken("a row has another number of columns than its table");
        }
        byte form = (byte) (layout.binaryTypes() == null ? 't' : 'b');
        byte[] in = message.array();
        int at = message.arrayOffset() + message.position();
        int end = message.arrayOffset() + message.limit();
        byte[] packed = in;
        int size = 0;
        boolean whole = true;
        for (int column = 0; column < columns; column++) {
            byte tag = in[at++];
            if (tag == form) {
                int length = PackedRow.lengthAt(in, at);
                if (length < 0 || length > end - at - Integer.BYTES) {
                    throw broken("a value is longer than its message");
                }
                System.arraycopy(in, at, packed, size, Integer.BYTES + length);
                at += Integer.BYTES + length;
                size += Integer.BYTES + length;
            } else if (tag == 'n' || tag == 'u') {
                if (packed == in && size + Integer.BYTES > at) {
                    packed = Arrays.copyOf(in, size + Integer.BYTES + end - at + 3 * (columns - column - 1));
                }
                packed[size++] = -1;
                packed[size++] = -1;
                packed[size++] = -1;
                packed[size++] = (byte) (tag == 'n' ? PackedRow.NULL_LENGTH : PackedRow.UNCHANGED_LENGTH);
                whole &= tag == 'n';
            } else {
                throw broken("a value has the unexpected form " + tag);
            }
        }
        if (at > end) {
            throw new BufferUnderflowException();
        }
        message.position(at - message.arrayOffset());
        // An update's new row needs the array next, and a batch should not hold much more than its rows.
        boolean keepsArray = !message.hasRemaining() && packed.length - size <= MOST_SLACK + columns;
        return new PackedRow(layout, keepsArray ? packed : Arrays.copyOf(packed, size), 0, size, whole);
    }

    private static long oid(ByteBuffer message) {
        return Integer.toUnsignedLong(message.getInt());
    }

    private static String text(ByteBuffer message) {
        int length = 0;
        while (message.get(message.position() + length) != 0) {
            length++;
        }
        byte[] text = new byte[length];
        message.get(text).get();
        return new String(text, UTF_8);
    }

    static SQLException broken(String cause) {
        return new SQLException("The stream is not pgoutput as copysync knows it: " + cause + ".", "08P01");
    }
}
