package io.copysync.migrate;

import io.copysync.migrate.schema.SchemaObject;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** An enum cannot lose a label, or have its labels put in another order. So a new type takes its name and its columns. */
final class EnumReplacement {
    private static final String ASIDE = "copysync_replaced";

    /** Each column's id, table and clauses. Its default counts as missing afterwards, and is set again. */
    private static final String COLUMNS = """
            SELECT 'column ' || nspname || '.' || relname || '.' || attname, attrelid::regclass::text,
              format('ALTER %I DROP DEFAULT, ALTER %1$I TYPE %s USING %1$I::text::%2$s', attname, format_type(atttypid, NULL))
            FROM pg_type t JOIN pg_attribute ON atttypid IN (t.oid, t.typarray) AND attinhcount = 0
            JOIN pg_class c ON c.oid = attrelid AND relkind IN ('r', 'p', 'f') JOIN pg_namespace n ON n.oid = relnamespace
            WHERE t.oid = ?::regtype""";

    private EnumReplacement() {}

    /**
     * The statements, for when the views, checks and indexes that use the type are gone.
     *
     * @param carried the ids of the source's objects. Any other column keeps the old type from being dropped
     */
    static List<String> statements(Connection target, SchemaObject wanted, Set<String> carried) throws SQLException {
        String type = wanted.id().substring("type ".length());
        Map<String, List<String>> clauses = new TreeMap<>();
        for (List<String> column :
                Sql.list(target, COLUMNS, row -> List.of(row.getString(1), row.getString(2), row.getString(3)), type)) {
            if (carried.contains(column.get(0))) {
                clauses.computeIfAbsent(column.get(1), table -> new ArrayList<>())
                        .add(column.get(2));
            }
        }
        List<String> statements =
                new ArrayList<>(List.of("ALTER TYPE " + type + " RENAME TO " + ASIDE, wanted.create()));
        clauses.forEach((table, its) -> statements.add("ALTER TABLE " + table + " " + String.join(", ", its)));
        statements.add("DROP TYPE "
                + Sql.text(target, "SELECT typnamespace::regnamespace::text FROM pg_type WHERE oid = ?::regtype", type)
                + "." + ASIDE);
        return statements;
    }
}
