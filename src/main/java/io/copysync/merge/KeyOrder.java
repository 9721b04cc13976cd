package io.copysync.merge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.BinaryValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Orders rows roughly as an index on one of their columns does, so that the target visits each page once. It compares the
 * few bytes that follow the start which all values share. Nothing but speed may depend on the order.
 */
public final class KeyOrder {
    private static final int SAMPLE = 256;

    private KeyOrder() {}

    /** Rows with equal values keep their order. A list that is in order as far as a sample shows is returned as it is. */
    public static <T> List<T> sort(List<T> rows, Function<T, @Nullable Object> value) {
        if (rows.size() > SAMPLE && seemsSorted(rows, value)) {
            return rows;
        }
        byte[][] values = new byte[rows.size()][];
        int shared = Integer.MAX_VALUE;
        for (int i = 0; i < values.length; i++) {
            values[i] = bytes(value.apply(rows.get(i)));
            int firstDifference = Arrays.mismatch(values[0], values[i]);
            shared = Math.min(shared, firstDifference < 0 ? values[i].length : firstDifference);
        }
        // One number holds a row's rank and its place in the list, since numbers sort several times faster than
        // objects.
        long placeBits = 2L * Integer.highestOneBit(values.length) - 1;
        long[] ranks = new long[values.length];
        for (int i = 0; i < ranks.length; i++) {
            ranks[i] = (rank(values[i], shared) >>> 1 & ~placeBits) | i;
        }
        Arrays.sort(ranks);
        List<T> sorted = new ArrayList<>(ranks.length);
        for (long rank : ranks) {
            sorted.add(rows.get((int) (rank & placeBits)));
        }
        return sorted;
    }

    private static <T> boolean seemsSorted(List<T> rows, Function<T, @Nullable Object> value) {
        int step = rows.size() / SAMPLE;
        for (int i = step; i < rows.size(); i += step) {
            if (Arrays.compareUnsigned(bytes(value.apply(rows.get(i - step))), bytes(value.apply(rows.get(i)))) > 0) {
                return false;
            }
        }
        return true;
    }

    private static long rank(byte[] value, int from) {
        long rank = 0;
        for (int i = from; i < from + Long.BYTES; i++) {
            rank = rank << Byte.SIZE | (i < value.length ? Byte.toUnsignedInt(value[i]) : 0);
        }
        return rank;
    }

    private static byte[] bytes(@Nullable Object value) {
        if (value instanceof BinaryValue binary) {
            return binary.bytes();
        }
        if (value instanceof Long || value instanceof Integer) {
            return ByteBuffer.allocate(Long.BYTES)
                    .putLong(((Number) value).longValue())
                    .array();
        }
        return value instanceof byte[] bytes ? bytes : String.valueOf(value).getBytes(UTF_8);
    }
}
