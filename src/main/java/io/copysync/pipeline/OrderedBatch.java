package io.copysync.pipeline;

import io.copysync.TransientException;
import io.copysync.event.Table;
import io.copysync.pipeline.overlap.Pace;
import io.copysync.pipeline.overlap.WriteSets;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One batch among several that are under way, as its own thread applies it. If its early rows are rejected, or keep
 * another session waiting, it gives way: it undoes them, and is applied whole once the batch before it has committed.
 */
final class OrderedBatch {
    private static final Duration FIRST_LOOK = Duration.ofMillis(200);
    private static final Duration LAST_LOOK = Duration.ofSeconds(1);

    private final Batch batch;
    private final List<Table> tables;
    private final WriteSets.@Nullable Split split;
    private final CompletableFuture<Boolean> predecessor;
    private final int beside;
    private long waited;

    /**
     * The split and the predecessor are null if no batch before this one is under way.
     *
     * @param beside how many batches are under way, this one included
     */
    OrderedBatch(
            Batch batch,
            List<Table> tables,
            WriteSets.@Nullable Split split,
            @Nullable CompletableFuture<Void> predecessor,
            int beside) {
        this.batch = batch;
        this.tables = tables;
        this.split = split;
        this.predecessor = predecessor == null
                ? CompletableFuture.completedFuture(true)
                : predecessor.handle((committed, failure) -> failure == null);
        this.beside = beside;
    }

    /** Returns once the batch is durable. It fails only after the batches before it have ended, and then holds no lock. */
    void apply(BatchWriter writer, BatchCommitter committer, BatchQueue queue, Pace pace) {
        long start = committer.begin(batch);
        try {
            writer.describe(tables);
            boolean written = split != null
                    && writer.writeAround(
                            new Step.Piece(split.early()),
                            () -> awaitTurn(writer),
                            new Step.Piece(split.late()),
                            committer::written);
            if (!written) {
                if (!predecessor.join()) {
                    throw new TransientException("An earlier batch has failed.");
                }
                if (split != null) {
                    pace.gaveWay();
                }
                waited = System.nanoTime() - start;
                writer.write(
                        batch.steps.stream()
                                .filter(Step.Piece.class::isInstance)
                                .toList(),
                        committer::written);
            }
        } catch (RuntimeException | Error e) {
            writer.rollback();
            predecessor.join();
            throw e;
        }
        long writing = System.nanoTime() - start - waited;
        long committing = committer.finish(writer, batch, writing);
        pace.committed(batch.changes, tables.size(), beside, queue.following(batch), writing, committing);
    }

    /**
     * Returns whether the batch before this one has committed. The server cannot see this wait, so it would not notice a
     * deadlock. Any session that waits for this one may be in that batch's way, and therefore ends the wait.
     */
    private boolean awaitTurn(BatchWriter writer) throws SQLException {
        long start = System.nanoTime();
        Boolean committed = null;
        for (long pause = FIRST_LOOK.toNanos(); committed == null; pause = Math.min(2 * pause, LAST_LOOK.toNanos())) {
            committed = predecessor
                    .copy()
                    .completeOnTimeout(null, pause, TimeUnit.NANOSECONDS)
                    .join();
            if (committed == null && writer.keepsOthersWaiting()) {
                return false;
            }
        }
        waited = System.nanoTime() - start;
        return committed;
    }
}
