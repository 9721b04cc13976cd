package io.copysync.source.postgres;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.LogGap;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A sync's replication slot, and the publication that it is read with. */
public record Slot(ServerUrl url, String name, String publication) {
    private static final Duration RELEASE_WAIT = Duration.ofSeconds(10);

    /** Work on a slot, which fails while an earlier reader still holds it. */
    public interface Use<T> {
        T run() throws SQLException;
    }

    /** Opens a replication connection, with these driver properties on top. */
    public Connection connect(Map<String, String> more) throws SQLException {
        Map<String, String> properties = new HashMap<>(more);
        properties.putAll(
                Map.of("replication", "database", "assumeMinServerVersion", "10", "preferQueryMode", "simple"));
        return Connections.open(url, properties);
    }

    /** Tries for a while, since the server takes a moment to notice that a reader has gone. */
    public <T> T whenFree(Use<T> use) throws SQLException {
        long deadline = System.nanoTime() + RELEASE_WAIT.toNanos();
        while (true) {
            try {
                return use.run();
            } catch (SQLException e) {
                if (!SqlErrors.state(e).equals("55006") || System.nanoTime() - deadline > 0) {
                    throw e;
                }
                LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
            }
        }
    }

    /** Creates the slot, and returns where it starts. That waits for the source's open transactions to end. */
    String create(Connection connection) throws SQLException {
        return Sql.text(connection, "SELECT lsn::text FROM pg_create_logical_replication_slot(?, 'pgoutput')", name);
    }

    boolean exists(Connection connection) throws SQLException {
        return Sql.exists(connection, "SELECT 1 FROM pg_replication_slots WHERE slot_name = ?", name);
    }

    /** Drops the slot if this database has it. */
    boolean drop(Connection connection) throws SQLException {
        return whenFree(() -> Sql.exists(
                connection,
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()",
                name));
    }

    /** Throws {@link LogGap} unless the slot can deliver everything after the checkpoint. */
    void checkReaches(Connection connection, String checkpoint) throws SQLException {
        List<String> gaps = Sql.list(connection, """
                SELECT CASE WHEN wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL
                    THEN 'was invalidated, since the source has removed log that it needed'
                  WHEN confirmed_flush_lsn > ?::pg_lsn
                    THEN 'is ahead of the checkpoint: the target was restored, or another reader has used the slot'
                  WHEN NOT pg_is_in_recovery() AND pg_current_wal_lsn() < ?::pg_lsn
                    THEN 'is in a source that is behind the checkpoint, as after a restore'
                  ELSE '' END
                FROM pg_replication_slots s WHERE slot_name = ? AND database = current_database()""", row -> row.getString(1), checkpoint, checkpoint, name);
        String gap = gaps.isEmpty() ? "is gone from the source" : gaps.get(0);
        if (!gap.isEmpty()) {
            throw new LogGap("The slot " + name + " " + gap + ".");
        }
    }
}
