package io.copysync.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row as a PostgreSQL server sent it, laid out as in binary COPY: per value a four-byte length, then its bytes. So
 * a row passes to the target as one array copy. Not part of the public API.
 */
public final class PackedRow extends Row {
    private static final long serialVersionUID = 1L;
    public static final int NULL_LENGTH = -1;
    public static final int UNCHANGED_LENGTH = -2;

    private final Layout layout;
    private final byte[] data;
    private final int start;
    private final int end;
    private final boolean whole;

    /**
     * What all rows of one table share.
     *
     * @param binaryTypes per column the {@link BinaryValue#type}, or null if the values are UTF-8 text
     */
    public record Layout(int size, @Nullable List<String> binaryTypes) {}

    public PackedRow(Layout layout, byte[] data, int start, int end, boolean whole) {
        this.layout = layout;
        this.data = data;
        this.start = start;
        this.end = end;
        this.whole = whole;
    }

    /** Does what {@link Row#over} does, without decoding any value if both rows are packed alike. */
    public static Row overlay(Row newer, Row older) {
        return !newer.isWhole()
                        && newer instanceof PackedRow top
                        && older instanceof PackedRow below
                        && Objects.equals(top.layout, below.layout)
                ? top.fillFrom(below)
                : newer.over(older);
    }

    /** Gives a text column its new value, or null for NULL. */
    public interface TextFunction {
        @Nullable
        String apply(int column, String text);
    }

    /**
     * Rewrites the values of some text columns, and leaves the others undecoded. NULL and omitted values stay as they are.
     *
     * @param columns in ascending order
     */
    public PackedRow withTexts(int[] columns, TextFunction function) {
        byte[] out = new byte[end - start];
        int size = 0;
        int copied = start;
        int offset = start;
        int column = 0;
        for (int wanted : columns) {
            for (; column < wanted; column++) {
                offset = after(offset);
            }
            int length = lengthAt(offset);
            if (length >= 0) {
                String text = function.apply(column, new String(data, offset + Integer.BYTES, length, UTF_8));
                byte[] bytes = text == null ? new byte[0] : text.getBytes(UTF_8);
                ByteBuffer buffer = ByteBuffer.wrap(Arrays.copyOf(out, out.length - length + bytes.length));
                buffer.position(size)
                        .put(data, copied, offset - copied)
                        .putInt(text == null ? NULL_LENGTH : bytes.length)
                        .put(bytes);
                out = buffer.array();
                size = buffer.position();
                copied = after(offset);
            }
        }
        System.arraycopy(data, copied, out, size, end - copied);
        return new PackedRow(layout, out, 0, out.length, whole);
    }

    /**
     * Inserts NULLs, and leaves the other values undecoded.
     *
     * @param places in ascending order, the columns of the wider layout that this row lacks
     */
    public PackedRow withNulls(Layout wider, int[] places) {
        ByteBuffer out = ByteBuffer.allocate(end - start + Integer.BYTES * places.length);
        int offset = start;
        int column = 0;
        for (int place : places) {
            int from = offset;
            for (; column < place; column++) {
                offset = after(offset);
            }
            out.put(data, from, offset - from).putInt(NULL_LENGTH);
            column++;
        }
        out.put(data, offset, end - offset);
        return new PackedRow(wider, out.array(), 0, out.capacity(), whole);
    }

    public Layout layout() {
        return layout;
    }

    /** The row's own array, which the caller must not change. */
    public byte[] data() {
        return data;
    }

    public int start() {
        return start;
    }

    public int end() {
        return end;
    }

    /** The offset in {@link #data} of a column's length. */
    public int offsetOf(int column) {
        int offset = start;
        for (int i = 0; i < column; i++) {
            offset = after(offset);
        }
        return offset;
    }

    public int lengthAt(int offset) {
        return lengthAt(data, offset);
    }

    /** Reads a length in network order. Before the optimizing compiler has run, this is much cheaper than a buffer. */
    public static int lengthAt(byte[] data, int offset) {
        return data[offset] << 24
                | (data[offset + 1] & 0xff) << 16
                | (data[offset + 2] & 0xff) << 8
                | (data[offset + 3] & 0xff);
    }

    /** The offset of the value that follows the one at this offset. */
    public int after(int offset) {
        return offset + Integer.BYTES + Math.max(0, lengthAt(offset));
    }

    @Override
    public int size() {
        return layout.size();
    }

    @Override
    public @Nullable Object get(int column) {
        return valueAt(column, offsetOf(column));
    }

    @Override
    public boolean isWhole() {
        return whole;
    }

    @Override
    public long weight() {
        return 48L + data.length;
    }

    @Override
    public @Nullable Object[] values() {
        @Nullable Object[] values = new Object[size()];
        for (int i = 0, offset = start; i < values.length; i++, offset = after(offset)) {
            values[i] = valueAt(i, offset);
        }
        return values;
    }

    private PackedRow fillFrom(PackedRow older) {
        int size = 0;
        for (int mine = start, theirs = older.start; mine < end; mine = after(mine), theirs = older.after(theirs)) {
            size += lengthAt(mine) == UNCHANGED_LENGTH ? older.after(theirs) - theirs : after(mine) - mine;
        }
        ByteBuffer filled = ByteBuffer.allocate(size);
        boolean complete = true;
        for (int mine = start, theirs = older.start; mine < end; mine = after(mine), theirs = older.after(theirs)) {
            if (lengthAt(mine) == UNCHANGED_LENGTH) {
                filled.put(older.data, theirs, older.after(theirs) - theirs);
                complete &= older.lengthAt(theirs) != UNCHANGED_LENGTH;
            } else {
                filled.put(data, mine, after(mine) - mine);
            }
        }
        return new PackedRow(layout, filled.array(), 0, size, complete);
    }

    private @Nullable Object valueAt(int column, int offset) {
        int length = lengthAt(offset);
        if (length < 0) {
            return length == NULL_LENGTH ? null : UNCHANGED;
        }
        int from = offset + Integer.BYTES;
        List<String> types = layout.binaryTypes();
        return types == null
                ? new String(data, from, length, UTF_8)
                : new BinaryValue(types.get(column), Arrays.copyOfRange(data, from, from + length));
    }
}
