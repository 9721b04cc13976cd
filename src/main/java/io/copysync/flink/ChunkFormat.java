package io.copysync.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.CopyBuffer;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.flink.table.data.StringData;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a chunk in the spool, whose version is that of its {@link SpoolPart}. A record starts with its kind. A change
 * goes on with a tag and a value for each column, and {@link #CLOCK} with the time of the changes that follow.
 */
final class ChunkFormat {
    static final byte INSERT = 'I';
    static final byte UPDATE = 'U';
    static final byte DELETE = 'D';
    static final byte CLOCK = 'C';

    private static final byte NULL = 0;
    private static final byte BOOLEAN = 1;
    private static final byte INT = 2;
    private static final byte LONG = 3;
    private static final byte FLOAT = 4;
    private static final byte DOUBLE = 5;
    private static final byte DECIMAL = 6;
    private static final byte TEXT = 7;
    private static final byte BYTES = 8;
    private static final byte DATE = 9;
    private static final byte TIME = 10;
    private static final byte TIMESTAMP = 11;
    private static final byte INSTANT = 12;

    /** A tag with the longest value of a fixed size. */
    private static final int FIXED_ROOM = 1 + Long.BYTES + Integer.BYTES;

    private ChunkFormat() {}

    /** Takes what a {@link FlinkType} gives, or Flink's own form of a text. */
    static void write(@Nullable Object value, CopyBuffer chunk) {
        ByteBuffer out = chunk.room(FIXED_ROOM);
        if (value == null) {
            out.put(NULL);
        } else if (value instanceof Long number) {
            out.put(LONG).putLong(number);
        } else if (value instanceof Integer number) {
            out.put(INT).putInt(number);
        } else if (value instanceof String text) {
            writeBytes(TEXT, text.getBytes(UTF_8), chunk);
        } else if (value instanceof Boolean truth) {
            out.put(BOOLEAN).put((byte) (truth ? 1 : 0));
        } else if (value instanceof Float number) {
            out.put(FLOAT).putFloat(number);
        } else if (value instanceof Double number) {
            out.put(DOUBLE).putDouble(number);
        } else if (value instanceof BigDecimal number) {
            writeBytes(DECIMAL, number.unscaledValue().toByteArray(), chunk);
            chunk.room(1).put((byte) number.scale());
        } else if (value instanceof byte[] bytes) {
            writeBytes(BYTES, bytes, chunk);
        } else if (value instanceof LocalDate date) {
            out.put(DATE).putLong(date.toEpochDay());
        } else if (value instanceof LocalTime time) {
            out.put(TIME).putLong(time.toNanoOfDay());
        } else if (value instanceof LocalDateTime time) {
            out.put(TIMESTAMP).putLong(time.toEpochSecond(ZoneOffset.UTC)).putInt(time.get(ChronoField.NANO_OF_SECOND));
        } else if (value instanceof Instant time) {
            out.put(INSTANT).putLong(time.getEpochSecond()).putInt(time.getNano());
        } else {
            writeBytes(TEXT, ((StringData) value).toBytes(), chunk);
        }
    }

    /** Passes on a chunk's changes, and before them each time that it holds, in epoch milliseconds. */
    static void read(byte[] chunk, Table table, LongConsumer clock, Consumer<Change> changes) {
        ByteBuffer in = ByteBuffer.wrap(chunk);
        while (in.hasRemaining()) {
            byte kind = in.get();
            switch (kind) {
                case CLOCK -> clock.accept(in.getLong());
                case INSERT -> changes.accept(new Change.Insert(table, readRow(table, in)));
                case UPDATE -> changes.accept(new Change.Update(table, null, readRow(table, in)));
                case DELETE -> changes.accept(new Change.Delete(table, readRow(table, in)));
                default -> throw new IllegalStateException("A chunk of the spool has a record of the kind " + kind);
            }
        }
    }

    private static Row readRow(Table table, ByteBuffer in) {
        @Nullable Object[] values = new Object[table.columns().size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = readValue(in);
        }
        return Row.of(values);
    }

    private static @Nullable Object readValue(ByteBuffer in) {
        byte tag = in.get();
        return switch (tag) {
            case NULL -> null;
            case BOOLEAN -> in.get() != 0;
            case INT -> in.getInt();
            case LONG -> in.getLong();
            case FLOAT -> in.getFloat();
            case DOUBLE -> in.getDouble();
            case DECIMAL -> readDecimal(in);
            case TEXT -> new String(readBytes(in), UTF_8);
            case BYTES -> readBytes(in);
            case DATE -> LocalDate.ofEpochDay(in.getLong());
            case TIME -> LocalTime.ofNanoOfDay(in.getLong());
            case TIMESTAMP -> LocalDateTime.ofEpochSecond(in.getLong(), in.getInt(), ZoneOffset.UTC);
            case INSTANT -> Instant.ofEpochSecond(in.getLong(), in.getInt());
            default -> throw new IllegalStateException("A chunk of the spool has a value with the tag " + tag);
        };
    }

    private static BigDecimal readDecimal(ByteBuffer in) {
        BigInteger digits = new BigInteger(readBytes(in));
        // A decimal that is made from a long does not keep the BigInteger alive.
        return digits.bitLength() < Long.SIZE
                ? BigDecimal.valueOf(digits.longValue(), in.get())
                : new BigDecimal(digits, in.get());
    }

    private static void writeBytes(byte tag, byte[] bytes, CopyBuffer chunk) {
        chunk.room(1).put(tag);
        chunk.value(bytes.length).put(bytes);
    }

    private static byte[] readBytes(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}
