package io.copysync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;

/** A scratch database on a real server. Closing it drops it, with its slots and its role. */
public final class Database implements AutoCloseable {
    private static final String TABLES = """
            SELECT c.oid::regclass::text, string_agg(quote_ident(a.attname), ', ' ORDER BY a.attnum)
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence = 'p'
              AND n.nspname NOT IN ('pg_catalog', 'information_schema', 'copysync')
            GROUP BY 1""";

    private final ServerUrl server;
    private final String name = "test_" + UUID.randomUUID().toString().substring(0, 8);
    private boolean hasOwner;

    private Database(String server) {
        this.server = ServerUrl.parse(server);
    }

    public static Database source() {
        return on(Servers.source());
    }

    public static Database target() {
        return on(Servers.target());
    }

    public static Database on(String server) {
        return on(server, "");
    }

    /** Takes the options of CREATE DATABASE. */
    public static Database on(String server, String options) {
        Database database = new Database(server);
        execute(database.server, "CREATE DATABASE " + database.name + " " + options);
        return database;
    }

    /** Unique on the server, so it also serves as a sync's name. */
    public String name() {
        return name;
    }

    /** The superuser's URL. */
    public String url() {
        return url(server.user(), server.password());
    }

    public String url(String user, String password) {
        return "postgresql://" + user + (password == null ? "" : ":" + password) + "@" + server.hosts() + "/" + name;
    }

    /** The URL of a role without special rights, called {@link #name}, that owns the database and what it holds. */
    public String ownerUrl() {
        if (!hasOwner) {
            execute("CREATE ROLE %1$s LOGIN PASSWORD 'owner'; ALTER DATABASE %1$s OWNER TO %1$s".formatted(name));
            execute("GRANT ALL ON SCHEMA public TO " + name);
            hasOwner = true;
        }
        tables().keySet().forEach(table -> execute("ALTER TABLE " + table + " OWNER TO " + name));
        return url(name, "owner");
    }

    /** Leaves the role of {@link #ownerUrl} only the rights to read and write a table, in a database that it no longer owns. */
    public void disown(String table) {
        execute("""
                ALTER DATABASE %1$s OWNER TO CURRENT_USER; GRANT ALL ON DATABASE %1$s TO %1$s; ALTER TABLE %2$s OWNER TO CURRENT_USER;
                GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON %2$s TO %1$s""".formatted(name, table));
    }

    public Connection connect() throws SQLException {
        return connect(server.withDatabase(name));
    }

    /** Runs statements, which form one transaction unless they say otherwise. */
    public void execute(String sql) {
        execute(server.withDatabase(name), sql);
    }

    /** A query's rows, each with a bar between its values. */
    public List<String> rows(String query) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row.toString());
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(query, e);
        }
    }

    public String value(String query) {
        return rows(query).get(0);
    }

    /** Asserts that each table of the source has the same rows here, as PostgreSQL prints them. */
    public void assertEquals(Database source) {
        Map<String, String> tables = source.tables();
        assertThat(tables).isNotEmpty();
        tables.forEach((table, columns) -> {
            String query = "SELECT ROW(%s)::text COLLATE \"C\" FROM %s ORDER BY 1".formatted(columns, table);
            assertThat(rows(query)).as(table).isEqualTo(source.rows(query));
        });
    }

    @Override
    public void close() {
        String sessions = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'";
        org.awaitility.Awaitility.await()
                .pollDelay(Duration.ZERO)
                .atMost(Duration.ofSeconds(60))
                .ignoreExceptions()
                .untilAsserted(() -> {
                    execute(server, sessions);
                    execute(server, "DROP DATABASE IF EXISTS " + name);
                });
        if (hasOwner) {
            execute(server, "DROP ROLE " + name);
        }
    }

    private Map<String, String> tables() {
        Map<String, String> tables = new TreeMap<>();
        try (Connection connection = connect()) {
            Sql.list(connection, TABLES, row -> Map.entry(row.getString(1), row.getString(2)))
                    .forEach(table -> tables.put(table.getKey(), table.getValue()));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        return tables;
    }

    private static Connection connect(ServerUrl url) throws SQLException {
        Connection connection = Connections.open(url);
        Sql.execute(connection, "SET search_path = public");
        return connection;
    }

    private static void execute(ServerUrl url, String sql) {
        try (Connection connection = connect(url)) {
            Sql.execute(connection, sql);
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }
}
