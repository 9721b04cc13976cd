package io.copysync.merge;

import io.copysync.event.Change;
import io.copysync.event.Keep;
import io.copysync.event.Row;
import io.copysync.event.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows each key of a table that keeps deleted rows or history through a batch of stamped changes. For a history it
 * gives the key's state after each transaction, and otherwise only the last one.
 */
public final class RowStates {
    /**
     * One state of a key. A deleted state has the row's last values.
     *
     * @param donor the key whose row in the target has the values that this one omits, or is null if no row can supply them
     */
    public record State(Row row, @Nullable OfKey donor, boolean deleted) {}

    /** The states of one key, oldest first. */
    public static final class OfKey {
        private final Object key;
        private final Row identity;
        private final boolean inserted;

        private final List<State> states = new ArrayList<>(1);

        private boolean changed;

        private OfKey(Object key, Row identity, boolean inserted) {
            this.key = key;
            this.identity = identity;
            this.inserted = inserted;
        }

        /** An object that is equal for equal keys. */
        public Object key() {
            return key;
        }

        /** A row that has this key. */
        public Row identity() {
            return identity;
        }

        /** Whether the source had no row under this key before the batch. */
        public boolean inserted() {
            return inserted;
        }

        /** Whether the batch has given this key any values, as opposed to only deleting it. */
        public boolean changed() {
            return changed;
        }

        public List<State> states() {
            return states;
        }

        /** This key without some of its states. */
        public OfKey without(Set<State> dropped) {
            OfKey rest = new OfKey(key, identity, inserted);
            states.stream().filter(state -> !dropped.contains(state)).forEach(rest.states::add);
            rest.changed = changed;
            return rest;
        }

        public State last() {
            return states.get(states.size() - 1);
        }
    }

    private final AddedColumns added;
    private final RowKeys keys;
    private final boolean keepsAll;
    private final Map<Object, OfKey> byKey = new LinkedHashMap<>();

    private RowStates(Table table) {
        this.added = new AddedColumns(table);
        this.keys = new RowKeys(added.identity());
        this.keepsAll = table.keeping().keep() == Keep.HISTORY;
    }

    /** Takes one table's inserts, updates and deletes. */
    public static List<OfKey> of(Table table, List<Change> changes) {
        RowStates states = new RowStates(table);
        changes.forEach(states::follow);
        return states.keys();
    }

    private void follow(Change change) {
        if (change instanceof Change.Insert insert) {
            add(place(insert.row(), true), new State(insert.row(), null, false));
        } else if (change instanceof Change.Update update) {
            update(update.before(), update.after());
        } else {
            delete(((Change.Delete) change).before());
        }
    }

    /** A history gains an index entry for every change, which costs the target less when they come in key order. */
    private List<OfKey> keys() {
        List<OfKey> all = new ArrayList<>(byKey.values());
        return keepsAll
                ? KeyOrder.sort(
                        all,
                        key -> key.key instanceof List<?> parts
                                ? parts.stream().findFirst().orElse(null)
                                : key.key)
                : all;
    }

    private void update(@Nullable Row before, Row after) {
        Row image = before == null ? after : keys.complete(after, before);
        State state = following(place(before == null ? image : before, false), image, false);
        if (before != null && !keys.of(before).equals(keys.of(image))) {
            delete(before);
        }
        add(place(image, true), state);
    }

    private void delete(Row before) {
        OfKey place = place(before, false);
        if (place.states.isEmpty() || !place.last().deleted()) {
            add(place, following(place, added.withoutValues(before), true));
        }
    }

    /** A row takes omitted values from its key's previous state, unless that was deleted. */
    private static State following(OfKey previous, Row row, boolean deleted) {
        if (previous.states.isEmpty()) {
            return new State(row, previous, deleted);
        }
        State last = previous.last();
        return last.deleted() ? new State(row, null, deleted) : new State(row.over(last.row()), last.donor(), deleted);
    }

    private void add(OfKey place, State state) {
        if (!place.states.isEmpty()
                && (!keepsAll || added.transaction(place.last().row()) == added.transaction(state.row()))) {
            place.states.remove(place.states.size() - 1);
        }
        place.states.add(state);
        place.changed |= !state.deleted();
    }

    private OfKey place(Row row, boolean inserted) {
        return byKey.computeIfAbsent(keys.of(row), key -> new OfKey(key, row, inserted));
    }
}
