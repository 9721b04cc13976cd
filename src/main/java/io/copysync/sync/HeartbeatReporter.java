package io.copysync.sync;

import io.copysync.CopySyncException;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.shape.ShapeRules;
import io.copysync.state.Heartbeat;
import io.copysync.support.Threads;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.status.SourceLink;
import io.copysync.sync.status.SyncHealth;
import io.copysync.sync.status.SyncStatus;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a live sync's status for its meters, and stores its heartbeat for {@code status} in another process. It has
 * connections of its own, which outlast the sync's runs. Its failures never stop the sync.
 */
final class HeartbeatReporter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HeartbeatReporter.class);
    private static final Duration FIRST_BEAT = Duration.ofSeconds(2);

    private final SyncContext context;
    private final Settings settings;
    private final Resources resources;
    private final SyncHealth health;
    private final Duration interval;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;

    // Only the reporter's thread uses these.
    private @Nullable Target target;
    private boolean beating;

    HeartbeatReporter(SyncContext context, Duration interval) {
        this.context = context;
        this.settings = context.settings();
        this.resources = context.resources().withRegistry(null);
        this.health = context.health();
        this.interval = interval;
        this.thread = Threads.start("copysync-heartbeat", this::report);
    }

    /** Does not wait for a server that has gone silent. */
    @Override
    public void close() {
        closed.countDown();
        Threads.endsWithin(thread, Duration.ofSeconds(2));
    }

    private void report() {
        Duration first = Collections.min(List.of(FIRST_BEAT, interval));
        try (SourceLink source = new SourceLink(() -> context.openSource(new ShapeRules(settings)))) {
            while (!Threads.opensWithin(closed, beating ? interval : first)) {
                // Until the sync has held its name, the state may be another instance's.
                if (health.isConnected() || health.failure().isPresent()) {
                    beat(source);
                }
            }
            if (beating && target != null) {
                try (TargetSession session = target.session()) {
                    Heartbeat.store(session, null);
                } catch (CopySyncException e) {
                    LOG.debug("The heartbeat will expire by itself", e);
                }
            }
        } finally {
            Connections.discard(target);
        }
    }

    private void beat(SourceLink source) {
        try {
            target = target == null ? Target.open(settings, resources) : target;
            try (TargetSession session = target.session()) {

                Heartbeat beat =
                        health.heartbeat(resources.contention().currentWait().orElse(null));
                Heartbeat.store(session, beat);
                beating = true;
                health.observed(SyncStatus.read(session, source, true, beat));
            }
        } catch (CopySyncException e) {
            LOG.debug("The sync will meet and report this too", e);
            health.status().ifPresent(last -> health.observed(last.withBacklogFrom(source)));
        }
    }
}
