package io.copysync.target.yugabyte;

import io.copysync.TransientException;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.support.Backoff;
import io.copysync.support.Wait;
import io.copysync.target.Rename;
import io.copysync.target.SchemaStrategy;
import io.copysync.target.Stages;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The schema strategy for an engine on which DDL and ANALYZE need a transaction of their own, for temp tables too. They
 * take effect at once, and two at the same time conflict. So DDL runs before the transaction that needs it, and a
 * transaction that meets a conflict or turns out to need DDL is redone.
 */
public final class DdlFirst extends SchemaStrategy {
    private static final int CONFLICT_TRIES = 12;
    private static final Set<String> CONFLICTS = Set.of("40001", "40P01");
    private static final Set<String> DUPLICATES = Set.of("42P06", "42P07", "42701", "42710");
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(10), Duration.ofSeconds(1));

    /** What all sessions of a sync share, through all its runs. Any thread may use it. */
    public static final class Shared {
        /** The sessions take turns with their DDL. Against other syncs, only a retry helps. */
        private final Lock turn = new ReentrantLock(true);

        private final PreparedStages.Needs stages = new PreparedStages.Needs();
    }

    private final Lock turn;
    private final Stages stages;
    private final RenameJournal journal;

    public DdlFirst(TargetSession session, Shared shared) {
        super(session);
        this.turn = shared.turn;
        this.stages = new PreparedStages(session, shared.stages);
        this.journal = new RenameJournal(session);
    }

    /**
     * Commits what is open, then runs and commits the DDL. It is run again after a conflict.
     *
     * @throws DdlNeeded if the open transaction must not be committed early
     */
    @Override
    public void change(StateSession.Action ddl) throws SQLException {
        if (session.isKeptWhole()) {
            throw new DdlNeeded(ddl);
        }
        session.commit();
        try {
            turn.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("Interrupted while waiting to change a table in the target.", e);
        }
        try {
            runAndCommit(ddl);
        } catch (SQLException e) {
            if (!mayHaveLostRace(e)) {
                throw e;
            }
            session.rollback();
            runAndCommit(ddl);
        } finally {
            turn.unlock();
        }
    }

    /** The engine has no table locks. */
    @Override
    public void changeExclusively(@Nullable TableName table, StateSession.Action ddl) throws SQLException {
        change(ddl);
    }

    @Override
    public void alter(String statement) throws SQLException {
        change(() -> session.execute(statement));
    }

    @Override
    public void prepare(StateSession.Action work) throws SQLException {
        work.run();
    }

    @Override
    public boolean rename(Rename rename, StateSession.Action follow) throws SQLException {
        return journal.rename(rename, follow);
    }

    @Override
    public Map<String, String> renamedAhead(TableName table) throws SQLException {
        return journal.renamedColumns(table);
    }

    @Override
    public void renamesAreFinal() throws SQLException {
        journal.clear();
    }

    @Override
    public boolean analyze(String table) throws SQLException {
        alter("ANALYZE " + table);
        return true;
    }

    @Override
    public void analyzeBeforeCommit(String table) {}

    @Override
    public void analyzeAfterCommit(String table) throws SQLException {
        analyze(table);
    }

    /** No table can be created in the reader's transaction, so another session has it. */
    @Override
    public <T> T withScratchTable(Connection reader, String definition, ScratchWork<T> work) throws SQLException {
        try {
            return onOtherSession(Stages.newName(), "CREATE TEMP TABLE ", definition, work);
        } catch (SQLException | RuntimeException e) {
            if (!StoredStages.areNeededAfter(e)) {
                throw e;
            }
            return onOtherSession(session.state().newStageName(), "CREATE TABLE ", definition, work);
        }
    }

    private <T> T onOtherSession(String table, String create, String definition, ScratchWork<T> work)
            throws SQLException {
        try (TargetSession other = session.target().session()) {
            commitOutOfTurn(other, create + table + " " + definition);
            try {
                return work.run(other.connection(), table);
            } finally {
                other.rollback();
                Connections.discard(() -> commitOutOfTurn(other, "DROP TABLE " + table));
            }
        }
    }

    @Override
    public Stages stages() {
        return stages;
    }

    /** The session that has the turn may be waiting for the reader's snapshot. */
    private static void commitOutOfTurn(TargetSession session, String ddl) throws SQLException {
        session.execute(ddl);
        session.commit();
    }

    private void runAndCommit(StateSession.Action ddl) throws SQLException {
        redoing(() -> {
            ddl.run();
            session.commit();
            return true;
        });
    }

    /** No lock keeps another process from creating the same object first. An action that reads the catalog then finds it. */
    private static boolean mayHaveLostRace(SQLException e) {
        String state = SqlErrors.state(e);
        return DUPLICATES.contains(state)
                || (state.equals("23505") && SqlErrors.describe(e).contains("\"pg_"));
    }

    /** Starts again after a conflict, or after the DDL that the work has turned out to need. */
    @Override
    public <T> T redoing(StateSession.Work<T> work) throws SQLException {
        for (int conflicts = 0; ; ) {
            try {
                return work.run();
            } catch (SQLException | TransientException e) {
                Throwable cause = e instanceof SQLException sql ? stages.explain(sql) : e.getCause();
                if (cause instanceof DdlNeeded needed) {
                    session.rollback();
                    change(needed.ddl());
                } else if (cause instanceof SQLException sql
                        && CONFLICTS.contains(SqlErrors.state(sql))
                        && ++conflicts < CONFLICT_TRIES
                        && !Thread.currentThread().isInterrupted()) {
                    session.rollback();
                    Wait.sleep(BACKOFF.jitteredAfter(conflicts));
                } else {
                    throw e;
                }
            }
        }
    }
}
