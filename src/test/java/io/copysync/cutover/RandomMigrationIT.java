package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An application changes its schema at random while it is synced. */
class RandomMigrationIT {
    private static final Logger LOG = LoggerFactory.getLogger(RandomMigrationIT.class);
    private static final int ROUNDS = Integer.getInteger("copysync.test.rounds", 4);

    /** Odd seeds change the source under a running sync, and even ones between its runs. */
    @ParameterizedTest
    @MethodSource("io.copysync.cutover.RandomDdl#seeds")
    void bothDumpsAreEqualAfterTheCutover(long seed) throws SQLException {
        try (SyncPair pair = Dumps.pair()) {
            LOG.info("Seed {}", seed);
            RandomDdl application = new RandomDdl(pair.source, seed);
            pair.syncAndAssertEqual(RandomDdl.START);
            if (seed % 2 == 1) {
                pair.start();
            }
            for (int round = 1; round <= ROUNDS; round++) {
                application.round();
                if (round < ROUNDS) {
                    pair.settle();
                }
            }
            Dumps.assertCutsOver(pair);
            String counters = "SELECT schemaname, sequencename, last_value FROM pg_sequences ORDER BY 1, 2";
            assertThat(pair.target.rows(counters)).isEqualTo(pair.source.rows(counters));
        }
    }

    @ParameterizedTest
    @MethodSource("io.copysync.cutover.RandomDdl#seeds")
    void aMirrorIsEqualOnceTheSqlOfEachStopIsRun(long seed) throws SQLException {
        try (SyncPair pair = new SyncPair()) {
            LOG.info("Seed {}", seed);
            RandomDdl application = new RandomDdl(pair.source, seed);
            pair.syncAndAssertEqual(RandomDdl.START);
            for (int round = 1; round <= 2 * ROUNDS; round++) {
                application.round();
                Stops.runSqlUntilCaughtUp(pair);
                pair.target.assertEquals(pair.source);
            }
        }
    }
}
