package io.copysync.snapshot;

import io.copysync.support.Wait;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps the threads that share it to a number of bytes per second. */
final class Throttle {
    /** A thread may be this far ahead before it sleeps, and time that went unused for longer is lost. */
    private static final long SLACK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final double nanosPerByte;
    private final long start = System.nanoTime();

    /** The time since the start by which the bytes so far are allowed. */
    private final AtomicLong allowedAt = new AtomicLong();

    Throttle(long bytesPerSecond) {
        this.nanosPerByte = 1e9 / Math.max(1, bytesPerSecond);
    }

    void pass(long bytes) {
        Wait.sleep(Duration.ofNanos(delay(bytes, System.nanoTime() - start)));
    }

    /** Books the bytes at a time since the start, and returns how many nanoseconds the caller must wait. */
    long delay(long bytes, long now) {
        long cost = Math.round(bytes * nanosPerByte);
        long ahead = allowedAt.updateAndGet(last -> Math.max(last, now - SLACK_NANOS) + cost) - now;
        return ahead > SLACK_NANOS ? ahead : 0;
    }
}
