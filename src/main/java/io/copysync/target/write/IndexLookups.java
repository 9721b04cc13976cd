package io.copysync.target.write;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetCatalog.Estimate;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether joins to one table may be forced to use its index, on an engine whose planner takes the table's size from
 * its last ANALYZE. If the planner believes that a grown table is nearly empty, it reads the whole stage once per row of the
 * table, which takes hours, or sends the whole table to every segment. So this also keeps that size up to date.
 */
final class IndexLookups {
    private static final long SURELY_LARGE = 10_000;
    private static final long SURELY_SMALL_BYTES = 256 << 10;

    /** An append-optimized table of fewer rows is scanned so soon that an index is not worth its space. */
    private static final long WORTH_AN_INDEX = 100_000;

    /** One look-up in an append-optimized table takes about as long as scanning this many of its rows. */
    private static final long ROWS_PER_LOOKUP = 500;

    private static final Duration SIZE_CHECK_INTERVAL = Duration.ofSeconds(30);

    private final TargetTable table;
    private final boolean indexed;
    private boolean safe;
    private @Nullable Boolean appendOptimized;
    private long nextSizeCheck = System.nanoTime();
    private long insertedSinceCheck;
    private final Map<TableName, Long> bytesAtAnalyze = new HashMap<>();

    IndexLookups(TargetTable table, boolean indexed) {
        this.table = table;
        this.indexed = indexed;
        this.safe = indexed;
    }

    boolean safe() {
        return safe;
    }

    void grew(long rows) {
        insertedSinceCheck += rows;
    }

    /** Decides for the joins of a stage with this many rows. */
    void review(TargetSession session, long rows) throws SQLException {
        if (session.dialect().has(Dialect.Trait.STALE_SIZES)) {
            List<Estimate> parts = estimates(session);
            // Any one partition may have been empty when it was analyzed, but only a heap's index can be read whole.
            safe = indexed
                    && rowsIn(parts) >= SURELY_LARGE
                    && (isAppendOptimized(session) ? lookupsBeatScan(parts, rows) : !table.partitioned());
        }
    }

    /** Whether this is an append-optimized table without an index, in which one would find so many rows sooner than a scan. */
    boolean lacksIndexFor(TargetSession session, long rows) throws SQLException {
        if (indexed || !isAppendOptimized(session)) {
            return false;
        }
        List<Estimate> parts = estimates(session);
        return rowsIn(parts) >= WORTH_AN_INDEX && lookupsBeatScan(parts, rows);
    }

    /** Each row is looked for in every partition. */
    private static boolean lookupsBeatScan(List<Estimate> parts, long rows) {
        return rowsIn(parts) >= rows * ROWS_PER_LOOKUP * parts.size();
    }

    private static long rowsIn(List<Estimate> parts) {
        return parts.stream().mapToLong(Estimate::rows).sum();
    }

    private boolean isAppendOptimized(TargetSession session) throws SQLException {
        if (appendOptimized == null) {
            appendOptimized = session.dialect().isAppendOptimized(session.connection(), table.name());
        }
        return appendOptimized;
    }

    /** First analyzes the table, or each partition, that has outgrown its estimate. */
    private List<Estimate> estimates(TargetSession session) throws SQLException {
        List<Estimate> parts = session.catalog().estimates(table.name());
        long usualPart = rowsIn(parts) / Math.max(1, parts.size());
        if (System.nanoTime() - nextSizeCheck < 0 && insertedSinceCheck < Math.max(SURELY_LARGE, usualPart)) {
            return parts;
        }
        nextSizeCheck = System.nanoTime() + SIZE_CHECK_INTERVAL.toNanos();
        insertedSinceCheck = 0;
        for (Estimate part : parts) {
            analyzeIfGrown(session, part);
        }
        return session.catalog().estimates(table.name());
    }

    /** That is if it has doubled since the last time, or may have refilled its pages. */
    private void analyzeIfGrown(TargetSession session, Estimate part) throws SQLException {
        long bytes = session.catalog().bytes(part.table());
        // The catalog counts only one copy of a replicated table, which would thus always seem to have grown.
        long known = bytesAtAnalyze.getOrDefault(part.table(), 0L);
        boolean doubled = bytes > 2 * Math.max(known, part.bytes());
        // Many partitions stay small for good, and those are analyzed only once they have grown.
        boolean refilled =
                part.rows() < SURELY_LARGE && bytes >= SURELY_SMALL_BYTES && (!table.partitioned() || bytes != known);
        if (doubled || refilled) {
            bytesAtAnalyze.put(part.table(), bytes);
            // Another writer may hold the lock until it commits, and may be waiting for this one.
            boolean canSkip = session.connection().getMetaData().getDatabaseMajorVersion() >= 12;
            session.execute("ANALYZE " + (canSkip ? "(SKIP_LOCKED) " : "") + Sql.quote(part.table()));
        }
    }
}
