package io.copysync.source.mysql;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MySqlResumedCopyIT extends OnMySql {
    private static final int ROWS = 125_000;

    @Test
    void finishedKeyRangesAreNotReadAgainAlthoughKeysHaveMovedBetweenThem() throws SQLException {
        sync.source("""
                CREATE TABLE digits (d int PRIMARY KEY);
                INSERT INTO digits WITH RECURSIVE n (d) AS (SELECT 0 UNION ALL SELECT d + 1 FROM n WHERE d < 49) SELECT d FROM n;
                CREATE TABLE t (id int PRIMARY KEY, v int) STATS_SAMPLE_PAGES = 1000;
                INSERT INTO t SELECT a.d * 2500 + b.d * 50 + c.d, 0 FROM digits a, digits b, digits c ORDER BY 1;
                DROP TABLE digits; ANALYZE TABLE t""");
        sync.inTarget("""
                CREATE SCHEMA %1$s; CREATE TABLE %1$s.t (id int PRIMARY KEY, v int,
                  CHECK (CASE WHEN id = 120000 THEN pg_advisory_xact_lock(1) IS NOT NULL ELSE true END))""".formatted(sync.name()));
        Settings settings = Settings.of(
                Map.of("source.url", sync.url(), "target.url", sync.target().url(), "snapshot.workers", "1"));
        try (Connection blocker = sync.target().connect()) {
            Sql.execute(blocker, "SELECT pg_advisory_lock(1)");
            SyncSupervisor interrupted = new SyncSupervisor(settings, Engines.newResources());
            Thread running = Threads.start("service", interrupted::run);
            try {
                eventually(() -> assertThat(sync.target()
                                .rows("SELECT 1 FROM pg_stat_activity"
                                        + " WHERE datname = current_database() AND wait_event = 'advisory'"))
                        .hasSize(1));
            } finally {
                interrupted.stop();
                Threads.join(running);
            }
        }
        sync.source("""
                UPDATE t SET v = 1 WHERE id IN (1, 124999); DELETE FROM t WHERE id IN (2, 124998);
                UPDATE t SET id = -5 WHERE id = 124000; UPDATE t SET id = 900000 WHERE id = 3""");

        SyncSupervisor resumed = new SyncSupervisor(settings, Engines.newResources());
        resumed.runUntilCaughtUp();
        sync.assertEqual();
        assertThat(resumed.meters().rowsCopied()).isBetween(ROWS * 4L / 10, ROWS * 6L / 10);
    }
}
