package io.copysync.pipeline;

import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Takes a batch through a writer, commits it with the sync's checkpoint, and reports what is durable. Any thread may call it.
 *
 * <p>While another batch waits, a commit need not wait for the target's disk. If the server crashes, the batch is lost
 * together with its checkpoint, and the source, which was not told of it, sends it again.
 */
final class BatchCommitter {
    /** The source keeps its log, and listeners hear nothing, until a commit is durable. */
    private static final long NANOS_BETWEEN_REPORTS = Duration.ofSeconds(5).toNanos();

    private final ApplyMode mode;
    private final Meters meters;
    private final Consumer<Map<String, String>> stored;
    private final Predicate<Batch> durableWithNext;
    private final Queue<Map<String, String>> unreported = new ConcurrentLinkedQueue<>();
    private volatile long reportedAt = System.nanoTime() - NANOS_BETWEEN_REPORTS;

    /**
     * @param stored is told the offsets of each batch, in order, once they are durable
     * @param durableWithNext tells the batches that a later commit on the same stream will make durable
     */
    BatchCommitter(
            ApplyMode mode, Meters meters, Consumer<Map<String, String>> stored, Predicate<Batch> durableWithNext) {
        this.mode = mode;
        this.meters = meters;
        this.stored = stored;
        this.durableWithNext = durableWithNext;
    }

    /** Applies each batch on this one writer. */
    BatchApplier on(BatchWriter writer) {
        return new BatchApplier() {
            @Override
            public void prepare(Batch batch) {
                fold(batch);
            }

            @Override
            public void apply(Batch batch) {
                BatchCommitter.this.apply(writer, batch);
            }
        };
    }

    /** Does ahead what the writer's thread would otherwise have to. */
    void fold(Batch batch) {
        for (Step step : batch.steps) {
            if (step instanceof Step.Piece piece) {
                piece.folded(mode);
            }
        }
    }

    void apply(BatchWriter writer, Batch batch) {
        long start = begin(batch);
        writer.write(batch.steps, !batch.isComplete(), this::written);
        finish(writer, batch, System.nanoTime() - start);
    }

    /** Returns the time, in {@link System#nanoTime}. */
    long begin(Batch batch) {
        meters.read(batch.changes);
        return System.nanoTime();
    }

    void written(Folded folded) {
        meters.written(folded);
    }

    /** Stores the batch's notes and, if it ends at a source commit, commits. Returns the nanoseconds that the commit took. */
    long finish(BatchWriter writer, Batch batch, long writeNanos) {
        meters.took("write", writeNanos);
        long start = System.nanoTime();
        boolean deferred =
                batch.isComplete() && start - reportedAt < NANOS_BETWEEN_REPORTS && durableWithNext.test(batch);
        if (deferred) {
            writer.deferDurability();
        }
        writer.remember(batch.notes);
        if (!batch.isComplete()) {
            return 0;
        }
        writer.commit(batch.offsets);
        long took = System.nanoTime() - start;
        meters.took("commit", took);
        meters.committed(batch.sourceTime);
        unreported.add(batch.offsets);
        if (!deferred) {
            reportedAt = start;
            while (!unreported.isEmpty()) {
                stored.accept(unreported.remove());
            }
        }
        return took;
    }
}
