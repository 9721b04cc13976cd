package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.state.Heartbeat;
import io.copysync.state.StateDigest;
import io.copysync.state.TableStateStore;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import org.jspecify.annotations.Nullable;

/** A running sync's view of its own status. While only the checkpoint changes, it costs one statement. Not thread-safe. */
public final class StatusReader {
    private record Reading(StateDigest digest, StoredStatus stored) {}

    private final Lookout.Share lookout;
    private final SourceLink source;
    private @Nullable Reading last;

    public StatusReader(Lookout.Share lookout, SourceLink source) {
        this.lookout = lookout;
        this.source = source;
    }

    /** Throws {@link CopySyncException} if the target cannot be read. A source that cannot only leaves its figures out. */
    public SyncStatus read(Heartbeat beat) {
        Reading now = lookout.use(this::readTarget);
        last = now;
        return now.stored().at(now.digest().checkpoint(), true, beat, source);
    }

    /** The digest comes first, so that a change between the two reads shows in the next one. */
    private Reading readTarget(Target target) {
        StateDigest digest = target.withoutSession(
                TableStateStore.READING, connection -> StateDigest.read(connection, target.state()));
        if (last != null && last.digest().hash() == digest.hash()) {
            return new Reading(digest, last.stored());
        }
        try (TargetSession session = target.session()) {
            return new Reading(digest, StoredStatus.read(session));
        }
    }
}
