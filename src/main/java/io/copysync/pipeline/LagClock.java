package io.copysync.pipeline;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells how far the target is behind the source, in time. While batches flow, that is the last batch's delay from the
 * source's commit to the target's. It grows with the clock while a write is stuck, a server is away, or the source has
 * log beyond a checkpoint that stands still. A live sync is also behind from its start until it has shown that it is not.
 * Safe for any thread.
 */
public final class LagClock {
    /** How long the last batch's delay stands as the lag while no batch follows it. */
    private static final long DELAY_LASTS_MILLIS = 10_000;

    /** The least lag that is not printed as none. */
    private static final long LEAST_AT_START_MILLIS = 100;

    private static final long NEVER = Long.MAX_VALUE;

    private final LongSupplier epochMillis;

    @GuardedBy("this")
    private long lastDelay;

    @GuardedBy("this")
    private long lastCommit;

    @GuardedBy("this")
    private boolean writing;

    /** Since when a write or a failure has kept changes from the target. */
    @GuardedBy("this")
    private long behindSince = NEVER;

    /** The checkpoint that had log after it when last observed, and since when that has been so. */
    @GuardedBy("this")
    private @Nullable String waitingAt;

    @GuardedBy("this")
    private long waitingSince;

    @GuardedBy("this")
    private boolean stalled;

    /** When the sync started, until it has applied all that the source had then. */
    @GuardedBy("this")
    private long startedAt = NEVER;

    /** Until then, the time of the last source commit that it has applied, or else that of its start. */
    @GuardedBy("this")
    private long reachedSinceStart;

    LagClock(LongSupplier epochMillis) {
        this.epochMillis = epochMillis;
    }

    public synchronized Duration lag() {
        long now = epochMillis.getAsLong();
        if (isStarting()) {
            return Duration.ofMillis(Math.max(LEAST_AT_START_MILLIS, now - reachedSinceStart));
        }
        long since = Math.min(behindSince, stalled ? waitingSince : NEVER);
        if (since != NEVER) {
            return Duration.ofMillis(Math.max(0, now - since));
        }
        return Duration.ofMillis(now - lastCommit < DELAY_LASTS_MILLIS ? lastDelay : 0);
    }

    /** A live sync starts, and does not know yet how much it has missed. */
    public synchronized void started() {
        startedAt = epochMillis.getAsLong();
        reachedSinceStart = startedAt;
    }

    /** Whether the target may still lack what the source had at the start. */
    public synchronized boolean isStarting() {
        return startedAt != NEVER;
    }

    /** The target has all that the source had at the start. */
    public synchronized void caughtUp() {
        startedAt = NEVER;
    }

    synchronized void writeStarts() {
        fallBehind();
        writing = true;
    }

    /** Takes the time of the batch's last source commit, which is 0 if the source does not tell. */
    synchronized void committed(long sourceTime) {
        long now = epochMillis.getAsLong();
        if (sourceTime >= startedAt) {
            caughtUp();
        } else if (sourceTime != 0) {
            reachedSinceStart = sourceTime;
        }
        if (sourceTime != 0 || lastDelay > DELAY_LASTS_MILLIS) {
            lastDelay = sourceTime == 0 ? 0 : Math.max(0, now - sourceTime);
            lastCommit = now;
        }
        behindSince = NEVER;
        writing = false;
        waitingAt = null;
        stalled = false;
    }

    /** A run has failed, so nothing reaches the target until the next one. */
    public synchronized void failed() {
        fallBehind();
        writing = false;
    }

    /** Ends a failure's lag on an idle source, where no commit does that. Returns false while a write is under way. */
    public synchronized boolean recover() {
        behindSince = writing ? behindSince : NEVER;
        return !writing;
    }

    /** Takes a periodic look at the source. One look with log to read proves nothing, but two at one checkpoint do. */
    public synchronized void observed(String checkpoint, boolean sourceHasMore) {
        stalled = sourceHasMore && checkpoint.equals(waitingAt);
        if (!stalled) {
            waitingAt = sourceHasMore ? checkpoint : null;
            waitingSince = epochMillis.getAsLong();
        }
    }

    @GuardedBy("this")
    private void fallBehind() {
        behindSince = epochMillis.getAsLong() - lag().toMillis();
    }
}
