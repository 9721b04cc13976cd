package io.copysync.snapshot;

import static io.copysync.snapshot.InterruptedCopies.RANGE;
import static io.copysync.snapshot.InterruptedCopies.ROWS;
import static io.copysync.snapshot.InterruptedCopies.interruptAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResumedCopyIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void finishedRangesAreNotReadAgainAlthoughRowsHaveChangedAndMovedBetweenThem() throws SQLException {
        createTable();
        interruptAt(pair, 5000);
        pair.source.execute("""
                UPDATE t SET v = 'new' WHERE id IN (1, 4000, 5001, 12300); DELETE FROM t WHERE id IN (2, 12299);
                UPDATE t SET id = 20000 WHERE id = 4000; UPDATE t SET id = 2 WHERE id = 12000""");
        interruptAt(pair, 9000);
        pair.source.execute("""
                UPDATE t SET tag = 'moved' WHERE id IN (2, 8000); DELETE FROM t WHERE id BETWEEN 10 AND 19; COMMIT""");
        // New rows then take the freed pages of a finished range.
        pair.source.execute("VACUUM ANALYZE t");
        long copied = pair.syncAndAssertEqual("""
                INSERT INTO t SELECT 'late', g, repeat('z', 500) FROM generate_series(1, 5) g;
                UPDATE t SET v = repeat('w', 1500) WHERE id = 11000""");

        assertThat(copied).isBetween(RANGE - 10L, RANGE + 20L);
        assertThat(pair.target.rows("SELECT key FROM copysync." + pair.source.name() + " WHERE key LIKE 'ranges/%'"))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "VACUUM FULL t",
                "CLUSTER t USING t_pkey",
                "ALTER TABLE t ALTER v TYPE text USING v || 'y'",
                "CREATE TEMP TABLE old AS TABLE t; TRUNCATE t; INSERT INTO t TABLE old ORDER BY id DESC"
            })
    void aTableThatWasRewrittenIsReadAgainWhole(String rewrite) throws SQLException {
        createTable();
        interruptAt(pair, 5000);
        pair.source.execute("DELETE FROM t WHERE id < 100");
        assertThat(pair.syncAndAssertEqual(rewrite)).isEqualTo(ROWS - 99);
    }

    @Test
    void aRewriteBetweenTheSurveyAndTheSnapshotIsNoticed() throws SQLException {
        createTable();
        interruptAt(pair, 5000);
        pair.source.execute("DELETE FROM t WHERE id < 100");
        assertThat(resumeAround("VACUUM FULL t")).isEqualTo(ROWS - 99);
    }

    @Test
    void ddlThatLeavesTheRowsAloneCostsNoRange() throws SQLException {
        createTable();
        pair.set("source.schema-interval", "1ms");
        interruptAt(pair, 9000);
        pair.source.execute("CREATE INDEX ON t (id); GRANT SELECT ON t TO PUBLIC; CREATE TABLE u (id int PRIMARY KEY)");
        assertThat(resumeAround("ALTER TABLE u ADD n int; UPDATE t SET v = 'new' WHERE id = 1"))
                .isEqualTo(RANGE + 1);
    }

    @Test
    void aTableThatHasLostRowsInTheTargetIsReadAgainWhole() throws SQLException {
        createTable();
        interruptAt(pair, 9000);
        pair.target.execute("DELETE FROM t WHERE id = 7");
        assertThat(pair.set("snapshot.max-rate", "100MB").syncAndAssertEqual()).isEqualTo(ROWS);
    }

    @Test
    void aKeyOfTheTargetsOwnLeavesNoDeletedRowBehind() throws SQLException {
        createTable();
        pair.source.execute("ALTER TABLE t REPLICA IDENTITY FULL");
        pair.target.execute("ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, v)");
        interruptAt(pair.set("table.t.key", "id,v"), 5000);
        pair.syncAndAssertEqual("DELETE FROM t WHERE id = 1");
    }

    /** Each change of spelling gives two keys that find the same row, and there are too many for one query. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            numeric | 1.0   | UPDATE t SET tag = 1.00, v = '' WHERE id <= 6000
            ltree   | 'a.b' | UPDATE t SET tag = 'a.c' WHERE id = 1
            """)
    void aChangedRowIsFoundOnceWhateverItsKeysType(String type, String tag, String change) throws SQLException {
        pair.both("CREATE EXTENSION ltree");
        InterruptedCopies.create(pair, type, tag);
        interruptAt(pair, 9000);
        assertThat(pair.syncAndAssertEqual(change)).isLessThanOrEqualTo(RANGE + 6000);
    }

    private void createTable() {
        InterruptedCopies.create(pair, "text", "'it''s'");
    }

    /** Resumes, and runs statements while the snapshot waits for an open transaction. Returns the rows copied. */
    private long resumeAround(String sql) throws SQLException {
        SyncSupervisor service;
        try (Connection open = pair.source.connect()) {
            Sql.execute(open, "BEGIN; SELECT txid_current()");
            service = pair.start();
            SyncPair.eventually(() -> assertThat(pair.source.rows("SELECT 1 FROM pg_stat_activity"
                            + " WHERE datname = current_database() AND wait_event = 'transactionid'"))
                    .hasSize(1));
            pair.source.execute(sql);
        }
        pair.awaitEqual();
        return service.meters().rowsCopied();
    }
}
