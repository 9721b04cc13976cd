package io.copysync.sync.survey;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.shape.TablePlan;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the synced tables that have lost values through someone else's DDL in the target. That must be done before any table is
 * fitted, which removes the traces, also for the other origins that share it.
 */
final class TargetLosses {
    static final String MISSING = "it was missing in the target";

    private final TargetSession session;
    private final Footprints footprints;
    private final Map<TableShare, TablePlan> plans = new HashMap<>();

    TargetLosses(TargetSession session, Footprints footprints, List<TablePlan> plans) {
        this.session = session;
        this.footprints = footprints;
        plans.forEach(plan -> this.plans.put(plan.target().share(), plan));
    }

    /** Returns the states of those that have, as needing a copy. */
    List<TableState> among(Collection<TableState> tables) throws SQLException {
        List<TableState> lost = new ArrayList<>();
        for (TableState table : tables) {
            if (table.flows()) {
                reason(table).ifPresent(why -> lost.add(table.needsDrainAndCopy(why)));
            }
        }
        return lost;
    }

    /** A name that is no longer wanted may be missing because the sync has begun to rename it, or because it was pruned. */
    private Optional<String> reason(TableState table) throws SQLException {
        TableName name = table.target().table();
        TablePlan plan = plans.get(table.target());
        TargetTable found = (plan == null ? Footprints.existing(session, name) : session.table(name)).orElse(null);
        if (found == null) {
            return plan == null ? Optional.empty() : Optional.of(MISSING);
        }
        List<String> written = table.columns().all();
        Optional<String> replaced = footprints.replacement(
                found, written, plan == null ? List.of() : plan.target().columns());
        if (replaced.isPresent() || plan == null) {
            return replaced;
        }
        return plan.target().columnNames().stream()
                .filter(column ->
                        written.contains(column) && !found.attributes().containsKey(column))
                .findFirst()
                .map(column -> "the target lacks the values of " + column);
    }
}
