package io.copysync.state;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a table stands in a live sync. The methods here are the only moves between phases, and each refuses a phase
 * that it cannot start from.
 */
public sealed interface TablePhase {
    /**
     * The table waits for a snapshot, or is being loaded from one.
     *
     * @param unread null if the stream skips the table, whose changes the snapshot replaces
     */
    record Copying(String reason, @Nullable Unread unread) implements TablePhase {
        public Copying(String reason) {
            this(reason, null);
        }
    }

    /**
     * The part of the log that a table which keeps its past must still get, up to its snapshot's position. Applying that is
     * called draining the table. The names of these components are part of the stored format.
     *
     * @param position the table has every commit up to here
     * @param paused whether the stream skips the table and may have passed that position, as it does while a snapshot loads
     * @param columns those that it had when it was last in step
     */
    record Unread(String position, boolean paused, TableState.Shape columns) {}

    /** The snapshot at this position is loaded. The stream may have passed that position meanwhile. */
    record Copied(String position) implements TablePhase {}

    /** The stream applies every commit after this position to the table. */
    record Streaming(String position) implements TablePhase {}

    /** The table cannot be synced until a person acts. */
    record Pending(String reason) implements TablePhase {}

    /** The source no longer has or includes the table. Its rows stay in the target. */
    record Gone() implements TablePhase {}

    /** Ends a copy. A table can need a copy, become pending or be gone in any phase, so those moves have no method. */
    default TablePhase copiedAt(String position) {
        if (this instanceof Copying) {
            return new Copied(position);
        }
        throw refused("end a copy");
    }

    /** Makes the stream skip a drained table, which has every commit up to its snapshot's position. */
    default TablePhase pauseAt(String position) {
        if (isDraining()) {
            return unreadFrom(position, true);
        }
        throw refused("pause");
    }

    /** Lets a copied or paused table join the stream, which the caller has taken back to its position if need be. */
    default TablePhase joinStream() {
        if (awaitsJoin()) {
            String position = appliesAfter().orElseThrow();
            return this instanceof Copied ? new Streaming(position) : unreadFrom(position, false);
        }
        throw refused("join the stream");
    }

    /** Makes a streaming table skip the commits that it has, before the stream goes back for another table. */
    default TablePhase skipTo(String position) {
        if (isStreamed()) {
            return this instanceof Streaming ? new Streaming(position) : unreadFrom(position, false);
        }
        throw refused("skip ahead");
    }

    /** The position after which commits apply to the table; empty if none does. */
    default Optional<String> appliesAfter() {
        if (this instanceof Copied copied) {
            return Optional.of(copied.position());
        }
        return this instanceof Streaming streaming
                ? Optional.of(streaming.position())
                : unreadLog().map(Unread::position);
    }

    default Optional<Unread> unreadLog() {
        return this instanceof Copying copying ? Optional.ofNullable(copying.unread()) : Optional.empty();
    }

    default boolean isDraining() {
        return unreadLog().filter(unread -> !unread.paused()).isPresent();
    }

    /** Whether every stream must apply the table's changes, since the checkpoint counts as its position. */
    default boolean isStreamed() {
        return this instanceof Streaming || isDraining();
    }

    /** Whether the table has a position that the stream may have passed without it. */
    default boolean awaitsJoin() {
        return appliesAfter().isPresent() && !isStreamed();
    }

    /** Why the table is pending or being copied; empty in the other phases. */
    default String detail() {
        if (this instanceof Copying copying) {
            return copying.reason();
        }
        return this instanceof Pending pending ? pending.reason() : "";
    }

    private TablePhase unreadFrom(String position, boolean paused) {
        return new Copying(
                detail(), new Unread(position, paused, unreadLog().orElseThrow().columns()));
    }

    private IllegalStateException refused(String move) {
        return new IllegalStateException("A table cannot " + move + " in the phase " + this);
    }
}
