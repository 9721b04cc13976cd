package io.copysync.sync.status;

import io.copysync.state.Heartbeat;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;

/** Tells another process whether a sync is running, from the lock on its name and from its heartbeat. */
public final class RunningSync {
    private RunningSync() {}

    /** Whether a sync holds the name, or says that it is retrying. The target must have its state. */
    static boolean isRunning(TargetSession session) {
        boolean lockTells = session.dialect().has(Dialect.Trait.ADVISORY_LOCKS);
        return isNameTaken(session)
                || Heartbeat.read(session)
                        .filter(last -> !lockTells || last.failure() != null)
                        .isPresent();
    }

    /** This is also true for a sync that has just lost its connection, and so for a few seconds after one is killed. */
    public static boolean mayBeRunning(TargetSession session) {
        return isNameTaken(session) || Heartbeat.read(session).isPresent();
    }

    /** On an engine without advisory locks, where any process gets the name, whether a sync's heartbeat is fresh. */
    public static boolean beatsWithoutLock(TargetSession session) {
        return !session.dialect().has(Dialect.Trait.ADVISORY_LOCKS)
                && Heartbeat.read(session).isPresent();
    }

    private static boolean isNameTaken(TargetSession session) {
        try (TargetSession other = session.target().session()) {
            return !other.tryTakeName();
        }
    }
}
