package io.copysync.target.schema;

import io.copysync.event.Column;
import io.copysync.origin.Tenancy;
import io.copysync.shape.AppliedRules;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.state.TableState;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;

/** Compares the rules under which a table's rows were written with those that hold now. */
public final class RuleChange {
    private final ShapeRules rules;
    private final TablePlan plan;
    private final AppliedRules now;

    /** The columns that have been renamed in the target to follow a rule, by their new names. */
    private final Set<String> moved = new HashSet<>();

    public RuleChange(ShapeRules rules, TablePlan plan) {
        this.rules = rules;
        this.plan = plan;
        this.now = plan.rules();
    }

    /**
     * Returns the stored shape under the free names that rules have given its columns.
     *
     * @param rename is asked for each, and tells whether the target's column takes the new name
     */
    TableState.Shape renameColumns(TableState.Shape stored, BiPredicate<String, String> rename) {
        TableState.Shape old = stored;
        for (Map.Entry<String, String> move : moves(stored).entrySet()) {
            if (rename.test(move.getKey(), move.getValue())) {
                old = old.renaming(move.getKey(), move.getValue());
                moved.add(move.getValue());
            }
        }
        return old;
    }

    /** Why the changed rules would have the table copied. It changes nothing, and expects each renamed column to be moved. */
    public Optional<String> foreseeCopy(TableState.Shape stored) {
        TableState.Shape old = renameColumns(stored, (from, to) -> true);
        List<String> wanted = plan.target().columnNames();
        return whyCopy(old)
                .or(() -> stored.excluded().stream()
                        .filter(wanted::contains)
                        .findFirst()
                        .map(column -> "its column " + column + " is no longer excluded"))
                .or(() -> plan.target().keeping().columns().stream()
                        .filter(added -> !stored.all().contains(added.name()))
                        .findFirst()
                        .map(added -> "its keep or timestamps rule has changed"));
    }

    /** The new name, by the old, of each column that a rule has given a free name. */
    private Map<String, String> moves(TableState.Shape stored) {
        Map<String, String> moves = new LinkedHashMap<>();
        if (stored.applied().origins().equals(now.origins())
                || !Tenancy.of(plan.target()).ownsTable()) {
            return moves;
        }
        for (String source : plan.source().columnNames()) {
            formerName(stored, source)
                    .filter(from -> !plan.target().columnNames().contains(from))
                    .ifPresent(from -> plan.targetColumn(source).ifPresent(to -> moves.put(from, to.name())));
        }
        return moves;
    }

    /** Why the rows in the target are not those that the rules would give now. */
    Optional<String> whyCopy(TableState.Shape old) {
        if (!old.applied().conditions().equals(now.conditions())) {
            return Optional.of("its filter has changed");
        }
        for (String source : old.applied().equals(AppliedRules.NONE) && now.equals(AppliedRules.NONE)
                ? Set.<String>of()
                : plan.source().columnNames()) {
            Optional<String> name = plan.targetColumn(source).map(Column::name);
            if (name.isPresent() && !keepsValues(old, source, name.get())) {
                return Optional.of("the rule for " + source + " has changed");
            }
        }
        return Optional.empty();
    }

    /** Explains, with the fix, that a column whose conversion has changed has a type that the rules no longer give it. */
    Optional<String> refusalOfOldTypes(TableState.Shape old, TargetTable present) {
        if (old.applied().conversions().equals(now.conversions())) {
            return Optional.empty();
        }
        return plan.source().columnNames().stream()
                .flatMap(source -> plan
                        .targetColumn(source)
                        .filter(column ->
                                old.all().contains(column.name()) && !now.convertsAlike(column.name(), old.applied()))
                        .flatMap(column -> ChosenTypes.refusal(
                                present,
                                column,
                                plan.converts(source),
                                plan.source().name() + "." + source,
                                KeptValues.areIn(plan.target())))
                        .stream())
                .findFirst();
    }

    private boolean keepsValues(TableState.Shape old, String source, String name) {
        if (!old.all().contains(name)) {
            // The column is new in the target, which is right only if it is new in the source too.
            return formerName(old, source).isEmpty() && !old.excluded().contains(rules.column(source));
        }
        boolean sameOrigin =
                Objects.equals(old.applied().origins().get(name), now.origins().get(name));
        return (sameOrigin || moved.contains(name)) && now.convertsAlike(name, old.applied());
    }

    /** Whether a column of the target gets its values as another one did. */
    boolean convertsAlike(String column, TableState.Shape old, String oldColumn) {
        return now.convertsAlike(column, old.applied().renaming(oldColumn, column));
    }

    /** The name that a source's column had in the target, if it was synced. */
    Optional<String> formerName(TableState.Shape old, String source) {
        Map<String, String> origins = old.applied().origins();
        return origins.keySet().stream()
                .filter(name -> source.equals(origins.get(name)))
                .findFirst()
                .or(() -> Optional.of(rules.column(source))
                        .filter(name -> old.all().contains(name) && !origins.containsKey(name)));
    }
}
