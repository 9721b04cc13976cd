package io.copysync.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.AutoSave;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import org.slf4j.LoggerFactory;

/** The calls into pgjdbc that go beyond JDBC. An embedding program may bring another version of that driver. */
public final class PgDriver {
    /** The version that copysync is built and tested with. */
    public static final String TESTED_VERSION = "42.7.15";

    private static final AtomicBoolean VERSION_CHECKED = new AtomicBoolean();

    private PgDriver() {}

    public static CopyManager copyApi(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI();
    }

    /**
     * Takes a driver that was relocated into copysync's own jar out of {@code DriverManager}, where it registers itself.
     * Other code in the JVM would else get connections that it cannot unwrap.
     */
    public static synchronized void hideIfRelocated() {
        try {
            if (Driver.class.getName().startsWith("io.copysync.") && Driver.isRegistered()) {
                Driver.deregister();
            }
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot deregister the sink's own driver", e);
        }
    }

    /** Cancels the statement that another thread is running on the connection. */
    public static void cancel(Connection connection) throws SQLException {
        connection.unwrap(PGConnection.class).cancelQuery();
    }

    /** Turns off the savepoints that the driver may set around each statement, and returns what turns them on again. */
    public static AutoCloseable suspendAutosave(Connection connection) throws SQLException {
        PGConnection driver = connection.unwrap(PGConnection.class);
        AutoSave before = driver.getAutosave();
        driver.setAutosave(AutoSave.NEVER);
        return () -> driver.setAutosave(before);
    }

    /** Returns the fields of an error that the server sent, or nothing for an error of the driver's own. */
    public static Optional<ServerErrorMessage> serverError(SQLException e) {
        return Optional.ofNullable(e instanceof PSQLException driver ? driver.getServerErrorMessage() : null);
    }

    /** Tells how to get the tested driver, for a message about one that differs. */
    public static String versionAdvice() {
        return "copysync is tested with pgjdbc " + TESTED_VERSION + ". Set org.postgresql:postgresql to that version"
                + " in the program's build.";
    }

    /** Returns the one host that a connection has reached. The driver tells that only through an internal interface. */
    public static String hostOf(Connection connection) throws SQLException {
        return connection
                .unwrap(BaseConnection.class)
                .getQueryExecutor()
                .getHostSpec()
                .toString();
    }

    static String url(String hosts, String database) {
        return "jdbc:postgresql://" + hosts + "/" + URLEncoder.encode(database, UTF_8);
    }

    static Connection connect(String jdbcUrl, Properties properties) throws SQLException {
        Connection connection = requireNonNull(new Driver().connect(jdbcUrl, properties));
        if (!VERSION_CHECKED.getAndSet(true)) {
            String version = connection.getMetaData().getDriverVersion();
            if (!version.equals(TESTED_VERSION)) {
                LoggerFactory.getLogger(PgDriver.class)
                        .warn("The class path has pgjdbc {}. {}", version, versionAdvice());
            }
        }
        return connection;
    }

    /** Returns the database, from the properties that the driver hands to a socket factory. */
    static String database(Properties properties) {
        return properties.getProperty(PGProperty.PG_DBNAME.getName(), "");
    }

    /** Returns the process id that was announced at login. A pooler announces one of its own invention. */
    static int announcedPid(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getBackendPID();
    }

    /** Lists the connection properties that the driver on the class path knows. */
    static List<String> propertyNames() {
        return Arrays.stream(PGProperty.values()).map(PGProperty::getName).toList();
    }

    /** Lists the values that a known property takes, or none if the driver does not restrict them. */
    static List<String> choices(String name) {
        PGProperty property = requireNonNull(PGProperty.forName(name));
        String byDefault = property.getDefaultValue();
        if ("true".equals(byDefault) || "false".equals(byDefault)) {
            return List.of("true", "false");
        }
        String[] choices = property.getChoices();
        return choices == null ? List.of() : List.of(choices);
    }
}
