package io.copysync.target.retention;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.Field;
import io.copysync.target.write.TableSql;
import io.copysync.target.write.TableWriter;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What becomes of a table's rows when the source changes or removes them. Each statement touches only the rows of the
 * table's own origin. Statements call the table {@code t}, and a stage {@code s}.
 */
public abstract class RowPolicy {
    /**
     * How a piece is being written.
     *
     * @param now the value for {@code _synced_at}
     * @param done takes what has been written, for the meters
     */
    public record Writing(ApplyMode mode, TableWriter.Expectation expectation, Instant now, Consumer<Folded> done) {}

    protected final TargetSession session;
    protected final TableSql table;
    protected final Keeping keeping;
    protected final AddedColumns added;

    protected RowPolicy(TargetSession session, TableSql table) {
        this.session = session;
        this.table = table;
        this.keeping = table.table().keeping();
        this.added = new AddedColumns(table.table());
    }

    public final TableSql table() {
        return table;
    }

    /** Announces every stage that a batch may need for this table. That may commit. */
    public void prepareStages() throws SQLException {
        table.prepareAllStages(session);
    }

    /** The policy for the table's next shape, which a source transaction may bring half-way. */
    public abstract RowPolicy reshaped(TableSql next);

    /** Writes a piece's changes, or else returns them as a fold that can be written like a mirror's. */
    public abstract Optional<Folded> write(StampedChanges changes, Writing writing) throws SQLException;

    /** Takes the time and the number of the truncating transaction. */
    public void truncate(Instant time, long transaction) throws SQLException {
        session.transaction().joinByIndex(false);
        retire("true", time);
    }

    /** The table with the key that identifies a source row. A copy is staged in this shape. */
    public TableSql identity() {
        return table;
    }

    /** The condition for the rows that the source has now, as far as the target knows. */
    public final String current() {
        return KeepingSql.current(keeping);
    }

    /** Ends the life of the current rows that meet a condition, since the source no longer had them at this time. */
    public abstract void retire(String condition, Instant time) throws SQLException;

    /** Retires all current rows under each key that has more than one. */
    public void retireRepeatedKeys(Instant time) throws SQLException {
        retire(
                "(%s) OPERATOR(pg_catalog.=) ANY (%s)"
                        .formatted(Sql.quote(identity().table().key()), repeatedKeys()),
                time);
    }

    /** The query for the keys that have more than one current row. */
    protected final String repeatedKeys() {
        return "SELECT %s FROM %s WHERE %s GROUP BY %1$s HAVING count(*) > 1"
                .formatted(Sql.quote(identity().table().key()), table.aliased(), current());
    }

    /** Stops before a copy is merged that would overwrite rows which the table keeps. */
    public void admitCopy() throws SQLException {}

    /** A row of a copy as a change, which counts as committed when the copy was taken. */
    public final Row stamped(Row row, Instant takenAt) {
        return keeping.mirrors() ? row : added.stamp(row, takenAt, 0);
    }

    /** A row of a copy as the table stores it. */
    public Row stored(Row row, Instant takenAt, Instant syncedAt) {
        return keeping.mirrors() ? row : added.stored(stamped(row, takenAt), false, syncedAt);
    }

    /** Gives staged rows a new {@code _synced_at}, which they need if other rows have been committed since they got one. */
    public final void restamp(String stage) throws SQLException {
        if (keeping.timestamps()) {
            session.execute("UPDATE %s SET c%d = pg_catalog.clock_timestamp()"
                    .formatted(stage, table.table().columnNames().indexOf(Keeping.SYNCED_AT)));
        }
    }

    /**
     * Makes the staged rows of a copy the current ones under their keys, and leaves a row alone if it is equal already.
     *
     * @param staleColumns those whose values differ because their masks have changed
     */
    public void merge(String stage, Instant takenAt, Set<String> staleColumns) throws SQLException {
        String settled = current() + (keeping.timestamps() ? " AND t._committed_at IS NOT NULL" : "");
        String differing = "%s AS s WHERE %s AND NOT (%s AND %s)"
                .formatted(stage, table.keyEquals("s.c"), settled, same(values(table)));
        String assignments = assignments(table.written().stream()
                .filter(field -> !(table.isFixed(field) && table.key().contains(field)))
                .toList());
        StateSession.Action update =
                () -> session.execute("UPDATE %s SET %s FROM %s".formatted(table.aliased(), assignments, differing));
        boolean updated = true;
        if (!table.needsInPlace()) {
            // Replacing the rows lets them swap unique values.
            session.execute("DELETE FROM %s USING %s".formatted(table.aliased(), differing));
        } else if (!assignments.isEmpty()) {
            // A changed row may free a unique value for a new one, or else refer to a new one.
            updated = session.attempt(update).isEmpty();
        }
        session.execute(table.insertMissing(stage));
        if (!updated) {
            update.run();
        }
    }

    /** The written columns that hold the source's values or the origin. */
    public static List<Field> values(TableSql table) {
        List<String> names = new AddedColumns(table.table()).valueNames();
        return table.written().stream()
                .filter(field -> names.contains(field.name()))
                .toList();
    }

    /** The condition that the table and a stage have the same values in these fields. */
    protected final String same(List<Field> fields) {
        return "(" + table.image(fields, TableSql::column) + " = " + table.image(fields, field -> "s.c" + field.index())
                + ")";
    }

    /** What follows other assignments in an UPDATE that changes what a row shows. */
    protected final String andSyncedAt() {
        return keeping.timestamps() ? ", _synced_at = pg_catalog.clock_timestamp()" : "";
    }

    protected static String assignments(List<Field> fields) {
        return fields.stream()
                .map(field -> Sql.quote(field.name()) + " = s.c" + field.index())
                .collect(joining(", "));
    }
}
