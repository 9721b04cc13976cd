package io.copysync.pipeline.overlap;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Chooses how many batches are under way at a time, from the time that they take. It doubles the number while a change takes
 * hardly longer than with one writer, and else halves it. So a target that waits for disks or has cores to spare gets many
 * connections, one that is short of processor time gets two, and one that keeps up gets one. Any thread may call it.
 */
public final class Pace {
    /** Writers that together take a change in this time keep up with the source's decoding, and gain more from large batches. */
    private static final long QUICK_CHANGE = Duration.ofNanos(4000).toNanos();

    /** This much of a batch's time may have gone into plans, stages and compiling. */
    private static final long PREPARING = Duration.ofMillis(250).toNanos();

    private static final int SHORTEST_REST = 8;
    private static final int LONGEST_REST = 256;
    private static final int LONGEST_SOLO = 64;

    private final int most;
    private final boolean adapts;
    private volatile int writers;
    private final BatchSize size = new BatchSize();

    /** The time per change when there was last one writer. */
    @GuardedBy("this")
    private double soloCost;

    @GuardedBy("this")
    private int nextRest = SHORTEST_REST;

    @GuardedBy("this")
    private long nanos;

    @GuardedBy("this")
    private long changes;

    @GuardedBy("this")
    private int batches;

    @GuardedBy("this")
    private int batchesUntilTrial;

    @GuardedBy("this")
    private int soloLeft;

    @GuardedBy("this")
    private int nextSolo = 1;

    /** Without {@code adapts}, it allows the most writers from the start. */
    public Pace(int most, boolean adapts) {
        this.most = most;
        this.adapts = adapts;
        this.writers = adapts ? 1 : most;
    }

    public int writers() {
        return writers;
    }

    /** After how many changes a batch should be cut. */
    public int rows() {
        return size.rows();
    }

    /** Whether the next batch should run alone, since batches have had to give way lately. */
    public synchronized boolean takeSoloTurn() {
        boolean solo = soloLeft > 0;
        soloLeft = Math.max(0, soloLeft - 1);
        return solo;
    }

    /** Notes that a batch's early work was wasted. Each time in a row, twice as many batches run alone. */
    public synchronized void gaveWay() {
        if (soloLeft == 0) {
            soloLeft = nextSolo;
            nextSolo = Math.min(LONGEST_SOLO, 2 * nextSolo);
        }
    }

    /**
     * Notes a batch that has been committed.
     *
     * @param beside how many batches were under way when it started, itself included
     * @param writeNanos without its wait for the batch before it
     */
    public synchronized void committed(int count, int tables, int beside, long writeNanos, long commitNanos) {
        if (beside > 1) {
            nextSolo = Math.max(1, nextSolo - 1);
        }
        batchesUntilTrial = Math.max(0, batchesUntilTrial - 1);
        if (adapts && writers == 1 && beside == 1) {
            soloCost = (double) writeNanos / Math.max(1, count);
            if (writeNanos >= PREPARING + count * QUICK_CHANGE) {
                tryMore();
            }
        } else if (adapts && writers > 1 && beside > writers / 2 && beside <= writers) {
            measure(count, writeNanos);
        }
        size.committed(count, tables, writers, writeNanos, commitNanos);
    }

    @GuardedBy("this")
    private void measure(int count, long writeNanos) {
        nanos += writeNanos;
        changes += count;
        if (++batches < Math.max(2, writers / 2)) {
            return;
        }
        double cost = (double) nanos / changes;
        nanos = 0;
        changes = 0;
        batches = 0;
        // Two writers need only do nearly the work of one, in case the source soon leaves the cores to them.
        // Four must do about 2.4 times as much, and eight 4.2 times.
        if (cost > soloCost * (writers == 2 ? 2.2 : 1.25 * Math.pow(writers, 0.2))) {
            writers /= 2;
            batchesUntilTrial = nextRest;
            nextRest = Math.min(LONGEST_REST, 2 * nextRest);
        } else if (cost < soloCost / 2) {
            // The work has changed, so one writer must be measured again.
            writers = 1;
        } else if (cost <= soloCost * 1.45 && cost > writers * QUICK_CHANGE) {
            tryMore();
        }
    }

    @GuardedBy("this")
    private void tryMore() {
        if (batchesUntilTrial == 0) {
            writers = Math.min(most, 2 * writers);
        }
    }
}
