package io.copysync.cutover;

import io.copysync.cleanup.Leftover;
import io.copysync.cleanup.Leftovers;
import io.copysync.cleanup.Pruning;
import io.copysync.config.MigrationKeys;
import io.copysync.migrate.MigrationCheck;
import io.copysync.pipeline.Quantities;
import io.copysync.shape.ShapeRules;
import io.copysync.target.TargetSession;
import java.util.ArrayList;
import java.util.List;

/**
 * The sync's {@link Leftovers} at a cutover. A translated schema loses the tables and columns that the source has dropped, and all
 * others are named, since their values are stale. Where the schema comes from a dump, its comparison does both.
 */
final class CutoverLeftovers {
    private final TargetSession session;
    private final List<Leftover> dropped;
    private final List<Leftover> staying;

    CutoverLeftovers(TargetSession session) {
        ShapeRules rules = new ShapeRules(session.settings());
        boolean whole = session.settings().get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL;
        List<Leftover> all = MigrationCheck.isDump(session.settings()) ? List.of() : Leftovers.find(session, rules);
        this.session = session;
        this.dropped = whole ? Leftovers.droppedAmong(session, rules, all) : List.of();
        this.staying = new ArrayList<>(all);
        staying.removeAll(dropped);
    }

    /** What {@link #removeDropped} would remove, for a report. */
    List<String> differences() {
        return dropped.stream()
                .map(leftover -> leftover.name() + " is gone from the source")
                .toList();
    }

    /** One that is in use stays, and is no reason to keep the application down. */
    void removeDropped(StepLog log) {
        List<Leftover> removed = new ArrayList<>();
        Pruning.remove(
                session, dropped, outcome -> (outcome.problem() == null ? removed : staying).add(outcome.leftover()));
        if (!removed.isEmpty()) {
            log.done("Removed what the source has dropped: " + names(removed));
        }
    }

    List<String> notes() {
        return staying.isEmpty()
                ? List.of()
                : List.of("The target has stale values in "
                        + names(staying)
                        + ", which the sync no longer fed. Remove them with copysync prune.");
    }

    private static String names(List<Leftover> leftovers) {
        return Quantities.names(leftovers.stream().map(Leftover::name).toList());
    }
}
