package io.copysync.snapshot;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.OperationKeys;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.Snapshot;
import io.copysync.state.Gaps;
import io.copysync.state.StateSession;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.load.Clearance;
import io.copysync.target.load.FinishedCopy;
import io.copysync.target.load.IndexRebuild;
import io.copysync.target.load.KeyBuild;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.load.StagedMerge;
import io.copysync.target.remask.PlannerSamples;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads tables from a snapshot, and stores the snapshot's position with each. If the target rejects a row and {@code
 * errors.policy} allows it, the table is loaded again in pieces, and such rows become dead letters. Workers share one
 * copier, and each passes its own session.
 */
final class TableCopier {
    private static final Logger LOG = LoggerFactory.getLogger(TableCopier.class);
    private static final int ROWS_COUNTED_TOGETHER = 4096;

    private interface Loader {
        void run(SnapshotLoader.Load load) throws SQLException;
    }

    private final Snapshot snapshot;
    private final CopyFence fence;

    private final Instant takenAt;

    private final ResumableRanges ranges;
    private final SnapshotProgress progress;
    private final AfterLoad afterLoad;
    private final BooleanSupplier cancelled;

    TableCopier(
            Snapshot snapshot,
            Instant takenAt,
            CopyFence fence,
            ResumableRanges ranges,
            SnapshotProgress progress,
            AfterLoad afterLoad,
            BooleanSupplier cancelled) {
        this.afterLoad = afterLoad;
        this.snapshot = snapshot;
        this.takenAt = takenAt;
        this.fence = fence;
        this.ranges = ranges;
        this.progress = progress;
        this.cancelled = cancelled;
    }

    /** Splits a table's rows into at most this many loads. */
    List<SnapshotLoader.Load> parts(TableBinding table, int atMost) {
        return parts(snapshot, table, table.binary(), atMost);
    }

    /** The load of those of a table's rows that a view of the snapshot has. */
    SnapshotLoader.Load part(TableBinding table, Snapshot view) {
        return parts(view, table, table.binary(), 1).get(0);
    }

    /** Appends and commits one part of a table that was empty. Returns false if the target has rejected a row. */
    boolean appendPart(TargetSession session, TableBinding table, ResumableRanges.Part part) {
        return isAccepted(session, table, () -> {
            new SnapshotLoader(session).append(part.load(), () -> commit(session));
            part.receipt().store(session);
            fence.check(session);
        });
    }

    /** Ends a table's copy once no part of it is being appended any more. */
    void finishParts(TargetSession session, TableBinding table, boolean rowRejected) {
        if (rowRejected) {
            loadSettingRowsAside(session, List.of(table));
        } else {
            load(session, List.of(table), Set::of);
        }
    }

    /** Loads empty tables, parents first, in one transaction. */
    void appendTogether(TargetSession session, List<TableBinding> group) {
        load(session, group, () -> {
            for (SnapshotLoader.Load load : whole(group, true)) {
                new SnapshotLoader(session).append(load, null);
            }
            return Set.of();
        });
    }

    /** Loads small, empty tables in one transaction. If anything gets in the way, each is loaded alone, which then tells what. */
    void appendSmall(TargetSession session, List<TableBinding> batch) {
        try {
            session.run(doing(batch.get(0)), () -> appendAndFinish(session, batch));
        } catch (CopySyncException | Snapshot.Outdated e) {
            LOG.debug("Copying {} small tables one by one", batch.size(), e);
            appendEach(session, batch, e);
            return;
        }
        batch.forEach(progress::ends);
        afterLoad.loadedSmall(
                session, batch.stream().map(table -> table.share().table()).toList());
    }

    private void appendAndFinish(TargetSession session, List<TableBinding> batch) throws SQLException {
        List<TableName> names =
                batch.stream().map(table -> table.share().table()).toList();
        // Nobody must queue for long behind a request for a lock, or behind the other tables' locks.
        session.execute("SET LOCAL lock_timeout = 50");
        List<String> statements = new ArrayList<>();
        names.forEach(name -> statements.add("ANALYZE " + Sql.quote(name)));
        session.catalog().withPrefetched(names, () -> {
            SnapshotLoader loader = new SnapshotLoader(session);
            snapshot.readTogether(
                    batch.stream().map(TableBinding::source).toList(),
                    () -> session.run(doing(batch.get(0)), () -> {
                        for (SnapshotLoader.Load load : whole(batch, true)) {
                            loader.append(load, null);
                        }
                    }));
            for (TableBinding table : batch) {
                if (lacksKey(session, table)) {
                    statements.addAll(session.dialect()
                            .addKey(
                                    session.connection(),
                                    table.plan().target(),
                                    table.state().source()));
                }
            }
        });
        for (TableBinding table : batch) {
            ranges.forget(session, table);
            FinishedCopy.record(session, table.plan().target(), false);
        }
        new TableStateStore(session)
                .putAll(batch.stream()
                        .map(table -> table.state().copiedAt(snapshot.position(), false))
                        .toList());
        session.execute(String.join("; ", statements) + "; SET LOCAL lock_timeout = 0");
        fence.check(session);
    }

    private void appendEach(TargetSession session, List<TableBinding> batch, RuntimeException cause) {
        // A commit whose outcome is unknown, like every lost connection, is for the next run to sort out.
        if (cancelled.getAsBoolean()
                || (cause.getCause() instanceof SQLException sql
                        && SqlErrors.state(sql).matches("08.*|57.*"))) {
            throw cause;
        }
        Snapshot.Outdated outdated = null;
        for (TableBinding table : batch) {
            try {
                progress.starts(table);
                appendTogether(session, List.of(table));
            } catch (Snapshot.Outdated e) {
                outdated = e;
            }
        }
        if (outdated != null) {
            throw outdated;
        }
    }

    /** Whether freezing pays for a table. It may remove rows that have appeared since the table was found empty. */
    boolean prefersFrozen(TableBinding table) {
        return afterLoad.readsTables() && table.state().ownRows() == TableState.OwnRows.REMOVE;
    }

    /** Loads an empty table with one COPY, which freezes its rows unless the table is in use. */
    void appendFrozen(TargetSession session, TableBinding table) {
        loadLocked(session, table, load -> {
            if (session.locks().tryLock(session.table(table.share().table()).orElseThrow())) {
                new SnapshotLoader(session).appendFrozen(load);
            } else {
                new SnapshotLoader(session).append(load, null);
            }
        });
    }

    /** Loads an empty table with one COPY, and builds its indexes afterwards. */
    void appendThenIndex(TargetSession session, TableBinding table) {
        loadLocked(
                session,
                table,
                load -> new IndexRebuild(session, table.share().table())
                        .around(() -> new SnapshotLoader(session).append(load, null)));
    }

    /** Writes only the differences, to all tables in one transaction unless the engine wants short ones. */
    void merge(TargetSession session, List<TableBinding> group) {
        StateSession.Work<Set<TableShare>> merge =
                () -> new StagedMerge(session, whole(group, true), takenAt, () -> commit(session)).run();
        load(session, group, () -> {
            try {
                return merge.run();
            } catch (SQLException e) {
                if (!session.firing() || !SqlErrors.state(e).equals("23505")) {
                    throw e;
                }
                session.rollback();
                if (!Clearance.clear(session, whole(group, true))) {
                    throw e;
                }
                group.forEach(progress::starts);
                return merge.run();
            }
        });
    }

    private void loadLocked(TargetSession session, TableBinding table, Loader loader) {
        load(session, List.of(table), () -> {
            session.locks()
                    .givingWay(
                            table.share().table(),
                            () -> loader.run(whole(List.of(table), true).get(0)));
            return Set.of();
        });
    }

    private void commit(TargetSession session) throws SQLException {
        fence.check(session);
        session.commit();
    }

    /** Runs a load, which returns the tables that have kept rows of their own, and finishes the tables with it. */
    private void load(TargetSession session, List<TableBinding> group, StateSession.Work<Set<TableShare>> load) {
        if (isAccepted(session, group.get(0), () -> finish(session, group, load.run()))) {
            group.forEach(table -> ends(session, table));
        } else {
            loadSettingRowsAside(session, group);
        }
    }

    private void loadSettingRowsAside(TargetSession session, List<TableBinding> group) {
        for (TableBinding table : group) {
            LOG.info(
                    "The target has rejected a row. Copying {} in pieces, to set such rows aside",
                    table.source().table().name());
            progress.starts(table);
        }
        StagedMerge merge = new StagedMerge(session, whole(group, false), takenAt, () -> commit(session));
        session.run(
                doing(group.get(0)),
                () -> finish(session, group, merge.runSettingRowsAside(() -> {
                    for (TableBinding table : group) {
                        if (lacksKey(session, table)) {
                            // The key's index may be what rejects a row, so it must be there while the rows arrive. It
                            // would
                            // take in the rows that an open transaction has removed.
                            commit(session);
                            buildKey(session, table);
                        }
                    }
                })));
        group.forEach(table -> ends(session, table));
    }

    /** Runs work in a transaction. It returns false if a row was rejected that can be set aside, and throws otherwise. */
    private boolean isAccepted(TargetSession session, TableBinding table, StateSession.Action work) {
        try {
            session.run(doing(table), work);
            return true;
        } catch (NeedsAttentionException e) {
            if (!(e.getCause() instanceof SQLException cause) || !SqlErrors.blamesData(cause)) {
                throw e;
            }
            if (session.settings().get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.DEAD_LETTER) {
                return false;
            }
            throw new NeedsAttentionException(
                    e.getMessage()
                            + "\nChange the target or the row so that it is accepted, or set such rows aside:  --set errors.policy=dead-letter"
                            + "\nor leave the table out:  --set tables.exclude="
                            + table.source().table().name(),
                    cause);
        }
    }

    private void finish(TargetSession session, List<TableBinding> group, Set<TableShare> withOwnRows)
            throws SQLException {
        for (TableBinding table : group) {
            TableState state = table.state();
            if (withOwnRows.contains(table.share()) && state.ownRows() == TableState.OwnRows.KEPT) {
                throw new NeedsAttentionException(
                        ("%1$s must be copied again (%2$s), but holds rows that the source lacks:"
                                        + " kept ones, or deleted ones.\nSave those that you need, then remove them all:  copysync resync %3$s")
                                .formatted(table.share(), state.phase().detail(), state.source()));
            }
            if (lacksKey(session, table)) {
                session.schema().prepare(() -> commit(session));
                buildKey(session, table);
            }
            ranges.forget(session, table);
            if (!table.plan().target().keeping().mirrors()) {
                new Gaps(session).close(table.share(), takenAt);
            }
            Table target = table.plan().target();
            FinishedCopy.record(session, target, withOwnRows.contains(target.share()));
            session.schema().analyzeBeforeCommit(Sql.quote(table.plan().target().name()));
        }
        fence.check(session);
        for (TableBinding table : group) {
            new TableStateStore(session)
                    .put(table.state().copiedAt(snapshot.position(), withOwnRows.contains(table.share())));
        }
    }

    private void ends(TargetSession session, TableBinding table) {
        try {
            session.run(
                    "Cannot analyze " + table.share(),
                    () -> session.schema()
                            .analyzeAfterCommit(Sql.quote(table.plan().target().name())));
        } catch (CopySyncException e) {
            LOG.warn("{} Its rows are copied.", e.getMessage());
        }
        if (!table.plan().conditions().isEmpty()) {
            PlannerSamples.renewAfterRemoval(session, table.share().table());
        }
        progress.ends(table);
        afterLoad.loaded(table.share().table());
    }

    private static void buildKey(TargetSession session, TableBinding table) throws SQLException {
        TableState state = table.state();
        KeyBuild.run(
                session,
                table.plan().target(),
                state.source(),
                state.phase().unreadLog().isPresent());
    }

    private boolean lacksKey(TargetSession session, TableBinding table) throws SQLException {
        return table.state().lacksKey()
                && !afterLoad.buildsKeys()
                && session.table(table.plan().target().name())
                        .orElseThrow()
                        .primaryKey()
                        .isEmpty();
    }

    /** One load for each table. Dead letters hold values as text, so a load that may make some must not be binary. */
    private List<SnapshotLoader.Load> whole(List<TableBinding> group, boolean binaryAllowed) {
        List<SnapshotLoader.Load> loads = new ArrayList<>();
        for (TableBinding table : group) {
            List<SnapshotLoader.Load> parts = parts(snapshot, table, binaryAllowed && table.binary(), 1);
            loads.add(new SnapshotLoader.Load(
                    table.plan().target(),
                    out -> parts.forEach(part -> part.rows().accept(out)),
                    parts.get(0).keep()));
        }
        return loads;
    }

    private List<SnapshotLoader.Load> parts(Snapshot from, TableBinding table, boolean binary, int atMost) {
        boolean keep = table.state().ownRows() != TableState.OwnRows.REMOVE;
        return table.plan().read(from, table.source(), binary, atMost).stream()
                .map(part -> new SnapshotLoader.Load(table.plan().target(), out -> read(table, part, out), keep))
                .toList();
    }

    private void read(TableBinding table, Snapshot.Part part, Consumer<Row> out) {
        int[] uncounted = {0};
        part.read(row -> {
            out.accept(row);
            if (++uncounted[0] == ROWS_COUNTED_TOGETHER) {
                progress.copied(table, ROWS_COUNTED_TOGETHER);
                uncounted[0] = 0;
                if (cancelled.getAsBoolean()) {
                    throw new TransientException("The copy was abandoned.");
                }
            }
        });
        progress.copied(table, uncounted[0]);
    }

    private static String doing(TableBinding table) {
        return "Cannot copy the rows of " + table.source().table().name() + " into the target";
    }
}
