package io.copysync.support;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.TransientException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WaitTest {
    private static final Duration LONG = Duration.ofMinutes(1);
    private static final Backoff BACKOFF = new Backoff(ofMillis(1), ofMillis(5));

    private final AtomicInteger calls = new AtomicInteger();

    @Test
    void aWaitTellsWhetherItsConditionHeldInTime() {
        assertThat(Wait.atMost(LONG, ofMillis(1), () -> calls.incrementAndGet() == 3))
                .isTrue();
        assertThat(Wait.atMost(ofMillis(-1), LONG, () -> true)).isTrue();
        assertThat(Wait.atMost(ofMillis(5), ofMillis(1), () -> false)).isFalse();
    }

    @Test
    void anInterruptEndsAWaitAndIsKept() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> Wait.until(LONG, () -> false)).isInstanceOf(TransientException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void pausesDoubleUpToTheLongest() {
        assertThat(Stream.of(1, 2, 3, 4, 1000).map(BACKOFF::after))
                .containsExactly(ofMillis(1), ofMillis(2), ofMillis(4), ofMillis(5), ofMillis(5));
    }

    @Test
    void anAttemptIsRepeatedOnlyWhileItsErrorMayPassAndPatienceLasts() throws SQLException {
        assertThat(BACKOFF.retry(LONG, e -> true, () -> failUntil(3))).isEqualTo(3);
        assertThatThrownBy(() -> BACKOFF.retry(LONG, e -> false, () -> failUntil(5)))
                .hasMessage("call 4");
        assertThatThrownBy(() -> BACKOFF.retry(ofMillis(5), e -> true, () -> failUntil(1000)))
                .isInstanceOf(SQLException.class);
    }

    private int failUntil(int call) throws SQLException {
        if (calls.incrementAndGet() < call) {
            throw new SQLException("call " + calls);
        }
        return calls.get();
    }
}
