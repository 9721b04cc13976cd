package io.copysync.pipeline.overlap;

import com.google.errorprone.annotations.concurrent.GuardedBy;

/**
 * Chooses how many batches are under way at a time, from the time that they take. Now and then it tries twice or half as
 * many, and keeps the greater number if a change takes hardly longer with it. So a target that waits for disks or has cores
 * to spare gets many connections, and one that is short of processor time gets one. Any thread may call it.
 */
public final class Pace {
    /** Twice the writers pay if a change then takes at most this many times as long. */
    private static final double WORTH_DOUBLING = 1.45;

    private static final int BATCHES_PER_MEASUREMENT = 2;
    /** The first batch also pays for plans, stages and compiling. */
    private static final int FIRST_REST = 1;

    private static final int SHORTEST_REST = 4;
    private static final int LONGEST_REST = 256;
    private static final int LONGEST_SOLO = 64;

    private final int most;
    private final boolean adapts;
    private volatile int writers;
    private final BatchSize size = new BatchSize();

    /** While a number is on trial, the number before it; otherwise 0. */
    @GuardedBy("this")
    private int writersBefore;

    /** The time per change before the trial. */
    @GuardedBy("this")
    private double costBefore;

    @GuardedBy("this")
    private boolean triesMore = true;

    @GuardedBy("this")
    private int nextRest = SHORTEST_REST;

    @GuardedBy("this")
    private long nanos;

    @GuardedBy("this")
    private long changes;

    @GuardedBy("this")
    private int batches;

    @GuardedBy("this")
    private int batchesUntilTrial = FIRST_REST;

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
        if (adapts && beside == writers) {
            measure(count, writeNanos);
        }
        size.committed(count, tables, writeNanos, commitNanos);
    }

    @GuardedBy("this")
    private void measure(int count, long writeNanos) {
        if (batchesUntilTrial > 0) {
            batchesUntilTrial--;
            return;
        }
        nanos += writeNanos;
        changes += count;
        if (++batches < BATCHES_PER_MEASUREMENT) {
            return;
        }
        double cost = (double) nanos / changes;
        nanos = 0;
        changes = 0;
        batches = 0;
        if (writersBefore == 0) {
            triesMore = writers == 1 || (triesMore && writers < most);
            startTrial(cost);
        } else if (!trialPaid(cost)) {
            writers = writersBefore;
            rest();
        } else if (triesMore ? writers < most : writers > 1) {
            startTrial(cost);
        } else {
            rest();
        }
    }

    @GuardedBy("this")
    private void startTrial(double cost) {
        writersBefore = writers;
        costBefore = cost;
        writers = triesMore ? Math.min(most, 2 * writers) : Math.max(1, writers / 2);
    }

    @GuardedBy("this")
    private boolean trialPaid(double cost) {
        return triesMore ? cost <= WORTH_DOUBLING * costBefore : costBefore > WORTH_DOUBLING * cost;
    }

    /** The next trial goes the other way, which undoes a choice that noise has made. */
    @GuardedBy("this")
    private void rest() {
        writersBefore = 0;
        triesMore = !triesMore;
        batchesUntilTrial = nextRest * writers;
        nextRest = Math.min(LONGEST_REST, 2 * nextRest);
    }
}
