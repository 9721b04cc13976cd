package io.copysync.sync.round;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.source.Cascade;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.StreamPlan;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Passes on the transactions up to a position, and ends the stream at the first one after it. */
final class StopAtPosition implements Intake {
    private final Intake intake;
    private final Predicate<String> isBeyond;
    private volatile boolean passed;

    private StopAtPosition(Intake intake, Predicate<String> isBeyond) {
        this.intake = intake;
        this.isBeyond = isBeyond;
    }

    /** Streams exactly to the plan's goal. It has caught up once every commit up to there has been passed on. */
    static Ending stream(LiveSource source, StreamPlan plan, Intake intake) {
        String goal = requireNonNull(plan.goal());
        StopAtPosition stopping = new StopAtPosition(intake, position -> source.compare(position, goal) > 0);
        Ending ending = source.stream(plan, stopping);
        return stopping.passed && ending instanceof Ending.Stopped ? new Ending.CaughtUp() : ending;
    }

    /** A commit beyond the goal is held back, so the pipeline discards the changes of its transaction. */
    @Override
    public void commit(Position position) {
        if (passed || isBeyond.test(position.offset())) {
            passed = true;
        } else {
            intake.commit(position);
        }
    }

    @Override
    public boolean stopping() {
        return passed || intake.stopping();
    }

    @Override
    public void change(Change change) {
        intake.change(change);
    }

    @Override
    public boolean cascade(Cascade cascade) {
        return intake.cascade(cascade);
    }

    @Override
    public void remember(String key, @Nullable String note) {
        intake.remember(key, note);
    }

    @Override
    public void committedAt(long epochMillis) {
        intake.committedAt(epochMillis);
    }

    @Override
    public void whileBlocked(Runnable keepAlive) {
        intake.whileBlocked(keepAlive);
    }
}
