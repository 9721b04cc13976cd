package io.copysync.snapshot;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.copysync.TransientException;
import io.copysync.config.AuditKeys;
import io.copysync.config.Keys;
import io.copysync.event.TableName;
import io.copysync.source.live.Snapshot;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.FiringForeignKeys;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.load.IndexRebuild;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Cuts a copy into tasks for its workers, largest table first. Each task takes the worker's session. */
final class SnapshotPlanner {
    /** More parts than COPYs, so that a COPY that is done early takes another part, and all end together. */
    private static final int PARTS_PER_COPY = 8;

    /** A larger table is always loaded in ranges, from which a copy can resume. */
    private static final long MOST_BYTES_IN_ONE_COPY = 2L << 30;

    /** With fewer rows, rebuilding a table's indexes saves too little to make its readers wait. */
    private static final long FEWEST_ROWS_FOR_REBUILD = 100_000;

    private final TargetSession session;
    private final Snapshot snapshot;
    private final TableCopier copier;
    private final ResumableRanges ranges;
    private final int workers;

    SnapshotPlanner(TargetSession session, Snapshot snapshot, TableCopier copier, ResumableRanges ranges, int workers) {
        this.session = session;
        this.snapshot = snapshot;
        this.copier = copier;
        this.ranges = ranges;
        this.workers = workers;
    }

    List<Consumer<TargetSession>> plan(List<TableBinding> tables) throws SQLException {
        FiringForeignKeys keys = FiringForeignKeys.read(session);
        Map<TableName, List<TableBinding>> unplanned =
                tables.stream().collect(groupingBy(table -> table.share().table()));
        long allRows = tables.stream()
                .mapToLong(table -> snapshot.estimateRows(table.source()))
                .sum();
        List<TableBinding> largestFirst = tables.stream()
                .sorted(Comparator.comparingLong(each -> -snapshot.estimateRows(each.source())))
                .toList();
        List<Consumer<TargetSession>> tasks = new ArrayList<>();
        session.catalog().withPrefetched(unplanned.keySet(), () -> {
            Set<TableName> withKeys = keys.keys().stream()
                    .flatMap(key -> Stream.of(key.child(), key.parent()))
                    .collect(toSet());
            List<List<TableBinding>> batches = SmallTables.batches(
                    session,
                    snapshot,
                    largestFirst.stream()
                            .filter(table -> !withKeys.contains(table.share().table()))
                            .toList());
            batches.forEach(batch ->
                    batch.forEach(table -> unplanned.remove(table.share().table())));
            for (TableBinding table : largestFirst) {
                if (unplanned.containsKey(table.share().table())) {
                    Set<TableName> linked = keys.linkedWith(table.share().table());
                    List<TableBinding> group = linked.stream()
                            .sorted(keys.parentsFirst())
                            .map(unplanned::remove)
                            .filter(Objects::nonNull)
                            .flatMap(List::stream)
                            .toList();
                    if (keys.keys().stream().anyMatch(key -> linked.contains(key.child()))) {
                        tasks.addAll(planGroup(group, true, allRows));
                    } else {
                        // The origins of one table are copied side by side.
                        for (TableBinding alone : group) {
                            tasks.addAll(planGroup(List.of(alone), false, allRows));
                        }
                    }
                    // Looking into a table locks it until the transaction ends, and a server has only so many locks.
                    session.commit();
                }
            }
            batches.forEach(batch -> tasks.add(worker -> copier.appendSmall(worker, batch)));
        });
        return tasks;
    }

    private List<Consumer<TargetSession>> planGroup(List<TableBinding> group, boolean hasForeignKeys, long allRows)
            throws SQLException {
        if (group.stream().anyMatch(table -> !table.plan().target().keeping().mirrors())) {
            return List.of(worker -> copier.merge(worker, group));
        }
        List<TargetTable> found = new ArrayList<>();
        boolean empty = true;
        for (TableBinding table : group) {
            found.add(session.table(table.share().table())
                    .orElseThrow(() ->
                            new TransientException(table.share() + " was dropped in the target before its copy.")));
            empty = empty && SnapshotLoader.isEmpty(session, found.get(found.size() - 1));
        }
        if (hasForeignKeys) {
            boolean inOneGo = empty && session.dialect().rowsPerLoadCommit() == 0;
            return List.of(
                    inOneGo ? worker -> copier.appendTogether(worker, group) : worker -> copier.merge(worker, group));
        }
        TableBinding table = group.get(0);
        int mostCopies = mostCopies(found.get(0));
        int wanted = mostCopies == 1 ? 1 : mostCopies * PARTS_PER_COPY;
        if (!empty) {
            return ranges.resume(session, table, wanted, view -> copier.part(table, view))
                    .map(parts -> inParts(table, parts, mostCopies))
                    .orElse(List.of(worker -> copier.merge(worker, group)));
        }
        if (mayLock(table) && oneCopyKeepsUp(table, allRows)) {
            if (rebuildPays(table) && new IndexRebuild(session, table.share().table()).isPossible()) {
                return List.of(worker -> copier.appendThenIndex(worker, table));
            }
            if (copier.prefersFrozen(table)
                    && session.catalog().canFreeze(table.share().table())) {
                return List.of(worker -> copier.appendFrozen(worker, table));
            }
        }
        List<ResumableRanges.Part> parts = ranges.begin(session, table, wanted, view -> copier.part(table, view))
                .orElseGet(() -> copier.parts(table, wanted).stream()
                        .map(ResumableRanges.Part::unrecorded)
                        .toList());
        return inParts(table, parts, mostCopies);
    }

    /** A copy with a rate limit is slow on purpose, so it should neither lock a table nor lose its progress. */
    private boolean mayLock(TableBinding table) {
        return session.settings().find(AuditKeys.COPY_RATE).isEmpty()
                && !session.target().contention().isInDemand(table.share().table());
    }

    private boolean rebuildPays(TableBinding table) {
        return session.dialect().has(Dialect.Trait.INDEXES_AFTER_LOAD)
                && session.settings().get(Keys.REBUILD_INDEXES)
                && snapshot.estimateRows(table.source()) >= FEWEST_ROWS_FOR_REBUILD;
    }

    /**
     * Only one COPY can freeze a table, or load it while its indexes are gone. That does not hold the copy up if the table is at most two workers' share, since a COPY
     * keeps about two cores busy: one to read and one to write.
     */
    private boolean oneCopyKeepsUp(TableBinding table, long allRows) {
        int parallel = Math.min(workers, Runtime.getRuntime().availableProcessors());
        return snapshot.estimateRows(table.source()) * parallel <= 2 * allRows
                && snapshot.estimateBytes(table.source()) <= MOST_BYTES_IN_ONE_COPY;
    }

    /**
     * Returns how many COPYs may load one table at a time. COPYs that share an index cost the server more, so an indexed
     * table gets at most one per core. SQL cannot tell us the server's core count, so we assume that it equals ours.
     */
    private int mostCopies(TargetTable table) {
        if (!session.dialect().has(Dialect.Trait.CONCURRENT_COPY)) {
            return 1;
        }
        return table.indexes().isEmpty()
                ? workers
                : Math.min(workers, Runtime.getRuntime().availableProcessors());
    }

    /** Plans equal tasks that take parts from one queue. The last to end finishes the table. */
    private List<Consumer<TargetSession>> inParts(TableBinding table, List<ResumableRanges.Part> all, int mostCopies) {
        Queue<ResumableRanges.Part> parts = new ConcurrentLinkedQueue<>(all);
        int copies = Math.max(1, Math.min(mostCopies, parts.size()));
        AtomicInteger running = new AtomicInteger(copies);
        AtomicBoolean rejected = new AtomicBoolean();
        return Collections.nCopies(copies, worker -> {
            for (ResumableRanges.Part part = parts.poll(); part != null && !rejected.get(); part = parts.poll()) {
                if (!copier.appendPart(worker, table, part)) {
                    rejected.set(true);
                }
            }
            // A task that fails never gets here, so a table that lacks a part is never finished.
            if (running.decrementAndGet() == 0) {
                copier.finishParts(worker, table, rejected.get());
            }
        });
    }
}
