package io.copysync.merge;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Folds a table without a key: a delete cancels one equal row that the batch inserted, or else removes an older one. */
final class MultisetFold {
    private final Table table;
    private final Map<Object, Deque<Row>> inserted = new LinkedHashMap<>();
    private final List<Row> deletes = new ArrayList<>();

    MultisetFold(Table table) {
        this.table = table;
    }

    Folded fold(List<Change> changes, boolean truncated) {
        for (Change change : changes) {
            if (change instanceof Change.Insert insert) {
                add(insert.row());
            } else if (change instanceof Change.Update update) {
                Row before = update.before();
                if (before == null) {
                    throw new NeedsAttentionException(table.name() + " has no key, and an update of it lacks the old"
                                    + " row.\nName its key:  --set table." + table.name() + ".key=COLUMN")
                            .inRowOf(table.name());
                }
                remove(before);
                add(update.after().over(before));
            } else if (change instanceof Change.Delete delete) {
                remove(delete.before());
            }
        }
        List<Row> inserts = inserted.values().stream().flatMap(Deque::stream).toList();
        return new Folded(table, truncated, deletes, List.of(), List.of(), inserts);
    }

    private void add(Row row) {
        inserted.computeIfAbsent(RowKeys.exact(row), key -> new ArrayDeque<>(1)).add(row);
    }

    private void remove(Row row) {
        Deque<Row> equal = inserted.get(RowKeys.exact(row));
        if (equal == null || equal.poll() == null) {
            deletes.add(row);
        }
    }
}
