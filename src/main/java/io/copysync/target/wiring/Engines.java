package io.copysync.target.wiring;

import io.copysync.config.ServerUrl;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.Balancing;
import io.copysync.state.Checkpoints;
import io.copysync.target.DdlInBatch;
import io.copysync.target.Resources;
import io.copysync.target.SchemaStrategy;
import io.copysync.target.TargetEngine;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.yugabyte.Cluster;
import io.copysync.target.yugabyte.DdlFirst;
import io.copysync.target.yugabyte.DdlFirstWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;

/** Gives each engine what its traits call for. */
public final class Engines implements TargetEngine {
    private final Map<ServerUrl, Cluster> clusters = new ConcurrentHashMap<>();
    private final DdlFirst.Shared ddlFirst = new DdlFirst.Shared();

    private Engines() {}

    /** Resources that lend nothing and know nothing yet. All that belongs to one sync should derive from the same ones. */
    public static Resources newResources() {
        return new Resources(new Engines());
    }

    @Override
    public Connection enter(ServerUrl url, DataSource hosts) throws SQLException {
        Cluster cluster = clusters.get(url);
        return cluster == null ? hosts.getConnection() : cluster.enter(hosts);
    }

    @Override
    public void survey(ServerUrl url, Dialect dialect, Connection connection) throws SQLException {
        if (dialect.has(Dialect.Trait.EQUAL_NODES)) {
            clusters.computeIfAbsent(url, same -> new Cluster(url, dialect)).survey(connection);
        } else {
            clusters.remove(url);
            Balancing.warnIfGiven(url);
        }
    }

    @Override
    public Connection next(ServerUrl url, DataSource hosts) throws SQLException {
        Cluster cluster = clusters.get(url);
        return cluster == null ? hosts.getConnection() : cluster.next(hosts);
    }

    @Override
    public SchemaStrategy schemaStrategy(TargetSession session) {
        return runsDdlFirst(session) ? new DdlFirst(session, ddlFirst) : new DdlInBatch(session);
    }

    /** The writer that suits the session's schema strategy. */
    public static BatchWriter writer(
            TargetSession session, TargetTables tables, Checkpoints checkpoints, ApplyMode mode) {
        return runsDdlFirst(session)
                ? new DdlFirstWriter(session, tables, checkpoints, mode, Appliers::of)
                : new BatchWriter(session, tables, checkpoints, mode, Appliers::of);
    }

    private static boolean runsDdlFirst(TargetSession session) {
        return !session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL);
    }
}
