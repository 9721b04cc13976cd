package io.copysync.sync;

import io.copysync.CopySyncException;
import io.copysync.config.Settings;
import io.copysync.pipeline.LagClock;
import io.copysync.shape.ShapeRules;
import io.copysync.state.Heartbeat;
import io.copysync.state.TableStateStore;
import io.copysync.support.Threads;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.status.FirstBacklog;
import io.copysync.sync.status.Lookout;
import io.copysync.sync.status.SourceLink;
import io.copysync.sync.status.StatusReader;
import io.copysync.sync.status.SyncHealth;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a live sync's status for its meters, and stores its heartbeat for {@code status} in another process. Its
 * connections outlast the sync's runs. Its failures never stop the sync.
 */
final class HeartbeatReporter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HeartbeatReporter.class);
    private static final Duration FIRST_BEAT = Duration.ofSeconds(2);

    private final SyncContext context;
    private final Settings settings;

    private final SyncHealth health;
    private final Duration interval;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;

    // Only the reporter's thread uses this.
    private boolean beating;

    HeartbeatReporter(SyncContext context, Duration interval) {
        this.context = context;
        this.settings = context.settings();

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
        try (Lookout.Share lookout = context.lookout().share();
                SourceLink source = new SourceLink(() -> context.openSource(new ShapeRules(settings)))) {
            StatusReader reader = new StatusReader(lookout, source);
            FirstBacklog firstBacklog = new FirstBacklog(source);
            while (!Threads.opensWithin(closed, beating ? interval : first)) {
                // Until the sync has held its name, the state may be another instance's.
                if (health.isConnected() || health.failure().isPresent()) {
                    beat(lookout, reader, source);
                    LagClock lag = context.meters().lagClock();
                    if (lag.isStarting()
                            && health.status().filter(firstBacklog::isApplied).isPresent()) {
                        lag.caughtUp();
                    }
                }
            }
            if (beating) {
                beating = lookout.use(target -> store(target, null));
            }
        } catch (CopySyncException e) {
            LOG.debug("The heartbeat will expire by itself", e);
        }
    }

    private void beat(Lookout.Share lookout, StatusReader reader, SourceLink source) {
        try {
            Heartbeat beat = health.heartbeat(
                    context.resources().contention().currentWait().orElse(null));
            beating = lookout.use(target ->
                    target.withoutSession(TableStateStore.STORING, connection -> renew(beat, connection, target))
                            || store(target, beat));
            health.observed(reader.read(beat));
        } catch (CopySyncException e) {
            LOG.debug("The sync will meet and report this too", e);
            health.status().ifPresent(last -> health.observed(last.withBacklogFrom(source)));
        }
    }

    /** This fails on a lent connection that is read-only by default, where a session can still write. */
    private static boolean renew(Heartbeat beat, Connection connection, Target target) {
        try {
            return beat.renew(connection, target.state());
        } catch (SQLException e) {
            LOG.debug("Storing the heartbeat in a transaction instead", e);
            return false;
        }
    }

    /** Returns whether there is a heartbeat now. */
    private static boolean store(Target target, @Nullable Heartbeat beat) {
        try (TargetSession session = target.session()) {
            Heartbeat.store(session, beat);
            return beat != null;
        }
    }
}
