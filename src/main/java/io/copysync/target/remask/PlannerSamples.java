package io.copysync.target.remask;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.Alterations;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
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
    private static final String UNRENEWED = """
            WITH RECURSIVE tree (id) AS (SELECT ?::regclass::oid UNION SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = id)
            SELECT DISTINCT s.attname::text FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
            JOIN pg_attribute a ON attrelid = id JOIN pg_stats s ON (schemaname, tablename, s.attname) = (nspname, relname, a.attname)
            WHERE (most_common_vals IS NOT NULL OR histogram_bounds IS NOT NULL OR most_common_elems IS NOT NULL)
              AND (NOT ? OR attstattarget = 0 OR (reltuples <= 0 AND NOT inherited) OR NOT (pg_has_role(relowner, 'USAGE')
                OR (SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database())
                OR CASE WHEN current_setting('server_version_num')::int >= 170000 THEN has_table_privilege(id, 'MAINTAIN') ELSE false END))""";

    private PlannerSamples() {}

    /**
     * Leaves no sample of a value that these columns no longer hold. An engine that analyzes only after a commit is left to the
     * caller.
     *
     * @throws NeedsAttentionException with the SQL for the table's owner, if the role cannot do that
     */
    public static void renew(TargetSession session, TableName name, Collection<String> columns) throws SQLException {
        if (!session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            return;
        }
        boolean analyzed = session.schema().analyze(Sql.quote(name));
        List<String> unrenewed = Sql.strings(session.connection(), UNRENEWED, Sql.quote(name), analyzed);
        TargetTable table = session.table(name).orElseThrow();
        List<TargetTable.Attribute> stale = table.attributes().values().stream()
                .filter(column -> columns.contains(column.name()) && unrenewed.contains(column.name()))
                .toList();
        if (!stale.isEmpty()) {
            remove(session, table, stale);
        }
    }

    /** Does so for all columns, in a transaction of its own, after rows have gone. They stay gone if it fails, so it only warns. */
    public static void renewAfterRemoval(TargetSession session, TableName name) {
        try {
            session.run("Cannot renew the statistics of " + name + ", which may show removed values", () -> {
                renew(session, name, session.catalog().baseTypes(name).keySet());
                session.schema().analyzeAfterCommit(Sql.quote(name));
            });
        } catch (CopySyncException e) {
            LOG.warn("{}", e.getMessage());
        }
    }

    private static void remove(TargetSession session, TargetTable table, List<TargetTable.Attribute> stale)
            throws SQLException {
        List<String> names = stale.stream().map(TargetTable.Attribute::name).toList();
        List<String> statements =
                stale.stream().map(column -> retyping(table, column)).toList();
        String obstacle =
                "That would build the indexes of all partitions anew. Dropping an empty partition removes its statistics too.";
        try {
            if (!table.partitioned()) {
                session.schema()
                        .changeExclusively(table.name(), () -> Alterations.run(session, table, names, statements));
                return;
            }
        } catch (SQLException e) {
            if (SqlErrors.isKnownToPass(e)) {
                throw e;
            }
            obstacle = SqlErrors.describe(e);
        }
        throw new NeedsAttentionException(
                ("The statistics of %s in the target still show earlier values of %s, and copysync cannot remove them. %s"
                                + "\nRun on the target, as the table's owner:  %s;")
                        .formatted(table.name(), String.join(", ", names), obstacle, String.join("; ", statements)));
    }

    private static String retyping(TargetTable table, TargetTable.Attribute column) {
        String collation = column.declared().collation();
        return Sql.alterColumn(table.name(), column.name()) + "TYPE " + column.type()
                + (collation == null ? "" : " COLLATE " + collation);
    }
}
