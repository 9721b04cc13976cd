package io.copysync.sync;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.support.Wait;
import io.copysync.sync.status.SyncStatus;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.CountingProxy;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What an idle sync costs its target, and what it reports beside others. */
class ManySyncsIT {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)";
    private static final int STATEMENTS_PER_SECOND = 5;

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void anIdleSyncHasTwoConnectionsAndSendsFewStatements() throws IOException {
        pair.syncAndAssertEqual(TABLE);
        try (CountingProxy proxy = new CountingProxy(pair.target.url())) {
            pair.set("target.url", proxy.url());
            assertIdlesCheaply(
                    proxy,
                    Engines.newResources(),
                    () -> eventually(() -> assertThat(pair.target.rows(
                                    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
                                            + " AND backend_type = 'client backend'"))
                            .hasSize(2)));
        }
    }

    @Test
    void anIdleSyncLeavesALentPoolsConnectionsAsTheyAre() throws IOException {
        pair.syncAndAssertEqual(TABLE);
        pair.target.execute("""
                CREATE FUNCTION public.refuse(text, text) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
                CREATE OPERATOR public.= (LEFTARG = text, RIGHTARG = text, FUNCTION = public.refuse)""");
        try (CountingProxy proxy = new CountingProxy(pair.target.url())) {
            HikariConfig config = new HikariConfig();
            config.setDataSource(Connections.dataSource(ServerUrl.parse(proxy.url())));
            config.setMaximumPoolSize(3);
            config.setAutoCommit(false);
            config.setIsolateInternalQueries(true);
            config.setConnectionInitSql("SET search_path = public, pg_catalog");
            try (HikariDataSource pool = new HikariDataSource(config)) {
                assertIdlesCheaply(
                        proxy,
                        Engines.newResources().withDataSource(pool),
                        () -> eventually(
                                () -> assertThat(pool.getHikariPoolMXBean().getActiveConnections())
                                        .isOne()));
                eventually(() -> assertThat(pool.getHikariPoolMXBean().getActiveConnections())
                        .isZero());
            }
        }
    }

    @Test
    void aRestartedSyncLagsUntilItHasAppliedItsBacklog() throws SQLException {
        pair.syncAndAssertEqual(TABLE);
        pair.source.execute("INSERT INTO t VALUES (2)");
        SyncSupervisor sync;
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; LOCK TABLE t");
            sync = pair.start();
            assertThat(sync.meters().lag()).isPositive();
            eventually(() -> assertThat(sync.health().status()).isPresent());
            assertThat(sync.meters().lagClock().isStarting()).isTrue();
        }
        eventually(() -> assertThat(sync.meters().lagClock().isStarting()).isFalse());
        pair.target.assertEquals(pair.source);
    }

    @Test
    void theLagOfAStartEndsWhileOnlyAnotherDatabaseWrites() throws InterruptedException {
        pair.syncAndAssertEqual(TABLE);
        AtomicBoolean done = new AtomicBoolean();
        try (Database other = Database.source()) {
            other.execute("CREATE TABLE noise (n int)");
            Thread writer = Threads.start("noise", () -> {
                while (!done.get()) {
                    other.execute("INSERT INTO noise VALUES (1)");
                }
            });
            try {
                SyncSupervisor sync = pair.start();
                eventually(
                        () -> assertThat(sync.meters().lagClock().isStarting()).isFalse());
            } finally {
                done.set(true);
                writer.join();
            }
        }
    }

    @Test
    void syncsOfOneNameOnOneRegistryHaveMetersOfTheirOwnPools() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        pair.set("name", "same");
        try (Target one = Target.open(pair.settings(), Engines.newResources().withRegistry(registry))) {
            try (Target two =
                    Target.open(pair.settings(), Engines.newResources().withRegistry(registry))) {
                assertThat(two.name()).isEqualTo(one.name());
                assertThat(registry.get("hikaricp.connections").gauges())
                        .extracting(gauge -> gauge.getId().getTag("pool"))
                        .containsExactlyInAnyOrder("copysync-target-same", "copysync-target-same-2");
            }
            assertThat(registry.get("hikaricp.connections").gauges())
                    .extracting(Gauge::value)
                    .containsExactly(1.0);
        }
    }

    /** A slow machine only lowers the rate. The sync must then still notice a request. */
    private void assertIdlesCheaply(CountingProxy proxy, Resources resources, Runnable assertConnections) {
        SyncSupervisor sync = new SyncSupervisor(pair.settings(), resources);
        Thread thread = Threads.start("service", sync::run);
        try {
            sync.awaitCatchUp();
            eventually(() -> assertThat(sync.health().status()).isPresent());
            SyncStatus first = sync.health().status().orElseThrow();
            long start = System.nanoTime();
            int unused = proxy.takeStatements();
            Wait.sleep(SyncTimeouts.DEFAULT.heartbeat());
            eventually(() -> assertThat(sync.health().status().orElseThrow()).isNotSameAs(first));
            long statements = proxy.takeStatements();
            long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds() + 2;
            assertThat(statements).isBetween(2L, STATEMENTS_PER_SECOND * seconds);
            assertConnections.run();

            pair.target.execute("INSERT INTO copysync." + pair.source.name() + " VALUES ('resync/*', '')");
            eventually(() -> assertThat(sync.meters().rowsCopied()).isOne());
        } finally {
            sync.stop();
            Threads.join(thread);
        }
    }
}
