package io.copysync.cleanup;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import org.jspecify.annotations.Nullable;

/**
 * Something in the target that a sync has written and no longer feeds: a table, a column, an origin's rows, or a
 * column's values in an origin's rows.
 *
 * @param obstacle why it is not the sync's to remove, with the fix; null if {@code prune} removes it
 */
public record Leftover(
        TableName table,
        @Nullable String origin,
        @Nullable String column,
        @Nullable String obstacle) {

    public enum Kind {
        TABLE,
        COLUMN,
        ORIGIN,
        VALUES
    }

    public Kind kind() {
        if (origin == null) {
            return column == null ? Kind.TABLE : Kind.COLUMN;
        }
        return column == null ? Kind.ORIGIN : Kind.VALUES;
    }

    /** Its name for people, as the object of a sentence. */
    public String name() {
        return switch (kind()) {
            case TABLE -> "the table " + table;
            case COLUMN -> "the column " + table + "." + column;
            case ORIGIN -> "the rows of " + share();
            case VALUES -> "the values of " + column + " in " + share();
        };
    }

    TableShare share() {
        return new TableShare(table, origin);
    }

    /** This leftover for a person to remove, since {@code prune} must not. */
    Leftover leftAlone(String reason) {
        return new Leftover(table, origin, column, reason + " To remove it, run on the target:  " + removal("") + ";");
    }

    /**
     * The statement that removes it.
     *
     * @param alsoSet further assignments, each after a comma, for rows that lose a value
     */
    String removal(String alsoSet) {
        String quoted = Sql.quote(table);
        if (origin == null) {
            return column == null
                    ? "DROP TABLE " + quoted
                    : "ALTER TABLE " + quoted + " DROP COLUMN " + Sql.quote(column);
        }
        String rows = " WHERE _origin = " + Sql.literal(origin);
        // Unlike IS NOT NULL, this test also finds a composite value with a NULL in it.
        return column == null
                ? "DELETE FROM " + quoted + rows
                : "UPDATE %s SET %s = NULL%s%s AND %2$s::text IS NOT NULL"
                        .formatted(quoted, Sql.quote(column), alsoSet, rows);
    }
}
