package io.copysync.target.apply;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.CopySyncException;
import io.copysync.TransientException;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.ServerLoad;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.Checkpoints;
import io.copysync.state.StateSession;
import io.copysync.state.TableClaims;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import io.copysync.target.TargetTransaction;
import io.copysync.target.cascade.CascadeApplier;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes batches on one session, each in one transaction with its checkpoint. It owns that transaction, and only one
 * thread may use it. After a failure it commits nothing more.
 */
public class BatchWriter {
    protected final TargetSession session;
    protected final TargetTables tables;
    protected final ApplyMode mode;
    private final Checkpoints checkpoints;
    private final BisectingApplier.Factory appliers;

    /** Whether other writers of this sync could deadlock with this one, so that they must write one after another. */
    private final boolean takesTurns;

    private BisectingApplier pieces;
    private CascadeApplier cascades;

    /** The transaction of the current batch. Only a successful commit clears it. */
    private @Nullable TargetTransaction batch;

    private boolean wroteRows;

    public BatchWriter(
            TargetSession session,
            TargetTables tables,
            Checkpoints checkpoints,
            ApplyMode mode,
            BisectingApplier.Factory appliers) {
        Dialect dialect = session.dialect();
        this.session = session;
        this.tables = tables;
        this.checkpoints = checkpoints;
        this.mode = mode;
        this.appliers = appliers;
        this.cascades = new CascadeApplier(session);
        this.pieces = appliers.create(session, tables, mode);
        this.takesTurns = session.sharesName()
                && (dialect.has(Dialect.Trait.TABLE_LOCKS) || !dialect.has(Dialect.Trait.CONCURRENT_COPY));
    }

    /** Reads a table from the catalog, as the batches so far have left it. A failure does not affect any batch. */
    public Optional<TargetTable> lookUp(TableName table) {
        String doing = "Cannot read the target's table " + table;
        if (batch == null) {
            return session.call(doing, () -> session.table(table));
        }
        try {
            return batch.isolated(() -> session.table(table));
        } catch (SQLException e) {
            throw SqlErrors.explain(doing, e);
        }
    }

    /** Applies steps in the batch's transaction, and reports each fold that it applied. */
    public void write(List<Step> steps, Consumer<Folded> applied) {
        write(steps, false, applied);
    }

    /** Applies steps in the batch's transaction. {@code more} tells that further steps may follow before the commit. */
    public void write(List<Step> steps, boolean more, Consumer<Folded> applied) {
        if (!steps.isEmpty()) {
            inBatch(() -> "a batch", () -> begin().expectMore(more));
        }
        writeInOrder(steps, applied);
    }

    /** Reads in one query what it does not know yet of these tables, which another writer has fitted to their shapes. */
    public void describe(List<Table> shapes) {
        List<Table> unknown =
                shapes.stream().filter(shape -> !tables.isCurrent(shape)).toList();
        if (!unknown.isEmpty()) {
            inBatch(
                    () -> "the table " + unknown.get(0).name(),
                    () -> session.withPrefetched(
                            unknown.stream().map(Table::name).toList(), () -> {
                                for (Table shape : unknown) {
                                    tables.destination(shape);
                                }
                            }));
        }
    }

    /**
     * Writes one piece at once, and another after a wait. Returns false, with neither written, if the wait says so, or if
     * they need more than their folded forms: the batch must then be written in source order.
     */
    public boolean writeAround(
            Step.Piece early, StateSession.Work<Boolean> wait, Step.Piece late, Consumer<Folded> applied) {
        try {
            begin();
            wroteRows = true;
            return pieces.writeAround(early, wait, late, applied);
        } catch (SQLException e) {
            throw rolledBack("Cannot write " + subject(early.changes().isEmpty() ? late : early) + " in the target", e);
        }
    }

    /** Whether another session waits for a lock that this batch may hold. */
    public boolean keepsOthersWaiting() throws SQLException {
        return ServerLoad.isAwaited(session.connection());
    }

    /**
     * Whether the source transaction that has this step must be the first of its batch. Any thread may call this. A log may
     * stop for a column that it generates in a new way, and its earlier rows could not be written after the fix.
     */
    public boolean mustLeadBatch(Step step) {
        return mode == ApplyMode.UPSERT
                && step instanceof Step.Define define
                && define.table().hasGeneratedColumns();
    }

    /** Whether a batch has begun, and is not committed. */
    protected final boolean isOpen() {
        return batch != null;
    }

    /** Makes way for another try of a batch that was rolled back, and that had defined these shapes. */
    protected final void startOver(Collection<Table> defined) {
        batch = null;
        tables.rolledBack(defined);
        pieces = appliers.create(session, tables, mode);
        cascades = new CascadeApplier(session);
    }

    protected final void writeInOrder(List<Step> steps, Consumer<Folded> applied) {
        List<Step.Define> definitions = new ArrayList<>();
        for (Step step : steps) {
            if (step instanceof Step.Define define) {
                definitions.add(define);
            } else {
                defineAll(definitions);
                inBatch(() -> subject(step), () -> apply(step, applied));
            }
        }
        defineAll(definitions);
    }

    /** Stores a source's notes in the batch's transaction. A null value removes the note. */
    public void remember(Map<String, @Nullable String> notes) {
        for (String key : new TreeSet<>(notes.keySet())) {
            inBatch(() -> "the sync's state", () -> checkpoints.remember(session.connection(), key, notes.get(key)));
        }
    }

    /** Lets the batch's commit return before it is durable. The caller must not report it until a later one is. */
    public void deferDurability() {
        inBatch(() -> "a batch", () -> begin().send("SET LOCAL synchronous_commit = off"));
    }

    /** Commits all that was written, with an offset per stream. */
    public void commit(Map<String, String> offsets) {
        if (wroteRows && session.target().firingUnasked()) {
            // A trigger may be newer than the last survey. The batch's locks keep any from being added or dropped now.
            Set<TableName> known = tables.shapes().stream().map(Table::name).collect(toSet());
            inBatch(() -> "a batch", () -> TargetCheck.refuseFiringTriggers(session, known));
        }
        wroteRows = false;
        try {
            begin().commit(checkpoints, offsets);
            batch = null;
        } catch (SQLException e) {
            throw rolledBack("Cannot commit a batch in the target", e);
        }
    }

    /** Discards what was written since the last commit. If there was anything, this writer cannot be used again. */
    public void rollback() {
        session.rollback();
    }

    /** Makes a blocked write fail. Another thread may call this. */
    public void abort() {
        session.abort();
    }

    /** Applies consecutive definitions with one read of the catalog, and clears the list. */
    private void defineAll(List<Step.Define> definitions) {
        List<TableName> changed = changed(definitions);
        if (!changed.isEmpty()) {
            inBatch(() -> "the table " + changed.get(0), () -> {
                takeTurnAtDefining();
                session.withPrefetched(changed, () -> definitions.forEach(this::define));
                claim(definitions, changed);
            });
        }
        definitions.clear();
    }

    protected final List<TableName> changed(List<Step.Define> definitions) {
        return definitions.stream()
                .filter(define -> !tables.isCurrent(define.table()))
                .map(define -> define.table().name())
                .distinct()
                .toList();
    }

    private void define(Step.Define step) {
        inBatch(() -> "the table " + step.table().name(), () -> follow(step));
    }

    protected void follow(Step.Define step) throws SQLException {
        tables.follow(step.table(), step.source());
    }

    /** Writers that share a name must each find a table, and what is stored about it, as the last one left both. */
    private void takeTurnAtDefining() throws SQLException {
        if (session.sharesName()) {
            session.lockSchema();
        }
    }

    /** Records that a log or job writes these tables. A live sync claims its tables when it adopts them. */
    protected final void claim(List<Step.Define> definitions, List<TableName> changed) throws SQLException {
        List<TableName> names = definitions.stream()
                .map(Step.Define::table)
                .filter(table -> Tenancy.of(table).ownsTable())
                .map(Table::name)
                .filter(changed::contains)
                .distinct()
                .toList();
        if (mode == ApplyMode.UPSERT && !names.isEmpty()) {
            takeTurnAtDefining();
            new TableClaims(session.state()).claimShared(session.connection(), names);
        }
    }

    /** Runs an action in the batch's transaction, and rolls that back if the action fails. */
    protected final void inBatch(Supplier<String> subject, StateSession.Action action) {
        try {
            begin();
            action.run();
        } catch (SQLException e) {
            throw rolledBack("Cannot write " + subject.get() + " in the target", e);
        } catch (OutOfMemoryError e) {
            rollback();
            throw (Error) new OutOfMemoryError(e.getMessage() + ", while writing " + subject.get()).initCause(e);
        } catch (RuntimeException | Error e) {
            rollback();
            throw e;
        }
    }

    private CopySyncException rolledBack(String doing, SQLException cause) {
        rollback();
        if (SqlErrors.state(cause).equals("42703") && session.call(doing, tables::lostOwnColumn)) {
            return new TransientException(doing + ": a column was dropped there meanwhile.");
        }
        if (SqlErrors.state(cause).matches("42...|3F000") && session.findsNewUserCode()) {
            return new TransientException(doing + ": a table there has got a function that needs the search path.");
        }
        return SqlErrors.explain(doing, cause);
    }

    private TargetTransaction begin() throws SQLException {
        if (batch == null) {
            batch = session.transaction();
            batch.keepWhole();
            batch.compressWithLz4(true);
            if (takesTurns) {
                session.execute("LOCK TABLE " + session.state().table() + " IN EXCLUSIVE MODE");
            }
        }
        return batch;
    }

    private void apply(Step step, Consumer<Folded> applied) throws SQLException {
        wroteRows |= !(step instanceof Step.Store);
        if (step instanceof Step.Piece piece) {
            pieces.write(piece, applied);
        } else if (step instanceof Step.Empty empty) {
            pieces.empty(empty);
        } else if (step instanceof Step.RenameTable rename) {
            tables.rename(rename.from(), rename.to());
        } else if (step instanceof Step.RenameColumn rename) {
            tables.renameColumn(rename.table(), rename.from(), rename.to());
        } else if (step instanceof Step.Store store) {
            store.action().run();
        } else if (step instanceof Step.Cascading cascading) {
            cascades.carryOut(cascading.cascades(), changes -> pieces.write(new Step.Piece(changes), applied));
        }
    }

    private static String subject(Step step) {
        if (step instanceof Step.Piece piece) {
            return piece.changes().stream()
                    .map(change -> change.table().name().toString())
                    .distinct()
                    .limit(5)
                    .collect(joining(", "));
        }
        if (step instanceof Step.Empty empty) {
            return "the truncate of " + empty.table().name();
        }
        if (step instanceof Step.Cascading cascading) {
            return "a foreign key's action on "
                    + cascading.cascades().get(0).cascade().link().key().child();
        }
        return step instanceof Step.Store ? "the sync's state" : step.toString();
    }
}
