package io.copysync.target.load;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Empties tables whose rows cannot be updated one by one, since they would have to swap unique values. An application's
 * seed rows are like that: the same names under other ids.
 */
public final class Clearance {
    private Clearance() {}

    /**
     * Deletes the tables' rows in the open transaction, so that readers go on seeing them until the copy commits. Returns
     * false, and does nothing, if anything but a copy of the source's rows would be lost or set off.
     */
    public static boolean clear(TargetSession session, List<SnapshotLoader.Load> loads) throws SQLException {
        Set<TableName> names = loads.stream().map(load -> load.table().name()).collect(toSet());
        if (session.dialect().rowsPerLoadCommit() > 0
                || !session.dialect().name().equals("postgresql")
                || !Collections.disjoint(names, session.catalog().tablesWithTriggers())
                || session.catalog().foreignKeys().stream()
                        .anyMatch(key -> key.acts() && names.contains(key.parent()) && !names.contains(key.child()))) {
            return false;
        }
        List<String> deletes = new ArrayList<>();
        for (SnapshotLoader.Load load : loads) {
            TargetTable found = session.table(load.table().name()).orElseThrow();
            boolean hasOwnColumns = found.attributes().values().stream()
                    .anyMatch(column ->
                            !column.generated() && !load.table().columnNames().contains(column.name()));
            if (load.keep()
                    || !load.table().keeping().mirrors()
                    || hasOwnColumns
                    || found.triggerModes().contains("A")) {
                return false;
            }
            deletes.add("d%d AS (DELETE FROM %s)".formatted(deletes.size(), found.only()));
        }
        // Foreign keys are checked at the end of a statement, so one statement needs no order among the tables.
        session.execute("WITH " + String.join(", ", deletes) + " SELECT 1");
        return true;
    }
}
