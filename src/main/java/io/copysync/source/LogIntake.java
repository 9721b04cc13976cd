package io.copysync.source;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The intake of a source that has no catalog to survey, such as a change log. That learns its tables from its records, so it
 * must ask what the target has, and pass on its schema changes itself. Not part of the public API.
 */
public interface LogIntake extends Intake {
    /**
     * A table that the target has already.
     *
     * @param types the type of each of the asked columns that it has, by the source's name for it
     * @param key its primary key, or empty if it has none among the asked columns
     * @param deferrable whether that key may be checked as late as the commit
     */
    record Existing(Map<String, String> types, List<String> key, boolean deferrable) {
        public Table asTable(TableName name) {
            return new Table(
                    name,
                    types.entrySet().stream()
                            .map(column -> Column.of(column.getKey(), column.getValue()))
                            .toList(),
                    key);
        }
    }

    /** Whether the settings let a source table through. Changes to any other are dropped. */
    default boolean includes(TableName table) {
        return true;
    }

    default boolean includes(TableName table, String column) {
        return true;
    }

    /** The offset that the target has committed for a stream. */
    Optional<String> position(String stream);

    /** What earlier runs passed to {@link #remember}. */
    Map<String, String> notes();

    /**
     * The type in which a change log must pass on a column's values, if a type rule converts them.
     *
     * @param stated the column as the log describes it, or null if it states no type
     */
    default Optional<String> inputType(TableName table, String column, @Nullable Column stated) {
        return Optional.empty();
    }

    /** Looks up the target table of a source table, as of the last batch written. An empty list asks for all its columns. */
    Optional<Existing> existing(TableName table, List<String> columns);

    /** Waits until all that was committed is in the target, and tells whether that has rows of a source table. */
    default boolean holdsRows(TableName table) {
        return false;
    }

    /**
     * Makes the target fit this shape: it creates the table, adds columns, widens types and drops NOT NULL. A change
     * does that for its own table, so this is only needed where no row follows.
     */
    void table(Table table);

    void renameTable(TableName from, TableName to);

    void renameColumn(TableName table, String from, String to);
}
