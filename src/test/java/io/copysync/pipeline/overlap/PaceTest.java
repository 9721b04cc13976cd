package io.copysync.pipeline.overlap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
    private static final long MILLISECOND = 1_000_000;

    /** Enough later batches to keep every writer busy. */
    private static final int MANY = 10;

    @ParameterizedTest
    @CsvSource({"1, 1", "2, 2", "4, 4", "64, 8"})
    void writersAreAddedWhileTheTargetHasCoresForThem(int cores, int expected) {
        Pace pace = new Pace(8, true);
        assertThat(usualWriters(pace, cores)).isEqualTo(expected);
    }

    @Test
    void aTargetThatKeepsUpWithTheSourceGetsOneWriter() {
        Pace pace = new Pace(8, true);
        for (int batch = 0; batch < 20; batch++) {
            pace.committed(1000, 1, 1, batch % 2, 900 * MILLISECOND, MILLISECOND);
        }
        assertThat(pace.writers()).isEqualTo(1);
    }

    @Test
    void quickBatchesGetASecondWriterOnceTheyHaveQueuedForAWhile() {
        Pace pace = new Pace(8, true);
        pace.committed(100_000, 1, 1, MANY, 150 * MILLISECOND, MILLISECOND);
        pace.committed(100_000, 1, 1, 0, 150 * MILLISECOND, MILLISECOND);
        pace.committed(100_000, 1, 1, MANY, 150 * MILLISECOND, MILLISECOND);
        assertThat(pace.writers()).isEqualTo(1);

        pace.committed(100_000, 1, 1, MANY, 150 * MILLISECOND, MILLISECOND);

        assertThat(pace.writers()).isEqualTo(2);
    }

    @Test
    void aSlowFirstBatchDoesNotMakeWritersWithoutCoresLookUseful() {
        Pace pace = new Pace(8, true);
        pace.committed(1000, 1, 1, MANY, 900 * MILLISECOND, MILLISECOND);
        assertThat(usualWriters(pace, 2)).isEqualTo(2);
    }

    @Test
    void writersAreGivenUpWhenTheTargetGetsBusy() {
        Pace pace = new Pace(8, true);
        assertThat(usualWriters(pace, 64)).isEqualTo(8);
        assertThat(usualWriters(pace, 1)).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"1200, 1", "950, 1", "800, 2"})
    void aSecondWriterStaysIfBothDoClearlyMoreThanOne(long millis, int expected) {
        Pace pace = new Pace(2, true);
        pace.committed(1000, 1, 1, MANY, 500 * MILLISECOND, MILLISECOND);
        assertThat(pace.writers()).isEqualTo(2);

        pace.committed(1000, 1, 2, MANY, millis * MILLISECOND, MILLISECOND);
        pace.committed(1000, 1, 2, MANY, millis * MILLISECOND, MILLISECOND);

        assertThat(pace.writers()).isEqualTo(expected);
    }

    /** The median over many batches, on a target whose writers share these cores. */
    private static int usualWriters(Pace pace, int cores) {
        int[] used = new int[5000];
        for (int batch = 0; batch < used.length; batch++) {
            used[batch] = pace.writers();
            pace.committed(
                    1000, 1, used[batch], MANY, 500 * MILLISECOND * Math.max(1, used[batch] / cores), MILLISECOND);
        }
        Arrays.sort(used);
        return used[used.length / 2];
    }

    @Test
    void slowRowsGetSmallerBatchesUnlessTablesOrCommitsTakeTheTime() {
        assertThat(rowsPerBatch(0, 1, 1)).containsOnly(15_000);
        assertThat(rowsPerBatch(0, 300, 1)).containsOnly(60_000);
        assertThat(rowsPerBatch(0, 1, 300)).containsOnly(30_000);
    }

    @Test
    void batchesGrowWhereEachTakesLongWhateverItsSize() {
        int[] sizes = rowsPerBatch(5000, 1, 1);
        // At 50,000 rows, a batch's rows take as long as its fixed part.
        assertThat(Arrays.stream(sizes).average().orElseThrow()).isGreaterThan(50_000);
    }

    /** The sizes that batches settle on, where ten rows take a millisecond. */
    private static int[] rowsPerBatch(long fixedMillis, int tables, long commitMillis) {
        Pace pace = new Pace(1, false);
        int[] sizes = new int[60];
        for (int batch = 0; batch < sizes.length; batch++) {
            sizes[batch] = pace.rows();
            long nanos = fixedMillis * MILLISECOND + sizes[batch] * MILLISECOND / 10;
            pace.committed(sizes[batch], tables, 1, 0, nanos, commitMillis * MILLISECOND);
        }
        return Arrays.copyOfRange(sizes, 20, sizes.length);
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
