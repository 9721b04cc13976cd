package io.copysync.source.mysql.binlog;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.source.mysql.catalog.ColumnDefinition;
import io.copysync.source.mysql.catalog.MySqlFingerprint;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlDateTime;
import io.copysync.source.mysql.value.ValueConverters;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns a table's logged row images, from one of its eras, into rows of its current shape. */
final class RowDecoder {
    /** The log's rows of a table cannot be read for certain. */
    static final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Unreadable(String why) {
            super(why, null, false, false);
        }
    }

    /** MariaDB ends a current row's period at the last moment of {@code TIMESTAMP}, which 11.5 moved. */
    private static final Set<MySqlDateTime> FOR_EVER =
            Set.of(MySqlDateTime.ofEpoch(Integer.MAX_VALUE, 999_999), MySqlDateTime.ofEpoch(0xFFFF_FFFFL, 999_999));

    private final Table table;
    private final MySqlFingerprint.Era era;
    private final int[] cells;
    private final ValueConverters.Converter[] converters;
    private final @Nullable Object[] fills;
    private final int[] wanted;
    private final int[] identifying;
    private final int periodEnd;
    private @Nullable RowImages fitting;

    /**
     * Prepares for one era.
     *
     * @param wanted whether a column is synced. The others are left NULL, and no value in them can stop the sync
     */
    RowDecoder(
            Table table,
            TableDefinition today,
            MySqlFingerprint.Era era,
            Predicate<String> wanted,
            ValueConverters values,
            SourceServer server) {
        this.table = table;
        this.era = era;
        List<ColumnDefinition> columns = today.columns();
        this.cells = columns.stream()
                .mapToInt(column -> era.becomes().indexOf(column.name()))
                .toArray();
        this.converters = new ValueConverters.Converter[cells.length];
        this.fills = new Object[cells.length];
        for (int i = 0; i < cells.length; i++) {
            String name = columns.get(i).name();
            String fill = era.fills().get(name);
            if (cells[i] >= 0) {
                ColumnDefinition then = era.columns().get(cells[i]);
                ValueConverters.Converter logged =
                        values.logged(then, today.key().contains(name), new EnumLabels(server, today, then));
                int scale = columns.get(i).scale();
                // Rows without a key are matched by their text, in which 1.5 differs from 1.50.
                converters[i] = then.kind() == ColumnKind.DECIMAL ? raw -> ((BigDecimal) raw).setScale(scale) : logged;
            } else if (fill != null) {
                fills[i] = values.fill(columns.get(i), fill);
            }
        }
        // The key comes first, so that a message about another value can name its row.
        this.wanted = IntStream.concat(
                        IntStream.of(table.keyIndexes()),
                        IntStream.range(0, cells.length)
                                .filter(i -> wanted.test(columns.get(i).name())))
                .distinct()
                .toArray();
        this.identifying = table.key().isEmpty() ? this.wanted : table.keyIndexes();
        this.periodEnd = !today.versioned()
                ? -1
                : IntStream.range(0, era.columns().size())
                        .filter(i -> era.columns().get(i).generation().equals("ROW END"))
                        .findFirst()
                        .orElse(era.columns().size() + 1);
    }

    Table table() {
        return table;
    }

    /** How many of an image's first cells are read. */
    int needed() {
        return Math.max(era.columns().size(), periodEnd + 1);
    }

    boolean fits(RowImages images) {
        if (!images.equals(fitting)
                && (periodEnd < 0 || images.holdsTimestamp(periodEnd))
                && images.startWith(era.columns())) {
            fitting = images;
        }
        return images.equals(fitting);
    }

    /** Returns the image, or null if there is none or it is a history row of a versioned table. */
    @Nullable
    Object @Nullable [] ifCurrent(@Nullable Object @Nullable [] image) {
        return image == null
                        || periodEnd < 0
                        || (image[periodEnd] instanceof MySqlDateTime end && FOR_EVER.contains(end))
                ? image
                : null;
    }

    Change change(@Nullable Object @Nullable [] before, @Nullable Object @Nullable [] after) {
        if (after == null) {
            return new Change.Delete(table, Row.of(read(requireNonNull(before), identifying)));
        }
        Row row = Row.of(read(after, wanted));
        return before == null
                ? new Change.Insert(table, row)
                : new Change.Update(table, Row.of(read(before, identifying)), row);
    }

    /** The values of these columns alone, in this order. */
    Row select(@Nullable Object[] image, int[] columns) {
        return Row.of(read(image, columns)).select(columns);
    }

    /** Whether an update changed a column's stored bytes, which is what triggers a cascade. */
    boolean differs(@Nullable Object[] before, @Nullable Object[] after, int column) {
        return cells[column] >= 0 && !Objects.deepEquals(before[cells[column]], after[cells[column]]);
    }

    private @Nullable Object[] read(@Nullable Object[] image, int[] columns) {
        @Nullable Object[] row = new Object[cells.length];
        for (int column : columns) {
            Object cell = cells[column] < 0 ? null : image[cells[column]];
            try {
                row[column] = cell == null ? fills[column] : converters[column].convert(cell);
            } catch (ValueConverters.Unfit e) {
                throw e.in(table, row, table.columns().get(column).name());
            }
        }
        return row;
    }
}
