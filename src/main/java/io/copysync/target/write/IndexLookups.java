package io.copysync.target.write;

import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.time.Duration;

/**
 * Decides whether joins to one table may be forced to use its index. If the planner believes that the table is nearly
 * empty, it then reads the whole stage once per row of the table, which takes hours if the table has grown since.
 */
final class IndexLookups {
    private static final long SURELY_LARGE = 10_000;
    private static final Duration ANALYZE_INTERVAL = Duration.ofSeconds(30);

    private final TargetTable table;
    private final boolean indexed;
    private boolean safe;
    private long nextAnalyze = System.nanoTime();

    IndexLookups(TargetTable table, boolean indexed) {
        this.table = table;
        this.indexed = indexed;
        this.safe = indexed;
    }

    boolean safe() {
        return safe;
    }

    /** Reads the planner's estimate of the table's size, and analyzes the table from time to time while that is small. */
    void review(TargetSession session) throws SQLException {
        if (!indexed || !session.dialect().has(Dialect.Trait.STALE_SIZES)) {
            return;
        }
        // Any one partition may have been empty when it was last analyzed.
        safe = !table.partitioned() && seemsLarge(session);
        if (!safe && !table.partitioned() && System.nanoTime() - nextAnalyze >= 0) {
            nextAnalyze = System.nanoTime() + ANALYZE_INTERVAL.toNanos();
            // Another writer may hold the lock until it commits, and may be waiting for this one.
            boolean canSkip = session.connection().getMetaData().getDatabaseMajorVersion() >= 12;
            session.execute("ANALYZE " + (canSkip ? "(SKIP_LOCKED) " : "") + Sql.quote(table.name()));
            safe = seemsLarge(session);
        }
    }

    private boolean seemsLarge(TargetSession session) throws SQLException {
        return session.catalog().seemsToHave(table.name(), SURELY_LARGE);
    }
}
