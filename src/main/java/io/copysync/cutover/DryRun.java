package io.copysync.cutover;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.SchemaRehearsal;
import io.copysync.migrate.WantedObjects;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.StateTable;
import io.copysync.sync.status.SyncStatus;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells what a cutover would do now, and what would stop it. It tries the steps in a transaction that it rolls back. */
final class DryRun {
    private static final String TRYING = "Cannot try the cutover's steps in the target";
    private static final Set<Kind> AFTER_ROWS = EnumSet.of(Kind.FOREIGN_KEY, Kind.ROW_SECURITY, Kind.AT_CUTOVER);

    private final TargetSession session;
    private final Settings settings;
    private final ShapeRules rules;
    private final SourceDump dump;
    private final List<TablePlan> tables;
    private final Set<String> problems = new LinkedHashSet<>();
    private final List<String> left = new ArrayList<>();
    private final List<String> untried = new ArrayList<>();
    private final List<String> differences = new ArrayList<>();
    private @Nullable SchemaRehearsal schema;
    private @Nullable List<String> leftBehind;

    DryRun(TargetSession session, LiveSource.Survey catalog, SourceDump dump) {
        this.dump = dump;
        this.session = session;
        this.settings = session.settings();
        this.rules = new ShapeRules(settings);
        this.tables =
                rules.mapAll(catalog.tables().stream().map(SourceTable::table).toList(), session.catalog()::baseTypes);
        problems.addAll(catalog.pending().values());
    }

    /** @throws NeedsAttentionException if the cutover would be refused */
    void report(Cutover.Options options, List<String> wayBackProblems, StepLog log) {
        problems.addAll(wayBackProblems);
        problems.addAll(CutoverObstacles.missingRows(session));
        List<Finding> refusals = Stream.concat(
                        MigrationCheck.check(session, rules).stream(), MigrationCheck.forCutover(session).stream())
                .filter(Finding::blocking)
                .toList();
        refusals.forEach(refusal -> problems.add(refusal.toString()));
        boolean loading = CutoverObstacles.isLoading(session);
        if (loading) {
            untried.add("Any step, since the sync is still copying tables or building indexes.");
        }
        if (refusals.isEmpty()) {
            examine(!loading && MigrationCheck.isPostgres(session.dialect()));
        }
        CutoverLeftovers leftovers = new CutoverLeftovers(session);
        differences.addAll(leftovers.differences());
        left.addAll(leftovers.notes());
        SyncStatus status = SyncStatus.read(settings);
        try (OutsideTheLog outside = new OutsideTheLog(session)) {
            log.line("Nothing was changed. A cutover would:");
            log.line("1. %s, %sapply %s, and wait for the source to be quiet"
                    .formatted(
                            status.running() ? "Take over from the running sync" : "Start the sync",
                            loading ? "finish its copies and indexes, " : "",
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
            log.list("Not tried:", untried);
            log.list("Sessions in the source, which must have stopped writing by then:", outside.sessions());
            left.addAll(leftBehind == null ? outside.leftBehind(tables) : leftBehind);
            log.list("Left for you:", Cutover.leftForYou(settings, left));
        }
        if (!problems.isEmpty()) {
            throw new NeedsAttentionException("The cutover would be refused:\n" + String.join("\n\n", problems));
        }
    }

    /** The rehearsal has a session of its own, which is broken if it keeps others waiting. */
    private void examine(boolean rehearse) {
        try (TargetSession trial = session.target().session();
                WantedObjects wanted = MigrationCheck.isWanted(settings)
                        ? new WantedObjects(trial, rules, warning -> {}, dump)
                        : null) {
            if (wanted != null) {
                wanted.refresh(tables);
                differences.addAll(wanted.differences());
                left.addAll(wanted.leftOut());
            }
            if (rehearse) {
                rehearse(trial, wanted);
            }
        }
        SchemaRehearsal tried = schema;
        if (tried != null) {
            problems.addAll(tried.refusals());
            tried.untried().forEach(id -> untried.add(id + ", which depends on what the sync has yet to do"));
            SchemaVerification verification = new SchemaVerification(session, dump);
            verification.start();
            problems.addAll(verification.differences(tried::touches));
            left.addAll(verification.notes());
        }
    }

    private void rehearse(TargetSession trial, @Nullable WantedObjects wanted) {
        try (OutsideTheLog outside = new OutsideTheLog(trial)) {
            trial.locks()
                    .givingWay(new TableName(StateTable.SCHEMA, trial.state().syncName()), () -> {
                        trial.execute("SET LOCAL lock_timeout = '2s'");
                        schema = wanted == null ? null : new SchemaRehearsal(trial, wanted);
                        take(kind -> !AFTER_ROWS.contains(kind));
                        outside.rehearseRows();
                        take(kind -> kind != Kind.ROW_SECURITY && kind != Kind.AT_CUTOVER);
                        outside.rehearseCountersAndViews(tables);
                        take(kind -> true);
                        leftBehind = outside.leftBehind(tables);
                    });
        } catch (SQLException e) {
            stopped(SqlErrors.explain(TRYING, e));
        } catch (CopySyncException e) {
            stopped(e);
        } finally {
            trial.rollback();
        }
    }

    private void take(Predicate<Kind> kinds) throws SQLException {
        if (schema != null) {
            schema.take(kinds);
        }
    }

    private void stopped(CopySyncException cause) {
        if (schema != null) {
            problems.addAll(schema.refusals());
            schema = null;
        }
        problems.add(
                cause instanceof TransientException
                        ? "The steps were not tried to their end: " + cause.getMessage()
                                + "\nThe trial gives way to the target's other sessions. Repeat it while the sync and the readers pause."
                        : String.valueOf(cause.getMessage()));
    }
}
