package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.source.live.LogGap;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Tells when the checkpoint has passed the log that the source had at the first look. No commit's time shows that if the
 * synced tables are idle, and other databases may keep the backlog from ever being empty. Not thread-safe.
 */
public final class FirstBacklog {
    private final SourceLink source;
    private @Nullable String firstCheckpoint;
    private long firstBytes;

    public FirstBacklog(SourceLink source) {
        this.source = source;
    }

    public boolean isApplied(SyncStatus now) {
        String checkpoint = now.position();
        OptionalLong unread = now.backlog().lagBytes();
        if (checkpoint == null || unread.isEmpty() || now.copying() > 0) {
            return false;
        }
        if (firstCheckpoint == null) {
            firstCheckpoint = checkpoint;
            firstBytes = unread.getAsLong();
        }
        return unread.getAsLong() == 0 || bytesBetween(firstCheckpoint, checkpoint) >= firstBytes;
    }

    /** Log that is written between the two questions makes the result too small, and never too large. */
    private long bytesBetween(String from, String to) {
        try {
            return source.ask(
                    null,
                    live -> live.backlog(from).lagBytes().orElse(0)
                            - live.backlog(to).lagBytes().orElse(0));
        } catch (CopySyncException | LogGap e) {
            return 0;
        }
    }
}
