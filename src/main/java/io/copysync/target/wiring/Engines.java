package io.copysync.target.wiring;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Balancing;
import io.copysync.target.Resources;
import io.copysync.target.TargetEngine;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.yugabyte.Cluster;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;

/** Gives each engine what its traits call for. */
public final class Engines implements TargetEngine {
    private final Map<ServerUrl, Cluster> clusters = new ConcurrentHashMap<>();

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
}
