package io.copysync.postgres;

import io.copysync.SettingsException;
import io.copysync.config.ServerUrl;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;
import org.slf4j.LoggerFactory;

/** Opens PostgreSQL connections, and pins the settings on which the text of values depends. */
public final class Connections {
    /** Makes the server notice within a minute that a client has vanished, and free its locks. */
    public static final String KEEP_ALIVE =
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3";

    private static final int DEFAULT_LOGIN_SECONDS = 10;

    /** Sets those of these settings that the server has: for the transaction if the argument is true, else the session. */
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

    /** Returns the driver's URL. It holds no user, password or parameter: those are in {@link #properties}. */
    public static String jdbcUrl(ServerUrl url) {
        if (!url.isPostgres()) {
            throw new SettingsException(url + " is not a PostgreSQL URL. It must start with postgresql://.");
        }
        return PgDriver.url(url.hosts(), url.database());
    }

    /** Returns the driver's properties, or throws {@link SettingsException} for a parameter that cannot be honoured. */
    public static Properties properties(ServerUrl url) {
        Properties properties = new Properties();
        properties.putAll(UrlParameters.toDriverProperties(url));
        properties.putIfAbsent("tcpKeepAlive", "true");
        // The login's limit spans the attempts on all hosts, so it must not cut a longer connect timeout short.
        int connect = Integer.parseInt(properties.getProperty("connectTimeout", "1"));
        int hosts = url.hosts().split(",", -1).length;
        int login = connect == 0 ? 0 : Math.max(DEFAULT_LOGIN_SECONDS, connect) * hosts;
        properties.putIfAbsent("loginTimeout", Integer.toString(login));
        // A socket timeout or factory in the URL replaces the silence watch.
        if (!properties.containsKey("socketTimeout") && !properties.containsKey("socketFactory")) {
            makeNameUnique(properties);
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

    /** Returns how long a connection may go without an answer before it is suspected to be dead. */
    public static Duration silenceTimeout(ServerUrl url) {
        return WatchedSockets.silenceTimeout(properties(url));
    }

    /** Opens a connection in auto-commit mode, with its session pinned. */
    public static Connection open(ServerUrl url) throws SQLException {
        return open(url, Map.of());
    }

    /** Opens such a connection with further driver properties, unless the URL sets them. */
    public static Connection open(ServerUrl url, Map<String, String> defaults) throws SQLException {
        return pinSession(connect(jdbcUrl(url), properties(url, defaults)));
    }

    /**
     * Opens a logical replication connection, with its session pinned. Its application name is always unique, so that
     * no name in {@code synchronous_standby_names} can match it.
     */
    public static Connection openReplication(ServerUrl url, Map<String, String> defaults) throws SQLException {
        Balancing.warnIfGiven(url);
        Properties properties = properties(url, defaults);
        if (url.parameters().containsKey("socketTimeout") || url.parameters().containsKey("socketFactory")) {
            makeNameUnique(properties);
        }
        properties.putAll(
                Map.of("replication", "database", "assumeMinServerVersion", "10", "preferQueryMode", "simple"));
        return pinSession(PgDriver.connect(jdbcUrl(url), properties));
    }

    /** Returns connections for a target's pool, which prefer the primary among several hosts. Their sessions are not pinned. */
    public static DataSource dataSource(ServerUrl url) {
        return dataSource(url, Map.of());
    }

    /** Returns connections for a target's pool with shorter timeouts, which count unless the URL sets one for connecting. */
    public static DataSource dataSource(ServerUrl url, Map<String, String> timeouts) {
        String jdbcUrl = jdbcUrl(url);
        Properties properties = properties(url, properties(url).containsKey("connectTimeout") ? Map.of() : timeouts);
        if (url.hasSeveralHosts()) {
            properties.putIfAbsent("targetServerType", "preferPrimary");
        }
        return new PGSimpleDataSource() {
            @Override
            public Connection getConnection(@Nullable String user, @Nullable String password) throws SQLException {
                return setUp(connect(jdbcUrl, properties), KEEP_ALIVE);
            }
        };
    }

    /** Pins the current transaction, and returns the settings that this server has for that. */
    public static Map<String, String> pinTransaction(Connection connection) throws SQLException {
        Sql.execute(connection, "SET LOCAL statement_timeout = 0; " + SearchPath.PIN);
        return Sql.map(
                connection,
                PIN.formatted(true).replace("SELECT pg_catalog.set_config", "SELECT name, pg_catalog.set_config"),
                row -> Map.entry(row.getString(1), row.getString(2)));
    }

    /** Whether no pooler is in between, which could hand the server's session to another client. */
    public static boolean isDirect(Connection connection) throws SQLException {
        return PoolerCheck.isDirect(connection);
    }

    /** Closes something whose work is over or has already failed. An error in closing it is only logged. */
    public static void discard(@Nullable AutoCloseable connection) {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (Exception e) {
            LoggerFactory.getLogger(Connections.class).debug("Closing failed", e);
        }
    }

    private static Properties properties(ServerUrl url, Map<String, String> defaults) {
        Properties properties = properties(url);
        defaults.forEach(
                (key, value) -> properties.setProperty(key, url.parameters().getOrDefault(key, value)));
        return properties;
    }

    /** Appends a random suffix, within the 63 ASCII characters that the server keeps of an application name. */
    private static void makeNameUnique(Properties properties) {
        String name = properties.getProperty("ApplicationName", "copysync").replaceAll("[^ -~]", "?");
        String suffix = Integer.toHexString(ThreadLocalRandom.current().nextInt());
        properties.setProperty("ApplicationName", name.substring(0, Math.min(name.length(), 50)) + " " + suffix);
    }

    private static Connection connect(String jdbcUrl, Properties properties) throws SQLException {
        Connection connection = PgDriver.connect(jdbcUrl, properties);
        try {
            PoolerCheck.refuseSharedSessions(connection, jdbcUrl, properties);
            return connection;
        } catch (SQLException e) {
            discard(connection);
            throw e;
        }
    }

    private static Connection pinSession(Connection connection) throws SQLException {
        return setUp(
                connection,
                "SET statement_timeout = 0; SET search_path = " + SearchPath.PINNED + "; " + KEEP_ALIVE,
                PIN.formatted(false));
    }

    private static Connection setUp(Connection connection, String... statements) throws SQLException {
        try {
            for (String statement : statements) {
                Sql.execute(connection, statement);
            }
            return connection;
        } catch (SQLException e) {
            discard(connection);
            throw e;
        }
    }
}
