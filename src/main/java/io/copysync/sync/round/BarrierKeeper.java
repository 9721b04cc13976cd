package io.copysync.sync.round;

import io.copysync.state.VerifyBarrier;
import io.copysync.support.Wait;
import io.copysync.sync.context.SyncSignals;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the sync's moves of a {@link VerifyBarrier}, between two streams. */
public final class BarrierKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(BarrierKeeper.class);
    private static final Duration POLL = Duration.ofMillis(20);

    private final VerifyBarrier barrier;
    private final SyncSignals signals;

    public BarrierKeeper(VerifyBarrier barrier, SyncSignals signals) {
        this.barrier = barrier;
        this.signals = signals;
    }

    /** Ends any request. While tables are being copied, the target is no single state of the source. */
    public void cancelRequest() {
        barrier.turn().ifPresent(barrier::end);
    }

    /**
     * Answers {@code verify} until it has gone, or has bound the stream to a position that is yet to be reached.
     *
     * @param reached the position at which the last stream stopped for {@code verify}, if it did
     * @return the position that the next stream must not pass
     */
    public Optional<String> serve(@Nullable String reached) {
        for (Optional<VerifyBarrier.Turn> next = barrier.turn(); next.isPresent(); next = barrier.turn()) {
            VerifyBarrier.Turn turn = next.get();
            if (signals.stopping()) {
                barrier.end(turn);
            } else if (turn.stage() == VerifyBarrier.Stage.ASKED) {
                barrier.move(turn, turn.at(VerifyBarrier.Stage.HELD, ""));
            } else if (turn.stage() != VerifyBarrier.Stage.BOUND) {
                holdStill(turn);
            } else if (turn.position().equals(reached)) {
                barrier.move(turn, turn.at(VerifyBarrier.Stage.REACHED, turn.position()));
            } else {
                return Optional.of(turn.position());
            }
        }
        return Optional.empty();
    }

    private void holdStill(VerifyBarrier.Turn turn) {
        Duration limit = Duration.ofMillis(turn.pauseMillis());
        if (!Wait.atMost(
                limit, POLL, () -> signals.stopping() || !barrier.turn().equals(Optional.of(turn)))) {
            LOG.warn("verify did not take its snapshot within {} ms. Going on without it.", turn.pauseMillis());
            barrier.end(turn);
        }
    }
}
