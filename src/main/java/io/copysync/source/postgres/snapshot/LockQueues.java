package io.copysync.source.postgres.snapshot;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LockWatch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Finds the sessions that PostgreSQL's lock queues wait for. Every role may see those, and may end its own. */
record LockQueues(ServerUrl url) implements LockWatch.Server {
    /**
     * Starts from each request that makes the application queue, and follows those whom it waits for. So it also finds a
     * snapshot that holds up a concurrent index build, behind which an ALTER waits. The first step is a join, since
     * pg_blocking_pids does not know a standby's recovery process.
     */
    private static final String IN_THE_WAY = """
            WITH RECURSIVE locks AS (SELECT * FROM pg_locks WHERE locktype = 'relation'), blocking (pid) AS (
              SELECT held.pid FROM locks wanted JOIN locks held USING (database, relation)
              WHERE NOT wanted.granted AND held.granted AND held.pid <> wanted.pid AND (wanted.mode = 'AccessExclusiveLock'
                OR (wanted.mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock') AND held.mode <> 'AccessShareLock'))
              UNION SELECT unnest(pg_blocking_pids(pid)) FROM blocking)
            SELECT pid FROM blocking""";

    /** A statement that computes, or one that has just ended, as between two fetches from a cursor. */
    private static final String WORKING = """
            SELECT pid FROM pg_stat_activity WHERE usename = session_user AND (
              coalesce(wait_event_type, '') NOT IN ('Client', 'Lock') OR state_change > clock_timestamp() - interval '1 s')""";

    /** A pooler announces another number at login, so the server is asked. */
    static long sessionOf(Connection connection) throws SQLException {
        return Long.parseLong(Sql.text(connection, "SELECT pg_backend_pid()"));
    }

    @Override
    public Connection connect() throws SQLException {
        return Connections.open(url);
    }

    @Override
    public List<LockWatch.Hold> inTheWay(Connection connection, List<LockWatch.Hold> holds) throws SQLException {
        List<Long> blocking = Sql.list(connection, IN_THE_WAY, row -> row.getLong(1));
        return holds.stream().filter(hold -> blocking.contains(hold.session())).toList();
    }

    @Override
    public boolean worksFor(Connection connection, List<LockWatch.Hold> reads) throws SQLException {
        List<Long> working = Sql.list(connection, WORKING, row -> row.getLong(1));
        return reads.stream().anyMatch(read -> working.contains(read.session()));
    }

    @Override
    public void end(Connection connection, long session) throws SQLException {
        Sql.exists(connection, "SELECT pg_terminate_backend(?::int)", session);
    }
}
