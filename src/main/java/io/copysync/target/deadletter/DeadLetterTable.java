package io.copysync.target.deadletter;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.state.StateTable;
import io.copysync.support.StoredFormat;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The table of a sync's dead letters, which is made for the first of them. A counter in the state table numbers the
 * letters and their edits, and its row is the lock under which they are edited. Every method works in the caller's
 * transaction.
 */
public final class DeadLetterTable {
    private static final String COUNTER = "dead-letters";
    private static final StoredFormat<Content> FORMAT = StoredFormat.numberedAsFormat(Content.class, 1);

    /** The JSON in the column {@code content}. A row lacks the columns whose values the source omitted. */
    record Content(
            Map<String, String> types,
            List<String> key,
            @Nullable Map<String, @Nullable String> before,
            @Nullable Map<String, @Nullable String> after,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Keeping keeping,

            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean keepsValues) {}

    private final StateTable state;
    private final String table;

    public DeadLetterTable(StateTable state) {
        this.state = state;
        this.table = Sql.quote(new TableName(state.schema(), state.syncName() + "$dead_letters"));
    }

    /** The counter, which is zero until the table is created. */
    public long counter(Connection connection) throws SQLException {
        return state.get(connection, COUNTER).map(Long::parseLong).orElse(0L);
    }

    public void counter(Connection connection, long value) throws SQLException {
        state.put(connection, COUNTER, Long.toString(value));
    }

    /** Waits for others who edit letters, and keeps them waiting until the transaction ends. */
    public void lock(Connection connection) throws SQLException {
        Sql.update(connection, "UPDATE " + state.table() + " SET value = value WHERE key = ?", COUNTER);
    }

    public void create(Connection connection, Dialect dialect) throws SQLException {
        Sql.execute(connection, """
                CREATE TABLE IF NOT EXISTS %s (
                  id bigint PRIMARY KEY, table_schema text NOT NULL, table_name text NOT NULL, operation text NOT NULL,
                  content text NOT NULL, error text NOT NULL, since timestamptz NOT NULL) %s""".formatted(table, dialect.heapStorage() + dialect.distribution(List.of("id"))));
        counter(connection, 1);
    }

    public void drop(Connection connection) throws SQLException {

        Sql.execute(connection, "DROP TABLE IF EXISTS " + table);
    }

    /** How many letters each share has, for those that have any. */
    public Map<TableShare, Long> counts(Connection connection) throws SQLException {
        Map<TableShare, Long> counts = new HashMap<>();
        if (counter(connection) > 0) {
            // Only the end of its content tells a letter's origin, and the rest may be large.
            String query = """
                    SELECT table_schema, table_name, substr(content, nullif(strpos(content, ',"keeping":{'), 0)), count(*)
                    FROM %s GROUP BY 1, 2, 3""".formatted(table);
            Sql.list(connection, query, row -> counts.merge(share(row), row.getLong(4), Long::sum));
        }
        return counts;
    }

    private static TableShare share(ResultSet row) throws SQLException {
        return new TableShare(
                new TableName(row.getString(1), row.getString(2)),
                Optional.ofNullable(row.getString(3))
                        .flatMap(end -> FORMAT.parse("{\"format\":1" + end))
                        .map(Content::keeping)
                        .map(Keeping::origin)
                        .orElse(null));
    }

    /** Reads all letters, oldest first, and no more at a time than fit this many bytes. */
    void readAll(Connection connection, long bytes, Consumer<DeadLetter> reader) throws SQLException {
        String parts = """
                SELECT min(id), max(id)
                FROM (SELECT id, div(sum(octet_length(content)) OVER (ORDER BY id), %d) AS part FROM %s) AS letters
                GROUP BY part ORDER BY 1""".formatted(bytes, table);
        for (long[] part : Sql.list(connection, parts, row -> new long[] {row.getLong(1), row.getLong(2)})) {
            read(connection, part[0], part[1]).forEach(reader);
        }
    }

    List<Long> ids(Connection connection) throws SQLException {
        return counter(connection) == 0
                ? List.of()
                : Sql.list(connection, "SELECT id FROM " + table + " ORDER BY id", row -> row.getLong(1));
    }

    /** Reads the letters with ids in a range, ends included. */
    List<DeadLetter> read(Connection connection, long first, long last) throws SQLException {
        return Sql.list(
                connection,
                "SELECT * FROM " + table + " WHERE id BETWEEN ? AND ? ORDER BY id",
                this::letter,
                first,
                last);
    }

    /** Removes the letters with these ids, and stores those of them that remain. */
    public void replace(Connection connection, Collection<Long> ids, List<DeadLetter> remaining) throws SQLException {
        Sql.update(
                connection,
                "DELETE FROM " + table + " WHERE id = ANY (?::bigint[])",
                ids.stream().map(String::valueOf).collect(joining(",", "{", "}")));
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO " + table + " VALUES (?, ?, ?, ?, ?, ?, ?)")) {
            for (DeadLetter letter : remaining) {
                insert.setLong(1, letter.id());
                insert.setString(2, letter.table().name().schema());
                insert.setString(3, letter.table().name().name());
                insert.setString(4, letter.operation());
                insert.setString(5, content(letter));
                insert.setString(6, letter.error().replace('\0', '?'));
                insert.setTimestamp(7, Timestamp.from(letter.since()));
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    @Override
    public String toString() {
        return table;
    }

    private static String content(DeadLetter letter) {
        Map<String, String> types = new LinkedHashMap<>();
        letter.table().columns().forEach(column -> types.put(column.name(), column.type()));
        Row before = letter.before();
        Row after = letter.after();
        return FORMAT.writeAscii(new Content(
                types,
                letter.table().key(),
                before == null ? null : letter.named(before),
                after == null ? null : letter.named(after),
                letter.table().keeping().mirrors() ? null : letter.table().keeping(),
                letter.keepsValues()));
    }

    private DeadLetter letter(ResultSet row) throws SQLException {
        long id = row.getLong("id");
        Content content = FORMAT.parse(row.getString("content"))
                .orElseThrow(() -> StoredFormat.unreadable(
                        "The dead letter " + id,
                        "Restore it, or run on the target:  DELETE FROM " + table + " WHERE id = " + id + ";"));
        Table shape = new Table(
                        new TableName(row.getString("table_schema"), row.getString("table_name")),
                        content.types().entrySet().stream()
                                .map(column -> Column.of(column.getKey(), column.getValue()))
                                .toList(),
                        content.key())
                .keeping(Objects.requireNonNullElse(content.keeping(), Keeping.NONE));
        return new DeadLetter(
                id,
                shape,
                row(shape, content.before()),
                row(shape, content.after()),
                row.getString("operation").equals("insert"),
                content.keepsValues(),
                row.getString("error"),
                row.getTimestamp("since").toInstant());
    }

    private static @Nullable Row row(Table shape, @Nullable Map<String, @Nullable String> values) {
        return values == null
                ? null
                : Row.of(shape.columnNames().stream()
                        .map(name -> values.containsKey(name) ? values.get(name) : Row.UNCHANGED)
                        .toArray());
    }
}
