package io.copysync.pipeline.overlap;

import io.copysync.event.Row;
import io.copysync.event.Table;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Hashes some columns of a table's rows, so that rows with equal values there have one hash. It leaves out the columns
 * whose equal values may be spelled differently, which only makes more rows look alike.
 */
final class RowHash {
    /** Multiplying by the golden ratio spreads keys that count up in any step. */
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    private final int[] columns;
    private final ValueHash[] hashes;
    private final long seed;

    /** Takes a seed that tells this list of columns from the table's others. */
    RowHash(Table table, List<String> names, int seed) {
        this.columns = IntStream.range(0, table.columns().size())
                .filter(i -> names.contains(table.columns().get(i).name())
                        && ValueHash.forType(table.columns().get(i).type()).isPresent())
                .toArray();
        this.hashes = IntStream.of(columns)
                .mapToObj(i -> ValueHash.forType(table.columns().get(i).type()).orElseThrow())
                .toArray(ValueHash[]::new);
        this.seed = (seed + 1) * SPREAD;
    }

    /** Takes a value that the row omits from its older image. */
    long of(Row row, Row older) {
        long hash = seed;
        for (int i = 0; i < columns.length; i++) {
            Object value = row.get(columns[i]);
            value = value == Row.UNCHANGED ? older.get(columns[i]) : value;
            hash = (hash + (value == null || value == Row.UNCHANGED ? 0 : hashes[i].of(value))) * SPREAD;
        }
        return hash;
    }

    /** Whether the row has a value for each column. NULLs never collide, and an omitted value is not a new one. */
    boolean isGivenIn(Row row) {
        for (int column : columns) {
            Object value = row.get(column);
            if (value == null || value == Row.UNCHANGED) {
                return false;
            }
        }
        return true;
    }
}
