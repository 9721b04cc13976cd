package io.copysync.source.mysql.catalog;

import io.copysync.event.TableName;
import io.copysync.source.mysql.server.BinlogPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out the eras of a table whose statements may have changed its rows, or which has left the sync. Its logged rows no
 * longer lead to its present ones, but each is still a state that it had. An era whose columns are not certain is {@link
 * MySqlFingerprint.Era#unknown}.
 *
 * @param original the stored columns, in their order
 * @param last the columns after all steps
 * @param name the table's name after all steps, or null if it was dropped
 */
record EarlierShapes(
        MySqlFingerprint before,
        List<TrackedColumn> original,
        List<Lineage.Step> steps,
        List<TrackedColumn> last,
        @Nullable TableName name,
        Turns turns) {
    /** The steps at which something has changed, as {@link Lineage} describes them. */
    record Turns(int lost, int left, int key, NavigableSet<Integer> actions, int outsider, BinlogPosition settled) {}

    /** The eras up to a position, by which the table has this definition. It may be another table that has taken the name. */
    List<MySqlFingerprint.Era> leadingTo(TableDefinition now, BinlogPosition at, boolean sameActions) {
        boolean same = now.name().equals(name);
        int lost = same ? turns.lost() : Math.min(turns.lost(), turns.left());
        Function<TrackedColumn, String> today = column -> {
            String called = last.contains(column) || column.origin == null ? column.name : column.origin.name();
            return now.indexOf(called) < 0 ? "" : now.column(called).name();
        };
        List<MySqlFingerprint.Era> eras = stored(today);
        boolean tracked = lost == Integer.MAX_VALUE;
        if (before.departed() || (tracked && !explains(now))) {
            // Nothing tells when it got its present shape.
            eras.add(MySqlFingerprint.Era.unknown(at, now.name()));
            return eras;
        }
        List<String> oldKey = before.table().key().stream()
                .map(column -> today.apply(original.get(before.table().indexOf(column))))
                .toList();
        for (int i = 0; i < steps.size() && i <= lost; i++) {
            boolean otherKey = !oldKey.isEmpty() && !oldKey.equals(now.key()) && i <= turns.key();
            eras.add(era(
                    i,
                    steps.get(i),
                    today,
                    column -> tracked && last.contains(column) ? now.column(column.name) : null,
                    otherKey ? oldKey : null,
                    hadOtherActions(i, sameActions)));
        }
        if (!tracked) {
            eras.add(MySqlFingerprint.Era.unknown(turns.settled(), now.name()));
        }
        eras.add(new MySqlFingerprint.Era(
                at, now.name(), now.columns(), now.columnNames(), Map.of(), null, !sameActions && steps.isEmpty()));
        return eras;
    }

    /**
     * The eras of a departed table up to a position, in terms of its stored definition. Those after it lost its name
     * are unknown, since the rules for another name may hide more.
     *
     * @param present what the catalog has under that name
     */
    List<MySqlFingerprint.Era> ofDeparted(@Nullable TableDefinition present, BinlogPosition at) {
        Function<TrackedColumn, String> stored = column -> column.origin == null ? "" : column.origin.name();
        List<MySqlFingerprint.Era> eras = stored(stored);
        int end = Math.min(turns.lost(), turns.left());
        if (end == Integer.MAX_VALUE && (present == null || !explains(present))) {
            return eras;
        }
        List<Lineage.Step> all = new ArrayList<>(steps);
        if (name != null) {
            all.add(new Lineage.Step(at, name, last));
        }
        for (int i = 0; i < all.size(); i++) {
            boolean otherActions = i <= turns.outsider() || turns.actions().lower(i) != null;
            eras.add(
                    i > Math.min(end, turns.key())
                            ? MySqlFingerprint.Era.unknown(
                                    all.get(i).until(), all.get(i).name())
                            : era(i, all.get(i), stored, column -> null, null, otherActions));
        }
        return eras;
    }

    /** The eras that were stored, and an unknown one for the time before them. */
    private List<MySqlFingerprint.Era> stored(Function<TrackedColumn, String> today) {
        UnaryOperator<String> byName = column -> before.table().indexOf(column) < 0
                ? ""
                : today.apply(original.get(before.table().indexOf(column)));
        List<MySqlFingerprint.Era> eras = new ArrayList<>();
        before.eras().forEach(era -> eras.add(era.followedBy(byName, Map.of())));
        int beforeSince = (int) eras.stream()
                .filter(era -> !era.until().isAfter(before.since()))
                .count();
        eras.add(
                beforeSince,
                MySqlFingerprint.Era.unknown(before.since(), before.table().name()));
        return eras;
    }

    private MySqlFingerprint.Era era(
            int number,
            Lineage.Step step,
            Function<TrackedColumn, String> today,
            Function<TrackedColumn, @Nullable ColumnDefinition> lastDefinition,
            @Nullable List<String> key,
            boolean otherActions) {
        List<ColumnDefinition> definitions = new ArrayList<>();
        List<String> becomes = new ArrayList<>();
        for (TrackedColumn column : step.columns()) {
            // Of two columns that end up under one name, the one that had it first holds that time's values.
            String becomesName = becomes.contains(today.apply(column)) ? "" : today.apply(column);
            Optional<ColumnDefinition> definition = column.definitionBefore(number, lastDefinition.apply(column));
            if (definition.isEmpty() && !becomesName.isEmpty()) {
                return MySqlFingerprint.Era.unknown(step.until(), step.name());
            }
            definitions.add(definition.orElse(ColumnDefinition.unknown(column.name)));
            becomes.add(becomesName);
        }
        return new MySqlFingerprint.Era(step.until(), step.name(), definitions, becomes, Map.of(), key, otherActions);
    }

    /** Foreign keys that were dropped and made again in the same way differed only in between. */
    private boolean hadOtherActions(int step, boolean sameActions) {
        boolean changesLater = turns.actions().ceiling(step) != null;
        return step <= turns.outsider()
                || (sameActions
                        ? changesLater && turns.actions().lower(step) != null
                        : changesLater || turns.actions().isEmpty());
    }

    /** Whether the statements account for every column of a definition, and for every type that differs from the stored one. */
    private boolean explains(TableDefinition now) {
        return last.size() == now.columns().size()
                && IntStream.range(0, last.size()).allMatch(i -> {
                    TrackedColumn column = last.get(i);
                    ColumnDefinition today = now.columns().get(i);
                    return now.indexOf(column.name) == i
                            && (column.origin == null
                                    || column.lastRedefined >= 0
                                    || (column.origin.type().equals(today.type())
                                            && column.origin.charset().equals(today.charset())));
                });
    }
}
