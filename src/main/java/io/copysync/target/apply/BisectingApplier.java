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
import io.copysync.target.apply.TableWriter.Expectation;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterFold;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Applies a piece of a batch in its folded form. If the target rejects the data, it splits the unfolded piece into
 * halves and applies them in source order, recursively. That resolves swaps of unique values and the order that foreign
 * keys need, and it isolates a bad row.
 *
 * <p>A change to a row that has a dead letter is folded into the letter, which is retried at the end of the piece.
 */
public final class BisectingApplier {
    /** After an insert has met an existing key, this many pieces are written as upserts from the start. */
    private static final int PIECES_EXPECTING_KEYS = 8;

    private final TargetSession session;
    private final TargetTables tables;
    private final ApplyMode mode;
    private final FiringForeignKeys references;
    private final RejectionPolicy rejections;
    private final Barriers barriers;
    private final KeylessIndexes keylessIndexes;
    private final KeepingWriter keeping;
    private int keysMayExistFor;

    /** Whether a change of the current piece was folded into a dead letter. */
    private boolean absorbed;

    public BisectingApplier(TargetSession session, TargetTables tables, ApplyMode mode) {
        this.session = session;
        this.tables = tables;
        this.mode = mode;
        this.references = FiringForeignKeys.read(session);
        this.rejections = new RejectionPolicy(session, tables, mode);
        this.keeping = new KeepingWriter(session, tables, mode);
        this.keylessIndexes = new KeylessIndexes(session);
        // A live source logs the changes that its cascades make. Logs and jobs may leave them to the target.
        this.barriers = new Barriers(mode == ApplyMode.UPSERT ? references.keys() : List.of());
    }

    /** Writes the piece, and reports each fold that it applied. */
    public void write(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        long counter = tables.letters().current().counter();
        absorbed = false;
        refuseSharedTruncates(piece);
        indexKeylessTables(piece);
        writeAroundLetters(piece, applied);
        DeadLetterFold letters = tables.letters().known();
        if (absorbed) {
            retry(letters, Set.copyOf(letters.editedIds()), applied);
        }
        RejectionPolicy.logNew(letters.edited(), counter);
        tables.letters().store();
    }

    /** See {@link BatchWriter#writeAround}. Dead letters tie rows to earlier changes, so while there are any it declines. */
    boolean writeAround(Step.Piece early, StateSession.Work<Boolean> wait, Step.Piece late, Consumer<Folded> applied)
            throws SQLException {
        List<Folded> done = new ArrayList<>();
        boolean written = session.attempt(() -> {
                    if (tables.letters().current().size() > 0) {
                        throw declined();
                    }
                    applyRun(early, false, true, done);
                    // The statements must have been sent, or they would run only after the wait.
                    session.connection();
                    if (!wait.run() || tables.letters().current().size() > 0) {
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

    void empty(Step.Empty step) throws SQLException {
        keeping.empty(step);
    }

    /** Retries the letters with these ids until none succeeds any more, since one may clear the way for another. */
    void retry(DeadLetterFold letters, Set<Long> ids, Consumer<Folded> applied) throws SQLException {
        for (int before = -1; before != letters.size(); ) {
            before = letters.size();
            List<DeadLetter> chosen = letters.all().stream()
                    .filter(letter -> ids.contains(letter.id()))
                    .toList();
            if (!chosen.isEmpty()) {
                retryOrHalve(letters, chosen, applied);
            }
        }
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

    private void retryOrHalve(DeadLetterFold letters, List<DeadLetter> chosen, Consumer<Folded> applied)
            throws SQLException {
        Step.Piece piece = new Step.Piece(
                chosen.stream().flatMap(letter -> letter.changes().stream()).toList());
        List<Folded> done = new ArrayList<>();
        Optional<SQLException> failure = session.attempt(() -> apply(piece, true, done));
        if (failure.isEmpty()) {
            done.forEach(applied);
            chosen.forEach(letters::remove);
        } else if (chosen.size() == 1) {
            rejections.refuseNewLabel(piece.changes().get(0), failure.get());
            DeadLetter letter = chosen.get(0);
            letters.put(letter.rejectedFor(SqlErrors.describe(failure.get())));
            if (letter.keepsValues()) {
                // The row must count as deleted even while its last values are rejected.
                Step.Piece delete = new Step.Piece(List.of(new Change.Delete(letter.table(), letter.row())));
                session.attempt(() -> apply(delete, true, done));
            }
        } else {
            retryOrHalve(letters, chosen.subList(0, chosen.size() / 2), applied);
            retryOrHalve(letters, chosen.subList(chosen.size() / 2, chosen.size()), applied);
        }
    }

    /**
     * Folds the changes that concern dead letters into them, and writes the others. A change to a single key does not
     * depend on those to other keys, so it can be taken out without splitting the piece.
     */
    private void writeAroundLetters(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        if (tables.letters().known().size() == 0) {
            writeOrHalve(piece, applied);
            return;
        }
        List<Change> plain = new ArrayList<>();
        for (Change change : piece.changes()) {
            DeadLetterFold letters = tables.letters().known();
            if (!letters.concerns(change)) {
                plain.add(change);
                continue;
            }
            if (letters.spansKeys(change)) {
                writeOrHalve(new Step.Piece(plain), applied);
                plain = new ArrayList<>();
            }
            if (change instanceof Change.Truncate) {
                letters.of(change.table().share()).forEach(letters::remove);
                plain.add(change);
            } else {
                letters.add(change, "", new CurrentRows(session, tables, mode));
                absorbed = true;
            }
        }
        writeOrHalve(plain.size() == piece.changes().size() ? piece : new Step.Piece(plain), applied);
    }

    private void writeOrHalve(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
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
            rejections.reject(changes.get(0), failure.get());
        } else {
            int half = changes.size() / 2;
            writeAroundLetters(new Step.Piece(changes.subList(0, half)), applied);
            writeAroundLetters(new Step.Piece(changes.subList(half, changes.size())), applied);
        }
    }

    private void apply(Step.Piece piece, boolean keysMayExist, List<Folded> done) throws SQLException {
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
        folds.addAll(keeping.write(run, keysMayExist ? Expectation.KEYS_MAY_EXIST : Expectation.USUAL, done));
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
