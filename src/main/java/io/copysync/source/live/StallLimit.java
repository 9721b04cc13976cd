package io.copysync.source.live;

import java.time.Duration;

/**
 * How long the snapshots of one source may stay open while nothing is read from them. A target that is stalled looks just
 * like one that works for long between two reads. So that such work still ends, a snapshot that was missed after it had
 * been given up doubles the time for the next one.
 */
public final class StallLimit {
    private final Duration usual;
    private volatile Duration next;

    public StallLimit() {
        this(Duration.ofMinutes(5));
    }

    /** Tests pass a shorter time. */
    public StallLimit(Duration usual) {
        this.usual = usual;
        this.next = usual;
    }

    /** Returns the limit for a new snapshot. The one after it has the usual limit, unless this one proves too short. */
    Duration take() {
        Duration limit = next;
        next = usual;
        return limit;
    }

    void wasTooShort(Duration limit) {
        next = limit.multipliedBy(2);
    }
}
