package io.copysync.target.wiring;

import io.copysync.merge.ApplyMode;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BisectingApplier;
import io.copysync.target.deadletter.apply.DeadLetteringApplier;
import io.copysync.target.tables.TargetTables;

/** Chooses how a session applies changes. Only a sync that may have dead letters gets an applier that knows of them. */
public final class Appliers {
    private Appliers() {}

    public static BisectingApplier of(TargetSession session, TargetTables tables, ApplyMode mode) {
        return DeadLetteringApplier.isNeeded(session)
                ? new DeadLetteringApplier(session, tables, mode)
                : new BisectingApplier(session, tables, mode);
    }
}
