package io.copysync.target;

import io.copysync.event.TableName;
import io.copysync.state.StateSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Runs the DDL of one session, and decides how that relates to the session's transactions. Only the thread that has the
 * session may call it.
 */
public abstract class SchemaStrategy {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaStrategy.class);

    /** Work on a temp table, through the connection that has it. */
    public interface ScratchWork<T> {
        T run(Connection connection, String table) throws SQLException;
    }

    protected final TargetSession session;

    protected SchemaStrategy(TargetSession session) {
        this.session = session;
    }

    /** Runs an action that starts with DDL. A strategy may commit before and after it, and may run it more than once. */
    public abstract void change(StateSession.Action ddl) throws SQLException;

    /**
     * Runs a {@link #change} that shuts readers out, without keeping them in a queue for long. It may be undone and run
     * again, so it must have no effect outside the transaction.
     *
     * @param table null if it concerns none in particular
     */
    public abstract void changeExclusively(@Nullable TableName table, StateSession.Action ddl) throws SQLException;

    /** Runs one DDL statement as a {@link #change}. */
    public abstract void alter(String statement) throws SQLException;

    /** Runs work that is needed only if a {@link #change} commits, such as creating what a transaction will need. */
    public abstract void prepare(StateSession.Action work) throws SQLException;

    /** Runs work that begins a transaction. A strategy may roll that back, and run the work again. */
    public abstract <T> T redoing(StateSession.Work<T> work) throws SQLException;

    /**
     * Makes a rename, unless its subject is missing or the new name is taken.
     *
     * @param follow updates what refers to the old name
     * @return whether the subject has the new name now
     */
    public abstract boolean rename(Rename rename, StateSession.Action follow) throws SQLException;

    /** The new name, by the old, of each of a table's columns whose rename was begun and is not final. */
    public abstract Map<String, String> renamedAhead(TableName table) throws SQLException;

    /** Belongs in the transaction after which the source cannot repeat the renames so far. */
    public abstract void renamesAreFinal() throws SQLException;

    /** Analyzes a table by its quoted name, as a {@link #change}. Returns false if that has failed, which is only a warning. */
    public abstract boolean analyze(String table) throws SQLException;

    /** Analyzes a table or a stage by its quoted name, if that needs no commit. */
    public abstract void analyzeBeforeCommit(String table) throws SQLException;

    /** Analyzes a table, if {@link #analyzeBeforeCommit} could not. */
    public abstract void analyzeAfterCommit(String table) throws SQLException;

    /**
     * Lends a temp table to a reader, and leaves the reader's snapshot open. The table is gone at the latest when the
     * reader rolls back.
     *
     * @param definition what follows the name in CREATE TABLE
     */
    public abstract <T> T withScratchTable(Connection reader, String definition, ScratchWork<T> work)
            throws SQLException;

    public abstract Stages stages();

    /** Runs statements as {@link #run(List, Level)} does, and tells the user. */
    public final void run(List<String> statements) throws SQLException {
        run(statements, Level.INFO);
    }

    /** Logs each statement, and runs it as a {@link #change}. Every name in it must be qualified. */
    public final void run(List<String> statements, Level level) throws SQLException {
        for (String statement : statements) {
            log(statement, level);
            change(() -> session.execute(statement));
        }
    }

    /** Logs each statement, and commits it at once on another session. A new enum label cannot be used before that. */
    public final void runApart(List<String> statements, Level level) throws SQLException {
        if (!statements.isEmpty()) {
            try (TargetSession other = session.target().session()) {
                for (String statement : statements) {
                    log(statement, level);
                    other.schema().alterOutsideTransaction(statement);
                }
            }
        }
    }

    /** Commits, and runs a statement that the server may refuse inside a transaction as a {@link #change}. */
    public final void alterOutsideTransaction(String statement) throws SQLException {
        session.commit();
        change(() -> session.executeAlone(statement));
    }

    private static void log(String statement, Level level) {
        String start = statement.lines().findFirst().orElse("").replaceFirst(" \\($", "");
        if (level == Level.DEBUG) {
            LOG.debug("In the target: {}", start);
        } else {
            LOG.info("In the target: {}", start);
        }
    }
}
