package io.copysync.target.deadletter.apply;

import io.copysync.config.OperationKeys;
import io.copysync.event.Change;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.UnfitValue;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BisectingApplier;
import io.copysync.target.apply.RejectionPolicy;
import io.copysync.target.apply.Step;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The applier of a sync that may have dead letters. A change to a row that has one is folded into the letter, which is
 * retried at the end of the piece.
 */
public final class DeadLetteringApplier extends BisectingApplier {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetteringApplier.class);
    private static final int LOGGED_PER_PIECE = 5;
    private final DeadLetterCache cache;
    private final CurrentRows currentRows;

    /** Whether a change of the current piece was folded into a dead letter. */
    private boolean absorbed;

    public DeadLetteringApplier(TargetSession session, TargetTables tables, ApplyMode mode) {
        super(session, tables, mode);
        this.cache = tables.letters();
        this.currentRows = new CurrentRows(session, tables, mode);
    }

    /** Whether the settings allow dead letters, or the sync or another of its tasks may have made some already. */
    public static boolean isNeeded(TargetSession session) {
        return setsAside(session)
                || session.sharesName()
                || !new DeadLetters(session).counts().isEmpty();
    }

    private static boolean setsAside(TargetSession session) {
        return session.settings().get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.DEAD_LETTER;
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
        logNew(letters.withIds(
                letters.editedIds().stream().filter(id -> id >= counter).toList()));
        cache.store();
    }

    @Override
    protected void empty(Step.Empty step) throws SQLException {
        cache.current().truncate(step.table(), step.time());
        cache.store();
        super.empty(step);
    }

    /** Dead letters tie rows to earlier changes. */
    @Override
    protected boolean needsSourceOrder() throws SQLException {
        return cache.current().size() > 0;
    }

    /**
     * Folds the changes that concern dead letters into them, and writes the others. A change to a single key does not
     * depend on those to other keys, so it can be taken out without splitting the piece.
     */
    @Override
    protected void writePart(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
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

    /** Makes the change a dead letter, or throws if the settings do not allow that. */
    @Override
    protected void reject(Change change, SQLException cause) throws SQLException {
        if (!setsAside(session)) {
            super.reject(change, cause);
        } else if (change instanceof Change.Truncate) {
            throw rejections.stop(change, cause, "");
        } else {
            rejections.refuseNewLabel(change, cause);
            setAside(change, cause);
        }
    }

    private void setAside(Change change, SQLException cause) throws SQLException {
        int limit = session.settings().get(OperationKeys.MAX_DEAD_LETTERS);
        DeadLetterFold letters = cache.open();
        if (letters.size() >= limit) {
            throw rejections.stop(
                    change,
                    cause,
                    "\nIt was not set aside, since errors.max-dead-letters allows no more than " + limit
                            + ". Raise that, or clear some:  copysync dead-letters list|retry|discard");
        }
        try {
            letters.add(change, SqlErrors.describe(cause), currentRows);
        } catch (UnfitValue e) {
            throw rejections.stop(change, cause, "");
        }
    }

    private static void logNew(List<DeadLetter> made) {
        made.stream()
                .limit(LOGGED_PER_PIECE)
                .forEach(letter -> LOG.warn(
                        "Dead letter {}: the target rejects the {} of {}{}: {}",
                        letter.id(),
                        letter.operation(),
                        letter.table().name(),
                        RejectionPolicy.key(letter.table(), letter.row()),
                        letter.error()));
        if (made.size() > LOGGED_PER_PIECE) {
            LOG.warn("And {} more. See them all:  copysync dead-letters list", made.size() - LOGGED_PER_PIECE);
        }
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
