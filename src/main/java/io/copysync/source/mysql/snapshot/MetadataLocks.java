package io.copysync.source.mysql.snapshot;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LockWatch;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds out whether statements queue behind a reader's metadata lock. Seeing the queue itself takes a privilege, so this
 * does what the application does: it tries to read the table.
 */
record MetadataLocks(SourceServer server) implements LockWatch.Server {
    private static final int UNKNOWN_THREAD = 1094;

    static long sessionOf(Connection connection) throws SQLException {
        return Long.parseLong(Sql.text(connection, "SELECT CONNECTION_ID()"));
    }

    /** Takes the lock that holds off DDL, until the statement's transaction ends. */
    static void take(Connection connection, TableName table) throws SQLException {
        Sql.execute(connection, "SELECT 1 FROM " + Names.quote(table) + " LIMIT 0");
    }

    @Override
    public Connection connect() throws SQLException {
        Connection connection = server.connect();
        try {
            // MySQL takes this for its minimum of one second.
            Sql.execute(connection, "SET SESSION lock_wait_timeout = 0");
            return connection;
        } catch (SQLException e) {
            Connections.discard(connection);
            throw e;
        }
    }

    @Override
    public List<LockWatch.Hold> inTheWay(Connection connection, List<LockWatch.Hold> holds) throws SQLException {
        Set<TableName> queued = new HashSet<>();
        for (TableName table :
                holds.stream().flatMap(hold -> Stream.ofNullable(hold.table())).collect(toSet())) {
            if (hasQueue(connection, table)) {
                queued.add(table);
            }
        }
        return holds.stream()
                .filter(hold -> hold.table() != null && queued.contains(hold.table()))
                .toList();
    }

    private static boolean hasQueue(Connection connection, TableName table) throws SQLException {
        try {
            take(connection, table);
            return false;
        } catch (SQLException e) {
            if (!ServerErrors.isLockTimeout(e) && !ServerErrors.isMissingTable(e)) {
                throw e;
            }
            return ServerErrors.isLockTimeout(e);
        }
    }

    @Override
    public void end(Connection connection, long session) throws SQLException {
        try {
            Sql.execute(connection, "KILL CONNECTION " + session);
        } catch (SQLException e) {
            if (e.getErrorCode() != UNKNOWN_THREAD) {
                throw e;
            }
        }
    }
}
