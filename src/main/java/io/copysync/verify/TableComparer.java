package io.copysync.verify;

import io.copysync.config.Settings;
import io.copysync.config.ValueKeys;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import java.util.Optional;

/** Finds each source table's counterpart in the target, and compares the two in one pair of snapshots. */
final class TableComparer {
    private final Settings settings;
    private final ShapeRules rules;
    private final SnapshotPair snapshots;
    private final TargetSession session;

    TableComparer(Settings settings, SnapshotPair snapshots, TargetSession session) {
        this.settings = settings;
        this.rules = new ShapeRules(settings);
        this.snapshots = snapshots;
        this.session = session;
    }

    /** See {@link TableComparison#compare}. */
    Verdict compare(SourceTable source) {
        TableName name = source.table().name();
        TablePlan plan = rules.map(source.table(), session.catalog()::baseTypes);
        Table table = plan.target();
        Optional<TargetTable> found =
                session.call("Cannot read " + table.name() + " in the target", () -> session.table(table.name()));
        Optional<String> lacking = found.isEmpty()
                ? Optional.of("the table " + table.name())
                : table.columnNames().stream()
                        .filter(column -> !found.get().attributes().containsKey(column))
                        .findFirst()
                        .map(column -> "the column " + column + " of " + table.name());
        if (lacking.isPresent()) {
            return Verdict.notCompared(
                    name,
                    "The target lacks " + lacking.get()
                            + ". Give verify the sync's settings, or let the sync catch up.");
        }
        TableComparison.Tolerance tolerance = new TableComparison.Tolerance(
                keepsOwnRows(name), settings.get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND);
        return new TableComparison(snapshots, session, source, plan, found.orElseThrow(), tolerance).compare();
    }

    private boolean keepsOwnRows(TableName source) {
        TableState known = snapshots.tracked().get(rules.share(source));
        return known != null
                && (known.ownRows() == TableState.OwnRows.KEPT || known.ownRows() == TableState.OwnRows.KEEP);
    }
}
