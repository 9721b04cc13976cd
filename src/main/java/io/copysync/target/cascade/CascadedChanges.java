package io.copysync.target.cascade;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.merge.AddedColumns;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns what a cascade does to a table that records times into the changes that the source would have logged. They are then
 * written like any others, and so become versions, kept deletes and timestamps. Only the rows' keys leave the server.
 */
public final class CascadedChanges {
    private static final int ROWS_PER_PIECE = 10_000;

    /** Writes changes in the batch's transaction. */
    public interface Writer {
        void write(List<Change> changes) throws SQLException;
    }

    private final Table table;
    private final AddedColumns added;
    private final List<String> key;

    /** The SQL for the new value of each column that changes. It is empty for a delete. */
    private final Map<String, String> assignments;

    CascadedChanges(Table table, Map<String, String> assignments) {
        this.table = table;
        this.added = new AddedColumns(table);
        this.key = added.identity().key();
        this.assignments = assignments;
    }

    /**
     * Changes the rows {@code t} that match a staged parent {@code s}, each as of the first cascade that reaches it.
     *
     * @param from the SQL that follows FROM
     * @param cascades by the number that {@code s.k} has
     */
    void write(Connection connection, String from, List<TargetCascade> cascades, Writer writer) throws SQLException {
        List<String> selected = new ArrayList<>(
                key.stream().map(column -> "t." + Sql.quote(column)).toList());
        String keys = String.join(", ", selected);
        selected.addAll(assignments.values());
        String values = IntStream.range(0, selected.size())
                .mapToObj(i -> selected.get(i) + " AS v" + i)
                .collect(joining(", "));
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(ROWS_PER_PIECE);
            try (ResultSet rows = statement.executeQuery(
                    "SELECT * FROM (SELECT DISTINCT ON (%s) s.k, %s FROM %s ORDER BY %1$s, s.k) AS reached ORDER BY k"
                            .formatted(keys, values, from))) {
                List<Change> changes = new ArrayList<>();
                while (rows.next()) {
                    changes.add(change(rows, cascades.get(rows.getInt(1))));
                    if (changes.size() == ROWS_PER_PIECE) {
                        writer.write(changes);
                        changes = new ArrayList<>();
                    }
                }
                if (!changes.isEmpty()) {
                    writer.write(changes);
                }
            }
        }
    }

    private Change change(ResultSet row, TargetCascade cause) throws SQLException {
        @Nullable Object[] values = new Object[table.columns().size()];
        int next = read(row, 2, key, values);
        Row before = added.stamp(Row.of(values.clone()), cause.time(), cause.transaction());
        if (assignments.isEmpty()) {
            return new Change.Delete(table, before);
        }
        Arrays.setAll(values, i -> values[i] == null ? Row.UNCHANGED : values[i]);
        read(row, next, assignments.keySet(), values);
        return new Change.Update(table, before, added.stamp(Row.of(values), cause.time(), cause.transaction()));
    }

    /** Reads these columns from a place in the result on, and returns the next place. */
    private int read(ResultSet row, int first, Collection<String> columns, @Nullable Object[] values)
            throws SQLException {
        int place = first;
        for (String column : columns) {
            values[table.columnNames().indexOf(column)] = value(row, place++);
        }
        return place;
    }

    /** A key must come in the form that the source gives it, so that one transaction's changes to it make one version. */
    private static @Nullable Object value(ResultSet row, int place) throws SQLException {
        return switch (row.getMetaData().getColumnTypeName(place)) {
            case "bytea" -> row.getBytes(place);
            case "timestamp" -> row.getObject(place, LocalDateTime.class);
            case "timestamptz" -> row.getObject(place, OffsetDateTime.class);
            default -> row.getString(place);
        };
    }
}
