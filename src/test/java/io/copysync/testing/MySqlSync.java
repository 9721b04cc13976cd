package io.copysync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A scratch MySQL or MariaDB database, a scratch target whose schema of the same name it syncs to, and the sync. */
public final class MySqlSync implements AutoCloseable {
    private MySqlServer server = MySqlServer.get();
    private final Database target = Database.target();
    private final String name = target.name();
    private final List<String> settings = new ArrayList<>();
    private String credentials = "root";
    private SyncSupervisor service;
    private CompletableFuture<Void> ended;

    public MySqlSync() {
        execute("", "CREATE DATABASE " + name);
        target.execute("ALTER DATABASE " + name + " SET TimeZone = 'America/Los_Angeles'");
    }

    public MySqlServer server() {
        return server;
    }

    /** Lets all later statements and commands go to another server, as a failover does. */
    public void connectTo(MySqlServer other) {
        server = other;
    }

    public Database target() {
        return target;
    }

    /** Of the source's database and the target's schema. */
    public String name() {
        return name;
    }

    /** Adds settings, each as {@code key=value}, to all later commands. */
    public MySqlSync with(String... more) {
        settings.addAll(List.of(more));
        return this;
    }

    /** From now on connects as a new user without privileges, whose account it returns. */
    public String asNewUser() {
        source("CREATE USER " + name + " IDENTIFIED BY 'pa:ss/word'");
        credentials = name + ":pa%3Ass%2Fword";
        return name;
    }

    public String url() {
        return "%s://%s@%s:%d/%s"
                .formatted(server.isMariaDb() ? "mariadb" : "mysql", credentials, server.host(), server.port(), name);
    }

    public Connection connect() throws SQLException {
        return server.connect(name);
    }

    /** Runs statements on the source, in a session of their own. */
    public void source(String sql) {
        execute(name, sql);
    }

    /** A query's rows in the source, each with a bar between its values. */
    public List<String> sourceRows(String query) {
        try (Connection connection = connect()) {
            return Sql.list(connection, query, row -> {
                StringJoiner values = new StringJoiner("|");
                for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                    values.add(row.getString(i));
                }
                return values.toString();
            });
        } catch (SQLException e) {
            throw new IllegalStateException(query, e);
        }
    }

    /** A query's rows in the target, where {@code ~} stands for the schema. */
    public List<String> targetRows(String query) {
        return target.rows(query.replace("~.", name + "."));
    }

    public void inTarget(String sql) {
        target.execute(sql.replace("~.", name + "."));
    }

    /** A command's whole argument list. */
    public String[] arguments(String... command) {
        List<String> arguments = new ArrayList<>(List.of(command));
        arguments.addAll(List.of("--source", url(), "--target", target.url()));
        settings.forEach(setting -> arguments.addAll(List.of("--set", setting)));
        return arguments.toArray(String[]::new);
    }

    public Cli.Result command(String... command) {
        return Cli.run(arguments(command));
    }

    /** Starts the sync as a service in this JVM, which is much quicker than a process of its own. Closing stops it. */
    public SyncSupervisor start() {
        Settings all = Settings.of(Map.of("source.url", url(), "target.url", target.url()));
        for (String setting : settings) {
            String[] keyAndValue = setting.split("=", 2);
            all = all.with(keyAndValue[0], keyAndValue[1]);
        }
        service = new SyncSupervisor(all, Engines.newResources());
        ended = CompletableFuture.runAsync(service::run, work -> Threads.start("service", work));
        return service;
    }

    /** Completes when the service ends, with its failure if it has one. */
    public CompletableFuture<Void> ended() {
        return ended;
    }

    public void stop() {
        if (service != null) {
            service.stop();
            ended.exceptionally(failure -> null)
                    .orTimeout(SyncPair.PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
            service = null;
        }
    }

    public Cli.Result tryToCatchUp() {
        return command("run", "--until-caught-up");
    }

    public void catchUp() {
        tryToCatchUp().assertExit(0);
    }

    /** Runs statements on the source, syncs, and asserts that the target equals the source. */
    public void syncAndAssertEqual(String sql, String... only) {
        source(sql);
        catchUp();
        assertEqual(only);
    }

    /** Compares the named tables, or else all, as text. That suits integers, decimals, dates and strings. */
    public void assertEqual(String... only) {
        List<String> tables = only.length > 0
                ? List.of(only)
                : sourceRows("SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()");
        assertThat(tables).isNotEmpty();
        for (String table : tables) {
            List<String> columns =
                    sourceRows("SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE()"
                            + " AND table_name = '" + table + "' ORDER BY ordinal_position");
            String query = "SELECT " + Sql.quote(columns) + " FROM " + name + "." + Sql.quote(table);
            assertThat(target.rows(query).stream().sorted().toList())
                    .as(table + " " + columns)
                    .isEqualTo(sourceRows(query.replace('"', '`')).stream()
                            .sorted()
                            .toList());
        }
    }

    /** Like {@link #syncAndAssertEqual}, and asserts that a table, which may get another name, is not copied again. */
    public void syncWithoutCopy(String table, String laterName, String sql) {
        catchUpWithoutCopy(table, laterName, sql);
        assertEqual();
    }

    /** Changes the source, catches up, and asserts that a table is not copied again. It plants a row, -1 in the first column, which a copy would remove. */
    public void catchUpWithoutCopy(String table, String laterName, String sql) {
        inTarget("INSERT INTO ~." + Sql.quote(table) + " VALUES (-1)");
        source(sql);
        catchUp();
        assertThat(targetRows("DELETE FROM ~." + Sql.quote(laterName)
                        + " AS t WHERE t::text LIKE '(-1,%' OR t::text = '(-1)' RETURNING 1"))
                .as("the planted row")
                .hasSize(1);
    }

    @Override
    public void close() {
        stop();
        execute("", "SET foreign_key_checks = 0; DROP DATABASE IF EXISTS " + name + "; DROP USER IF EXISTS " + name);
        target.close();
    }

    private void execute(String database, String sql) {
        try (Connection connection = server.connect(database)) {
            Sql.execute(connection, sql);
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }
}
