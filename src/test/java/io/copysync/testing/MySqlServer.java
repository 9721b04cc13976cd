package io.copysync.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Assumptions;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/**
 * The MySQL or MariaDB server that tests share, in the time zone +08:00: one started from the program that {@code
 * copysync.test.mysqld} names, else a container of {@code copysync.test.mysql-image} where Docker answers, else an
 * installed {@code mariadbd} or {@code mysqld}. Without any, the tests that need it are skipped, or fail under {@code CI=true}.
 */
public record MySqlServer(String host, int port, boolean isMariaDb) {
    private static final String LEFT_OUT = "Left out: the tests of the MySQL and MariaDB source, since Docker does not"
            + " answer and neither mariadbd nor mysqld is installed. See docs/mysql.md.";
    private static final List<String> OPTIONS = List.of(
            "--log-bin=binlog",
            "--binlog-format=ROW",
            "--server-id=1",
            "--default-time-zone=+08:00",
            "--character-set-server=utf8mb4",
            "--max-allowed-packet=64M",
            "--innodb-flush-log-at-trx-commit=0",
            "--sync-binlog=0",
            "--performance-schema=OFF",
            "--loose-mysqlx=OFF",
            "--loose-gtid-mode=OFF",
            "--loose-enforce-gtid-consistency=OFF",
            "--loose-innodb-native-foreign-keys=" + System.getProperty("copysync.test.native-foreign-keys", "OFF"));

    private static final Map<Integer, MySqlServer> WITH_GTIDS = new HashMap<>();

    private static Optional<MySqlServer> shared;
    private static MySqlServer second;

    public static synchronized MySqlServer get() {
        if (shared == null) {
            shared = start();
            if (shared.isEmpty()) {
                // Past the test runner, which would put it in a file.
                new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8).println(LEFT_OUT);
            }
        }
        assertThat(shared.isPresent() || System.getenv("CI") == null)
                .as("CI=true demands a MariaDB or MySQL server. Install one, or start Docker.")
                .isTrue();
        Assumptions.assumeTrue(shared.isPresent(), LEFT_OUT);
        return shared.orElseThrow();
    }

    /** A second installed MariaDB, which logs what it replicates. Skips the test if the first runs in a container. */
    public static synchronized MySqlServer second() {
        Optional<Path> program = installed("mariadbd");
        Assumptions.assumeTrue(
                program.isPresent() && !Servers.dockerAnswers(), "Replication is tested on installed servers");
        if (second == null) {
            second = process(program.orElseThrow(), "--server-id=2", "--log-slave-updates");
        }
        return second;
    }

    /** A MySQL with {@code gtid_mode=ON}, started once per server id from the programs in {@code MYSQL_BIN}. */
    public static synchronized MySqlServer withGtids(int serverId) {
        String folder = System.getenv("MYSQL_BIN");
        assertThat(folder != null || System.getenv("CI") == null)
                .as("CI=true demands MYSQL_BIN.")
                .isTrue();
        Assumptions.assumeTrue(folder != null, "MYSQL_BIN does not name the folder of MySQL's programs");
        return WITH_GTIDS.computeIfAbsent(
                serverId,
                id -> process(
                        Path.of(folder, "mysqld"),
                        "--server-id=" + id,
                        "--gtid-mode=ON",
                        "--enforce-gtid-consistency=ON"));
    }

    public void execute(String sql) {
        try (Connection connection = connect("")) {
            Sql.execute(connection, sql);
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }

    /** As root, with several statements allowed in one call. */
    public Connection connect(String database) throws SQLException {
        String address = "://" + host + ":" + port + "/" + database + "?user=root&allowMultiQueries=true";
        return DriverManager.getConnection(isMariaDb ? "jdbc:mariadb" + address : "jdbc:mysql" + address);
    }

    private static Optional<MySqlServer> start() {
        String named = System.getProperty("copysync.test.mysqld");
        if (named == null && Servers.dockerAnswers()) {
            return Optional.of(container(System.getProperty("copysync.test.mysql-image", "mariadb:11.4")));
        }
        return (named == null ? installed("mariadbd").or(() -> installed("mysqld")) : Optional.of(Path.of(named)))
                .filter(Files::isExecutable)
                .map(MySqlServer::process);
    }

    private static Optional<Path> installed(String program) {
        return Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":"))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    private static MySqlServer container(String image) {
        GenericContainer<?> server = new GenericContainer<>(image)
                .withEnv("MYSQL_ALLOW_EMPTY_PASSWORD", "yes")
                .withCommand(OPTIONS.toArray(String[]::new))
                .withExposedPorts(3306)
                .waitingFor(Wait.forListeningPort());
        server.start();
        return new MySqlServer(server.getHost(), server.getMappedPort(3306), image.contains("mariadb")).awaited();
    }

    private static MySqlServer process(Path program, String... more) {
        try {
            boolean mariaDb = program.toRealPath().getFileName().toString().contains("mariadb");
            Path home = Files.createTempDirectory("copysync-mysql");
            // A server that starts deletes the temporary tables in its folder, and crashes another that was using one.
            List<String> common = List.of(
                    "--no-defaults",
                    "--datadir=" + home.resolve("data"),
                    "--tmpdir=" + home,
                    "--user=" + System.getProperty("user.name"));
            Process install = mariaDb
                    ? launch(
                            home,
                            installed("mariadb-install-db").orElseThrow(),
                            common,
                            List.of("--auth-root-authentication-method=normal", "--skip-test-db"))
                    : launch(home, program, common, List.of("--initialize-insecure"));
            assertThat(install.waitFor())
                    .as(Files.readString(home.resolve("log")))
                    .isZero();
            int port;
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            List<String> options = new ArrayList<>(OPTIONS);
            options.addAll(List.of("--port=" + port, "--bind-address=127.0.0.1", "--socket=" + home.resolve("socket")));
            options.addAll(List.of(more));
            Process server = launch(home, program, common, options);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                server.destroyForcibly().onExit().join();
                org.apache.commons.io.FileUtils.deleteQuietly(home.toFile());
            }));
            return new MySqlServer("127.0.0.1", port, mariaDb).awaited();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Process launch(Path home, Path program, List<String> common, List<String> options)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(program.toString()));
        command.addAll(common);
        command.addAll(options);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("log").toFile())
                .start();
    }

    private MySqlServer awaited() {
        Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .untilAsserted(() -> connect("").close());
        return this;
    }
}
