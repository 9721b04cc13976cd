package io.copysync.pipeline.overlap;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Chooses how many batches are under way at a time. While batches wait for a writer, it doubles the number for as long as that
 * gets clearly more done, and else halves it. So a target that waits for disks or has cores to spare gets many connections, and
 * one that keeps up or is short of processor time gets few. Any thread may call it.
 */
public final class Pace {
    /** For this long, batches may wait only because the first writer makes its plans and stages, or code is compiled. */
    private static final long PREPARING = Duration.ofMillis(250).toNanos();

    /** Doubled writers stay only if they get this many times as much done. */
    private static final double LEAST_GAIN = 1.4;

    /** A second writer needs a smaller gain, since it also fills the first one's waits for the network. */
    private static final double LEAST_GAIN_OF_SECOND = 1.1;

    /** A higher gain means that the work has changed, so half the writers are measured again. */
    private static final double IMPLAUSIBLE_GAIN = 4;

    private static final int SHORTEST_REST = 8;
    private static final int LONGEST_REST = 256;
    private static final int LONGEST_SOLO = 64;

    private final int most;
    private final boolean adapts;
    private volatile int writers;
    private final BatchSize size = new BatchSize();

    /** The time that a change last took, by the number of writers. */
    @GuardedBy("this")
    private final double[] costWith;

    /** For how long one writer has been working with batches waiting for it. */
    @GuardedBy("this")
    private long backedUpNanos;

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
        this.costWith = new double[most + 1];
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
     * @param following how many batches have been cut after it
     * @param writeNanos without its wait for the batch before it
     */
    public synchronized void committed(
            int count, int tables, int beside, long following, long writeNanos, long commitNanos) {
        if (beside > 1) {
            nextSolo = Math.max(1, nextSolo - 1);
        }
        batchesUntilTrial = Math.max(0, batchesUntilTrial - 1);
        boolean backedUp = following > writers;
        if (adapts && writers == 1 && beside == 1) {
            costWith[1] = (double) writeNanos / Math.max(1, count);
            backedUpNanos = backedUp ? backedUpNanos + writeNanos : 0;
            if (backedUpNanos >= PREPARING) {
                tryMore();
            }
        } else if (adapts && writers > 1 && beside > writers / 2 && beside <= writers) {
            measure(count, writeNanos, backedUp);
        }
        size.committed(count, tables, writers, writeNanos, commitNanos);
    }

    @GuardedBy("this")
    private void measure(int count, long writeNanos, boolean backedUp) {
        nanos += writeNanos;
        changes += count;
        if (++batches < Math.max(2, writers / 2)) {
            return;
        }
        costWith[writers] = (double) nanos / changes;
        nanos = 0;
        changes = 0;
        batches = 0;
        double gain = 2 * costWith[writers / 2] / costWith[writers];
        if (gain < (writers == 2 ? LEAST_GAIN_OF_SECOND : LEAST_GAIN)) {
            writers /= 2;
            batchesUntilTrial = nextRest;
            nextRest = Math.min(LONGEST_REST, 2 * nextRest);
        } else if (gain > IMPLAUSIBLE_GAIN) {
            writers /= 2;
        } else if (backedUp) {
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
