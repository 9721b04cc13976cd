package io.copysync.source.mysql.catalog;

import io.copysync.event.TableName;
import io.copysync.source.mysql.sql.Effect;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The renames that a stretch of the binlog shows, also of tables that are not synced. A name that a table has left again is still
 * listed, since the catalog may have been read before that.
 */
public final class Renames {
    private final Map<TableName, Set<TableName>> formerNames = new HashMap<>();
    private final Map<TableName, Map<String, String>> columns = new HashMap<>();

    void apply(Effect effect) {
        if (effect instanceof Effect.Renamed renamed) {
            Set<TableName> names = new HashSet<>(formerNames(renamed.from()));
            names.add(renamed.from());
            formerNames.put(renamed.to(), names);
        } else if (effect instanceof Effect.Created created && !created.ifNotExists()) {
            formerNames.remove(created.table());
        }
    }

    /** Adds the renamed columns of a stored table. */
    void add(Lineage lineage) {
        TableName name = lineage.name();
        Map<String, String> renamed = lineage.allRenames();
        if (name != null && !renamed.isEmpty()) {
            columns.put(name, renamed);
        }
    }

    Set<TableName> formerNames(TableName table) {
        return formerNames.getOrDefault(table, Set.of());
    }

    /** New column name by old. */
    Map<String, String> columnsOf(TableName table) {
        return columns.getOrDefault(table, Map.of());
    }
}
