package io.copysync.source.postgres.slot;

import io.copysync.TransientException;
import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.Wait;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/**
 * Lets the slot outlive a failover of the source. From PostgreSQL 17 on, a standby keeps a copy of a failover slot, and the
 * primary holds such a slot's stream back until the standbys in {@code synchronized_standby_slots} have the log. The
 * temporary slots of backlogs and snapshots are not held back, so their users apply that limit themselves.
 */
public final class SlotFailover {
    private static final int FIRST_VERSION = 17;
    private static final Duration STANDBY_WAIT = Duration.ofSeconds(10);

    private static final String AWAITED = """
            SELECT name, coalesce(s.restart_lsn, '0/0')::text, coalesce(s.active, false)
            FROM unnest(string_to_array(lower(translate(current_setting('synchronized_standby_slots', true), ' "', '')), ',')) AS name
            LEFT JOIN pg_replication_slots s ON s.slot_name = name AND s.slot_type = 'physical' AND s.wal_status <> 'lost'
            WHERE NOT pg_is_in_recovery()""";

    /** A physical standby is connected to no database. Its feedback shows as an xmin on its slot. */
    private static final String STANDBYS = """
            SELECT coalesce(s.slot_name::text, ''), coalesce(s.xmin, s.catalog_xmin) IS NOT NULL
            FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid)
            LEFT JOIN pg_replication_slots s ON s.active_pid = r.pid AND NOT s.temporary
            WHERE a.datid IS NULL AND r.application_name NOT IN ('pg_basebackup', 'pg_receivewal') ORDER BY 1""";

    /**
     * A standby synchronizes slots over an ordinary session. That has the name of the standby's own stream if {@code
     * primary_conninfo} gives one.
     */
    private static final String SYNCHRONIZER = """
            SELECT 1 FROM pg_stat_activity WHERE datid IS NOT NULL AND pid NOT IN (SELECT pid FROM pg_stat_replication)
              AND (application_name LIKE '%slotsync worker' OR (application_name, usesysid) IN (
                SELECT a.application_name, a.usesysid FROM pg_stat_replication JOIN pg_stat_activity a USING (pid) WHERE a.datid IS NULL))""";

    /** A physical slot that the stream waits for. */
    private record Awaited(String slot, long confirmed, boolean connected) {}

    /** @param slot empty if the standby uses none */
    private record Standby(String slot, boolean givesFeedback) {}

    private SlotFailover() {}

    /** Returns the LSN up to which the log is safe from a failover, which has no limit unless standbys are awaited. */
    public static long safeLsn(Connection connection) throws SQLException {
        return awaited(connection).stream().mapToLong(Awaited::confirmed).min().orElse(Long.MAX_VALUE);
    }

    /** Makes the slot a failover slot, where the server has those. The sync also works if the server refuses. */
    public static void enable(Connection connection, Slot slot) throws SQLException {
        if (Sql.exists(connection, """
                SELECT 1 FROM pg_replication_slots s
                WHERE slot_name = ? AND to_jsonb(s) ->> 'failover' = 'false' AND NOT pg_is_in_recovery()""", slot.name())) {
            try (Connection replication = slot.connect(Map.of())) {
                slot.whenFree(() -> Sql.execute(
                        replication, "ALTER_REPLICATION_SLOT " + Sql.quote(slot.name()) + " (FAILOVER true)"));
            } catch (SQLException e) {
                if (SqlErrors.isKnownToPass(e)) {
                    throw e;
                }
                LoggerFactory.getLogger(SlotFailover.class)
                        .warn(
                                "A failover would lose the slot {}, since the source refuses to make it a failover slot: {}",
                                slot.name(),
                                SqlErrors.describe(e));
            }
        }
    }

    /** Waits briefly until the awaited standbys have the log up to an LSN, and otherwise fails the attempt. */
    public static void awaitStandbys(Connection connection, long lsn) throws SQLException {
        if (!Wait.atMost(STANDBY_WAIT, Duration.ofMillis(20), () -> safeLsn(connection) >= lsn)) {
            throw new TransientException("The copy waits until the standbys in the source's"
                    + " synchronized_standby_slots have its log up to " + Lsn.format(lsn) + ".");
        }
    }

    /** Warns if the stream is waiting for a standby that is not there. */
    public static Optional<Finding> checkAwaited(Connection connection) throws SQLException {
        List<String> absent = awaited(connection).stream()
                .filter(standby -> !standby.connected())
                .map(Awaited::slot)
                .toList();
        return absent.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.warning(
                        "The sync gets no further changes, because the source's synchronized_standby_slots names "
                                + String.join(", ", absent) + ", and no standby is connected to that.",
                        "Start the standby, or take its slot out of that setting and reload."));
    }

    /** Warns of whatever would keep the sync from surviving a failover to one of the source's standbys. */
    public static List<Finding> check(Connection connection, Slot slot) throws SQLException {
        List<Finding> findings = new ArrayList<>();
        checkAwaited(connection).ifPresent(findings::add);
        List<Standby> standbys =
                Sql.list(connection, STANDBYS, row -> new Standby(row.getString(1), row.getBoolean(2)));
        if (standbys.isEmpty()) {
            return findings;
        }
        String loses = "A failover of the source would lose the slot " + slot.name() + ", because ";
        if (connection.getMetaData().getDatabaseMajorVersion() < FIRST_VERSION) {
            findings.add(Finding.warning(
                    loses + "standbys keep slots only from PostgreSQL 17 on.",
                    "Have your failover tool carry the slot over, or after a failover run:  copysync resync"));
            return findings;
        }
        List<String> ready = standbys.stream()
                .filter(Standby::givesFeedback)
                .map(Standby::slot)
                .toList();
        if (ready.isEmpty() || !Sql.exists(connection, SYNCHRONIZER)) {
            findings.add(Finding.warning(
                    loses + "no standby synchronizes slots.",
                    "On the standby, set primary_slot_name, hot_standby_feedback = on, sync_replication_slots = on, and"
                            + " a dbname in primary_conninfo."));
        }
        if (awaited(connection).isEmpty()) {
            findings.add(Finding.warning(
                    "A failover of the source could lose commits that the target already has, which takes a new copy,"
                            + " because synchronized_standby_slots is not set.",
                    ready.isEmpty()
                            ? "On the source, set it to the physical slot of each standby that may be promoted."
                            : "Run on the source:  ALTER SYSTEM SET synchronized_standby_slots = '"
                                    + String.join(", ", ready) + "'; SELECT pg_reload_conf();"));
        }
        return findings;
    }

    private static List<Awaited> awaited(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                AWAITED,
                row -> new Awaited(row.getString(1), Lsn.parse(row.getString(2)), row.getBoolean(3)));
    }
}
