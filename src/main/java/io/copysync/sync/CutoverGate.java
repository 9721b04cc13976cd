package io.copysync.sync;

import io.copysync.migrate.CutoverState;
import io.copysync.support.Wait;
import io.copysync.sync.context.SyncSignals;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Keeps a run from working while a cutover is under way, and for good once one has succeeded. */
enum CutoverGate {
    FOR_SERVICE,
    /** The runs that a cutover drives itself do not wait for it. */
    FOR_CUTOVER;

    private static final Duration POLL = Duration.ofMillis(50);

    boolean isShut(TargetSession session) {
        return this == FOR_SERVICE && new CutoverState(session).isUnderWay();
    }

    /** {@link #isShut} as SQL, for the request watch. */
    List<String> conditions(TargetSession session) {
        return this == FOR_SERVICE
                ? new CutoverState(session).underWayCondition().stream().toList()
                : List.of();
    }

    /** Waits for a cutover that is under way, and throws {@link SyncWasCutOver} if one has succeeded. */
    void pass(TargetSession session, SyncSignals signals) {
        Wait.Condition<RuntimeException> mayGoOn = () -> signals.stopping() || !isShut(session);
        if (!mayGoOn.holds()) {
            LoggerFactory.getLogger(CutoverGate.class).info("Stepping aside for a cutover");
            Wait.until(POLL, mayGoOn);
        }
        refuseIfCutOver(session);
    }

    void refuseIfCutOver(TargetSession session) {
        new CutoverState(session).refusal().ifPresent(refusal -> {
            throw new SyncWasCutOver(refusal.toString());
        });
    }
}
