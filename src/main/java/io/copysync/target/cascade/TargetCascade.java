package io.copysync.target.cascade;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.Cascade;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * A cascade whose columns and values are the target's. Its tables keep the source's names, since several of them may share a
 * target table.
 *
 * @param tables the target table of each child, by its name in the source
 * @param time when the source committed it, for the tables that record that
 * @param transaction the number that the changes of its transaction are stamped with
 */
public record TargetCascade(Cascade cascade, Map<TableName, Table> tables, Instant time, long transaction) {
    /** The target tables whose rows it may change. */
    public List<Table> reach() {
        return cascade.reach().stream().map(this::table).toList();
    }

    /** Whether the order of its changes shows in any table that it reaches. */
    public boolean isRecorded() {
        return reach().stream().anyMatch(table -> table.keeping().carriesTimes());
    }

    Table table(TableName child) {
        return requireNonNull(tables.get(child));
    }
}
