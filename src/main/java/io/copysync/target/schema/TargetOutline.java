package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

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

    private static final String COLUMNS = """
            SELECT c.oid, nspname, relname, attname, format_type(atttypid, atttypmod)
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
            WHERE c.oid = ANY (?::oid[])""";

    private record Present(long oid, TableName table, String column, String type) {}

    private final String hasChanged;

    private TargetOutline(String hasChanged) {
        this.hasChanged = hasChanged;
    }

    /** Takes the tables as they were read earlier. One that has been altered since then counts as changed from the start. */
    public static TargetOutline read(Connection connection, List<TargetTable> tables) throws SQLException {
        String oids = tables.stream().map(table -> Long.toString(table.oid())).collect(joining(",", "{", "}"));
        String digest = DIGEST.formatted(oids);
        String differs = digest + " <> " + Sql.literal(Sql.text(connection, "SELECT " + digest));
        Set<Present> now = new HashSet<>(Sql.list(
                connection,
                COLUMNS,
                row -> new Present(
                        row.getLong(1),
                        new TableName(row.getString(2), row.getString(3)),
                        row.getString(4),
                        row.getString(5)),
                oids));
        boolean asRead = tables.stream()
                .flatMap(table -> table.attributes().values().stream()
                        .map(column -> new Present(table.oid(), table.name(), column.name(), column.type())))
                .allMatch(now::contains);
        return new TargetOutline(asRead ? differs : "true");
    }

    /** A SQL condition that holds once a table is no longer as it was. It works under any search path. */
    public String hasChanged() {
        return hasChanged;
    }
}
