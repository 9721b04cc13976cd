package io.copysync.target.apply;

import io.copysync.event.Change;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Fold;
import io.copysync.merge.Folded;
import io.copysync.merge.RowStates;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Applies stamped changes to the tables that keep deleted rows, history or timestamps. It turns them into ordinary writes
 * where it can, and has statements of its own for the rest.
 */
final class KeepingWriter {
    private final TargetSession session;
    private final TargetTables tables;
    private final ApplyMode mode;
    private final HistoryWriter history;

    KeepingWriter(TargetSession session, TargetTables tables, ApplyMode mode) {
        this.session = session;
        this.tables = tables;
        this.mode = mode;
        this.history = new HistoryWriter(session);
    }

    /**
     * Picks out the changes to such tables. It writes those to kept rows and histories, and adds what it wrote to {@code
     * done}.
     *
     * @return the folds of the tables that only have timestamps, which the caller writes like any other
     */
    List<Folded> write(Step.Piece piece, TableWriter.Expectation expectation, List<Folded> done) throws SQLException {
        Map<Table, List<Change>> timed = new LinkedHashMap<>();
        for (Change change : piece.changes()) {
            Keeping keeping = change.table().keeping();
            if (keeping.timestamps() && keeping.keep() == Keep.CURRENT) {
                timed.computeIfAbsent(change.table(), table -> new ArrayList<>())
                        .add(change);
            }
        }
        boolean needsClock = !timed.isEmpty()
                || piece.states().keySet().stream()
                        .anyMatch(table -> table.keeping().timestamps());
        Instant now = needsClock ? KeepingSql.now(session) : Instant.EPOCH;
        List<Folded> mirrored = new ArrayList<>();
        timed.forEach((table, changes) -> mirrored.add(withSyncedAt(Fold.ofTable(table, changes, mode), now)));
        for (Map.Entry<Table, List<RowStates.OfKey>> entry : piece.states().entrySet()) {
            Table table = entry.getKey();
            KeptWrites writes = new KeptWrites(session, tables.destination(table));
            List<RowStates.OfKey> keys = entry.getValue();
            if (table.keeping().keep() == Keep.HISTORY) {
                done.add(history.write(writes, keys, now, mode, expectation));
            } else {
                planKeptDeletes(writes, keys, now);
                done.add(writes.run(mode, expectation));
            }
        }
        return mirrored;
    }

    /** Answers a TRUNCATE by ending the current rows of the table's own origin. */
    void empty(Step.Empty step) throws SQLException {
        tables.letters().current().truncate(step.table(), step.time());
        tables.letters().store();
        TableSql table = tables.destination(step.table());
        if (step.table().keeping().keep() == Keep.HISTORY) {
            history.beforeTruncate(table, step);
        }
        session.transaction().joinByIndex(false);
        if (step.table().keeping().timestamps()) {
            KeepingSql.takeTurn(session);
        }
        RowPolicy.of(session, table).retire("true", step.time());
    }

    private static void planKeptDeletes(KeptWrites writes, List<RowStates.OfKey> keys, Instant now)
            throws SQLException {
        AddedColumns added = new AddedColumns(writes.table().table());
        // Without a unique index, nothing would report a kept row under the key of a new one.
        boolean keyEnforced = writes.table().enforcesKey();
        for (RowStates.OfKey key : keys) {
            RowStates.State state = key.last();
            RowStates.OfKey donor = state.donor();
            Row row = added.stored(state.row(), state.deleted(), now);
            if (state.deleted() && key.equals(donor) && !key.changed()) {
                writes.end(row);
            } else if (row.isWhole() && key.inserted() && keyEnforced) {
                writes.insert(row);
            } else if (row.isWhole()) {
                writes.upsert(row);
            } else if (donor == null) {
                throw TableWriter.missingRow();
            } else if (donor.equals(key)) {
                writes.patch(row);
            } else {
                writes.derive(donor.identity(), row);
            }
        }
    }

    private static Folded withSyncedAt(Folded folded, Instant now) {
        AddedColumns added = new AddedColumns(folded.table());
        UnaryOperator<Row> stored = row -> added.stored(row, false, now);
        return new Folded(
                folded.table(),
                false,
                folded.deletes(),
                folded.moves().stream()
                        .map(move -> new Folded.Move(move.from(), stored.apply(move.to())))
                        .toList(),
                folded.updates().stream().map(stored).toList(),
                folded.inserts().stream().map(stored).toList());
    }
}
