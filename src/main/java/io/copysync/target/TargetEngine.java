package io.copysync.target;

import io.copysync.config.ServerUrl;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * What a sync has learned about its target's engine. It outlives each run, since the next one may find the URL's hosts
 * gone. Any thread may call it.
 */
public interface TargetEngine {
    /** Connects to the URL's hosts, or to a known node of their cluster if they do not answer. */
    Connection enter(ServerUrl url, DataSource hosts) throws SQLException;

    /** Learns which nodes there are, through a connection that {@link #enter} has opened. */
    void survey(ServerUrl url, Dialect dialect, Connection connection) throws SQLException;

    /** Connects to the node whose turn it is. For most engines that is always one of the URL's hosts. */
    Connection next(ServerUrl url, DataSource hosts) throws SQLException;

    /** Chooses how a new session runs its DDL. */
    SchemaStrategy schemaStrategy(TargetSession session);
}
