package io.copysync.pipeline.overlap;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
    private static final long MILLISECOND = 1_000_000;

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 2", "4, 4", "64, 8"})
    void writersAreAddedWhileTheTargetHasCoresForThem(int cores, int expected) {
        Pace pace = new Pace(8, true);
        for (int batch = 0; batch < 20; batch++) {
            int writers = pace.writers();
            pace.committed(1000, 1, writers, 10 * MILLISECOND * Math.max(1, writers / cores), MILLISECOND);
        }
        assertThat(pace.writers()).isEqualTo(expected);
    }

    @Test
    void slowRowsGetSmallerBatchesUnlessTablesOrCommitsTakeTheTime() {
        Pace pace = new Pace(8, false);
        pace.committed(30_000, 1, 8, 3000 * MILLISECOND, MILLISECOND);
        assertThat(pace.rows()).isEqualTo(2500);
        pace.committed(30_000, 300, 8, 3000 * MILLISECOND, MILLISECOND);
        assertThat(pace.rows()).isGreaterThanOrEqualTo(30_000);
        pace.committed(30_000, 1, 8, 3000 * MILLISECOND, 150 * MILLISECOND);
        assertThat(pace.rows()).isEqualTo(30_000);
    }

    @Test
    void batchesThatKeepGivingWayRunAloneForLonger() {
        Pace pace = new Pace(8, true);
        for (int expected : new int[] {1, 2, 4}) {
            pace.gaveWay();
            int solo = 0;
            while (pace.takeSoloTurn()) {
                solo++;
            }
            assertThat(solo).isEqualTo(expected);
        }
    }
}
