package io.copysync.event;

import org.jspecify.annotations.Nullable;

/**
 * The rows of a target table that come from one source table. The names of these components are part of stored formats.
 * Not part of the public API.
 *
 * @param origin the value of {@link Keeping#ORIGIN} in those rows, or null if they are the whole table
 */
public record TableShare(TableName table, @Nullable String origin) {
    public static TableShare whole(TableName table) {
        return new TableShare(table, null);
    }

    /** The table's name without its schema, and the origin in brackets if there is one. */
    public String label() {
        return origin == null ? table.name() : table.name() + "[" + origin + "]";
    }

    @Override
    public String toString() {
        return table.schema() + "." + label();
    }
}
