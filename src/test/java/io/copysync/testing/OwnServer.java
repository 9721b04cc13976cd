package io.copysync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** An embedded PostgreSQL server that one test may stop, copy, give a standby and promote. Closing it keeps its files. */
public final class OwnServer implements AutoCloseable {
    private final Path data;
    private final Map<String, String> settings = new HashMap<>(Map.of("synchronous_commit", "on"));
    private int port;
    private EmbeddedPostgres running;

    /** Describes a server that is not started yet. The port 0 stands for any free one. */
    public OwnServer(Path data, int port) {
        this.data = data;
        this.port = port;
    }

    /** Starts a new server that can be a source. */
    public static OwnServer logical(Path data) throws IOException {
        OwnServer server = new OwnServer(data, 0);
        server.settings.put("wal_level", "logical");
        return server.start();
    }

    public int port() {
        return port;
    }

    public String host() {
        return "127.0.0.1:" + port;
    }

    public String url() {
        return "postgresql://postgres@" + host() + "/postgres";
    }

    public OwnServer start() throws IOException {
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setDataDirectory(data)
                .setCleanDataDirectory(false)
                .setPort(port)
                .setPGStartupWait(Duration.ofMinutes(1));
        settings.forEach(builder::setServerConfig);
        running = builder.start();
        port = running.getPort();
        return this;
    }

    public OwnServer startAsStandby() throws IOException {
        Files.write(data.resolve("standby.signal"), List.of());
        return start();
    }

    public void restart() throws IOException {
        close();
        start();
    }

    public void promote() {
        assertThat(value("SELECT pg_promote()")).isEqualTo("t");
    }

    /** Stops this server briefly to copy its files, and returns the copy, which is not started. */
    public OwnServer copyTo(Path otherData, int otherPort) throws IOException {
        close();
        copyFiles(data, otherData);
        start();
        OwnServer copy = new OwnServer(otherData, otherPort);
        copy.settings.putAll(settings);
        return copy;
    }

    /** Starts a standby on the physical slot {@code standby}, which synchronizes failover slots if asked to. */
    public OwnServer addStandby(Path otherData, boolean synchronizeSlots) throws IOException {
        OwnServer standby = copyTo(otherData, 0);
        value("SELECT pg_create_physical_replication_slot('standby', true)");
        Files.write(
                otherData.resolve("postgresql.auto.conf"),
                List.of(
                        "primary_conninfo = 'application_name=db2 host=127.0.0.1 user=postgres dbname=postgres port="
                                + port + "'",
                        "primary_slot_name = standby",
                        "hot_standby_feedback = on",
                        "wal_receiver_status_interval = 1s",
                        "sync_replication_slots = " + synchronizeSlots),
                StandardOpenOption.APPEND);
        return standby.startAsStandby();
    }

    /** Runs a query in the database {@code postgres}, and returns its first value. */
    public String value(String query) {
        try (Connection connection = Connections.open(ServerUrl.parse(url()))) {
            return Sql.text(connection, query);
        } catch (SQLException e) {
            throw new IllegalStateException(query, e);
        }
    }

    public static void copyFiles(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Path copy = to.resolve(from.relativize(file));
                if (!Files.isDirectory(copy)) {
                    Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        if (running != null) {
            running.close();
            running = null;
        }
    }
}
