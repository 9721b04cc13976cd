package io.copysync.target.retention;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.merge.RowStates;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One piece's changes to one table whose rows carry times. Any thread may make them, since that touches no server. */
public final class StampedChanges {
    private final Table table;
    private final List<Change> changes;
    private final List<RowStates.OfKey> states;

    private StampedChanges(Table table, List<Change> changes) {
        this.table = table;
        this.changes = changes;
        this.states = table.keeping().keep().keepsPast() ? RowStates.of(table, changes) : List.of();
    }

    /** Returns one for each table, in order of first appearance. */
    public static List<StampedChanges> byTable(List<Change> changes) {
        Map<Table, List<Change>> tables = new LinkedHashMap<>();
        for (Change change : changes) {
            tables.computeIfAbsent(change.table(), table -> new ArrayList<>()).add(change);
        }
        return tables.entrySet().stream()
                .map(table -> new StampedChanges(table.getKey(), table.getValue()))
                .toList();
    }

    public Table table() {
        return table;
    }

    public List<Change> changes() {
        return changes;
    }

    /** Is empty unless the table keeps more than its current rows. */
    public List<RowStates.OfKey> states() {
        return states;
    }
}
