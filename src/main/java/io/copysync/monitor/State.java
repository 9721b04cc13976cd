package io.copysync.monitor;

import io.copysync.pipeline.Meters;
import io.copysync.pipeline.Status;
import io.copysync.pipeline.Tracked;
import java.util.Optional;

/** What a sync is doing, in one word. It is ready only while it is streaming. */
enum State {
    STARTING,
    COPYING,
    STREAMING,
    RETRYING;

    static State of(Meters meters) {
        Optional<Status> status = meters.status();
        if (meters.failure().isPresent()) {
            return RETRYING;
        }
        if (!meters.isConnected() || status.isEmpty()) {
            return STARTING;
        }
        return status.get().count(Tracked.Phase.COPYING) > 0 ? COPYING : STREAMING;
    }
}
