package io.copysync.state;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.StoredFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A sync's keys and values. Each sync has its own table, since an UPDATE locks a whole table on some engines. Every
 * method works in the caller's transaction.
 */
public final class StateTable {
    public static final String SCHEMA = "copysync";

    private static final String STAGE = "$stage_";
    private static final String FORMAT = "3";
    private static final Set<String> READABLE_FORMATS = Set.of("1", "2", FORMAT);

    private final String schema;
    private final String name;
    private final String table;
    private final ParsedRows<StoredTableState> tableStates = new ParsedRows<>();

    public StateTable(String schema, String name) {
        this.schema = schema;
        this.name = name;
        this.table = Sql.quote(new TableName(schema, name));
    }

    /** The text that stands for a share in a key. For a whole table, it is the table's quoted name. */
    public static String key(TableShare share) {
        return Sql.quote(share.table().schema()) + "." + Sql.quote(share.label());
    }

    /** The name of the sync that it belongs to. */
    public String syncName() {
        return name;
    }

    /** The schema that holds it, and the sync's dead letters. */
    public String schema() {
        return schema;
    }

    /** The table's quoted name. */
    public String table() {
        return table;
    }

    /** The state tables of the target's other syncs, as far as the role may read them. */
    public List<StateTable> others(Connection connection) throws SQLException {
        return Sql.list(connection, """
        SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ?::name AND c.relname <> ?::name AND c.relkind = 'r' AND has_table_privilege(c.oid, 'SELECT')
          AND ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum) = '{key,value}'
        ORDER BY 1""", row -> new StateTable(schema, row.getString(1)), schema, name);
    }

    /** Whether the sync has state here. Refuses state that a later release wrote. */
    public boolean exists(Connection connection) throws SQLException {
        if (!Sql.exists(connection, "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?", schema, name)) {
            return false;
        }
        Optional<String> format = get(connection, "format");
        if (format.isPresent() && !READABLE_FORMATS.contains(format.get())) {
            throw new NeedsAttentionException(
                    table + " in the target has format " + format.get() + ", and this release reads formats up to "
                            + FORMAT + ".\nRun the release that wrote it, or a later one.");
        }
        return format.isPresent();
    }

    /**
     * Creates the table, and its schema if that is missing.
     *
     * @param clauses what follows the columns, such as a distribution by {@code key}
     */
    public void create(Connection connection, String clauses) throws SQLException {
        // CREATE SCHEMA IF NOT EXISTS needs a privilege even where the schema exists.
        if (!Sql.exists(connection, "SELECT 1 FROM pg_namespace WHERE nspname = ?::name", schema)) {
            Sql.execute(connection, "CREATE SCHEMA IF NOT EXISTS " + Sql.quote(schema));
        }
        Sql.execute(
                connection,
                "CREATE TABLE IF NOT EXISTS " + table + " (key text PRIMARY KEY, value text NOT NULL)" + clauses);
        put(connection, "format", FORMAT);
    }

    /** Makes earlier releases refuse this table, since they would pass over rows that they do not know, such as rules. */
    public void raiseFormat(Connection connection) throws SQLException {
        // Several writers may come here, and a needless update would make them conflict.
        if (!get(connection, "format").equals(Optional.of(FORMAT))) {
            put(connection, "format", FORMAT);
        }
    }

    /** A new quoted name for a stage that cannot be a temp table. It fits 63 bytes beside the longest name of a sync. */
    public String newStageName() {
        return Sql.quote(new TableName(
                schema, name + STAGE + UUID.randomUUID().toString().substring(0, 6)));
    }

    /** Drops every table that has a {@link #newStageName}. */
    public void dropStages(Connection connection) throws SQLException {
        for (String stage : Sql.strings(
                connection,
                "SELECT tablename FROM pg_tables WHERE schemaname = ? AND strpos(tablename, ?) = 1",
                schema,
                name + STAGE)) {
            Sql.execute(connection, "DROP TABLE IF EXISTS " + Sql.quote(new TableName(schema, stage)));
        }
    }

    /** Drops the table, and the schema too if that is the role's and holds nothing else. */
    public void drop(Connection connection) throws SQLException {
        dropStages(connection);
        Sql.execute(connection, "DROP TABLE " + table);
        if (Sql.exists(connection, """
                SELECT 1 FROM pg_namespace n WHERE nspname = ? AND pg_has_role(nspowner, 'USAGE')
                  AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE refclassid = n.tableoid AND refobjid = n.oid)""", schema)) {
            Sql.execute(connection, "DROP SCHEMA " + Sql.quote(schema));
        }
    }

    public Optional<String> get(Connection connection, String key) throws SQLException {
        return Sql.strings(connection, "SELECT value FROM " + table + " WHERE key = ?", key).stream()
                .findAny();
    }

    public <T> Optional<T> get(Connection connection, String key, StoredFormat<T> format) throws SQLException {
        return get(connection, key).map(text -> format.read(text, place(key)));
    }

    ParsedRows<StoredTableState> tableStates() {
        return tableStates;
    }

    /** Names a row for a message. */
    public String place(String key) {
        return "The row '" + key + "' of " + table + " in the target";
    }

    /** The records whose keys start with a prefix, by the rest of their keys. */
    public <T> Map<String, T> under(Connection connection, String prefix, StoredFormat<T> format) throws SQLException {
        Map<String, T> records = new TreeMap<>();
        under(connection, prefix).forEach((key, text) -> records.put(key, format.read(text, place(prefix + key))));
        return records;
    }

    /** The entries whose keys start with a prefix, by the rest of their keys. */
    public Map<String, String> under(Connection connection, String prefix) throws SQLException {
        Map<String, String> entries = new TreeMap<>();
        Sql.list(
                        connection,
                        "SELECT key, value FROM " + table + " WHERE strpos(key, ?) = 1",
                        row -> Map.entry(row.getString(1), row.getString(2)),
                        prefix)
                .forEach(entry -> entries.put(entry.getKey().substring(prefix.length()), entry.getValue()));
        return entries;
    }

    /** Stores a value, or removes the key for null. */
    public void put(Connection connection, String key, @Nullable String value) throws SQLException {
        if (value == null) {
            Sql.update(connection, "DELETE FROM " + table + " WHERE key = ?", key);
        } else if (Sql.update(connection, "UPDATE " + table + " SET value = ? WHERE key = ?", value, key) == 0) {
            insert(connection, key, value);
        }
    }

    /** Stores any number of values in at most two round trips. */
    public void putAll(Connection connection, Map<String, String> rows) throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        String given = "(SELECT unnest(?::text[]) AS key, unnest(?::text[]) AS value) AS given";
        Object keys = rows.keySet().toArray(String[]::new);
        Object values = rows.values().toArray(String[]::new);
        String update = "UPDATE %s AS s SET value = given.value FROM %s WHERE s.key = given.key";
        if (Sql.update(connection, update.formatted(table, given), keys, values) < rows.size()) {
            String insert =
                    "INSERT INTO %s SELECT * FROM %s WHERE NOT EXISTS (SELECT 1 FROM %1$s AS s WHERE s.key = given.key)";
            Sql.update(connection, insert.formatted(table, given), keys, values);
        }
    }

    /**
     * Stores a value in place of the one that the caller last saw, which is null for none.
     *
     * @throws TransientException if another has been stored since: by a second instance, or by a commit of this one
     *     whose outcome was not known
     */
    public void replace(Connection connection, String key, @Nullable String seen, String value) throws SQLException {
        if (seen == null) {
            insert(connection, key, value);
        } else if (Sql.update(
                        connection, "UPDATE " + table + " SET value = ? WHERE key = ? AND value = ?", value, key, seen)
                != 1) {
            throw overtaken();
        }
    }

    /**
     * Keeps a value from being replaced until the transaction ends. Several transactions may do that at the same time.
     *
     * @throws TransientException if it has been replaced already
     */
    public void hold(Connection connection, String key, String value) throws SQLException {
        if (!Sql.exists(connection, "SELECT 1 FROM " + table + " WHERE key = ? AND value = ? FOR SHARE", key, value)) {
            throw overtaken();
        }
    }

    private void insert(Connection connection, String key, String value) throws SQLException {
        try {
            Sql.update(connection, "INSERT INTO " + table + " VALUES (?, ?)", key, value);
        } catch (SQLException e) {
            if (SqlErrors.state(e).equals("23505")) {
                throw overtaken();
            }
            throw e;
        }
    }

    private TransientException overtaken() {
        return new TransientException(
                "The checkpoint of '" + name + "' was changed by someone else, so nothing was"
                        + " written.\nIf another copysync runs under this name, stop it or give this one another:  --set name=NAME");
    }
}
