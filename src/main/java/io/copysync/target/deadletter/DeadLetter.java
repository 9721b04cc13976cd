package io.copysync.target.deadletter;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.merge.AddedColumns;
import io.copysync.postgres.RefusedValue;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A change that was set aside, with all later changes to its row folded in. Its values are text.
 *
 * @param before the row that it deletes or moves away. Without a key, also the row that it updates
 * @param after the row that the target should have; null for a delete
 * @param inserted whether the source inserted the row, as opposed to changing one that the target has
 * @param keepsValues whether it deletes a row of a table that keeps deleted rows, and {@code before} has its last values
 * @param error why the target last rejected it
 */
public record DeadLetter(
        long id,
        Table table,
        @Nullable Row before,
        @Nullable Row after,
        boolean inserted,
        boolean keepsValues,
        String error,
        Instant since) {

    public String operation() {
        return after == null ? "delete" : inserted ? "insert" : "update";
    }

    /** The row that it writes, or else the one that it deletes. */
    public Row row() {
        return requireNonNull(after == null ? before : after);
    }

    /** About how many bytes of heap it takes. */
    long weight() {
        return (before == null ? 0 : before.weight()) + (after == null ? 0 : after.weight()) + 2L * error.length();
    }

    /** The changes to retry. They must be applied as upserts, since an insert may have to replace a row. */
    public List<Change> changes() {
        if (after == null) {
            Change delete = new Change.Delete(table, row());
            return keepsValues ? List.of(new Change.Insert(table, row()), delete) : List.of(delete);
        }
        return List.of(
                before == null && after.isWhole()
                        ? new Change.Insert(table, after)
                        : new Change.Update(table, before, after));
    }

    /** This letter once the source has deleted its row, which the delete's own row identifies. */
    DeadLetter deleted(Row key) {
        if (keepsValues) {
            return this;
        }
        if (table.keeping().keep() != Keep.DELETED || after == null || !after.isWhole()) {
            return with(key, null);
        }
        Row last = new AddedColumns(table).withoutValues(key).over(after);
        return new DeadLetter(id, table, last, null, inserted, true, error, since);
    }

    /** A row's values by column, without those that the source omitted. */
    public Map<String, @Nullable String> named(Row row) {
        Map<String, @Nullable String> values = new LinkedHashMap<>();
        for (int i = 0; i < row.size(); i++) {
            if (row.get(i) != Row.UNCHANGED) {
                values.put(table.columns().get(i).name(), (String) row.get(i));
            }
        }
        return values;
    }

    /** A row's values by column, for people. A value that could not be converted is shown as the source has it. */
    public Map<String, @Nullable String> shown(Row row) {
        Map<String, @Nullable String> values = named(row);
        values.replaceAll((column, text) -> text == null ? null : RefusedValue.shown(text));
        return values;
    }

    public DeadLetter with(@Nullable Row newBefore, @Nullable Row newAfter) {
        return new DeadLetter(id, table, newBefore, newAfter, inserted, keepsValues && newAfter == null, error, since);
    }

    public DeadLetter rejectedFor(String newError) {
        return new DeadLetter(id, table, before, after, inserted, keepsValues, newError, since);
    }

    /** This letter with a function applied to one column's values, unless they are NULL or omitted. */
    DeadLetter rewritten(String column, Function<String, @Nullable String> value) {
        int place = table.columnNames().indexOf(column);
        Function<@Nullable Row, @Nullable Row> rewrite = row -> {
            if (row == null || place < 0 || !(row.get(place) instanceof String text)) {
                return row;
            }
            @Nullable Object[] values = row.values();
            values[place] = value.apply(text);
            return Row.of(values);
        };
        return with(rewrite.apply(before), rewrite.apply(after));
    }

    /** This letter for a table whose columns stand in the same order, under other names. */
    public DeadLetter renamed(Table renamed) {
        return new DeadLetter(id, renamed, before, after, inserted, keepsValues, error, since);
    }

    /**
     * This letter for a later shape of its table. A new column gets the value that the source's older rows have.
     *
     * @param holders for each new column that the source had under another name, the letter's column with its values
     */
    public DeadLetter reshaped(Table shape, Map<String, String> holders) {
        return new DeadLetter(
                id,
                shape,
                reshaped(before, shape, holders),
                reshaped(after, shape, holders),
                inserted,
                keepsValues,
                error,
                since);
    }

    private @Nullable Row reshaped(@Nullable Row row, Table shape, Map<String, String> holders) {
        if (row == null) {
            return null;
        }
        List<String> names = table.columnNames();
        // A time that a new rule adds is taken to be when the letter was made.
        List<Column> added = shape.keeping().columns();
        return Row.of(shape.columns().stream()
                .map(column -> {
                    int place = names.indexOf(holders.getOrDefault(column.name(), column.name()));
                    return place >= 0 ? row.get(place) : added.contains(column) ? since.toString() : column.fill();
                })
                .toArray());
    }
}
