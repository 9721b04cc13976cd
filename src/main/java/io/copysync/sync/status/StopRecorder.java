package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.state.LastStop;
import io.copysync.state.TableStateStore;
import io.copysync.support.Threads;
import io.copysync.support.Wait;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores why a sync has ended, for {@code status}. */
public final class StopRecorder {
    private static final Logger LOG = LoggerFactory.getLogger(StopRecorder.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** The server may need a moment to free the name of a connection that the failure has broken. */
    private static final Duration NAME_WAIT = Duration.ofSeconds(1);

    private StopRecorder() {}

    /**
     * Stores nothing if a restart may help, if the sync has no state yet, or if another instance is running. It never
     * fails, and does not wait long for the target.
     */
    public static void record(Settings settings, Resources resources, RuntimeException failure) {
        if (failure instanceof TransientException) {
            return;
        }
        LastStop stop = new LastStop(
                Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(), FailureText.of(failure, settings));
        Threads.endsWithin(Threads.start("copysync-stop", () -> store(settings, resources, stop)), PATIENCE);
    }

    private static void store(Settings settings, Resources resources, LastStop stop) {
        try (Target target = Target.open(settings, resources.withRegistry(null));
                TargetSession session = target.session()) {
            if (session.call(TableStateStore.READING, new TableStateStore(session)::exists)
                    && Wait.atMost(NAME_WAIT, Duration.ofMillis(50), session::tryTakeName)
                    && !RunningSync.beatsWithoutLock(session)) {
                session.run(TableStateStore.STORING, () -> stop.store(session));
            }
        } catch (CopySyncException e) {
            LOG.debug("status will not know why the sync has stopped", e);
        }
    }
}
