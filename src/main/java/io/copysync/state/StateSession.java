package io.copysync.state;

import java.sql.Connection;
import java.sql.SQLException;

/** A session on the database that holds a sync's state. */
public interface StateSession {
    /** Work inside a transaction. */
    interface Work<T> {
        T run() throws SQLException;
    }

    /** Work inside a transaction that has no result. */
    interface Action {
        void run() throws SQLException;
    }

    /** The connection, inside a transaction that is begun if there is none. */
    Connection connection() throws SQLException;

    /** The table that holds the sync's state. */
    StateTable state();

    /**
     * Runs work, and commits unless a transaction was open already. A failure rolls the transaction back. A nested call
     * leaves the rollback to the outermost one, which then cannot commit even if it catches the failure.
     *
     * @param doing starts the message of a failure: "Cannot read the checkpoint"
     */
    <T> T call(String doing, Work<T> work);

    /**
     * Like {@link #call}, runs work on rows that other sessions update too. On an engine where that is a conflict
     * instead of a wait, the work is done again, so it must have no effect outside the transaction.
     */
    default <T> T callAmongOthers(String doing, Work<T> work) {
        return call(doing, work);
    }

    /** Runs work that has no result, as {@link #call} does. */
    default void run(String doing, Action action) {
        call(doing, () -> {
            action.run();
            return true;
        });
    }
}
