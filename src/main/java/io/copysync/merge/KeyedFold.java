package io.copysync.merge;

import io.copysync.event.Change;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Follows each row of a keyed table through a batch, from the key that it had to the key that it ends with. */
final class KeyedFold {
    /** What the changes so far have done to one key. */
    private static final class KeyState {
        /** The row that is here now; null after it was deleted or moved away. */
        @Nullable
        Row row;

        /** Identifies that row as it was before the batch; null if the batch inserted it. */
        @Nullable
        Row origin;

        /** Whether an update named an old key for the row, so that its key may differ from that of its origin. */
        boolean rekeyed;

        /** Whether the row was inserted as an upsert, and so may replace one that the target has. */
        boolean mayReplace;
    }

    /** Fewer rows hardly share a page of an index. */
    private static final int FEWEST_SORTED = 2500;

    private final Table table;
    private final RowKeys keys;
    private final ApplyMode mode;
    private final Map<Object, KeyState> states;
    private final List<Row> deletes = new ArrayList<>();

    KeyedFold(Table table, ApplyMode mode, int expected) {
        this.table = table;
        this.keys = new RowKeys(table);
        this.mode = mode;
        this.states = new LinkedHashMap<>(expected * 4 / 3 + 1);
    }

    Folded fold(List<Change> changes, boolean truncated) {
        for (Change change : changes) {
            if (change instanceof Change.Insert insert) {
                arrive(insert.row()).row = insert.row();
            } else if (change instanceof Change.Update update) {
                update(update.before(), update.after());
            } else if (change instanceof Change.Delete delete) {
                vacate(existing(delete.before()));
            }
        }
        List<Folded.Move> moves = new ArrayList<>();
        List<Row> updates = new ArrayList<>();
        List<Row> inserts = new ArrayList<>();
        for (KeyState state : states.values()) {
            if (state.row == null) {
                continue;
            }
            if (state.origin == null) {
                inserts.add(state.row);
            } else if (state.rekeyed && !keys.spelledAlike(state.origin, state.row)) {
                moves.add(new Folded.Move(state.origin, state.row));
            } else {
                updates.add(state.row);
            }
        }
        return new Folded(table, truncated, inKeyOrder(deletes), moves, inKeyOrder(updates), inserts);
    }

    /** A batch is folded while the target works on the one before, whereas it would wait for a sort by the writer. */
    private List<Row> inKeyOrder(List<Row> rows) {
        int column = table.keyIndexes()[0];
        return rows.size() < FEWEST_SORTED ? rows : KeyOrder.sort(rows, row -> row.get(column));
    }

    private void update(@Nullable Row before, Row after) {
        Row image = before == null ? after : keys.complete(after, before);
        KeyState from = existing(before == null ? after : before);
        // Omitted values come from an earlier change. The old image cannot supply them, since it may hold only the key.
        Row row = from.row == null ? image : PackedRow.overlay(image, from.row);
        if (before == null || keys.of(before).equals(keys.of(image))) {
            from.row = row;
            from.rekeyed |= before != null;
            return;
        }
        Row origin = from.origin;
        from.origin = null;
        vacate(from);
        KeyState to = arrive(image);
        if (to.origin != null) {
            deletes.add(to.origin);
        }
        to.row = row;
        to.origin = origin;
        to.rekeyed = true;
    }

    /** The state of a key whose row is updated or deleted. If the key is new to the batch, the target has that row. */
    private KeyState existing(Row identity) {
        return states.computeIfAbsent(keys.of(identity), key -> {
            KeyState state = new KeyState();
            state.origin = identity;
            return state;
        });
    }

    /** The state of a key that a row is inserted under or moved to. */
    private KeyState arrive(Row row) {
        return states.computeIfAbsent(keys.of(row), key -> {
            KeyState state = new KeyState();
            state.mayReplace = mode == ApplyMode.UPSERT;
            return state;
        });
    }

    private void vacate(KeyState state) {
        if (state.origin != null) {
            deletes.add(state.origin);
        }
        if (state.mayReplace && state.row != null) {
            deletes.add(state.row);
        }
        state.row = null;
        state.origin = null;
        state.mayReplace = false;
    }
}
