package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class MySqlVerifyIT extends OnMySql {
    @Test
    void underLoadVerifyReportsNoRowInFlightYetFindsAndRepairsWrongOnes() throws SQLException {
        sync.source("""
                CREATE TABLE hot (id int PRIMARY KEY, n int); INSERT INTO hot VALUES (1, 0), (2, 0);
                CREATE TABLE cold (name varchar(9) PRIMARY KEY, note text, f float, at timestamp(3) NULL, b blob);
                CREATE TABLE bag (v int)""");
        SyncSupervisor service = new SyncSupervisor(
                Settings.of(Map.of(
                        "source.url", sync.url(), "target.url", sync.target().url())),
                Engines.newResources());
        Thread running = Threads.start("service", service::run);
        AtomicBoolean busy = new AtomicBoolean(true);
        try (Connection writer = sync.connect()) {
            service.awaitCatchUp();
            sync.source("INSERT INTO cold VALUES ('a', '', 0.1, now(3), x'00ff'), ('b', NULL, NULL, NULL, NULL)");
            CompletableFuture<Void> load = CompletableFuture.runAsync(
                    () -> {
                        try {
                            while (busy.get()) {
                                Sql.execute(writer, "UPDATE hot SET n = n + 1");
                                Sql.execute(writer, "INSERT INTO bag VALUES (1)");
                                Sql.execute(writer, "DO SLEEP(0.005)");
                            }
                        } catch (SQLException e) {
                            throw new IllegalStateException(e);
                        }
                    },
                    work -> Threads.start("load", work));
            sync.command("verify").assertExit(0);

            sync.target().execute("""
                    SET search_path = %s; UPDATE cold SET note = NULL WHERE name = 'a';
                    UPDATE cold SET name = 'c' WHERE name = 'b'""".formatted(sync.name()));
            assertThat(sync.command("verify").assertExit(1).out())
                    .contains("changed  (name)=(a)", "missing  (name)=(b)", "extra    (name)=(c)", "1 of 3 tables");
            sync.command("verify", "--repair").assertExit(0);
            busy.set(false);
            load.join();

            // An idle source must let the sync reach the snapshot's position too.
            sync.command("verify").assertExit(0);
            assertThat(sync.command("status").assertExit(0).out()).contains("running", "of log");
        } finally {
            busy.set(false);
            service.stop();
            Threads.join(running);
        }
    }
}
