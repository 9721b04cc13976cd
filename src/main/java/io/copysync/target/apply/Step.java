package io.copysync.target.apply;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Fold;
import io.copysync.merge.Folded;
import io.copysync.state.StateSession;
import io.copysync.target.cascade.TargetCascade;
import io.copysync.target.retention.StampedChanges;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step of a batch. Its tables and columns have the target's names. The source's thread makes it, and does not touch it once a writer's thread has it. */
public sealed interface Step {
    /** A run of row changes, within which no table changes its shape. */
    final class Piece implements Step {
        private final List<Change> changes;
        private @Nullable List<Folded> folded;
        private List<StampedChanges> stamped = List.of();

        public Piece(List<Change> changes) {
            this.changes = changes;
        }

        public List<Change> changes() {
            return changes;
        }

        /** The result is kept, so that the source's thread can fold this piece while an earlier batch is written. */
        public List<Folded> folded(ApplyMode mode) {
            if (folded == null) {
                List<Change> withTimes = new ArrayList<>();
                folded = Fold.of(changes, mode, withTimes::add);
                stamped = StampedChanges.byTable(withTimes);
            }
            return folded;
        }

        /** The changes to the tables whose rows carry times, which {@link #folded} leaves out. */
        List<StampedChanges> stamped(ApplyMode mode) {
            folded(mode);
            return stamped;
        }
    }

    /** Creates or alters a table to fit a shape. Per-table settings are looked up under the {@code source} name. */
    record Define(Table table, TableName source) implements Step {}

    record RenameTable(TableName from, TableName to) implements Step {}

    record RenameColumn(TableName table, String from, String to) implements Step {}

    /** Stores something in the sync's state, in the transaction of the changes around it. */
    record Store(StateSession.Action action) implements Step {}

    /** Deletes along one foreign key, which may be carried out together, or a single update. */
    record Cascading(List<TargetCascade> cascades) implements Step {}

    /** A TRUNCATE of a table that keeps more than a mirror, with the time and the number of its transaction. */
    record Empty(Table table, Instant time, long transaction) implements Step {}
}
