package io.copysync.drain;

import static java.util.stream.Collectors.toMap;

import io.copysync.event.ForeignKey;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells which tables are drained before a copy. */
public final class Drains {
    private final Set<TableName> carriers = new HashSet<>();

    /** Takes one plan for each table of the survey, in its order. */
    public Drains(LiveSource source, LiveSource.Survey survey, List<TablePlan> plans) {
        if (source.logsCascades()) {
            return;
        }
        Map<TableName, List<ForeignKey>> keys =
                survey.tables().stream().collect(toMap(table -> table.table().name(), SourceTable::foreignKeys));
        Deque<TableName> children = new ArrayDeque<>();
        plans.stream()
                .filter(plan -> plan.target().keeping().keep().keepsPast())
                .forEach(plan -> children.add(plan.source().name()));
        while (!children.isEmpty()) {
            for (ForeignKey key : keys.getOrDefault(children.pop(), List.of())) {
                if (!keys.getOrDefault(key.parent(), List.of()).isEmpty() && carriers.add(key.parent())) {
                    children.add(key.parent());
                }
            }
        }
    }

    /**
     * Whether a table needs its unread changes. Besides one that keeps its past, that is a mirror through whose rows the target
     * follows cascades to such a table.
     */
    public boolean include(TablePlan plan, TableState.Shape stored) {
        Keeping keeping = plan.target().keeping();
        return keeping.keep().keepsPast()
                ? stored.keepsPast(keeping)
                : carriers.contains(plan.source().name());
    }
}
