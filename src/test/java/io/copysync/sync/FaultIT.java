package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.EmbeddedServer;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.Proxy;
import io.copysync.testing.SyncPair;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A running sync rides out what a retry can cure, exactly once, and refuses to go on over a gap. */
class FaultIT {
    /** Without a key, so that a doubled change shows. */
    private static final String TABLE =
            "CREATE TABLE t (v int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (0)";

    private static final String WRITE = "INSERT INTO t SELECT generate_series(1, 10)";
    private static final String BLOCKED =
            "SELECT count(*) FROM pg_locks l JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void cutConnectionsAndALostCommitAnswerDoubleNothing() throws IOException {
        try (Proxy source = new Proxy(pair.source.url());
                Proxy target = new Proxy(pair.target.url())) {
            start(pair.set("source.url", source.url()).set("target.url", target.url()));
            for (Runnable fault : List.<Runnable>of(target::loseNextCommitAnswer, source::cut, target::cut)) {
                fault.run();
                pair.source.execute(WRITE);
                pair.awaitEqual();
            }
            assertThat(target.isWaitingForCommit()).isFalse();
            pair.stop();
        }
    }

    @Test
    void silentConnectionsAreReplacedAndALongWaitForALockIsNot() throws IOException, SQLException {
        try (Proxy source = new Proxy(pair.source.url());
                SyncPair second = new SyncPair();
                Proxy target = new Proxy(second.target.url());
                SyncPair third = new SyncPair();
                Connection reader = third.target.connect()) {
            String impatient = "silenceTimeout=2";
            start(pair.set("source.url", source.url() + "&" + impatient));
            start(second.set("target.url", target.url() + "&" + impatient));
            start(third.set("target.url", third.target.url() + "?" + impatient));
            Sql.execute(reader, "BEGIN; LOCK t IN SHARE MODE");
            third.source.execute(WRITE);
            third.awaitInTarget(BLOCKED, "1");
            String waiter = third.target.value(BLOCKED.replace("count(*)", "pid"));
            source.silence();
            target.silence();
            List.of(pair, second).forEach(each -> each.source.execute(WRITE));
            List.of(pair, second).forEach(each -> each.awaitInTarget("SELECT count(*) FROM t", "11"));
            assertThat(third.target.value(BLOCKED.replace("count(*)", "pid"))).isEqualTo(waiter);
            Sql.execute(reader, "COMMIT");
            third.awaitEqual();
            List.of(pair, second).forEach(SyncPair::stop);
        }
    }

    @Test
    void aDeadlockIsRetried() throws SQLException {
        pair.source.execute("CREATE TABLE u (id int PRIMARY KEY)");
        pair.target.execute("ALTER DATABASE " + pair.target.name() + " SET deadlock_timeout = '5s'");
        start(pair);
        try (Connection other = pair.target.connect()) {
            Sql.execute(other, "SET deadlock_timeout = '1h'; BEGIN; LOCK u");
            pair.source.execute(WRITE + "; INSERT INTO u VALUES (1)");
            pair.awaitInTarget(BLOCKED, "1");
            Sql.execute(other, "SET lock_timeout = '60s'; LOCK t; COMMIT");
        }
        pair.awaitEqual();
    }

    @Test
    void aFullDiskIsWaitedOut() {
        start(pair);
        pair.target.execute("""
                CREATE SEQUENCE tries;
                CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS
                  $$ BEGIN IF nextval('public.tries') < 3 THEN RAISE disk_full; END IF; RETURN NULL; END $$;
                CREATE TRIGGER no_room AFTER INSERT ON t EXECUTE FUNCTION no_room(); ALTER TABLE t ENABLE ALWAYS TRIGGER no_room""");
        pair.source.execute(WRITE);
        pair.awaitEqual();
        assertThat(pair.target.value("SELECT last_value FROM tries")).isEqualTo("3");
    }

    @Test
    void aRestartOfTheServersIsSurvived(@TempDir Path folder) throws IOException {
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setDataDirectory(folder.resolve("data"))
                .setCleanDataDirectory(false)
                .setPGStartupWait(Duration.ofMinutes(1))
                .setServerConfig("wal_level", "logical");
        EmbeddedPostgres server = builder.start();
        String url = "postgresql://postgres@127.0.0.1:" + server.getPort() + "/postgres";
        try (SyncPair own = new SyncPair(Database.on(url), Database.on(url))) {
            start(own);
            own.source.execute(WRITE);
            server.close();
            server = builder.setPort(server.getPort()).start();
            own.source.execute(WRITE);
            own.awaitEqual();
        } finally {
            server.close();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT pg_drop_replication_slot(current_database()) | is gone
            SELECT pg_replication_slot_advance(current_database(), pg_current_wal_flush_lsn()) | is ahead of the checkpoint
            DO $$ BEGIN EXECUTE format('DROP PUBLICATION %I', current_database()); END $$ | is gone
            """)
    void aGapInTheLogStopsTheSyncUntilResync(String fault, String cause) {
        pair.syncAndAssertEqual(TABLE);
        pair.source.execute(WRITE);
        SyncPair.eventually(() -> pair.source.execute(fault));
        mend(pair, cause);
    }

    @Test
    void anInvalidatedSlotStopsTheSyncUntilResync() {
        try (EmbeddedServer server = EmbeddedServer.start(Map.of("max_slot_wal_keep_size", "0"));
                SyncPair own = new SyncPair(Database.on(server.url("postgres")), Database.target())) {
            own.syncAndAssertEqual(TABLE);
            SyncPair.eventually(() -> {
                own.source.execute(WRITE + "; SELECT pg_switch_wal(); CHECKPOINT");
                assertThat(own.source.value("SELECT wal_status FROM pg_replication_slots"))
                        .isEqualTo("lost");
            });
            mend(own, "was invalidated");
        }
    }

    @Test
    void aTargetRestoredFromABackupStopsTheSyncUntilResync() {
        pair.syncAndAssertEqual(TABLE);
        String state = "copysync." + pair.source.name();
        pair.target.execute("CREATE TABLE rows_then AS TABLE t; CREATE TABLE state_then AS TABLE " + state);
        pair.source.execute(WRITE);
        pair.start().catchUp().join();
        String written = pair.target.value("SELECT value FROM " + state + " WHERE key = 'offset/log'");
        SyncPair.eventually(() -> assertThat(pair.source.value("SELECT confirmed_flush_lsn >= '" + written
                        + "' FROM pg_replication_slots WHERE slot_name = current_database()"))
                .isEqualTo("t"));
        pair.stop();
        pair.target.execute(
                "TRUNCATE t, %1$s; INSERT INTO t TABLE rows_then; INSERT INTO %1$s TABLE state_then".formatted(state));
        mend(pair, "the target was restored");
    }

    @Test
    void anotherSourceBehindTheUrlStopsTheSyncUntilResync() {
        pair.syncAndAssertEqual(TABLE);
        try (Database other = Database.source()) {
            other.execute(TABLE + "; " + WRITE);
            SyncPair.eventually(() -> pair.source.execute("SELECT pg_drop_replication_slot(current_database())"));
            mend(new SyncPair(other, pair.target).set("name", pair.source.name()), "not the database");
        }
    }

    private static void start(SyncPair sync) {
        sync.source.execute(TABLE);
        sync.start().catchUp().join();
    }

    private static void mend(SyncPair sync, String cause) {
        assertThat(sync.catchUp().assertExit(3).err()).contains(cause, "copysync resync");
        sync.command("resync").assertExit(0);
        sync.target.assertEquals(sync.source);
        assertThat(sync.syncAndAssertEqual(WRITE)).isZero();
    }
}
