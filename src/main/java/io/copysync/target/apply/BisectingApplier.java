package io.copysync.target.apply;

import io.copysync.event.Change;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Barriers;
import io.copysync.merge.Folded;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.state.TableClaims;
import io.copysync.target.TargetSession;
import io.copysync.target.retention.StampedChanges;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.write.KeylessIndexes;
import io.copysync.target.write.RowSender;
import io.copysync.target.write.TableSql;
import io.copysync.target.write.TableWriter;
import io.copysync.target.write.TableWriter.Expectation;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Applies a piece of a batch in its folded form. If the target rejects the data, it splits the unfolded piece into
 * halves and applies them in source order, recursively. That resolves swaps of unique values and the order that foreign
 * keys need, and it isolates a bad row.
 */
public class BisectingApplier {
    /** Makes the applier that suits a session, as the sync's state is now. */
    public interface Factory {
        BisectingApplier create(TargetSession session, TargetTables tables, ApplyMode mode);
    }

    /** After an insert has met an existing key, this many pieces are written as upserts from the start. */
    private static final int PIECES_EXPECTING_KEYS = 8;

    protected final TargetSession session;
    protected final RejectionPolicy rejections;
    private final TargetTables tables;
    private final ApplyMode mode;
    private final FiringForeignKeys references;
    private final Barriers barriers;
    private final KeylessIndexes keylessIndexes;
    private final BulkIndexes bulkIndexes;
    private final RetentionWriter retention;
    private int keysMayExistFor;

    public BisectingApplier(TargetSession session, TargetTables tables, ApplyMode mode) {
        this.session = session;
        this.tables = tables;
        this.mode = mode;
        this.references = FiringForeignKeys.read(session);
        this.rejections = new RejectionPolicy(session, tables, mode);
        this.retention = new RetentionWriter(session, mode);
        this.keylessIndexes = new KeylessIndexes(session);
        this.bulkIndexes = new BulkIndexes(session, tables, mode);
        // A live source logs the changes that its cascades make. Logs and jobs may leave them to the target.
        this.barriers = new Barriers(mode == ApplyMode.UPSERT ? references.keys() : List.of());
    }

    /** Writes the piece, and reports each fold that it applied. */
    public void write(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        refuseSharedTruncates(piece);
        indexKeylessTables(piece);
        bulkIndexes.review(piece);
        writePart(piece, applied);
    }

    /** See {@link BatchWriter#writeAround}. */
    boolean writeAround(Step.Piece early, StateSession.Work<Boolean> wait, Step.Piece late, Consumer<Folded> applied)
            throws SQLException {
        List<Folded> done = new ArrayList<>();
        boolean written = session.attempt(() -> {
                    if (needsSourceOrder()) {
                        throw declined();
                    }
                    applyRun(early, false, true, done);
                    // The statements must have been sent, or they would run only after the wait.
                    session.connection();
                    if (!wait.run() || needsSourceOrder()) {
                        throw declined();
                    }
                    applyRun(late, false, true, done);
                })
                .isEmpty();
        if (written) {
            done.forEach(applied);
        }
        return written;
    }

    /** It has the class of an integrity violation, so that only the attempt is undone. */
    private static SQLException declined() {
        return new SQLException("The batch must be written in source order.", "23000");
    }

    protected void empty(Step.Empty step) throws SQLException {
        retention.truncate(tables.destination(step.table()), step.time(), step.transaction());
    }

    /** Whether something other than their keys may tie a batch's rows to those of earlier batches. */
    protected boolean needsSourceOrder() throws SQLException {
        return false;
    }

    /** Writes a piece, or a half of one that the target has rejected. */
    protected void writePart(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        writeOrHalve(piece, applied);
    }

    /** Takes a single change that the target rejects. The piece goes on without it unless this throws. */
    protected void reject(Change change, SQLException cause) throws SQLException {
        throw rejections.stop(change, cause, "\nTo set such changes aside:  --set errors.policy=dead-letter");
    }

    private void refuseSharedTruncates(Step.Piece piece) throws SQLException {
        List<TableName> truncated = piece.folded(mode).stream()
                .filter(Folded::truncated)
                .map(folded -> folded.table().name())
                .toList();
        if (!truncated.isEmpty()) {
            new TableClaims(session.state())
                    .refuseIfShared(
                            session.connection(),
                            truncated.stream().map(TableShare::whole).toList(),
                            "a TRUNCATE");
        }
    }

    private void indexKeylessTables(Step.Piece piece) throws SQLException {
        List<TableSql> losingRows = new ArrayList<>();
        for (Folded folded : piece.folded(mode)) {
            if (folded.table().key().isEmpty() && !folded.deletes().isEmpty()) {
                losingRows.add(tables.destination(folded.table()));
            }
        }
        keylessIndexes.review(losingRows);
    }

    protected final void writeOrHalve(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        List<Change> changes = piece.changes();
        if (changes.isEmpty()) {
            return;
        }
        List<Folded> done = new ArrayList<>();
        boolean keysMayExist = keysMayExistFor > 0;
        keysMayExistFor = Math.max(0, keysMayExistFor - 1);
        Optional<SQLException> failure = session.attempt(() -> apply(piece, keysMayExist, done));
        if (!keysMayExist
                && failure.filter(e -> SqlErrors.state(e).equals("23505")).isPresent()) {
            failure = session.attempt(() -> apply(piece, true, done));
            keysMayExistFor = failure.isEmpty() && mode == ApplyMode.UPSERT ? PIECES_EXPECTING_KEYS : 0;
        }
        if (failure.isEmpty()) {
            done.forEach(applied);
        } else if (SqlErrors.state(failure.get()).equals("54000")
                && session.transaction().compressWithLz4(false)) {
            // A long key may fit its index only under the compression that the source used.
            writeOrHalve(piece, applied);
        } else if (changes.size() == 1) {
            if (!rejections.leavesGap(changes.get(0), failure.get())) {
                reject(changes.get(0), failure.get());
            }
        } else {
            int half = changes.size() / 2;
            writePart(new Step.Piece(changes.subList(0, half)), applied);
            writePart(new Step.Piece(changes.subList(half, changes.size())), applied);
        }
    }

    protected final void apply(Step.Piece piece, boolean keysMayExist, List<Folded> done) throws SQLException {
        done.clear();
        boolean several = piece.changes().size() > 1;
        if (barriers.isEmpty()) {
            applyRun(piece, keysMayExist, several, done);
            return;
        }
        for (Barriers.Run run : barriers.split(piece.changes())) {
            applyRun(new Step.Piece(run.changes()), keysMayExist, several, done);
        }
    }

    private void applyRun(Step.Piece run, boolean keysMayExist, boolean several, List<Folded> done)
            throws SQLException {
        List<Folded> folds = new ArrayList<>(run.folded(mode));
        Map<TableSql, StampedChanges> stamped = new LinkedHashMap<>();
        for (StampedChanges changes : run.stamped(mode)) {
            stamped.put(tables.destination(changes.table()), changes);
        }
        if (!stamped.isEmpty()) {
            folds.addAll(retention.write(stamped, keysMayExist ? Expectation.KEYS_MAY_EXIST : Expectation.USUAL, done));
        }
        done.addAll(apply(folds, keysMayExist, several));
    }

    private List<Folded> apply(List<Folded> folds, boolean keysMayExist, boolean several) throws SQLException {
        List<TableWriter> writers = new ArrayList<>();
        Comparator<TableName> order = references.parentsFirst().thenComparing(TableName::toString);
        for (Folded folded : folds.stream()
                .sorted(Comparator.comparing(each -> each.table().name(), order))
                .toList()) {
            TableSql table = tables.destination(folded.table());
            boolean cascaded = several
                    && mode == ApplyMode.EXACT
                    && references.actOn(folded.table().name());
            Expectation expectation =
                    cascaded ? Expectation.CASCADED : keysMayExist ? Expectation.KEYS_MAY_EXIST : Expectation.USUAL;
            writers.add(new TableWriter(session, table, folded, mode, expectation));
        }
        TableWriter.writeAll(writers, new RowSender(session));
        return folds;
    }
}
