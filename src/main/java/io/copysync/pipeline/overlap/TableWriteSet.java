package io.copysync.pipeline.overlap;

import io.copysync.event.Change;
import io.copysync.event.Row;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys and unique values that one batch writes in one table. They are hashed only when another batch may conflict,
 * so a run of plain inserts costs nothing: the source cannot insert a key twice without a change in between.
 */
final class TableWriteSet {
    /** Per change, the hashes of its old and its new key, and the sets that later batches look in. */
    @SuppressWarnings("ArrayRecordComponent") // They are never compared.
    private record Hashed(long[] from, long[] to, LongSet inserted, LongSet changed, LongSet uniqueValues) {}

    private final Independence rules;
    private final List<Change> changes = new ArrayList<>();
    private int inserts;
    private @Nullable Hashed hashed;

    TableWriteSet(Independence rules) {
        this.rules = rules;
    }

    void add(Change change) {
        changes.add(change);
        inserts += change instanceof Change.Insert ? 1 : 0;
    }

    /** Whether these changes can be written beside another batch at all. */
    boolean mayOverlap() {
        return rules.allows(onlyInserts());
    }

    /** Sorts the changes into those that need not wait for the earlier batches, and the others. Each key keeps its order. */
    void split(List<TableWriteSet> earlier, List<Change> early, List<Change> late) {
        if (rules.writesInCommitOrder()) {
            late.addAll(changes);
            return;
        }
        List<Hashed> rivals = earlier.stream()
                .filter(other -> !(onlyInserts()
                        && other.onlyInserts()
                        && rules.uniques().isEmpty()))
                .map(TableWriteSet::hashed)
                .toList();
        if (rivals.isEmpty()) {
            early.addAll(changes);
            return;
        }
        Hashed own = hashed();
        LongSet waiting = new LongSet(2 * changes.size());
        for (int i = 0; i < changes.size(); i++) {
            // A row that changes its key ties two keys together, so both wait.
            if (own.from[i] != own.to[i] || conflicts(changes.get(i), own.to[i], rivals)) {
                waiting.add(own.from[i]);
                waiting.add(own.to[i]);
            }
        }
        for (int i = 0; i < changes.size(); i++) {
            (waiting.contains(own.to[i]) ? late : early).add(changes.get(i));
        }
    }

    private boolean conflicts(Change change, long key, List<Hashed> rivals) {
        for (Hashed rival : rivals) {
            if (rival.changed.contains(key) || (!(change instanceof Change.Insert) && rival.inserted.contains(key))) {
                return true;
            }
        }
        Row row = rules.uniques().isEmpty() ? null : newRow(change);
        for (RowHash unique : rules.uniques()) {
            if (row != null && unique.isGivenIn(row)) {
                long value = unique.of(row, row);
                if (rivals.stream().anyMatch(rival -> rival.uniqueValues.contains(value))) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean onlyInserts() {
        return inserts == changes.size();
    }

    private Hashed hashed() {
        if (hashed != null) {
            return hashed;
        }
        int size = changes.size();
        Hashed all = new Hashed(
                new long[size],
                new long[size],
                new LongSet(inserts),
                new LongSet(2 * (size - inserts)),
                new LongSet(size * rules.uniques().size()));
        for (int i = 0; i < size; i++) {
            Change change = changes.get(i);
            Row row = newRow(change);
            Row old = oldRow(change);
            all.from[i] = rules.key().of(old, old);
            all.to[i] = row != null && hasOldKey(change) ? rules.key().of(row, old) : all.from[i];
            LongSet keys = change instanceof Change.Insert ? all.inserted : all.changed;
            keys.add(all.from[i]);
            keys.add(all.to[i]);
            for (RowHash unique : rules.uniques()) {
                if (row != null && unique.isGivenIn(row)) {
                    all.uniqueValues.add(unique.of(row, row));
                }
            }
        }
        hashed = all;
        return all;
    }

    private static boolean hasOldKey(Change change) {
        return change instanceof Change.Update update && update.before() != null;
    }

    private static @Nullable Row newRow(Change change) {
        if (change instanceof Change.Update update) {
            return update.after();
        }
        return change instanceof Change.Insert insert ? insert.row() : null;
    }

    /** The row that has the key under which the change finds or puts its row. */
    private static Row oldRow(Change change) {
        if (change instanceof Change.Update update) {
            return update.before() == null ? update.after() : update.before();
        }
        return change instanceof Change.Insert insert ? insert.row() : ((Change.Delete) change).before();
    }
}
