package io.copysync.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.EmbeddedServer;
import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The slot's effects on its server, which these tests have to themselves because they change its settings. */
class SlotIT {
    private static final String TABLE = "CREATE TABLE t (id serial PRIMARY KEY, v text)";

    private static EmbeddedServer server;

    @RegisterExtension
    final SyncPair pair = new SyncPair(Database.on(server.url("postgres")), Database.target());

    @BeforeAll
    static void startServer() {
        server = EmbeddedServer.start(Map.of("synchronous_commit", "local"));
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Test
    void aCatchUpLetsTheSourceRemoveTheLogThatItRead() {
        pair.syncAndAssertEqual(TABLE);
        for (String largeBacklog : List.of("1MB", "10GB")) {
            for (int i = 0; i < 5; i++) {
                pair.source.execute("INSERT INTO t (v) VALUES ('x'); SELECT pg_switch_wal()");
                pair.source.execute("CHECKPOINT");
            }
            pair.set("source.large-backlog", largeBacklog).syncAndAssertEqual();

            String retained = pair.source.value("SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots");
            assertThat(Long.parseLong(retained)).as(largeBacklog).isLessThan(20 << 20);
        }
    }

    /** One row takes as long as a commit may go without being durable, and a later one waits for the test. */
    @Test
    void aLongCatchUpLetsTheSourceRemoveWhatIsDurableWhileItGoesOn() throws SQLException {
        pair.set("source.large-backlog", "1MB").set("target.writers", "1").set("batch.max-rows", "5");
        pair.syncAndAssertEqual(TABLE);
        pair.target.execute("""
                ALTER TABLE t ADD CHECK (CASE id WHEN 150 THEN pg_sleep(5)::text WHEN 170 THEN pg_advisory_xact_lock(1)::text END <> 'x')""");
        List<String> positions = new ArrayList<>();
        for (int rows = 0; rows < 240; rows += 10) {
            positions.add(pair.source.value("SELECT pg_current_wal_lsn()"));
            pair.source.execute("""
                    DO $$ BEGIN FOR i IN 1..10 LOOP
                      INSERT INTO t (v) VALUES ('x'); PERFORM pg_logical_emit_message(true, 'other', repeat('x', 200000)); COMMIT;
                    END LOOP; END $$""");
            pair.source.execute("CHECKPOINT");
        }
        String slot = "SELECT %s FROM pg_replication_slots WHERE NOT temporary";
        try (Connection holder = pair.target.connect()) {
            Sql.execute(holder, "SELECT pg_advisory_lock(1)");
            pair.start();

            // Row 150 is durable, and the slot may keep a segment of log before it, which has 80 rows.
            SyncPair.eventually(
                    () -> assertThat(pair.source.value(slot.formatted("restart_lsn > '" + positions.get(5) + "'")))
                            .isEqualTo("t"));
            assertThat(pair.source.value(slot.formatted("confirmed_flush_lsn < '" + positions.get(17) + "'")))
                    .isEqualTo("t");
            assertThat(pair.source.value("SELECT count(*) FROM pg_replication_slots WHERE temporary"))
                    .as("still reading by SQL")
                    .isNotEqualTo("0");
        }
        pair.awaitEqual();
    }

    @Test
    void aCatchUpThatEndsInABacklogConfirmsItsSlot() {
        pair.set("source.large-backlog", "1MB").syncAndAssertEqual(TABLE);
        // Each chunk needs a transaction, since the stream takes over after an empty one.
        for (int i = 0; i < 3; i++) {
            pair.source.execute(
                    "INSERT INTO t (v) VALUES ('x'); SELECT pg_logical_emit_message(true, 'other', repeat('x', 400000))");
        }
        String end = pair.source.value("SELECT pg_current_wal_lsn()");

        pair.syncAndAssertEqual();

        SyncPair.eventually(() -> assertThat(pair.source.value(
                        "SELECT confirmed_flush_lsn >= '" + end + "' FROM pg_replication_slots WHERE NOT temporary"))
                .isEqualTo("t"));
    }

    @Test
    void retainedLogIsWarnedOfBeforeItReachesItsLimit() {
        String warning = "two thirds of the source's max_slot_wal_keep_size of 64MB";
        pair.syncAndAssertEqual(TABLE);
        try {
            set("max_slot_wal_keep_size", "64MB");
            assertThat(pair.command("check").out()).doesNotContain(warning);
            pair.source.execute("SELECT pg_logical_emit_message(true, 'other', repeat('x', 45000000))");

            assertThat(pair.command("check").assertExit(0).out()).contains(warning);
            assertThat(pair.command("status").out()).contains(warning);
            assertThat(pair.syncAndAssertEqual()).isZero();
        } finally {
            set("max_slot_wal_keep_size", "-1");
        }
    }

    /** Views stand in for PostgreSQL 18's catalog. */
    @Test
    void theIdleTimeoutIsWarnedOfAndNamedAsTheCauseOfALostSlot() throws SQLException {
        Slot slot = new Slot(ServerUrl.parse(pair.source.url()), "idle", "idle");
        try (Connection connection = pair.source.connect()) {
            assertThat(SlotRetention.checkIdleTimeout(connection)).isEmpty();
            Sql.execute(connection, """
                    CREATE TEMP VIEW pg_settings (name, setting, unit) AS VALUES ('idle_replication_slot_timeout', '10', 's');
                    CREATE TEMP VIEW pg_replication_slots (slot_name, database, wal_status, invalidation_reason, confirmed_flush_lsn)
                      AS VALUES ('idle', current_database(), 'lost', 'idle_timeout', '0/1'::pg_lsn)""");
            assertThat(SlotRetention.checkIdleTimeout(connection).orElseThrow().text())
                    .contains("idle_replication_slot_timeout", "10 s");
            assertThatThrownBy(() -> slot.checkReaches(connection, 1))
                    .hasMessageContaining("idle_replication_slot_timeout");
        }
    }

    @Test
    void theStreamTakesOverWhenTheSessionOfABacklogChunkIsEnded() throws SQLException {
        String decoded = "FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid"
                + " WHERE temporary AND query LIKE 'COPY%' AND wait_event_type = 'Client'";
        pair.syncAndAssertEqual(TABLE);
        pair.source.execute(
                "INSERT INTO t (v) SELECT repeat('x', 900) FROM generate_series(1, 50); COMMIT; ".repeat(100));
        pair.set("source.large-backlog", "1MB").set("batch.max-bytes", "64KB");
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; LOCK t IN SHARE MODE");
            pair.start();
            SyncPair.eventually(() ->
                    assertThat(pair.source.value("SELECT count(*) " + decoded)).isEqualTo("2"));
            pair.source.execute("SELECT pg_terminate_backend(pid, 10000) FROM (SELECT pid " + decoded
                    + " ORDER BY backend_start DESC LIMIT 1) AS ahead");
        }
        pair.awaitEqual();
    }

    @Test
    void theSyncStopsRatherThanBecomeASynchronousStandby() throws SQLException {
        pair.source.execute(TABLE);
        pair.set("source.url", pair.source.url() + "?application_name=standby&socketTimeout=60");
        try {
            setStandbys("standby");
            pair.start();
            pair.awaitEqual();
            SyncPair.eventually(() -> assertThat(pair.source.rows("SELECT sync_priority FROM pg_stat_replication"))
                    .containsExactly("0"));

            try (Connection blocker = pair.target.connect()) {
                Sql.execute(blocker, "BEGIN; LOCK t IN SHARE MODE");
                pair.source.execute("INSERT INTO t (v) VALUES ('x')");
                setStandbys("ANY 1 (standby, *)");
                SyncPair.eventually(() -> assertThat(pair.source.rows("TABLE pg_stat_replication"))
                        .isEmpty());
            }
            assertThatThrownBy(() -> pair.ended().get(1, TimeUnit.MINUTES))
                    .cause()
                    .isInstanceOf(NeedsAttentionException.class)
                    .hasMessageContaining("synchronous_standby_names");
            pair.stop();
        } finally {
            setStandbys("");
        }
        assertThat(pair.syncAndAssertEqual()).isZero();
    }

    /** A commit that waits for a standby is in the log, but no query sees it yet. */
    @Test
    void aColumnThatTheLogShowsBeforeTheCatalogDoesNeedsNoCopy() {
        pair.syncAndAssertEqual("CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1)");
        SyncSupervisor service = pair.start();
        service.catchUp().join();
        CompletableFuture<Void> commit;
        try {
            setStandbys("absent");
            commit = CompletableFuture.runAsync(() -> pair.source.execute(
                    "SET synchronous_commit = on; ALTER TABLE late ADD n int; INSERT INTO late VALUES (2, 2)"));
            SyncPair.eventually(() -> assertThat(pair.source.value("""
                SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'
                AND NOT EXISTS (SELECT FROM pg_stat_replication WHERE sent_lsn < pg_current_wal_flush_lsn())""")).isEqualTo("1"));
        } finally {
            setStandbys("");
        }
        commit.join();

        pair.awaitEqual();
        assertThat(service.meters().rowsCopied()).isZero();
    }

    private void setStandbys(String names) {
        set("synchronous_standby_names", names);
    }

    private void set(String setting, String value) {
        pair.source.execute("ALTER SYSTEM SET " + setting + " = " + Sql.literal(value));
        pair.source.execute("SELECT pg_reload_conf()");
        SyncPair.eventually(
                () -> assertThat(pair.source.value("SHOW " + setting)).isEqualTo(value));
    }
}
