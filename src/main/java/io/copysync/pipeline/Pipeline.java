package io.copysync.pipeline;

import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.filter.StreamFilter;
import io.copysync.ledger.LogScreen;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.source.Cascade;
import io.copysync.source.LogIntake;
import io.copysync.state.Checkpoints;
import io.copysync.state.StateSession;
import io.copysync.support.Threads;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.wiring.Engines;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Shapes a source's changes, batches them, and writes them on a thread of its own, exactly once. */
public final class Pipeline implements LogIntake, AutoCloseable {
    /**
     * The callbacks of whoever drives a pipeline.
     *
     * @param stopping tells whether the source should return
     * @param stored receives the offsets of each batch, on a writer's thread, once they are durable
     */
    public record Owner(BooleanSupplier stopping, Consumer<Map<String, String>> stored) {
        public static final Owner NONE = new Owner(() -> false, offsets -> {});
    }

    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private final TargetSession session;
    private final ShapeRules rules;

    /** False where other processes write under the same name, since a rule may be meant for their tables. */
    private final boolean seesAllTables;

    private final StreamFilter filter;
    private final ChangeShaper shaper;
    private final Checkpoints checkpoints;
    private final BatchWriter writer;
    private final Meters meters;
    private final Owner owner;
    private final BatchQueue queue;
    private final BatchApplier applier;
    private final Thread thread;

    /** What this pipeline opened itself and must close, in that order. */
    private final List<AutoCloseable> opened = new ArrayList<>();

    private long sourceTime;
    private boolean closed;

    /**
     * Starts a pipeline on the caller's session, which the caller must leave alone until the pipeline is closed.
     *
     * @param tables belongs to the same session
     * @param mayOverlap whether every change is exact and has its table's present shape, so that batches may overlap
     */
    public Pipeline(
            TargetSession session,
            TargetTables tables,
            ApplyMode mode,
            boolean mayOverlap,
            Meters meters,
            Owner owner) {
        Settings settings = session.settings();
        Target target = session.target();
        this.session = session;
        this.rules = new ShapeRules(settings);

        this.seesAllTables = !target.shared();

        this.filter = new StreamFilter(target, rules, mode == ApplyMode.EXACT);

        // This comes first, since it may bring an earlier release's notes up to date.
        LogScreen screen = mode == ApplyMode.UPSERT
                ? LogScreen.open(session, settings, target.hooks().patterns())
                : null;
        this.checkpoints = session.readCheckpoints();

        this.writer = Engines.writer(session, tables, checkpoints, mode);
        this.meters = meters;
        this.owner = owner;
        this.queue = new BatchQueue(BatchQueue.limits(target), writer::mustLeadBatch, this::prepare, this::rowsWanted);
        this.shaper = new ChangeShaper(rules, filter, queue, this::lookUp);
        if (screen != null) {
            shaper.checkRules(settings, screen, checkpoints.notes());
            session.run(
                    "Cannot mask the older rows in the target",
                    () -> tables.masks().sweepWritten(rules));
        }
        Consumer<Map<String, String>> stored = owner.stored().andThen(target.hooks()::committed);
        boolean defers = mayOverlap && target.dialect().has(Dialect.Trait.ASYNCHRONOUS_COMMITS);
        BatchCommitter committer =
                new BatchCommitter(mode, meters, stored, batch -> defers && queue.following(batch) > 0);
        this.applier = mayOverlap && target.overlapsBatches()
                ? new OverlappingWriters(
                        session,
                        writer,
                        tables.shapes(),
                        other -> Engines.writer(other, new TargetTables(other), checkpoints, mode),
                        committer,
                        queue)
                : committer.on(writer);
        this.thread = Threads.start("copysync-writer", this::writeAll);
    }

    /** Connects to the target, and opens a pipeline there for a log or a job. */
    public static Pipeline open(Settings settings, Resources resources) {
        return open(settings, resources, !resources.shared());
    }

    /** Opens one of a job's tasks. Together they hold the name, so that neither a sync nor {@code drop} can take it. */
    public static Pipeline openTask(Settings settings, Resources resources) {
        return open(settings, resources.sharingName(), true);
    }

    private static Pipeline open(Settings settings, Resources resources, boolean takesName) {
        Target target = Target.open(settings, resources);
        try {
            Pipeline pipeline = open(target, new Meters(settings, resources.registry()), Owner.NONE, takesName);
            pipeline.opened.add(target);
            return pipeline;
        } catch (RuntimeException | Error e) {
            target.close();
            throw e;
        }
    }

    /** Opens a pipeline in {@link ApplyMode#UPSERT} on a session of its own, which takes the sync's name. */
    public static Pipeline open(Target target, Meters meters, Owner owner) {
        return open(target, meters, owner, !target.shared());
    }

    private static Pipeline open(Target target, Meters meters, Owner owner, boolean takesName) {
        TargetSession session = target.session();
        try {
            if (takesName) {
                session.takeName(owner.stopping());
            }
            if (target.settings().isGiven(Keys.WRITERS) && target.settings().get(Keys.WRITERS) > 1) {
                LOG.warn("target.writers has no effect here: only a live PostgreSQL, MySQL or MariaDB source uses it.");
            }
            if (target.firingUnasked()) {
                LOG.warn("The target's role may not set session_replication_role, so foreign keys act"
                        + " there. copysync check prints the GRANT that turns them off.");
            }
            Pipeline pipeline =
                    new Pipeline(session, new TargetTables(session), ApplyMode.UPSERT, false, meters, owner);
            pipeline.opened.add(session);
            return pipeline;
        } catch (RuntimeException | Error e) {
            session.close();
            throw e;
        }
    }

    public StreamFilter filter() {
        return filter;
    }

    public Meters meters() {
        return meters;
    }

    @Override
    public Optional<String> position(String stream) {
        return checkpoints.offset(stream);
    }

    /** The streams for which the target has an offset. */
    public Set<String> streams() {
        return checkpoints.streams();
    }

    @Override
    public Map<String, String> notes() {
        return checkpoints.notes();
    }

    @Override
    public Optional<String> inputType(TableName table, String column, @Nullable Column stated) {
        return rules.inputType(table, column, stated);
    }

    @Override
    public Optional<Existing> existing(TableName table, List<String> columns) {
        return shaper.existing(table, columns);
    }

    /** The target's schemas that have a type of this name. */
    public List<String> schemasOfType(String name) {
        return queue.onWriterThread(() ->
                session.call("Cannot read the target's types", () -> Sql.strings(session.connection(), """
                        SELECT nspname FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
                        WHERE typname = ?::name AND NOT EXISTS (SELECT 1 FROM pg_type e WHERE e.typarray = t.oid)""", name)));
    }

    @Override
    public boolean holdsRows(TableName table) {
        flush();
        TableName name = rules.name(table);
        return queue.onWriterThread(() -> session.call("Cannot read the target's table " + name, () -> {
            Optional<TargetTable> found = session.table(name);
            return found.isPresent() && SnapshotLoader.hasRows(session, found.get(), rules.keeping(table));
        }));
    }

    @Override
    public boolean includes(TableName table) {
        return shaper.includes(table);
    }

    @Override
    public boolean includes(TableName table, String column) {
        return rules.includes(table, column);
    }

    @Override
    public void table(Table table) {
        shaper.define(table);
    }

    @Override
    public void change(Change change) {
        shaper.change(change, sourceTime);
    }

    @Override
    public void renameTable(TableName from, TableName to) {
        shaper.renameTable(from, to);
    }

    @Override
    public void renameColumn(TableName table, String from, String to) {
        shaper.renameColumn(table, from, to);
    }

    @Override
    public boolean cascade(Cascade cascade) {
        return shaper.cascade(cascade, sourceTime);
    }

    @Override
    public void remember(String key, @Nullable String note) {
        queue.remember(key, note);
    }

    @Override
    public void commit(Position position) {
        shaper.commit();
        queue.commit(position, sourceTime);
        sourceTime = 0;
    }

    @Override
    public void committedAt(long epochMillis) {
        sourceTime = epochMillis;
    }

    @Override
    public void whileBlocked(Runnable keepAlive) {
        queue.whileBlocked(keepAlive);
    }

    @Override
    public boolean stopping() {
        return queue.hasFailed() || owner.stopping().getAsBoolean();
    }

    /** Whether the target has been given changes whose commit has not come. */
    public boolean hasPartOfTransaction() {
        return queue.isSplittingTransaction();
    }

    /** When the source committed the current transaction, if it tells. */
    public Optional<Instant> committedAt() {
        return Optional.of(sourceTime).filter(time -> time != 0).map(Instant::ofEpochMilli);
    }

    /**
     * Defines a table ahead of a transaction that has no change yet. Writers that share a name take turns at that, and would
     * otherwise wait for each other's whole transactions.
     */
    public void defineAhead(Table table) {
        if (!seesAllTables) {
            shaper.define(table);
            queue.commitDefinitions();
        }
    }

    /** Makes the changes so far a version of their own in a history, although they commit together with later ones. */
    public void endVersion() {
        shaper.commit();
    }

    /** Has the writer run an action on the pipeline's session, as a part of the current source transaction. */
    public void store(StateSession.Action action) {
        queue.add(new Step.Store(action));
    }

    /** Returns once all that was committed here is durable in the target, or throws why it is not. */
    public void flush() {
        queue.flush();
        queue.runOnWriterThread(applier::drain);
    }

    /** Writes what was committed and discards the rest. It throws the writer's failure, unless another call has. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        boolean flushed = false;
        try {
            queue.whileBlocked(() -> {});
            if (!queue.failureWasThrown()) {
                flush();
                if (seesAllTables) {
                    shaper.unusedRules().forEach(LOG::warn);
                }
            }
            flushed = true;
        } finally {
            if (!flushed && !queue.hasFailed()) {
                writer.abort();
                applier.abort();
            }
            queue.close();
            Threads.join(thread);
            applier.close();
            filter.close();
            writer.rollback();
            opened.forEach(Connections::discard);
        }
    }

    /** A batch that is under way may be using the same session, so the look-up waits until all are done. */
    private Optional<TargetTable> lookUp(TableName table) {
        return queue.onWriterThread(() -> {
            applier.drain();
            return writer.lookUp(table);
        });
    }

    private void writeAll() {
        try {
            for (Batch batch = queue.next(); batch != null; batch = queue.next()) {
                filter.filter(batch.steps);
                applier.apply(batch);
            }
        } catch (RuntimeException | Error e) {
            queue.fail(Threads.failure("The writer", e));
        } catch (InterruptedException e) {
            queue.fail(new TransientException("The writer was interrupted.", e));
        }
    }

    private void prepare(Batch batch) {
        if (!filter.hasUndecided()) {
            applier.prepare(batch);
        }
    }

    private int rowsWanted() {
        return applier.rowsWanted();
    }
}
