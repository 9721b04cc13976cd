package io.copysync.testing.strict;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.Servers;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * An imitated engine in front of a PostgreSQL 15 or later. Give {@link #url} to {@link Database#on}. A database gets
 * the engine's functions and triggers when it is first reached through the engine, and keeps them.
 */
public final class StrictEngine implements AutoCloseable {
    private static final int YUGABYTE_NODES = 3;

    private final ServerUrl postgres;
    private final Imitation imitation;
    private final Database home;
    private final Journal journal = new Journal();
    private final List<Node> nodes;
    private volatile boolean connectionManager;

    private StrictEngine(Form form, String postgresUrl) {
        this.postgres = ServerUrl.parse(postgresUrl);
        this.imitation = form.imitation();
        this.home = Database.on(postgresUrl);
        this.nodes = IntStream.range(0, form == Form.YMATRIX ? 1 : YUGABYTE_NODES)
                .mapToObj(number -> new Node(this, number))
                .toList();
    }

    /** Starts an engine in front of the tests' usual target. */
    public static StrictEngine start(Form form) {
        return new StrictEngine(form, Servers.target());
    }

    /** Takes a form and the superuser's URL of a scratch server. Prints the engine's URL, then each refusal. */
    public static void main(String[] arguments) {
        if (arguments.length != 2) {
            System.err.println(
                    "Usage: StrictEngine FORM POSTGRESQL_URL, where FORM is one of " + List.of(Form.values()));
            System.exit(2);
        }
        StrictEngine engine = new StrictEngine(Form.valueOf(arguments[0].toUpperCase(Locale.ROOT)), arguments[1]);
        Runtime.getRuntime().addShutdownHook(new Thread(engine::close));
        System.out.println(engine.url());
        while (true) {
            engine.journal.takeRefusals().forEach(System.out::println);
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
    }

    /** The superuser's URL, at the first node. */
    public String url() {
        return home.url().replace(postgres.hosts(), "127.0.0.1:" + node(0).port());
    }

    /** YugabyteDB has three nodes, and YMatrix has one. */
    public Node node(int number) {
        return nodes.get(number);
    }

    /** Puts YugabyteDB's Connection Manager in front of later connections, or takes it away. */
    public void useConnectionManager(boolean wanted) {
        connectionManager = wanted;
    }

    boolean hasConnectionManager() {
        return connectionManager;
    }

    public Journal journal() {
        return journal;
    }

    @Override
    public void close() {
        nodes.forEach(Node::stop);
        home.close();
    }

    Imitation imitation() {
        return imitation;
    }

    Socket connectToPostgres() throws IOException {
        URI address = URI.create("//" + postgres.hosts());
        return new Socket(address.getHost(), address.getPort() < 0 ? 5432 : address.getPort());
    }

    synchronized void install(String database) throws IOException {
        String settings = imitation.settings().entrySet().stream()
                .map(setting -> "(" + Sql.literal(setting.getKey()) + ", " + Sql.literal(setting.getValue()) + ")")
                .collect(joining(", "));
        String script = (resource("common.sql") + imitation.serverObjects())
                .replace(":own_settings", settings)
                .replace(":missing_settings", Sql.literal(OlderPostgres.missingSettings(imitation.postgres())))
                .replace(":ports", nodes.stream().map(Node::port).toList().toString());
        try (Connection connection = Connections.open(postgres.withDatabase(database))) {
            if (!Sql.exists(connection, "SELECT 1 FROM pg_namespace WHERE nspname = 'pg_rehearsal'")) {
                Sql.execute(connection, script);
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot install the rehearsal in " + database, e);
        }
    }

    static String resource(String name) {
        try (InputStream in = StrictEngine.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
