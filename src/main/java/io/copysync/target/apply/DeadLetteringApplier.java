package io.copysync.target.apply;

import io.copysync.event.Change;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The applier of a sync that may have dead letters. A change to a row that has one is folded into the letter, which is
 * retried at the end of the piece.
 */
final class DeadLetteringApplier extends BisectingApplier {
    private final DeadLetterCache cache;
    private final CurrentRows currentRows;

    /** Whether a change of the current piece was folded into a dead letter. */
    private boolean absorbed;

    DeadLetteringApplier(TargetSession session, TargetTables tables, ApplyMode mode) {
        super(session, tables, mode);
        this.cache = tables.letters();
        this.currentRows = new CurrentRows(session, tables, mode);
    }

    @Override
    public void write(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        long counter = cache.current().counter();
        absorbed = false;
        super.write(piece, applied);
        DeadLetterFold letters = cache.known();
        if (absorbed) {
            retry(letters, Set.copyOf(letters.editedIds()), applied);
        }
        RejectionPolicy.logNew(letters.withIds(
                letters.editedIds().stream().filter(id -> id >= counter).toList()));
        cache.store();
    }

    @Override
    void empty(Step.Empty step) throws SQLException {
        cache.current().truncate(step.table(), step.time());
        cache.store();
        super.empty(step);
    }

    /** Dead letters tie rows to earlier changes. */
    @Override
    boolean needsSourceOrder() throws SQLException {
        return cache.current().size() > 0;
    }

    /**
     * Folds the changes that concern dead letters into them, and writes the others. A change to a single key does not
     * depend on those to other keys, so it can be taken out without splitting the piece.
     */
    @Override
    void writePart(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        if (cache.known().size() == 0) {
            writeOrHalve(piece, applied);
            return;
        }
        List<Change> plain = new ArrayList<>();
        for (Change change : piece.changes()) {
            DeadLetterFold letters = cache.known();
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
                letters.add(change, "", currentRows);
                absorbed = true;
            }
        }
        writeOrHalve(plain.size() == piece.changes().size() ? piece : new Step.Piece(plain), applied);
    }

    /** Retries the letters with these ids until none succeeds any more, since one may clear the way for another. */
    void retry(DeadLetterFold letters, Set<Long> ids, Consumer<Folded> applied) throws SQLException {
        for (int before = -1; before != letters.size(); ) {
            before = letters.size();
            for (List<DeadLetter> group : letters.inGroups(ids, DeadLetterCache.BYTES)) {
                retryOrHalve(letters, List.copyOf(group), applied);
            }
        }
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
}
