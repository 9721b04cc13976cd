package io.copysync.source.mysql.binlog;

import io.copysync.postgres.Sql;
import io.copysync.source.mysql.catalog.ColumnDefinition;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * The labels of an {@code ENUM} or {@code SET}, by number. Where the catalog has put a question mark for a character
 * that it cannot show, the label is taken from a row that has it.
 */
final class EnumLabels implements IntFunction<String> {
    private final SourceServer server;
    private final TableDefinition table;
    private final ColumnDefinition column;
    private final List<String> shown;
    private final Map<Integer, String> found = new HashMap<>();

    EnumLabels(SourceServer server, TableDefinition table, ColumnDefinition column) {
        this.server = server;
        this.table = table;
        this.column = column;
        this.shown = column.labels();
    }

    @Override
    public String apply(int number) {
        if (number >= shown.size()) {
            throw new RowDecoder.Unreadable(
                    "the binlog holds a label that its column " + column.name() + " does not have");
        }
        String label = shown.get(number);
        boolean doubtful = label.contains("?") && column.charset().matches("utf8mb4|utf16.*|utf32|gb18030");
        return doubtful ? found.computeIfAbsent(number, this::lookUp) : label;
    }

    private String lookUp(int number) {
        String name = Names.quote(column.name());
        long bit = 1L << number;
        String query = "SELECT %s FROM %s WHERE %s LIMIT 1"
                .formatted(
                        column.kind() == ColumnKind.ENUM
                                ? name
                                : "SUBSTRING_INDEX(SUBSTRING_INDEX(%s, ',', BIT_COUNT(%1$s & %d) + 1), ',', -1)"
                                        .formatted(name, bit - 1),
                        Names.quote(table.name()),
                        column.kind() == ColumnKind.ENUM
                                ? name + " + 0 = " + (number + 1)
                                : name + " & " + Long.toUnsignedString(bit));
        List<String> labels = server.ask("Cannot read " + table.name(), connection -> {
            boolean unchanged = MySqlCatalog.table(server, connection, table.name())
                    .filter(now -> now.columns().contains(column))
                    .isPresent();
            return unchanged ? Sql.strings(connection, query) : List.of();
        });
        if (labels.isEmpty()) {
            throw new RowDecoder.Unreadable("the catalog does not show a label of its column " + column.name());
        }
        return labels.get(0);
    }
}
