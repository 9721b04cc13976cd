package io.copysync.cutover;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.WantedObjects;
import io.copysync.pipeline.Quantities;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.sync.status.SyncStatus;
import io.copysync.target.TargetSession;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

/** Tells what a cutover would do now, and what would stop it. It changes nothing. */
final class DryRun {
    private DryRun() {}

    /** @throws NeedsAttentionException if the cutover would be refused */
    static void report(
            TargetSession session,
            LiveSource.Survey catalog,
            Cutover.Options options,
            List<String> wayBackProblems,
            StepLog log) {
        Settings settings = session.settings();
        ShapeRules rules = new ShapeRules(settings);
        List<String> problems = new ArrayList<>(wayBackProblems);
        problems.addAll(catalog.pending().values());
        List<TablePlan> tables =
                rules.mapAll(catalog.tables().stream().map(SourceTable::table).toList(), session.catalog()::baseTypes);
        List<String> left = new ArrayList<>();
        problems.addAll(CutoverObstacles.missingRows(session));
        List<Finding> findings = MigrationCheck.check(session, rules);
        findings.stream().filter(Finding::blocking).map(Finding::toString).forEach(problems::add);
        List<String> differences = List.of();
        if (MigrationCheck.isWanted(settings) && findings.stream().noneMatch(Finding::blocking)) {
            try (WantedObjects wanted = new WantedObjects(session, rules, warning -> {})) {
                wanted.refresh(tables);
                differences = wanted.differences();
                left.addAll(wanted.leftOut());
            }
        }
        SyncStatus status = SyncStatus.read(settings);
        try (OutsideTheLog outside = new OutsideTheLog(session)) {
            log.line("Nothing was changed. A cutover would:");
            log.line("1. %s, %sapply %s, and wait for the source to be quiet"
                    .formatted(
                            status.running() ? "Take over from the running sync" : "Start the sync",
                            CutoverObstacles.isLoading(session) ? "finish its copies and indexes, " : "",
                            status.backlog().lagBytes().stream()
                                    .mapToObj(bytes -> Quantities.bytes(bytes) + " of log")
                                    .findAny()
                                    .orElse("the rest of the log")));
            log.line("2. Carry " + outside.summary(tables) + ", and settle "
                    + Quantities.count(differences.size(), "difference") + " in the schema");
            log.line("3. "
                    + (options.skipVerify()
                            ? "Compare no rows"
                            : "Compare the rows of " + Quantities.count(tables.size(), "table")));
            log.line("4. End the sync for good" + (options.fallBack() ? ", and prepare the way back" : ""));
            log.list("Differences in the schema:", differences);
            log.list("Sessions in the source, which must have stopped writing by then:", outside.sessions(false));
            left.addAll(outside.leftBehind(tables));
            log.list("Left for you:", Cutover.leftForYou(settings, left));
        }
        if (!problems.isEmpty()) {
            throw new NeedsAttentionException(
                    "The cutover would be refused:\n" + String.join("\n\n", new LinkedHashSet<>(problems)));
        }
    }
}
