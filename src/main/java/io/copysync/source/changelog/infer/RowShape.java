package io.copysync.source.changelog.infer;

import static io.copysync.source.changelog.infer.LogColumns.NULL;
import static io.copysync.source.changelog.infer.LogColumns.at;
import static io.copysync.source.changelog.infer.LogColumns.hasValue;
import static java.util.Objects.requireNonNull;

import io.copysync.config.ReplayKeys.Format;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Digests;
import io.copysync.source.changelog.json.Texts;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One shape of a log's table, which turns {@link LogColumns#gather gathered} images into rows.
 *
 * @param columns those of the log's columns that are in the shape. A column waits until its type is known
 */
record RowShape(Table table, List<LogColumn> columns, List<LogColumn> key) {
    /** Fixes the type of each column that has one or cannot wait for one, and chooses its conversion. */
    static RowShape of(TableName name, List<LogColumn> all, List<LogColumn> key, LogTables log) {
        if (all.isEmpty()) {
            throw new BadRecord("a row of " + name + " has no columns.");
        }
        Format format = log.encodings.format();
        boolean noneTyped = all.stream().allMatch(column -> column.type() == null);
        for (LogColumn column : all) {
            if (column.type() == null && (noneTyped || key.contains(column))) {
                column.observe("", format);
            } else if (column.type() == null && column.fill != null) {
                // The older rows get the default and this one has NULL, so the column must exist from here on.
                column.observe(column.fill, format);
            }
        }
        List<LogColumn> typed =
                all.stream().filter(column -> column.type() != null).toList();
        List<Column> described = typed.stream()
                .map(column -> column.prepare(name, log, key.contains(column)))
                .toList();
        List<String> keyNames =
                key.stream().map(column -> column.name).distinct().toList();
        return new RowShape(new Table(name, described, keyNames), typed, key);
    }

    /** The row of an image, with {@code absent} for each column that the image lacks. */
    Row row(@Nullable Object[] image, @Nullable Object absent) {
        requireKey(image);
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            LogColumn column = columns.get(i);
            Object value = at(image, column);
            if (value == null) {
                values[i] = absent;
            } else if (value != NULL) {
                values[i] = value == Row.UNCHANGED ? value : column.convert(value, table.name());
            }
        }
        return Row.of(values);
    }

    /** A row with only the key's values. The other columns of an old image may hold anything. */
    Row keyRow(@Nullable Object[] image) {
        requireKey(image);
        @Nullable Object[] keyOnly = new Object[image.length];
        key.forEach(column -> keyOnly[column.position] = image[column.position]);
        return row(keyOnly, null);
    }

    boolean changesKey(@Nullable Object[] old, @Nullable Object[] image) {
        return key.stream()
                .anyMatch(column -> hasValue(at(old, column)) && !Objects.equals(at(old, column), at(image, column)));
    }

    /** A digest of an image's key, which differs for each shape. */
    long keyDigest(@Nullable Object[] image) {
        return digest(System.identityHashCode(table), key, image);
    }

    /** A digest of an image's values, in which an absent one counts as NULL. */
    long rowDigest(@Nullable Object[] image) {
        return digest(0, columns, image);
    }

    private static long digest(long start, List<LogColumn> columns, @Nullable Object[] image) {
        long digest = start;
        for (LogColumn column : columns) {
            Object value = at(image, column);
            digest = Digests.next(digest, Digests.of(hasValue(value) ? Texts.of(requireNonNull(value)) : null));
        }
        return digest;
    }

    private void requireKey(@Nullable Object[] image) {
        for (LogColumn column : key) {
            if (!hasValue(at(image, column))) {
                throw new BadRecord("the row has no value for " + column.name + ", which is in the key of "
                        + table.name() + ". The log must hold the key of every row.");
            }
        }
    }
}
