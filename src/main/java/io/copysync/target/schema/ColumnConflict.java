package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.SqlErrors;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cause of a stop for columns that cannot take the source's values. Its fixes discard at most what the next copy restores,
 * so whoever has made the columns that they touch may run them.
 */
public final class ColumnConflict extends Exception {
    private static final long serialVersionUID = 1L;

    /**
     * What resolves the conflict of one column.
     *
     * @param table the table's OID, which unlike its name holds whether or not a rename was rolled back
     * @param columns the {@code attnum} of the column, and of the generated ones that read it
     * @param scripts any one of these will do. An earlier one keeps more values, but may fail on one
     * @param discards whether the table must be copied after them, which is so unless it has {@link KeptValues}
     */
    public record Fix(long table, List<Integer> columns, List<String> scripts, boolean discards) {}

    private final transient List<Fix> fixes;

    private ColumnConflict(List<Fix> fixes, @Nullable Throwable cause) {
        super(null, cause, false, false);
        this.fixes = fixes;
    }

    /** Returns a stop whose message ends with the scripts. */
    static NeedsAttentionException refusal(
            String problem, Table wanted, TargetTable found, TargetTable.Attribute column, List<String> scripts) {
        String message = problem
                + String.join(
                        "\nIf a value does not convert, run this instead. Only a live sync copies the values again:  ",
                        scripts);
        List<Integer> touched = Stream.concat(Stream.of(column), found.readersOf(column).stream())
                .map(TargetTable.Attribute::number)
                .toList();
        Fix fix = new Fix(found.oid(), touched, scripts, !KeptValues.areIn(wanted));
        return new NeedsAttentionException(message, new ColumnConflict(List.of(fix), null));
    }

    /**
     * Returns the stop for a change that fails on a row of the target. The source may have removed or corrected that row just
     * before its own change. A copy must be able to restore all of the table's rows.
     */
    public static NeedsAttentionException ofOldRows(TargetTable found, SQLException failure) {
        String script = "DELETE FROM " + found.only() + ";";
        List<Integer> any = found.attributes().values().stream()
                .limit(1)
                .map(TargetTable.Attribute::number)
                .toList();
        return new NeedsAttentionException(
                onOldRows(found, failure) + "Remove them, and they are copied again.\nRun on the target:  " + script,
                new ColumnConflict(List.of(new Fix(found.oid(), any, List.of(script), true)), failure));
    }

    /** Returns the stop for such a change where no copy restores the rows. It has no fix that a program may run. */
    public static NeedsAttentionException ofKeptRows(TargetTable found, TableName source, SQLException failure) {
        return new NeedsAttentionException(
                onOldRows(found, failure)
                        + "No copy restores those. Correct them there, or leave the column out with table.%s.exclude-columns."
                                .formatted(source),
                failure);
    }

    private static String onOldRows(TargetTable found, SQLException failure) {
        return "The source's change to " + found.name() + " fails on the target's older rows: "
                + SqlErrors.describe(failure) + "\n";
    }

    public static Optional<ColumnConflict> in(Throwable stop) {
        return stop.getCause() instanceof ColumnConflict conflict ? Optional.of(conflict) : Optional.empty();
    }

    /** Joins stops that have such a cause. The message stays that of the first. */
    static NeedsAttentionException join(List<NeedsAttentionException> stops) {
        return new NeedsAttentionException(String.valueOf(stops.get(0).getMessage()), ofAll(stops));
    }

    /** Joins such stops and adds the further fixes to the message, so that a change of many columns stops a live sync only once. */
    public static NeedsAttentionException joinWithAllFixes(List<NeedsAttentionException> stops) {
        ColumnConflict all = ofAll(stops);
        return new NeedsAttentionException(stops.get(0).getMessage() + all.furtherFixes(), all);
    }

    private static ColumnConflict ofAll(List<NeedsAttentionException> stops) {
        List<ColumnConflict> each =
                stops.stream().map(stop -> in(stop).orElseThrow()).toList();
        return new ColumnConflict(
                each.stream().flatMap(conflict -> conflict.fixes.stream()).toList(),
                each.get(0).getCause());
    }

    /** The first is for the column that the stop's message names. */
    public List<Fix> fixes() {
        return fixes;
    }

    /** Whether one of its fixes may discard values. */
    public boolean discards() {
        return fixes.stream().anyMatch(Fix::discards);
    }

    private String furtherFixes() {
        return fixes.size() == 1
                ? ""
                : fixes.stream()
                        .skip(1)
                        .map(fix -> fix.scripts.get(0))
                        .collect(joining(
                                "\n  ",
                                "\n\nFurther columns cannot take the source's values either."
                                        + (discards()
                                                ? " Unless rows are kept, they are converted or emptied, and then copied again."
                                                : "")
                                        + "\nRun on the target too:\n  ",
                                ""));
    }

    /** This conflict with statements before and after each script. */
    public ColumnConflict between(String before, String after) {
        return new ColumnConflict(
                fixes.stream()
                        .map(fix -> new Fix(
                                fix.table,
                                fix.columns,
                                fix.scripts.stream()
                                        .map(script -> String.join(" ", before, script, after)
                                                .strip())
                                        .toList(),
                                fix.discards))
                        .toList(),
                getCause());
    }
}
