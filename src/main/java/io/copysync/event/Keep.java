package io.copysync.event;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which states of a row its target table keeps, and the time columns that this takes. Code that needs to know more than is
 * declared here belongs in {@code target.history}. Not part of the public API.
 */
public enum Keep {
    CURRENT(null, null),
    /** The last one, also after the row has been deleted. */
    DELETED(null, "_deleted_at"),
    /** Every committed one. */
    HISTORY("_valid_from", "_valid_to");

    private final @Nullable String versionColumn;
    private final @Nullable String endColumn;

    Keep(@Nullable String versionColumn, @Nullable String endColumn) {
        this.versionColumn = versionColumn;
        this.endColumn = endColumn;
    }

    /** Whether the table has rows that the source no longer has, which no copy can restore. */
    public boolean keepsPast() {
        return endColumn != null;
    }

    /** The column that follows the source's key, if the table has several rows under each. */
    public Optional<String> versionColumn() {
        return Optional.ofNullable(versionColumn);
    }

    /** The column that is NULL while the source has the row, if the table keeps other rows too. */
    public Optional<String> endColumn() {
        return Optional.ofNullable(endColumn);
    }

    public List<String> columns() {
        return Stream.concat(versionColumn().stream(), endColumn().stream()).toList();
    }

    /** The columns of a table's key that identify the source's row. */
    public List<String> rowKey(List<String> key) {
        return key.stream().filter(column -> !column.equals(versionColumn)).toList();
    }
}
