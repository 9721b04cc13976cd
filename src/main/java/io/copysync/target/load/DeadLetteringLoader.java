package io.copysync.target.load;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BisectingApplier;
import io.copysync.target.apply.KeepingSql;
import io.copysync.target.apply.Step;
import io.copysync.target.apply.TableSql;
import io.copysync.target.apply.TargetTables;
import io.copysync.target.encode.CopyStream;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes a copy in which the target has rejected a row. It sends the rows as pieces of changes, which is slower than a
 * load, and sets the rejected ones aside. It works on one session.
 */
public final class DeadLetteringLoader {
    private static final int PIECE_ROWS = 10_000;
    private static final long PIECE_BYTES = 4 << 20;

    private final TargetSession session;
    private final TargetTables tables;

    public DeadLetteringLoader(TargetSession session) {
        this.session = session;
        this.tables = new TargetTables(session);
    }

    /** Does what {@link SnapshotLoader#merge} does, for rows in text form. */
    public Set<TableName> merge(List<SnapshotLoader.Load> given, Instant takenAt, StateSession.Action commit)
            throws SQLException {
        List<SnapshotLoader.Load> loads = new ArrayList<>(given);
        boolean inPieces = PiecewiseMerge.suits(session, loads);
        if (!inPieces) {
            SnapshotLoader.prepareStages(session, loads, takenAt);
        }
        tables.prepareForAnything(loads.stream().map(SnapshotLoader.Load::table).toList());
        for (int i = loads.size() - 1; i >= 0; i--) {
            SnapshotLoader.Load load = loads.get(i);
            if (!load.table().keeping().mirrors()) {
                KeepingLoader keeping = new KeepingLoader(session, load, takenAt);
                if (inPieces) {
                    keeping.endStaleInPieces(commit);
                }
                loads.set(i, inPieces ? keeping.stamped() : keeping.prepareForChanges());
            } else if (inPieces) {
                removeStaleInPieces(load, commit);
            } else if (!load.keep()) {
                removeStale(load);
            }
        }
        BisectingApplier writer = new BisectingApplier(session, tables, ApplyMode.UPSERT);
        Set<TableName> withOwnRows = new HashSet<>();
        for (SnapshotLoader.Load load : loads) {
            Table table = load.table();
            TableSql to = tables.destination(table);
            if (load.keep() && table.key().isEmpty() && !SnapshotLoader.isEmpty(session, to.found())) {
                throw new NeedsAttentionException("The target rejects a row of " + table.name()
                        + ", which has no key and keeps its own rows, so that the row cannot be set aside."
                        + "\nStart with --set errors.policy=stop to see the row, and make the target accept it.");
            }
            long sent = write(load, writer, inPieces ? commit : null);
            long aside = tables.letters().current().of(table.slot()).size();
            if (load.keep()
                    && Long.parseLong(Sql.text(
                                    session.connection(),
                                    "SELECT count(*) FROM " + to.aliased() + " WHERE "
                                            + KeepingSql.current(table.keeping())))
                            > sent - aside) {
                withOwnRows.add(table.name());
            }
        }
        return withOwnRows;
    }

    /** Leaves only rows whose keys the source has, and those only where they must be updated in place. */
    private void removeStale(SnapshotLoader.Load load) throws SQLException {
        TableSql to = tables.destination(load.table());
        if (to.key().isEmpty() || !to.needsInPlace()) {
            session.execute("DELETE FROM " + to.aliased());
            return;
        }
        String stage = to.emptyStage(session, load.table().name().toString(), 0);
        try (CopyStream copy = to.copyToStage(session, stage, to.key())) {
            SnapshotLoader.read(load, copy::write);
            copy.finish();
        }
        session.schema().analyzeBeforeCommit(stage);
        session.execute("DELETE FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s AS s WHERE %s)"
                .formatted(to.aliased(), stage, to.keyEquals("s.c")));
    }

    private void removeStaleInPieces(SnapshotLoader.Load load, StateSession.Action commit) throws SQLException {
        TableSql to = tables.destination(load.table());
        try (Spool spool = new Spool(session, to, commit)) {
            if (!to.key().isEmpty() && to.needsInPlace()) {
                spool.fill(load, to.key());
            }
            spool.removeStale();
        }
    }

    /** Commits each piece, unless {@code commit} is null. */
    private long write(SnapshotLoader.Load load, BisectingApplier writer, StateSession.@Nullable Action commit)
            throws SQLException {
        class Pieces {
            List<Change> changes = new ArrayList<>();
            long bytes;
            long sent;

            void add(Row row) throws SQLException {
                changes.add(new Change.Insert(load.table(), row));
                bytes += row.weight();
                if (changes.size() == PIECE_ROWS || bytes >= PIECE_BYTES) {
                    flush();
                }
            }

            void flush() throws SQLException {
                if (commit == null) {
                    writer.write(new Step.Piece(changes), folded -> {});
                } else {
                    boolean unused = session.schema().redoing(() -> {
                        // Other workers edit the letters too, and this may be a second try.
                        tables.letters().forget();
                        writer.write(new Step.Piece(changes), folded -> {});
                        commit.run();
                        return true;
                    });
                }
                sent += changes.size();
                changes = new ArrayList<>();
                bytes = 0;
            }
        }
        Pieces pieces = new Pieces();
        SnapshotLoader.read(load, pieces::add);
        pieces.flush();
        return pieces.sent;
    }
}
