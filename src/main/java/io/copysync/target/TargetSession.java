package io.copysync.target;

import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.StatementQueue;
import io.copysync.state.Checkpoints;
import io.copysync.state.StateTable;
import io.copysync.support.Wait;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetCatalog;
import io.copysync.target.schema.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection to the target, whose transactions start with their settings pinned. It has no lock. One thread at a time
 * has it, together with all that it returns and all that was built on it. Others may call only {@link #abort}, and read
 * what never changes: the target, the settings, the dialect and the state table.
 */
public final class TargetSession implements TargetCatalog.Session, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TargetSession.class);
    private static final String LOCK_KEY = "1668248697, pg_catalog.hashtext(?)";
    private static final Duration NAME_WAIT = Duration.ofSeconds(10);

    private final Target target;
    private final Lease lease;
    private final SessionSetup setup;
    private final RowTypes rowTypes;
    private final TargetCatalog catalog = new TargetCatalog(this);
    private final ExclusiveLocks locks;
    private final SchemaStrategy schema;
    private final StatementQueue queue;
    private @Nullable TargetTransaction transaction;
    /** Whether statements run under the role's search path. It is null while the target's catalog decides that. */
    private @Nullable Boolean rolesPath;

    private int callDepth;
    private boolean holdsName;
    private boolean stateIsCommitted;

    TargetSession(Target target, Lease lease, SessionSetup setup) throws SQLException {
        this.target = target;
        this.lease = lease;
        this.setup = setup;
        this.locks = new ExclusiveLocks(this, target.contention());
        this.schema = target.engine().schemaStrategy(this);
        this.queue = new StatementQueue(lease.connection());
        this.rowTypes = new RowTypes(this, queue);
    }

    public Target target() {
        return target;
    }

    /** Whether other processes write under the sync's name. */
    public boolean sharesName() {
        return target.shared();
    }

    public Settings settings() {
        return target.settings();
    }

    @Override
    public Dialect dialect() {
        return setup.dialect();
    }

    @Override
    public boolean firing() {
        return setup.firing();
    }

    @Override
    public StateTable state() {
        return target.state();
    }

    /** The open transaction, which is begun if there is none. */
    public TargetTransaction transaction() {
        if (transaction == null || transaction.hasEnded()) {
            transaction = new TargetTransaction(lease, setup, queue, stages(), rowTypes, this::opensPath);
        }
        return transaction;
    }

    @Override
    public Connection connection() throws SQLException {
        return transaction().connection();
    }

    /** Short for {@link TargetTransaction#rowConnection}. */
    public Connection rowConnection() throws SQLException {
        return transaction().rowConnection();
    }

    /** Runs one or more statements on the {@link #rowConnection}, and returns the row count of the last. */
    public long execute(String sql) throws SQLException {
        catalog.mayHaveChanged();
        return Sql.execute(rowConnection(), sql);
    }

    @Override
    public <T> T call(String doing, Work<T> work) {
        boolean joined = inTransaction();
        boolean succeeded = false;
        callDepth++;
        try {
            T result = work.run();
            if (!joined && callDepth == 1) {
                commit();
            }
            succeeded = true;
            return result;
        } catch (SQLException e) {
            throw SqlErrors.explain(doing, e);
        } finally {
            callDepth--;
            if (!succeeded && callDepth == 0) {
                rollback();
            } else if (!succeeded && transaction != null) {
                transaction.fail();
            }
        }
    }

    @Override
    public <T> T callAmongOthers(String doing, Work<T> work) {
        return inTransaction() ? call(doing, work) : call(doing, () -> schema.redoing(work));
    }

    public SchemaStrategy schema() {
        return schema;
    }

    public ExclusiveLocks locks() {
        return locks;
    }

    /** Commits the open transaction, if there is one. */
    public void commit() throws SQLException {
        if (inTransaction()) {
            transaction().commit();
        }
    }

    /** Undoes the open transaction, if there is one. */
    public void rollback() {
        if (transaction != null) {
            transaction.rollback();
        }
    }

    /** Reads the sync's checkpoints for a writer. Creates its state table, or raises that to this release's format. */
    public Checkpoints readCheckpoints() {
        Checkpoints checkpoints = call("Cannot keep the sync's state in the target's schema copysync", () -> {
            if (!state().exists(connection())) {
                lockSchema();
                schema.change(() -> {
                    if (!state().exists(connection())) {
                        state().create(
                                        connection(),
                                        dialect().heapStorage() + dialect().distribution(List.of("key")));
                    }
                });
            } else if (!stateIsCommitted) {
                state().raiseFormat(connection());
            }
            return Checkpoints.read(connection(), state());
        });
        stateIsCommitted |= !inTransaction();
        return checkpoints;
    }

    /** Asks {@link StateTable#exists}, unless this is the sync's own state and {@link #readCheckpoints} has found it. */
    public boolean has(StateTable state) throws SQLException {
        return (stateIsCommitted && state.equals(state())) || state.exists(connection());
    }

    public TargetCatalog catalog() {
        return catalog;
    }

    /** Calls {@link TargetCatalog#withPrefetched}, and notices if a table has got a function of a user's. */
    public void withPrefetched(Collection<TableName> names, Action action) throws SQLException {
        if (!names.isEmpty()) {
            target.userCode().search(connection(), firing());
        }
        catalog.withPrefetched(names, action);
    }

    /** Short for {@link TargetCatalog#table}. */
    public Optional<TargetTable> table(TableName name) throws SQLException {
        return catalog.table(name);
    }

    /** Takes the sync's name until this session closes. It waits a little, since the holder may just have died.
     * This starts a run, so it also warns of settings that the engine does not use. */
    public void takeName(BooleanSupplier giveUp) {
        Wait.atMost(NAME_WAIT, Duration.ofMillis(100), () -> tryTakeName() || giveUp.getAsBoolean());
        if (!holdsName && dialect().has(Dialect.Trait.ADVISORY_LOCKS)) {
            throw new TransientException("Another copysync is running under the name '" + target.name()
                    + "' on this target.\nStop it, or give this one another:  --set name=NAME");
        }

        dialect().unusedSettings().forEach(finding -> LOG.warn("{}", finding));
    }

    /** Takes the sync's name until this session closes, unless another has it. Writers that share the name share its lock. */
    public boolean tryTakeName() {
        holdsName = dialect().has(Dialect.Trait.ADVISORY_LOCKS)
                && call("Cannot lock the name " + target.name(), () -> lockFunction("pg_try_advisory_lock"));
        return holdsName || !dialect().has(Dialect.Trait.ADVISORY_LOCKS);
    }

    /** Waits until no other session is changing the schema, and keeps them waiting until this transaction ends. */
    public void lockSchema() throws SQLException {
        catalog.mayHaveChanged();
        if (dialect().has(Dialect.Trait.ADVISORY_LOCKS)) {
            Sql.exists(connection(), "SELECT pg_catalog.pg_advisory_xact_lock(" + LOCK_KEY + ")", "");
        }
    }

    /**
     * Runs DDL that a user has written.
     *
     * @param evaluated whether the server runs its expressions on rows, for which they get the role's search path. Other
     *     definitions are read under the pinned one, as they were printed
     */
    public void runUsersDdl(boolean evaluated, Action ddl) throws SQLException {
        rolesPath = evaluated;
        try {
            ddl.run();
            target.userCode().search(connection(), firing());
        } finally {
            rolesPath = null;
        }
    }

    /** Whether a table has got a user's function since the last look, so that a write that has failed may work now. */
    public boolean findsNewUserCode() {
        return !target.userCode().mayRun()
                && call("Cannot read the target's catalog", () -> {
                    target.userCode().search(connection(), firing());
                    return target.userCode().mayRun();
                });
    }

    /** Runs an action under a savepoint. If the data is at fault, it undoes the action and returns the error. */
    public Optional<SQLException> attempt(Action action) throws SQLException {
        return transaction().attempt(action);
    }

    public Stages stages() {
        return schema.stages();
    }

    public RowTypes rowTypes() {
        return rowTypes;
    }

    /** Breaks the connection, from any thread, so that a blocked statement fails. */
    public void abort() {
        lease.abort();
    }

    @Override
    public void close() {
        rollback();
        Connections.discard(() -> {
            queue.close();
            rowTypes.drop();
            stages().drop();
            if (holdsName) {
                lockFunction("pg_advisory_unlock");
            }
            commit();
        });
        lease.end();
    }

    /** Whether a transaction is open that {@linkplain TargetTransaction#keepWhole must not be committed early}. */
    public boolean isKeptWhole() {
        return inTransaction() && transaction().isKeptWhole();
    }

    /** Aborts, from any thread, and frees the locks at once although an older server would first finish its statement. */
    void cancelAndAbort() {
        lease.cancel();
        lease.abort();
    }

    /** Runs a statement outside any transaction. None may be open. */
    void executeAlone(String sql) throws SQLException {
        lease.executeAlone(sql);
    }

    private boolean opensPath() {
        return rolesPath != null ? rolesPath : target.userCode().mayRun();
    }

    private boolean inTransaction() {
        return transaction != null && !transaction.hasEnded();
    }

    private boolean lockFunction(String function) throws SQLException {
        String mode = sharesName() ? "_shared" : "";
        return Sql.exists(
                connection(), "SELECT 1 WHERE pg_catalog." + function + mode + "(" + LOCK_KEY + ")", target.name());
    }
}
