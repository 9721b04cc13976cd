package io.copysync.source.postgres.catalog;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.live.Outline;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lists all the source's tables with their partitions and the tables that they inherit from. It takes no lock. */
public final class OutlineReader {
    private static final String QUERY = """
        WITH RECURSIVE line (child, ancestor) AS (
          SELECT inhrelid, inhparent FROM pg_inherits
          UNION SELECT line.child, i.inhparent FROM line JOIN pg_inherits i ON i.inhrelid = line.ancestor),
        above AS (SELECT child, array_agg(ancestor::text) AS ids FROM line GROUP BY child),
        below AS (SELECT ancestor, array_agg(child::text) AS ids FROM line GROUP BY ancestor)
        SELECT c.oid, n.nspname, c.relname,
          ARRAY(SELECT attname::text FROM pg_attribute
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
          coalesce(CASE WHEN c.relkind = 'p' THEN below.ids END, '{}') AS partitions, coalesce(above.ids, '{}') AS ancestors
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
          LEFT JOIN above ON above.child = c.oid LEFT JOIN below ON below.ancestor = c.oid
        WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't' AND c.oid >= 16384
          AND n.nspname !~ '^(pg_|information_schema$|copysync$)'
        ORDER BY n.nspname, c.relname""";

    private OutlineReader() {}

    public static List<Outline> read(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                QUERY,
                row -> new Outline(
                        row.getString("oid"),
                        new TableName(row.getString("nspname"), row.getString("relname")),
                        Sql.texts(row, "columns"),
                        Map.of(),
                        Map.of(),
                        Set.copyOf(Sql.texts(row, "partitions")),
                        Set.copyOf(Sql.texts(row, "ancestors")),
                        Set.of()));
    }
}
