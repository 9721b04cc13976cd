package io.copysync.postgres;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Refuses a pooler that shares server sessions between its clients. There, copysync's session settings and locks would
 * stay on sessions that the application uses next. The check itself leaves nothing on a session.
 */
final class PoolerCheck {
    /** The start time tells apart the nodes behind a load balancer, which may use the same process ids. */
    private static final String SESSION =
            "SELECT pg_catalog.concat(pg_catalog.pg_backend_pid(), ' ', pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time()))";

    private static final int ROUNDS = 4;
    private static final Set<String> DEDICATED = ConcurrentHashMap.newKeySet();

    private PoolerCheck() {}

    static void refuseSharedSessions(Connection connection, String jdbcUrl, Properties properties) throws SQLException {
        keepManagedSession(connection);
        String route = properties.getProperty("user") + "@" + jdbcUrl;
        if (DEDICATED.contains(route) || isDirect(connection)) {
            return;
        }
        String own = session(connection);
        // There is a proxy in between. If it dedicates sessions, two clients each keep their own. Each asks twice in a
        // row, or a pool of two that takes turns would look dedicated.
        try (Connection second = PgDriver.connect(jdbcUrl, properties)) {
            keepManagedSession(second);
            String other = session(second);
            for (int round = 0; round < ROUNDS; round++) {
                if (own.equals(other) || !keeps(second, other) || !keeps(connection, own)) {
                    throw new SQLException(
                            "It is behind a pooler in transaction or statement mode, where copysync's settings and"
                                    + " locks would stay on the application's sessions.\nUse the server's own host"
                                    + " and port in the URL, or a pool in session mode.",
                            "0A000");
                }
            }
        }
        DEDICATED.add(route);
    }

    static boolean isDirect(Connection connection) throws SQLException {
        return session(connection).startsWith(PgDriver.announcedPid(connection) + " ");
    }

    /**
     * YugabyteDB's Connection Manager pools by transaction, on the server's usual port. It dedicates a session to a client
     * that has run PREPARE, and ends that session with the client.
     */
    private static void keepManagedSession(Connection connection) throws SQLException {
        if (connection.getMetaData().getDatabaseProductVersion().contains("-YB-")
                && Sql.exists(
                        connection,
                        "SELECT 1 WHERE pg_catalog.current_setting('yb_is_client_ysqlconnmgr', true) = 'on'")) {
            Sql.execute(
                    connection,
                    "PREPARE copysync_" + UUID.randomUUID().toString().replace("-", "") + " AS SELECT 1");
        }
    }

    private static boolean keeps(Connection connection, String session) throws SQLException {
        String first = session(connection);
        return first.equals(session) && session(connection).equals(session);
    }

    /** A prepared statement would get a name on the server after a few runs, and stay there. */
    private static String session(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(SESSION)) {
            row.next();
            return row.getString(1);
        }
    }
}
