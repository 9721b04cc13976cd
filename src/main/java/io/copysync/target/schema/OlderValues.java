package io.copysync.target.schema;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Column;
import io.copysync.postgres.TypeWidths;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the old versions and kept deletes of a table get in the columns that are new to them, although the source had those
 * columns at the time: under another name, or left out by a rule. Such a column's default says nothing about these rows.
 *
 * @param columns all such columns
 * @param holders for some of them, the target's column that has their values. The others stay NULL
 */
public record OlderValues(List<String> columns, Map<String, String> holders) {
    public static final OlderValues NONE = new OlderValues(List.of(), Map.of());

    /**
     * Finds them for a table that keeps its past.
     *
     * @param renames those that the target follows, the new name by the old
     * @param renamed the target's table once they are made
     */
    static OlderValues plan(
            TableState before,
            SchemaPlanner.Surveyed now,
            RuleChange rules,
            Map<String, String> renames,
            TargetTable renamed) {
        TablePlan plan = now.plan();
        TableState.Shape stored = before.columns();
        if (!stored.keepsPast(plan.target().keeping())) {
            return NONE;
        }
        if (!before.id().equals(now.source().id())) {
            // Nothing tells which of its columns the table had when it was last synced.
            return new OlderValues(plan.target().columnNames(), Map.of());
        }
        List<String> columns = new ArrayList<>();
        Map<String, String> holders = new LinkedHashMap<>();
        for (Map.Entry<String, String> source : formerNames(now.source()).entrySet()) {
            String name = plan.targetColumn(source.getKey()).map(Column::name).orElse(null);
            Optional<String> former = rules.formerName(stored, source.getValue());
            Optional<String> holder =
                    former.map(old -> renames.getOrDefault(old, old)).filter(renamed.attributes()::containsKey);
            boolean existed =
                    former.isPresent() || stored.excluded().contains(now.rules().column(source.getValue()));
            if (name == null || !existed || holder.filter(name::equals).isPresent()) {
                continue;
            }
            columns.add(name);
            // Under another mask, the values could show what is to be hidden.
            if (holder.isPresent()
                    && !stored.all().contains(name)
                    && rules.convertsAlike(name, stored, former.orElseThrow())) {
                holders.put(name, holder.get());
            }
        }
        return new OlderValues(columns, holders);
    }

    /** The name that each column had in the source, by today's. One that has taken a renamed column's name is new. */
    private static Map<String, String> formerNames(SourceTable source) {
        Map<String, String> former = new LinkedHashMap<>();
        source.table().columnNames().stream()
                .filter(name -> !source.renamedColumns().containsKey(name))
                .forEach(name -> former.put(name, name));
        source.renamedColumns().forEach((from, to) -> former.put(to, from));
        return former;
    }

    /** The holders whose values their new columns can take, in the table as it has been fitted. */
    public Map<String, String> holdersIn(TargetTable fitted) {
        Map<String, String> usable = new LinkedHashMap<>(holders);
        usable.entrySet().removeIf(column -> {
            TargetTable.Attribute to = requireNonNull(fitted.attributes().get(column.getKey()));
            TargetTable.Attribute from = requireNonNull(fitted.attributes().get(column.getValue()));
            return to.generated() || !TypeWidths.holds(to.type(), from.type());
        });
        return usable;
    }
}
