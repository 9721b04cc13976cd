package io.copysync.support;

import io.copysync.TransientException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Waits for something that sends no signal, such as a lock or a row in a server. An interrupt ends a wait with a
 * {@link TransientException}, and is kept for the caller.
 */
public final class Wait {
    public interface Condition<E extends Exception> {
        boolean holds() throws E;
    }

    private Wait() {}

    public static <E extends Exception> void until(Duration poll, Condition<E> condition) throws E {
        while (!condition.holds()) {
            sleep(poll);
        }
    }

    /** Returns whether the condition held in time. It is tested at least once. */
    public static <E extends Exception> boolean atMost(Duration limit, Duration poll, Condition<E> condition) throws E {
        long start = System.nanoTime();
        while (!condition.holds()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
            sleep(poll);
        }
        return true;
    }

    /** Returns at once if the time is zero or negative. */
    public static void sleep(Duration time) {
        try {
            TimeUnit.NANOSECONDS.sleep(time.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("Interrupted while waiting.", e);
        }
    }
}
