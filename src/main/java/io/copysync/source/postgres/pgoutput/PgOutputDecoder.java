package io.copysync.source.postgres.pgoutput;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.source.postgres.LogListener;
import io.copysync.source.postgres.LogReader;
import io.copysync.source.postgres.Relation;
import io.copysync.source.postgres.Route;
import io.copysync.source.postgres.UnreadableRows;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Decodes the messages of pgoutput's protocol, version 1. */
public final class PgOutputDecoder {
    /** The time from the Unix epoch to PostgreSQL's, which is the start of the year 2000. */
    private static final long MILLIS_TO_2000 = 946_684_800_000L;

    private final LogListener events;
    private final LogReader.CommitObserver commits;

    public PgOutputDecoder(LogListener events, LogReader.CommitObserver commits) {
        this.events = events;
        this.commits = commits;
    }

    /** Decodes the message that the buffer holds from its position on. */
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
            case 'B' -> events.begin(message.getLong(), message.getLong() / 1000 + MILLIS_TO_2000, message.getInt());
            case 'C' -> commit(message);
            case 'R' -> events.announce(relation(message));
            case 'I', 'U', 'D' -> change(kind, message);
            case 'T' -> truncate(message);
            case 'Y', 'O', 'M' -> {}
            default -> throw broken("a message has the unknown type " + kind);
        }
    }

    private void commit(ByteBuffer message) {
        message.get();
        long start = message.getLong();
        long end = message.getLong();
        commits.committing(start, message.getLong());
        events.commit(end);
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

    /** Converts TupleData, which has a tag before each value, to a packed row, which has only lengths. */
    private static Row row(ByteBuffer message, PackedRow.Layout layout) throws SQLException {
        if (message.getShort() != layout.size()) {
            throw broken("a row has another number of columns than its table");
        }
        byte form = (byte) (layout.binaryTypes() == null ? 't' : 'b');
        byte[] in = message.array();
        int start = message.arrayOffset() + message.position();
        int end = start;
        int size = Integer.BYTES * layout.size();
        boolean whole = true;
        for (int column = 0; column < layout.size(); column++) {
            byte tag = in[end++];
            if (tag == form) {
                int length = PackedRow.lengthAt(in, end);
                if (length < 0 || length > in.length - end - Integer.BYTES) {
                    throw broken("a value is longer than its message");
                }
                end += Integer.BYTES + length;
                size += length;
            } else if (tag != 'n' && tag != 'u') {
                throw broken("a value has the unexpected form " + tag);
            }
            whole &= tag != 'u';
        }
        byte[] packed = new byte[size];
        for (int at = start, out = 0; at < end; ) {
            byte tag = in[at++];
            if (tag == form) {
                int length = Integer.BYTES + PackedRow.lengthAt(in, at);
                System.arraycopy(in, at, packed, out, length);
                at += length;
                out += length;
            } else {
                Arrays.fill(packed, out, out + Integer.BYTES, (byte) -1);
                out += Integer.BYTES;
                packed[out - 1] = (byte) (tag == 'n' ? PackedRow.NULL_LENGTH : PackedRow.UNCHANGED_LENGTH);
            }
        }
        message.position(message.position() + end - start);
        return new PackedRow(layout, packed, 0, size, whole);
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

    private static SQLException broken(String cause) {
        return new SQLException("The stream is not pgoutput as copysync knows it: " + cause + ".", "08P01");
    }
}
