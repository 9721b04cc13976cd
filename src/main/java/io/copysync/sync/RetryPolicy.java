package io.copysync.sync;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.Backoff;
import java.time.Duration;
import java.util.function.LongSupplier;

/** Decides after each failed run whether the sync tries again, and after which pause. It reads no clock of its own. */
final class RetryPolicy {
    /** How often in a row an error that is not known to pass may end a run. */
    private static final int UNKNOWN_ERROR_TRIES = 4;

    private final SyncTimeouts timeouts;
    private final LongSupplier nanoClock;
    private final long startedAt;
    private boolean connectedOnce;
    private int failures;
    private int unknownErrors;
    private long failingSince;

    RetryPolicy(SyncTimeouts timeouts, LongSupplier nanoClock) {
        this.timeouts = timeouts;
        this.nanoClock = nanoClock;
        this.startedAt = nanoClock.getAsLong();
    }

    /** A run has reached both servers, which shows that the settings are right. */
    void connected() {
        connectedOnce = true;
    }

    boolean hasConnected() {
        return connectedOnce;
    }

    /** The sync has got further since its last failure. */
    void progressed() {
        failures = 0;
        unknownErrors = 0;
    }

    /**
     * Returns the pause before the next run, or throws the exception that the sync ends with.
     *
     * @param forEver whether this is a service, which waits out an outage of any length
     */
    Duration pauseAfter(TransientException failure, boolean forEver) {
        long now = nanoClock.getAsLong();
        if (!connectedOnce) {
            if (now - startedAt > timeouts.patienceAtStart().toNanos()) {
                throw failure;
            }
            return timeouts.firstPause();
        }
        failingSince = failures++ == 0 ? now : failingSince;
        if (!SqlErrors.isKnownToPass(failure) && ++unknownErrors >= UNKNOWN_ERROR_TRIES) {
            throw new NeedsAttentionException(
                    failure.getMessage() + "\nThis has failed " + unknownErrors
                            + " times without progress, and is not an"
                            + " error that passes by itself. See the server's log, and start again once the cause is gone.",
                    failure);
        }
        if (!forEver && now - failingSince > timeouts.patienceToCatchUp().toNanos()) {
            throw failure;
        }
        return new Backoff(timeouts.firstPause(), timeouts.longestPause()).after(failures);
    }
}
