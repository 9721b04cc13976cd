package io.copysync.state;

import io.copysync.NeedsAttentionException;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/**
 * Lets {@code verify} see the source and the target at one position, while both are live. The two sides take turns on
 * one row of the state table:
 *
 * <ol>
 *   <li>{@code verify} asks, and the sync holds still;
 *   <li>{@code verify} takes a snapshot of the source, and binds the sync to its position;
 *   <li>the sync applies every commit up to there and no other, and holds still again;
 *   <li>{@code verify} takes a snapshot of the target, and removes the row.
 * </ol>
 *
 * The sync removes the row itself before it goes on for any other reason, so a snapshot that sees the last stage is
 * aligned.
 */
public final class VerifyBarrier {

    private static final String KEY = "hold";
    private static final String DOING = "Cannot agree on a position with verify in the target";

    public enum Stage {
        ASKED,
        HELD,
        BOUND,
        REACHED
    }

    /**
     * The row's value.
     *
     * @param pauseMillis how long the sync holds still at most, each time
     * @param position empty until it is bound
     */
    public record Turn(Stage stage, String token, long pauseMillis, String position) {
        public static Turn ask(Duration pause) {
            return new Turn(Stage.ASKED, UUID.randomUUID().toString(), pause.toMillis(), "");
        }

        public Turn at(Stage newStage, String newPosition) {
            return new Turn(newStage, token, pauseMillis, newPosition);
        }

        private static Turn parse(String text) {
            String[] parts = text.split(" ", 4);
            return new Turn(Stage.valueOf(parts[0]), parts[1], Long.parseLong(parts[2]), parts[3]);
        }

        private String print() {
            return stage + " " + token + " " + pauseMillis + " " + position;
        }
    }

    private final StateSession session;
    private final StateTable state;

    public VerifyBarrier(StateSession session) {
        this.session = session;
        this.state = session.state();
    }

    /** An SQL condition, for any search path, that {@code verify} has asked and has no answer yet. */
    public static String isAsked(StateTable state) {
        return "EXISTS (SELECT 1 FROM %s WHERE key OPERATOR(pg_catalog.=) %s AND value OPERATOR(pg_catalog.~~) %s)"
                .formatted(state.table(), Sql.literal(KEY), Sql.literal(Stage.ASKED + " %"));
    }

    public Optional<Turn> turn() {
        return session.call(DOING, () -> turn(session.connection()));
    }

    /** Reads the turn as another connection's snapshot sees it. */
    public Optional<Turn> turn(Connection connection) throws SQLException {
        return state.get(connection, KEY).map(Turn::parse);
    }

    /** Makes the first move, unless another {@code verify} is at work. */
    public boolean start(Turn asked) {
        String insert = "INSERT INTO %s SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM %1$s WHERE key = ?)"
                .formatted(state.table());
        try {
            return session.callAmongOthers(
                    DOING, () -> Sql.update(session.connection(), insert, KEY, asked.print(), KEY) == 1);
        } catch (NeedsAttentionException e) {
            if (e.getCause() instanceof SQLException cause
                    && SqlErrors.state(cause).equals("23505")) {
                return false;
            }
            throw e;
        }
    }

    /** Returns false if the other side has moved meanwhile. */
    public boolean move(Turn from, Turn to) {
        return session.callAmongOthers(
                DOING,
                () -> Sql.update(
                                session.connection(),
                                "UPDATE " + state.table() + " SET value = ? WHERE key = ? AND value = ?",
                                to.print(),
                                KEY,
                                from.print())
                        == 1);
    }

    /** Removes the row, at whatever stage, if it belongs to this turn's {@code verify}. */
    public void end(Turn turn) {
        int unused = session.callAmongOthers(
                DOING,
                () -> Sql.update(
                        session.connection(),
                        "DELETE FROM " + state.table() + " WHERE key = ? AND split_part(value, ' ', 2) = ?",
                        KEY,
                        turn.token()));
    }
}
