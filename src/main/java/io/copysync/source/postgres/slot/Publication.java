package io.copysync.source.postgres.slot;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LogGap;
import io.copysync.source.postgres.catalog.PublicationName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The publication that a sync reads.
 *
 * @param own whether the sync keeps it, listing exactly its tables. Otherwise it is the user's, and is never changed
 */
public record Publication(String name, boolean own) {
    private static final String OPTIONS = """
            SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot,
              puballtables OR EXISTS (SELECT 1 FROM pg_depend WHERE refclassid = p.tableoid AND refobjid = p.oid
                AND classid = to_regclass('pg_catalog.pg_publication_namespace'))
            FROM pg_publication p WHERE pubname = ?""";

    /** A partition is listed under its root, which is the table that is synced. */
    private static final String FILTERED = """
            SELECT DISTINCT n.nspname, c.relname FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
            JOIN pg_class c ON c.oid = coalesce(pg_partition_root(r.prrelid), r.prrelid) JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE p.pubname = ? AND coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL ORDER BY 1, 2""";

    /** @param open whether new tables join it by themselves */
    private record Options(boolean allOperations, boolean viaRoot, boolean open) {}

    public static Publication of(Settings settings) {
        Optional<String> given = settings.find(Keys.SOURCE_PUBLICATION);
        return new Publication(given.orElse(settings.get(Keys.NAME)), given.isEmpty());
    }

    /** Returns what the catalog needs to know of it. */
    public PublicationName named() {
        return new PublicationName(name, own);
    }

    public boolean exists(Connection connection) throws SQLException {
        return Sql.exists(connection, "SELECT 1 FROM pg_publication WHERE pubname = ?", name);
    }

    public void checkExists(Connection connection) throws SQLException {
        if (!exists(connection)) {
            throw new LogGap("The publication " + name + " is gone from the source.");
        }
    }

    public void create(Connection connection) throws SQLException {
        // From PostgreSQL 18 on, a table refuses updates if its identity has an unpublished generated column.
        String generated =
                connection.getMetaData().getDatabaseMajorVersion() >= 18 ? ", publish_generated_columns = stored" : "";
        Sql.execute(
                connection,
                "CREATE PUBLICATION " + Sql.quote(name) + " WITH (publish_via_partition_root" + generated + ")");
    }

    public String drop() {
        return "DROP PUBLICATION " + Sql.quote(name);
    }

    /**
     * Finds what keeps it from carrying every change to the included tables.
     *
     * @param claimed whether the target records that this sync owns what bears its name in the source
     */
    public List<Finding> check(Connection connection, Predicate<TableName> included, boolean claimed)
            throws SQLException {
        List<Options> found = Sql.list(
                connection, OPTIONS, row -> new Options(row.getBoolean(1), row.getBoolean(2), row.getBoolean(3)), name);
        if (found.isEmpty()) {
            return checkMissing(connection);
        }
        if (own && !claimed) {
            return List.of(problem(
                    "that this sync did not make",
                    "Give this sync another name with --set name=NAME, or use it with --set source.publication="
                            + name));
        }
        Options options = found.get(0);
        if (own && options.open()) {
            return List.of(problem(
                    "that takes in new tables by itself, which can make the updates of a table without a key fail",
                    "Run on the source:  " + drop() + ";\nand then:  copysync resync"));
        }
        List<Finding> findings = new ArrayList<>();
        if (!options.allOperations()) {
            findings.add(problem(
                    "that omits an operation",
                    "Run on the source:  " + named().alter() + "SET (publish = 'insert, update, delete, truncate');"));
        }
        if (own && !options.viaRoot()) {
            findings.add(problem(
                    "that does not publish partitions under their root",
                    "Run on the source:  " + named().alter() + "SET (publish_via_partition_root);"));
        }
        List<String> filtered =
                Sql.list(connection, FILTERED, row -> new TableName(row.getString(1), row.getString(2)), name).stream()
                        .filter(included)
                        .map(TableName::toString)
                        .toList();
        if (!filtered.isEmpty()) {
            findings.add(problem(
                    "that filters the rows or columns of " + String.join(", ", filtered),
                    "Publish those tables whole. To leave columns out, set table.*.exclude-columns."));
        }
        return findings;
    }

    private List<Finding> checkMissing(Connection connection) throws SQLException {
        if (!own) {
            return List.of(Finding.problem(
                    "The source has no publication " + name + ".",
                    "Correct source.publication, or create that publication for the tables to sync, with the option"
                            + " publish_via_partition_root."));
        }
        return Sql.list(
                connection,
                "SELECT format('%I TO %I', current_database(), current_user) WHERE NOT has_database_privilege(current_database(), 'CREATE')",
                row -> Finding.problem(
                        "The source's role may not create a publication.",
                        "Run on the source:  GRANT CREATE ON DATABASE " + row.getString(1)
                                + ";\nor name a ready one in source.publication."));
    }

    private Finding problem(String what, String fix) {
        return Finding.problem("The source has a publication " + name + " " + what + ".", fix);
    }
}
