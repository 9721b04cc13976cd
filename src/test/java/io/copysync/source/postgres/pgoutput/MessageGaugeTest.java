package io.copysync.source.postgres.pgoutput;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MessageGaugeTest {
    @Test
    void smallMessagesFavorSqlAtIntervalsThatGrowToALimit() {
        assertThat(secondsInFavor(5000, 150)).containsExactly(0L, 30L, 90L, 210L, 450L, 930L, 1410L, 1890L);
    }

    @Test
    void largeMessagesStayOnTheStream() {
        assertThat(secondsInFavor(5000, 1500)).isEmpty();
    }

    @Test
    void aFewMessagesTellNothing() {
        assertThat(secondsInFavor(2, 150)).isEmpty();
    }

    /** Plays 2,000 seconds with one commit each. */
    private static List<Long> secondsInFavor(int messagesPerCommit, int size) {
        MessageGauge gauge = new MessageGauge(0);
        return LongStream.range(0, 2000)
                .filter(second -> {
                    IntStream.range(0, messagesPerCommit).forEach(message -> gauge.count(size));
                    return gauge.favorsSql(() -> TimeUnit.SECONDS.toNanos(second));
                })
                .boxed()
                .toList();
    }
}
