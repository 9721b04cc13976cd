package io.copysync.postgres;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Quotes names and values for SQL, and runs simple statements and queries. */
public final class Sql {
    /** Reads the current row of a result. */
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private Sql() {}

    public static String quote(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    public static String quote(TableName table) {
        return quote(table.schema()) + "." + quote(table.name());
    }

    /** Identifiers with commas between them. */
    public static String quote(Collection<String> identifiers) {
        return identifiers.stream().map(Sql::quote).collect(joining(", "));
    }

    /** The start of a statement that alters a column, which ends with a space. */
    public static String alterColumn(TableName table, String column) {
        return "ALTER TABLE " + quote(table) + " ALTER COLUMN " + quote(column) + " ";
    }

    /** A string constant that means the same whatever {@code standard_conforming_strings} is. */
    public static String literal(String text) {
        String quoted = "'" + text.replace("'", "''") + "'";
        return text.contains("\\") ? "E" + quoted.replace("\\", "\\\\") : quoted;
    }

    /** Wraps statements so that the server splits them, which the driver cannot do for all DDL. */
    public static String asOneStatement(String sql) {
        return "DO " + literal("BEGIN EXECUTE " + literal(sql) + "; END");
    }

    /** Runs one or more statements in one round trip, and returns the row count of the last. */
    public static long execute(Connection connection, String sql) throws SQLException {
        List<Long> counts = executeAll(connection, sql);
        return counts.isEmpty() ? 0 : counts.get(counts.size() - 1);
    }

    /** Runs one or more statements in one round trip, and returns how many rows each changed or returned. */
    static List<Long> executeAll(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            List<Long> counts = new ArrayList<>();
            for (boolean rows = statement.execute(sql);
                    rows || statement.getLargeUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                counts.add(rows ? count(statement.getResultSet()) : statement.getLargeUpdateCount());
            }
            return counts;
        }
    }

    public static int update(Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(connection, sql, parameters)) {
            return statement.executeUpdate();
        }
    }

    public static <T> List<T> list(Connection connection, String sql, RowReader<T> reader, Object... parameters)
            throws SQLException {
        try (PreparedStatement statement = prepare(connection, sql, parameters);
                ResultSet rows = statement.executeQuery()) {
            List<T> found = new ArrayList<>();
            while (rows.next()) {
                found.add(reader.read(rows));
            }
            return found;
        }
    }

    /** The entries that a query's rows give, in their order. Of two with the same key, the later one counts. */
    public static <K, V> Map<K, V> map(
            Connection connection, String sql, RowReader<Map.Entry<K, V>> reader, Object... parameters)
            throws SQLException {
        Map<K, V> found = new LinkedHashMap<>();
        list(connection, sql, reader, parameters).forEach(entry -> found.put(entry.getKey(), entry.getValue()));
        return found;
    }

    /** The first column of each of a query's rows, as text. */
    public static List<String> strings(Connection connection, String sql, Object... parameters) throws SQLException {
        return list(connection, sql, row -> row.getString(1), parameters);
    }

    /** Runs queries in which a question mark is no parameter, and returns the first column of the last one's rows. */
    public static List<String> stringsAsWritten(Connection connection, String queries) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            List<String> values = new ArrayList<>();
            for (boolean more = statement.execute(queries); more; more = statement.getMoreResults()) {
                values.clear();
                for (ResultSet result = statement.getResultSet(); result.next(); ) {
                    values.add(result.getString(1));
                }
            }
            return values;
        }
    }

    /** The first column of a query that always has a row, as text. */
    public static String text(Connection connection, String sql, Object... parameters) throws SQLException {
        return strings(connection, sql, parameters).get(0);
    }

    public static boolean exists(Connection connection, String sql, Object... parameters) throws SQLException {
        return !list(connection, sql, row -> true, parameters).isEmpty();
    }

    /** A {@code text[]} column, empty where it is NULL. */
    public static List<String> texts(ResultSet row, String column) throws SQLException {
        java.sql.Array array = row.getArray(column);
        return array == null ? List.of() : List.of((String[]) array.getArray());
    }

    private static long count(ResultSet rows) throws SQLException {
        long count = 0;
        while (rows.next()) {
            count++;
        }
        return count;
    }

    private static PreparedStatement prepare(Connection connection, String sql, @Nullable Object[] parameters)
            throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        return statement;
    }
}
