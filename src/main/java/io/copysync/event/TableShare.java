package io.copysync.event;

import org.jspecify.annotations.Nullable;

/**
 * The rows of a target table that come from one source table. Not part of the public API.
 *
 * @param origin the value of {@link Keeping#ORIGIN} in those rows, or null if they are the whole table
 */
public record TableShare(TableName table, @Nullable String origin) {
    /** The name under which stored state files it. No table has this name if there is an origin. */
    public TableName storedName() {
        return origin == null ? table : new TableName(table.schema(), table.name() + "[" + origin + "]");
    }

    @Override
    public String toString() {
        return storedName().toString();
    }
}
