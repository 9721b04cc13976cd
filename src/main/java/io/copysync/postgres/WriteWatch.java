package io.copysync.postgres;

import io.copysync.support.Threads;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A socket's output that reports a write which makes no progress. A socket has no time limit for writes, so a shared timer
 * thread looks at each one.
 */
final class WriteWatch extends FilterOutputStream {
    /** A larger write goes out in parts, so that a slow one is not taken for a blocked one. */
    private static final int PART = 256 * 1024;

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, Threads.named("copysync-write-watch"));

    static {
        TIMER.setKeepAliveTime(10, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
        TIMER.setRemoveOnCancelPolicy(true);
    }

    /** Is called on the timer's thread while a write is blocked. */
    interface Blocked {
        /** The argument tells whether that same write is blocked even now. */
        void handle(BooleanSupplier stillBlocked);
    }

    private final ScheduledFuture<?> looks;

    /** Counts the starts and ends of writes, so it is odd during one. Only the writing thread changes it. */
    private volatile long steps;

    private long stepsAtLastLook;

    /** A write counts as blocked when two looks in a row, one interval apart, find it under way. */
    WriteWatch(OutputStream out, Duration interval, Blocked blocked) {
        super(out);
        this.looks = TIMER.scheduleWithFixedDelay(
                () -> look(blocked), interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; done += PART) {
            long before = steps;
            steps = before + 1;
            try {
                out.write(bytes, offset + done, Math.min(PART, length - done));
            } finally {
                steps = before + 2;
            }
        }
    }

    void stopWatching() {
        looks.cancel(false);
    }

    private void look(Blocked blocked) {
        long now = steps;
        if (now % 2 == 1 && now == stepsAtLastLook) {
            blocked.handle(() -> steps == now);
        }
        stepsAtLastLook = now;
    }
}
