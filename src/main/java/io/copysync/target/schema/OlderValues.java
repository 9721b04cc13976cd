package io.copysync.target.schema;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Table;
import io.copysync.postgres.TypeWidths;
import io.copysync.state.TableState;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the old versions and kept deletes of a table get in the columns that are new to them, although the source had those
 * columns at the time: under another name, or left out by a rule. Such a column's default says nothing about these rows.
 *
 * @param columns all such columns
 * @param holders for some of them, the target's column that has their values. The others stay NULL
 */
public record OlderValues(List<String> columns, Map<String, String> holders) {
    public static final OlderValues NONE = new OlderValues(List.of(), Map.of());

    /** Finds them for a table that keeps its past. */
    static OlderValues plan(TableState before, SchemaPlanner.Surveyed now, List<ColumnMove> moves) {
        Table table = now.plan().target();
        if (!before.columns().keepsPast(table.keeping())) {
            return NONE;
        }
        if (!before.id().equals(now.source().id())) {
            // Nothing tells which of its columns the table had when it was last synced.
            return new OlderValues(table.columnNames(), Map.of());
        }
        Map<String, String> holders = new LinkedHashMap<>();
        for (ColumnMove move : moves) {
            if (move.holder() != null && move.carriesOver()) {
                holders.put(move.column(), move.holder());
            }
        }
        return new OlderValues(moves.stream().map(ColumnMove::column).toList(), holders);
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
