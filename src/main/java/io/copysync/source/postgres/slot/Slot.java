package io.copysync.source.postgres.slot;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.LogGap;
import io.copysync.support.Backoff;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A sync's replication slot, and the publication that it is read with.
 *
 * @param serverStart the start time of the server that its connections must reach, or null if any will do
 */
public record Slot(
        ServerUrl url,
        String name,
        String publication,
        @Nullable String serverStart) {
    private static final Duration RELEASE_WAIT = Duration.ofSeconds(10);

    /** The source removes its log in segments, which have this size by default. */
    private static final long SEGMENT_BYTES = 16 << 20;

    public Slot(ServerUrl url, String name, String publication) {
        this(url, name, publication, null);
    }

    /**
     * Returns a slot that opens connections only to this connection's server, and none once that has restarted. A server
     * that starts under the same address may have been restored, so nothing must be read from it or confirmed to it before
     * its log has been checked.
     */
    public Slot onServerOf(Connection connection) throws SQLException {
        return new Slot(url, name, publication, startOf(connection));
    }

    public Slot withName(String other) {
        return new Slot(url, other, publication, serverStart);
    }

    public Slot withPublication(String other) {
        return new Slot(url, name, other, serverStart);
    }

    /** Opens a connection for SQL. */
    public Connection open() throws SQLException {
        return onSameServer(Connections.open(url));
    }

    /** Opens a replication connection, with these further driver properties. */
    public Connection connect(Map<String, String> more) throws SQLException {
        return onSameServer(Connections.openReplication(url, more));
    }

    /** Returns the options for the pgoutput plugin. */
    public Map<String, String> pluginOptions(boolean binary) {
        Map<String, String> options =
                new TreeMap<>(Map.of("proto_version", "1", "publication_names", Sql.quote(publication)));
        if (binary) {
            options.put("binary", "true");
        }
        return options;
    }

    /** Returns the same options as arguments for the SQL functions that decode a slot. */
    public String pluginArguments(boolean binary) {
        return String.join(
                ", ",
                pluginOptions(binary).entrySet().stream()
                        .map(option -> Sql.literal(option.getKey()) + ", " + Sql.literal(option.getValue()))
                        .toList());
    }

    /** Retries while the slot is in use, since the server takes a moment to notice that a reader has gone. */
    public <T> T whenFree(Backoff.Attempt<T> use) throws SQLException {
        return new Backoff(Duration.ofMillis(5), Duration.ofMillis(20))
                .retry(RELEASE_WAIT, e -> SqlErrors.state(e).equals("55006"), use);
    }

    /** Confirms the slot up to an LSN without a stream. A slot that is there already is left alone. */
    public void advance(Connection connection, long lsn) throws SQLException {
        String position = Lsn.format(lsn);
        whenFree(() -> Sql.exists(connection, """
                SELECT pg_replication_slot_advance(slot_name, ?::pg_lsn) FROM pg_replication_slots
                WHERE slot_name = ? AND confirmed_flush_lsn < ?::pg_lsn""", position, name, position));
    }

    /** Returns how much log before an LSN the source must read again in order to decode from there. */
    public long logBefore(Connection connection, long lsn) throws SQLException {
        return Sql.list(
                        connection,
                        "SELECT restart_lsn::text FROM pg_replication_slots WHERE slot_name = ? AND restart_lsn IS NOT NULL",
                        row -> lsn - Lsn.parse(row.getString(1)),
                        name)
                .stream()
                .findFirst()
                .orElseThrow(() -> new SQLException("The slot " + name + " is gone.", "08006"));
    }

    /**
     * Lets the source remove the log before an acknowledged LSN. A confirmation moves the slot's restart point by just
     * one step, so after a quick catch-up that point is still near the start. When the server reads the log again up to
     * what is already confirmed, it takes all the steps.
     */
    public void releaseLog(Connection connection, long acknowledged) throws SQLException {
        String holdsLog =
                " FROM pg_replication_slots WHERE slot_name = ? AND ?::pg_lsn - restart_lsn > " + SEGMENT_BYTES;
        String position = Lsn.format(acknowledged);
        if (Sql.exists(connection, "SELECT 1" + holdsLog, name, position)) {
            advance(connection, acknowledged);
            whenFree(() -> Sql.exists(
                    connection,
                    "SELECT pg_replication_slot_advance(slot_name, confirmed_flush_lsn)" + holdsLog,
                    name,
                    position));
        }
    }

    /** Creates the slot, and returns where it starts. That waits for the source's open transactions to end. */
    public String create(Connection connection) throws SQLException {
        return Sql.text(connection, "SELECT lsn::text FROM pg_create_logical_replication_slot(?, 'pgoutput')", name);
    }

    public boolean exists(Connection connection) throws SQLException {
        return Sql.exists(connection, "SELECT 1 FROM pg_replication_slots WHERE slot_name = ?", name);
    }

    /** Drops the slot if this database has it. */
    public boolean drop(Connection connection) throws SQLException {
        return whenFree(() -> Sql.exists(
                connection,
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()",
                name));
    }

    /** Ends the session that is streaming the slot, if there is one. */
    public void disconnectReader(Connection connection) throws SQLException {
        Sql.exists(connection, """
                SELECT pg_terminate_backend(r.pid) FROM pg_replication_slots s JOIN pg_stat_replication r ON r.pid = s.active_pid
                WHERE slot_name = ? AND database = current_database()""", name);
    }

    /**
     * Returns the LSN up to which the slot is confirmed.
     *
     * @throws LogGap unless the slot can deliver everything after the checkpoint
     */
    public long checkReaches(Connection connection, long checkpoint) throws SQLException {
        record State(String invalidation, long confirmed) {}
        List<State> found =
                Sql.list(connection, """
                SELECT coalesce(to_jsonb(s) ->> 'invalidation_reason', CASE WHEN to_jsonb(s) ->> 'conflicting' = 'true' THEN 'rows_removed'
                    WHEN wal_status = 'lost' THEN 'wal_removed' ELSE '' END),
                  coalesce(confirmed_flush_lsn, '0/0')::text
                FROM pg_replication_slots s WHERE slot_name = ? AND database = current_database()""", row -> new State(row.getString(1), Lsn.parse(row.getString(2))), name);
        if (found.isEmpty()) {
            throw gap("is gone from the source");
        }
        State state = found.get(0);
        if (!state.invalidation().isEmpty()) {
            throw gap("was invalidated, since " + explainInvalidation(state.invalidation()));
        }
        if (state.confirmed() > checkpoint) {
            throw gap(
                    "is ahead of the checkpoint: the target was restored or lost commits in a failover, or another reader has used the slot");
        }
        return state.confirmed();
    }

    private Connection onSameServer(Connection opened) throws SQLException {
        try {
            if (serverStart != null && !serverStart.equals(startOf(opened))) {
                throw new SQLException("It has been restarted or replaced.", "08006");
            }
            return opened;
        } catch (SQLException e) {
            Connections.discard(opened);
            throw e;
        }
    }

    private static String startOf(Connection connection) throws SQLException {
        return Sql.text(connection, "SELECT extract(epoch FROM pg_postmaster_start_time())::text");
    }

    private static String explainInvalidation(String reason) {
        return switch (reason) {
            case "wal_removed" -> "the source has removed log that it needed";
            case "idle_timeout" -> "it went unread for longer than the source's idle_replication_slot_timeout";
            case "rows_removed" ->
                "the primary has removed catalog rows that it needed, as it may without hot_standby_feedback";
            case "wal_level_insufficient" -> "the primary's wal_level was lowered";
            default -> "the source gives the reason " + reason;
        };
    }

    private LogGap gap(String cause) {
        return new LogGap("The slot " + name + " " + cause + ".");
    }
}
