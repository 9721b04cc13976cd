package io.copysync.pipeline;

import io.copysync.event.Change;
import io.copysync.target.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Steps in source order, and the offsets that they reach. It grows until it is handed to the writer. */
final class Batch {
    /** The heap that a change takes beside its rows, its share of the fold included. */
    private static final int CHANGE_OVERHEAD = 160;

    final List<Step> steps = new ArrayList<>();
    final Map<String, String> offsets = new HashMap<>();
    int changes;
    long bytes;

    /** When the source committed its last transaction, in epoch milliseconds; 0 if unknown. */
    long sourceTime;

    private @Nullable List<Change> lastPiece;

    void add(Change change) {
        piece().add(change);
        changes++;
        bytes += change.weight() + CHANGE_OVERHEAD;
    }

    void add(Step step) {
        steps.add(step);
        lastPiece = null;
        bytes += CHANGE_OVERHEAD;
    }

    /** Moves all of a later batch's steps here. */
    void take(Batch later) {
        for (Step step : later.steps) {
            if (step instanceof Step.Piece piece) {
                piece().addAll(piece.changes());
            } else {
                add(step);
            }
        }
        changes += later.changes;
        bytes += later.bytes;
        later.steps.clear();
        later.lastPiece = null;
        later.changes = 0;
        later.bytes = 0;
    }

    /** Whether it ends at a source commit. Otherwise it is the start or the middle of one large transaction. */
    boolean isComplete() {
        return !offsets.isEmpty();
    }

    private List<Change> piece() {
        if (lastPiece == null) {
            lastPiece = new ArrayList<>();
            steps.add(new Step.Piece(lastPiece));
        }
        return lastPiece;
    }
}
