package io.copysync.merge;

import static java.util.Objects.requireNonNull;

import io.copysync.event.ExtendedRow;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.Table;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads and sets the columns that a table's {@link Keeping} adds. On its way to the target a row is <em>stamped</em>: each
 * time column holds the time of its commit, except that {@code _valid_to} holds a number for its transaction. The writer
 * then puts the final values there.
 */
public final class AddedColumns {
    private final Table table;
    private final Keeping keeping;
    private final int width;
    private final int firstAdded;
    private final int firstTime;

    public AddedColumns(Table table) {
        this.table = table;
        this.keeping = table.keeping();
        this.width = table.columns().size();
        this.firstAdded = width - keeping.columns().size();
        this.firstTime = firstAdded + (keeping.origin() == null ? 0 : 1);
    }

    /** The names of the source's columns, followed by {@code _origin} if the table has it. */
    public List<String> valueNames() {
        return table.columnNames().subList(0, firstTime);
    }

    /** The table with the key that identifies a source row, which all its versions share. */
    public Table identity() {
        List<String> key = keeping.keep().rowKey(table.key());
        return new Table(table.name(), table.columns(), key, table.types());
    }

    /** Widens a row of the source's columns to the table's. */
    public Row stamp(Row row, Instant committedAt, long transaction) {
        @Nullable Object[] added = new Object[width - firstAdded];
        Arrays.fill(added, committedAt);
        if (keeping.origin() != null) {
            added[0] = keeping.origin();
        }
        if (keeping.keep() == Keep.HISTORY) {
            added[firstTime - firstAdded + 1] = transaction;
        }
        return with(row, added);
    }

    /** The commit time of a stamped row. It is text if the row has been a dead letter. */
    public Object committedAt(Row stamped) {
        return requireNonNull(stamped.get(firstTime));
    }

    /** Only rows of a table that keeps its history have this. */
    public long transaction(Row stamped) {
        return (Long) requireNonNull(stamped.get(firstTime + 1));
    }

    /** The row as a table without history stores it. */
    public Row stored(Row stamped, boolean deleted, Instant syncedAt) {
        @Nullable Object[] added = synced(stamped, syncedAt);
        if (keeping.keep() == Keep.DELETED && !deleted) {
            added[firstTime - firstAdded] = null;
        }
        return with(stamped, added);
    }

    /** The row as one version of a history. */
    public Row version(Row stamped, Instant from, @Nullable Instant to, Instant syncedAt) {
        @Nullable Object[] added = synced(stamped, syncedAt);
        added[firstTime - firstAdded] = from;
        added[firstTime - firstAdded + 1] = to;
        return with(stamped, added);
    }

    /** A stamped row with only its key and its added columns. Every other value is omitted. */
    public Row withoutValues(Row stamped) {
        @Nullable Object[] values = new Object[width];
        Arrays.fill(values, Row.UNCHANGED);
        for (int column : table.keyIndexes()) {
            values[column] = stamped.get(column);
        }
        for (int column = firstAdded; column < width; column++) {
            values[column] = stamped.get(column);
        }
        return Row.of(values);
    }

    /** The values of a stamped row's added columns, with {@code _synced_at} set if the table has it. */
    private @Nullable Object[] synced(Row stamped, Instant syncedAt) {
        @Nullable Object[] added = new Object[width - firstAdded];
        for (int i = 0; i < added.length; i++) {
            added[i] = stamped.get(firstAdded + i);
        }
        if (keeping.timestamps()) {
            added[added.length - 1] = syncedAt;
        }
        return added;
    }

    /** The source's values of a row, followed by these. A row that came in binary form is not unpacked. */
    private Row with(Row row, @Nullable Object[] added) {
        Row source = row instanceof ExtendedRow extended ? extended.packed() : row;
        if (source instanceof PackedRow packed
                && packed.size() == firstAdded
                && packed.layout().binaryTypes() != null) {
            return new ExtendedRow(packed, added);
        }
        @Nullable Object[] values = Arrays.copyOf(row.values(), width);
        System.arraycopy(added, 0, values, firstAdded, added.length);
        return Row.of(values);
    }
}
