package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.testing.MySqlSync;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MySqlTransactionsIT extends OnMySql {
    private static final String TABLES = """
            CREATE TABLE t (id int PRIMARY KEY, v longtext); CREATE TABLE plain (id int PRIMARY KEY) ENGINE=MyISAM;
            INSERT INTO t VALUES (1, 'a'); INSERT INTO plain VALUES (1);""";

    @Test
    void keysUpsertsAndKeylessTablesFollowTheSource() {
        sync.syncAndAssertEqual("""
                CREATE TABLE users (name varchar(20) PRIMARY KEY, score int); CREATE TABLE hits (page varchar(9), n int);
                CREATE TABLE coded (code int NOT NULL UNIQUE, n int); CREATE TABLE unused (id int PRIMARY KEY);
                INSERT INTO users VALUES ('ann', 1), ('bob', 2); INSERT INTO hits VALUES ('a', 1), ('a', 1), ('A', 1), (NULL, 2);
                INSERT INTO coded VALUES (1, 1); CREATE TABLE essays (body text NOT NULL, price decimal(3,1), UNIQUE (body(9)))""");
        sync.syncAndAssertEqual("""
                UPDATE users SET name = 'Ann' WHERE name = 'ann'; REPLACE INTO users VALUES ('BOB ', 20);
                DELETE FROM hits WHERE page = BINARY 'a' LIMIT 1; UPDATE hits SET n = 9 WHERE page IS NULL;
                INSERT INTO coded VALUES (2, 2); /* note */ TRUNCATE `coded`; INSERT INTO coded VALUES (2, 3); FLUSH BINARY LOGS;
                INSERT INTO coded VALUES (2, 0) ON DUPLICATE KEY UPDATE code = 5;
                INSERT INTO essays VALUES (CONCAT(HEX(RANDOM_BYTES(1024)), HEX(RANDOM_BYTES(1024))), 1), ('short', 1.5);
                ALTER TABLE essays MODIFY price decimal(5,2); DELETE FROM essays WHERE body = 'short'""");
    }

    @Test
    void whatWasRolledBackAfterItWasLoggedNeverArrives() {
        sync.syncAndAssertEqual(TABLES);
        sync.syncWithoutCopy("t", "t", """
                BEGIN; INSERT INTO t VALUES (2, 'b'); SAVEPOINT `a 1`; UPDATE t SET v = 'undone'; SAVEPOINT b; DELETE FROM t;
                INSERT INTO plain VALUES (2); ROLLBACK TO `A 1`; INSERT INTO t VALUES (3, 'c'); COMMIT;
                BEGIN; SAVEPOINT s; INSERT INTO t VALUES (4, 'undone'); INSERT INTO plain VALUES (3); ROLLBACK TO s;
                INSERT INTO t VALUES (5, 'e'); COMMIT;
                BEGIN; INSERT INTO t VALUES (6, 'undone'); CREATE TEMPORARY TABLE t2 (id int); INSERT INTO plain VALUES (4); ROLLBACK""");
        assertThat(sync.targetRows("SELECT id FROM ~.t ORDER BY id")).containsExactly("1", "2", "3", "5");
    }

    @Test
    void aTransactionTooLargeToHoldIsStillUndoneInPart() {
        sync.syncAndAssertEqual(TABLES);
        sync.syncWithoutCopy("t", "t", """
                BEGIN; INSERT INTO t VALUES (2, 'b'); SAVEPOINT s;
                INSERT INTO t SELECT id + 10, REPEAT('x', 12000000) FROM t; INSERT INTO t VALUES (20, REPEAT('y', 12000000));
                INSERT INTO plain VALUES (2); ROLLBACK TO s; INSERT INTO t VALUES (3, 'c'); COMMIT""");
    }

    @Test
    void anXaTransactionArrivesOnlyOnceItCommits() {
        sync.syncAndAssertEqual(TABLES);
        prepare("kept", "INSERT INTO t VALUES (2, 'b')");
        prepare("undone", "UPDATE t SET v = 'undone' WHERE id = 1");
        sync.syncWithoutCopy("t", "t", """
                XA START 'one'; INSERT INTO t VALUES (3, 'c'); XA END 'one'; XA COMMIT 'one' ONE PHASE;
                XA START 'two', 'b', 7; INSERT INTO t VALUES (4, 'd'); XA END 'two', 'b', 7; XA PREPARE 'two', 'b', 7; XA COMMIT 'two', 'b', 7;
                XA START 'no'; INSERT INTO t VALUES (5, 'e'); XA END 'no'; XA PREPARE 'no'; XA ROLLBACK 'no'; FLUSH BINARY LOGS""");
        sync.syncWithoutCopy("t", "t", "XA ROLLBACK 'undone'; XA COMMIT 'kept'; UPDATE t SET v = 'later' WHERE id = 2");
        assertThat(sync.targetRows("SELECT * FROM ~.t ORDER BY id")).containsExactly("1|a", "2|later", "3|c", "4|d");
    }

    @Test
    void anXaTransactionThatWasPreparedBeforeTheCopyArrives() {
        assumeTrue(onMariaDb(), "MySQL's lock for the copy waits for it");
        sync.source(TABLES);
        prepare("early", "INSERT INTO t VALUES (2, 'b')");
        sync.catchUp();
        sync.syncWithoutCopy("t", "t", "XA COMMIT 'early'");
    }

    @Test
    void theTargetHasExactlyTheUsersColumns() {
        String serversOwn = onMariaDb() ? "UNIQUE (note)" : "KEY ((id * 2))";
        sync.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, secret int INVISIBLE, note text, twice int AS (id * 2) VIRTUAL,"
                        + " thrice int AS (id * 3) STORED, " + serversOwn
                        + "); INSERT INTO t (id, secret, note) VALUES (1, 7, 'a');"
                        + "CREATE TABLE loose (id int, twice int AS (id * 2) VIRTUAL); INSERT INTO loose (id) VALUES (1), (2)");
        sync.syncWithoutCopy("t", "t", """
                INSERT INTO t (id, secret, note) VALUES (2, 8, 'b'); UPDATE t SET secret = 9 WHERE id = 1;
                ALTER TABLE t ADD late int DEFAULT 4; UPDATE t SET id = 3 WHERE id = 2;
                DELETE FROM loose WHERE id = 1; UPDATE loose SET id = 5""");
        assertThat(sync.targetRows("SELECT * FROM ~.t ORDER BY id")).containsExactly("1|9|a|2|3|4", "3|8|b|6|9|4");
    }

    @Test
    void aVersionedTablesHistoryStaysInTheSource() {
        assumeTrue(onMariaDb(), "MySQL has no system versioning");
        sync.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, long_key text UNIQUE) WITH SYSTEM VERSIONING;
                SET system_versioning_alter_history = KEEP; ALTER TABLE t ADD v int;
                CREATE TABLE named (id int PRIMARY KEY, s timestamp(6) AS ROW START, e timestamp(6) AS ROW END, v int,
                  PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING;
                INSERT INTO t (id) VALUES (1), (2); UPDATE t SET v = 5""");
        sync.catchUpWithoutCopy("t", "t", """
                UPDATE t SET v = 6 WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t (id) VALUES (3); REPLACE INTO t (id, v) VALUES (3, 4);
                DELETE HISTORY FROM t; INSERT INTO named (id, v) VALUES (1, 1), (2, 2); UPDATE named SET v = 7; DELETE FROM named WHERE id = 1""");
        assertThat(sync.targetRows("SELECT id, v FROM ~.t ORDER BY id")).containsExactly("1|6", "3|4");
        assertThat(sync.targetRows("SELECT id, v FROM ~.named")).containsExactly("2|7");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "binlog_format = STATEMENT | UPDATE t SET v = 'secret' | binlog_format = ROW",
                "binlog_format = MIXED | /* a comment */ delete from t | binlog_format = ROW",
                "binlog_row_image = MINIMAL | UPDATE t SET v = 'secret' | binlog_row_image = FULL",
                "binlog_row_image = NOBLOB | UPDATE t SET id = 2 | binlog_row_image = FULL"
            })
    void aChangeThatIsNotLoggedAsWholeRowsStopsTheSyncUntilAResync(String session, String change, String fix) {
        sync.syncAndAssertEqual(TABLES);
        sync.source("INSERT INTO plain VALUES (2); SET " + session + ";" + change);
        assertThat(stop()).contains(fix, "resync").doesNotContain("secret");
        sync.assertEqual("plain");
        resync();
        sync.assertEqual();
    }

    @Test
    void statementsInOtherDatabasesDoNotMatter() {
        sync.syncAndAssertEqual(TABLES);
        try (MySqlSync other = new MySqlSync()) {
            other.source("SET binlog_format = STATEMENT;" + TABLES + "TRUNCATE t; ALTER TABLE t ADD more int");
            // As pt-table-checksum does.
            sync.source(
                    "SET binlog_format = STATEMENT; REPLACE INTO " + other.name() + ".plain SELECT COUNT(*) FROM t");
        }
        sync.syncWithoutCopy("t", "t", "INSERT INTO t VALUES (2, 'b')");
    }

    @Test
    void compressedTransactionsAreRead() {
        sync.syncAndAssertEqual(TABLES);
        String compress = onMariaDb() ? "SET GLOBAL log_bin_compress = " : "SET binlog_transaction_compression = ";
        try {
            sync.syncWithoutCopy("t", "t", compress + """
                    ON; BEGIN; INSERT INTO t VALUES (2, REPEAT('b', 9000)), (3, REPEAT('c', 900));
                    UPDATE t SET v = 'c' WHERE id = 2; COMMIT; DELETE FROM t WHERE id = 3;
                    ALTER TABLE t ADD n int DEFAULT 4 COMMENT '%s'""".formatted("long ".repeat(99)));
        } finally {
            sync.source(compress + "OFF");
        }
    }

    /** Leaves a transaction prepared, and its session closed. */
    private void prepare(String id, String change) {
        sync.source("XA START '%1$s'; %2$s; XA END '%1$s'; XA PREPARE '%1$s'".formatted(id, change));
    }
}
