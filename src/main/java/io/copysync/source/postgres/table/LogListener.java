package io.copysync.source.postgres.table;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.catalog.CatalogWatch;
import io.copysync.source.postgres.slot.Lsn;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Takes what a {@code LogReader} reads, on the stream's thread. It skips what a table's copy holds already, passes the
 * rest to the intake, and decides when the stream ends.
 */
public final class LogListener {
    private static final long IDLE_COMMIT_NANOS = Duration.ofSeconds(1).toNanos();

    private final Map<Long, FollowedTable> tables;

    /** The table that each partition belongs to, by the partition's OID. */
    private final Map<Long, FollowedTable> roots;

    private final CatalogWatch watch;
    private final Intake intake;
    private final boolean binary;
    private final boolean watchesCatalog;
    private final boolean takesEarly;
    private final long goal;
    private final long checkNanos;
    private @Nullable FollowedTable justAnnounced;
    private @Nullable FollowedTable routed;
    private @Nullable Ending ending;
    private boolean inTransaction;
    private long commit;
    private int transaction;
    private long reached;
    private long reachedAt = System.nanoTime();
    private long checkedAt = System.nanoTime();

    /** Takes the tables that the plan has positions for, and those of them that each partition belongs to, by OID. */
    LogListener(
            Map<Long, FollowedTable> tables,
            Map<Long, FollowedTable> roots,
            CatalogWatch watch,
            StreamPlan plan,
            boolean binary,
            Duration checkInterval,
            Intake intake) {
        this.tables = tables;
        this.roots = roots;
        this.watch = watch;
        this.intake = intake;
        this.binary = binary;
        this.watchesCatalog = plan.watchesCatalog();
        this.takesEarly = plan.early() && plan.drains().isEmpty();
        this.goal = plan.goal() == null ? Long.MAX_VALUE : Lsn.parse(plan.goal());
        this.checkNanos = checkInterval.toNanos();
        this.reached = Lsn.parse(plan.from());
    }

    /** Whether to ask for values in binary form. */
    public boolean binary() {
        return binary;
    }

    /** The position up to which every commit has been passed on. */
    public long reached() {
        return reached;
    }

    public boolean inTransaction() {
        return inTransaction;
    }

    /** Whether a change to this relation could matter, in any transaction. */
    public boolean follows(long oid) {
        return tables.containsKey(oid) || roots.containsKey(oid);
    }

    public void whileBlocked(Runnable keepAlive) {
        intake.whileBlocked(keepAlive);
    }

    /** Starts a transaction, whose commit record starts at this position. */
    public void begin(long commitLsn, long epochMillis, int transactionId) {
        inTransaction = true;
        commit = commitLsn;
        transaction = transactionId;
        intake.committedAt(epochMillis);
    }

    /** Whether the next transaction may start with {@link #beginEarly}. */
    public boolean takesEarly() {
        return takesEarly && tables.values().stream().allMatch(table -> table.isSettledAt(reached));
    }

    /**
     * Starts a transaction that has committed, though its commit is yet to be read. Either {@link #begin} follows its changes,
     * with the same id, or {@link #overtaken} does.
     */
    public void beginEarly(int transactionId) {
        begin(Long.MAX_VALUE, 0, transactionId);
    }

    /** Ends the stream, since the transaction that was begun early cannot be the next to end. */
    public void overtaken() {
        if (ending == null) {
            ending = new Ending.Overtaken();
        }
    }

    /** Takes a relation's shape. A partition is announced right after its root, and may be a followed table by now. */
    public void announce(Relation relation) {
        FollowedTable table = tables.get(relation.oid());
        if (justAnnounced != null && justAnnounced.partitioned) {
            justAnnounced.announcePartition(relation);
        }
        if (table != null) {
            table.announce(relation);
        }
        justAnnounced = table;
    }

    /**
     * How to read a change to a relation in this transaction; null to skip it. A relation that is not followed is either
     * left out, or is copied from a later snapshot.
     */
    public @Nullable Route route(long oid) {
        justAnnounced = null;
        if (ending != null) {
            return null;
        }
        FollowedTable table = tables.get(oid);
        if (table == null) {
            FollowedTable root = roots.get(oid);
            if (root != null && !isApplied(root)) {
                ending = root.cannotApply("the log has rows of a partition under that partition's own name");
            }
            return null;
        }
        if (isApplied(table)) {
            table.skip();
            return null;
        }
        if (table.route(commit) == null) {
            ending = table.resolve(watch, commit, transaction, binary);
        }
        routed = table;
        return ending == null ? table.route(commit) : null;
    }

    /** Takes the change that the last route has read. */
    public void change(Change change) {
        ending = requireNonNull(routed).pass(change, intake);
    }

    /** Ends a transaction, whose commit record ends at this position. */
    public void commit(long endLsn) {
        if (ending == null) {
            inTransaction = false;
            if (endLsn > reached) {
                reach(endLsn);
            }
        }
    }

    /** Tells that every commit before this position has been passed on. */
    public void idle(long lsn) {
        boolean due = lsn >= goal || System.nanoTime() - reachedAt > IDLE_COMMIT_NANOS;
        if (!inTransaction && ending == null && lsn > reached && due) {
            reach(lsn);
        }
    }

    /** Why the stream must end, or null. The reader asks after every message, and regularly while none arrives. */
    public @Nullable Ending ending() {
        if (ending != null) {
            return ending;
        }
        if (intake.stopping()) {
            ending = new Ending.Stopped();
        } else if (!inTransaction && (reached >= goal || System.nanoTime() - checkedAt > checkNanos)) {
            boolean changed = watchesCatalog && !watch.allFit();
            ending = changed ? new Ending.SchemaChanged() : reached >= goal ? new Ending.CaughtUp() : null;
            checkedAt = System.nanoTime();
        }
        return ending;
    }

    private void reach(long lsn) {
        reached = lsn;
        reachedAt = System.nanoTime();
        intake.commit(new Position(LiveSource.STREAM, Lsn.format(lsn)));
    }

    private boolean isApplied(FollowedTable table) {
        return commit < reached || table.hasCommit(commit);
    }
}
