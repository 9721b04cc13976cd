package io.copysync.cutover;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Affects;
import io.copysync.config.Glob;
import io.copysync.config.MigrationKeys;
import io.copysync.event.TableName;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.postgres.SessionDefault;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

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

    private static final String REFRESH = "REFRESH MATERIALIZED VIEW ";
    private static final String NOT_POPULATED = "55000";
    private static final String UNPIN =
            "SET LOCAL search_path TO DEFAULT; SET LOCAL lc_monetary TO DEFAULT; SET LOCAL DateStyle = 'ISO, MDY'; ";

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
                .map(view ->
                        "The materialized view " + view + " is not filled, since the target lacks it or it is skipped.")
                .toList();
    }

    /**
     * A function can hide that one view reads another. So all are emptied first, and one that meets an empty view waits for
     * the next pass. They share a transaction, so no reader sees one empty.
     */
    @Override
    public void carry() throws SQLException {
        List<TableName> waiting = views(true);
        if (waiting.isEmpty()) {
            return;
        }
        Map<TableName, String> refreshes = refreshes(waiting);
        if (!MigrationCheck.isPostgres(target.dialect())) {
            for (TableName view : waiting) {
                target.schema().change(() -> target.execute(requireNonNull(refreshes.get(view))));
                target.schema().analyze(Sql.quote(view));
                target.commit();
            }
            return;
        }
        for (TableName view : waiting) {
            target.execute(REFRESH + Sql.quote(view) + " WITH NO DATA");
        }
        while (!waiting.isEmpty()) {
            waiting = fill(waiting, refreshes);
        }
    }

    @Override
    public void rehearse() throws SQLException {
        carry();
    }

    /** Returns the views that need another to be filled first. */
    private List<TableName> fill(List<TableName> views, Map<TableName, String> refreshes) throws SQLException {
        List<TableName> postponed = new ArrayList<>();
        for (TableName view : views) {
            Optional<SQLException> refusal = target.transaction()
                    .attempt(
                            () -> target.execute(requireNonNull(refreshes.get(view))),
                            e -> !SqlErrors.isKnownToPass(e));
            if (refusal.isEmpty()) {
                Connections.pinTransaction(target.connection());
                target.schema().analyzeBeforeCommit(Sql.quote(view));
            } else if (SqlErrors.state(refusal.get()).equals(NOT_POPULATED) && postponed.size() + 1 < views.size()) {
                postponed.add(view);
            } else {
                throw explain(view, refusal.get());
            }
        }
        return postponed;
    }

    private static NeedsAttentionException explain(TableName view, SQLException refusal) {
        String fix = SqlErrors.state(refusal).matches("42P01|42883|42704")
                ? "From PostgreSQL 17 on, a refresh has no search path. Give each function that the view calls its own, in the source:"
                        + "  ALTER FUNCTION ... SET search_path FROM CURRENT;"
                : "Remove the cause in the source,";
        return new NeedsAttentionException(
                "The target cannot fill the materialized view " + view + ": " + SqlErrors.describe(refusal) + "\n" + fix
                        + "\nor leave it unfilled:  --set 'target.skip-objects=materialized view " + view + "'",
                refusal);
    }

    /** For each view, the statements that refresh it under the settings which its owner has in the source. */
    private Map<TableName, String> refreshes(List<TableName> views) throws SQLException {
        Map<String, String> server = Map.of(
                "timezone",
                SessionDefault.serversTimeZone(source),
                "default_text_search_config",
                Sql.text(source, "SHOW default_text_search_config"));
        List<SessionDefault> defaults = SessionDefault.read(source);
        boolean sameNames = target.settings().keysAffecting(Affects.ANYTHING).isEmpty();
        Map<TableName, String> refreshes = new HashMap<>();
        for (TableName view : views) {
            String owner = Sql.text(
                    source,
                    "SELECT matviewowner FROM pg_matviews WHERE schemaname = ? AND matviewname = ?",
                    view.schema(),
                    view.name());
            Map<String, String> settings = new TreeMap<>(server);
            defaults.stream()
                    .filter(setting ->
                            setting.decidesResults() && (setting.role() == null || owner.equals(setting.role())))
                    .filter(setting -> sameNames || !setting.name().equals("search_path"))
                    .forEach(setting -> settings.put(setting.name(), setting.value()));
            refreshes.put(view, refresh(view, settings));
        }
        return refreshes;
    }

    private static String refresh(TableName view, Map<String, String> settings) {
        String style = settings.remove("datestyle");
        String refresh = REFRESH + Sql.quote(view);
        if (style != null) {
            // The driver gives up a connection whose dates are not in ISO style when a statement ends.
            refresh = "DO "
                    + Sql.literal("BEGIN SET LOCAL DateStyle = " + Sql.literal(style) + "; " + refresh
                            + "; SET LOCAL DateStyle = 'ISO, YMD'; END");
        }
        return UNPIN
                + settings.entrySet().stream()
                        .map(setting -> "pg_catalog.set_config(%s, %s, true)"
                                .formatted(Sql.literal(setting.getKey()), Sql.literal(setting.getValue())))
                        .collect(joining(", ", "SELECT ", "; "))
                + refresh;
    }

    private List<TableName> views(boolean inTarget) throws SQLException {
        Set<TableName> present = Set.copyOf(
                names(
                        target.connection(),
                        "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm'"));
        return names(source, IN_ORDER).stream()
                .filter(view -> inTarget == (present.contains(view) && !isSkipped(view)))
                .toList();
    }

    private boolean isSkipped(TableName view) {
        return target.settings().get(MigrationKeys.SKIP).stream()
                .anyMatch(pattern -> Glob.matches(pattern, "materialized view " + view));
    }

    private static List<TableName> names(Connection connection, String query) throws SQLException {
        return Sql.list(connection, query, row -> new TableName(row.getString(1), row.getString(2)));
    }
}
