package io.copysync.event;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a target table that come from one source table. Not part of the public API.
 *
 * <p>This is a class because Error Prone lets any two records be compared. As it is, the build fails where a share is
 * compared with a {@link TableName}, or looked up among names.
 */
public final class TableShare {
    private final TableName table;
    private final @Nullable String origin;

    /** The names of these properties are part of stored formats. */
    @JsonCreator
    public TableShare(@JsonProperty("table") TableName table, @JsonProperty("origin") @Nullable String origin) {
        this.table = table;
        this.origin = origin;
    }

    public static TableShare whole(TableName table) {
        return new TableShare(table, null);
    }

    @JsonProperty
    public TableName table() {
        return table;
    }

    /** The value of {@link Keeping#ORIGIN} in its rows, or null if they are the whole table. */
    @JsonProperty
    public @Nullable String origin() {
        return origin;
    }

    /** The table's name without its schema, and the origin in brackets if there is one. */
    public String label() {
        return origin == null ? table.name() : table.name() + "[" + origin + "]";
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TableShare that && table.equals(that.table) && Objects.equals(origin, that.origin);
    }

    @Override
    public int hashCode() {
        return 31 * table.hashCode() + Objects.hashCode(origin);
    }

    @Override
    public String toString() {
        return table.schema() + "." + label();
    }
}
