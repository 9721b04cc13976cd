package io.copysync.target.schema;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.target.schema.TargetCatalog.IndexStatus;
import io.copysync.target.schema.TargetCatalog.RestorableIndex;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Reads what the writer needs to know before it builds or drops an index. */
final class IndexQueries {
    /** Below this size, scanning a table costs less than keeping an index on it. */
    private static final long SMALL_TABLE_BYTES = 1 << 20;

    private static final String STATUS = """
            SELECT wanted.index_name,
              EXISTS (SELECT 1 FROM pg_catalog.pg_index i WHERE i.indexrelid = x.oid AND i.indrelid = c.oid AND i.indisvalid),
              x.oid IS NULL AND pg_catalog.pg_has_role(c.relowner, 'USAGE')
                AND pg_catalog.has_schema_privilege(c.relnamespace, 'CREATE') AND %s > ?
            FROM (SELECT pg_catalog.unnest(?::text[]) AS index_name, pg_catalog.unnest(?::text[]) AS table_name) AS wanted
            JOIN pg_catalog.pg_class c ON c.oid = wanted.table_name::regclass
            LEFT JOIN pg_catalog.pg_class x ON x.relnamespace = c.relnamespace AND x.relname = wanted.index_name::name""";

    private static final String OWN_SIZE = "pg_catalog.pg_relation_size(c.oid)";
    private static final String SIZE_WITH_PARTITIONS =
            "coalesce((SELECT sum(pg_catalog.pg_relation_size(relid)) FROM pg_catalog.pg_partition_tree(c.oid)), "
                    + OWN_SIZE + ")";

    /**
     * Lists the indexes that their definition restores completely, and none if a check's function could read the table or
     * an event trigger see the DDL. It leaves out those that call a user's function, which may need a search path that a
     * build does not have.
     */
    private static final String RESTORABLE = """
            SELECT CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', x.oid::regclass)
                ELSE format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', t.oid::regclass, k.conname) END,
              pg_get_indexdef(x.oid) || CASE WHEN k.oid IS NULL THEN ''
                ELSE format('; ALTER TABLE ONLY %s ADD CONSTRAINT %I %s USING INDEX %I', t.oid::regclass, k.conname,
                  CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, x.relname) END
            FROM pg_class t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid
            LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.conindid = x.oid AND k.contype IN ('p', 'u')
            WHERE t.oid = ?::regclass AND t.relkind = 'r' AND NOT t.relispartition AND NOT t.relhassubclass
              AND pg_has_role(t.relowner, 'USAGE') AND current_setting('default_tablespace') = ''
              AND NOT EXISTS (SELECT 1 FROM pg_event_trigger WHERE evtenabled <> 'D')
              AND NOT EXISTS (SELECT 1 FROM pg_constraint c, regexp_matches(c.conbin::text, ':funcid ([0-9]+)', 'g') AS called, pg_proc p
                WHERE c.conrelid = t.oid AND p.oid = called[1]::oid AND (p.provolatile = 'v' OR p.oid >= 16384))
              AND i.indisvalid AND i.indimmediate AND NOT (i.indisexclusion OR i.indisclustered OR i.indisreplident)
              AND x.relam < 16384 AND x.reltablespace = 0
              AND NOT EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = x.oid AND attstattarget >= 0)
              AND obj_description(x.oid, 'pg_class') IS NULL AND obj_description(k.oid, 'pg_constraint') IS NULL
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE refclassid = x.tableoid AND refobjid = x.oid)
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE refclassid = k.tableoid AND refobjid = k.oid AND objid <> x.oid)
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = x.tableoid AND objid = x.oid
                AND (deptype IN ('e', 'x') OR refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)))
            ORDER BY x.oid""";

    private IndexQueries() {}

    static Map<String, IndexStatus> status(Connection connection, Map<String, TableName> tableByIndex)
            throws SQLException {
        boolean listsPartitions = connection.getMetaData().getDatabaseMajorVersion() >= 12;
        return Sql.map(
                connection,
                STATUS.formatted(listsPartitions ? SIZE_WITH_PARTITIONS : OWN_SIZE),
                row -> Map.entry(
                        row.getString(1),
                        row.getBoolean(2)
                                ? IndexStatus.PRESENT
                                : row.getBoolean(3) ? IndexStatus.WORTH_BUILDING : IndexStatus.ABSENT),
                SMALL_TABLE_BYTES,
                tableByIndex.keySet().toArray(String[]::new),
                tableByIndex.values().stream().map(Sql::quote).toArray(String[]::new));
    }

    static List<RestorableIndex> restorable(Connection connection, TableName table) throws SQLException {
        return Sql.list(
                connection,
                RESTORABLE,
                row -> new RestorableIndex(row.getString(1), row.getString(2)),
                Sql.quote(table));
    }
}
