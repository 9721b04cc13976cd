package io.copysync.cutover;

import static java.util.stream.Collectors.toMap;

import io.copysync.SettingsException;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ValueType;
import io.copysync.event.TableName;
import io.copysync.ledger.SurveyScreen;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.ObjectLedger;
import io.copysync.pipeline.Quantities;
import io.copysync.shape.AppliedRules;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Finds what forbids a cutover, from what the sync has stored. */
final class CutoverObstacles {
    private CutoverObstacles() {}

    /** Refuses settings that are not the sync's, with which the cutover would leave things out or let hidden ones through. */
    static void refuseOtherSettings(TargetSession session, LiveSource.Survey catalog) {
        String given = ValueType.word(session.settings().get(MigrationKeys.OBJECTS));
        Optional<String> stored = session.call(TableStateStore.READING, new ObjectLedger(session)::summary)
                .map(ObjectLedger.Summary::mode);
        if (stored.equals(Optional.of("all")) && !given.equals("all")) {
            throw new SettingsException(
                    "This sync has run with target.objects=all.\nGive cutover the sync's settings:  --set target.objects=all");
        }
        SurveyScreen.requireRules(session, session.settings());
        List<TableName> others = session.call(TableStateStore.READING, () -> shapedOtherwise(session, catalog));
        if (!others.isEmpty()) {
            throw new SettingsException(
                    "These settings select or shape tables otherwise than the sync has: " + Quantities.names(others)
                            + ".\nGive cutover the sync's settings. If the change is meant, let copysync run with it first.");
        }
    }

    private static List<TableName> shapedOtherwise(TargetSession session, LiveSource.Survey catalog)
            throws SQLException {
        ShapeRules rules = new ShapeRules(session.settings());
        TableStateStore store = new TableStateStore(session);
        Map<String, SourceTable> byId = catalog.tables().stream().collect(toMap(SourceTable::id, table -> table));
        List<TableName> others = new ArrayList<>();
        for (TableState state : store.tables().values()) {
            SourceTable table = byId.get(state.id());
            if (state.isHeld()
                    && (!rules.wouldInclude(state.source())
                            || !rules.share(state.source()).equals(state.target())
                            || (table != null
                                    && !hasSameRules(
                                            state.columns(),
                                            rules.map(table.table(), session.catalog()::baseTypes))))) {
                others.add(state.source());
            }
        }
        return others;
    }

    /** Looks only at the columns that both know, since the source may have added or dropped some meanwhile. */
    private static boolean hasSameRules(TableState.Shape stored, TablePlan plan) {
        AppliedRules before = Objects.requireNonNullElse(stored.rules(), AppliedRules.NONE);
        List<String> columns = plan.target().columnNames();
        return before.conditions().equals(plan.rules().conditions())
                && Collections.disjoint(stored.excluded(), columns)
                && Collections.disjoint(stored.all(), plan.excluded())
                && Collections.disjoint(stored.all(), renamedOnlyIn(plan.rules(), before))
                && Collections.disjoint(columns, renamedOnlyIn(before, plan.rules()))
                && stored.all().stream()
                        .filter(columns::contains)
                        .allMatch(column -> before.convertsAlike(column, plan.rules()));
    }

    private static List<String> renamedOnlyIn(AppliedRules these, AppliedRules others) {
        return these.origins().entrySet().stream()
                .filter(rename -> !others.origins().entrySet().contains(rename))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Rows that the target does not have, each with the fix. */
    static List<String> missingRows(TargetSession session) {
        List<String> problems = new ArrayList<>();
        new DeadLetters(session)
                .counts()
                .forEach((table, count) -> problems.add(table + " has " + Quantities.count(count, "dead letter")
                        + ", so it lacks changes.\nSee them:  copysync dead-letters list"));
        for (TableState table : session.call(TableStateStore.READING, new TableStateStore(session)::tables)
                .values()) {
            if (table.isPending()) {
                problems.add(table.phase().detail());
            }
        }
        return problems;
    }

    /** Whether a copy or the first build of indexes is unfinished. Taking over a running sync would waste its work on them. */
    static boolean isLoading(TargetSession session) {
        return session.call(
                TableStateStore.READING,
                () -> !new TableStateStore(session).isSettled()
                        || (MigrationCheck.isWanted(session.settings())
                                && new ObjectLedger(session)
                                        .summary()
                                        .filter(summary -> !summary.built())
                                        .isPresent()));
    }
}
