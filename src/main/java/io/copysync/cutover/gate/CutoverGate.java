package io.copysync.cutover.gate;

import io.copysync.event.Finding;
import io.copysync.hook.RunHook;
import io.copysync.hook.SyncEnded;
import io.copysync.support.Wait;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.slf4j.LoggerFactory;

/** Keeps a run from working while a cutover is under way, and for good once one has succeeded. */
public final class CutoverGate implements RunHook {
    private static final Duration POLL = Duration.ofMillis(50);

    private final CutoverState state;
    private final BooleanSupplier stopping;
    private final boolean givesWay;

    private CutoverGate(Scope scope, boolean givesWay) {
        this.state = new CutoverState(scope.session());
        this.stopping = scope.stopping();
        this.givesWay = givesWay;
    }

    public static CutoverGate forService(Scope scope) {
        return new CutoverGate(scope, true);
    }

    /** The runs that a cutover drives itself do not wait for it. */
    public static CutoverGate forCutover(Scope scope) {
        return new CutoverGate(scope, false);
    }

    @Override
    public void connected() {
        Wait.Condition<RuntimeException> mayGoOn = () -> stopping.getAsBoolean() || !endsRun();
        if (!mayGoOn.holds()) {
            LoggerFactory.getLogger(CutoverGate.class).info("Stepping aside for a cutover");
            Wait.until(POLL, mayGoOn);
        }
        refuseIfCutOver();
    }

    /** A cutover may have come and gone while the run waited for its name. */
    @Override
    public List<Finding> admit() {
        refuseIfCutOver();
        return List.of();
    }

    @Override
    public List<String> wakeConditions() {
        return givesWay ? state.underWayCondition().stream().toList() : List.of();
    }

    @Override
    public boolean endsRun() {
        return givesWay && state.isUnderWay();
    }

    private void refuseIfCutOver() {
        state.end().ifPresent(end -> {
            throw new SyncEnded(end);
        });
    }
}
