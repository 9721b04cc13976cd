package io.copysync.source.postgres.catalog;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Lists the source's data that logical replication does not carry. */
final class LeftBehind {
    private static final String RELATIONS = """
            SELECT n.nspname, c.relname, c.relkind, rn.nspname AS root_schema, r.relname AS root_name, x.extname, bare
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_class r ON r.oid = CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE c.oid END
            JOIN pg_namespace rn ON rn.oid = r.relnamespace
            LEFT JOIN pg_depend d ON d.classid = c.tableoid AND d.objid = c.oid AND d.deptype = 'e'
            LEFT JOIN pg_extension x ON x.oid = d.refobjid
            CROSS JOIN LATERAL (SELECT c.relkind IN ('r', 'p') AND c.relpersistence = 'p' AND NOT c.relispartition AND NOT EXISTS (
              SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)) AS b (bare)
            WHERE c.oid >= 16384 AND n.nspname !~ '^(pg_|information_schema$|copysync$)'
              AND (bare OR c.relkind IN ('m', 'f') OR (c.relkind IN ('r', 'p') AND (c.relpersistence = 'u' OR x.oid IS NOT NULL)))
            ORDER BY 1, 2""";

    /** A relation that is left behind, with the table that the include rules know it by. */
    private record Found(TableName root, Finding finding) {}

    private LeftBehind() {}

    /** One warning for each included relation whose rows are not synced, and one if there are large objects. */
    static List<Finding> list(Connection connection, Predicate<TableName> included) throws SQLException {
        List<Finding> findings = new ArrayList<>();
        for (Found found : Sql.list(connection, RELATIONS, LeftBehind::relation)) {
            if (included.test(found.root)) {
                findings.add(found.finding);
            }
        }
        if (Sql.exists(connection, "SELECT 1 FROM pg_largeobject_metadata LIMIT 1")) {
            findings.add(Finding.warning(
                    "The source has large objects, which are not synced. A column that refers to one gets only its number.",
                    "Copy them with pg_dump, or store the data in bytea columns."));
        }
        return findings;
    }

    private static Found relation(ResultSet row) throws SQLException {
        TableName name = new TableName(row.getString("nspname"), row.getString("relname"));
        TableName root = new TableName(row.getString("root_schema"), row.getString("root_name"));
        String subject = name + (name.equals(root) ? "" : ", a partition of " + root + ",");
        String exclude = "leave it out:  --set tables.exclude=" + root;
        String extension = row.getString("extname");
        if (extension != null) {
            return new Found(
                    root,
                    Finding.warning(
                            subject + " belongs to the extension " + extension + ", so its rows are not synced.",
                            "Copy any rows that you have added to it yourself, or " + exclude));
        }
        if (row.getBoolean("bare")) {
            return new Found(
                    root,
                    Finding.warning(subject + " has no columns, so it is not synced.", "Give it one, or " + exclude));
        }
        return new Found(
                root,
                switch (row.getString("relkind")) {
                    case "m" ->
                        Finding.warning(
                                subject + " is a materialized view, so its rows are not synced.",
                                "Create and refresh it in the target, or " + exclude);
                    case "f" ->
                        Finding.warning(
                                subject + " is a foreign table, so its rows are not synced.",
                                "Sync them from the server that holds them, or " + exclude);
                    default ->
                        Finding.warning(
                                subject + " is unlogged, so its rows are not synced.",
                                (row.getString("relkind").equals("r")
                                                ? "Run on the source:  ALTER TABLE " + Sql.quote(name)
                                                        + " SET LOGGED;\nor "
                                                : "Create it again as a logged table, or ")
                                        + exclude);
                });
    }
}
