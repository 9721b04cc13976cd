package io.copysync.source.postgres.table;

import io.copysync.event.Change;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.postgres.catalog.CatalogWatch;
import org.jspecify.annotations.Nullable;

/** A table whose changes a stream reads, with what the log last announced about it. */
abstract sealed class FollowedTable permits StreamedTable, DrainedTable {
    final boolean partitioned;
    private final long position;

    @Nullable
    Relation announced;

    /** The partition that was announced with the table, until the change that follows has been read. */
    @Nullable
    Relation partition;

    @Nullable
    Route route;

    /** Follows the commits from this position on. */
    FollowedTable(boolean partitioned, long position) {
        this.partitioned = partitioned;
        this.position = position;
    }

    /** Whether the table's copy holds this commit already. */
    boolean hasCommit(long commit) {
        return commit < position;
    }

    /** Whether all commits from this one on are read alike, so that a transaction's position need not be known. */
    boolean isSettledAt(long commit) {
        return !hasCommit(commit);
    }

    void announce(Relation relation) {
        announced = relation;
        partition = null;
        route = null;
    }

    void announcePartition(Relation relation) {
        partition = relation;
    }

    /** Tells that the change which followed an announcement is skipped. */
    void skip() {
        partition = null;
    }

    /** How to read the table's changes in this commit. It is null before {@link #resolve}, and after it for rows to skip. */
    @Nullable
    Route route(long commit) {
        return route;
    }

    /** Matches the last announcement to the table. Returns why the stream must end, or null. */
    abstract @Nullable Ending resolve(CatalogWatch watch, long commit, int transaction, boolean binary);

    /** Passes on a change that the route has read. Returns why the stream must end instead, or null. */
    abstract @Nullable Ending pass(Change change, Intake intake);

    /** Deals with changes that cannot be applied for certain. Returns why the stream must end, or null. */
    abstract @Nullable Ending cannotApply(String why);
}
