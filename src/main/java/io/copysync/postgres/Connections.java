package io.copysync.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.copysync.SettingsException;
import io.copysync.config.ServerUrl;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.slf4j.LoggerFactory;

/** Opens connections whose values do not depend on the defaults of a database or role. */
public final class Connections {
    /** Makes the server notice within a minute that a client has vanished, and free its locks. */
    public static final String KEEP_ALIVE =
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3";

    private static final Map<String, String> PSQL_PARAMETERS =
            Map.of("application_name", "ApplicationName", "connect_timeout", "connectTimeout");

    /** Sets what the server knows of these, for the session or, if the argument is true, the transaction. */
    private static final String PIN = """
            SELECT pg_catalog.set_config(name, value, %s)
            FROM (VALUES ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'),
              ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('array_nulls', 'on'), ('xmloption', 'content'),
              ('lc_monetary', 'C'), ('standard_conforming_strings', 'on'), ('search_path', 'pg_catalog, pg_temp'),
              ('quote_all_identifiers', 'off'), ('statement_timeout', '0'), ('lock_timeout', '0'), ('jit', 'off'),
              ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
              ('transaction_timeout', '0')) AS pinned (name, value)
            WHERE pg_catalog.lower(name) IN (SELECT pg_catalog.lower(s.name) FROM pg_catalog.pg_settings s)""";

    private Connections() {}

    /** The driver's URL. It holds no user, password or parameter: those are in {@link #properties}. */
    public static String jdbcUrl(ServerUrl url) {
        if (!url.isPostgres()) {
            throw new SettingsException(url + " is not a PostgreSQL URL. It must start with postgresql://.");
        }
        return "jdbc:postgresql://" + url.hosts() + "/" + URLEncoder.encode(url.database(), UTF_8);
    }

    public static Properties properties(ServerUrl url) {
        Properties properties = new Properties();
        properties.setProperty("tcpKeepAlive", "true");
        properties.setProperty("loginTimeout", "10");
        url.parameters().forEach((key, value) -> properties.setProperty(PSQL_PARAMETERS.getOrDefault(key, key), value));
        // A driver timeout or socket factory of the user's takes the watch's place.
        if (!properties.containsKey("socketTimeout") && !properties.containsKey("socketFactory")) {
            String mark = Integer.toHexString(
                    java.util.concurrent.ThreadLocalRandom.current().nextInt());
            String name = properties.getProperty("ApplicationName", "copysync").replaceAll("[^ -~]", "?");
            properties.setProperty("ApplicationName", name.substring(0, Math.min(name.length(), 50)) + " " + mark);
            properties.setProperty("socketFactory", WatchedSockets.class.getName());
        }
        String user = url.user() != null ? url.user() : System.getenv("PGUSER");
        String password = url.password() != null ? url.password() : System.getenv("PGPASSWORD");
        if (user != null) {
            properties.setProperty("user", user);
        }
        if (password != null) {
            properties.setProperty("password", password);
        }
        return properties;
    }

    /** A connection of its own, in auto-commit, with its session pinned. */
    public static Connection open(ServerUrl url) throws SQLException {
        return open(url, Map.of());
    }

    /** The same with further driver properties, which yield to the URL's. */
    public static Connection open(ServerUrl url, Map<String, String> more) throws SQLException {
        Properties properties = properties(url);
        more.forEach(
                (key, value) -> properties.setProperty(key, url.parameters().getOrDefault(key, value)));
        Connection connection = requireNonNull(new Driver().connect(jdbcUrl(url), properties));
        try {
            Sql.execute(connection, "SET statement_timeout = 0; " + KEEP_ALIVE);
            Sql.execute(connection, PIN.formatted(false));
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    /**
     * Pins the current transaction, and returns statements that do the same more cheaply for later ones on this
     * server.
     */
    public static String pinTransaction(Connection connection) throws SQLException {
        Sql.execute(connection, "SET LOCAL statement_timeout = 0");
        List<String> calls = Sql.list(
                connection,
                PIN.formatted(true).replace("SELECT pg_catalog.set_config", "SELECT name, pg_catalog.set_config"),
                row -> "pg_catalog.set_config(%s, %s, true)"
                        .formatted(Sql.literal(row.getString(1)), Sql.literal(row.getString(2))));
        return "SELECT " + String.join(", ", calls);
    }

    /** Closes a connection whose work is over or has failed already, so that an error here says nothing new. */
    public static void discard(@Nullable AutoCloseable connection) {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (Exception e) {
            LoggerFactory.getLogger(Connections.class).debug("Closing failed", e);
        }
    }
}
