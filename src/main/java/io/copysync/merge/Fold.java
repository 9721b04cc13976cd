package io.copysync.merge;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reduces a sequence of changes to its net effect per table and key. */
public final class Fold {
    private Fold() {}

    /**
     * Returns one result per table, in order of first appearance. All changes to a table must have the same shape.
     *
     * @param withTimes takes the changes to tables whose rows carry times, which their writer folds as their rules need
     */
    public static List<Folded> of(List<Change> changes, ApplyMode mode, Consumer<Change> withTimes) {
        Map<TableShare, TableChanges> tables = new LinkedHashMap<>();
        // A source reuses one Table for all its changes, and finding that is cheaper than comparing names.
        IdentityHashMap<Table, TableChanges> byShape = new IdentityHashMap<>();
        for (Change change : changes) {
            TableChanges current = byShape.get(change.table());
            if (current == null) {
                if (change.table().keeping().carriesTimes()) {
                    withTimes.accept(change);
                    continue;
                }
                current = tables.computeIfAbsent(change.table().share(), name -> new TableChanges(change.table()));
                byShape.put(change.table(), current);
            }
            if (change instanceof Change.Truncate) {
                current.truncated = true;
                current.changes.clear();
                current.inserted.clear();
            } else {
                current.changes.add(change);
                if (change instanceof Change.Insert insert) {
                    current.inserted.add(insert.row());
                }
            }
        }
        return tables.values().stream().map(table -> table.fold(mode)).toList();
    }

    /** Folds the inserts, updates and deletes of one table that has a key. */
    public static Folded ofTable(Table table, List<Change> changes, ApplyMode mode) {
        return new KeyedFold(table, mode, changes.size()).fold(changes, false);
    }

    /** A table's changes since its last TRUNCATE. */
    private static final class TableChanges {
        final Table table;
        final List<Change> changes = new ArrayList<>();
        final List<Row> inserted = new ArrayList<>();
        boolean truncated;

        TableChanges(Table table) {
            this.table = table;
        }

        Folded fold(ApplyMode mode) {
            boolean keyed = !table.key().isEmpty();
            if (inserted.size() == changes.size()
                    && (mode == ApplyMode.EXACT || !keyed || RowKeys.countUp(table, inserted))) {
                return new Folded(table, truncated, List.of(), List.of(), List.of(), inserted);
            }
            return keyed
                    ? new KeyedFold(table, mode, changes.size()).fold(changes, truncated)
                    : new MultisetFold(table).fold(changes, truncated);
        }
    }
}
