package io.copysync.pipeline.overlap;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.target.schema.WriteConstraints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Finds what each batch writes, to tell where it depends on the batches before it. One thread uses it and its sets. */
public final class WriteSets {
    /** A batch's changes that need not wait for earlier batches, and those that must. No key is in both. */
    public record Split(List<Change> early, List<Change> late) {}

    /** What one batch writes. A table must have the same shape in all the sets that are compared. */
    public static final class WriteSet {
        private final Map<Table, TableWriteSet> tables = new LinkedHashMap<>();

        private WriteSet() {}

        public List<Table> tables() {
            return List.copyOf(tables.keySet());
        }

        /** Takes the batches before this one that may not have committed yet. */
        public Split split(List<WriteSet> earlier) {
            Split split = new Split(new ArrayList<>(), new ArrayList<>());
            tables.forEach((table, own) -> own.split(
                    earlier.stream()
                            .map(other -> other.tables.get(table))
                            .filter(Objects::nonNull)
                            .toList(),
                    split.early,
                    split.late));
            return split;
        }
    }

    private final Map<TableName, WriteConstraints> constraints;
    private final boolean locksTables;
    private final Map<Table, Independence> judged = new HashMap<>();

    /** Takes whether the engine locks a whole table for an update or a delete. */
    public WriteSets(Map<TableName, WriteConstraints> constraints, boolean locksTables) {
        this.constraints = constraints;
        this.locksTables = locksTables;
    }

    /** Empty if a batch of these changes must run alone. */
    @SuppressWarnings("ReferenceEquality") // It only saves a look-up for a run of changes to one table.
    public Optional<WriteSet> of(List<List<Change>> pieces) {
        WriteSet set = new WriteSet();
        Table lastTable = null;
        TableWriteSet last = null;
        for (List<Change> piece : pieces) {
            for (Change change : piece) {
                if (change instanceof Change.Truncate) {
                    return Optional.empty();
                }
                if (last == null || change.table() != lastTable) {
                    lastTable = change.table();
                    last = set.tables.computeIfAbsent(lastTable, table -> new TableWriteSet(judge(table)));
                }
                last.add(change);
            }
        }
        return set.tables.values().stream().allMatch(TableWriteSet::mayOverlap) ? Optional.of(set) : Optional.empty();
    }

    private Independence judge(Table table) {
        return judged.computeIfAbsent(
                table, shape -> Independence.of(shape, constraints.get(shape.name()), locksTables));
    }
}
