package io.copysync.target.write;

import io.copysync.event.Row;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.postgres.Sql;
import io.copysync.postgres.StatementQueue.Queued;
import io.copysync.state.StateSession.Action;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.encode.Field;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.write.RowSender.Sent;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Runs one table's {@link WritePlan} in three phases, each of which all tables go through before the next. They lose
 * rows, children first. They gain rows, parents first. Then the row counts are checked, so that the statements of all
 * tables can share a round trip.
 */
public final class TableWriter {
    /** What the writer may assume about the table's rows. */
    public enum Expectation {
        /** Inserted keys are new, as far as the {@link ApplyMode} or a unique index can tell. */
        USUAL,
        /** An insert has met a present row lately. */
        KEYS_MAY_EXIST,
        /** A foreign key's action may have removed a row that a later change still names, which must not come back. */
        CASCADED
    }

    private final TargetSession session;
    private final RowSender sender;
    private final TableSql table;
    private final ApplyMode mode;
    private final boolean keysMayExist;
    private final boolean cascaded;
    private final WritePlan plan;
    private final RowGroup deletes;
    private final RowGroup inserts;
    private final List<RowGroup> groups = new ArrayList<>();
    private final List<Action> updates = new ArrayList<>();

    /** What is left to do once the row counts are known. */
    private final Queue<Action> checks = new ArrayDeque<>();

    public TableWriter(TargetSession session, TableSql table, Folded folded, ApplyMode mode, Expectation expectation) {
        this.session = session;
        this.sender = new RowSender(session);
        this.table = table;
        this.mode = mode;
        this.cascaded = expectation == Expectation.CASCADED;
        this.keysMayExist = !table.key().isEmpty()
                && (expectation == Expectation.KEYS_MAY_EXIST || (mode == ApplyMode.UPSERT && !table.enforcesKey()));
        this.plan = WritePlan.of(folded, conditions());
        this.deletes = needed(RowGroup.of(plan.deletes(), table.key().isEmpty() ? table.written() : table.key()));
        this.inserts = needed(RowGroup.of(plan.inserts(), table.written()));
        if (!plan.moves().isEmpty()) {
            RowGroup moves = needed(RowGroup.ofChanges(plan.moves(), table));
            updates.add(() -> move(moves));
        }
        if (!plan.patches().isEmpty()) {
            RowGroup patches = needed(patches(plan.patches()));
            updates.add(() -> patch(patches));
        }
        if (!plan.upserts().isEmpty()) {
            RowGroup upserts = needed(RowGroup.of(plan.upserts(), table.staged()));
            updates.add(() -> upsert(upserts));
        }
    }

    /** Writes to all tables, which must be given with parents before their children. */
    public static void writeAll(List<TableWriter> writers, RowSender sender) throws SQLException {
        sender.prepare(
                writers.stream().flatMap(writer -> writer.groups.stream()).toList());
        for (int i = writers.size() - 1; i >= 0; i--) {
            writers.get(i).removeRows();
        }
        for (TableWriter writer : writers) {
            writer.addRows();
        }
        for (boolean more = true; more; ) {
            more = false;
            for (TableWriter writer : writers) {
                more |= writer.check();
            }
        }
    }

    private void removeRows() throws SQLException {
        if (plan.truncate()) {
            TargetTable found = table.found();
            boolean fast = found.truncatable()
                    && !found.referenced()
                    && !table.fires()
                    && session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)
                    // TRUNCATE shuts the table's readers out until the commit.
                    && session.transaction().endsSoon()
                    && session.locks().tryLock(found);
            session.transaction().joinByIndex(false);
            Queued statement = session.transaction().send((fast ? "TRUNCATE " : "DELETE FROM ") + found.only());
            if (table.fires()) {
                statement.runsUserCode();
            }
        }
        if (deletes.size() == 0) {
            return;
        }
        Sent rows = sender.send(deletes, table);
        if (!table.key().isEmpty()) {
            delete(deletes, rows);
            return;
        }
        Queued deleted = new KeylessStatements(session, table).remove(rows);
        if (mode == ApplyMode.EXACT) {
            expect(deleted, deletes.size());
        }
    }

    private void addRows() throws SQLException {
        for (Action update : updates) {
            update.run();
        }
        if (inserts.size() > 0) {
            insert();
        }
    }

    /**
     * Checks the row counts of the statements so far. Returns true if that led to more statements, which need another
     * call.
     */
    private boolean check() throws SQLException {
        for (int due = checks.size(); due > 0; due--) {
            checks.remove().run();
        }
        return !checks.isEmpty();
    }

    private Set<WritePlan.Condition> conditions() {
        Set<WritePlan.Condition> conditions = EnumSet.noneOf(WritePlan.Condition.class);
        if (keysMayExist) {
            conditions.add(WritePlan.Condition.KEYS_MAY_EXIST);
        }
        if (table.needsInPlace()) {
            conditions.add(WritePlan.Condition.UPDATE_IN_PLACE);
        }
        if (session.dialect().has(Dialect.Trait.REPLACE_BEATS_UPDATE) || table.hasFixedValue()) {
            conditions.add(WritePlan.Condition.PREFER_REPLACE);
        }
        return conditions;
    }

    private RowGroup needed(RowGroup group) {
        groups.add(group);
        return group;
    }

    private void insert() throws SQLException {
        table.grew(inserts.size());
        // Rules and row-level security act on INSERT, whereas COPY ignores the first and refuses the second.
        Optional<Sent> array = table.found().intercepted() ? Optional.empty() : sender.asArray(inserts, table);
        if (array.isEmpty()) {
            table.checkCopied(RowSender.copy(table.copyToTable(session), inserts.rows()), inserts.size());
            return;
        }
        Queued inserted = array.get()
                .send(table.insertInto(List.of()) + "SELECT * FROM "
                        + array.get().relation());
        checks.add(() -> table.checkCopied(inserted.rows(), inserts.size()));
    }

    private RowGroup patches(List<Row> rows) {
        return mustLift() ? RowGroup.ofChanges(RowGroup.inPlace(rows), table) : RowGroup.ofPatches(rows, table);
    }

    private void patch(RowGroup group) throws SQLException {
        Sent rows = sender.send(group, table);
        expect(mustLift() ? liftAndPutBack(group, rows) : update(group, rows, false), group.size());
    }

    /** Whether an update that changes a row's partition would fail, so that the row must be deleted and inserted. */
    private boolean mustLift() {
        return table.found().partitioned()
                && !table.fires()
                && session.dialect().has(Dialect.Trait.ROWS_STAY_IN_PARTITION);
    }

    private void upsert(RowGroup group) throws SQLException {
        Queued updated;
        Sent rows;
        if (mustLift()) {
            RowGroup changes = patches(group.rows());
            updated = liftAndPutBack(changes, sender.send(changes, table));
            rows = sender.send(group, table);
        } else {
            rows = sender.send(group, table);
            updated = update(group, rows, false);
        }
        // A missing parent must be inserted before its children are written, and so before the count is known.
        if (table.fires() && table.found().referenced() && (keysMayExist || mode == ApplyMode.UPSERT)) {
            insertMissing(group, rows, updated);
            return;
        }
        Action complete = () -> {
            if (updated.rows() < group.size()) {
                if (cascaded) {
                    throw missingRow();
                }
                insertMissing(group, rows, updated);
            }
        };
        if (rows.isArray()) {
            checks.add(complete);
        } else {
            complete.run();
        }
    }

    private void insertMissing(RowGroup group, Sent rows, Queued updated) {
        Queued inserted = rows.join(table.insertMissing(rows.forJoin()), table.indexed());
        checks.add(() -> {
            table.grew(inserted.rows());
            if (updated.rows() + inserted.rows() < group.size() && !table.fires()) {
                throw new SQLException(
                        "An update changes a column that is GENERATED ALWAYS AS IDENTITY in the target."
                                + " Make it GENERATED BY DEFAULT there.",
                        "23000");
            }
        });
    }

    private void move(RowGroup group) throws SQLException {
        Sent rows = sender.send(group, table);
        if (keysMayExist) {
            // Clears the new keys, except those that another moved row is about to leave.
            String sql = """
                    DELETE FROM %s USING %s AS s WHERE %s
                      AND NOT EXISTS (SELECT 1 FROM %2$s AS o WHERE %s) AND EXISTS (SELECT 1 FROM %1$s WHERE %s)""";
            rows.join(
                    sql.formatted(
                            table.aliased(),
                            rows.relation(),
                            table.keyEquals("s.c"),
                            table.keyEquals("o.k"),
                            table.keyEquals("s.k")),
                    false);
        }
        Queued moved = table.fires() ? update(group, rows, true) : liftAndPutBack(group, rows);
        if (group.size() > 1) {
            expect(moved, group.size());
            return;
        }
        Row row = plan.moves().get(0).to();
        checks.add(() -> {
            if (moved.rows() != 1) {
                writeUnderNewKey(row);
            }
        });
    }

    /** A cascade may have moved the row already, or the log may have started after the row was inserted. */
    private void writeUnderNewKey(Row row) throws SQLException {
        if (row.isWhole()) {
            upsert(RowGroup.of(List.of(row), table.staged()));
        } else if (table.fires()) {
            patch(patches(List.of(row)));
        } else {
            throw missingRow();
        }
    }

    /** Takes all rows out before any goes back in, so that their keys can chain and swap. */
    private Queued liftAndPutBack(RowGroup group, Sent rows) throws SQLException {

        List<String> values = new ArrayList<>();
        for (Field field : table.written()) {

            values.add(group.newValue(field));
        }
        for (TargetTable.Attribute own : table.ownColumns()) {

            values.add("t." + Sql.quote(own.name()));
        }

        String lifted = session.stages().empty("lift", table.wholeRowColumns(), List.of(), group.size());
        rows.join(
                "INSERT INTO " + lifted + " SELECT " + String.join(", ", values) + " FROM " + rows.forJoin() + " AS s, "
                        + table.aliased() + " WHERE " + matches(group),
                table.indexed());
        delete(group, rows);
        return session.transaction().send(table.insertInto(table.ownColumns()) + "SELECT * FROM " + lifted);
    }

    /** Sets the columns that the group has. The statement's row count tells how many of the rows exist. */
    private Queued update(RowGroup group, Sent rows, boolean keyToo) {
        StringJoiner assignments = new StringJoiner(", ");
        StringBuilder condition = new StringBuilder(matches(group));
        for (Field field : group.sentOf(table.written())) {
            boolean inKey = table.key().contains(field);
            if (!inKey && table.isFixed(field)) {
                condition.append(" AND " + TableSql.column(field) + " = " + group.newValue(field));
            } else if (keyToo || !inKey) {
                assignments.add(Sql.quote(field.name()) + " = " + group.newValue(field));
            }
        }
        String start = assignments.length() == 0
                ? "SELECT 1 FROM " + table.aliased() + ", "
                : "UPDATE " + table.aliased() + " SET " + assignments + " FROM ";
        return rows.join(start + rows.forJoin() + " AS s WHERE " + condition, table.indexed());
    }

    private void delete(RowGroup group, Sent rows) {
        rows.join(
                "DELETE FROM " + table.aliased() + " USING " + rows.forJoin() + " AS s WHERE " + matches(group),
                table.indexed());
    }

    private String matches(RowGroup group) {
        return table.keyEquals("s." + group.keyPrefix());
    }

    private void expect(Queued statement, int rows) {
        checks.add(() -> {
            if (statement.rows() < rows) {
                throw missingRow();
            }
        });
    }

    /** It has the class of an integrity violation, so that it is handled like any other rejected row. */
    public static SQLException missingRow() {
        return new SQLException("The target lacks the row that this change needs.", "23000");
    }
}
