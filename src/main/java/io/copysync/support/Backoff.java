package io.copysync.support;

import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** The pauses between attempts. Each is twice as long as the last, up to {@code longest}. */
public record Backoff(Duration first, Duration longest) {
    public interface Attempt<T> {
        T run() throws SQLException;
    }

    /** The pause after this many failures in a row, of which there is at least one. */
    public Duration after(int failures) {
        Duration doubled = first.multipliedBy(1L << Math.min(failures - 1, 20));
        return doubled.compareTo(longest) < 0 ? doubled : longest;
    }

    /** A random part of that pause, so that two losers of a conflict do not meet again. */
    public Duration jitteredAfter(int failures) {
        return Duration.ofNanos(
                ThreadLocalRandom.current().nextLong(after(failures).toNanos()));
    }

    /**
     * Repeats an attempt while its error may pass, for some time after the first failure. An interrupt only shortens
     * the pauses, so that an interrupted thread can still clean up.
     */
    public <T> T retry(Duration patience, Predicate<SQLException> mayPass, Attempt<T> attempt) throws SQLException {
        long failingSince = 0;
        for (int failures = 1; ; failures++) {
            try {
                return attempt.run();
            } catch (SQLException e) {
                failingSince = failures == 1 ? System.nanoTime() : failingSince;
                if (!mayPass.test(e) || System.nanoTime() - failingSince > patience.toNanos()) {
                    throw e;
                }
                LockSupport.parkNanos(after(failures).toNanos());
            }
        }
    }
}
