package io.copysync.source.postgres;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
import io.copysync.source.postgres.catalog.FilterFunctions;
import io.copysync.source.postgres.pgoutput.PgOutputReader;
import io.copysync.support.Threads;
import io.copysync.support.Wait;
import io.copysync.sync.SyncSupervisor;
import io.copysync.sync.SyncTimeouts;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.OwnServer;
import io.copysync.testing.Proxy;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The source's application goes on, whatever the target does. */
class SourceLimitsIT {
    private static final String TABLE =
            "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT g, repeat('x', 500) FROM generate_series(1, 40000) g";
    private static final String OURS = "FROM pg_stat_activity WHERE datname = current_database()";
    private static final String SLOTS = "FROM pg_replication_slots WHERE database = current_database()";
    private static final String PATIENTLY = "SET lock_timeout = '20s'; ";

    /** A snapshot waits for the open transactions of its whole server, so those that stall the target need another. */
    private static OwnServer targetServer;

    @RegisterExtension
    final SyncPair pair = new SyncPair(Database.source(), Database.on(targetServer.url()));

    @TempDir
    Path folder;

    @BeforeAll
    static void startTarget(@TempDir Path data) throws IOException {
        targetServer = new OwnServer(data, 0).start();
    }

    @AfterAll
    static void stopTarget() throws IOException {
        targetServer.close();
    }

    @Test
    void aStalledCopyKeepsWithinItsConnectionsAndSlotsAndGivesWayToDdl() throws SQLException {
        pair.source.execute(TABLE);
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
        String owner = pair.source.ownerUrl();
        pair.source.execute("ALTER ROLE " + pair.source.name() + " REPLICATION");
        try (Connection stall = open(pair.target, "INSERT INTO t VALUES (1)")) {
            pair.set("source.url", owner)
                    .set("snapshot.workers", "1")
                    .set("target.writers", "1")
                    .start();
            awaitLockWait(pair.target);
            eventually(() -> {
                assertThat(count(pair.source, OURS + " AND usename = current_database()"))
                        .isBetween(4, 4 + 1 + 2);
                assertThat(count(pair.source, SLOTS)).isEqualTo(2);
                assertThat(count(pair.target, OURS + " AND pid <> pg_backend_pid()") - 1)
                        .isBetween(2, 1 + 1 + 4);
            });
            pair.source.execute(PATIENTLY + "ALTER TABLE t ADD paid boolean DEFAULT true");
            stall.rollback();
        }
        pair.awaitEqual();
    }

    @Test
    void aThrottledCopyGivesWayToDdlThatWaitsBehindAConcurrentIndexBuild() {
        pair.source.execute(TABLE + "; CREATE TABLE other (id int)");
        pair.set("tables.exclude", "other").set("snapshot.max-rate", "100KB").start();
        eventually(() ->
                assertThat(count(pair.source, OURS + " AND query LIKE 'COPY%'")).isPositive());
        CompletableFuture<Void> build =
                CompletableFuture.runAsync(() -> pair.source.execute("CREATE INDEX CONCURRENTLY ON other (id)"));
        awaitLockWait(pair.source);
        pair.source.execute(PATIENTLY + "ALTER TABLE other ADD n int");
        assertThat(build).succeedsWithin(Duration.ofSeconds(20));
    }

    @Test
    void aStalledVerifyGivesWayAndThenComparesTheTable() throws SQLException {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        CompletableFuture<Cli.Result> verify;
        try (Connection stall = open(pair.target, "LOCK t")) {
            verify = CompletableFuture.supplyAsync(() -> pair.command("verify"));
            awaitLockWait(pair.target);
            assertThat(count(pair.source, "FROM pg_locks WHERE relation = 't'::regclass"))
                    .isPositive();
            eventually(() -> assertThat(count(pair.source, OURS + " AND pid <> pg_backend_pid()"))
                    .isLessThanOrEqualTo(4));
            assertThat(count(pair.source, SLOTS)).isEqualTo(2);
            pair.source.execute(PATIENTLY + "BEGIN; LOCK t; COMMIT");
            stall.rollback();
        }
        assertThat(verify.join().assertExit(0).out()).contains("public.t: equal");
    }

    @Test
    void aSecondCopyWritesOnlyTheDifferencesAndFreesItsStage() {
        pair.syncAndAssertEqual(TABLE);
        pair.start();
        pair.source.execute("UPDATE t SET v = 'y' || v WHERE id <= 10000");
        pair.awaitEqual();
        String written =
                "SELECT count(*) FROM t WHERE xmin::text::bigint > " + pair.target.value("SELECT txid_current()");
        pair.target.execute("DELETE FROM t WHERE id <= 3");
        pair.command("resync").assertExit(0);
        pair.awaitEqual();
        assertThat(pair.target.value(written)).isEqualTo("3");
        eventually(() -> assertThat(
                        count(pair.target, "FROM pg_class WHERE relpersistence = 't' AND pg_relation_size(oid) > 1e7"))
                .isZero());
    }

    @Test
    void aTableWhoseUpdatesFailIsUnpublishedWhileTheTargetIsDown() throws IOException {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        SyncSupervisor sync;
        try (Proxy proxy = new Proxy(pair.target.url())) {
            sync = pair.set("target.url", proxy.url())
                    .set("source.schema-interval", "200ms")
                    .start();
            pair.awaitEqual();
        }
        pair.source.execute("INSERT INTO t VALUES (2)");
        eventually(() -> assertThat(sync.health().failure()).isPresent());
        pair.source.execute("CREATE TABLE later (id int PRIMARY KEY); ALTER TABLE t DROP CONSTRAINT t_pkey");
        eventually(() -> pair.source.execute("UPDATE t SET id = id"));
        assertThat(pair.source.rows("TABLE pg_publication_rel")).isEmpty();
    }

    @Test
    void aSyncThatStartsWhileTheTargetIsDownGuardsItsOwnPublicationAndNoOther() throws IOException {
        String own;
        try (Proxy proxy = new Proxy(pair.target.url())) {
            own = proxy.url();
            pair.set("target.url", own)
                    .set("source.schema-interval", "100ms")
                    .syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE sound (id int PRIMARY KEY)");
        }
        pair.source.execute("CREATE TABLE later (id int PRIMARY KEY); ALTER TABLE t DROP CONSTRAINT t_pkey");
        String published = "SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_publication_tables";

        pair.set("target.url", own.replace(pair.target.name() + "?", "another?"))
                .start();
        eventually(() -> assertThat(
                        count(
                                pair.source,
                                OURS
                                        + " AND query LIKE '%found = mark%' AND pid <> pg_backend_pid() AND query_start > backend_start + interval '1 s'"))
                .isPositive());
        pair.stop();
        assertThat(pair.source.value(published)).isEqualTo("sound t");

        pair.set("target.url", own).start();
        eventually(() -> pair.source.execute("UPDATE t SET id = id"));
        assertThat(pair.source.value(published)).isEqualTo("sound");
    }

    @Test
    void aCopyThatStandsStillLetsGoOfItsSnapshotAndIsFinishedLater() throws SQLException {
        pair.source.execute(TABLE);
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
        SyncSupervisor sync = new SyncSupervisor(
                pair.settings(), Engines.newResources(), SyncTimeouts.DEFAULT, rules -> impatientSource());
        try {
            CompletableFuture<Void> ended;
            try (Connection stall = open(pair.target, "INSERT INTO t VALUES (1)")) {
                ended = CompletableFuture.runAsync(sync::runUntilCaughtUp, work -> Threads.start("sync", work));
                awaitLockWait(pair.target);
                awaitNoSnapshot();
                stall.rollback();
            }
            assertThat(ended).succeedsWithin(Duration.ofSeconds(40));
        } finally {
            sync.stop();
        }
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aSlowReadKeepsItsSnapshotAndOneThatWasGivenUpTooSoonGetsMoreTime() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 10)");
        try (LiveSource source = impatientSource()) {
            List<SourceTable> tables = source.describe().tables();
            SourceTable table = tables.get(0);
            try (Snapshot snapshot = source.snapshot(tables)) {
                Snapshot.Part part =
                        snapshot.split(table, List.of("id"), false, 1).get(0);
                part.read(row -> Wait.sleep(Duration.ofMillis(350)));
                assertThat(snapshot.query(table, (open, relation) -> Sql.exists(open, "SELECT pg_sleep(3)")))
                        .contains(true);
                // A comparison that has all it needs from the source may wait for the target for any time.
                assertThat(snapshot.query(table, (open, relation) -> {
                            awaitNoSnapshot();
                            return true;
                        }))
                        .contains(true);
                assertThatThrownBy(() -> part.read(row -> {}))
                        .isInstanceOf(Snapshot.Postponed.class)
                        .hasMessageEndingWith("for 1 s");
            }
            try (Snapshot snapshot = source.snapshot(tables)) {
                awaitNoSnapshot();
                assertThatThrownBy(() -> snapshot.query(table, (open, relation) -> true))
                        .hasMessageEndingWith("for 2 s");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pgoutput", "debezium"})
    void aStalledTargetDoesNotHoldUpTheSourcesShutdown(String engine) throws IOException, SQLException {
        try (OwnServer source = OwnServer.logical(folder)) {
            try (Connection application = Connections.open(ServerUrl.parse(source.url()))) {
                Sql.execute(application, "CREATE TABLE public.t (id int PRIMARY KEY)");
            }
            pair.set("source.url", source.url()).set("source.engine", engine).start();
            pair.settle();
            try (Connection stall = open(pair.target, "LOCK t IN SHARE MODE")) {
                source.value("INSERT INTO public.t VALUES (1) RETURNING id");
                eventually(() -> assertThat(pair.target.rows("SELECT 1 FROM pg_locks WHERE NOT granted"))
                        .isNotEmpty());
                CompletableFuture<Void> stopping = CompletableFuture.runAsync(() -> Connections.discard(source));
                Awaitility.await()
                        .atMost(Duration.ofSeconds(20))
                        .until(() -> !Files.exists(folder.resolve("postmaster.pid")));
                stopping.join();
                stall.rollback();
            }
        }
    }

    private LiveSource impatientSource() {
        return PostgresSource.open(
                pair.settings(),
                table -> true,
                FilterFunctions.NONE,
                new PgOutputReader(pair.settings()),
                new StallLimit(Duration.ofSeconds(1)));
    }

    private void awaitNoSnapshot() {
        eventually(() -> {
            assertThat(count(pair.source, SLOTS + " AND temporary")).isZero();
            assertThat(count(pair.source, OURS + " AND backend_xmin IS NOT NULL AND pid <> pg_backend_pid()"))
                    .isZero();
        });
    }

    private static Connection open(Database database, String sql) throws SQLException {
        Connection connection = database.connect();
        connection.setAutoCommit(false);
        Sql.execute(connection, sql);
        return connection;
    }

    private static void awaitLockWait(Database database) {
        eventually(() -> assertThat(count(database, OURS + " AND wait_event_type = 'Lock'"))
                .isPositive());
    }

    private static int count(Database database, String from) {
        return Integer.parseInt(database.value("SELECT count(*) " + from));
    }
}
