package io.copysync.event;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A value in PostgreSQL's binary form for a built-in type. Not part of the public API. */
public final class BinaryValue implements Serializable {
    private static final long serialVersionUID = 1L;
    private final String type;
    private final byte[] bytes;

    public BinaryValue(String type, byte[] bytes) {
        this.type = type;
        this.bytes = bytes;
    }

    /** The type's name in {@code pg_type}, such as {@code int4}; {@code text} for all that share its form. */
    public String type() {
        return type;
    }

    /** The value's own array, to be read only. */
    public byte[] bytes() {
        return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BinaryValue that && type.equals(that.type) && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        // Arrays.hashCode multiplies by less than a byte's range, so that integer keys collide.
        int hash = 0;
        for (byte b : bytes) {
            hash = hash * 257 + (b & 0xff);
        }
        return hash;
    }

    @Override
    public String toString() {
        return type + ":" + HexFormat.of().formatHex(bytes);
    }
}
