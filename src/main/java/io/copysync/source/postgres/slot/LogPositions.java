package io.copysync.source.postgres.slot;

import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource.Backlog;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.OptionalLong;

/** Asks the source how far its log has come. On a standby, that is as far as it has replayed. */
public final class LogPositions {
    private static final String BACKLOG = """
            SELECT greatest(0, head - ?::pg_lsn)::bigint, (SELECT (head - restart_lsn)::bigint FROM pg_replication_slots WHERE slot_name = ?)
            FROM (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) AS log (head)""";

    private LogPositions() {}

    public static boolean isStandby(Connection connection) throws SQLException {
        return Sql.exists(connection, "SELECT 1 WHERE pg_is_in_recovery()");
    }

    /** Returns the end of the log that can be decoded now. */
    public static String flushed(Connection connection) throws SQLException {
        return Sql.text(
                connection,
                "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END::text");
    }

    /** Returns an LSN after every commit so far, including asynchronous ones. */
    public static String head(Connection connection) throws SQLException {
        if (!isStandby(connection)) {
            // A commit that waits for the disk also flushes every earlier one that did not.
            Sql.execute(
                    connection,
                    "BEGIN READ WRITE; SET LOCAL synchronous_commit = local; SELECT pg_logical_emit_message(true, 'copysync', ''); COMMIT");
        }
        return flushed(connection);
    }

    public static Backlog backlog(Connection connection, Slot slot, String checkpoint) throws SQLException {
        String warning = SlotRetention.check(connection, slot)
                .map(finding -> finding.text() + " " + finding.fix())
                .orElse(null);
        return Sql.list(
                        connection,
                        BACKLOG,
                        row -> new Backlog(
                                OptionalLong.of(row.getLong(1)),
                                row.getString(2) == null ? OptionalLong.empty() : OptionalLong.of(row.getLong(2)),
                                warning),
                        checkpoint,
                        slot.name())
                .get(0);
    }
}
