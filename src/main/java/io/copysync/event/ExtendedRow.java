package io.copysync.event;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A packed row followed by the values of columns that copysync adds. The source's values stay undecoded on their way to
 * the target. Not part of the public API.
 */
public final class ExtendedRow extends Row {
    private static final long serialVersionUID = 1L;
    private final PackedRow packed;
    private final @Nullable Object[] added;

    /** Takes over the array, which holds only small values and none that is omitted. */
    public ExtendedRow(PackedRow packed, @Nullable Object[] added) {
        this.packed = packed;
        this.added = added;
    }

    public PackedRow packed() {
        return packed;
    }

    @Override
    public int size() {
        return packed.size() + added.length;
    }

    @Override
    public @Nullable Object get(int column) {
        return column < packed.size() ? packed.get(column) : added[column - packed.size()];
    }

    @Override
    public boolean isWhole() {
        return packed.isWhole();
    }

    @Override
    public long weight() {
        return packed.weight() + 40 + 8L * added.length;
    }

    @Override
    public @Nullable Object[] values() {
        @Nullable Object[] values = Arrays.copyOf(packed.values(), size());
        System.arraycopy(added, 0, values, packed.size(), added.length);
        return values;
    }
}
