package io.copysync.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.testing.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MySqlOperationsIT extends OnMySql {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);";
    private static final int ACCOUNTS = 1 << 17;

    @Test
    void checkNamesEachMissingPrivilegeAndThoseAreEnough() {
        sync.source(
                TABLE
                        + "CREATE TABLE c (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO c VALUES (1)");
        sync.asNewUser();
        List<String> grants = new ArrayList<>();
        for (List<Finding> problems = problems(); !problems.isEmpty(); problems = problems()) {
            String fix = problems.get(0).fix();
            assertThat(grants).doesNotContain(fix);
            grants.add(fix);
            sync.source(fix.substring(fix.indexOf("GRANT")));
        }
        assertThat(grants).hasSize(onMariaDb() ? 2 : 3);
        sync.catchUp();
        sync.syncWithoutCopy("c", "c", "DELETE FROM t");
    }

    @Test
    void checkNamesEachWrongSetting() {
        sync.source(TABLE + "SET GLOBAL binlog_format = MIXED, GLOBAL binlog_row_image = MINIMAL");
        try {
            assertThat(stop()).contains("SET GLOBAL binlog_format = ROW", "SET GLOBAL binlog_row_image = FULL");
        } finally {
            sync.source("SET GLOBAL binlog_format = ROW, GLOBAL binlog_row_image = FULL");
        }
    }

    @Test
    void aWrongPasswordNeedsAPersonAndIsNotPrinted() {
        String url = sync.url().replace("root@", "root:hunter2@");
        Cli.Result result =
                Cli.run("run", "--source", url, "--target", sync.target().url()).assertExit(3);
        assertThat(result.err()).contains("Access denied", "password").doesNotContain("hunter2");
    }

    @Test
    void eitherSchemeReachesEitherServer() {
        sync.source(TABLE);
        String url = sync.url().replaceFirst("^\\w+", onMariaDb() ? "mysql" : "mariadb");
        Cli.run(
                        "run",
                        "--until-caught-up",
                        "--source",
                        url,
                        "--target",
                        sync.target().url())
                .assertExit(0);
        sync.assertEqual();
    }

    @Test
    void aDebeziumSettingThatWouldDoNothingIsRefused() {
        Cli.Result result =
                sync.with("source.debezium.column.exclude.list=a.b.c").tryToCatchUp();
        assertThat(result.assertExit(2).err()).contains("source.debezium.column.exclude.list would have no effect");
    }

    @Test
    void verifyFindsAChangedRowAndRepairsIt() {
        sync.syncAndAssertEqual(TABLE
                + "CREATE TABLE plain (id int, at date) ENGINE=MyISAM; INSERT INTO plain VALUES (1, '2026-01-02')");
        sync.command("verify").assertExit(0);
        sync.inTarget("UPDATE ~.t SET id = 2; DELETE FROM ~.plain");
        assertThat(sync.command("verify").assertExit(1).out()).contains(".t", ".plain");
        sync.command("verify", "--repair");
        sync.assertEqual();
    }

    @Test
    void aPurgedBinlogIsAGapThatResyncCloses() {
        sync.syncAndAssertEqual(TABLE);
        sync.source("INSERT INTO t VALUES (2); FLUSH BINARY LOGS");
        // The server keeps a file until it has noticed that its reader is gone.
        await().until(() -> {
            List<String> files = sync.sourceRows("SHOW BINARY LOGS");
            sync.source("PURGE BINARY LOGS TO '" + files.get(files.size() - 1).replaceFirst("\\|.*", "") + "'");
            return files.size() == 1;
        });
        assertThat(stop()).contains("has purged binlog.", "resync");
        resync();
        sync.assertEqual();
    }

    @Test
    void anotherBinlogUnderTheSameNameIsAGap() {
        resetBinlog();
        sync.syncAndAssertEqual(TABLE);
        String second = sync.sourceRows("SELECT UNIX_TIMESTAMP()").get(0);
        await().until(() -> !sync.sourceRows("SELECT UNIX_TIMESTAMP()").contains(second));
        resetBinlog();
        assertThat(stop()).contains("does not reach", "another server", "resync");
        sync.source(IntStream.range(2, 50)
                .mapToObj(id -> "INSERT INTO t VALUES (" + id + ")")
                .collect(joining(";")));
        assertThat(stop()).contains("is not the file that this sync has read", "resync");
        resync();
        sync.syncAndAssertEqual("DELETE FROM t WHERE id = 1");
    }

    @Test
    void aLargeTableIsCopiedInRangesThatMeetAndReachBothEndsOfItsKey() {
        sync.source("CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (0);"
                + IntStream.range(0, 17)
                        .mapToObj(bit -> "INSERT INTO t SELECT id + " + (1 << bit) + " FROM t;")
                        .collect(joining())
                + "ANALYZE TABLE t; CREATE TABLE wide LIKE t; INSERT INTO wide SELECT id FROM t;"
                + "INSERT INTO wide VALUES (" + Long.MIN_VALUE + "), (" + Long.MAX_VALUE + "); ANALYZE TABLE wide");
        sync.catchUp();
        String summary = "SELECT count(*), min(id), max(id), count(DISTINCT xmin::text) > 1 FROM ~.";
        assertThat(sync.targetRows(summary + "t")).containsExactly("131072|0|131071|t");
        assertThat(sync.targetRows(summary + "wide"))
                .containsExactly("131074|" + Long.MIN_VALUE + "|" + Long.MAX_VALUE + "|t");
    }

    @Test
    void aRunningSyncFollowsDdlAndComesBackAfterItsConnectionsAreCut() {
        sync.source(TABLE + "GRANT ALL ON *.* TO " + sync.asNewUser());
        sync.start();
        await().ignoreExceptions().untilAsserted(sync::assertEqual);
        sync.source("ALTER TABLE t ADD n int DEFAULT 4; CREATE TABLE later AS SELECT * FROM t");
        await().ignoreExceptions().untilAsserted(sync::assertEqual);
        for (String id :
                sync.sourceRows("SELECT id FROM information_schema.processlist WHERE user = '" + sync.name() + "'")) {
            // It may have ended meanwhile.
            Throwable unused = org.assertj.core.api.Assertions.catchThrowable(() -> sync.source("KILL " + id));
        }
        sync.source("INSERT INTO t VALUES (2, 2)");
        await().untilAsserted(sync::assertEqual);
    }

    @Test
    void afterEachKillTheTargetHoldsWholeTransactionsAndEachExactlyOnce(@TempDir Path folder) throws Exception {
        sync.source(
                "CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL); CREATE TABLE moves (payer int, amount int);"
                        + "INSERT INTO accounts VALUES (0, 100);"
                        + IntStream.range(0, 17)
                                .mapToObj(
                                        bit -> "INSERT INTO accounts SELECT id + " + (1 << bit) + ", 100 FROM accounts")
                                .collect(joining(";")));
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> transfer(done));
        try {
            Path log = folder.resolve("log");
            killWhen(log, () -> Files.readString(log).contains("Copying"));
            for (int round = 0; round < 2; round++) {
                int written = Integer.parseInt(
                        sync.sourceRows("SELECT count(*) FROM moves").get(0));
                killWhen(
                        log,
                        () -> !sync.targetRows("SELECT 1 FROM ~.moves OFFSET " + (written + 100) + " LIMIT 1")
                                        .isEmpty()
                                && Files.readString(log).contains("Streaming 2"));
                assertThat(
                                sync.targetRows(
                                        "SELECT sum(balance), sum(balance - 100) FILTER (WHERE id = 0) - (SELECT sum(amount) FROM ~.moves) FROM ~.accounts"))
                        .containsExactly(100 * ACCOUNTS + "|0");
            }
        } finally {
            done.set(true);
            writer.join();
        }
        sync.catchUp();
        sync.assertEqual();
    }

    private void killWhen(Path log, java.util.concurrent.Callable<Boolean> condition) throws Exception {
        Files.writeString(log, "");
        Process service = Cli.start(log, List.of("-XX:TieredStopAtLevel=1"), sync.arguments("run"));
        try {
            await().until(() -> !service.isAlive() || condition.call());
            assertThat(service.isAlive()).as(Files.readString(log)).isTrue();
        } finally {
            service.destroyForcibly().waitFor();
        }
    }

    private void transfer(AtomicBoolean done) {
        Random dice = new Random(1);
        try (Connection connection = sync.connect()) {
            while (!done.get()) {
                Sql.execute(connection, """
                        BEGIN; UPDATE accounts SET balance = balance - 7 WHERE id = %1$d; UPDATE accounts SET balance = balance + 7 WHERE id = 0;
                        INSERT INTO moves VALUES (%1$d, 7); COMMIT; DO SLEEP(0.01)""".formatted(1 + dice.nextInt(ACCOUNTS - 1)));
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private List<Finding> problems() {
        try (LiveSource source = openSource()) {
            return source.check(false).stream().filter(Finding::blocking).toList();
        }
    }

    /** MariaDB refuses until it has noticed that its last reader is gone. */
    private void resetBinlog() {
        boolean old = onMariaDb() || sync.sourceRows("SELECT VERSION()").get(0).startsWith("8.0");
        await().ignoreExceptions()
                .untilAsserted(() -> sync.source(old ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS"));
    }

    private static ConditionFactory await() {
        return Awaitility.await().atMost(Duration.ofMinutes(2));
    }

    @Test
    void aSnapshotSelectsRowsByRangeAndKey() {
        sync.source("""
        CREATE TABLE t (id bigint unsigned, at timestamp(3), PRIMARY KEY (id, at)); CREATE TABLE u (id int, s char(1), PRIMARY KEY (id, s));
        SET time_zone = '+00:00'; INSERT INTO t VALUES (1, '2026-01-01'), (5, '2026-01-01'), (5, '2026-01-01 00:00:00.5'), (~0, '2026-01-01')""");
        try (LiveSource source = openSource()) {
            List<SourceTable> tables = source.describe().tables();
            try (Snapshot snapshot = source.snapshot(tables)) {
                assertThat(snapshot.extent(tables.get(1))).isEmpty();
                assertThat(snapshot.extent(tables.get(0)).orElseThrow().last()).isEqualTo(Long.MAX_VALUE - 1);
                List<Snapshot.Range> ranges = List.of(new Snapshot.Range(2, Long.MAX_VALUE));
                List<List<Object>> keys = new ArrayList<>();
                snapshot.select(tables.get(0), List.of("id", "at"), false, new Snapshot.Subset(ranges, null))
                        .read(row -> keys.add(List.of(row.values())));
                assertThat(keys).hasSize(3);
                List<List<Object>> found = new ArrayList<>();
                snapshot.select(
                                tables.get(0),
                                List.of("id", "at"),
                                false,
                                new Snapshot.Subset(ranges, keys.subList(1, 3)))
                        .read(row -> found.add(List.of(row.values())));
                assertThat(found).isEqualTo(keys.subList(1, 3));
            }
        }
    }

    @Test
    void checkWarnsOfAServerThatRetainsNoBinlogAsRdsReportsIt() {
        sync.source("""
        CREATE TABLE kept (hours int); INSERT INTO kept VALUES (NULL);
        CREATE PROCEDURE mysql.rds_show_configuration() SELECT 'binlog retention hours', hours FROM %1$s.kept;
        CREATE PROCEDURE mysql.rds_set_configuration(name text, value int) UPDATE %1$s.kept SET hours = value""".formatted(sync.name()));
        try (LiveSource source = openSource()) {
            String fix = source.check(false).stream()
                    .filter(finding -> finding.text().contains("RDS"))
                    .findFirst()
                    .orElseThrow()
                    .fix();
            sync.source(fix.substring(fix.indexOf("CALL")));
            assertThat(source.check(false)).noneMatch(finding -> finding.text().contains("RDS"));
        } finally {
            sync.source("DROP PROCEDURE mysql.rds_show_configuration; DROP PROCEDURE mysql.rds_set_configuration");
        }
    }
}
