package io.copysync.verify;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.CopySync;
import io.copysync.Sync;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.testing.SyncPair;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.ds.PGSimpleDataSource;

class AuditIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    private final SimpleMeterRegistry registry = new SimpleMeterRegistry();

    @BeforeEach
    void syncAndThenChangeTheTarget() {
        pair.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT g, 0 FROM generate_series(1, 100) g;
                CREATE TABLE busy (id serial PRIMARY KEY)""");
        pair.target.execute("UPDATE t SET v = 1 WHERE id = 77; DELETE FROM t WHERE id = 5");
    }

    @Test
    void aDifferenceIsReportedAndLeftAloneWhileABusyTableIsProvedEqual() throws InterruptedException {
        try (Sync sync = audited().set("target.url", pair.target.url()).build().start()) {
            eventually(() -> {
                pair.source.execute("INSERT INTO busy DEFAULT VALUES");
                assertThat(gauge("differing.rows", "t")).isEqualTo(2);
                assertThat(gauge("equal.timestamp.seconds", "busy")).isPositive();
            });
            sync.awaitCaughtUp(Duration.ofMinutes(3));
        }
        assertThat(gauge("equal.timestamp.seconds", "t")).isZero();
        assertThat(pair.command("status").assertExit(0).out())
                .contains("1 missing, 0 extra, 1 changed", "never proved equal", "proved equal at");
        assertThat(pair.json(0, "status").get("tables").findValuesAsText("outcome"))
                .containsExactly("EQUAL", "DIFFERS");
        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo("99");
    }

    @Test
    void aDifferenceIsRepairedAlsoThroughAProgramsOwnDataSource() throws InterruptedException {
        PGSimpleDataSource target = new PGSimpleDataSource();
        ServerUrl url = ServerUrl.parse(pair.target.url());
        target.setUrl(Connections.jdbcUrl(url));
        target.setUser(url.user());
        target.setPassword(url.password());
        try (Sync sync =
                audited().set("verify.repair", "true").target(target).build().start()) {
            eventually(() -> assertThat(gauge("equal.timestamp.seconds", "t")).isPositive());
            assertThat(sync.awaitCaughtUp(Duration.ofMinutes(3)).rowsCopied()).isEqualTo(100);
        }
        pair.target.assertEquals(pair.source);
        assertThat(registry.get("copysync.audit.repairs").counter().count()).isEqualTo(1);
        assertThat(pair.command("status").out()).contains("earlier: 1 missing");
    }

    @Test
    void rowsThatAProgramsFunctionDropsAreNoDifference() throws InterruptedException {
        pair.target.execute("DELETE FROM t");
        try (Sync sync = audited()
                .set("target.url", pair.target.url())
                .transform("t", (table, row) -> null)
                .build()
                .start()) {
            eventually(() -> assertThat(gauge("equal.timestamp.seconds", "t")).isPositive());
            assertThat(sync.awaitCaughtUp(Duration.ofMinutes(3)).rowsCopied()).isZero();
        }
    }

    @Test
    void aRepairWithoutAnAuditIsRefused() {
        assertThat(pair.set("verify.repair", "true")
                        .command("run")
                        .assertExit(2)
                        .err())
                .contains("verify.interval");
    }

    private CopySync.Builder audited() {
        return CopySync.builder()
                .set("name", pair.source.name())
                .set("source.url", pair.source.url())
                .set("verify.interval", "1s")
                .meterRegistry(registry);
    }

    private double gauge(String name, String table) {
        return registry.get("copysync.audit." + name)
                .tag("table", "public." + table)
                .gauge()
                .value();
    }
}
