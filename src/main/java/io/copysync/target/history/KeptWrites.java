package io.copysync.target.history;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.Field;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.write.RowGroup;
import io.copysync.target.write.RowSender;
import io.copysync.target.write.TableSql;
import io.copysync.target.write.TableWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Collects and runs the writes of one piece to a table that keeps deleted rows or history. Each key gets one at most. */
final class KeptWrites {
    private final TargetSession session;
    private final RowSender sender;
    private final TableSql table;
    private final Keeping keeping;
    private final List<Row> ends = new ArrayList<>();
    private final List<Row> deletes = new ArrayList<>();
    private final List<Row> patches = new ArrayList<>();
    private final List<Row> upserts = new ArrayList<>();
    private final List<Row> inserts = new ArrayList<>();
    private final List<Folded.Move> derived = new ArrayList<>();
    private List<Row> updatedElsewhere = List.of();

    KeptWrites(TargetSession session, TableSql table) {
        this.session = session;
        this.sender = new RowSender(session);
        this.table = table;
        this.keeping = table.table().keeping();
    }

    static void prepareStage(TargetSession session, TableSql table) throws SQLException {
        session.stages().prepare("derived", derivedColumns(table));
    }

    private static String derivedColumns(TableSql table) {
        return table.written().stream()
                .map(field -> "v" + field.index() + " " + field.type())
                .collect(joining(", "));
    }

    TableSql table() {
        return table;
    }

    /** Marks the current row under this key as deleted or closes its version, if there is such a row. */
    void end(Row row) {
        ends.add(row);
    }

    void delete(Row row) {
        deletes.add(row);
    }

    /** Changes a row that must be current, since it supplies the values that this one omits. */
    void patch(Row row) {
        patches.add(row);
    }

    void upsert(Row row) {
        upserts.add(row);
    }

    void insert(Row row) {
        inserts.add(row);
    }

    /** Writes a row whose omitted values the server copies from the current row under another key. */
    void derive(Row donor, Row row) {
        derived.add(new Folded.Move(donor, row));
    }

    /** Has the meters count rows that another statement has updated. Any row of the table stands for them. */
    void countUpdates(int count, Row any) {
        updatedElsewhere = Collections.nCopies(count, any);
    }

    /** Returns what was written, for the meters. */
    Folded run(ApplyMode mode, TableWriter.Expectation expectation) throws SQLException {
        String completed = derived.isEmpty() ? "" : completeDerived();
        requireCurrent(patches);
        endRows();
        List<Row> updates = Stream.concat(upserts.stream(), patches.stream()).toList();
        List<Row> derivedRows = derived.stream().map(Folded.Move::to).toList();
        // A derived row takes the place of a kept one under its key.
        List<Row> removed = keeping.keep() == Keep.DELETED ? derivedRows : deletes;
        // A history's times are chosen so that no version is there yet.
        ApplyMode certainty = keeping.keep() == Keep.HISTORY ? ApplyMode.EXACT : mode;
        Folded folded = new Folded(table.table(), false, removed, List.of(), updates, inserts);
        TableWriter.writeAll(List.of(new TableWriter(session, table, folded, certainty, expectation)), sender);
        if (!derived.isEmpty()) {
            session.execute(table.insertInto(List.of()) + "SELECT * FROM " + completed);
        }
        return new Folded(
                table.table(),
                false,
                List.of(),
                List.of(),
                Stream.of(updates, ends, updatedElsewhere).flatMap(List::stream).toList(),
                Stream.concat(inserts.stream(), derivedRows.stream()).toList());
    }

    /** Stages the derived rows with all their values, before any donor is changed. */
    private String completeDerived() throws SQLException {
        RowGroup group = RowGroup.ofChanges(derived, table);
        String completed = session.stages().empty("derived", derivedColumns(table), List.of(), group.size());
        String values = table.written().stream().map(group::newValue).collect(joining(", "));
        RowSender.Sent rows = sender.send(group, table);
        String sql = "INSERT INTO %s SELECT %s FROM %s AS s, %s WHERE %s"
                .formatted(completed, values, rows.forJoin(), table.aliased(), isCurrent("s.k"));
        if (rows.join(sql, table.indexed()).rows() != group.size()) {
            throw TableWriter.missingRow();
        }
        return completed;
    }

    private void requireCurrent(List<Row> keys) throws SQLException {
        if (keys.isEmpty()) {
            return;
        }
        RowSender.Sent rows = sender.send(RowGroup.of(keys, table.key()), table);
        String sql = "SELECT 1 FROM %s AS s, %s WHERE %s".formatted(rows.forJoin(), table.aliased(), isCurrent("s.c"));
        if (rows.join(sql, table.indexed()).rows() < keys.size()) {
            throw TableWriter.missingRow();
        }
    }

    private void endRows() throws SQLException {
        if (ends.isEmpty()) {
            return;
        }
        String end = keeping.keep().endColumn().orElseThrow();
        Set<String> names = keeping.keep() == Keep.HISTORY
                ? Set.of(end, Keeping.SYNCED_AT)
                : Set.of(end, Keeping.COMMITTED_AT, Keeping.SYNCED_AT);
        int firstAdded = table.table().columns().size() - keeping.columns().size();
        List<Field> times = table.written().stream()
                .filter(field -> field.index() >= firstAdded && names.contains(field.name()))
                .toList();
        RowSender.Sent rows = sender.send(
                RowGroup.of(
                        ends,
                        Stream.concat(table.key().stream(), times.stream()).toList()),
                table);
        String assignments = times.stream()
                .map(field -> field.name() + " = s.c" + field.index())
                .collect(joining(", "));
        rows.join(
                "UPDATE %s SET %s FROM %s AS s WHERE %s"
                        .formatted(table.aliased(), assignments, rows.forJoin(), isCurrent("s.c")),
                table.indexed());
    }

    /** The key already holds the origin, which thus needs no literal in a statement that may be prepared. */
    private String isCurrent(String keyPrefix) {
        return table.keyEquals(keyPrefix) + KeepingSql.andIsCurrent(keeping);
    }
}
