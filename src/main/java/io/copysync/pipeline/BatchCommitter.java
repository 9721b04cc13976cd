package io.copysync.pipeline;

import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import java.util.Map;
import java.util.function.Consumer;

/** Takes a batch through a writer, commits it with the sync's checkpoint, and reports that. Any thread may call it. */
final class BatchCommitter {
    private final ApplyMode mode;
    private final Meters meters;
    private final Consumer<Map<String, String>> stored;

    /** Tells {@code stored} the offsets of each batch, once they are durable. */
    BatchCommitter(ApplyMode mode, Meters meters, Consumer<Map<String, String>> stored) {
        this.mode = mode;
        this.meters = meters;
        this.stored = stored;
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
        writer.remember(batch.notes);
        if (!batch.isComplete()) {
            return 0;
        }
        writer.commit(batch.offsets);
        long took = System.nanoTime() - start;
        meters.took("commit", took);
        meters.committed(batch.sourceTime);
        stored.accept(batch.offsets);
        return took;
    }
}
