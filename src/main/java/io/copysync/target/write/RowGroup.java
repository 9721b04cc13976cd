package io.copysync.target.write;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Row;
import io.copysync.merge.Folded;
import io.copysync.target.encode.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one statement needs, under the column names of a stage, which {@link TableSql} describes.
 *
 * @param columns the stage's column for each field
 * @param keyPrefix the letter of the columns that hold the key of the row to change: {@code c} or {@code k}
 */
public record RowGroup(List<Field> fields, List<String> columns, String keyPrefix, List<Row> rows) {
    /** These fields of rows that keep their keys. */
    public static RowGroup of(List<Row> rows, List<Field> fields) {
        List<String> columns = new ArrayList<>(fields.size());
        for (Field field : fields) {
            columns.add("c" + field.index());
        }
        return new RowGroup(fields, columns, "c", rows);
    }

    /** Rows that may omit values, each with the old key of the row that it changes. */
    public static RowGroup ofChanges(List<Folded.Move> changes, TableSql table) {
        return ofWidened(
                table.staged(),
                table,
                changes.stream().map(change -> widen(change, table.key())).toList());
    }

    /** These fields of rows that {@link #widen} has made. */
    public static RowGroup ofWidened(List<Field> sent, TableSql table, List<Row> rows) {
        int width = table.table().columns().size();
        List<Field> fields = new ArrayList<>(sent);
        List<String> columns = new ArrayList<>(of(List.of(), fields).columns);
        for (Field field : table.key()) {
            fields.add(field.at(width + field.index(), field.name()));
            columns.add("k" + field.index());
        }
        fields.add(new Field(2 * width, "omitted", "text", "text"));
        columns.add("omitted");
        return new RowGroup(fields, columns, "k", rows);
    }

    /**
     * Rows that omit values and keep their keys. Usually they all omit the same columns, which the statement can then
     * leave out, so that the server never looks at their large values.
     */
    static RowGroup ofPatches(List<Row> rows, TableSql table) {
        int[] omissions = new int[table.table().columns().size()];
        for (Row row : rows) {
            @Nullable Object[] values = row.values();
            for (int i = 0; i < values.length; i++) {
                omissions[i] += values[i] == Row.UNCHANGED ? 1 : 0;
            }
        }
        List<Field> sent = table.staged().stream()
                .filter(field -> table.key().contains(field) || omissions[field.index()] < rows.size())
                .toList();
        // An update that omits everything must still set something, or no trigger would fire.
        boolean uniform =
                sent.size() > table.key().size() && sent.stream().allMatch(field -> omissions[field.index()] == 0);
        return uniform ? of(rows, sent) : ofChanges(inPlace(rows), table);
    }

    static List<Folded.Move> inPlace(List<Row> rows) {
        return rows.stream().map(row -> new Folded.Move(row, row)).toList();
    }

    public int size() {
        return rows.size();
    }

    /** Those of a table's fields whose columns this group has. */
    List<Field> sentOf(List<Field> candidates) {
        Set<Field> sent = new HashSet<>(fields);
        return candidates.stream().filter(sent::contains).toList();
    }

    /** Its columns as CREATE TYPE lists them. */
    String definition() {
        return IntStream.range(0, fields.size())
                .mapToObj(i -> columns.get(i) + " " + fields.get(i).type())
                .collect(joining(", "));
    }

    /** The value that a column of the table {@code t} gets from the row {@code s} of this group. */
    public String newValue(Field field) {
        return keyPrefix.equals("c")
                ? "s.c" + field.index()
                : "CASE substr(s.omitted, " + (field.index() + 1) + ", 1) WHEN '1' THEN " + TableSql.column(field)
                        + " ELSE s.c" + field.index() + " END";
    }

    /** One row with the new values, then the old key, then the digits that tell which values are omitted. */
    public static Row widen(Folded.Move change, List<Field> key) {
        int width = change.to().size();
        @Nullable Object[] values = Arrays.copyOf(change.to().values(), 2 * width + 1);
        StringBuilder omitted = new StringBuilder(width);
        for (int i = 0; i < width; i++) {
            omitted.append(values[i] == Row.UNCHANGED ? '1' : '0');
            values[i] = values[i] == Row.UNCHANGED ? null : values[i];
        }
        for (Field field : key) {
            values[width + field.index()] = change.from().get(field.index());
        }
        values[2 * width] = omitted.toString();
        return Row.of(values);
    }
}
