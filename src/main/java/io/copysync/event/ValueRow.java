package io.copysync.event;

import org.jspecify.annotations.Nullable;

/** A row that holds each value as an object. */
final class ValueRow extends Row {
    private static final long serialVersionUID = 1L;
    private final @Nullable Object[] values;

    ValueRow(@Nullable Object[] values) {
        this.values = values;
    }

    @Override
    public int size() {
        return values.length;
    }

    @Override
    public @Nullable Object get(int column) {
        return values[column];
    }

    @Override
    public boolean isWhole() {
        for (Object value : values) {
            if (value == UNCHANGED) {
                return false;
            }
        }
        return true;
    }

    @Override
    public long weight() {
        long bytes = 32 + 48L * values.length;
        for (Object value : values) {
            if (value instanceof String text) {
                bytes += 2L * text.length();
            } else if (value instanceof byte[] data) {
                bytes += data.length;
            } else if (value instanceof BinaryValue binary) {
                bytes += binary.bytes().length;
            }
        }
        return bytes;
    }

    @Override
    public @Nullable Object[] values() {
        return values.clone();
    }
}
