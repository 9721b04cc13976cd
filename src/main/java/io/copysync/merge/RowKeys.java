package io.copysync.merge;

import io.copysync.event.BinaryValue;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the rows of a table into objects that are equal when their keys are equal by value. */
public final class RowKeys {

    private static final Pattern PLAIN_NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d*)?");

    private final int[] columns;
    private final List<UnaryOperator<Object>> spellings;

    public RowKeys(Table table) {
        this.columns = table.keyIndexes();
        this.spellings = IntStream.of(columns)
                .mapToObj(column -> spelling(table.columns().get(column).type()))
                .toList();
    }

    public Object of(Row row) {
        if (columns.length == 1) {
            return part(row, 0);
        }
        Object[] parts = new Object[columns.length];
        Arrays.setAll(parts, i -> part(row, i));
        return Arrays.asList(parts);
    }

    /** Whether the key starts with an integer that grows from row to row, which shows cheaply that no key comes twice. */
    static boolean countUp(Table table, List<Row> rows) {
        int column = table.keyIndexes()[0];
        if (!PgType.parse(table.columns().get(column).type()).isInteger()) {
            return false;
        }
        long last = Long.MIN_VALUE;
        for (Row row : rows) {
            Object value = row.get(column);
            if (!(value instanceof Long || value instanceof Integer) || ((Number) value).longValue() <= last) {
                return false;
            }
            last = ((Number) value).longValue();
        }
        return true;
    }

    /** Returns an object that is equal only for rows whose values are all spelled identically. */
    static Object exact(Row row) {
        return Stream.of(row.values())
                .map(value -> value instanceof byte[] bytes
                        ? ByteBuffer.wrap(bytes)
                        : value instanceof Integer number ? Long.valueOf(number) : value)
                .toList();
    }

    /** Whether two keys are spelled identically, which {@code 1.0} and {@code 1.00} are not. */
    boolean spelledAlike(Row one, Row other) {
        return IntStream.of(columns).allMatch(column -> Objects.deepEquals(one.get(column), other.get(column)));
    }

    /** The row, with any key value that it omits taken from its older image. */
    Row complete(Row row, Row older) {
        if (row.isWhole()) {
            return row;
        }
        @Nullable Object[] values = row.values();
        for (int column : columns) {
            if (values[column] == Row.UNCHANGED) {
                values[column] = older.get(column);
            }
        }
        return Row.of(values);
    }

    private Object part(Row row, int index) {
        Object value = row.get(columns[index]);
        if (value == null) {
            return Optional.empty();
        }
        // A server repeats a row's key byte for byte, so its binary form needs no decoding.
        return value instanceof BinaryValue ? value : spellings.get(index).apply(value);
    }

    private static UnaryOperator<Object> spelling(String type) {
        Family family = PgType.parse(type).family();
        if (family == Family.INTEGER || family == Family.DECIMAL) {
            return RowKeys::number;
        }
        if (family == Family.UUID) {
            return value -> value.toString().toLowerCase(Locale.ROOT);
        }
        return value -> {
            if (value instanceof byte[] bytes) {
                return ByteBuffer.wrap(bytes);
            }
            return value instanceof OffsetDateTime time ? time.toInstant().toString() : value.toString();
        };
    }

    private static Object number(Object value) {
        if (value instanceof Long || value instanceof Integer) {
            return ((Number) value).longValue();
        }
        String text = value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
        if (!PLAIN_NUMBER.matcher(text).matches()) {
            return text;
        }
        BigDecimal number = new BigDecimal(text).stripTrailingZeros();
        boolean whole = number.scale() <= 0 && number.toBigInteger().bitLength() < Long.SIZE;
        return whole ? Long.valueOf(number.longValue()) : number;
    }
}
