package io.copysync.source;

import io.copysync.event.Change;
import io.copysync.event.Position;
import org.jspecify.annotations.Nullable;

/**
 * Takes a source's changes, in source order and from one thread, under the source's own names. A call blocks while the
 * target is behind, and throws what the target failed with. Not part of the public API.
 */
public interface Intake {
    void change(Change change);

    /**
     * Repeats what a foreign key did without the log showing it, after the parent's own change. Returns false if this
     * intake cannot, so that the source must have the child copied again.
     */
    default boolean cascade(Cascade cascade) {
        return false;
    }

    /** Stores a note, or removes it, in the transaction of the next commit. */
    void remember(String key, @Nullable String note);

    /** Ends a source transaction. All since the last commit becomes visible together, with this position. */
    void commit(Position position);

    /** Tells when the source committed the current transaction, for the lag. */
    void committedAt(long epochMillis);

    /** Sets what to call about once a second, on the source's thread, while a call here is blocked. */
    void whileBlocked(Runnable keepAlive);

    /** Whether the source should return now. What it has not committed is discarded. */
    boolean stopping();
}
