package io.copysync.target.load;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Change;
import io.copysync.event.TableShare;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BisectingApplier;
import io.copysync.target.apply.Step;
import io.copysync.target.load.SnapshotLoader.Load;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.wiring.Appliers;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes tables equal to a copy of their sources, and writes only the differences. Readers never see a table empty, and
 * columns that only the target has survive. It works in one transaction, unless the engine wants short ones. After a crash
 * a table then holds old and new rows, and the next merge finds what is left to do.
 */
public final class StagedMerge {
    private static final Logger LOG = LoggerFactory.getLogger(StagedMerge.class);
    private static final int PIECE_ROWS = 10_000;
    private static final long PIECE_BYTES = 4 << 20;

    private interface Work {
        /** Returns the tables that were to keep their own rows, and had some. */
        Set<TableShare> run(List<TableMerge> parentsFirst) throws SQLException;
    }

    private final TargetSession session;
    private final TargetTables tables;
    private final List<Load> loads;
    private final Instant takenAt;
    private final StateSession.Action commit;

    /**
     * Touches nothing yet.
     *
     * @param loads parents before their children
     * @param takenAt the time as of which the copy's rows count as committed
     * @param commit ends a transaction early
     */
    public StagedMerge(TargetSession session, List<Load> loads, Instant takenAt, StateSession.Action commit) {
        this.session = session;
        this.tables = new TargetTables(session);
        this.loads = loads;
        this.takenAt = takenAt;
        this.commit = commit;
    }

    /** Returns the tables that were to keep their own rows, and had some. */
    public Set<TableShare> run() throws SQLException {
        if (mayCommitPieces()) {
            try {
                return withTables(true, merges -> mergeStaged(merges, true));
            } catch (SQLException e) {
                boolean tooWide = SqlErrors.isRowTooBig(e);
                if (!tooWide && !Set.of("23503", "23505").contains(SqlErrors.state(e))) {
                    throw e;
                }
                session.rollback();
                LOG.info(
                        "Rows of {} {}, so the rest is written in one transaction",
                        loads.get(0).table().name(),
                        tooWide ? "are too wide for a temp table" : "depend on rows of other pieces");
            }
        }
        return session.schema().redoing(() -> withTables(false, merges -> mergeStaged(merges, false)));
    }

    /**
     * Does what {@link #run} does, for rows in text form of which the target rejects some. It writes every row as a change,
     * which is slower, and sets the rejected ones aside.
     *
     * @param beforeRows runs once no table has a stale row or one key twice
     */
    public Set<TableShare> runSettingRowsAside(StateSession.Action beforeRows) throws SQLException {
        return withTables(mayCommitPieces(), merges -> {
            for (int i = merges.size() - 1; i >= 0; i--) {
                TableMerge merge = merges.get(i);
                if (merge.keepsRowsWithoutKey()) {
                    throw new NeedsAttentionException(
                            "The target rejects a row of " + merge.shape().name()
                                    + ", which has no key and keeps its own rows, so that the row cannot be set aside."
                                    + "\nStart with --set errors.policy=stop to see the row, and make the target accept it.");
                }
                merge.stageKeys();
                merge.removeStale();
                merge.removeAmbiguous();
            }
            if (mayCommitPieces()) {
                commit.run();
            }
            beforeRows.run();
            Set<TableShare> withOwnRows = new HashSet<>();
            for (TableMerge merge : merges) {
                long sent = writeAsChanges(merge.stamped());
                long aside =
                        tables.letters().current().of(merge.shape().share()).size();
                if (merge.keptMoreThan(sent - aside)) {
                    withOwnRows.add(merge.shape().share());
                }
            }
            return withOwnRows;
        });
    }

    /** A table that keeps its own rows cannot: after a crash, a copied row that the source has deleted would pass for one. */
    private boolean mayCommitPieces() {
        return session.dialect().rowsPerLoadCommit() > 0 && loads.stream().noneMatch(Load::keep);
    }

    private Set<TableShare> withTables(boolean inPieces, Work work) throws SQLException {
        tables.prepareForAnything(loads.stream().map(Load::table).toList());
        List<TableMerge> merges = new ArrayList<>();
        try {
            for (Load load : loads) {
                merges.add(new TableMerge(
                        session, load, tables.destination(load.table()), takenAt, inPieces ? commit : null));
            }
            return work.run(merges);
        } finally {
            merges.forEach(TableMerge::close);
        }
    }

    private Set<TableShare> mergeStaged(List<TableMerge> merges, boolean inPieces) throws SQLException {
        for (TableMerge merge : merges) {
            merge.stageRows();
        }
        StateSession.Action addThenRemove = () -> {
            addRows(merges);
            removeStale(merges);
        };
        // Foreign keys want rows added first, and unique values want them removed first.
        boolean addFirst = session.firing() && merges.stream().anyMatch(TableMerge::fires);
        if (addFirst && inPieces) {
            addThenRemove.run();
        } else if (!addFirst || session.attempt(addThenRemove).isPresent()) {
            removeStale(merges);
            addRows(merges);
        }
        Set<TableShare> withOwnRows = new HashSet<>();
        for (TableMerge merge : merges) {
            if (merge.finish()) {
                withOwnRows.add(merge.shape().share());
            }
        }
        return withOwnRows;
    }

    private static void addRows(List<TableMerge> merges) throws SQLException {
        for (TableMerge merge : merges) {
            merge.addRows();
        }
    }

    private static void removeStale(List<TableMerge> merges) throws SQLException {
        for (int i = merges.size() - 1; i >= 0; i--) {
            merges.get(i).removeStale();
        }
    }

    /** Returns the number of rows. */
    private long writeAsChanges(Load load) throws SQLException {
        // The table may have gained its key meanwhile.
        tables.forget(load.table());
        BisectingApplier writer = Appliers.of(session, tables, ApplyMode.UPSERT);
        class Pieces {
            List<Change> changes = new ArrayList<>();
            long bytes;
            long sent;

            void flush() throws SQLException {
                Step.Piece piece = new Step.Piece(changes);
                if (mayCommitPieces()) {
                    boolean unused = session.schema().redoing(() -> {
                        // Other workers edit the letters too, and this may be a second try.
                        tables.letters().forget();
                        writer.write(piece, folded -> {});
                        commit.run();
                        return true;
                    });
                } else {
                    writer.write(piece, folded -> {});
                }
                sent += changes.size();
                changes = new ArrayList<>();
                bytes = 0;
            }
        }
        Pieces pieces = new Pieces();
        SnapshotLoader.read(load, row -> {
            pieces.changes.add(new Change.Insert(load.table(), row));
            pieces.bytes += row.weight();
            if (pieces.changes.size() == PIECE_ROWS || pieces.bytes >= PIECE_BYTES) {
                pieces.flush();
            }
        });
        pieces.flush();
        return pieces.sent;
    }
}
