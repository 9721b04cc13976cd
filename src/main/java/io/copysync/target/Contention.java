package io.copysync.target;

import io.copysync.event.TableName;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Where a sync and the target's other users are in each other's way. It outlives each run, and any thread may call it. */
public final class Contention {
    private final Map<ExclusiveLocks, String> waits = new ConcurrentHashMap<>();
    private final Set<TableName> inDemand = ConcurrentHashMap.newKeySet();

    /** Describes a lock that the sync is waiting for, with the sessions that hold it. */
    public Optional<String> currentWait() {
        return waits.values().stream().findFirst();
    }

    /** Whether a reader has had to wait for a load of this table, which should therefore not lock it again. */
    public boolean isInDemand(TableName table) {
        return inDemand.contains(table);
    }

    void demanded(TableName table) {
        inDemand.add(table);
    }

    void waits(ExclusiveLocks waiter, String description) {
        waits.put(waiter, description);
    }

    void waitEnded(ExclusiveLocks waiter) {
        waits.remove(waiter);
    }
}
