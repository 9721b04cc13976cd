package io.copysync.source.postgres.slot;

import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** Warns of the limits at which the source invalidates the slot: the log that it retains, and the time that it goes unread. */
public final class SlotRetention {
    /** The warning starts at two thirds of the limit, which leaves time to act. */
    private static final String NEAR_LIMIT = """
            SELECT wal_status = 'lost', current_setting('max_slot_wal_keep_size')
            FROM pg_replication_slots, pg_settings s,
              LATERAL (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) AS log (head)
            WHERE slot_name = ? AND s.name = 'max_slot_wal_keep_size' AND (wal_status IN ('unreserved', 'lost')
              OR (s.setting::bigint >= 0 AND (head - restart_lsn) * 3 > s.setting::bigint * 1048576 * 2))""";

    private SlotRetention() {}

    /** PostgreSQL has this timeout from release 18 on. */
    public static Optional<Finding> checkIdleTimeout(Connection connection) throws SQLException {
        return Sql.list(
                        connection,
                        "SELECT setting || ' ' || unit FROM pg_settings WHERE name = 'idle_replication_slot_timeout' AND setting <> '0'",
                        row -> Finding.warning(
                                "The source's idle_replication_slot_timeout invalidates a slot that goes unread for "
                                        + row.getString(1) + ", as it does between runs or during a long copy. All"
                                        + " tables must then be copied again.",
                                "Raise it above the longest pause, or run on the source:  ALTER SYSTEM SET"
                                        + " idle_replication_slot_timeout = 0; SELECT pg_reload_conf();"))
                .stream()
                .findFirst();
    }

    public static Optional<Finding> check(Connection connection, Slot slot) throws SQLException {
        return Sql.list(
                        connection,
                        NEAR_LIMIT,
                        row -> row.getBoolean(1)
                                ? Finding.warning(
                                        "The slot " + slot.name() + " is invalidated, so the sync cannot go on.",
                                        "Copy all tables again:  copysync resync")
                                : Finding.warning(
                                        "The slot " + slot.name() + " retains more than two thirds of the source's"
                                                + " max_slot_wal_keep_size of " + row.getString(2)
                                                + ". Beyond that, all tables must be copied again.",
                                        "Let the sync catch up, or raise that setting."),
                        slot.name())
                .stream()
                .findFirst();
    }
}
