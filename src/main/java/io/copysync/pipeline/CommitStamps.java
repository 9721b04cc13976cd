package io.copysync.pipeline;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.AddedColumns;
import io.copysync.source.Cascade;
import io.copysync.target.apply.Step;
import io.copysync.target.cascade.TargetCascade;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Stamps the changes to tables that keep more than a mirror, with their origin and with the time of their commit. */
final class CommitStamps {
    private final Map<Table, AddedColumns> tables = new HashMap<>();
    private long transaction;
    private long lastMillis;
    private Instant time = Instant.EPOCH;
    private boolean inTransaction;

    /** Ends the source's transaction. */
    void commit() {
        inTransaction = false;
    }

    /**
     * Takes an insert, update or delete whose rows have only the source's columns.
     *
     * @param sourceTime the time of its commit in epoch milliseconds, or 0 if the source does not tell
     */
    Change stamp(Change change, long sourceTime) {
        begin(sourceTime);
        Table table = change.table();
        AddedColumns added = tables.computeIfAbsent(table, AddedColumns::new);
        if (change instanceof Change.Insert insert) {
            return new Change.Insert(table, added.stamp(insert.row(), time, transaction));
        }
        if (change instanceof Change.Update update) {
            Row before = update.before();
            return new Change.Update(
                    table,
                    before == null ? null : added.stamp(before, time, transaction),
                    added.stamp(update.after(), time, transaction));
        }
        return new Change.Delete(table, added.stamp(((Change.Delete) change).before(), time, transaction));
    }

    TargetCascade stamp(Cascade cascade, Map<TableName, Table> targets, long sourceTime) {
        begin(sourceTime);
        return new TargetCascade(cascade, targets, time, transaction);
    }

    Step truncate(Table table, long sourceTime) {
        begin(sourceTime);
        return new Step.Empty(table, time, transaction);
    }

    /** Commits that the source dates alike are set a microsecond apart, so that their order shows across tables. */
    private void begin(long sourceTime) {
        if (inTransaction && (sourceTime == 0 || sourceTime == lastMillis)) {
            return;
        }
        long millis = sourceTime == 0 ? System.currentTimeMillis() : sourceTime;
        time = millis == lastMillis ? time.plusNanos(1000) : Instant.ofEpochMilli(millis);
        lastMillis = millis;
        transaction++;
        inTransaction = true;
    }
}
