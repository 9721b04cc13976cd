package io.copysync.pipeline.overlap;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Chooses how many batches are under way at a time, from the time that they take. It doubles the number while a change takes
 * hardly longer than with one writer, and else halves it. So a target that waits for disks or has cores to spare gets many
 * connections, and one that keeps up or is short of processor time gets one. Any thread may call it.
 */
public final class Pace {
    /**
     * Twice what a source takes to decode a change, and each of its bytes, in nanoseconds. Writers that together are this quick
     * nearly keep up with it, and gain more from large batches than from further connections.
     */
    private static final long QUICK_CHANGE = 3000;

    private static final long QUICK_BYTE = 16;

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
    public synchronized void committed(
            int count, long bytes, int tables, int beside, long writeNanos, long commitNanos) {
        if (beside > 1) {
            nextSolo = Math.max(1, nextSolo - 1);
        }
        batchesUntilTrial = Math.max(0, batchesUntilTrial - 1);
        long quick = count * QUICK_CHANGE + bytes * QUICK_BYTE;
        if (adapts && writers == 1 && beside == 1) {
            soloCost = (double) writeNanos / Math.max(1, count);
            if (writeNanos >= PREPARING + quick) {
                tryMore();
            }
        } else if (adapts && writers > 1 && beside > writers / 2 && beside <= writers) {
            measure(count, writeNanos, writeNanos > writers * quick);
        }
        size.committed(count, tables, writers, writeNanos, commitNanos);
    }

    @GuardedBy("this")
    private void measure(int count, long writeNanos, boolean slow) {
        nanos += writeNanos;
        changes += count;
        if (++batches < Math.max(2, writers / 2)) {
            return;
        }
        double cost = (double) nanos / changes;
        nanos = 0;
        changes = 0;
        batches = 0;
        // Two writers must do about 1.4 times the work of one, four 2.4 times, and eight 4.2 times.
        if (cost > soloCost * 1.25 * Math.pow(writers, 0.2)) {
            writers /= 2;
            batchesUntilTrial = nextRest;
            nextRest = Math.min(LONGEST_REST, 2 * nextRest);
        } else if (cost < soloCost / 2) {
            // The work has changed, so one writer must be measured again.
            writers = 1;
        } else if (slow) {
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
