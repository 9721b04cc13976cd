package io.copysync.source.mysql;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import io.copysync.source.debezium.mysql.DebeziumDriver;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
import io.copysync.support.Wait;
import io.copysync.sync.SyncSupervisor;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** The source's application goes on, whatever the target does, and none of its writes is lost. */
class MySqlLimitsIT extends OnMySql {
    private static final String PATIENTLY = "SET lock_wait_timeout = 20; ";
    private static final String MERGED = """
            CREATE TABLE a (id int PRIMARY KEY) ENGINE=MyISAM; CREATE TABLE b LIKE a; INSERT INTO a VALUES (1);
            CREATE TABLE log (id int PRIMARY KEY) ENGINE=MERGE UNION=(a) INSERT_METHOD=LAST""";

    @Test
    void aStalledCopyGivesWayToDdlWithoutAnyFurtherPrivilege() throws SQLException {
        sync.source(rows("t", "InnoDB", 20_000));
        String user = sync.asNewUser();
        sync.source(
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s; GRANT SELECT, LOCK TABLES ON %1$s.* TO %1$s"
                        .formatted(user));
        sync.inTarget("CREATE SCHEMA " + sync.name() + "; CREATE TABLE ~.t (id int PRIMARY KEY, v text)");
        SyncSupervisor service;
        try (Connection stall = sync.target().connect()) {
            stall.setAutoCommit(false);
            Sql.execute(stall, "INSERT INTO " + sync.name() + ".t VALUES (1)");
            service = sync.start();
            eventually(() -> assertThat(sync.targetRows("SELECT 1 FROM pg_locks WHERE NOT granted"))
                    .isNotEmpty());
            assertThat(sync.sourceRows("SELECT 1 FROM information_schema.processlist WHERE user = '" + user + "'"))
                    .hasSizeBetween(3, 5 + 4 + 3);
            sync.source(PATIENTLY + "ALTER TABLE t ADD n int DEFAULT 7");
        }
        service.awaitCatchUp();
        sync.assertEqual();
    }

    @Test
    void aSnapshotLastsWhileItIsReadAndEndsOnceItStandsStill() {
        sync.source(rows("t", "InnoDB", 10));
        Settings settings = Settings.of(Map.of("source.url", sync.url()));
        try (LiveSource source = MySqlSource.open(
                settings,
                new DebeziumDriver(settings),
                table -> true,
                (table, column) -> true,
                new StallLimit(Duration.ofSeconds(1)))) {
            List<SourceTable> tables = source.describe().tables();
            try (Snapshot snapshot = source.snapshot(2, List.of(tables))) {
                snapshot.split(tables.get(0), List.of("id"), false, 1)
                        .get(0)
                        .read(row -> Wait.sleep(Duration.ofMillis(300)));
                String open = "SELECT 1 FROM information_schema.innodb_trx WHERE trx_is_read_only = 1";
                assertThat(sync.sourceRows(open)).hasSize(2);
                eventually(() -> {
                    // InnoDB renews this view only after it has gone unread for 100 ms.
                    Wait.sleep(Duration.ofMillis(150));
                    assertThat(sync.sourceRows(open)).isEmpty();
                });
                assertThatThrownBy(() -> ids(snapshot, tables.get(0)))
                        .isInstanceOf(Snapshot.Postponed.class)
                        .hasMessageEndingWith("for 1 s");
            }
            try (Snapshot later = source.snapshot(tables)) {
                assertThat(ids(later, tables.get(0))).hasSize(10);
            }
        }
    }

    @Test
    void aTableThatHasBeenReadCanBeAlteredWhileItsSnapshotGoesOn() {
        sync.source(rows("a", "InnoDB", 1) + ";" + rows("b", "InnoDB", 1));
        try (LiveSource source = openSource()) {
            List<SourceTable> tables = source.describe().tables();
            try (Snapshot snapshot = source.snapshot(2, List.of(tables))) {
                assertThat(ids(snapshot, tables.get(0))).hasSize(1);
                sync.source(PATIENTLY + "ALTER TABLE a ADD n int; DELETE FROM b");
                for (int times = 0; times < 2; times++) {
                    assertThat(ids(snapshot, tables.get(1))).hasSize(1);
                }
            }
        }
    }

    @Test
    void aTableWithoutTransactionsIsUnlockedWhileNobodyReadsItsRowsAndKeepsThemAsTheyWere() {
        sync.source(rows("large", "MyISAM", 20_000) + ";" + rows("small", "MyISAM", 1));
        try (LiveSource source = openSource()) {
            List<SourceTable> tables = source.describe().tables();
            try (Snapshot snapshot = source.snapshot(tables)) {
                sync.source(PATIENTLY + "DELETE FROM small; DELETE FROM large");
                for (int times = 0; times < 2; times++) {
                    assertThat(ids(snapshot, tables.get(0))).hasSize(20_000).doesNotHaveDuplicates();
                }
                assertThatThrownBy(() -> ids(snapshot, tables.get(1))).isInstanceOf(Snapshot.Postponed.class);
            }
        }
    }

    @Test
    void manyTablesWithoutTransactionsAreCopiedAndComparedOnAFewConnections() {
        for (int i = 0; i < 70; i++) {
            sync.source("CREATE TABLE t%d ENGINE=MyISAM SELECT %1$d id, 1.50 d, 'ü' s, NULL + 1 n, DATE'2026-01-02' day"
                    .formatted(i));
        }
        String user = sync.asNewUser();
        sync.source("GRANT ALL ON *.* TO %s; ALTER USER %1$s WITH MAX_USER_CONNECTIONS 12".formatted(user));
        sync.catchUp();
        sync.assertEqual("t0", "t9", "t69");
        sync.command("verify").assertExit(0);
    }

    @Test
    void aSyncWaitsUntilTheSourceHasConnectionsForIt() {
        sync.source(rows("t", "InnoDB", 1));
        String user = sync.asNewUser();
        sync.source("GRANT ALL ON *.* TO %s; ALTER USER %1$s WITH MAX_USER_CONNECTIONS 5".formatted(user));
        SyncSupervisor service = sync.start();
        eventually(() -> assertThat(service.health().failure()).isPresent());
        assertThat(sync.ended()).failsWithin(Duration.ofSeconds(6)).withThrowableOfType(TimeoutException.class);
        sync.source("ALTER USER " + user + " WITH MAX_USER_CONNECTIONS 12");
        service.awaitCatchUp();
        sync.assertEqual();
    }

    @Test
    void aTableWithoutTransactionsThatTheDiskCannotHoldStopsTheSync() {
        sync.with("source.max-spool=100KB").source(rows("t", "MyISAM", 500));
        assertThat(stop()).contains(".t has no transactions", "source.max-spool", "ENGINE=InnoDB");
    }

    @Test
    void aLockThatCannotBeHadIsGivenUp() throws SQLException {
        sync.source(rows("t", "MyISAM", 1));
        try (LiveSource source = openSource();
                Connection writer = sync.connect()) {
            List<SourceTable> tables = source.describe().tables();
            Sql.execute(writer, "LOCK TABLES t WRITE");
            assertThatThrownBy(() -> source.snapshot(tables)).hasMessageContaining("Cannot lock");
        }
    }

    @Test
    void aWriteThroughAMergeTableStopsTheSyncUntilItsMembersAreCopiedAgain() {
        sync.with("tables.exclude=log").syncAndAssertEqual(MERGED, "a", "b");
        sync.source("INSERT INTO log VALUES (2)");
        assertThat(stop())
                .contains("MERGE table", "copysync resync", " " + sync.name() + ".a")
                .doesNotContain(sync.name() + ".b");
        sync.command("resync", sync.name() + ".a").assertExit(0);
        sync.syncAndAssertEqual("TRUNCATE log", "a");
    }

    @Test
    void aWriteThroughAMergeTableThatHasSinceChangedOrGoneIsMadeUpForByACopy() {
        sync.with("tables.exclude=log").syncAndAssertEqual(MERGED, "a", "b");
        sync.syncAndAssertEqual("INSERT INTO log VALUES (2); ALTER TABLE log UNION=(b)", "a", "b");
        sync.syncAndAssertEqual("INSERT INTO log VALUES (3); DROP TABLE log", "a", "b");
    }

    private static List<Object> ids(Snapshot snapshot, SourceTable table) {
        List<Object> ids = new ArrayList<>();
        snapshot.split(table, List.of("id"), false, 1).get(0).read(row -> ids.add(row.get(0)));
        return ids;
    }

    /** A table whose rows have a kilobyte each. */
    private static String rows(String table, String engine, int count) {
        return """
                CREATE TABLE %s (id int PRIMARY KEY, v text) ENGINE=%s;
                INSERT INTO %1$s WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
                SELECT a.i * 200 + b.i + 1, REPEAT('x', 1000) FROM n a, n b WHERE a.i * 200 + b.i < %d""".formatted(table, engine, count);
    }
}
