package io.copysync.release;

import io.copysync.postgres.Sql;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** One scenario's test data: the input that every release is given, and what one release stored. {@link Capture} writes that. */
record Stored(String release, String scenario) {
    /** Each pinned release, oldest first. */
    static final List<String> RELEASES = List.of("0.1.0", "0.2.0");

    static final Path DATA = Path.of("src/test/resources/release");

    Path file(String name) {
        return DATA.resolve(release).resolve(scenario).resolve(name);
    }

    String text(String name) {
        return read(file(name));
    }

    Path inputFile(String name) {
        return DATA.resolve("input").resolve(scenario).resolve(name);
    }

    String input(String name) {
        return read(inputFile(name));
    }

    /**
     * The name of the sync, and so of its slot, publication and state table. A scenario with settings of its own has its own
     * name, so that test classes can share a server.
     */
    String name() {
        return hasSettings() ? scenario : "released";
    }

    SyncPair pair() {
        return new SyncPair().set("name", name());
    }

    MySqlSync mySqlSync() {
        return new MySqlSync().with("name=" + name());
    }

    /** A command with the scenario's settings. */
    String[] command(String... words) {
        List<String> command = new ArrayList<>(List.of(words));
        if (hasSettings()) {
            command.addAll(List.of("-c", inputFile("settings.yaml").toString()));
        }
        return command.toArray(String[]::new);
    }

    /** Catches up with the scenario's settings. */
    Cli.Result catchUp(SyncPair pair) {
        return pair.command(command("run", "--until-caught-up"));
    }

    /** Fills an empty database with the tables and the state that the release left in its target. */
    void restore(Database target) {
        target.execute(text("target.sql"));
        target.execute("UPDATE copysync." + name()
                + " SET value = substr(key, length('written/') + 1)::regclass::oid WHERE key ~ '^written/'");
    }

    String state(Database target, String key) {
        return target.value("SELECT value FROM copysync." + name() + " WHERE key = " + Sql.literal(key));
    }

    /** Rewrites the rows of the state that name a server, its objects or a place in its log. */
    void rebind(Database target, UnaryOperator<String> binding) {
        String table = "copysync." + name();
        try (Connection connection = target.connect()) {
            List<Map.Entry<String, String>> entries = Sql.list(
                    connection,
                    "SELECT key, value FROM " + table
                            + " WHERE key ~ '^(source$|writers$|offset/|table/|note/postgresql|ranges/.*/head)'",
                    row -> Map.entry(row.getString(1), row.getString(2)));
            for (Map.Entry<String, String> entry : entries) {
                Sql.update(
                        connection,
                        "UPDATE " + table + " SET value = ? WHERE key = ?",
                        binding.apply(entry.getValue()),
                        entry.getKey());
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private boolean hasSettings() {
        return Files.exists(inputFile("settings.yaml"));
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
