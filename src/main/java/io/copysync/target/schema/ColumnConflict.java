package io.copysync.target.schema;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import java.util.Arrays;
import java.util.List;

/**
 * The cause of a stop for columns that cannot take the source's values. Its fix discards only what the next copy restores,
 * so whoever owns the columns may run it.
 */
public final class ColumnConflict extends Exception {
    private static final long serialVersionUID = 1L;

    private final long table;
    private final int[] columns;
    private final String fix;

    private ColumnConflict(long table, int[] columns, String fix) {
        super(null, null, false, false);
        this.table = table;
        this.columns = columns;
        this.fix = fix;
    }

    /** Returns the stop. It has no cause if the table holds values that no copy restores. */
    static NeedsAttentionException refusal(
            String message, Table wanted, TargetTable found, List<TargetTable.Attribute> columns, String fix) {
        int[] numbers = columns.stream().mapToInt(TargetTable.Attribute::number).toArray();
        return KeptValues.areIn(wanted)
                ? new NeedsAttentionException(message + fix)
                : new NeedsAttentionException(message + fix, new ColumnConflict(found.oid(), numbers, fix));
    }

    /** The table's OID, which unlike its name holds whether or not a rename was rolled back. */
    public long table() {
        return table;
    }

    /** The {@code attnum} of each column that the fix alters or drops. */
    public List<Integer> columns() {
        return Arrays.stream(columns).boxed().toList();
    }

    public String fix() {
        return fix;
    }

    /** This conflict with statements before and after its fix. */
    public ColumnConflict between(String before, String after) {
        return new ColumnConflict(table, columns, String.join(" ", before, fix, after));
    }
}
