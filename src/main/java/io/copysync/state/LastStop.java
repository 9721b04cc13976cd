package io.copysync.state;

import io.copysync.support.StoredFormat;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Why a live sync has stopped and waits for a person. It is stored until the next run. The components' names are the stored
 * JSON, and each method works in the session's transaction.
 *
 * @param at in ISO 8601
 * @param cause the error and its fix, without anything that must not reach the target
 */
public record LastStop(String at, String cause) {
    private static final StoredFormat<LastStop> FORMAT = StoredFormat.of(LastStop.class, 1);
    private static final String KEY = "stop";

    public static Optional<LastStop> read(StateSession session) throws SQLException {
        return session.state().get(session.connection(), KEY, FORMAT);
    }

    public static void clear(StateSession session) throws SQLException {
        session.state().put(session.connection(), KEY, null);
    }

    public void store(StateSession session) throws SQLException {
        session.state().put(session.connection(), KEY, FORMAT.writeAscii(this));
    }
}
