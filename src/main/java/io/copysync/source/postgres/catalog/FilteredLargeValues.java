package io.copysync.source.postgres.catalog;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * Foresees the tables that a filter would have copied again and again. An update omits the large values that it leaves
 * alone, so the log lacks a part of each such row that begins to pass.
 */
final class FilteredLargeValues {
    /** Statistics tell which tables have large values, since asking for a size would wait for a table's lock. */
    private static final String QUERY = """
            SELECT rn.nspname, r.relname,
              string_agg(format('ALTER TABLE %I.%I REPLICA IDENTITY FULL;', n.nspname, c.relname), ' ' ORDER BY c.oid),
              ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT EXISTS (
                SELECT 1 FROM pg_index WHERE indrelid = r.oid AND indisprimary AND attnum = ANY (indkey))) AS outside_key
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_class toast ON toast.oid = c.reltoastrelid
            JOIN pg_class r ON r.oid = CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE c.oid END
            JOIN pg_namespace rn ON rn.oid = r.relnamespace
            WHERE c.oid >= 16384 AND c.relkind = 'r' AND c.relpersistence = 'p' AND c.relreplident <> 'f'
            GROUP BY r.oid, 1, 2 HAVING bool_or(toast.relpages > 0 OR pg_stat_get_tuples_inserted(toast.oid) > 0)
            ORDER BY 1, 2""";

    private record Found(TableName table, String fix, List<String> columnsOutsideKey) {}

    private FilteredLargeValues() {}

    /** One warning for each such table. A filter that reads only the key is taken to keep its verdict on a row. */
    static List<Finding> list(Connection connection, Function<TableName, Set<String>> namesInFilter)
            throws SQLException {
        return Sql.list(connection, QUERY, FilteredLargeValues::found).stream()
                .filter(found -> !Collections.disjoint(namesInFilter.apply(found.table), found.columnsOutsideKey))
                .map(found -> Finding.warning(
                        found.table
                                + " has a filter, and large values that the log omits. Whenever an update makes such a row pass, the whole table is read again.",
                        "Run on the source:  " + found.fix))
                .toList();
    }

    private static Found found(ResultSet row) throws SQLException {
        return new Found(
                new TableName(row.getString(1), row.getString(2)), row.getString(3), Sql.texts(row, "outside_key"));
    }
}
