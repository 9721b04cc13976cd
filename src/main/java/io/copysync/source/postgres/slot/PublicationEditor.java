package io.copysync.source.postgres.slot;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.postgres.catalog.Catalog;
import io.copysync.source.postgres.catalog.CatalogTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps a sync's own publication listing exactly the tables that can be synced. It does not wait for a table that is
 * locked, since the stream would stand still meanwhile. Both the survey and the {@code SourceGuard} use it.
 */
public final class PublicationEditor {
    private static final int TABLES_PER_COMMIT = 25;

    private static final String LISTED =
            "SELECT prrelid, prrelid::regclass::text FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = ?";

    /** The locks that conflict with ALTER PUBLICATION, except those of autovacuum, which gives way. */
    private static final String LOCKED = """
            SELECT l.relation FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
            WHERE l.granted AND l.relation = ANY (?::oid[]) AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND l.mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock', 'SIReadLock')
              AND (a.pid IS NULL OR a.usesysid IS NOT NULL)""";

    /** Autovacuum gives way to a statement that has waited for the deadlock timeout. */
    private static final String BRIEF_WAIT =
            "SELECT set_config('lock_timeout', least(setting::int + 500, 5000)::text, true)"
                    + " FROM pg_settings WHERE name = 'deadlock_timeout'; ";

    /** A cheap test for a listed table whose updates PostgreSQL may refuse. The catalog then decides. */
    private static final String MAY_BLOCK_UPDATES = """
            WITH RECURSIVE member (oid) AS (
              SELECT prrelid FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = ?
              UNION ALL
              SELECT c.oid FROM member JOIN pg_inherits ON inhparent = member.oid JOIN pg_class c ON c.oid = inhrelid AND c.relispartition)
            SELECT 1 FROM member JOIN pg_class c USING (oid) WHERE c.relkind = 'r' AND CASE c.relreplident
              WHEN 'f' THEN EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v' AND NOT attisdropped)
              ELSE NOT EXISTS (SELECT 1 FROM pg_index k WHERE k.indrelid = c.oid AND k.indimmediate AND k.indisvalid
                AND CASE c.relreplident WHEN 'i' THEN k.indisreplident WHEN 'd' THEN k.indisprimary END) END
            UNION ALL SELECT 1 FROM pg_publication p WHERE pubname = ? AND to_jsonb(p) ->> 'pubgencols' = 'n'
            LIMIT 1""";

    /**
     * The catalog after an update.
     *
     * @param locked the OIDs of the tables that could not be added or removed yet
     */
    public record Result(Catalog.View view, Set<Long> locked) {
        /** Whether a table that can be synced is not published yet. */
        public boolean awaitsAddition() {
            return locked.stream().map(view.tables()::get).anyMatch(table -> table != null && table.obstacle() == null);
        }
    }

    private final Publication publication;
    private final Catalog catalog;
    private Set<Long> locked = Set.of();
    private volatile boolean onlyProtects;

    public PublicationEditor(Publication publication, Catalog catalog) {
        this.publication = publication;
        this.catalog = catalog;
    }

    /** Reads the catalog and alters the publication until the two agree. A user's publication is left as it is. */
    public synchronized Result update(Connection connection) throws SQLException {
        Catalog.View view = catalog.read(connection, null);
        while (publication.own() && apply(connection, changes(connection, view))) {
            view = catalog.read(connection, null);
        }
        return new Result(view, locked);
    }

    /** Updates the publication if a lock that was in the way has gone, or if a table in it may harm the application. */
    public synchronized void updateIfDue(Connection connection) throws SQLException {
        if (publication.own()
                && (lockedAmong(connection, locked).size() < locked.size()
                        || Sql.exists(connection, MAY_BLOCK_UPDATES, publication.name(), publication.name()))) {
            update(connection);
        }
    }

    /**
     * From now on only removes included tables that cannot be synced. The run has given up the sync's name, so another
     * process may be keeping the publication, with other settings.
     */
    public void onlyProtect() {
        onlyProtects = true;
    }

    /** Returns the statement for each table that must be added or removed, by its OID. */
    private Map<Long, String> changes(Connection connection, Catalog.View view) throws SQLException {
        Map<Long, String> unwanted = new HashMap<>();
        Sql.list(connection, LISTED, row -> Map.entry(row.getLong(1), row.getString(2)), publication.name())
                .forEach(table -> unwanted.put(table.getKey(), table.getValue()));
        Map<Long, String> statements = new LinkedHashMap<>();
        for (CatalogTable table : view.tables().values()) {
            if (table.obstacle() == null && unwanted.remove(table.oid()) == null) {
                statements.put(table.oid(), publication.named().add(table.name()));
            }
        }
        if (onlyProtects) {
            statements.clear();
            unwanted.keySet().retainAll(view.tables().keySet());
        }
        unwanted.forEach((oid, name) -> statements.put(oid, removal() + name));
        return statements;
    }

    private String removal() {
        return publication.named().alter() + "DROP TABLE ONLY ";
    }

    /** Returns whether the catalog must be read again. */
    private boolean apply(Connection connection, Map<Long, String> statements) throws SQLException {
        Set<Long> skipped = lockedAmong(connection, statements.keySet());
        Set<Long> done = inBatches(connection, statements, skipped);
        for (Map.Entry<Long, String> statement : statements.entrySet()) {
            try {
                if (!skipped.contains(statement.getKey()) && !done.contains(statement.getKey())) {
                    Sql.execute(connection, BRIEF_WAIT + statement.getValue());
                }
            } catch (SQLException e) {
                switch (SqlErrors.state(e)) {
                    case "55P03" -> skipped.add(statement.getKey());
                    // The table was dropped or renamed a moment ago, which the next read of the catalog will show.
                    case "42P01", "3F000" -> {}
                    default -> {
                        // The guard of another instance may have removed the table first.
                        if (!SqlErrors.state(e).equals("42704")
                                || !statement.getValue().startsWith(removal())) {
                            throw e;
                        }
                    }
                }
            }
        }
        locked = Set.copyOf(skipped);
        return skipped.size() < statements.size();
    }

    /** Lets many tables share a commit, as long as none has to wait. Returns those that are done. */
    private static Set<Long> inBatches(Connection connection, Map<Long, String> statements, Set<Long> skipped) {
        List<Long> due = statements.keySet().stream()
                .filter(oid -> !skipped.contains(oid))
                .toList();
        Set<Long> done = new HashSet<>();
        try {
            for (int from = 0; from + TABLES_PER_COMMIT <= due.size(); from += TABLES_PER_COMMIT) {
                List<Long> batch = due.subList(from, from + TABLES_PER_COMMIT);
                Sql.execute(
                        connection,
                        batch.stream()
                                .map(statements::get)
                                .collect(joining("; ", "SELECT set_config('lock_timeout', '10', true); ", "")));
                done.addAll(batch);
            }
        } catch (SQLException e) {
            // The rest go one by one, and a failure that lasts is met there.
        }
        return done;
    }

    private static Set<Long> lockedAmong(Connection connection, Set<Long> oids) throws SQLException {
        if (oids.isEmpty()) {
            return new HashSet<>();
        }
        String array = oids.stream().map(String::valueOf).collect(joining(",", "{", "}"));
        return new HashSet<>(Sql.list(connection, LOCKED, row -> row.getLong(1), array));
    }
}
