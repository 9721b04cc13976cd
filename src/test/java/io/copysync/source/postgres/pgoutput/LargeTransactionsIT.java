package io.copysync.source.postgres.pgoutput;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The source streams a transaction of a few hundred rows here, since it has the least memory for decoding. */
class LargeTransactionsIT {
    private static final String KEYLESS = "CREATE TABLE t (v int); ALTER TABLE t REPLICA IDENTITY FULL;";
    private static final String MANY_ROWS = "INSERT INTO t SELECT generate_series(1, 10000);";
    private static final int SESSIONS = 3;

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @BeforeEach
    void giveTheSourceLittleMemory() {
        pair.source.execute("ALTER DATABASE " + pair.source.name() + " SET logical_decoding_work_mem = '64kB'");
    }

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("copysync.test.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void interleavedTransactionsArriveWholeAndOnceThroughRollbacksDdlAndRestarts(long seed) throws SQLException {
        Random random = new Random(seed);
        syncTablesOfSessions();

        List<SyncSupervisor> runs = new ArrayList<>(List.of(pair.start()));
        pair.settle();
        List<Session> sessions = new ArrayList<>();
        for (int session = 0; session < SESSIONS; session++) {
            sessions.add(new Session(session, pair.source.connect(), random));
        }
        for (int step = 0; step < 150; step++) {
            sessions.get(random.nextInt(SESSIONS)).step();
            switch (random.nextInt(50)) {
                case 0 -> {
                    pair.stop();
                    runs.add(pair.start());
                }
                case 1 -> cutTheStream();
                case 2, 3, 4, 5, 6 -> commitBeside(step);
                default -> {}
            }
        }
        for (Session session : sessions) {
            session.commit();
            session.connection.close();
        }
        pair.source.execute("TRUNCATE left_out");

        pair.awaitEqual();
        assertTransactionsWereWhole();
        assertThat(runs).allMatch(run -> run.meters().rowsCopied() == 0, "no copy has mended anything");
        awaitStreamed();
    }

    /** One session does most of the work, so that its transactions are passed on early, and are overtaken at times. */
    @ParameterizedTest
    @MethodSource("seeds")
    void backlogsOfLargeTransactionsArriveWholeAndOnce(long seed) throws SQLException {
        Random random = new Random(seed);
        syncTablesOfSessions();
        try (Connection first = pair.source.connect();
                Connection second = pair.source.connect()) {
            Session busy = new Session(1, first, random);
            Session rare = new Session(2, second, random);
            for (int round = 0; round < 6; round++) {
                for (int step = 0; step < 8; step++) {
                    (random.nextInt(8) == 0 ? rare : busy).step();
                }
                for (Session session : round % 3 == 0 ? List.of(rare, busy) : List.of(busy, rare)) {
                    session.commit();
                }
                assertThat(pair.syncAndAssertEqual("TRUNCATE left_out"))
                        .as("rows copied")
                        .isZero();
            }
        }
        assertTransactionsWereWhole();
    }

    @Test
    void theSourceSpillsNothingAndOthersFlowPastAnOpenTransaction() throws SQLException {
        pair.source.execute(KEYLESS);
        pair.set("source.url", pair.source.ownerUrl());
        pair.source.execute("ALTER ROLE " + pair.source.name() + " REPLICATION");
        pair.syncAndAssertEqual();
        pair.start();
        commitBeside(-1);
        try (Connection large = pair.source.connect()) {
            Sql.execute(large, "BEGIN;" + MANY_ROWS + "SAVEPOINT s;" + MANY_ROWS + "ROLLBACK TO s;" + MANY_ROWS);
            commitBeside(-2);
            assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo("2");
            Sql.execute(large, "COMMIT");
        }
        commitBeside(-3);
        pair.target.assertEquals(pair.source);
        awaitStreamed();
        assertThat(slotStatistic("spill_bytes")).isZero();
    }

    /** After a restart the source spills what it reads again, streams it, and can forget that it has. */
    @Test
    void aRollbackThatTheSourceDoesNotReportIsHonoured() throws SQLException {
        pair.syncAndAssertEqual(KEYLESS);
        try (Connection large = pair.source.connect()) {
            Sql.execute(large, "BEGIN; INSERT INTO t VALUES (0); SAVEPOINT s;" + MANY_ROWS);
            pair.syncAndAssertEqual("INSERT INTO t VALUES (-1)");
            pair.start();
            commitBeside(-2);
            Sql.execute(large, "INSERT INTO t VALUES (1)");
            commitBeside(-3);
            Sql.execute(large, "ROLLBACK TO s; INSERT INTO t VALUES (2); COMMIT");
        }
        commitBeside(-4);
        assertThat(pair.target.rows("SELECT v FROM t ORDER BY 1")).containsExactly("-4", "-3", "-2", "-1", "0", "2");
    }

    @Test
    void aTransactionBeyondTheDiskLimitIsFetchedWholeInItsPlace() {
        pair.set("source.max-spool", "64KB").syncAndAssertEqual(KEYLESS);
        pair.source.execute("BEGIN; SAVEPOINT s;" + MANY_ROWS + "COMMIT");

        assertThat(pair.syncAndAssertEqual("DELETE FROM t WHERE v < 10")).isZero();
        eventually(() -> assertThat(slotStatistic("spill_bytes")).isPositive());
    }

    @Test
    void aTransactionWithoutSyncedRowsDoesNotLookLikeARestore() {
        pair.both("CREATE TABLE other (v int)");
        pair.set("tables.exclude", "other").syncAndAssertEqual(KEYLESS);
        String copy = pair.source.name() + "_copy";
        pair.source.execute("SELECT pg_copy_logical_replication_slot('" + pair.source.name() + "', '" + copy + "')");
        pair.source.execute("INSERT INTO t VALUES (1)");
        pair.syncAndAssertEqual("INSERT INTO other SELECT generate_series(1, 10000); TRUNCATE other");

        // The slot is put back to where a crash before the acknowledgement would have left it.
        eventually(() -> pair.source.execute("SELECT pg_drop_replication_slot('" + pair.source.name() + "')"));
        pair.source.execute("SELECT pg_copy_logical_replication_slot('" + copy + "', '" + pair.source.name() + "')");
        assertThat(pair.syncAndAssertEqual("INSERT INTO t VALUES (2)")).isZero();
    }

    @Test
    void anUnreadableRowThatIsRolledBackStopsNothing() throws SQLException {
        pair.source.execute("CREATE TABLE t (v text); ALTER TABLE t REPLICA IDENTITY FULL");
        pair.source.execute("UPDATE pg_database SET encoding = 0 WHERE datname = current_database()");
        pair.start();
        pair.settle();
        try (Connection large = pair.source.connect()) {
            Sql.execute(large, "BEGIN; INSERT INTO t VALUES (convert_from('\\xff', 'SQL_ASCII'));" + MANY_ROWS);
            pair.source.execute("INSERT INTO t VALUES ('beside')");
            pair.awaitEqual();
            Sql.execute(large, "ROLLBACK");
        }
        pair.source.execute("INSERT INTO t VALUES ('after')");
        pair.awaitEqual();
    }

    @Test
    void aCommittedTransactionIsAppliedWhileTheSourceDecodesItsRest() {
        // A transaction that had to wait for its commit would not fit, and the source would have to spill it.
        pair.set("source.max-spool", "64KB").set("batch.max-bytes", "256KB").syncAndAssertEqual(KEYLESS);
        pair.target.execute("ALTER TABLE t ADD written_by bigint DEFAULT txid_current()");

        pair.syncAndAssertEqual(
                "BEGIN;" + MANY_ROWS + "DELETE FROM t WHERE v < 10; SAVEPOINT s; DELETE FROM t WHERE v < 20;"
                        + "ROLLBACK TO s; DELETE FROM t WHERE v = 30; INSERT INTO t VALUES (30); COMMIT");

        assertThat(pair.target.value("SELECT count(DISTINCT written_by) FROM t"))
                .isEqualTo("1");
        awaitStreamed();
        assertThat(slotStatistic("spill_bytes")).isZero();
    }

    /** The large transaction takes a key or a value that the other one has yet to free. */
    @ParameterizedTest
    @ValueSource(strings = {"INSERT INTO t VALUES (-1, 0)", "UPDATE t SET v = -2 WHERE id = -2"})
    void anotherCommitInTheMiddleOfALargeTransactionIsAppliedFirst(String first) throws SQLException {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int UNIQUE DEFERRABLE INITIALLY DEFERRED);
                INSERT INTO t VALUES (0, 0), (-2, NULL)""");
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY, v int UNIQUE)");
        pair.set("batch.max-bytes", "256KB").syncAndAssertEqual();
        try (Connection large = pair.source.connect()) {
            Sql.execute(large, "BEGIN;" + first + "; INSERT INTO t SELECT g, g FROM generate_series(1, 20000) g");
            pair.source.execute("DELETE FROM t WHERE id = 0");
            Sql.execute(large, "INSERT INTO t VALUES (0, NULL); COMMIT");
        }

        assertThat(pair.syncAndAssertEqual("UPDATE t SET v = -v WHERE id = 7")).isZero();
    }

    private void syncTablesOfSessions() {
        pair.source.execute("""
                CREATE TABLE events (tx bigint DEFAULT txid_current(), v int); ALTER TABLE events REPLICA IDENTITY FULL;
                CREATE TABLE commits (id int PRIMARY KEY, last bigint); INSERT INTO commits VALUES (1, 0);
                CREATE TABLE parts (id serial, twice int GENERATED ALWAYS AS (2 * v) STORED, session int, v int, PRIMARY KEY (id, session)) PARTITION BY LIST (session);
                CREATE TABLE left_out (v int);""" + KEYLESS);
        for (int session = 0; session < SESSIONS; session++) {
            pair.source.execute("""
                    CREATE TABLE parts_# PARTITION OF parts FOR VALUES IN (#);
                    CREATE TABLE own_# (id serial PRIMARY KEY, %s, v int, body text);
                    ALTER TABLE own_# ALTER body SET STORAGE EXTERNAL, REPLICA IDENTITY %s""".formatted(
                            String.join(
                                    ", ",
                                    LongStream.range(0, 20)
                                            .mapToObj(n -> "n" + n + " int")
                                            .toList()),
                            session == 0 ? "FULL" : "DEFAULT")
                    .replace("#", "" + session));
        }
        pair.source.execute("CREATE PUBLICATION everything FOR ALL TABLES WITH (publish_via_partition_root)");
        pair.set("source.publication", "everything")
                .set("tables.exclude", "left_out")
                .set("batch.max-bytes", "256KB");
        pair.target.execute("CREATE TABLE left_out (v int)");
        pair.syncAndAssertEqual();
        pair.target.execute("ALTER TABLE events ADD written_by bigint DEFAULT txid_current()");
    }

    /** Commits a row and waits for it. Unlike a catch-up, that leaves the service on its connection. */
    private void commitBeside(int value) {
        pair.source.execute("INSERT INTO t VALUES (" + value + ")");
        pair.awaitInTarget("SELECT count(*) FROM t WHERE v = " + value, "1");
    }

    private void assertTransactionsWereWhole() {
        assertThat(pair.target.rows("SELECT tx FROM events GROUP BY tx HAVING count(DISTINCT written_by) > 1"))
                .isEmpty();
    }

    private void cutTheStream() {
        pair.source.execute(
                "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = current_database()");
    }

    private void awaitStreamed() {
        eventually(() -> assertThat(slotStatistic("stream_txns")).isPositive());
    }

    private long slotStatistic(String column) {
        return Long.parseLong(pair.source.value(
                "SELECT " + column + " FROM pg_stat_replication_slots WHERE slot_name = current_database()"));
    }

    /**
     * Writes rows and tables that no other session locks, and one shared row just before each commit. It either truncates
     * its table or adds columns, since both together look like a rewrite, which takes a copy.
     */
    private static final class Session {
        private final int number;
        private final Connection connection;
        private final Random random;
        private int savepoints;
        private int columns;

        Session(int number, Connection connection, Random random) throws SQLException {
            this.number = number;
            this.connection = connection;
            this.random = random;
            run("BEGIN");
        }

        void step() throws SQLException {
            String rows =
                    " FROM generate_series(1, " + List.of(1, 30, 600, 600, 5000).get(random.nextInt(5)) + ") g";
            String some = " id % 7 = " + random.nextInt(7);
            switch (random.nextInt(20)) {
                case 0, 1, 2 -> run("INSERT INTO events (v) SELECT g" + rows);
                case 3, 4 ->
                    run("INSERT INTO own_# (v, n" + random.nextInt(20) + ") SELECT g, g" + rows + " LIMIT 700");
                case 5 -> run("INSERT INTO own_# (body) SELECT repeat(md5(g::text), 900)" + rows + " LIMIT 5");
                case 6 -> run("UPDATE own_# SET v = v + 1 WHERE" + some);
                case 7 -> run("DELETE FROM own_# WHERE" + some + "; UPDATE parts_# SET v = v + 1 WHERE" + some);
                case 8 -> run("INSERT INTO parts_# (session, v) SELECT #, g" + rows);
                case 9 -> run("INSERT INTO left_out SELECT g" + rows);
                case 10 -> run(number == 1 ? "TRUNCATE own_#" : "ALTER TABLE own_# ADD c" + columns++ + " int");
                case 11, 12, 13 -> run("SAVEPOINT s" + savepoints++);
                case 14, 15, 16 -> endSavepoint();
                case 17 -> end("ROLLBACK");
                default -> commit();
            }
        }

        void commit() throws SQLException {
            end("UPDATE commits SET last = txid_current(); COMMIT");
        }

        private void endSavepoint() throws SQLException {
            if (savepoints > 0) {
                savepoints = random.nextInt(savepoints);
                run((random.nextInt(3) > 0 ? "ROLLBACK TO s" + savepoints + ";" : "") + "RELEASE s" + savepoints);
            }
        }

        private void end(String sql) throws SQLException {
            savepoints = 0;
            run(sql);
            run("BEGIN");
        }

        private void run(String sql) throws SQLException {
            Sql.execute(connection, sql.replace("#", "" + number));
        }
    }
}
