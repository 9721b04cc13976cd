package io.copysync.target.yugabyte;

import io.copysync.postgres.PgDriver;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.postgresql.util.ServerErrorMessage;

/**
 * Ordinary tables that stand in for temp tables, which have no TOAST up to release 2024.2 and so refuse a row of more than
 * 8 kB. No row in them is ever committed, so one that a killed process leaves behind is empty.
 */
final class StoredStages {
    private final AtomicBoolean swept = new AtomicBoolean();

    /** Whether a row did not fit a page, which only a temp table can cause on this engine. */
    static boolean areNeededAfter(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException sql && SqlErrors.isRowTooBig(sql)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the error's message or context has the name of this table, which may be qualified and quoted. */
    static boolean isNamedIn(SQLException failure, String table) {
        String bare = table.substring(table.lastIndexOf('.') + 1).replace("\"", "");
        String context =
                PgDriver.serverError(failure).map(ServerErrorMessage::getWhere).orElse("");
        return (failure.getMessage() + context).contains(bare);
    }

    /**
     * Drops those of earlier processes, the first time that it is called. A process that is still alive notices, and
     * makes new ones.
     */
    void sweep(TargetSession session) throws SQLException {
        if (!swept.getAndSet(true)) {
            session.state().dropStages(session.connection());
            session.commit();
        }
    }
}
