package io.copysync.source.postgres.pgoutput;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Tells when a stream brings many small messages. Sending each on its own is then most of the source's work, which a query
 * would save. For large messages, a query's temporary file costs more than that. Times are in nanoseconds.
 */
final class MessageGauge {
    private static final int SAMPLE = 5000;
    private static final int SMALL_BYTES = 500;
    private static final long LONGEST_REST = Duration.ofMinutes(8).toNanos();

    private long rest = Duration.ofSeconds(30).toNanos();
    private long restsUntil;
    private long messages;
    private long bytes;

    MessageGauge(long now) {
        this.restsUntil = now;
    }

    void count(int size) {
        messages++;
        bytes += size;
    }

    /** After a true answer it rests, and each time for longer, since acting on one makes the source read some log again. */
    boolean favorsSql(LongSupplier clock) {
        if (messages < SAMPLE) {
            return false;
        }
        long now = clock.getAsLong();
        boolean favors = bytes <= messages * SMALL_BYTES && now - restsUntil >= 0;
        if (favors) {
            restsUntil = now + rest;
            rest = Math.min(LONGEST_REST, 2 * rest);
        }
        messages = 0;
        bytes = 0;
        return favors;
    }
}
