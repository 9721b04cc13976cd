package io.copysync.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.testing.Database;
import io.copysync.testing.OwnServer;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A source or a target with a physical standby. */
class SlotFailoverIT {
    /** Without a key, so that a doubled change shows. */
    private static final String TABLE =
            "CREATE TABLE t (v int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (0)";

    private static final String WRITE = "INSERT INTO t SELECT generate_series(1, 100)";
    private static final String COUNT = "SELECT count(*) FROM t";
    private static final Pattern PRINTED_FIX =
            Pattern.compile("ALTER SYSTEM SET synchronized[^;]*;|SELECT pg_reload_conf\\(\\);");

    @TempDir
    Path folder;

    private OwnServer primary;
    private OwnServer standby;
    private SyncPair pair;
    private Database shared;

    @BeforeEach
    void startPrimary() throws IOException {
        primary = OwnServer.logical(folder.resolve("primary"));
    }

    @AfterEach
    void stop() throws IOException {
        pair.stop();
        shared.close();
        standby.close();
        primary.close();
    }

    @Test
    void aRunningSyncStaysBehindTheStandbyAndFollowsItsPromotionWithoutACopy() throws IOException, SQLException {
        ownSource();
        standby = primary.addStandby(folder.resolve("standby"), true);
        pair.set("source.url", onBoth(pair.source, "?target_session_attrs=primary"))
                .set("source.large-backlog", "1KB")
                .syncAndAssertEqual();
        try (Connection replication = Connections.openReplication(ServerUrl.parse(pair.source.url()), Map.of())) {
            SyncPair.eventually(
                    () -> assertThat(primary.value("SELECT bool_or(active) FROM pg_replication_slots WHERE failover"))
                            .isEqualTo("f"));
            // The first release made slots without this.
            Sql.execute(replication, "ALTER_REPLICATION_SLOT " + pair.source.name() + " (FAILOVER false)");
        }
        SyncPair.eventually(() -> assertThat(check()).contains("SET synchronized_standby_slots = 'standby'"));
        PRINTED_FIX.matcher(check()).results().forEach(fix -> pair.source.execute(fix.group()));
        SyncPair.eventually(() -> assertThat(check()).doesNotContain("failover"));

        standby.close();
        pair.source.execute(WRITE);
        assertThat(check()).contains("no standby is connected");
        SyncSupervisor service = pair.start();
        SyncPair.eventually(() -> assertThat(primary.value(
                        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'WaitForStandbyConfirmation'"))
                .isEqualTo("1"));
        assertThat(pair.target.value(COUNT)).isEqualTo("1");

        standby.start();
        SyncPair.eventually(() -> {
            primary.value("SELECT txid_current() || ' ' || pg_log_standby_snapshot()");
            assertThat(standby.value("SELECT count(*) FROM pg_replication_slots WHERE synced AND NOT temporary"))
                    .isEqualTo("1");
        });
        pair.source.execute(WRITE);
        pair.awaitEqual();

        primary.close();
        standby.promote();
        valueOn(standby, pair.source, WRITE + " RETURNING v");
        pair.settle();
        assertThat(pair.target.value(COUNT)).isEqualTo("301");
        assertThat(service.meters().rowsCopied()).isZero();
    }

    @Test
    void aStandbyServesAsTheSourceWithAReadyPublicationAndThePrintedNudge() throws IOException {
        ownSource();
        pair.source.execute("CREATE PUBLICATION ready FOR TABLE t");
        standby = primary.addStandby(folder.resolve("standby"), false);
        SyncPair.eventually(() -> assertThat(check()).contains("no standby synchronizes slots"));

        pair.set("source.url", pair.source.url().replace(primary.host(), standby.host()));
        assertThat(pair.catchUp().assertExit(3).err()).contains("is a standby", "source.publication");

        String nudge = "SELECT pg_log_standby_snapshot();";
        assertThat(pair.set("source.publication", "ready")
                        .command("check")
                        .assertExit(0)
                        .out())
                .contains(nudge);
        CompletableFuture<Void> caughtUp = pair.start().catchUp();
        SyncPair.eventually(() -> {
            pair.source.execute(nudge);
            assertThat(caughtUp).isCompleted();
        });
        pair.source.execute(WRITE);
        pair.awaitInTarget(COUNT, "101");
    }

    @Test
    void aReadOnlyTargetIsWaitedForAndOneThatLostCommitsStopsTheSync() throws IOException {
        shared = Database.source();
        pair = new SyncPair(shared, Database.on(primary.url()));
        pair.source.execute(TABLE);
        standby = primary.addStandby(folder.resolve("standby"), false);
        SyncSupervisor service = pair.set("target.url", onBoth(pair.target, "")).start();
        pair.awaitEqual();

        // The first failover loses nothing, but leaves the target read-only for a while.
        primary.close();
        pair.source.execute(WRITE);
        SyncPair.eventually(
                () -> assertThat(service.health().failure().orElse("")).contains("during recovery"));
        standby.promote();
        pair.settle();
        assertThat(countOn(standby)).isEqualTo("101");

        // The old primary, which lacks that commit, takes over again.
        SyncPair.eventually(() -> assertThat(pair.source.value("SELECT confirmed_flush_lsn >= '" + checkpointOn(standby)
                        + "' FROM pg_replication_slots WHERE slot_name = current_database()"))
                .isEqualTo("t"));
        standby.close();
        primary.start();
        assertThatThrownBy(() -> pair.ended().get(1, TimeUnit.MINUTES))
                .cause()
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageContainingAll("lost commits in a failover", "copysync resync");
        pair.stop();
        pair.command("resync").assertExit(0);
        pair.target.assertEquals(pair.source);
    }

    private void ownSource() {
        shared = Database.target();
        pair = new SyncPair(Database.on(primary.url()), shared);
        pair.source.execute(TABLE);
    }

    private String check() {
        return pair.command("check").out();
    }

    private String onBoth(Database database, String parameters) {
        return database.url().replace(primary.host(), primary.host() + "," + standby.host()) + parameters;
    }

    private String countOn(OwnServer server) {
        return valueOn(server, pair.target, COUNT);
    }

    private String checkpointOn(OwnServer server) {
        return valueOn(
                server, pair.target, "SELECT value FROM copysync." + pair.source.name() + " WHERE key = 'offset/log'");
    }

    private static String valueOn(OwnServer server, Database database, String sql) {
        try (Connection connection =
                Connections.open(ServerUrl.parse(server.url()).withDatabase(database.name()))) {
            Sql.execute(connection, "SET search_path = public");
            return Sql.text(connection, sql);
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }
}
