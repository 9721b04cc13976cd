package io.copysync.source.postgres.pgoutput;

import java.time.Duration;

/**
 * Tells when a stream is limited by what each message costs the source: messages come densely, and the reader spends little
 * of its time handing them over. Times are in nanoseconds.
 */
final class BottleneckGauge {
    private static final long WINDOW = Duration.ofMillis(250).toNanos();

    /** Sending takes the source a few microseconds a message. At a slower pace, something else takes its time. */
    private static final long SLOWEST_MESSAGE = Duration.ofNanos(30_000).toNanos();

    private long rest = Duration.ofSeconds(30).toNanos();
    private long windowStart;
    private long reachedAtStart;
    private long messages;
    private long handingOver;
    private long restsUntil;

    BottleneckGauge(long now, long reached) {
        this.windowStart = now;
        this.restsUntil = now;
        this.reachedAtStart = reached;
    }

    void countMessage() {
        messages++;
    }

    /**
     * Takes the times between which a commit was handed over, which includes any wait for the target. After each true
     * answer it rests twice as long as before, since acting on one makes the source read some log again.
     */
    boolean sourceIsTheLimit(long start, long end, long reached, long acknowledged) {
        handingOver += end - start;
        long elapsed = end - windowStart;
        // A window lasts until the target has its start. A shorter one could fall between two waits for large batches.
        if (elapsed < WINDOW || acknowledged < reachedAtStart) {
            return false;
        }
        boolean limit = end - restsUntil >= 0 && messages * SLOWEST_MESSAGE >= elapsed && handingOver < elapsed / 2;
        if (limit) {
            restsUntil = end + rest;
            rest *= 2;
        }
        windowStart = end;
        reachedAtStart = reached;
        messages = 0;
        handingOver = 0;
        return limit;
    }
}
