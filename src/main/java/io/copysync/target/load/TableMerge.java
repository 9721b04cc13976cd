package io.copysync.target.load;

import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.load.SnapshotLoader.Load;
import io.copysync.target.remask.MaskLedger;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.tables.RowPolicies;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One table's part in a {@link StagedMerge}. It joins the table's row policy to the merge's commit policy. */
final class TableMerge implements AutoCloseable {
    private final TargetSession session;
    private final Load load;
    private final TableSql table;
    private final RowPolicy policy;
    private final Instant takenAt;
    private final StateSession.@Nullable Action commit;
    private final boolean wasEmpty;
    private final StagedRows staged;
    private Instant syncedAt = Instant.EPOCH;
    private long sourceRows;

    /**
     * Prepares the table's stage, which may commit. It stops if the merge would lose rows that the table keeps.
     *
     * @param commit ends each piece; null for a merge in one transaction
     */
    TableMerge(TargetSession session, Load load, TableSql table, Instant takenAt, StateSession.@Nullable Action commit)
            throws SQLException {
        this.session = session;
        this.load = load;
        this.table = table;
        this.policy = RowPolicies.of(session, table);
        this.takenAt = takenAt;
        this.commit = commit;
        this.wasEmpty =
                !SnapshotLoader.hasRows(session, table.found(), load.table().keeping());
        if (!wasEmpty) {
            policy.admitCopy();
        }
        this.staged = commit == null
                ? new SingleStage(session, policy.identity())
                : new Spool(session, policy.identity(), commit);
    }

    Table shape() {
        return load.table();
    }

    boolean fires() {
        return table.fires();
    }

    /** Whether rows that the source lacks stay, in a table where nothing tells them from equal rows that it has. */
    boolean keepsRowsWithoutKey() {
        return load.keep() && !hasKey() && !wasEmpty;
    }

    /** Stages the source's rows, unless they can go straight into the table. */
    void stageRows() throws SQLException {
        if (!appends()) {
            sourceRows = staged.fill(stored(), policy.identity().staged());
        }
    }

    /**
     * Stages only the source's keys, and only where a row must outlast the copy. Elsewhere every row counts as stale, so
     * that none holds a unique value which a new row needs.
     */
    void stageKeys() throws SQLException {
        if (hasKey()
                && !load.keep()
                && !wasEmpty
                && (table.needsInPlace() || shape().keeping().carriesTimes())) {
            staged.fill(stored(), policy.identity().key());
        }
    }

    /** Retires the current rows that the source lacks, unless the table is to keep them. */
    void removeStale() throws SQLException {
        if (load.keep() || wasEmpty) {
            return;
        }
        if (hasKey()) {
            staged.forStaleKeys(policy.current(), condition -> policy.retire(condition, takenAt));
        } else {
            staged.removeSurplus(policy.current());
        }
    }

    /** Retires all rows under each key that the table has more than once, as it may after its key has changed. */
    void removeAmbiguous() throws SQLException {
        if (hasKey() && !load.keep() && !wasEmpty && !policy.identity().enforcesKey()) {
            policy.retireRepeatedKeys(takenAt);
        }
    }

    /** Adds the source's rows that the table lacks, and replaces those that differ. */
    void addRows() throws SQLException {
        if (appends()) {
            append();
        } else if (hasKey()) {
            Set<String> staleColumns = MaskLedger.staleColumns(session, shape());
            staged.forEachStage(stage -> {
                if (commit != null) {
                    policy.restamp(stage);
                }
                policy.merge(stage, takenAt, staleColumns);
            });
        } else {
            staged.addLacking();
        }
    }

    /** Ends a merge of staged rows, and returns whether the table has kept current rows that the source lacks. */
    boolean finish() throws SQLException {
        if (!load.keep() && !wasEmpty && currentRows() != sourceRows) {
            removeRepeats();
        }
        return keptMoreThan(sourceRows);
    }

    boolean keptMoreThan(long rows) throws SQLException {
        return load.keep() && !wasEmpty && currentRows() > rows;
    }

    /** The source's rows as the writer of changes takes them. */
    Load stamped() {
        return mapped(row -> policy.stamped(row, takenAt));
    }

    @Override
    public void close() {
        staged.close();
    }

    /** The table held one key twice, and now holds its row twice. Rows that carry times differ in those, so they are written anew. */
    private void removeRepeats() throws SQLException {
        if (!shape().keeping().carriesTimes()) {
            staged.removeSurplus(policy.current());
            return;
        }
        removeAmbiguous();
        if (commit != null) {
            commit.run();
        }
        addRows();
    }

    private boolean appends() {
        return wasEmpty && !fires();
    }

    private void append() throws SQLException {
        StateSession.Action endPiece = commit;
        if (endPiece == null) {
            new SnapshotLoader(session).append(stored(), null);
            return;
        }
        new SnapshotLoader(session).append(stored(), () -> {
            endPiece.run();
            readClock();
        });
        endPiece.run();
    }

    private Load stored() throws SQLException {
        readClock();
        return mapped(row -> policy.stored(row, takenAt, syncedAt));
    }

    private void readClock() throws SQLException {
        if (shape().keeping().timestamps()) {
            syncedAt = KeepingSql.now(session);
        }
    }

    private Load mapped(UnaryOperator<Row> function) {
        return new Load(shape(), out -> load.rows().accept(row -> out.accept(function.apply(row))), load.keep());
    }

    private boolean hasKey() {
        return !table.key().isEmpty();
    }

    private long currentRows() throws SQLException {
        return Long.parseLong(Sql.text(
                session.rowConnection(), "SELECT count(*) FROM " + table.aliased() + " WHERE " + policy.current()));
    }
}
