package io.copysync.verify;

import io.copysync.SettingsException;
import io.copysync.config.AuditKeys;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.copysync.sync.status.SyncHealth;
import io.copysync.target.Resources;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares a running sync's tables with the source, each once per {@code verify.interval}. It has a thread and
 * connections of its own, and its failures never stop the sync.
 */
public final class Audit {
    private static final Logger LOG = LoggerFactory.getLogger(Audit.class);
    private static final Duration STARTING_POLL = Duration.ofMillis(200);

    /** The longest time between two looks for new tables, and the pause after a round that could not compare. */
    private static final Duration LONGEST_SLEEP = Duration.ofMinutes(5);

    private final Settings settings;
    private final Resources resources;
    private final SyncHealth health;
    private final Duration longestSleep;
    private final @Nullable AuditMeters meters;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile @Nullable AuditRound round;

    private Audit(Settings settings, Resources resources, SyncHealth health, Duration interval) {
        MeterRegistry registry = resources.registry();
        this.settings = settings;
        // The audit needs the program's row functions, but its pool must not replace the sync's in the meters.
        this.resources = resources.withRegistry(null);
        this.health = health;
        this.longestSleep = Collections.min(List.of(interval, LONGEST_SLEEP));
        this.meters = registry == null ? null : new AuditMeters(registry, settings.get(Keys.NAME));
    }

    /**
     * Returns the work of running a sync until it is stopped, with an audit beside it if the settings ask for one.
     *
     * @throws SettingsException if the audit's settings cannot be honoured
     */
    public static Runnable around(SyncSupervisor sync, Settings settings, Resources resources) {
        Optional<Duration> interval = settings.find(AuditKeys.INTERVAL);
        if (interval.isEmpty()) {
            if (settings.get(AuditKeys.REPAIR)) {
                throw new SettingsException(
                        "verify.repair repairs what the audit finds, and there is no audit.\nStart one:  --set verify.interval=24h");
            }
            return sync::run;
        }
        if (interval.get().compareTo(Duration.ofSeconds(1)) < 0) {
            throw new SettingsException("verify.interval must be 1s or more, since each comparison pauses the sync.");
        }
        if (settings.find(Keys.SOURCE_URL).isEmpty()) {
            throw new SettingsException("verify.interval needs a PostgreSQL, MySQL or MariaDB source in source.url.");
        }
        return () -> {
            Audit audit = new Audit(settings, resources, sync.health(), interval.get());
            Thread thread = Threads.start("copysync-audit", audit::run);
            try {
                sync.run();
            } finally {
                audit.stop(thread);
            }
        };
    }

    private void run() {
        for (Duration sleep = STARTING_POLL; !Threads.opensWithin(stopped, sleep); ) {
            // Until the sync holds its name, the state may be another instance's.
            sleep = health.isConnected() ? Collections.min(List.of(compareDueTables(), longestSleep)) : STARTING_POLL;
        }
    }

    /** Returns how long to wait before the next round. */
    private Duration compareDueTables() {
        AuditRound next = new AuditRound(settings, resources, meters);
        round = next;
        try {
            return stopped.getCount() == 0 ? longestSleep : next.run().orElse(longestSleep);
        } catch (RuntimeException | OutOfMemoryError e) {
            if (stopped.getCount() > 0) {
                LOG.warn("The audit will try again: {}", e.getMessage());
            }
            return longestSleep;
        }
    }

    /** Does not wait for a source that is still waiting to give a snapshot. */
    private void stop(Thread thread) {
        stopped.countDown();
        AuditRound running = round;
        if (running != null) {
            running.cancel();
        }
        thread.interrupt();
        Threads.endsWithin(thread, Duration.ofSeconds(5));
    }
}
