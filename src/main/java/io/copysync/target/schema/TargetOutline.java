package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The names and columns of some of the target's tables at one moment. Statements name tables and columns, so they would go on
 * working after someone has replaced or narrowed one.
 */
public final class TargetOutline {
    private static final String DIGEST = """
            (SELECT coalesce(pg_catalog.md5(pg_catalog.string_agg(
                pg_catalog.concat_ws(' ', c.oid, relnamespace, relname, relpersistence, attname, atttypid, atttypmod, attcollation),
                ',' ORDER BY c.oid, attnum)), '')
              FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0
              WHERE c.oid = ANY ('%s'::pg_catalog.oid[]))""";

    private final String hasChanged;

    private TargetOutline(String hasChanged) {
        this.hasChanged = hasChanged;
    }

    public static TargetOutline read(Connection connection, List<TargetTable> tables) throws SQLException {
        String digest = DIGEST.formatted(
                tables.stream().map(table -> Long.toString(table.oid())).collect(joining(",", "{", "}")));
        return new TargetOutline(digest + " <> " + Sql.literal(Sql.text(connection, "SELECT " + digest)));
    }

    /** A SQL condition that holds once a table is no longer as it was. It works under any search path. */
    public String hasChanged() {
        return hasChanged;
    }
}
