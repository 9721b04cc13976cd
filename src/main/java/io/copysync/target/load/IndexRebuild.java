package io.copysync.target.load;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drops the indexes of an empty PostgreSQL table for its load, and builds them again in the same transaction. One sort costs
 * much less than an index entry per row, and no other session or crash can find the table without them.
 */
public final class IndexRebuild {
    private static final Logger LOG = LoggerFactory.getLogger(IndexRebuild.class);

    /**
     * Lists the indexes that their definition restores completely, and none if a check's function could read the table or
     * an event trigger see the DDL. It leaves out those that call a user's function, which may need a search path that a
     * build does not have.
     */
    private static final String RESTORABLE = """
            SELECT CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', x.oid::regclass)
                ELSE format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', t.oid::regclass, k.conname) END,
              pg_get_indexdef(x.oid) || CASE WHEN k.oid IS NULL THEN ''
                ELSE format('; ALTER TABLE ONLY %s ADD CONSTRAINT %I %s USING INDEX %I', t.oid::regclass, k.conname,
                  CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, x.relname) END
            FROM pg_class t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class x ON x.oid = i.indexrelid
            LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.conindid = x.oid AND k.contype IN ('p', 'u')
            WHERE t.oid = ?::regclass AND t.relkind = 'r' AND NOT t.relispartition AND NOT t.relhassubclass
              AND pg_has_role(t.relowner, 'USAGE') AND current_setting('default_tablespace') = ''
              AND NOT EXISTS (SELECT 1 FROM pg_event_trigger WHERE evtenabled <> 'D')
              AND NOT EXISTS (SELECT 1 FROM pg_constraint c, regexp_matches(c.conbin::text, ':funcid ([0-9]+)', 'g') AS called, pg_proc p
                WHERE c.conrelid = t.oid AND p.oid = called[1]::oid AND (p.provolatile = 'v' OR p.oid >= 16384))
              AND i.indisvalid AND i.indimmediate AND NOT (i.indisexclusion OR i.indisclustered OR i.indisreplident)
              AND x.relam < 16384 AND x.reltablespace = 0
              AND NOT EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = x.oid AND attstattarget >= 0)
              AND obj_description(x.oid, 'pg_class') IS NULL AND obj_description(k.oid, 'pg_constraint') IS NULL
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE refclassid = x.tableoid AND refobjid = x.oid)
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE refclassid = k.tableoid AND refobjid = k.oid AND objid <> x.oid)
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = x.tableoid AND objid = x.oid
                AND (deptype IN ('e', 'x') OR refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)))
            ORDER BY x.oid""";

    private record Index(String drop, String create) {}

    private final TargetSession session;
    private final TableName table;

    public IndexRebuild(TargetSession session, TableName table) {
        this.session = session;
        this.table = table;
    }

    /** Whether the table has an index that can be left out of its load. */
    public boolean isPossible() throws SQLException {
        return !restorable().isEmpty();
    }

    /** Runs a load in the open transaction. The indexes stay in place if the table is in use, or the role cannot build them. */
    public void around(StateSession.Action load) throws SQLException {
        if (!passesRehearsal()) {
            load.run();
            return;
        }
        List<Index> indexes = dropAll("");
        LOG.info(
                "Loading {} without {} of its indexes, which the same transaction will build again",
                table,
                indexes.size());
        load.run();
        createAll(indexes);
    }

    /** A build takes no time while the table is empty, and a refusal after the load would waste that load. */
    private boolean passesRehearsal() throws SQLException {
        try {
            return session.transaction().isolated(() -> {
                List<Index> indexes = dropAll(" NOWAIT");
                createAll(indexes);
                return !indexes.isEmpty();
            });
        } catch (SQLException e) {
            if (SqlErrors.state(e).startsWith("08")) {
                throw e;
            }
            LOG.info("Loading {} with its indexes in place: {}", table, SqlErrors.describe(e));
            return false;
        }
    }

    /** The definitions are read under the lock, so that nobody can change them before they are dropped. */
    private List<Index> dropAll(String lockOption) throws SQLException {
        session.execute("LOCK TABLE ONLY " + Sql.quote(table) + " IN ACCESS EXCLUSIVE MODE" + lockOption);
        List<Index> indexes = restorable();
        for (Index index : indexes) {
            session.withoutSearchPath(() -> session.execute(index.drop()));
        }
        return indexes;
    }

    private void createAll(List<Index> indexes) throws SQLException {
        for (Index index : indexes) {
            session.withoutSearchPath(() -> session.execute(index.create()));
        }
    }

    /** Lists none if a trigger fires, since that could read the table. */
    private List<Index> restorable() throws SQLException {
        if (session.table(table).filter(found -> found.fires(session.firing())).isPresent()) {
            return List.of();
        }
        return session.withoutSearchPath(() -> Sql.list(
                session.connection(),
                RESTORABLE,
                row -> new Index(row.getString(1), row.getString(2)),
                Sql.quote(table)));
    }
}
