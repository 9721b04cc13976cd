package io.copysync.pipeline.overlap;

import java.time.Duration;

/**
 * Chooses after how many changes a batch is cut, from the time that batches take. A large batch visits each page once for many
 * rows, whereas batches that overlap must be short, so that they share few keys. One thread at a time may report to it.
 */
final class BatchSize {
    private static final int FIRST_ROWS = 2000;
    private static final int FEWEST_ROWS = 1000;
    /** Below this, a batch's time goes into its statements and not into its rows. */
    private static final int FEWEST_ROWS_PER_TABLE = 200;
    /** Commits follow one another, so a batch must take many times as long as its commit. */
    private static final int COMMITS_PER_BATCH = 10;

    /** For how long all batches under way together should last. */
    private static final long WORK_UNDER_WAY = Duration.ofMillis(1500).toNanos();
    /** A larger batch pays if a change in it takes less than this share of its time in a smaller one. */
    private static final double WORTH_GROWING = 0.7;
    /** The costs of two batches tell something about size only if one is this many times as large. */
    private static final double CLEARLY_LARGER = 1.5;

    private volatile int rows = FIRST_ROWS;
    private int lastSize;
    private double lastCost;
    /** Whether the larger batch paid when two sizes were last compared. */
    private boolean growing;

    int rows() {
        return rows;
    }

    /** Where a statement reads a whole table, a batch takes long at any size. It then grows for as long as that pays. */
    void committed(int size, int tables, int writers, long writeNanos, long commitNanos) {
        double cost = (double) Math.max(1, writeNanos) / Math.max(1, size);
        double next = Math.max(size / 2.0, Math.max(WORK_UNDER_WAY / writers, COMMITS_PER_BATCH * commitNanos) / cost);
        int larger = Math.max(size, lastSize);
        boolean comparable = larger >= CLEARLY_LARGER * Math.min(size, lastSize);
        if (comparable) {
            growing = size > lastSize ? cost < WORTH_GROWING * lastCost : lastCost < WORTH_GROWING * cost;
        }
        lastSize = size;
        lastCost = cost;
        if (growing) {
            next = Math.max(next, 2.0 * larger);
        }
        rows = (int) Math.max(next, Math.max(FEWEST_ROWS, tables * FEWEST_ROWS_PER_TABLE));
    }
}
