package io.copysync.event;

import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One value per column of a table, in its order. A value is {@code null}, {@link #UNCHANGED} or data.
 *
 * <p>Data is a {@code String} in the text form that PostgreSQL reads for the column's type, or a {@code Boolean},
 * {@code Byte}, {@code Short}, {@code Integer}, {@code Long}, {@code BigInteger}, {@code BigDecimal}, {@code Float},
 * {@code Double}, {@code byte[]}, {@code UUID}, {@code LocalDate}, {@code LocalTime}, {@code LocalDateTime}, {@code
 * OffsetDateTime} or {@code Instant}.
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know the hidden tag.
public abstract sealed class Row implements Serializable permits ValueRow, PackedRow, ExtendedRow {
    private static final long serialVersionUID = 1L;
    /** Stands for a value that the source omitted because the change left it alone. */
    public static final Object UNCHANGED = Marker.UNCHANGED;

    private enum Marker {
        UNCHANGED
    }

    Row() {}

    /** A row that takes over the array: do not change it afterwards. */
    public static Row of(@Nullable Object... values) {
        return new ValueRow(values);
    }

    public abstract int size();

    public abstract @Nullable Object get(int column);

    /**
     * Whether no value is {@link #UNCHANGED}.
     *
     * @hidden
     */
    public abstract boolean isWhole();

    /**
     * About how many bytes of heap the row takes.
     *
     * @hidden
     */
    public abstract long weight();

    /**
     * All values, in a new array.
     *
     * @hidden
     */
    public abstract @Nullable Object[] values();

    /**
     * This row, with each unchanged value taken from an older image of it.
     *
     * @hidden
     */
    public final Row over(Row older) {
        if (isWhole()) {
            return this;
        }
        @Nullable Object[] values = values();
        @Nullable Object[] olderValues = older.values();
        for (int i = 0; i < values.length; i++) {
            if (values[i] == UNCHANGED) {
                values[i] = olderValues[i];
            }
        }
        return of(values);
    }

    /**
     * The values of the given columns, in that order.
     *
     * @hidden
     */
    public final Row select(int[] columns) {
        @Nullable Object[] all = values();
        @Nullable Object[] selected = new Object[columns.length];
        for (int i = 0; i < columns.length; i++) {
            selected[i] = all[columns[i]];
        }
        return of(selected);
    }

    /** Every kind of row is serialized as its values. */
    final Object writeReplace() {
        return new ValueRow(values());
    }

    @Override
    public final String toString() {
        return Arrays.deepToString(values());
    }
}
