package io.copysync.target.dialect;

import io.copysync.config.StorageKeys;
import io.copysync.config.ValueType;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Inheritance;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How an existing table is stored.
 *
 * @param method its access method, under Greenplum 7's names also on 6
 * @param estimatedRows as of the last ANALYZE
 */
record StoredTable(
        TableName name, String method, Map<String, String> options, boolean partitioned, long estimatedRows) {
    private static final String SELECT = """
            SELECT n.nspname, c.relname, m.amname, c.reloptions, c.relkind = 'p' AS partitioned, c.reltuples::bigint AS estimate
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_am m ON m.oid = c.relam""";
    private static final long LARGE_ROWS = 100_000;
    private static final Set<String> METHOD_OPTIONS = Set.of("appendonly", "appendoptimized", "orientation");

    static StoredTable read(Connection connection, TableName name) throws SQLException {
        return Sql.list(connection, SELECT + " WHERE c.oid = ?::regclass", StoredTable::of, Sql.quote(name))
                .get(0);
    }

    /** The tables that hold a table's rows: its partitions at the lowest level, or else itself. */
    static List<StoredTable> leaves(Connection connection, TableName name) throws SQLException {
        return Sql.list(
                connection,
                Inheritance.TREE + SELECT + " WHERE c.oid IN (SELECT id FROM tree) AND c.relkind = 'r'"
                        + " AND NOT EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = c.oid)",
                StoredTable::of,
                Sql.quote(name));
    }

    private static StoredTable of(ResultSet row) throws SQLException {
        Map<String, String> options = new HashMap<>();
        Sql.texts(row, "reloptions").stream()
                .map(option -> option.split("=", 2))
                .forEach(option -> options.put(option[0], option[1]));
        return new StoredTable(
                new TableName(row.getString("nspname"), row.getString("relname")),
                methodIn(options).orElse(Objects.toString(row.getString("amname"), "heap")),
                options,
                row.getBoolean("partitioned"),
                row.getLong("estimate"));
    }

    /** The access method that Greenplum's older storage options stand for. */
    static Optional<String> methodIn(Map<String, String> options) {
        return Optional.ofNullable(options.getOrDefault("appendoptimized", options.get("appendonly")))
                .map(value -> isOn(value) ? "ao_" + bare(options.getOrDefault("orientation", "row")) : "heap");
    }

    static boolean isOn(@Nullable String value) {
        return value != null && Set.of("true", "on", "yes", "1").contains(bare(value));
    }

    /** Options are compared only if the user chose a mode, since the server's defaults suit the normal one. */
    Optional<Finding> differenceFrom(TableClauses wanted) {
        Layout layout = wanted.layout;
        String wantedMethod = methodIn(wanted.options).orElse(bare(Objects.toString(wanted.accessMethod, "heap")));
        boolean chosen = layout.mode() != StorageKeys.WriteMode.NORMAL || !method.equals("heap");
        List<String> missing = (chosen ? wanted.options : layout.options())
                .entrySet().stream()
                        .filter(option -> !METHOD_OPTIONS.contains(option.getKey()))
                        .filter(option ->
                                !bare(option.getValue()).equals(bare(options.getOrDefault(option.getKey(), ""))))
                        .map(option -> option.getKey() + "=" + option.getValue())
                        .toList();
        if (partitioned || (method.equals(wantedMethod) && missing.isEmpty())) {
            return Optional.empty();
        }
        String difference = method.equals(wantedMethod)
                ? "it lacks " + String.join(", ", missing)
                : "it is stored as " + method + ", not " + wantedMethod;
        return Optional.of(Finding.warning(
                "%s differs from its write mode %s: %s.".formatted(name, ValueType.word(layout.mode()), difference),
                "copysync writes to it as it is. To change it, follow what `copysync ddl` prints."));
    }

    Optional<Finding> missingIndex(Connection connection, TableClauses wanted) throws SQLException {
        List<String> key = wanted.layout.table().key();
        if (!method.equals("heap") || key.isEmpty() || estimatedRows < LARGE_ROWS) {
            return Optional.empty();
        }
        List<String> leading = Sql.strings(connection, """
                SELECT a.attname FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0]
                WHERE i.indrelid = ?::regclass AND i.indisvalid AND i.indpred IS NULL""", Sql.quote(name));
        return Collections.disjoint(leading, key)
                ? Optional.of(Finding.warning(
                        "%s has about %s rows and no index on its key, so every batch scans it."
                                .formatted(name, estimatedRows),
                        "Run on the target:  CREATE INDEX ON %s (%s);".formatted(Sql.quote(name), Sql.quote(key))))
                : Optional.empty();
    }

    private static String bare(String value) {
        return value.replace("'", "").toLowerCase(Locale.ROOT);
    }
}
