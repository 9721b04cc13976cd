package io.copysync.target.load;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Loads a copy of a source's existing rows into an empty table, on one session. It commits only through an action that it is given. */
public final class SnapshotLoader {
    /**
     * A table's rows, or a share of them.
     *
     * @param rows passes each row to its argument
     * @param keep whether rows that only the target has stay
     */
    public record Load(Table table, Consumer<Consumer<Row>> rows, boolean keep) {}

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
        return !hasRows(session, table, Keeping.NONE);
    }

    /** Whether the table has a row of the origin that these rules name, or any row if they name none. */
    public static boolean hasRows(TargetSession session, TargetTable table, Keeping keeping) throws SQLException {
        Tenancy tenancy = Tenancy.of(keeping);
        String own = tenancy.canTellRowsIn(table.attributes().keySet()) ? tenancy.rows() : "true";
        return Sql.exists(session.rowConnection(), "SELECT 1 FROM " + table.only() + " AS t WHERE " + own + " LIMIT 1");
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
                session.rowConnection(),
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
