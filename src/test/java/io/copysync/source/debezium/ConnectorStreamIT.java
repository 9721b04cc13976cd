package io.copysync.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs Debezium's own connectors by their class names, as any other would be. */
class ConnectorStreamIT {
    private static final Duration LIMIT = Duration.ofMinutes(2);

    private final Database source = Database.source();
    private final Database target = Database.target();

    @AfterEach
    void dropDatabases() {
        source.close();
        target.close();
    }

    @Test
    void anInterruptedSnapshotLeavesNoRowAndTheStreamResumesExactly(@TempDir Path folder) throws Exception {
        String events = "CREATE TABLE a_events (n int); ALTER TABLE a_events REPLICA IDENTITY FULL;";
        String orders =
                "CREATE TABLE b_orders (id int PRIMARY KEY, amount numeric, day date, note text DEFAULT 'none');";
        source.execute(events + orders + """
                INSERT INTO a_events SELECT g % 50 FROM generate_series(1, 500) g;
                INSERT INTO b_orders SELECT g, 1.50, '1969-12-31', NULL FROM generate_series(1, 500) g""");
        target.execute(events + orders);
        try (Connection blocker = target.connect()) {
            Sql.execute(blocker, "BEGIN; LOCK b_orders IN SHARE MODE");
            Process sync = Cli.start(folder.resolve("log"), List.of(), arguments("batch.max-bytes=4KB"));
            try {
                await().atMost(LIMIT)
                        .until(() -> !target.rows(
                                        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'")
                                .isEmpty());
            } finally {
                sync.destroyForcibly().waitFor();
            }
        }
        assertThat(target.rows("TABLE a_events")).isEmpty();

        source.execute("DELETE FROM a_events WHERE n < 10; DELETE FROM b_orders WHERE id < 10");
        runUntilEqual();
        source.execute(
                "INSERT INTO a_events VALUES (7), (7); UPDATE b_orders SET id = -id, amount = 'NaN' WHERE id = 10");
        runUntilEqual();
        source.execute("INSERT INTO a_events VALUES (7); DELETE FROM b_orders WHERE id = 11");
        String head = source.value("SELECT pg_current_wal_insert_lsn()");
        source.execute("INSERT INTO a_events VALUES (8)");
        catchUp().assertExit(0);
        target.assertEquals(source);
        assertThat(source.value("SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = '%s'"
                        .formatted(head, source.name())))
                .isEqualTo("t");
    }

    @Test
    void rowsThatTheTargetHeldAreReplacedOnlyOnRequest() {
        source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        target.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2)");
        assertThat(catchUp().assertExit(3).err()).contains("public.t", "snapshot.existing-rows");
        runUntilEqual("snapshot.existing-rows=replace");
    }

    @Test
    void aRepeatedSnapshotThatLacksATableStopsUntilThatIsEmpty() {
        source.execute("CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT 1 AS id");
        runUntilEqual();
        source.execute("TRUNCATE b; INSERT INTO a VALUES (2)");
        String again = "source.debezium.snapshot.mode=always";
        assertThat(catchUp(again).assertExit(3).err()).contains("no row of public.b,");
        assertThat(target.rows("TABLE a")).containsExactly("1");
        target.execute("TRUNCATE b");
        runUntilEqual(again);
    }

    @Test
    void aMissingConnectorOrAWrongSettingIsTheUsersMistake() {
        assertThat(catchUp("source.debezium.connector.class=org.example.Missing")
                        .assertExit(2)
                        .err())
                .contains("org.example.Missing", "class path");
        assertThat(catchUp("source.debezium.max.batch.size=many").assertExit(2).err())
                .contains("max.batch.size", "An integer is expected");
    }

    @Test
    void aSchemaHistoryIsKeptInTheTarget() {
        try (MySqlSync mysql = new MySqlSync()) {
            Map<String, String> settings = connector(
                    mysql.server().isMariaDb()
                            ? "io.debezium.connector.mariadb.MariaDbConnector"
                            : "io.debezium.connector.mysql.MySqlConnector",
                    mysql.url(),
                    mysql.target());
            settings.put("source.debezium.database.server.id", "4242");
            settings.put("source.debezium.database.include.list", mysql.name());
            mysql.source("CREATE TABLE t (id int PRIMARY KEY, a int); INSERT INTO t VALUES (1, 1)");
            runUntil(settings, mysql::assertEqual);
            // Only the history tells that the second value of the next row is a.
            mysql.source(
                    "INSERT INTO t VALUES (2, 2); ALTER TABLE t ADD b int AFTER id; INSERT INTO t VALUES (3, 30, 3)");
            runUntil(settings, mysql::assertEqual);
            mysql.source("UPDATE t SET b = 10 WHERE id = 1");
            runUntil(settings, mysql::assertEqual);
        }
    }

    private void runUntilEqual(String... more) {
        runUntil(settings(more), () -> target.assertEquals(source));
    }

    private static void runUntil(Map<String, String> settings, Runnable assertion) {
        SyncSupervisor sync = new SyncSupervisor(Settings.of(settings), Engines.newResources());
        CompletableFuture<Void> running = CompletableFuture.runAsync(sync::run, work -> new Thread(work).start());
        try {
            await().atMost(LIMIT).failFast(running::isDone).ignoreExceptions().untilAsserted(assertion::run);
        } finally {
            sync.stop();
            running.join();
        }
    }

    private Cli.Result catchUp(String... more) {
        return Cli.run(Stream.concat(Stream.of(arguments(more)), Stream.of("--until-caught-up"))
                .toArray(String[]::new));
    }

    private String[] arguments(String... more) {
        List<String> all = new ArrayList<>(List.of("run"));
        settings(more).forEach((key, value) -> all.addAll(List.of("--set", key + "=" + value)));
        return all.toArray(String[]::new);
    }

    private Map<String, String> settings(String... more) {
        Map<String, String> all = connector("io.debezium.connector.postgresql.PostgresConnector", source.url(), target);
        all.put("name", source.name());
        all.put("source.debezium.database.dbname", source.name());
        Stream.of(more).map(pair -> pair.split("=", 2)).forEach(pair -> all.put(pair[0], pair[1]));
        return all;
    }

    private static Map<String, String> connector(String connector, String sourceUrl, Database target) {
        ServerUrl url = ServerUrl.parse(sourceUrl);
        String[] address = url.hosts().split(":", -1);
        return new HashMap<>(Map.of(
                "target.url",
                target.url(),
                "source.debezium.connector.class",
                connector,
                "source.debezium.database.hostname",
                address[0],
                "source.debezium.database.port",
                address[1],
                "source.debezium.database.user",
                url.user(),
                "source.debezium.database.password",
                Objects.toString(url.password(), "")));
    }
}
