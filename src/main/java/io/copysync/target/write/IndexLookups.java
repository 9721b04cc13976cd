package io.copysync.target.write;

import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetCatalog;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.time.Duration;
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
    private long bytesAtAnalyze;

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
            // Any one partition may have been empty when it was last analyzed.
            long size = table.partitioned() ? 0 : estimatedRows(session);
            safe = indexed && size >= SURELY_LARGE && (size >= rows * ROWS_PER_LOOKUP || !isAppendOptimized(session));
        }
    }

    /** Whether this is an append-optimized table without an index, in which one would find so many rows sooner than a scan. */
    boolean lacksIndexFor(TargetSession session, long rows) throws SQLException {
        return !indexed
                && !table.partitioned()
                && isAppendOptimized(session)
                && estimatedRows(session) >= Math.max(WORTH_AN_INDEX, rows * ROWS_PER_LOOKUP);
    }

    private boolean isAppendOptimized(TargetSession session) throws SQLException {
        if (appendOptimized == null) {
            appendOptimized = session.dialect().isAppendOptimized(session.connection(), table.name());
        }
        return appendOptimized;
    }

    /** Analyzes the table first if it has doubled since the last time, or may have refilled its pages. */
    private long estimatedRows(TargetSession session) throws SQLException {
        TargetCatalog catalog = session.catalog();
        long estimate = catalog.estimatedRows(table.name());
        if (System.nanoTime() - nextSizeCheck < 0 && insertedSinceCheck < Math.max(SURELY_LARGE, estimate)) {
            return estimate;
        }
        nextSizeCheck = System.nanoTime() + SIZE_CHECK_INTERVAL.toNanos();
        insertedSinceCheck = 0;
        long bytes = catalog.bytes(table.name());
        // The catalog counts only one copy of a replicated table, which would thus always seem to have grown.
        boolean doubled = bytes > 2 * Math.max(bytesAtAnalyze, catalog.analyzedBytes(table.name()));
        if (!doubled && (estimate >= SURELY_LARGE || bytes < SURELY_SMALL_BYTES)) {
            return estimate;
        }
        bytesAtAnalyze = bytes;
        // Another writer may hold the lock until it commits, and may be waiting for this one.
        boolean canSkip = session.connection().getMetaData().getDatabaseMajorVersion() >= 12;
        session.execute("ANALYZE " + (canSkip ? "(SKIP_LOCKED) " : "") + Sql.quote(table.name()));
        return catalog.estimatedRows(table.name());
    }
}
