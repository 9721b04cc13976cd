package io.copysync.target.schema;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The cause of a stop for a column that cannot take the source's values. Its fixes discard only what the next copy restores,
 * so whoever has made the columns that they touch may run them.
 */
public final class ColumnConflict extends Exception {
    private static final long serialVersionUID = 1L;

    private final long table;
    private final ArrayList<Integer> columns;
    private final ArrayList<String> fixes;

    private ColumnConflict(long table, List<Integer> columns, List<String> fixes) {
        super(null, null, false, false);
        this.table = table;
        this.columns = new ArrayList<>(columns);
        this.fixes = new ArrayList<>(fixes);
    }

    /** Returns a stop whose message ends with the fixes. It has no cause if the table holds values that no copy restores. */
    static NeedsAttentionException refusal(
            String problem, Table wanted, TargetTable found, TargetTable.Attribute column, List<String> fixes) {
        String message = problem
                + String.join(
                        "\nIf a value does not convert, run this instead. Only a live sync copies the values again:  ",
                        fixes);
        List<Integer> touched = Stream.concat(Stream.of(column), found.readersOf(column).stream())
                .map(TargetTable.Attribute::number)
                .toList();
        return KeptValues.areIn(wanted)
                ? new NeedsAttentionException(message)
                : new NeedsAttentionException(message, new ColumnConflict(found.oid(), touched, fixes));
    }

    /** The table's OID, which unlike its name holds whether or not a rename was rolled back. */
    public long table() {
        return table;
    }

    /** The {@code attnum} of the column, and of the generated ones that read it. */
    public List<Integer> columns() {
        return List.copyOf(columns);
    }

    /** Any one of these resolves the conflict. An earlier one keeps more values, but may fail on one. */
    public List<String> fixes() {
        return List.copyOf(fixes);
    }

    /** This conflict with statements before and after each fix. */
    public ColumnConflict between(String before, String after) {
        return new ColumnConflict(
                table,
                columns,
                fixes.stream().map(fix -> String.join(" ", before, fix, after)).toList());
    }
}
