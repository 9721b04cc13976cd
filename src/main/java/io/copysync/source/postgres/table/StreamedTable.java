package io.copysync.source.postgres.table;

import io.copysync.event.Change;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.postgres.catalog.CatalogTable;
import io.copysync.source.postgres.catalog.CatalogWatch;
import io.copysync.source.postgres.catalog.Comparison;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A table that the stream keeps equal to the source. Any doubt about its rows ends the stream and asks for a copy. */
final class StreamedTable extends FollowedTable {
    private final Comparison known;

    private final Map<Long, CatalogTable.Partition> partitions = new HashMap<>();
    private final Set<Long> announcedPartitions = new HashSet<>();

    /** The last announcement for which the catalog was checked. */
    private @Nullable Relation checked;

    private @Nullable UnsurveyedRowCheck unsurveyed;

    StreamedTable(Comparison known, long position) {
        super(known.table().partitioned(), position);
        this.known = known;
        known.table().partitions().forEach(each -> partitions.put(each.oid(), each));
    }

    @Override
    boolean isSettledAt(long commit) {
        return super.isSettledAt(commit) && commit >= known.fingerprint().changedAt();
    }

    @Override
    @Nullable
    Route route(long commit) {
        if (unsurveyed != null && commit >= known.fingerprint().changedAt()) {
            unsurveyed = null;
        }
        return route;
    }

    @Override
    @Nullable
    Ending resolve(CatalogWatch watch, long commit, int transaction, boolean binary) {
        CatalogTable.Partition surveyed = partition == null ? null : partitions.get(partition.oid());
        // The log announces each partition before its first change, which is no sign of a schema change.
        boolean routine = surveyed != null
                && announcedPartitions.add(surveyed.oid())
                && announced != null
                && announced.equals(checked);
        if (!routine && !watch.fitsAt(known.table().oid(), commit, transaction)) {
            return new Ending.SchemaChanged();
        }
        checked = announced;
        if (partition != null && surveyed == null) {
            return cannotApply("the log has rows of a partition that is gone");
        }
        if (surveyed != null && surveyed.mayBeCreatedBy(transaction)) {
            return cannotApply(
                    "a partition was written to in the transaction that created it, where TRUNCATE is not logged");
        }
        route = announced == null ? null : Route.of(known, announced, partition, commit, binary);
        partition = null;
        unsurveyed = commit < known.fingerprint().changedAt() ? new UnsurveyedRowCheck(known) : null;
        return route == null ? cannotApply("the log has rows of an earlier shape or key") : null;
    }

    @Override
    @Nullable
    Ending pass(Change change, Intake intake) {
        Optional<String> doubted = unsurveyed == null ? Optional.empty() : unsurveyed.column(change);
        if (doubted.isPresent()) {
            return cannotApply("the log has a value of " + doubted.get() + " from before a schema change");
        }
        intake.change(change);
        return null;
    }

    @Override
    Ending cannotApply(String reason) {
        return new Ending.CopyAgain(known.table().id(), reason);
    }
}
