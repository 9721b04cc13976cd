package io.copysync.state;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.copysync.postgres.Sql;
import io.copysync.support.StoredFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a running sync stores every few seconds, for {@code status} in another process.
 *
 * @param copied the rows so far of each table that is being copied, by its target name
 * @param failure the error that it is retrying after, or the lock that it is waiting for; null while it works
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record Heartbeat(
        long lagMillis,
        Map<String, Progress> copied,
        @Nullable String failure) {
    private static final StoredFormat<Heartbeat> FORMAT = StoredFormat.unnumbered(Heartbeat.class);
    private static final String KEY = "heartbeat";

    /** Seconds by the target's clock, so that the two processes need not agree on the time. */
    private static final String NOW =
            "pg_catalog.floor(pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()))::bigint";

    private static final long FRESH_SECONDS = 15;

    /** The rows that are copied, and the source's estimate of all. */
    public record Progress(long rows, long expected) {}

    /** The last heartbeat, unless it is too old to show that the sync still runs. */
    public static Optional<Heartbeat> read(StateSession session) {
        return session.call(TableStateStore.READING, () -> {
            String[] parts = session.state()
                    .get(session.connection(), KEY)
                    .orElse("0 {}")
                    .split(" ", 2);
            if (Long.parseLong(Sql.text(session.connection(), "SELECT " + NOW)) - Long.parseLong(parts[0])
                    > FRESH_SECONDS) {
                return Optional.empty();
            }
            return Optional.of(FORMAT.read(parts[1], session.state().place(KEY)));
        });
    }

    /** Replaces the stored heartbeat in one statement, under any search path. Returns false if there is none. */
    public boolean renew(Connection connection, StateTable state) throws SQLException {
        String update =
                "UPDATE %s SET value = pg_catalog.concat(%s, ' ', ?::pg_catalog.text) WHERE key OPERATOR(pg_catalog.=) %s"
                        .formatted(state.table(), NOW, Sql.literal(KEY));
        return Sql.update(connection, update, FORMAT.writeAscii(this)) == 1;
    }

    public static void store(StateSession session, @Nullable Heartbeat beat) {
        boolean unused = session.callAmongOthers("Cannot store the sync's heartbeat in the target", () -> {
            Connection connection = session.connection();
            session.state()
                    .put(
                            connection,
                            KEY,
                            beat == null
                                    ? null
                                    : Sql.text(connection, "SELECT " + NOW) + " " + FORMAT.writeAscii(beat));
            return true;
        });
    }
}
