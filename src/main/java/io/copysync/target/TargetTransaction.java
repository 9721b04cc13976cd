package io.copysync.target;

import io.copysync.TransientException;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.StatementQueue;
import io.copysync.postgres.StatementQueue.Queued;
import io.copysync.state.Checkpoints;
import io.copysync.state.StateSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One transaction in the target. It ends once, and refuses all work after that. Offsets are stored only by committing
 * the object through which the rows were written, so a position can never be stored after their rollback.
 *
 * <p>Statements given to {@link #send} wait in a queue. They go out together when a row count or the connection is
 * needed, and only then can they fail.
 *
 * <p>They and the {@link #rowConnection} are for a user's tables, and may run under the role's {@link
 * io.copysync.postgres.SearchPath}. The queue pins the path again in the same round trip, since PostgreSQL 18 would else
 * report the change, at which the driver drops its prepared statements.
 */
public final class TargetTransaction {
    private enum State {
        OPEN,
        /** Some of its work failed, so it can only be rolled back. */
        FAILED,
        ENDED
    }

    private final Lease lease;
    private final Connection connection;
    private final SessionSetup setup;
    private final StatementQueue queue;
    private final Stages stages;
    private final RowTypes rowTypes;
    private final BooleanSupplier opensPath;
    private State state = State.OPEN;
    private boolean pathIsOpen;
    private boolean readyForRows;
    private boolean mayHaveDeferredUserCode;
    private int savepoints;
    private boolean lz4;
    private boolean keptWhole;
    private boolean endsSoon = true;
    private @Nullable Queued lastRelease;

    /** Whether the planner was last told to use indexes. It is null after a rollback to a savepoint. */
    private @Nullable Boolean byIndex = false;

    TargetTransaction(
            Lease lease,
            SessionSetup setup,
            StatementQueue queue,
            Stages stages,
            RowTypes rowTypes,
            BooleanSupplier opensPath) {
        this.lease = lease;
        this.connection = lease.connection();
        this.opensPath = opensPath;
        this.setup = setup;
        this.queue = queue;
        this.stages = stages;
        this.rowTypes = rowTypes;
        lease.begin().forEach(queue::add);
        queue.beforeSending(() -> usePath(false));
    }

    /** The connection for the catalog and the sync's state, after all queued statements have run. Its path is pinned. */
    public Connection connection() throws SQLException {
        requireOpen();
        usePath(false);
        queue.flush();
        return connection;
    }

    /** The connection for statements that read or write a user's table. It stays so until the transaction is next used. */
    public Connection rowConnection() throws SQLException {
        prepareForRows();
        boolean open = opensPath.getAsBoolean();
        queue.flush();
        if (pathIsOpen != open) {
            Sql.execute(connection, lease.searchPath(open));
            pathIsOpen = open;
        }
        return connection;
    }

    /** Queues exactly one statement. */
    public Queued send(String sql) {
        prepareForRows();
        usePath(opensPath.getAsBoolean());
        return queue.add(sql);
    }

    /** Queues a statement with a parameter, as {@link StatementQueue#add(String, StatementQueue.Parameter, long)} does. */
    public Queued send(String sql, StatementQueue.Parameter parameter, long planVersion) {
        prepareForRows();
        usePath(opensPath.getAsBoolean());
        return queue.add(sql, parameter, planVersion);
    }

    /**
     * Tells the planner whether the following joins must look each row up in an index. It has no statistics for a stage
     * or an array, and would often scan the table instead.
     */
    public void joinByIndex(boolean wanted) {
        if (!Objects.equals(byIndex, wanted)) {
            setup.indexJoins()
                    .forEach((setting, value) -> send("SET LOCAL " + setting + " = " + (wanted ? value : "DEFAULT")));
            byIndex = wanted;
        }
    }

    /** Runs a join of a stage to a table, as {@link #joinByIndex} says, and returns its row count. */
    public long join(String sql, boolean byIndex) throws SQLException {
        joinByIndex(byIndex);
        return send(sql).rows();
    }

    /**
     * Chooses whether large values are compressed with LZ4, which halves the server's time for storing them. It does
     * nothing where the server's owner has chosen a method. Call it outside any savepoint.
     *
     * @return whether that changed the method
     */
    public boolean compressWithLz4(boolean wanted) {
        if (!setup.lz4() || lz4 == wanted) {
            return false;
        }
        send("SET LOCAL default_toast_compression = " + (wanted ? "lz4" : "DEFAULT"));
        lz4 = wanted;
        return true;
    }

    /** Runs an action under a savepoint. If the data is at fault, it undoes the action and returns the error. */
    public Optional<SQLException> attempt(StateSession.Action action) throws SQLException {
        return attempt(action, SqlErrors::blamesData);
    }

    /** Runs an action under a savepoint. If its error is an expected one, it undoes the action and returns the error. */
    public Optional<SQLException> attempt(StateSession.Action action, Predicate<SQLException> expected)
            throws SQLException {
        Savepoint savepoint = new Savepoint();
        try {
            action.run();
            queue.flush();
            savepoint.release();
            return Optional.empty();
        } catch (SQLException failure) {
            SQLException e = stages.explain(failure);
            if (!expected.test(e)) {
                fail();
                throw e;
            }
            savepoint.rollBack();
            return Optional.of(e);
        }
    }

    /** Runs work that only reads. Whatever it fails with, the transaction keeps what was written before. */
    public <T> T isolated(StateSession.Work<T> work) throws SQLException {
        Savepoint savepoint = new Savepoint();
        try {
            return work.run();
        } finally {
            savepoint.rollBack();
        }
    }

    /** Tells whether further pieces of a large source transaction follow the one that is being written. */
    public void expectMore(boolean more) {
        endsSoon = !more;
    }

    public boolean endsSoon() {
        return endsSoon;
    }

    /** Forbids committing it early to make way for DDL. */
    public void keepWhole() {
        keptWhole = true;
    }

    boolean isKeptWhole() {
        return keptWhole;
    }

    /** Commits all that was written, together with the offsets that it reaches. */
    public void commit(Checkpoints checkpoints, Map<String, String> offsets) throws SQLException {
        startCommit();
        checkpoints.commit(connection, offsets);
        committed();
    }

    /** Undoes the transaction, unless it has ended. If the connection is broken, the server does that. */
    public void rollback() {
        if (state != State.ENDED) {
            state = State.ENDED;
            queue.discard();
            stages.ended(false);
            rowTypes.rolledBackTo(0);
            Connections.discard(connection::rollback);
        }
    }

    void commit() throws SQLException {
        startCommit();
        connection.commit();
        committed();
    }

    /** Leaves a rollback as the only way to end it. */
    void fail() {
        state = state == State.OPEN ? State.FAILED : state;
    }

    boolean hasEnded() {
        return state == State.ENDED;
    }

    private void startCommit() throws SQLException {
        requireOpen();
        stages.committing();
        if (mayHaveDeferredUserCode) {
            // The commit itself would fire deferred triggers under the pinned path.
            send("SET CONSTRAINTS ALL IMMEDIATE").runsUserCode();
        }
        // The commit releases the savepoint too, so that needs no round trip.
        if (queue.holdsOnly(lastRelease)) {
            queue.discard();
        }
        state = State.FAILED;
        queue.flush();
    }

    /** Sends, once, what only a transaction that writes a user's table needs. */
    private void prepareForRows() {
        requireOpen();
        boolean userCode = opensPath.getAsBoolean();
        mayHaveDeferredUserCode |= userCode;
        if (!readyForRows) {
            readyForRows = true;
            setup.beforeRows().forEach(queue::add);
            if (setup.firing() || userCode) {
                queue.add("SET CONSTRAINTS ALL DEFERRED");
            }
        }
    }

    private void usePath(boolean open) {
        if (pathIsOpen != open) {
            pathIsOpen = open;
            queue.add(lease.searchPath(open));
        }
    }

    private void committed() {
        state = State.ENDED;
        stages.ended(true);
        rowTypes.committed();
    }

    private void requireOpen() {
        if (state != State.OPEN) {
            throw new TransientException("The transaction in the target has failed or ended, so nothing was written.");
        }
    }

    /** Each has a name of its own, so that a rollback can never reach an older one by mistake. */
    private final class Savepoint {
        private final String name = "piece_" + savepoints++;
        private final int typesBefore = rowTypes.mark();
        private final Queued created = send("SAVEPOINT " + name);
        private final boolean pathWasOpen = pathIsOpen;

        Savepoint() {
            keepWhole();
        }

        void release() {
            lastRelease = send("RELEASE " + name);
        }

        void rollBack() throws SQLException {
            requireOpen();
            state = State.FAILED;
            queue.discardAfter(created);
            // Nothing must be added to the queue now, and the rollback brings the savepoint's path back.
            pathIsOpen = false;
            queue.flush();
            Sql.execute(connection, "ROLLBACK TO " + name + "; RELEASE " + name);
            state = State.OPEN;
            pathIsOpen = pathWasOpen;
            byIndex = null;
            stages.rolledBack();
            rowTypes.rolledBackTo(typesBefore);
        }
    }
}
