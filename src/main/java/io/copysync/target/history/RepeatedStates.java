package io.copysync.target.history;

import io.copysync.event.Row;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.RowStates.OfKey;
import io.copysync.merge.RowStates.State;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Leaves out each state of a history whose values are those of the state before it, so that it adds no version. */
final class RepeatedStates {
    private final TableSql table;
    private final int valueCount;
    private final Set<State> repeated = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The states that are repeated if the target's current versions hold certain values, and those values. */
    private final List<State> undecided = new ArrayList<>();

    private final List<LatestVersions.Probe> probes = new ArrayList<>();

    private RepeatedStates(TableSql table) {
        this.table = table;
        this.valueCount = new AddedColumns(table.table()).valueNames().size();
    }

    /** Returns the keys that have a state left, each with those states. */
    static List<OfKey> remove(TableSql table, List<OfKey> keys, ApplyMode mode, LatestVersions versions)
            throws SQLException {
        return new RepeatedStates(table).remove(keys, mode, versions);
    }

    private List<OfKey> remove(List<OfKey> keys, ApplyMode mode, LatestVersions versions) throws SQLException {
        for (OfKey key : keys) {
            State first = key.states().get(0);
            boolean mayExist = !key.inserted() || mode == ApplyMode.UPSERT;
            if (mayExist && !first.deleted() && (first.row().isWhole() || key.equals(first.donor()))) {
                ask(first, key, first.row());
            }
            for (int i = 1; i < key.states().size(); i++) {
                compare(key.states().get(i - 1), key.states().get(i));
            }
        }
        versions.matching(table, probes).forEach(number -> repeated.add(undecided.get(number)));
        return repeated.isEmpty()
                ? keys
                : keys.stream()
                        .map(key -> key.without(repeated))
                        .filter(key -> !key.states().isEmpty())
                        .toList();
    }

    /** Where the earlier state omits a value that the later one has, only the target can compare the two. */
    private void compare(State earlier, State later) {
        if (earlier.deleted() || later.deleted()) {
            return;
        }
        @Nullable Object[] before = earlier.row().values();
        @Nullable Object[] after = later.row().values();
        boolean needsTarget = false;
        for (int i = 0; i < valueCount; i++) {
            if (before[i] == Row.UNCHANGED && after[i] != Row.UNCHANGED) {
                needsTarget = true;
            } else if (Objects.deepEquals(before[i], after[i])
                    && (after[i] != Row.UNCHANGED || Objects.equals(earlier.donor(), later.donor()))) {
                after[i] = Row.UNCHANGED;
            } else {
                return;
            }
        }
        OfKey donor = earlier.donor();
        if (!needsTarget) {
            repeated.add(later);
        } else if (donor != null) {
            ask(later, donor, Row.of(after));
        }
    }

    private void ask(State state, OfKey key, Row values) {
        undecided.add(state);
        probes.add(new LatestVersions.Probe(key.identity(), values));
    }
}
