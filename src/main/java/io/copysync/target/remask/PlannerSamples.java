package io.copysync.target.remask;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Inheritance;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.Alterations;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes values from the planner's statistics, which anyone who reads a table may read. ANALYZE does not always: it passes over
 * an empty table, a column without a statistics target, and a table that the role does not own. Giving a column the type that it
 * has removes its statistics, but shuts readers out, and so comes second.
 */
public final class PlannerSamples {
    private static final Logger LOG = LoggerFactory.getLogger(PlannerSamples.class);

    /** Takes the table, and whether ANALYZE has ended without an error. */
    private static final String UNRENEWED = Inheritance.TREE + """
            SELECT DISTINCT s.attname::text FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
            JOIN pg_attribute a ON attrelid = id JOIN pg_stats s ON (schemaname, tablename, s.attname) = (nspname, relname, a.attname)
            WHERE (most_common_vals IS NOT NULL OR histogram_bounds IS NOT NULL OR most_common_elems IS NOT NULL)
              AND (NOT ? OR attstattarget = 0 OR (reltuples <= 0 AND NOT inherited) OR NOT (pg_has_role(relowner, 'USAGE')
                OR (SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database())
                OR CASE WHEN current_setting('server_version_num')::int >= 170000 THEN has_table_privilege(id, 'MAINTAIN') ELSE false END))""";

    private PlannerSamples() {}

    /**
     * Leaves no sample of what these columns held before they were masked. An engine that analyzes only after a commit is left to
     * the caller.
     *
     * @throws NeedsAttentionException with the SQL for the table's owner, if the role cannot do that
     */
    public static void renewMasked(TargetSession session, TableName name, Collection<String> columns)
            throws SQLException {
        if (columns.isEmpty()) {
            return;
        }
        List<String> stale =
                analyze(session, name).stream().filter(columns::contains).toList();
        if (stale.isEmpty()) {
            return;
        }
        TargetTable table = session.table(name).orElseThrow();
        Optional<String> obstacle = remove(session, table, stale);
        if (obstacle.isPresent()) {
            throw new NeedsAttentionException(
                    ("The statistics of %s in the target still show earlier values of %s, and copysync cannot remove them: %s"
                                    + "\nDrop the table or the partition if it is empty. Otherwise its owner must remove them."
                                    + "\nRun on the target:  %s;")
                            .formatted(
                                    name,
                                    String.join(", ", stale),
                                    obstacle.get(),
                                    String.join("; ", retypings(table, stale))));
        }
    }

    /**
     * Renews all samples in a transaction of its own, after rows have gone. Those stay gone if it fails, so it only warns. A table
     * that has rows is not altered, since its readers need statistics.
     */
    public static void renewAfterRemoval(TargetSession session, TableName name) {
        boolean renewed;
        try {
            renewed = session.call("Cannot analyze " + name, () -> {
                List<String> stale = analyze(session, name);
                session.schema().analyzeAfterCommit(Sql.quote(name));
                return stale.isEmpty()
                        || (session.execute("SELECT 1 FROM " + Sql.quote(name) + " LIMIT 1") == 0
                                && remove(session, session.table(name).orElseThrow(), stale)
                                        .isEmpty());
            });
        } catch (CopySyncException e) {
            LOG.debug("Cannot renew the statistics of {}", name, e);
            renewed = false;
        }
        if (!renewed) {
            LOG.warn(
                    "The statistics of {} may still show values of the removed rows. Those of an empty table or partition stay until it is dropped."
                            + "\nRun on the target, as the table's owner:  ANALYZE {};",
                    name,
                    Sql.quote(name));
        }
    }

    /** Returns the columns that keep their earlier samples. */
    private static List<String> analyze(TargetSession session, TableName name) throws SQLException {
        if (!session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            return List.of();
        }
        boolean analyzed = session.schema().analyze(Sql.quote(name));
        return Sql.strings(session.connection(), UNRENEWED, Sql.quote(name), analyzed);
    }

    /** Returns what is in the way, if anything is. The transaction may have failed then. */
    private static Optional<String> remove(TargetSession session, TargetTable table, List<String> columns)
            throws SQLException {
        if (table.partitioned()) {
            return Optional.of("that would build the indexes of all partitions anew.");
        }
        try {
            session.schema()
                    .changeExclusively(
                            table.name(), () -> Alterations.run(session, table, columns, retypings(table, columns)));
            return Optional.empty();
        } catch (SQLException e) {
            if (SqlErrors.isKnownToPass(e)) {
                throw e;
            }
            return Optional.of(SqlErrors.describe(e));
        }
    }

    private static List<String> retypings(TargetTable table, List<String> columns) {
        return table.attributes().values().stream()
                .filter(column -> columns.contains(column.name()))
                .map(column -> retyping(table, column))
                .toList();
    }

    private static String retyping(TargetTable table, TargetTable.Attribute column) {
        String collation = column.declared().collation();
        return Sql.alterColumn(table.name(), column.name()) + "TYPE " + column.type()
                + (collation == null ? "" : " COLLATE " + collation);
    }
}
