package io.copysync.target;

import static java.util.stream.Collectors.joining;

import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SearchPath;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Dialects;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The settings of the sessions on one target. They are made once for a connection, since each change of {@code
 * session_replication_role} discards the server's plans, and Greenplum sends each setting to every segment.
 */
final class SessionSetup {
    /** A standby refuses this, so a session that starts with it notices one at once. */
    static final String READ_WRITE = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE";

    private static final String LZ4_IS_OPEN = """
            SELECT 1 FROM pg_catalog.pg_settings
            WHERE name = 'default_toast_compression' AND source = 'default' AND setting = 'pglz' AND 'lz4' = ANY (enumvals)""";
    private static final String REPLICATION_ROLE = "session_replication_role";

    /** Greenplum ends an idle session's segment processes, and starts the next ones with the server's values for these. */
    private static final List<String> LOST_BY_SEGMENTS =
            List.of("array_nulls", "xmloption", "lc_monetary", "synchronous_commit");

    private final Dialect dialect;
    private final boolean firing;
    private final boolean lz4;
    private final String rolesPath;
    private final Map<String, String> common = new LinkedHashMap<>();
    private final List<String> atBegin = new ArrayList<>();
    private final List<String> beforeRows = new ArrayList<>();
    private final Map<String, String> indexJoins = new TreeMap<>();

    private SessionSetup(Connection connection, Settings settings, boolean fireTriggers) throws SQLException {
        // Lets the server notice a killed client in the middle of a long statement, and free its locks.
        tryAdd(connection, "client_connection_check_interval", "1s");
        this.firing = fireTriggers || !tryAdd(connection, REPLICATION_ROLE, "replica");
        this.rolesPath = SearchPath.current(connection);
        Map<String, String> defaults = current(connection, LOST_BY_SEGMENTS);
        common.putAll(Connections.pinTransaction(connection));
        common.put("default_transaction_isolation", "read committed");
        common.put("default_transaction_read_only", "off");
        // Nobody reads notices, and they could fill the socket while statements are still being sent.
        common.put("client_min_messages", "error");
        if ("off".equals(defaults.get("synchronous_commit"))) {
            common.put("synchronous_commit", "on");
        }
        this.dialect = Dialects.detect(connection, settings);
        this.lz4 = dialect.has(Dialect.Trait.LZ4_COMPRESSION) && Sql.exists(connection, LZ4_IS_OPEN);
        if (dialect.has(Dialect.Trait.UNPINNED_TEXT)) {
            defaults.forEach((name, value) -> {
                if (!common.getOrDefault(name, value).equals(value)) {
                    atBegin.add(set(name, common.getOrDefault(name, value), true));
                }
            });
            if (!firing) {
                beforeRows.add(set(REPLICATION_ROLE, "replica", true));
            }
        }
        indexJoins.putAll(Map.of(
                "enable_nestloop", "on", "enable_hashjoin", "off", "enable_mergejoin", "off", "enable_seqscan", "off"));
        current(connection, List.copyOf(indexJoins.keySet())).forEach(indexJoins::remove);
        if (dialect.maxArrayRows() > 0) {
            // The plan is the same for any array, and making it costs more than running it for a few rows.
            indexJoins.put("plan_cache_mode", "force_generic_plan");
        }
    }

    /** Finds out what the server has and the role may set, and leaves the connection as it was. */
    static SessionSetup probe(Connection connection, Settings settings, boolean fireTriggers, UserCode userCode)
            throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        connection.setAutoCommit(false);
        try {
            SessionSetup setup = new SessionSetup(connection, settings, fireTriggers);
            userCode.search(connection, setup.firing);
            return setup;
        } finally {
            connection.rollback();
            connection.setAutoCommit(autoCommit);
        }
    }

    Dialect dialect() {
        return dialect;
    }

    /** Whether ordinary triggers and foreign keys fire. */
    boolean firing() {
        return firing;
    }

    /** Whether a batch may use LZ4 in place of the built-in default compression. */
    boolean lz4() {
        return lz4;
    }

    /** The statement that opens the role's {@link SearchPath}, or pins it again. */
    String searchPath(boolean open, boolean local) {
        return "SELECT " + SearchPath.set(Sql.literal(open ? rolesPath : SearchPath.PINNED), local);
    }

    /** The statements that make all settings, for the transaction if {@code local} is true, and else for the session. */
    List<String> statements(boolean local) {
        List<String> statements = new ArrayList<>();
        statements.add(set("statement_timeout", "0", local));
        // These come first, or GPORCA would try to plan the next statement.
        dialect.sessionSettings().forEach((name, value) -> statements.add(set(name, value, local)));
        statements.add(common.entrySet().stream()
                .map(setting -> "pg_catalog.set_config(%s, %s, %s)"
                        .formatted(Sql.literal(setting.getKey()), Sql.literal(setting.getValue()), local))
                .collect(joining(", ", "SELECT ", "")));

        return statements;
    }

    /** Makes all settings for the rest of the session, unless the transaction is rolled back. */
    void applyTo(Connection connection) throws SQLException {
        Sql.execute(connection, String.join("; ", statements(false)));
    }

    /** The names of the settings that {@link #statements} makes. */
    List<String> names() {
        List<String> names = new ArrayList<>(common.keySet());
        names.addAll(dialect.sessionSettings().keySet());
        return names;
    }

    /** What each transaction repeats although its session has the settings. */
    List<String> atBegin() {
        return atBegin;
    }

    /** What a transaction repeats before it writes a table's rows. */
    List<String> beforeRows() {
        return beforeRows;
    }

    /** The planner settings under which a join looks each row up in an index, as far as they differ from the server's. */
    Map<String, String> indexJoins() {
        return indexJoins;
    }

    /** Adds a setting if this server has it and lets the role make it. */
    private boolean tryAdd(Connection connection, String name, String value) throws SQLException {
        try {
            Sql.execute(connection, set(name, value, true));
            common.put(name, value);
            return true;
        } catch (SQLException e) {
            if (!Set.of("42501", "42704", "22023", "0A000").contains(SqlErrors.state(e))) {
                throw e;
            }
            connection.rollback();
            return false;
        }
    }

    private static Map<String, String> current(Connection connection, List<String> names) throws SQLException {
        Map<String, String> values = new TreeMap<>();
        String query =
                "SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.unnest(?::pg_catalog.text[]) AS name";
        Sql.list(connection, query, row -> Map.entry(row.getString(1), row.getString(2)), (Object)
                        names.toArray(String[]::new))
                .forEach(setting -> values.put(setting.getKey(), setting.getValue()));
        return values;
    }

    private static String set(String name, String value, boolean local) {
        return "SET " + (local ? "LOCAL " : "") + name + " = " + Sql.literal(value);
    }
}
