package io.copysync.target.load;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetCatalog.RestorableIndex;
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
        List<RestorableIndex> indexes = dropAll("");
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
                List<RestorableIndex> indexes = dropAll(" NOWAIT");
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
    private List<RestorableIndex> dropAll(String lockOption) throws SQLException {
        session.execute("LOCK TABLE ONLY " + Sql.quote(table) + " IN ACCESS EXCLUSIVE MODE" + lockOption);
        List<RestorableIndex> indexes = restorable();
        for (RestorableIndex index : indexes) {
            session.execute(index.drop());
        }
        return indexes;
    }

    private void createAll(List<RestorableIndex> indexes) throws SQLException {
        for (RestorableIndex index : indexes) {
            session.execute(index.create());
        }
    }

    /** Lists none if a trigger fires, since that could read the table. */
    private List<RestorableIndex> restorable() throws SQLException {
        if (session.table(table).filter(found -> found.fires(session.firing())).isPresent()) {
            return List.of();
        }
        return session.catalog().restorableIndexes(table);
    }
}
