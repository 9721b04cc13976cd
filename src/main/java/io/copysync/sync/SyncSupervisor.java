package io.copysync.sync;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.hook.SyncEnded;
import io.copysync.pipeline.Meters;
import io.copysync.postgres.Connections;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.wiring.LiveSources;
import io.copysync.support.Threads;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.context.SyncSignals;
import io.copysync.sync.context.Warnings;
import io.copysync.sync.status.Lookout;
import io.copysync.sync.status.StopRecorder;
import io.copysync.sync.status.SyncHealth;
import io.copysync.sync.wiring.RunHooks;
import io.copysync.target.Resources;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A live sync, from its start to its stop. It starts a new run after every fault that a retry can cure. It runs once. */
public final class SyncSupervisor {
    private static final Logger LOG = LoggerFactory.getLogger(SyncSupervisor.class);

    private final SyncContext context;
    private final SyncTimeouts timeouts;
    private final SyncSignals signals = new SyncSignals();
    private volatile @Nullable RuntimeException ended;

    /** The last run's, or one that needs no run. It stays while no run can start, as when the target is down. */
    private @Nullable AutoCloseable guard;

    public SyncSupervisor(Settings settings, Resources resources) {
        this(settings, resources, SyncTimeouts.DEFAULT);
    }

    public SyncSupervisor(Settings settings, Resources resources, SyncTimeouts timeouts) {
        this(settings, resources, timeouts, null);
    }

    /** A sync of the source that {@code ownSource} opens, or of the one that the settings name if that is null. */
    public SyncSupervisor(
            Settings settings,
            Resources resources,
            SyncTimeouts timeouts,
            @Nullable Function<ShapeRules, LiveSource> ownSource) {
        Meters meters = new Meters(settings, resources.registry());
        this.context = new SyncContext(
                settings,
                resources,
                meters,
                new SyncHealth(meters),
                signals,
                new Warnings(),
                new Lookout(settings, resources),
                ownSource);
        meters.lagClock().started();
        this.timeouts = timeouts;
        if (ownSource == null && !LiveSources.isOtherConnector(settings)) {
            // Refuses a missing URL before any thread starts.
            settings.get(Keys.SOURCE_URL);
        }
    }

    public Meters meters() {
        return context.meters();
    }

    public SyncHealth health() {
        return context.health();
    }

    /** Syncs on the calling thread until {@link #stop}. Whatever ends it, every waiter is told. */
    @SuppressWarnings("try") // The reporters work by themselves until they are closed.
    public void run() {
        RuntimeException cause = new TransientException("The sync was stopped before it had caught up.");
        try (HeartbeatReporter heartbeat = new HeartbeatReporter(context, timeouts.heartbeat());
                SummaryLog summary = new SummaryLog(context)) {
            runWithRetries();
        } catch (RuntimeException | Error e) {
            cause = Threads.failure("The sync", e);
            throw cause;
        } finally {
            Connections.discard(guard);
            StopRecorder.record(context.settings(), context.resources(), cause);
            ended = cause;
            signals.takeNewWaiters();
            signals.fail(cause);
        }
    }

    /** Syncs until all that the source has committed by now is in the target, or until {@link #stop}. */
    public void runUntilCaughtUp() {
        CompletableFuture<Void> caughtUp = signals.askLastCatchUp();
        run();
        if (caughtUp.handle((done, failure) -> failure == null ? null : failure.getCause())
                        .join()
                instanceof NeedsAttentionException pending) {
            StopRecorder.record(context.settings(), context.resources(), pending);
            throw pending;
        }
    }

    /** Like {@link #runUntilCaughtUp}, but returns false as soon as it finds that another sync has the name. */
    public boolean catchUpUnlessAnotherRuns() {
        signals.yieldName();
        runUntilCaughtUp();
        return !signals.hasYielded();
    }

    /** Waits for {@link #catchUp}, and throws its failure. */
    public void awaitCatchUp() {
        try {
            catchUp().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Completes when all that the source has committed by now is in the target, or with the reason why it will not. */
    public CompletableFuture<Void> catchUp() {
        CompletableFuture<Void> caughtUp = signals.askCatchUp();
        RuntimeException cause = ended;
        if (cause != null) {
            caughtUp.completeExceptionally(cause);
        }
        return caughtUp;
    }

    /** Makes the sync finish its batch and return. Any thread may call this. */
    public void stop() {
        signals.stop();
    }

    private void runWithRetries() {
        RetryPolicy retries = new RetryPolicy(timeouts, System::nanoTime);
        if (context.ownSource() == null) {
            guard = LiveSources.guardBeforeFirstRun(context.settings());
        }
        while (!signals.stopping()) {
            try (Run run = LiveSources.isOtherConnector(context.settings())
                    ? new ConnectorRun(context)
                    : new SyncRun(context, RunHooks::of)) {
                AutoCloseable next = run.takeGuard();
                Connections.discard(guard);
                guard = next;
                retries.connected();
                context.health().connected();
                run.run();
            } catch (SyncEnded e) {
                if (!retries.hasConnected()) {
                    throw e.asRefusal();
                }
                LOG.info("{}", e.news());
                return;
            } catch (TransientException e) {
                if (!signals.stopping()) {
                    pauseAfter(e, retries);
                }
            }
        }
    }

    private void pauseAfter(TransientException failure, RetryPolicy retries) {
        if (signals.takeProgress()) {
            retries.progressed();
        }
        Duration pause = retries.pauseAfter(failure, !signals.isLastCatchUp());
        if (retries.hasConnected()) {
            LOG.warn("{} Trying again in {} ms.", failure.problem(), pause.toMillis());
            context.health().retrying(failure, context.settings());
        }
        signals.pause(pause);
    }
}
