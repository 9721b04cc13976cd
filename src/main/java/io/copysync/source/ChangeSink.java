package io.copysync.source;

import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import java.time.Instant;
import java.util.Optional;

/**
 * Takes a program's own changes, in order and from one thread at a time. The target's triggers and foreign keys fire for
 * them. A missing table is created, and a missing column added. A call waits while the target is behind, and throws what
 * the target failed with. Not for programs to implement.
 */
public interface ChangeSink {
    /** The offset that the target has stored for a stream, from which to go on. */
    Optional<String> position(String stream);

    /**
     * The columns and primary key of a table that the target has.
     *
     * @throws io.copysync.NeedsAttentionException if it has no such table
     */
    Table table(String schema, String name);

    /** Adds a row, or replaces the one that has its key. */
    void insert(Table table, Row row);

    /** Changes the row that has this one's key. A missing row is inserted, unless a value is {@link Row#UNCHANGED}. */
    void update(Table table, Row row);

    /** Changes a row and perhaps its key. {@code before} is the old row, or the values of its key alone. */
    void update(Table table, Row before, Row after);

    /** Removes a row, if it is there. {@code before} is the row, or the values of its key alone. */
    void delete(Table table, Row before);

    /**
     * Tells when the source committed the changes that follow, up to the next call of this or the next commit. A table with
     * {@code keep} or {@code timestamps} stores that time, to the millisecond. Without it, changes are dated by the clock.
     */
    default void committedAt(Instant time) {}

    /** Ends a transaction: its changes will become visible together, with this position. It does not wait for that. */
    void commit(Position position);

    /** Ends a transaction, and returns once it and all before it are durable in the target. */
    void flush(Position position);
}
