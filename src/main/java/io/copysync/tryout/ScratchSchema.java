package io.copysync.tryout;

import com.fasterxml.jackson.databind.node.TextNode;
import io.copysync.NeedsAttentionException;
import io.copysync.config.ServerUrl;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.Backoff;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The schema that holds all that a tryout makes. It is read by plain queries, on connections that no sync uses. */
final class ScratchSchema {
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(1));

    private final ServerUrl url;
    private final String name =
            "copysync_try_" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
    private boolean made;

    ScratchSchema(ServerUrl url) {
        this.url = url;
    }

    String name() {
        return name;
    }

    void create() throws SQLException {
        try (Connection connection = Connections.open(url)) {
            String database = Sql.text(connection, "SELECT current_database()");
            if (!Sql.exists(connection, "SELECT 1 WHERE has_database_privilege(?, 'CREATE')", database)) {
                throw new NeedsAttentionException(
                        "The role may not create a scratch schema.\nRun on the target:  GRANT CREATE ON DATABASE %s TO %s;"
                                .formatted(
                                        Sql.quote(database), Sql.quote(Sql.text(connection, "SELECT current_user"))));
            }
            // The statement may succeed although its answer is lost.
            made = true;
            Sql.execute(connection, "CREATE SCHEMA " + name);
        }
    }

    /** Returns how many rows there are, or throws the first difference. */
    int requireRows(Map<Table, List<Row>> right) throws SQLException {
        try (Connection connection = Connections.open(url)) {
            for (Map.Entry<Table, List<Row>> table : right.entrySet()) {
                requireRows(connection, table.getKey(), table.getValue());
            }
        }
        return right.values().stream().mapToInt(List::size).sum();
    }

    /** The rows of these tables that have been committed, each as its table and key. */
    Set<String> keys(List<Table> tables) throws SQLException {
        try (Connection connection = Connections.open(url)) {
            return keys(connection, tables);
        }
    }

    /** The rows of these tables that one transaction sees, each as its table and key. */
    static Set<String> keys(Connection connection, List<Table> tables) throws SQLException {
        Set<String> keys = new HashSet<>();
        for (Table table : tables) {
            keys.addAll(Sql.list(
                    connection,
                    "SELECT id FROM " + Sql.quote(table.name()),
                    row -> table.name() + " " + row.getLong(1)));
        }
        return keys;
    }

    /** Returns whether there was a schema to drop. It tries again, since a session that was cut may still be ending. */
    boolean drop() {
        try {
            return made
                    && BACKOFF.retry(BACKOFF.longest(), e -> true, () -> {
                        try (Connection connection = Connections.open(url)) {
                            Sql.execute(connection, "DROP SCHEMA IF EXISTS " + name + " CASCADE");
                            return true;
                        }
                    });
        } catch (SQLException e) {
            throw new NeedsAttentionException(
                    SqlErrors.describe(e) + "\nRun on the target:  DROP SCHEMA " + name + " CASCADE;", e);
        }
    }

    private static void requireRows(Connection connection, Table table, List<Row> right) throws SQLException {
        Map<String, Integer> surplus = new TreeMap<>();
        String query = "SELECT " + Sql.quote(table.columnNames()) + " FROM " + Sql.quote(table.name());
        Sql.list(connection, query, ScratchSchema::read).forEach(row -> surplus.merge(text(row), 1, Integer::sum));
        right.forEach(row -> surplus.merge(text(row), -1, Integer::sum));
        surplus.values().removeIf(count -> count == 0);
        if (!surplus.isEmpty()) {
            throw new NeedsAttentionException(table.name().name() + " has the wrong rows."
                    + sample(surplus, -1, "missing") + sample(surplus, 1, "too many"));
        }
    }

    private static String sample(Map<String, Integer> surplus, int sign, String fault) {
        List<String> rows = surplus.entrySet().stream()
                .flatMap(row -> Collections.nCopies(Math.max(0, row.getValue() * sign), row.getKey()).stream())
                .toList();
        return rows.isEmpty() ? "" : "\n" + rows.size() + " " + fault + ", such as " + rows.get(0);
    }

    private static Row read(ResultSet row) throws SQLException {
        @Nullable Object[] values = new Object[row.getMetaData().getColumnCount()];
        for (int i = 0; i < values.length; i++) {
            values[i] = row.getObject(i + 1);
        }
        return Row.of(values);
    }

    /** Equal values have the same text, whichever scale or time zone they come in. */
    private static String text(Row row) {
        StringJoiner text = new StringJoiner(", ", "(", ")");
        for (Object value : row.values()) {
            if (value instanceof BigDecimal number) {
                text.add(number.stripTrailingZeros().toPlainString());
            } else if (value instanceof Timestamp time) {
                text.add(time.toInstant().toString());
            } else if (value instanceof OffsetDateTime time) {
                text.add(time.toInstant().toString());
            } else {
                text.add(value instanceof String words ? TextNode.valueOf(words).toString() : String.valueOf(value));
            }
        }
        return text.toString();
    }
}
