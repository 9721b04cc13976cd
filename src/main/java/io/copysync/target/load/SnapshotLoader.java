package io.copysync.target.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.KeylessStatements;
import io.copysync.target.apply.TableSql;
import io.copysync.target.apply.TargetTables;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a copy of a source's existing rows, on one session. It commits only through an action that it is given. */
public final class SnapshotLoader {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotLoader.class);

    /**
     * A table's rows, or a share of them.
     *
     * @param rows passes each row to its argument
     * @param keep whether rows that only the target has stay
     */
    public record Load(Table table, Consumer<Consumer<Row>> rows, boolean keep) {}

    private record Staged(TableSql to, String stage, long rows, boolean keep) {}

    /** Carries a failed write through the source's reading loop. */
    private static final class WriteFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        WriteFailure(SQLException cause) {
            super(cause);
        }
    }

    private final TargetSession session;
    private final TargetTables tables;

    public SnapshotLoader(TargetSession session) {
        this.session = session;
        this.tables = new TargetTables(session);
    }

    public static boolean isEmpty(TargetSession session, TargetTable table) throws SQLException {
        return !Sql.exists(session.connection(), "SELECT 1 FROM " + table.only() + " LIMIT 1");
    }

    /**
     * Copies rows straight into a table that has none of them.
     *
     * @param commit ends a transaction early, on engines that want loads in short ones; null where it must be one
     */
    public void append(Load load, StateSession.@Nullable Action commit) throws SQLException {
        TableSql to = tables.destination(load.table());
        int perCommit = commit == null ? 0 : session.dialect().rowsPerLoadCommit();
        class Appender implements AutoCloseable {
            CopyStream copy;
            long sent;

            Appender() throws SQLException {
                copy = to.copyToTable(session);
            }

            void write(Row row) throws SQLException {
                copy.write(row);
                if (++sent == perCommit) {
                    to.checkCopied(copy.finish(), sent);
                    requireNonNull(commit).run();
                    copy = to.copyToTable(session);
                    sent = 0;
                }
            }

            @Override
            public void close() throws SQLException {
                copy.close();
            }
        }
        try (Appender appender = new Appender()) {
            read(load, appender::write);
            to.checkCopied(appender.copy.finish(), appender.sent);
        }
    }

    /**
     * Loads an empty table with COPY FREEZE, which spares the first scan from writing every page again. Readers of the table
     * wait until the transaction ends.
     */
    public void appendFrozen(Load load) throws SQLException {
        TableSql to = tables.destination(load.table());
        String name = Sql.quote(load.table().name());
        // The server freezes rows only in a file that this transaction has created.
        session.execute("TRUNCATE ONLY " + name);
        long[] sent = {0};
        try (CopyStream copy = new CopyStream(
                session.connection(),
                name,
                to.written().stream().map(Field::name).toList(),
                to.written(),
                ", FREEZE")) {
            read(load, row -> {
                copy.write(row);
                sent[0]++;
            });
            to.checkCopied(copy.finish(), sent[0]);
        }
    }

    /**
     * Stages each table's rows, and writes only the differences. Readers never see a table empty, and columns that only
     * the target has survive.
     *
     * @param loads parents before their children
     * @param commit ends a transaction early, on engines that want loads in short ones
     * @return the tables that were to keep their own rows, and had some
     */
    public Set<TableName> merge(List<Load> loads, Instant takenAt, StateSession.Action commit) throws SQLException {
        if (PiecewiseMerge.suits(session, loads)) {
            try {
                new PiecewiseMerge(session, this).merge(loads, takenAt, commit);
                return Set.of();
            } catch (SQLException e) {
                if (!Set.of("23503", "23505").contains(SqlErrors.state(e))) {
                    throw e;
                }
                session.rollback();
                LOG.info(
                        "Rows of {} depend on rows of other pieces, so the rest is written in one transaction",
                        loads.get(0).table().name());
            }
        }
        prepareStages(session, loads, takenAt);
        Set<TableName> withOwnRows = mergeMirrors(
                loads.stream().filter(load -> load.table().keeping().mirrors()).toList());
        for (Load load : loads) {
            if (!load.table().keeping().mirrors() && new KeepingLoader(session, load, takenAt).load()) {
                withOwnRows.add(load.table().name());
            }
        }
        return withOwnRows;
    }

    /** Announces the stages for loading these tables in one transaction. */
    static void prepareStages(TargetSession session, List<Load> loads, Instant takenAt) throws SQLException {
        new TargetTables(session)
                .prepareForAnything(loads.stream().map(Load::table).toList());
        session.schema().prepare(() -> {
            for (Load load : loads) {
                if (load.table().keeping().mirrors()) {
                    new TargetTables(session)
                            .destination(load.table())
                            .prepareStage(session, load.table().name().toString());
                } else {
                    new KeepingLoader(session, load, takenAt).prepareStage();
                }
            }
        });
    }

    /** Adds the stage's rows that a table with a key lacks, and updates those that must change in place. */
    void add(TableSql to, String stage) throws SQLException {
        addAll(List.of(new Staged(to, stage, 0, false)));
    }

    long count(TableSql table) throws SQLException {
        return Long.parseLong(Sql.text(session.connection(), "SELECT count(*) FROM " + table.aliased()));
    }

    private Set<TableName> mergeMirrors(List<Load> loads) throws SQLException {
        List<Staged> staged = new ArrayList<>();
        for (Load load : loads) {
            TableSql to = tables.destination(load.table());
            String stage = to.emptyStage(session, load.table().name().toString(), 0);
            try (CopyStream copy = to.copyToStage(session, stage, to.staged())) {
                read(load, copy::write);
                staged.add(new Staged(to, stage, copy.finish(), load.keep()));
            }
            session.schema().analyzeBeforeCommit(stage);
        }
        // Foreign keys want rows added first, and unique values want them removed first.
        boolean addFirst = session.firing() && staged.stream().anyMatch(table -> table.to.fires());
        if (!addFirst
                || session.attempt(() -> {
                            addAll(staged);
                            removeAll(staged);
                        })
                        .isPresent()) {
            removeAll(staged);
            addAll(staged);
        }
        Set<TableName> withOwnRows = new HashSet<>();
        for (Staged table : staged) {
            if (count(table.to) == table.rows) {
                continue;
            }
            if (table.keep) {
                withOwnRows.add(table.to.table().name());
            } else {
                // The table held one key twice, and now holds its row twice.
                new KeylessStatements(session, table.to).removeSurplus(table.stage);
            }
        }
        return withOwnRows;
    }

    private void removeAll(List<Staged> staged) throws SQLException {
        for (int i = staged.size() - 1; i >= 0; i--) {
            Staged table = staged.get(i);
            TableSql to = table.to;
            if (table.keep) {
                continue;
            }
            if (to.key().isEmpty()) {
                new KeylessStatements(session, to).removeSurplus(table.stage);
            } else {
                String alike = to.needsInPlace() ? "" : " AND " + to.rowImage() + " = " + to.stageImage();
                session.execute("DELETE FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s AS s WHERE %s%s)"
                        .formatted(to.aliased(), table.stage, to.keyEquals("s.c"), alike));
            }
        }
    }

    private void addAll(List<Staged> staged) throws SQLException {
        for (Staged table : staged) {
            TableSql to = table.to;
            if (to.key().isEmpty()) {
                new KeylessStatements(session, to).addLacking(table.stage);
                continue;
            }
            String assignments = to.written().stream()
                    .filter(field -> !(to.isFixed(field) && to.key().contains(field)))
                    .map(field -> Sql.quote(field.name()) + " = s.c" + field.index())
                    .collect(joining(", "));
            StateSession.Action update = () -> session.execute("UPDATE %s SET %s FROM %s AS s WHERE %s AND %s <> %s"
                    .formatted(
                            to.aliased(),
                            assignments,
                            table.stage,
                            to.keyEquals("s.c"),
                            to.rowImage(),
                            to.stageImage()));
            StateSession.Action insert = () -> session.execute(to.insertMissing(table.stage));
            if (assignments.isEmpty() || !(table.keep || to.needsInPlace())) {
                insert.run();
            } else {
                // A changed row may free a unique value for a new one, or else refer to a new one.
                boolean updated = session.attempt(update).isEmpty();
                insert.run();
                if (!updated) {
                    update.run();
                }
            }
        }
    }

    interface RowWriter {
        void write(Row row) throws SQLException;
    }

    static void read(Load load, RowWriter writer) throws SQLException {
        try {
            load.rows().accept(row -> {
                try {
                    writer.write(row);
                } catch (SQLException e) {
                    throw new WriteFailure(e);
                }
            });
        } catch (WriteFailure e) {
            throw (SQLException) requireNonNull(e.getCause());
        }
    }
}
