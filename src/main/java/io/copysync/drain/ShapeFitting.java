package io.copysync.drain;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.filter.StreamFilter;
import io.copysync.postgres.TypeWidths;
import io.copysync.shape.ConditionText;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.snapshot.TableBinding;
import io.copysync.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Decides how the rows of an earlier shape reach the target. They get today's names, so that today's rules apply to them as
 * to any row. The target's columns are never added or retyped for them.
 */
final class ShapeFitting {
    private final StreamFilter filter;
    private final ShapeRules rules;
    private final TablePlan plan;
    private final Table today;

    /** The target's columns and their rules, from when the table was last in step. */
    private final TableState.Shape former;

    private final Map<String, String> targetTypes;

    ShapeFitting(ShapeRules rules, StreamFilter filter, TableBinding table, Map<String, String> targetTypes) {
        this.rules = rules;
        this.filter = filter;
        this.plan = table.plan();
        this.today = plan.source();
        this.former = table.state().phase().unreadLog().orElseThrow().columns();
        this.targetTypes = targetTypes;
    }

    /** A conversion counts too, since the stored rules do not tell it from a mask. */
    boolean hides(String column) {
        return !rules.includes(today.name(), column)
                || rules.masks().masks(today.name(), column)
                || former.excluded().contains(rules.column(column))
                || former.applied().conversions().containsKey(formerName(column));
    }

    FittedShape fit(Table logged) {
        List<Column> columns = new ArrayList<>();
        List<Integer> places = new ArrayList<>();
        List<Integer> asText = new ArrayList<>();
        String doubt = null;
        for (int i = 0; i < logged.columns().size(); i++) {
            Column column = logged.columns().get(i);
            Column now = i < today.columns().size() ? today.columns().get(i) : null;
            if (now == null && !wasSyncedAlike(column)) {
                continue;
            }
            if ((now == null || !now.type().equals(column.type())) && !targetHolds(column)) {
                // A wider type's text means the same in a narrower one, which rejects what it cannot hold.
                if (now == null || !TypeWidths.holds(column.type(), now.type())) {
                    doubt = "some values of " + column.name() + " were logged as " + column.type()
                            + ", which the target's column is not";
                }
                if (now == null) {
                    continue;
                }
                asText.add(columns.size());
                column = now;
            }
            columns.add(column);
            places.add(i);
        }
        if (!columns.stream().map(Column::name).toList().containsAll(logged.key())) {
            return FittedShape.refused("some of its logged rows have a key that is no longer synced");
        }
        Table fitted = new Table(today.name(), columns, logged.key(), today.types());
        if (planOf(fitted).isEmpty() || !filter.accepts(fitted)) {
            return FittedShape.refused("its rules do not fit the shape that some of its logged rows have");
        }
        List<String> inputs = ConditionText.allOf(plan.conditions()).columnsOf(today).stream()
                .map(Column::name)
                .toList();
        boolean sameFilter =
                plan.rules().conditions().equals(former.applied().conditions()) && !filter.hasFunctions(today.name());
        return new FittedShape(
                fitted,
                places,
                asText,
                new FittedShape.Filter(
                        where(inputs::contains), update -> sameFilter && StreamFilter.keepsVerdict(plan, update)),
                where(this::isNew),
                doubt);
    }

    /** A dropped column's values pass only under the very rule that they had, since its rule may have been removed with it. */
    private boolean wasSyncedAlike(Column dropped) {
        Optional<TablePlan> with = planWith(dropped);
        return with.flatMap(found -> found.targetColumn(dropped.name()))
                .map(Column::name)
                .filter(name -> former.all().contains(name) && name.equals(formerName(dropped.name())))
                .filter(name -> with.orElseThrow().rules().convertsAlike(name, former.applied()))
                .isPresent();
    }

    private boolean targetHolds(Column logged) {
        return planWith(logged)
                .filter(with -> with.targetColumn(logged.name())
                        .map(column -> targetTypes.containsKey(column.name())
                                && TypeWidths.fits(targetTypes.get(column.name()), column))
                        .orElse(true))
                .isPresent();
    }

    /** The plan for today's table with one column replaced or added. */
    private Optional<TablePlan> planWith(Column column) {
        List<Column> columns = new ArrayList<>(today.columns());
        columns.removeIf(other -> other.name().equals(column.name()));
        columns.add(column);
        return planOf(new Table(today.name(), columns, today.key(), today.types()));
    }

    private Optional<TablePlan> planOf(Table table) {
        try {
            return Optional.of(rules.map(table, name -> targetTypes));
        } catch (SettingsException | NeedsAttentionException refused) {
            return Optional.empty();
        }
    }

    private boolean isNew(String column) {
        return plan.targetColumn(column)
                .map(synced -> !former.all().contains(synced.name()))
                .orElse(!former.excluded().contains(rules.column(column))
                        && !former.all().contains(formerName(column)));
    }

    /** The name that a source's column had in the target. */
    private String formerName(String column) {
        return former.applied().origins().entrySet().stream()
                .filter(renamed -> renamed.getValue().equals(column))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(rules.column(column));
    }

    /** The places of those of today's columns whose names pass a test. */
    private List<Integer> where(Predicate<String> test) {
        return IntStream.range(0, today.columns().size())
                .filter(i -> test.test(today.columns().get(i).name()))
                .boxed()
                .toList();
    }
}
