package io.copysync.admin;

import io.copysync.config.Settings;
import io.copysync.support.Wait;
import io.copysync.sync.SyncSupervisor;
import io.copysync.sync.status.RunningSync;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a live sync up to date for a command: it waits for a running sync, or else runs one in this process. */
public final class CatchUp {
    private static final Logger LOG = LoggerFactory.getLogger(CatchUp.class);

    private final Settings settings;
    private final Resources resources;
    private volatile SyncSupervisor own;
    private volatile boolean stopping;

    public CatchUp(Settings settings, Resources resources) {
        this.resources = resources;
        this.settings = settings;
        this.own = new SyncSupervisor(settings, resources);
    }

    /**
     * A service that is retrying lets go of its name, so the work may pass between it and this process at any time.
     *
     * @param done tells from the target whether a running sync has done the work
     * @param waiting is logged once, if a running sync has to be waited for
     */
    public void run(Predicate<TargetSession> done, String waiting) {
        while (awaitFreeName(done, waiting) && !own.catchUpUnlessAnotherRuns()) {
            own = new SyncSupervisor(settings, resources);
        }
    }

    /** Makes {@link #run} return early. Any thread may call this. */
    public void stop() {
        stopping = true;
        own.stop();
    }

    /** Returns false if a running sync has done the work meanwhile, or this is stopped. */
    private boolean awaitFreeName(Predicate<TargetSession> done, String waiting) {
        try (Target target = Target.open(settings, resources);
                TargetSession session = target.session()) {
            boolean told = false;
            while (!session.tryTakeName() || RunningSync.beatsWithoutLock(session)) {
                if (stopping || done.test(session)) {
                    return false;
                }
                if (!told) {
                    LOG.info("{}", waiting);
                    told = true;
                }
                Wait.sleep(Duration.ofMillis(200));
            }
        }
        return !stopping;
    }
}
