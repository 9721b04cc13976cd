package io.copysync.bench;

import io.copysync.config.ServerUrl;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A schema of the benchmark's own, with the one table that all methods write. Closing it drops it. */
final class Scratch implements AutoCloseable {
    static final List<Field> FIELDS = List.of(
            new Field(0, "id", "bigint", "int8"),
            new Field(1, "version", "integer", "int4"),
            new Field(2, "amount", "numeric(12,2)", "numeric"),
            new Field(3, "changed_at", "timestamp with time zone", "timestamptz"),
            new Field(4, "note", "text", "text"));
    static final List<String> COLUMNS = FIELDS.stream().map(Field::name).toList();

    private static final OffsetDateTime EPOCH = OffsetDateTime.parse("2026-01-01T00:00:00Z");
    private static final int TEXT_OFFSETS = 1_000_003;
    private static final int WORDS = 5000;

    private final ServerUrl url;
    private final Connection connection;
    private final Table table;
    private final int width;
    private final String prose;

    Scratch(ServerUrl url, int width) throws SQLException {
        this.url = url;
        this.width = width;
        this.prose = prose(TEXT_OFFSETS + width);
        this.table = new Table(
                new TableName("copysync_bench_" + UUID.randomUUID().toString().substring(0, 8), "bench"),
                FIELDS.stream()
                        .map(field -> Column.of(field.name(), field.type()).notNull())
                        .toList(),
                List.of("id"));
        this.connection = Connections.open(url);
    }

    Table table() {
        return table;
    }

    String quoted() {
        return Sql.quote(table.name());
    }

    /** The connection for catalog queries, which is in auto-commit. */
    Connection connection() {
        return connection;
    }

    /** A connection for a method, with the settings that copysync's own writes have. */
    Connection connect(Dialect dialect, Map<String, String> properties) throws SQLException {
        Connection own = Connections.open(url, properties);
        try {
            for (Map.Entry<String, String> setting : dialect.sessionSettings().entrySet()) {
                Sql.text(own, "SELECT set_config(?, ?, false)", setting.getKey(), setting.getValue());
            }
            own.setAutoCommit(false);
            return own;
        } catch (SQLException e) {
            Connections.discard(own);
            throw e;
        }
    }

    Object[] values(int id, int version) {
        int mixed = Math.floorMod(id * 7919L + version * 104_729L, TEXT_OFFSETS);
        return new Object[] {
            (long) id,
            version,
            BigDecimal.valueOf(mixed, 2),
            EPOCH.plusSeconds(version),
            prose.substring(mixed, mixed + width)
        };
    }

    /** Recreates the schema, with the rows that the script expects at its start. */
    void prepare(Dialect dialect, Script script) throws SQLException {
        drop(connection);
        Sql.execute(connection, "CREATE SCHEMA " + table.name().schema());
        for (String statement : dialect.createTable(table, table.name(), true)) {
            Sql.execute(connection, statement);
        }
        if (script.firstRows() > 0) {
            try (CopyStream copy = new CopyStream(connection, quoted(), COLUMNS, FIELDS, "")) {
                for (int id = 0; id < script.firstRows(); id++) {
                    copy.write(Row.of(values(id, 0)));
                }
                copy.finish();
            }
            Sql.execute(connection, "ANALYZE " + quoted());
        }
    }

    /** Compares every value with what the script must leave, and returns the first difference. */
    Optional<String> fault(Script script) throws SQLException {
        int[] unseen = script.lastVersions();
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(Math.max(10, 2_000_000 / (100 + width)));
            ResultSet rows = statement.executeQuery("SELECT " + Sql.quote(COLUMNS) + " FROM " + quoted());
            while (rows.next()) {
                int id = rows.getInt(1);
                Object[] found = {
                    (long) id,
                    rows.getInt(2),
                    rows.getBigDecimal(3),
                    rows.getObject(4, OffsetDateTime.class),
                    rows.getString(5)
                };
                if (id < 0 || id >= unseen.length || unseen[id] == Script.ABSENT) {
                    return Optional.of("row " + id + " is one too many");
                }
                if (!Arrays.equals(found, values(id, unseen[id]))) {
                    return Optional.of("row " + id + " has a wrong value");
                }
                unseen[id] = Script.ABSENT;
            }
        } finally {
            connection.setAutoCommit(true);
        }
        return IntStream.range(0, unseen.length)
                .filter(id -> unseen[id] != Script.ABSENT)
                .mapToObj(id -> "row " + id + " is missing")
                .findFirst();
    }

    /** The table's size with its indexes. */
    long bytes() throws SQLException {
        return Long.parseLong(
                Sql.text(connection, "SELECT coalesce(pg_total_relation_size(?::regclass), 0)", quoted()));
    }

    @Override
    public void close() throws SQLException {
        Connections.discard(connection);
        // A fresh connection, since the run may have ended by losing its own.
        try (Connection last = Connections.open(url)) {
            drop(last);
        }
    }

    private void drop(Connection through) throws SQLException {
        Sql.execute(through, "DROP SCHEMA IF EXISTS " + table.name().schema() + " CASCADE");
    }

    /** Made-up words, some far more common than others, so that it compresses somewhat as real text does. */
    private static String prose(int length) {
        Random random = new Random(1);
        List<String> words = Stream.generate(() -> Long.toString(random.nextLong(1L << 36) >> random.nextInt(28), 36))
                .limit(WORDS)
                .toList();
        StringBuilder prose = new StringBuilder();
        while (prose.length() < length) {
            prose.append(words.get((int) Math.pow(WORDS, random.nextDouble()) - 1))
                    .append(' ');
        }
        return prose.toString();
    }
}
