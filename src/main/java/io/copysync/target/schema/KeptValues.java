package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Words the fixes for a table that holds values which no copy restores: old versions, kept deletes, or the rows of other
 * origins. No statement from here changes or removes a value.
 */
public final class KeptValues {
    private KeptValues() {}

    public static boolean areIn(Table table) {
        return table.keeping().keep().keepsPast() || !Tenancy.of(table).ownsTable();
    }

    /** The SQL that frees a table's name and keeps its rows, so that copysync creates the table anew. */
    public static String moveAside(TargetTable found) {
        return "ALTER TABLE %s RENAME TO %s;"
                .formatted(
                        Sql.quote(found.name()),
                        Sql.quote("old" + found.oid() + "_" + found.name().name()));
    }

    /** The stop for a table whose kept rows cannot take its new key. */
    public static NeedsAttentionException misfitKey(TargetTable found, String reason) {
        return new NeedsAttentionException(
                "The key of %s has changed, and the old versions or kept deletes in the target do not fit it: %s\nCorrect or delete those rows in the target. Or, to start a new table, move this one aside.\nRun on the target:  %s"
                        .formatted(found.name(), reason, moveAside(found)));
    }

    /** A type that holds every value of both types exactly. */
    public static String commonType(String one, String other) {
        return Stream.of(one, other, "numeric", "numeric[]", "text[]")
                .filter(type -> TypeWidths.holds(type, one) && TypeWidths.holds(type, other))
                .findFirst()
                .orElse("text");
    }

    /**
     * The SQL that frees a column's name, so that copysync can add the column anew. It drops the column if a copy restores
     * all rows, and otherwise keeps its values under another name.
     */
    public static String freeName(Table wanted, TargetTable found, TargetTable.Attribute column) {
        String alter = "ALTER TABLE " + Sql.quote(found.name()) + " ";
        String name = Sql.quote(column.name());
        if (!areIn(wanted)) {
            return freeReaders(wanted, found, column) + alter + "DROP COLUMN " + name + ";";
        }
        String unused = IntStream.iterate(1, number -> number + 1)
                .mapToObj(number -> "old" + number + "_" + column.name())
                .filter(candidate -> !found.attributes().containsKey(candidate))
                .findFirst()
                .orElseThrow();
        String alterColumn = Sql.alterColumn(found.name(), column.name());
        return (column.generated() ? alterColumn + "DROP EXPRESSION; " : "")
                + (column.notNull() ? alterColumn + "DROP NOT NULL; " : "")
                + alter + "RENAME COLUMN " + name + " TO " + Sql.quote(unused) + ";";
    }

    /** The SQL that frees the names of the generated columns which read this one. Each statement ends with a space. */
    static String freeReaders(Table wanted, TargetTable found, TargetTable.Attribute column) {
        return found.readersOf(column).stream()
                .map(reader -> freeName(wanted, found, reader) + " ")
                .collect(joining());
    }
}
