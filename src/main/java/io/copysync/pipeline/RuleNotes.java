package io.copysync.pipeline;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.shape.AppliedRules;
import io.copysync.shape.Conditions;
import io.copysync.shape.ReadyTypes;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.shape.mask.Mask;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Stores the name and type that a rule has given each column of a log or job, and stops if they change. Such a source
 * cannot be copied again, so the older rows would stay as the older rule made them.
 */
final class RuleNotes {
    private static final String NAME = "column-name/";
    private static final String TYPE = "column-type/";

    private static final String WHERE = "table-where/";

    private final ShapeRules rules;
    private final BiConsumer<String, @Nullable String> remember;
    private final ReadyTypes target;
    private final Map<String, String> stored = new HashMap<>();

    RuleNotes(
            ShapeRules rules,
            Map<String, String> notes,
            BiConsumer<String, @Nullable String> remember,
            ReadyTypes target) {
        this.rules = rules;
        this.remember = remember;
        this.target = target;
        stored.putAll(notes);
        stored.keySet().removeIf(key -> !key.startsWith(NAME) && !key.startsWith(TYPE) && !key.startsWith(WHERE));
    }

    /** Call it before the target is made to fit the plan. */
    void admit(TablePlan plan) {
        AppliedRules applied = plan.rules();
        if (stored.isEmpty() && applied.equals(AppliedRules.NONE)) {
            return;
        }
        boolean filtered = !applied.conditions().isEmpty();
        String rows = filtered ? Conditions.digest(String.join(" and ", plan.conditions())) : "all rows";
        follow(plan, "*", WHERE + Sql.quote(plan.source().name()), rows, filtered);
        for (String source : plan.source().columnNames()) {
            Optional<Column> column = plan.targetColumn(source);
            if (column.isEmpty()) {
                continue;
            }
            String name = column.get().name();
            String place = Sql.quote(plan.source().name()) + "." + Sql.quote(source);
            boolean renamed = applied.origins().containsKey(name);
            if (renamed && !stored.containsKey(NAME + place)) {
                refuseSecondColumn(plan, source, name);
            }
            follow(plan, source, NAME + place, name, renamed);
            String type = applied.conversions().getOrDefault(name, column.get().type());
            if (Mask.isLabel(type) || Mask.isLabel(stored.get(TYPE + place))) {
                // The writer applies a changed mask to the older rows.
                note(TYPE + place, plan.converts(source) ? type : null);
            } else {
                follow(plan, source, TYPE + place, type, plan.converts(source));
            }
        }
    }

    private void follow(TablePlan plan, String source, String key, String now, boolean ruled) {
        String before = stored.get(key);
        if (before == null ? !ruled : before.equals(now)) {
            return;
        }
        TableName table = plan.target().name();
        // The stored rules have decided already whether a filter or a mask may go. Clear keys would not join hashed
        // ones.
        boolean givenUp = !ruled
                && before != null
                && (key.startsWith(WHERE)
                        || (before.startsWith("mask ")
                                && plan.targetColumn(source)
                                        .filter(column -> !plan.target().key().contains(column.name()))
                                        .isPresent()));
        if (before != null && !givenUp && !target.of(table).isEmpty()) {
            String change = key.startsWith(WHERE)
                    ? "%s was written to %s under another filter."
                            .formatted(plan.source().name(), table)
                    : "%s.%s was written to %s as %s, and the rules now say %s."
                            .formatted(plan.source().name(), source, table, before, now);
            throw new NeedsAttentionException(
                    change + " Its older rows cannot be read again."
                            + "\nRestore the rule, or drop that table and start from the beginning under another name:  --set name=NAME");
        }
        note(key, ruled ? now : null);
    }

    private void note(String key, @Nullable String value) {
        if (!Objects.equals(stored.get(key), value)) {
            stored.compute(key, (same, old) -> value);
            remember.accept(key, value);
        }
    }

    /** A new rule would leave the older rows' values in a column of the old name. */
    private void refuseSecondColumn(TablePlan plan, String source, String name) {
        TableName table = plan.target().name();
        Set<String> present = target.of(table).keySet();
        String old = rules.column(source);
        if (present.contains(old) && !present.contains(name)) {
            throw new NeedsAttentionException(
                    "A rule renames %s.%s to %s, but %s still has it as %s.\nRun on the target:  ALTER TABLE %s RENAME COLUMN %s TO %s;"
                            .formatted(
                                    plan.source().name(),
                                    source,
                                    name,
                                    table,
                                    old,
                                    Sql.quote(table),
                                    Sql.quote(old),
                                    Sql.quote(name)));
        }
    }
}
