package io.copysync.monitor;

import io.copysync.sync.status.SyncHealth;
import io.copysync.sync.status.SyncStatus;
import java.util.Optional;

/** What a sync is doing, in one word. It is ready only while it is streaming. */
enum State {
    STARTING,
    COPYING,
    STREAMING,
    RETRYING;

    static State of(SyncHealth health) {
        Optional<SyncStatus> status = health.status();
        if (health.failure().isPresent()) {
            return RETRYING;
        }
        if (!health.isConnected() || status.isEmpty()) {
            return STARTING;
        }
        return status.get().copying() > 0 ? COPYING : STREAMING;
    }
}
