package io.copysync.cutover;

import io.copysync.event.TableName;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Refreshes the target's materialized views whose namesakes in the source have rows. */
final class MaterializedViews implements Unlogged {
    /** Each view comes after those that it reads, also through plain views. */
    private static final String IN_ORDER = """
            WITH RECURSIVE reads (root, relid, depth) AS (
              SELECT oid, oid, 0 FROM pg_class WHERE relkind = 'm' AND relispopulated
              UNION SELECT root, d.refobjid, depth + 1 FROM reads JOIN pg_rewrite w ON w.ev_class = relid AND w.rulename = '_RETURN'
                JOIN pg_depend d ON d.classid = w.tableoid AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> relid
                WHERE depth < 100)
            SELECT n.nspname, c.relname FROM reads JOIN pg_class c ON c.oid = root JOIN pg_namespace n ON n.oid = c.relnamespace
            GROUP BY 1, 2 ORDER BY max(depth), 1, 2""";

    private final Connection source;
    private final TargetSession target;

    MaterializedViews(Connection source, TargetSession target) {
        this.source = source;
        this.target = target;
    }

    /** Their rows are computed in the target, so a refresh in the source loses nothing. */
    @Override
    public Map<String, String> stamps() {
        return Map.of();
    }

    @Override
    public String summary() throws SQLException {
        int count = views(true).size();
        return count == 0 ? "" : Quantities.count(count, "materialized view");
    }

    @Override
    public List<String> leftBehind() throws SQLException {
        return views(false).stream()
                .map(view -> "The target lacks the materialized view " + view + ".")
                .toList();
    }

    @Override
    public void carry() throws SQLException {
        for (TableName view : views(true)) {
            // The functions that a view calls may rely on the usual search path.
            target.schema()
                    .change(() -> target.execute(
                            "SET LOCAL search_path TO DEFAULT; SET LOCAL TimeZone TO DEFAULT; REFRESH MATERIALIZED VIEW "
                                    + Sql.quote(view)));
            target.schema().alter("ANALYZE " + Sql.quote(view));
            target.commit();
        }
    }

    private List<TableName> views(boolean inTarget) throws SQLException {
        Set<TableName> present = Set.copyOf(
                names(
                        target.connection(),
                        "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm'"));
        return names(source, IN_ORDER).stream()
                .filter(view -> present.contains(view) == inTarget)
                .toList();
    }

    private static List<TableName> names(Connection connection, String query) throws SQLException {
        return Sql.list(connection, query, row -> new TableName(row.getString(1), row.getString(2)));
    }
}
