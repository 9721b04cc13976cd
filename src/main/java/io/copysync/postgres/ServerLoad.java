package io.copysync.postgres;

import java.sql.Connection;
import java.sql.SQLException;

/** Asks a server what its other sessions need. */
public final class ServerLoad {
    /** A limit of -1 means none, and {@code least} passes over NULL. */
    private static final String FREE_CONNECTIONS = """
        SELECT least(
          pg_catalog.current_setting('max_connections')::int - pg_catalog.current_setting('superuser_reserved_connections')::int
            - (SELECT pg_catalog.count(datname) FROM pg_catalog.pg_stat_activity),
          (SELECT nullif(rolconnlimit, -1) FROM pg_catalog.pg_roles WHERE rolname = session_user)
            - (SELECT pg_catalog.count(*) FROM pg_catalog.pg_stat_activity WHERE usename = session_user),
          (SELECT nullif(datconnlimit, -1) FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
            - (SELECT pg_catalog.count(*) FROM pg_catalog.pg_stat_activity WHERE datname = pg_catalog.current_database()))""";

    /** It ignores the locks' modes, so that it works without {@code pg_blocking_pids}, which Greenplum 6 lacks. */
    private static final String AWAITED_LOCKS = """
        WITH locks AS (
          SELECT pid, granted, pg_catalog.concat_ws('/', locktype, database, relation, page, tuple, virtualxid, transactionid, classid, objid) AS object
          FROM pg_catalog.pg_locks)
        SELECT 1 FROM locks awaited JOIN locks held USING (object)
        WHERE NOT awaited.granted AND held.granted AND held.pid = pg_catalog.pg_backend_pid()""";

    private ServerLoad() {}

    /** How many more connections this role could open to this database. */
    public static int freeConnections(Connection connection) throws SQLException {
        return Integer.parseInt(Sql.text(connection, FREE_CONNECTIONS));
    }

    /** Whether another session waits for something on which this one has a lock. */
    public static boolean isAwaited(Connection connection) throws SQLException {
        return Sql.exists(connection, AWAITED_LOCKS);
    }
}
