package io.copysync.monitor;

import io.copysync.pipeline.Meters;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** The last minutes of throughput and lag, for the page's plots. */
final class RecentSamples {
    static final Duration STEP = Duration.ofSeconds(2);
    static final int LENGTH = 150;

    /** Rates are per second. Copies have their own, which would dwarf the stream's. */
    record Sample(double changes, double rows, double copied, double lagSeconds) {}

    private final Deque<Sample> samples = new ArrayDeque<>();

    /** Samples the meters until the thread is interrupted. */
    void record(Meters meters) {
        long changes = 0;
        long rows = 0;
        long copied = 0;
        long time = System.nanoTime();
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(STEP.toNanos());
            long newChanges = meters.changesRead() - changes;
            long newRows = meters.rowsWritten() - rows;
            long newlyCopied = meters.rowsCopied() - copied;
            long nanos = Math.max(1, System.nanoTime() - time);
            changes += newChanges;
            rows += newRows;
            copied += newlyCopied;
            time += nanos;
            add(new Sample(
                    newChanges * 1e9 / nanos,
                    newRows * 1e9 / nanos,
                    newlyCopied * 1e9 / nanos,
                    meters.lag().toMillis() / 1000.0));
        }
    }

    /** Oldest first. */
    synchronized List<Sample> samples() {
        return List.copyOf(samples);
    }

    private synchronized void add(Sample sample) {
        samples.addLast(sample);
        if (samples.size() > LENGTH) {
            samples.removeFirst();
        }
    }
}
