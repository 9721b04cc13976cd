package io.copysync.pipeline.overlap;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Chooses how many batches are under way at a time, and how large they are, from the time that they take. It doubles the
 * number for as long as a change takes hardly longer beside more batches. So a target that waits for disks or has cores to
 * spare gets many connections, and one that is short of processor time gets two. Any thread may call it.
 */
public final class Pace {
    private static final int FEWEST_WRITERS = 2;

    /** Twice the writers pay if a change then takes at most this many times as long. */
    private static final double WORTH_DOUBLING = 1.5;

    private static final int FIRST_ROWS = 2000;
    private static final int FEWEST_ROWS = 1000;

    /** Below this, a batch's time goes into its statements and not into its rows. */
    private static final int FEWEST_ROWS_PER_TABLE = 200;

    /** Commits follow one another, so a batch must take many times as long as its commit. */
    private static final int COMMITS_PER_BATCH = 20;

    /** The time for which all batches under way together should last. More would make more of their rows wait for each other. */
    private static final long WORK_UNDER_WAY = Duration.ofSeconds(2).toNanos();

    /** Short batches tell sooner whether more writers pay. */
    private static final long TRIAL_BATCH = Duration.ofMillis(120).toNanos();

    private static final int BATCHES_BETWEEN_TRIALS = 30;
    private static final int LONGEST_SOLO = 64;

    private final int most;
    private final boolean adapts;
    private volatile int writers;
    private volatile int rows = FIRST_ROWS;

    /** The time per change with half as many writers, while the present number is on trial; otherwise 0. */
    @GuardedBy("this")
    private double costWithHalf;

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
        this.writers = adapts ? Math.min(most, FEWEST_WRITERS) : most;
    }

    public int writers() {
        return writers;
    }

    /** After how many changes a batch should be cut. */
    public int rows() {
        return rows;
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
    public synchronized void committed(int size, int tables, int beside, long writeNanos, long commitNanos) {
        if (beside > 1) {
            nextSolo = Math.max(1, nextSolo - 1);
        }
        if (adapts && beside == writers) {
            measure(size, writeNanos);
        }
        boolean onTrial = adapts && batchesUntilTrial == 0 && writers < most;
        long wanted = Math.max(onTrial ? TRIAL_BATCH : WORK_UNDER_WAY / writers, COMMITS_PER_BATCH * commitNanos);
        double fitting = (double) size * wanted / Math.max(1, writeNanos);
        rows = (int) Math.max(fitting, Math.max(FEWEST_ROWS, tables * FEWEST_ROWS_PER_TABLE));
    }

    @GuardedBy("this")
    private void measure(int size, long writeNanos) {
        if (batchesUntilTrial > 0) {
            batchesUntilTrial--;
            return;
        }
        nanos += writeNanos;
        changes += size;
        if (++batches < FEWEST_WRITERS) {
            return;
        }
        double cost = (double) nanos / changes;
        nanos = 0;
        changes = 0;
        batches = 0;
        if (costWithHalf > 0 && cost > WORTH_DOUBLING * costWithHalf) {
            writers = Math.max(FEWEST_WRITERS, writers / 2);
            costWithHalf = 0;
            batchesUntilTrial = BATCHES_BETWEEN_TRIALS;
        } else if (writers < most) {
            writers = Math.min(most, 2 * writers);
            costWithHalf = cost;
        } else {
            costWithHalf = 0;
        }
    }
}
