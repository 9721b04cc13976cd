package io.copysync.migrate;

import io.copysync.migrate.schema.SchemaObject;
import io.copysync.postgres.Sql;
import io.copysync.target.schema.ReplacedObjects;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * No statement takes a label from an enum, or gives a domain or an attribute another type while columns use it. So a new
 * type takes the name and the columns, whose values are converted through their text. The domains and composites that
 * hold the type are replaced with it.
 */
final class TypeReplacement {
    private static final String HOLDERS = """
            WITH RECURSIVE holder (type, depth) AS (
              VALUES (?::regtype::oid, 0)
              UNION
              SELECT t.oid, depth + 1 FROM holder JOIN pg_type t ON type IN (t.typelem, t.typbasetype) OR t.typrelid IN (
                SELECT c.oid FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relkind = 'c' AND atttypid = type))
            SELECT 'type ' || type::regtype FROM holder JOIN pg_type t ON t.oid = type
            WHERE t.typtype IN ('c', 'd') AND depth > 0 GROUP BY type ORDER BY max(depth)""";

    /** Each column's id, table and clauses. Its default counts as missing afterwards, and is set again. */
    private static final String COLUMNS = """
            SELECT 'column ' || nspname || '.' || relname || '.' || attname, attrelid::regclass::text,
              format('ALTER %I DROP DEFAULT, ALTER %1$I TYPE %s USING %1$I::text::%2$s', attname, format_type(atttypid, NULL))
            FROM pg_type t JOIN pg_attribute ON atttypid IN (t.oid, t.typarray) AND attinhcount = 0
            JOIN pg_class c ON c.oid = attrelid AND relkind IN ('r', 'p', 'f') JOIN pg_namespace n ON n.oid = relnamespace
            WHERE t.oid = ?::regtype""";

    private TypeReplacement() {}

    /** The ids of the domains and composites that hold a type at any depth, each after those that it holds. */
    static List<String> holders(Connection target, SchemaObject type) throws SQLException {
        return Sql.list(target, HOLDERS, row -> row.getString(1), name(type.id()));
    }

    /**
     * The statements, for when the views, checks and indexes that use the types are gone.
     *
     * @param types the type, and then its {@link #holders}
     * @param carried the ids of the source's objects. Any other column keeps an old type from being dropped
     */
    static List<String> statements(Connection target, List<SchemaObject> types, Set<String> carried)
            throws SQLException {
        List<String> statements = new ArrayList<>();
        List<String> replaced = new ArrayList<>();
        Map<String, List<String>> clauses = new TreeMap<>();
        for (SchemaObject wanted : types) {
            String type = name(wanted.id());
            ReplacedObjects.Aside aside = ReplacedObjects.type(target, type);
            statements.addAll(List.of(aside.sql(), wanted.create()));
            replaced.add(aside.name());
            for (List<String> column : Sql.list(
                    target, COLUMNS, row -> List.of(row.getString(1), row.getString(2), row.getString(3)), type)) {
                if (carried.contains(column.get(0))) {
                    clauses.computeIfAbsent(column.get(1), table -> new ArrayList<>())
                            .add(column.get(2));
                }
            }
        }
        clauses.forEach((table, its) -> statements.add("ALTER TABLE " + table + " " + String.join(", ", its)));
        statements.add("DROP TYPE " + String.join(", ", replaced));
        return statements;
    }

    /** The qualified name in a type's id. */
    static String name(String id) {
        return id.substring("type ".length());
    }
}
