package io.copysync.target.schema;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A column of a target table that holds values of some type, at any depth. A partition's counts as that of its root. */
public record TypedColumn(TableName table, String name) {
    private static final String QUERY = """
            WITH RECURSIVE holder (type) AS (
              SELECT t.oid FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE format('%I.%I', nspname, typname) = ?
              UNION ALL
              SELECT coalesce(c.reltype, d.objid) FROM holder
              JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid = type
              LEFT JOIN pg_class c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
              WHERE d.classid = 'pg_type'::regclass OR c.reltype NOT IN (0, type))
            SELECT DISTINCT nspname, relname, attname
            FROM holder JOIN pg_attribute ON atttypid = type AND attinhcount = 0
            JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p') AND relpersistence <> 't'""";

    /** The columns that use a type, directly or inside arrays, domains, composites and ranges. Takes its name as SQL has it. */
    public static List<TypedColumn> using(Connection connection, String type) throws SQLException {
        return Sql.list(
                connection,
                QUERY,
                row -> new TypedColumn(new TableName(row.getString(1), row.getString(2)), row.getString(3)),
                type);
    }
}
