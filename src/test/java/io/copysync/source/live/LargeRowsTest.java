package io.copysync.source.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.event.TableName;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LargeRowsTest {
    private static final TableName TABLE = new TableName("public", "t");

    @Test
    void aLargeRowGivesUpBehindOneThatStandsStillAndASmallOneNeverWaits() {
        LargeRows rows = new LargeRows(100, Duration.ofMillis(20));
        rows.expect(TABLE, 101);
        CompletableFuture.runAsync(() -> rows.expect(TABLE, 100)).join();
        assertThatThrownBy(CompletableFuture.runAsync(() -> rows.expect(TABLE, 101))::join)
                .hasCauseInstanceOf(Snapshot.Postponed.class);
        rows.expect(TABLE, 1);
        assertThat(CompletableFuture.runAsync(() -> rows.expect(TABLE, 101))).succeedsWithin(Duration.ofMinutes(1));
    }
}
