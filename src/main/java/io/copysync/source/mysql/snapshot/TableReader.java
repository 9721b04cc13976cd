package io.copysync.source.mysql.snapshot;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LargeRows;
import io.copysync.source.mysql.catalog.ColumnDefinition;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.Flavor;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Names;
import io.copysync.source.mysql.value.ValueConverters;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Selects columns of a table, and converts them to the same values that the binlog would give. */
final class TableReader {
    private static final int ROWS_PER_FETCH = 1000;

    /** What a driver takes for a value besides its bytes, and more than any number or time has. */
    private static final int BYTES_PER_VALUE = 80;

    private final TableDefinition table;
    private final List<ColumnDefinition> columns;
    private final ValueConverters.Converter[] converters;
    private final int[] keyFirst;

    TableReader(TableDefinition table, List<String> columns, ValueConverters values) {
        this.table = table;
        this.columns = columns.stream().map(table::column).toList();
        int width = columns.size();
        this.converters = IntStream.range(0, width)
                .mapToObj(i -> values.selected(this.columns.get(i), inKey(i)))
                .toArray(ValueConverters.Converter[]::new);
        this.keyFirst = IntStream.concat(IntStream.range(0, width).filter(this::inKey), IntStream.range(0, width))
                .distinct()
                .toArray();
    }

    /** Whether the table still has its surveyed definition. */
    static boolean isAsSurveyed(SourceServer server, Connection connection, TableDefinition table) throws SQLException {
        return MySqlCatalog.table(server, connection, table.name()).equals(Optional.of(table));
    }

    /**
     * Streams the cells of the rows that meet a condition, as {@link ValueConverters#read} gives them. If passing a row on
     * fails, the connection is lost.
     */
    void scan(
            Connection connection,
            Flavor flavor,
            String condition,
            LargeRows largeRows,
            Consumer<@Nullable Object[]> rows)
            throws SQLException {
        String query = "SELECT %s FROM %s WHERE %s"
                .formatted(
                        columns.stream().map(ValueConverters::selectExpression).collect(joining(", ")),
                        Names.quote(table.name()),
                        condition);
        // Text comes as it is stored, so that the server puts no question mark for what it cannot convert.
        Sql.execute(connection, "SET character_set_results = NULL");
        Statement statement = connection.createStatement();
        statement.setEscapeProcessing(false);
        long mostBytes = columns.stream().mapToLong(TableReader::mostBytes).sum();
        int fetched = (int) Math.max(1, Math.min(ROWS_PER_FETCH, largeRows.smallBytes() / mostBytes));
        statement.setFetchSize(flavor == Flavor.MYSQL ? Integer.MIN_VALUE : fetched);
        List<ValueConverters.Cell> readers = IntStream.range(0, columns.size())
                .mapToObj(i -> ValueConverters.read(columns.get(i), i + 1))
                .toList();
        try {
            // Neither driver tells a row's size before it holds the row.
            largeRows.expect(table.name(), mostBytes);
            for (ResultSet result = statement.executeQuery(query);
                    result.next();
                    largeRows.expect(table.name(), mostBytes)) {
                @Nullable Object[] cells = new Object[readers.size()];
                long bytes = 0;
                for (int i = 0; i < cells.length; i++) {
                    cells[i] = readers.get(i).read(result);
                    bytes += cells[i] instanceof byte[] value ? value.length : 0;
                }
                largeRows.expect(table.name(), bytes);
                rows.accept(cells);
            }
        } catch (RuntimeException | Error e) {
            // Closing the statement would first read the rest of the table.
            connection.abort(Runnable::run);
            throw e;
        } finally {
            largeRows.leave();
        }
        statement.close();
        Sql.execute(connection, "SET character_set_results = utf8mb4");
    }

    /** Converts a row's cells, and empties their array. */
    Row convert(@Nullable Object[] cells) {
        @Nullable Object[] row = new Object[cells.length];
        for (int i : keyFirst) {
            Object raw = cells[i];
            cells[i] = null;
            try {
                row[i] = raw == null ? null : converters[i].convert(raw);
            } catch (ValueConverters.Unfit e) {
                throw e.in(shape(), row, columns.get(i).name());
            }
        }
        return Row.of(row);
    }

    private static long mostBytes(ColumnDefinition column) {
        return switch (column.kind()) {
            case JSON, GEOMETRY -> Integer.MAX_VALUE;
            case TEXT, ENUM, SET -> BYTES_PER_VALUE + 4 * column.length();
            default -> BYTES_PER_VALUE + column.length();
        };
    }

    private boolean inKey(int column) {
        return table.key().contains(columns.get(column).name());
    }

    private Table shape() {
        List<String> names = columns.stream().map(ColumnDefinition::name).toList();
        return new Table(
                table.name(),
                columns.stream()
                        .map(column -> Column.of(column.name(), column.targetType()))
                        .toList(),
                table.key().stream().filter(names::contains).toList());
    }
}
