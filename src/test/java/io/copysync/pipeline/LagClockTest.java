package io.copysync.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LagClockTest {
    private long now = 1_000_000;
    private final LagClock clock = new LagClock(() -> now);

    @Test
    void theLagIsTheLastBatchsDelayAndGrowsWhileAWriteIsStuck() {
        clock.committed(now - 40);
        assertThat(clock.lag()).hasMillis(40);
        clock.writeStarts();
        now += 60_000;
        assertThat(clock.recover()).isFalse();
        assertThat(clock.lag()).hasMillis(60_040);
        clock.committed(now - 10);
        now += 11_000;
        assertThat(clock.lag()).isZero();
    }

    @Test
    void theLagGrowsWhileTheSourceHasLogAfterACheckpointThatStandsStill() {
        clock.observed("0/10", true);
        now += 5_000;
        clock.observed("0/20", true);
        assertThat(clock.lag()).isZero();
        now += 5_000;
        clock.observed("0/20", true);
        now += 1_000;
        assertThat(clock.lag()).hasSeconds(6);
        clock.observed("0/20", false);
        assertThat(clock.lag()).isZero();
    }

    @Test
    void aSyncLagsFromItsStartUntilItAppliesACommitThatCameLater() {
        long start = now;
        clock.started();
        assertThat(clock.lag()).hasMillis(100);
        now += 3_000;
        clock.committed(0);
        assertThat(clock.lag()).as("after a position without a commit").hasSeconds(3);
        clock.committed(start - 60_000);
        now += 20_000;
        clock.committed(0);
        assertThat(clock.lag()).as("while the next transaction is decoded").hasSeconds(83);
        clock.committed(now - 40);
        assertThat(clock.lag()).hasMillis(40);
    }

    @Test
    void aSyncThatHasMissedNothingStopsLagging() {
        clock.started();
        now += 2_000;
        clock.caughtUp();
        assertThat(clock.lag()).isZero();
    }
}
