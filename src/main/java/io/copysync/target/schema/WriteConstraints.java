package io.copysync.target.schema;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What keeps the rows of a table, and of its partitions, from being written independently of each other.
 *
 * @param fires whether a trigger or a foreign key fires for its rows
 * @param uniqueKeys per unique index or exclusion constraint, the columns in which two rows must be equal to the byte in
 *     order to collide
 */
public record WriteConstraints(boolean fires, List<List<String>> uniqueKeys) {
    private static final String QUERY = """
            WITH RECURSIVE family (root, member) AS (
              SELECT oid, oid FROM pg_class WHERE relkind IN ('r', 'p') AND oid >= 16384
              UNION ALL SELECT root, inhrelid FROM family JOIN pg_inherits ON inhparent = member)
            SELECT n.nspname, c.relname, i.indexrelid IS NOT NULL,
              ARRAY(SELECT DISTINCT tgenabled::text FROM pg_trigger WHERE tgrelid = member) AS trigger_modes,
              ARRAY(SELECT a.attname::text FROM generate_subscripts(i.indclass, 1) k, pg_attribute a, pg_opclass o
                WHERE NOT i.indisexclusion AND a.attrelid = member AND a.attnum = i.indkey[k]
                  AND o.oid = i.indclass[k] AND o.oid < 16384 AND %s) AS key
            FROM family JOIN pg_class c ON c.oid = root JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_index i ON i.indrelid = member AND (i.indisunique OR i.indisexclusion)""";

    private static final String DETERMINISTIC =
            "NOT EXISTS (SELECT 1 FROM pg_collation l WHERE l.oid = i.indcollation[k] AND NOT l.collisdeterministic)";

    /**
     * Reads them for all tables, in one query.
     *
     * @param firing whether ordinary triggers fire for the writer, and not those for replicas
     */
    static Map<TableName, WriteConstraints> readAll(Connection connection, boolean firing) throws SQLException {
        boolean hasNondeterministicCollations = connection.getMetaData().getDatabaseMajorVersion() >= 12;
        Map<TableName, WriteConstraints> tables = new HashMap<>();
        Sql.list(
                        connection,
                        QUERY.formatted(hasNondeterministicCollations ? DETERMINISTIC : "true"),
                        row -> Map.entry(
                                new TableName(row.getString(1), row.getString(2)),
                                new WriteConstraints(
                                        TargetTable.fires(Sql.texts(row, "trigger_modes"), firing),
                                        row.getBoolean(3) ? List.of(Sql.texts(row, "key")) : List.of())))
                .forEach(found -> tables.merge(found.getKey(), found.getValue(), WriteConstraints::and));
        return tables;
    }

    private WriteConstraints and(WriteConstraints other) {
        return new WriteConstraints(
                fires || other.fires,
                Stream.concat(uniqueKeys.stream(), other.uniqueKeys.stream())
                        .distinct()
                        .toList());
    }
}
