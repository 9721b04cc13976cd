package io.copysync.snapshot;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.source.live.Snapshot;
import io.copysync.state.StateSession;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a table in ranges that are recorded as they commit, and resumes such a load from a later snapshot.
 *
 * <p>To resume, one transaction deletes every row whose key has changed in the source since the old snapshot, and loads
 * again those of them that now lie in a finished range. Any other row is still where it was. So the finished ranges then
 * equal the new snapshot, and the remaining ones are loaded from it as usual. The stream never sees a table whose ranges
 * are at different positions.
 */
final class ResumableRanges {
    private static final Logger LOG = LoggerFactory.getLogger(ResumableRanges.class);
    private static final int KEYS_PER_QUERY = 10_000;
    private static final int FEWEST_RANGES = 8;

    /** What to do in the transaction that has loaded a part. */
    interface Receipt {
        void store(StateSession session) throws SQLException;
    }

    /** Gives the load of those of one table's rows that a view of the snapshot has. */
    interface Loading {
        SnapshotLoader.Load of(Snapshot view);
    }

    record Part(SnapshotLoader.Load load, Receipt receipt) {
        static Part unrecorded(SnapshotLoader.Load load) {
            return new Part(load, session -> {});
        }
    }

    private final CopySource source;
    private final Snapshot snapshot;
    private final CopyFence fence;
    private final Map<String, FinishedRanges> stored;
    private final Set<TableShare> recorded = ConcurrentHashMap.newKeySet();

    /** Reads what is stored, which no earlier worker can change once the fence is raised. */
    ResumableRanges(StateSession session, CopySource source, Snapshot snapshot, CopyFence fence) {
        this.source = source;
        this.snapshot = snapshot;
        this.fence = fence;
        this.stored = session.call("Cannot plan the copy", () -> FinishedRanges.readAll(session));
    }

    /** The parts of a table that is empty in the target. Empty if its copy could not be resumed anyway. */
    Optional<List<Part>> begin(TargetSession session, TableBinding table, int wanted, Loading loading)
            throws SQLException {
        forget(session, table);
        Optional<Snapshot.Extent> extent = isResumable(table) ? snapshot.extent(table.source()) : Optional.empty();
        if (extent.isEmpty()) {
            return Optional.empty();
        }
        List<Snapshot.Range> ranges = RangePlan.remaining(extent.get(), List.of(), Math.max(wanted, FEWEST_RANGES));
        if (ranges.size() > 1) {
            record(session, table, extent.get(), snapshot.position(), List.of(), 0);
        }
        return Optional.of(parts(table, loading, ranges));
    }

    /** The remaining parts of a table whose copy was interrupted, of which there may be none. Empty if it must start over. */
    Optional<List<Part>> resume(TargetSession session, TableBinding table, int wanted, Loading loading)
            throws SQLException {
        FinishedRanges finished = stored.get(StateTable.key(table.share()));
        if (finished == null) {
            return Optional.empty();
        }
        Optional<CopySource.Changes> changes =
                source.changes(table.share()).filter(found -> found.since().equals(finished.position()));
        Optional<Snapshot.Extent> extent = changes.flatMap(found -> snapshot.extent(table.source()))
                .filter(found -> snapshot.continues(table.source(), finished.epoch(), finished.position()));
        TableSql to = new TargetTables(session).destination(table.plan().target());
        if (extent.isEmpty()
                || !finished.signature().equals(FinishedRanges.signature(table))
                || finished.rows()
                        != Long.parseLong(Sql.text(session.rowConnection(), "SELECT count(*) FROM " + to.aliased()))) {
            return startOver(table);
        }
        List<List<Object>> keys = changes.orElseThrow().keys();
        long mostPerCommit = session.dialect().rowsPerLoadCommit();
        if (mostPerCommit > 0 && keys.size() > mostPerCommit) {
            // The keys are replaced in one transaction, which this engine wants short.
            return startOver(table);
        }
        to.prepareStage(session, "changed");
        StateSession.Action refresh = () -> {
            long rows = finished.rows() - delete(session, to, table, keys) + reload(session, loading, finished, keys);
            record(session, table, extent.get(), changes.orElseThrow().until(), finished.ranges(), rows);
        };
        if (session.attempt(refresh).isPresent()) {
            return startOver(table);
        }
        LOG.info(
                "Resuming the copy of {}: {} copied already, {} changed since",
                table.source().table().name(),
                Quantities.count(finished.rows(), "row"),
                Quantities.count(keys.size(), "key"));
        return Optional.of(parts(
                table, loading, RangePlan.remaining(extent.get(), finished.ranges(), Math.max(wanted, FEWEST_RANGES))));
    }

    /** Removes what is stored for a table. It belongs in the transaction that ends the table's copy, in whatever way. */
    void forget(StateSession session, TableBinding table) throws SQLException {
        if (recorded.contains(table.share()) || stored.containsKey(StateTable.key(table.share()))) {
            FinishedRanges.remove(session, table.share());
        }
    }

    private static Optional<List<Part>> startOver(TableBinding table) {
        LOG.info(
                "The interrupted copy of {} cannot be resumed, so the whole table is read again",
                table.source().table().name());
        return Optional.empty();
    }

    /**
     * Rows are replaced by the source's keys, so those must identify them on both sides. A filter hides how many there
     * are.
     */
    private static boolean isResumable(TableBinding table) {
        List<String> sourceKey = table.source().table().key().stream()
                .flatMap(column -> table.plan().targetColumn(column).stream())
                .map(Column::name)
                .toList();
        List<String> targetKey = table.plan().target().key();
        return table.plan().conditions().isEmpty()
                && !targetKey.isEmpty()
                && sourceKey.containsAll(targetKey)
                && table.state().ownRows() == TableState.OwnRows.REMOVE;
    }

    private void record(
            TargetSession session,
            TableBinding table,
            Snapshot.Extent extent,
            String position,
            List<Snapshot.Range> ranges,
            long rows)
            throws SQLException {
        new FinishedRanges(FinishedRanges.signature(table), extent.epoch(), position, ranges, rows)
                .store(session, table.share());
        fence.check(session);
        recorded.add(table.share());
    }

    private List<Part> parts(TableBinding table, Loading loading, List<Snapshot.Range> ranges) {
        List<Part> parts = new ArrayList<>();
        for (Snapshot.Range range : ranges) {
            AtomicLong rows = new AtomicLong();
            parts.add(new Part(counted(loading, new Snapshot.Subset(List.of(range), null), rows), session -> {
                if (recorded.contains(table.share())) {
                    FinishedRanges.add(session, table.share(), range, rows.get());
                }
            }));
        }
        return parts;
    }

    private SnapshotLoader.Load counted(Loading loading, Snapshot.Subset subset, AtomicLong total) {
        SnapshotLoader.Load load = loading.of(SnapshotView.of(snapshot, subset));
        return new SnapshotLoader.Load(
                load.table(),
                out -> {
                    long[] rows = {0};
                    load.rows().accept(row -> {
                        out.accept(row);
                        rows[0]++;
                    });
                    total.addAndGet(rows[0]);
                },
                load.keep());
    }

    private static long delete(TargetSession session, TableSql to, TableBinding table, List<List<Object>> keys)
            throws SQLException {
        Table source = table.source().table();
        int[] columns = source.keyIndexes();
        String stage = to.emptyStage(session, "changed", keys.size());
        try (CopyStream copy = to.copyToStage(session, stage, to.key())) {
            for (List<Object> key : keys) {
                Object[] values = new Object[source.columns().size()];
                for (int i = 0; i < columns.length; i++) {
                    values[columns[i]] = key.get(i);
                }
                copy.write(((Change.Delete) table.plan().map(new Change.Delete(source, Row.of(values)))).before());
            }
            copy.finish();
        }
        session.schema().analyzeBeforeCommit(stage);
        return session.execute(
                "DELETE FROM %s USING %s AS s WHERE %s".formatted(to.aliased(), stage, to.keyEquals("s.c")));
    }

    private long reload(TargetSession session, Loading loading, FinishedRanges finished, List<List<Object>> keys)
            throws SQLException {
        AtomicLong rows = new AtomicLong();
        for (int from = 0; from < keys.size(); from += KEYS_PER_QUERY) {
            List<List<Object>> some = keys.subList(from, Math.min(keys.size(), from + KEYS_PER_QUERY));
            new SnapshotLoader(session)
                    .append(counted(loading, new Snapshot.Subset(finished.ranges(), some), rows), null);
        }
        return rows.get();
    }
}
