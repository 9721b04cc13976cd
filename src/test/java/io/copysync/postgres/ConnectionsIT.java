package io.copysync.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.config.ServerUrl;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.Proxy;
import io.copysync.testing.SyncPair;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.copy.CopyIn;
import org.postgresql.ds.PGSimpleDataSource;

class ConnectionsIT {
    private static final Path PGBOUNCER = Path.of("/usr/sbin/pgbouncer");

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    /** Whoever upgrades the driver must check the classes that rely on its behaviour, and then the constant. */
    @Test
    void theDriverIsTheTestedOne() throws SQLException {
        try (Connection connection = pair.source.connect()) {
            assertThat(connection.getMetaData().getDriverVersion()).isEqualTo(PgDriver.TESTED_VERSION);
            assertThat(Sql.text(connection, "SELECT pg_backend_pid()"))
                    .isEqualTo(Integer.toString(PgDriver.announcedPid(connection)));
        }
    }

    @Test
    void aDemandThatTheServerDoesNotMeetFailsOnBothSides() {
        for (String demand :
                List.of("channel_binding=require", "target_session_attrs=standby", "require_auth=gss", "ssl")) {
            ServerUrl url = ServerUrl.parse(pair.source.url() + "?" + demand);
            assertThatThrownBy(() -> Connections.open(url), demand).isInstanceOf(SQLException.class);
            assertThatThrownBy(() -> Connections.dataSource(url).getConnection(), demand)
                    .isInstanceOf(SQLException.class);
        }
    }

    @Test
    void aBlockedWriteIsGivenUpOnlyIfTheServerIsNotWorking() throws IOException, SQLException {
        byte[] rows = ("x".repeat(1023) + "\n").repeat(24 * 1024).getBytes(StandardCharsets.US_ASCII);
        pair.source.execute("""
                CREATE TABLE t (v text); CREATE SEQUENCE seen;
                CREATE FUNCTION slow_start() RETURNS trigger LANGUAGE plpgsql AS
                  $$ BEGIN IF nextval('public.seen') = 1 THEN PERFORM pg_sleep(3); END IF; RETURN NULL; END $$;
                CREATE TRIGGER slow_start BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION slow_start()""");
        try (Proxy proxy = new Proxy(pair.source.url());
                Connection connection = Connections.open(ServerUrl.parse(proxy.url() + "&silenceTimeout=1"))) {
            PgDriver.copyApi(connection).copyIn("COPY public.t FROM STDIN", new ByteArrayInputStream(rows));

            CopyIn copy = PgDriver.copyApi(connection).copyIn("COPY public.t FROM STDIN");
            proxy.stall();
            assertThatThrownBy(() -> copy.writeToCopy(rows, 0, rows.length))
                    .isInstanceOf(SQLException.class)
                    .matches(SqlErrors::isKnownToPass);
        }
    }

    @Test
    void aDatabaseThatIsClosedForMaintenanceIsWaitedFor() {
        try (Database other = Database.source()) {
            other.execute("ALTER DATABASE " + pair.source.name() + " ALLOW_CONNECTIONS false");
        }
        assertThatThrownBy(pair.source::connect).matches(SqlErrors::isKnownToPass);
    }

    @Test
    void aTransactionPoolIsRefusedUntouchedAndASessionPoolServes(@TempDir Path folder)
            throws IOException, SQLException {
        assumeTrue(Files.exists(PGBOUNCER) || System.getenv("CI") != null, "PgBouncer is not installed");
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        int port;
        try (ServerSocket free = new ServerSocket(0)) {
            port = free.getLocalPort();
        }
        String pooler = "postgresql://any@127.0.0.1:" + port + "/";
        Process process = startPooler(folder, port);
        try {
            SyncPair.eventually(
                    () -> assertThat(Files.readString(folder.resolve("log"))).contains("process up"));
            String before = sessionState(port);
            for (List<String> urls : List.of(
                    List.of(pooler + "shared", pair.target.url()), List.of(pair.source.url(), pooler + "shared"))) {
                for (String command : List.of("check", "run")) {
                    Cli.Result result = Cli.run(command, "--source", urls.get(0), "--target", urls.get(1));
                    assertThat(result.exit()).isNotZero();
                    assertThat(result.out() + result.err()).contains("pooler in transaction");
                }
            }
            PGSimpleDataSource lent = new PGSimpleDataSource();
            lent.setUrl("jdbc:postgresql://127.0.0.1:" + port + "/shared?user=any&prepareThreshold=0");
            try (Target target =
                            Target.open(pair.settings(), Engines.newResources().withDataSource(lent));
                    TargetSession session = target.session()) {
                assertThat(session.call(
                                "Cannot ask", () -> Sql.text(session.connection(), "SHOW session_replication_role")))
                        .isEqualTo("replica");
                assertThat(sessionState(port)).isEqualTo(before);
            }
            pair.set("target.url", pooler + "dedicated").syncAndAssertEqual();
        } finally {
            process.destroyForcibly();
        }
    }

    private Process startPooler(Path folder, int port) throws IOException {
        Path config = Files.writeString(
                folder.resolve("pgbouncer.ini"), """
                [databases]
                shared = %s pool_mode=transaction pool_size=1
                dedicated = %s pool_mode=session
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = any
                ignore_startup_parameters = extra_float_digits
                """.formatted(address(pair.source), address(pair.target), port));
        List<String> command = new ArrayList<>(List.of(PGBOUNCER.toString(), config.toString()));
        if (System.getProperty("user.name").equals("root")) {
            command.addAll(1, List.of("-u", "nobody"));
        }
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
    }

    private static String address(Database database) {
        ServerUrl url = ServerUrl.parse(database.url());
        return "host=%s dbname=%s user=%s password=%s"
                .formatted(
                        url.hosts().replace(":", " port="),
                        url.database(),
                        url.user(),
                        Objects.toString(url.password(), "none"));
    }

    /** Returns what an application finds on the pool's one session. */
    private static String sessionState(int port) throws SQLException {
        try (Connection application =
                DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + port + "/shared?user=any")) {
            return Sql.text(application, """
                    SELECT concat_ws('|', pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
                      (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
                      (SELECT string_agg(name || '=' || setting, ' ') FROM pg_settings
                       WHERE source = 'session' AND name !~ '^transaction_'))""");
        }
    }
}
