package io.copysync.verify;

import static java.util.stream.Collectors.toSet;

import io.copysync.config.Settings;
import io.copysync.config.ValueKeys;
import io.copysync.event.TableName;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import java.util.ArrayList;
import java.util.List;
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

    /** Returns the verdicts of the tables that {@link JointComparison} proves equal. The others need a {@link #compare}. */
    List<Verdict> proveSmallOnesEqual(List<SourceTable> sources) {
        if (!session.dialect().name().equals("postgresql")) {
            return List.of();
        }
        List<TableComparison> tables = new ArrayList<>();
        session.run(
                "Cannot read the tables in the target",
                () -> session.catalog()
                        .withPrefetched(
                                sources.stream()
                                        .map(source -> rules.name(source.table().name()))
                                        .collect(toSet()),
                                () -> {
                                    for (SourceTable source : sources) {
                                        TablePlan plan = rules.map(source.table(), session.catalog()::baseTypes);
                                        session.table(plan.target().name())
                                                .filter(found -> lackingColumn(plan, found)
                                                        .isEmpty())
                                                .ifPresent(found -> tables.add(comparison(source, plan, found)));
                                    }
                                }));
        return new JointComparison(snapshots).proveEqual(tables);
    }

    /** See {@link TableComparison#compare}. */
    Verdict compare(SourceTable source) {
        TablePlan plan = rules.map(source.table(), session.catalog()::baseTypes);
        TableName table = plan.target().name();
        Optional<TargetTable> found =
                session.call("Cannot read " + table + " in the target", () -> session.table(table));
        Optional<String> lacking = found.isEmpty()
                ? Optional.of("the table " + table)
                : lackingColumn(plan, found.get()).map(column -> "the column " + column + " of " + table);
        if (lacking.isPresent()) {
            return Verdict.notCompared(
                    source.table().name(),
                    "The target lacks " + lacking.get()
                            + ". Give verify the sync's settings, or let the sync catch up.");
        }
        return comparison(source, plan, found.orElseThrow()).compare();
    }

    private static Optional<String> lackingColumn(TablePlan plan, TargetTable found) {
        return plan.target().columnNames().stream()
                .filter(column -> !found.attributes().containsKey(column))
                .findFirst();
    }

    private TableComparison comparison(SourceTable source, TablePlan plan, TargetTable found) {
        TableComparison.Tolerance tolerance = new TableComparison.Tolerance(
                keepsOwnRows(source.table().name()), settings.get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND);
        return new TableComparison(snapshots, session, source, plan, found, tolerance);
    }

    private boolean keepsOwnRows(TableName source) {
        TableState known = snapshots.tracked().get(rules.share(source));
        return known != null
                && (known.ownRows() == TableState.OwnRows.KEPT || known.ownRows() == TableState.OwnRows.KEEP);
    }
}
