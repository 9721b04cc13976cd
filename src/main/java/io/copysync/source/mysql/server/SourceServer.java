package io.copysync.source.mysql.server;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ServerUrl;
import io.copysync.event.Finding;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The source server: connections to it, and what it says about itself and its binlog. */
public final class SourceServer implements AutoCloseable {
    public static final String SYSTEM_DATABASES = "'mysql', 'information_schema', 'performance_schema', 'sys'";

    /**
     * Session variables that must not depend on the defaults of the server or the user. Each is set if the server has
     * it.
     */
    private static final Map<String, String> PINNED = Map.ofEntries(
            Map.entry("time_zone", "'+00:00'"),
            Map.entry("sql_mode", "''"),
            Map.entry("sql_select_limit", "18446744073709551615"),
            Map.entry("sql_big_selects", "1"),
            Map.entry("sql_quote_show_create", "1"),
            Map.entry("max_statement_time", "0"),
            Map.entry("max_execution_time", "0"),
            Map.entry("idle_transaction_timeout", "0"),
            Map.entry("idle_readonly_transaction_timeout", "0"),
            Map.entry("wait_timeout", "2147483"),
            Map.entry("net_write_timeout", "86400"),
            Map.entry("lock_wait_timeout", "5"),
            Map.entry("information_schema_stats_expiry", "0"),
            Map.entry("show_gipk_in_create_table_and_information_schema", "1"));

    public static final Finding NO_BINLOG = Finding.problem(
            "The source keeps no binlog.",
            "Add to its configuration, and restart it:  log_bin=binlog  binlog_format=ROW  server_id=1");

    private static final int SILENCE_MILLIS = 120_000;

    /** Something to do on a connection. */
    public interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    private final ServerUrl url;
    private final Flavor flavor;
    private final ServerDriver driver;
    private final Connection control;
    private final Map<String, String> variables;

    private SourceServer(ServerUrl url, ServerDriver driver, Flavor flavor) throws SQLException {
        this.url = url;
        this.flavor = flavor;
        this.driver = driver;
        this.control = driver.connect(flavor);
        try {
            this.variables = pairs(control, "SHOW GLOBAL VARIABLES");
            pin(control, variables);
        } catch (SQLException e) {
            Connections.discard(control);
            throw e;
        }
    }

    /** Connects with the connector that fits the server, which need not be the one that the URL names. */
    public static SourceServer open(ServerUrl url, ServerDriver driver) {
        Flavor named = url.scheme().equals("mariadb") ? Flavor.MARIADB : Flavor.MYSQL;
        try {
            SourceServer server = new SourceServer(url, driver, named);
            if (server.variable("version").contains("MariaDB") == (named == Flavor.MARIADB)) {
                return server;
            }
            server.close();
            return new SourceServer(url, driver, named.other());
        } catch (SQLException e) {
            throw ServerErrors.explain("Cannot connect to the source " + url, e);
        }
    }

    public Flavor flavor() {
        return flavor;
    }

    public ServerUrl url() {
        return url;
    }

    public ServerDriver driver() {
        return driver;
    }

    /** A global variable as it was on connecting; empty if the server has no such variable. */
    public String variable(String name) {
        return variables.getOrDefault(name, "");
    }

    /** Tells this server from its replicas. MariaDB has no id but the one that it is configured with. */
    public String id() {
        return variable(idVariable());
    }

    /** Whether new transactions get GTIDs, by which another server can find a position. */
    public boolean hasGtids() {
        return flavor == Flavor.MARIADB || variable("gtid_mode").equals("ON");
    }

    private String idVariable() {
        return flavor == Flavor.MYSQL ? "server_uuid" : "server_id";
    }

    /** The database to sync; empty for all of the user's. */
    public String database() {
        return fold(url.database());
    }

    /** Normalizes the name of a database or table, so that names which the server treats as equal are equal here. */
    public String fold(String name) {
        return variable("lower_case_table_names").equals("0") ? name : name.toLowerCase(Locale.ROOT);
    }

    public boolean inScope(String database) {
        return database().isEmpty()
                ? !SYSTEM_DATABASES.contains("'" + database + "'")
                : database().equals(database);
    }

    /** Opens a new connection in auto-commit mode, with its session variables pinned. */
    public Connection connect() throws SQLException {
        Connection connection = driver.connect(flavor);
        try {
            if (!id().equals(Sql.text(connection, "SELECT @@global." + idVariable()))) {
                throw new SQLException("Another server has begun to answer at this address", "08000");
            }
            pin(connection, variables);
            return connection;
        } catch (SQLException e) {
            Connections.discard(connection);
            throw e;
        }
    }

    /** Runs brief work on the shared connection. If it fails, {@code doing} starts the error message. */
    public synchronized <T> T ask(String doing, Work<T> work) {
        try {
            return work.run(control);
        } catch (SQLException e) {
            throw ServerErrors.explain(doing, e);
        }
    }

    /** The end of the binlog. */
    public BinlogPosition head() {
        return ask("Cannot read the source's binlog position", this::head);
    }

    public BinlogPosition head(Connection connection) throws SQLException {
        List<BinlogPosition> heads =
                Sql.list(connection, statusStatement(), row -> new BinlogPosition(row.getString(1), row.getLong(2)));
        if (heads.isEmpty()) {
            throw new NeedsAttentionException(NO_BINLOG.toString());
        }
        return heads.get(0);
    }

    public String statusStatement() {
        boolean old = flavor == Flavor.MARIADB || variable("version").matches("(5\\.|8\\.[01]\\.).*");
        return old ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS";
    }

    /** The end of each binlog file that the server has, oldest first. */
    public List<BinlogPosition> files() {
        return ask(
                "Cannot list the source's binlog files",
                connection -> Sql.list(
                        connection, "SHOW BINARY LOGS", row -> new BinlogPosition(row.getString(1), row.getLong(2))));
    }

    @Override
    public void close() {
        Connections.discard(control);
    }

    public static Map<String, String> pairs(Connection connection, String query) throws SQLException {
        Map<String, String> pairs = new HashMap<>();
        Sql.list(connection, query, row -> Map.entry(row.getString(1), Objects.toString(row.getString(2), "")))
                .forEach(pair -> pairs.put(pair.getKey().toLowerCase(Locale.ROOT), pair.getValue()));
        return pairs;
    }

    private static void pin(Connection connection, Map<String, String> known) throws SQLException {
        if (connection.getNetworkTimeout() == 0) {
            connection.setNetworkTimeout(Runnable::run, SILENCE_MILLIS);
        }
        connection.setAutoCommit(true);
        Sql.execute(
                connection,
                PINNED.entrySet().stream()
                        .filter(variable -> known.containsKey(variable.getKey()))
                        .map(variable -> variable.getKey() + " = " + variable.getValue())
                        .collect(joining(", ", "SET SESSION ", "")));
    }
}
