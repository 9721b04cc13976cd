package io.copysync.filter;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.source.RowFunction;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs a program's functions on the rows of one table, and checks what they return. */
final class TableFunctions {
    private final Table table;
    private final List<RowFunction> functions;
    private final int[] key;

    /** For rows that have these of the source's columns. */
    TableFunctions(Table source, List<String> columns, List<String> key, List<RowFunction> functions) {
        this.table = new Table(
                source.name(),
                source.columns().stream()
                        .filter(column -> columns.contains(column.name()))
                        .toList(),
                key,
                source.types());
        this.functions = functions;
        this.key = table.keyIndexes();
    }

    /** Returns null for a row that is dropped. */
    @Nullable
    Row apply(Row given) {
        Row row = given;
        for (int i = 0; row != null && i < functions.size(); i++) {
            try {
                row = functions.get(i).apply(table, row);
            } catch (RuntimeException e) {
                // Its message may quote a masked value, so only the cause has it.
                throw new NeedsAttentionException(
                                "The program's function for " + table.name() + " failed with "
                                        + e.getClass().getName() + ".",
                                e)
                        .inRowOf(table.name());
            }
        }
        if (row != null && !keepsShape(given, row)) {
            throw new NeedsAttentionException("The program's function for " + table.name() + " must return a row with"
                            + " the columns " + table.columnNames() + ", and must not change its key or omit a value.")
                    .inRowOf(table.name());
        }
        return row;
    }

    private boolean keepsShape(Row given, Row row) {
        return row.size() == given.size()
                && (row.isWhole() || !given.isWhole())
                && IntStream.of(key).allMatch(column -> Objects.deepEquals(given.get(column), row.get(column)));
    }
}
