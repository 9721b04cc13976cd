package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.testing.MySqlServer;
import io.copysync.testing.Proxy;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tests of a failover, which a subclass runs on one flavor's servers. */
abstract class GtidFailover extends OnMySql {
    MySqlServer primary;
    MySqlServer replica;

    /** Sets {@link #primary} and {@link #replica}, and connects the sync to its database on the primary. */
    abstract void findServers();

    /** Seeds the replica as a backup would, outside its binlog, and lets it follow from the primary's present GTID. */
    abstract void startReplica(String backup);

    /** A query for the replica that waits for all of the primary's transactions, and then returns 0. */
    abstract String awaitingPrimary();

    @BeforeEach
    void startOnThePrimary() {
        findServers();
    }

    @AfterEach
    void returnToThePrimary() {
        if (replica != null) {
            sync.connectTo(primary);
            replica.execute("STOP REPLICA; RESET REPLICA ALL");
        }
    }

    @Test
    void aPromotedReplicaGoesOnWithoutACopyAndAServerThatLacksCommitsIsRefused() {
        startReplica("");
        sync.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE hits (n int);
                INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO hits VALUES (1)""");
        sync.syncAndAssertEqual("ALTER TABLE t ADD early int DEFAULT 5; INSERT INTO hits VALUES (2)");
        sync.source(
                "INSERT INTO hits VALUES (3); UPDATE t SET n = 7; ALTER TABLE t ADD late int DEFAULT 6 AFTER id; DELETE FROM t WHERE id = 1");
        promote();
        sync.syncWithoutCopy("t", "t", "INSERT INTO hits VALUES (4); INSERT INTO t (id) VALUES (3)");
        sync.syncWithoutCopy(
                "t",
                "t",
                "ALTER TABLE t DROP early; INSERT INTO t (id) VALUES (4); CREATE TABLE later AS SELECT 1 AS id");
        sync.command("verify").assertExit(0);

        sync.connectTo(primary);
        assertThat(stop()).contains("lacks transactions that the target has", "resync");
        resync();
        sync.assertEqual();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aRunningServiceFollowsItsEndpointToThePromotedReplica(int writers) throws IOException, SQLException {
        startReplica("");
        sync.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE hits (n int);
                INSERT INTO t WITH RECURSIVE s (id) AS (SELECT 1 UNION SELECT id + 1 FROM s WHERE id < 50) SELECT id, 0 FROM s""");
        String burst = "UPDATE t SET n = n + 1; INSERT INTO hits SELECT max(n) FROM t;".repeat(30);
        try (Proxy endpoint = new Proxy(sync.url())) {
            String url = sync.url().replace(primary.host() + ":" + primary.port(), endpoint.host());
            SyncSupervisor service = sync.with("source.url=" + url, "target.writers=" + writers, "batch.max-rows=20")
                    .start();
            try (Connection blocker = sync.target().connect()) {
                service.awaitCatchUp();
                // The failover finds changes under way, and one writer behind the other.
                Sql.execute(blocker, "BEGIN; SELECT FROM " + sync.name() + ".t WHERE id = 1 FOR UPDATE");
                sync.source(burst);
                SyncPair.eventually(() -> assertThat(sync.targetRows("SELECT 1 FROM pg_stat_activity"
                                + " WHERE datname = current_database() AND wait_event = 'transactionid'"))
                        .hasSize(1));
                promote();
                endpoint.redirect(replica.host(), replica.port());
                sync.inTarget("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                        + " WHERE datname = current_database() AND wait_event = 'transactionid'");
                Sql.execute(blocker, "COMMIT");
                sync.source(burst + "ALTER TABLE t ADD late int DEFAULT 6; DELETE FROM t WHERE id = 2");
                service.catchUp().orTimeout(1, TimeUnit.MINUTES).join();
                sync.assertEqual();
                assertThat(service.meters().rowsCopied()).isZero();
            } finally {
                sync.stop();
            }
        }
    }

    @Test
    void aReplicaWhoseBinlogBeginsAfterTheCheckpointIsRefused() {
        String table = "CREATE TABLE t (id int PRIMARY KEY);";
        sync.syncAndAssertEqual(table);
        sync.source("INSERT INTO t VALUES (1)");
        startReplica(table + "INSERT INTO t VALUES (1);");
        sync.source("INSERT INTO t VALUES (2)");
        promote();
        assertThat(stop()).contains("no longer reaches back", "resync");
    }

    private void promote() {
        String wait = awaitingPrimary();
        sync.connectTo(replica);
        assertThat(sync.sourceRows(wait)).containsExactly("0");
        replica.execute("STOP REPLICA; RESET REPLICA ALL");
    }
}
