package io.copysync.source.postgres.pgoutput;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BottleneckGaugeTest {
    private static final long MILLISECOND = 1_000_000;

    @Test
    void denseMessagesThatTheTargetKeepsUpWithBlameTheSourceAtGrowingIntervals() {
        assertThat(secondsOfBlame(200, 0.1, 100)).containsExactly(0L, 30L, 90L);
    }

    @Test
    void aReaderThatWaitsForTheTargetDoesNotBlameTheSource() {
        assertThat(secondsOfBlame(200, 0.8, 100)).isEmpty();
    }

    @Test
    void changesThatOnlyPileUpInBatchesDoNotBlameTheSource() {
        BottleneckGauge gauge = new BottleneckGauge(0, 1);
        for (int i = 0; i < 500_000; i++) {
            gauge.countMessage();
        }
        long filled = 1000 * MILLISECOND;
        assertThat(gauge.sourceIsTheLimit(filled, filled, 2, 0)).isFalse();
        assertThat(gauge.sourceIsTheLimit(filled, 4 * filled, 3, 2)).isFalse();
    }

    @Test
    void aTargetThatKeepsUpInLargeBatchesBlamesTheSource() {
        assertThat(secondsOfBlame(200, 0.1, 2000)).startsWith(2L);
    }

    @Test
    void fewMessagesDoNotBlameTheSource() {
        assertThat(secondsOfBlame(5, 0.1, 100)).isEmpty();
    }

    /** Plays 100 seconds with one commit a millisecond, which the target acknowledges so many commits later. */
    private static List<Long> secondsOfBlame(int messagesPerCommit, double shareHandingOver, int targetBehind) {
        BottleneckGauge gauge = new BottleneckGauge(0, 0);
        List<Long> seconds = new ArrayList<>();
        for (long commit = 1; commit <= 100_000; commit++) {
            for (int i = 0; i < messagesPerCommit; i++) {
                gauge.countMessage();
            }
            long end = commit * MILLISECOND;
            long start = end - (long) (shareHandingOver * MILLISECOND);
            if (gauge.sourceIsTheLimit(start, end, commit, commit - targetBehind)) {
                seconds.add(commit / 1000);
            }
        }
        return seconds;
    }
}
