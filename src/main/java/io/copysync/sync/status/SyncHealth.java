package io.copysync.sync.status;

import static java.util.Objects.requireNonNull;

import io.copysync.CopySyncException;
import io.copysync.config.Settings;
import io.copysync.pipeline.Meters;
import io.copysync.state.Heartbeat;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Whether a live sync is connected, what it last failed with, and its last status. Safe for any thread. */
public final class SyncHealth {
    /** After this long without a new failure the last one is over, even if nothing was written since. */
    private static final Duration RECOVERY = Duration.ofSeconds(30);

    /**
     * A failure after which the sync has tried again.
     *
     * @param problem the first line of its {@link FailureText}
     */
    public record LastError(Instant at, String problem) {}

    private final Meters meters;
    private volatile boolean connected;
    private volatile long connectedAt;
    private volatile @Nullable String failure;
    private volatile @Nullable LastError lastError;
    private volatile @Nullable SyncStatus status;

    public SyncHealth(Meters meters) {
        this.meters = meters;
    }

    /** Whether the sync has its connections and its name. */
    public boolean isConnected() {
        return connected;
    }

    /** The failure after which the sync is retrying. */
    public Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    /** It stays after the sync has recovered. */
    public Optional<LastError> lastError() {
        return Optional.ofNullable(lastError);
    }

    /** The status as last read from the servers. */
    public Optional<SyncStatus> status() {
        return Optional.ofNullable(status);
    }

    /** A run has its connections. It may yet fail as the last one did. */
    public synchronized void connected() {
        connectedAt = System.nanoTime();
        connected = true;
    }

    public void committed() {
        failure = null;
    }

    public synchronized void retrying(CopySyncException cause, Settings settings) {
        connected = false;
        lastError = new LastError(
                Instant.now(),
                FailureText.of(cause, settings).lines().findFirst().orElse(""));
        failure = cause.problem();
        meters.retried();
    }

    /** Takes the lock in the target for which the sync keeps asking, if there is one. */
    public Heartbeat heartbeat(@Nullable String lockWait) {
        String retryingAfter =
                failure().flatMap(cause -> lastError()).map(LastError::problem).orElse(null);
        return new Heartbeat(meters.lag().toMillis(), meters.copies(), lockWait != null ? lockWait : retryingAfter);
    }

    public synchronized void observed(SyncStatus now) {
        OptionalLong unread = now.backlog().lagBytes();
        String checkpoint = now.position();
        if (checkpoint != null && unread.isPresent()) {
            meters.lagClock().observed(checkpoint, unread.getAsLong() > 0);
        }
        boolean hasAll = unread.orElse(-1) == 0 && now.copying() == 0;
        boolean settled = connected && System.nanoTime() - connectedAt > RECOVERY.toNanos();
        if (((connected && hasAll) || settled) && meters.lagClock().recover()) {
            failure = null;
        }
        if (settled && unread.isEmpty() && now.copying() == 0) {
            // A source that does not tell its backlog would otherwise lag for as long as it is idle.
            meters.lagClock().caughtUp();
        }
        boolean first = status == null;
        status = now;
        if (first) {
            gauge(Meters.Meter.LAG_BYTES, last -> last.backlog().lagBytes());
            gauge(Meters.Meter.SOURCE_RETAINED_BYTES, last -> last.backlog().retainedBytes());
            gauge(Meters.Meter.DEAD_LETTERS, last -> OptionalLong.of(last.deadLetters()));
            gauge(Meters.Meter.TABLES_PENDING, last -> OptionalLong.of(last.pending()));
            gauge(Meters.Meter.TABLES_COPYING, last -> OptionalLong.of(last.copying()));
        }
    }

    private void gauge(Meters.Meter meter, Function<SyncStatus, OptionalLong> value) {
        meters.gauge(
                meter,
                () -> value.apply(requireNonNull(status)).stream()
                        .asDoubleStream()
                        .findAny()
                        .orElse(Double.NaN));
    }
}
