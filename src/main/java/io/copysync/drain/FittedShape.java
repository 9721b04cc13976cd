package io.copysync.drain;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.TextForms;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns the changes of one logged shape into those of the table that {@link ShapeFitting} has chosen for it. */
final class FittedShape {
    /**
     * What the table's filter needs of a row.
     *
     * @param inputs the places of the columns that it reads
     * @param keepsVerdict whether an update can do without their values
     */
    record Filter(List<Integer> inputs, Predicate<Change> keepsVerdict) {}

    private final int[] places;
    private final List<Integer> asText;
    private final Filter filter;
    private final List<Integer> newColumns;
    private final @Nullable String doubt;

    /** Null if the rows cannot be applied at all. */
    private @Nullable Table table;

    /**
     * Takes lists of places among the table's columns.
     *
     * @param places where each column stands in the logged rows
     * @param asText the columns whose values the target must read in another type than they were logged with
     * @param newColumns those that the table did not have when it was last in step
     * @param doubt why the rows are not all that the source had, if they are not
     */
    FittedShape(
            @Nullable Table table,
            List<Integer> places,
            List<Integer> asText,
            Filter filter,
            List<Integer> newColumns,
            @Nullable String doubt) {
        this.table = table;
        this.places = places.stream().mapToInt(Integer::intValue).toArray();
        this.asText = asText;
        this.filter = filter;
        this.newColumns = newColumns;
        this.doubt = doubt;
    }

    static FittedShape refused(String why) {
        return new FittedShape(null, List.of(), List.of(), new Filter(List.of(), change -> false), List.of(), why);
    }

    /** Empty if the change must be skipped. {@code missed} is told of that, and of a change that may not be exact. */
    Optional<Change> adapt(Change change, Consumer<String> missed) {
        if (doubt != null) {
            missed.accept(doubt);
        }
        if (table == null) {
            return Optional.empty();
        }
        if (change instanceof Change.Delete delete) {
            return Optional.of(new Change.Delete(table, adapt(delete.before())));
        }
        if (change instanceof Change.Insert insert) {
            Row row = adapt(insert.row());
            return canBeJudged(row, missed) ? Optional.of(new Change.Insert(holding(row), row)) : Optional.empty();
        }
        if (change instanceof Change.Update update) {
            Row before = update.before() == null ? null : adapt(update.before());
            Row after = adapt(update.after());
            if (newColumns.stream().anyMatch(column -> after.get(column) == Row.UNCHANGED)) {
                missed.accept("an update omits the large value of a column that is new in the target");
            }
            return filter.keepsVerdict().test(update) || canBeJudged(after, missed)
                    ? Optional.of(new Change.Update(holding(after), before, after))
                    : Optional.empty();
        }
        return Optional.of(new Change.Truncate(table));
    }

    /** A filter must not let a row through on a value that the log lacks. A NULL in a new column may stand for such a value. */
    private boolean canBeJudged(Row row, Consumer<String> missed) {
        boolean lacksInput = filter.inputs().stream()
                .anyMatch(column ->
                        row.get(column) == Row.UNCHANGED || (row.get(column) == null && newColumns.contains(column)));
        if (lacksInput) {
            missed.accept("a logged row lacks a value that its filter reads");
        }
        return !lacksInput;
    }

    /** From a row with a NULL on, the table lets that column be NULL, as the source's did at the time. */
    private Table holding(Row row) {
        Table shape = requireNonNull(table);
        for (int i = 0; i < places.length; i++) {
            Column column = shape.columns().get(i);
            if (!column.nullable() && column.generation() == null && row.get(i) == null) {
                List<Column> columns = new ArrayList<>(shape.columns());
                columns.set(
                        i,
                        new Column(
                                column.name(),
                                column.type(),
                                true,
                                null,
                                column.fill(),
                                column.standIn(),
                                column.collation(),
                                column.sourceType()));
                shape = new Table(shape.name(), columns, shape.key(), shape.types());
            }
        }
        table = shape;
        return shape;
    }

    private Row adapt(Row logged) {
        @Nullable Object[] values = logged.select(places).values();
        for (int column : asText) {
            Object value = values[column];
            values[column] = value == null || value == Row.UNCHANGED ? value : TextForms.of(value);
        }
        return Row.of(values);
    }
}
