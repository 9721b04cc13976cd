package io.copysync.migrate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ValueType;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.hook.RunHook;
import io.copysync.hook.RunHook.Tables;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.snapshot.AfterLoad;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.ColumnConflict;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the target's objects in line with the source's, for one run of a sync. The sync calls {@link #prepare} before it
 * writes rows, and {@link #build} once the stream has passed the position at which it prepared. Each call compares afresh,
 * so it goes on from wherever a crash left the target.
 */
public final class SchemaFollower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaFollower.class);
    private static final String DOING = "Cannot compare the target's schema with the source's";
    static final int MOST_PASSES = 10;

    private final TargetSession session;
    private final WantedObjects wanted;
    private final ParallelBuilds builds;
    private final StepScheduler scheduler;
    private final BuiltObstacles obstacles;
    private final BooleanSupplier stopping;
    private final boolean subjectToPolicies;

    /** Why the target has refused a step since the source's schema last changed, by the step's id. */
    private final Map<String, String> refused = new HashMap<>();

    /** The fixes of columns that have been run since then. One that is asked for again has not helped. */
    private final Set<String> triedFixes = new HashSet<>();

    private Tables tables = new Tables(List.of(), Map.of(), Set.of(), Map.of(), Set.of(), () -> true);
    private boolean built;
    private boolean redescribed;
    private int outdatedSurveys;
    private boolean partitionRefused;
    private boolean partitionsRetried;
    private volatile @Nullable SchemaDiff latest;

    /** The target must have the sync's state. */
    SchemaFollower(RunHook.Scope scope, SourceDump dump) {
        this.session = scope.session();
        this.stopping = scope.stopping();
        this.subjectToPolicies = session.call(
                DOING,
                () -> Sql.exists(
                        session.connection(),
                        "SELECT 1 FROM pg_roles r WHERE rolname = current_user AND NOT rolsuper AND row_to_json(r) ->> 'rolbypassrls' = 'false'"));
        this.built = session.call(DOING, new ObjectLedger(session)::summary)
                .filter(summary -> summary.built() && summary.mode().equals(mode()))
                .isPresent();
        this.wanted = new WantedObjects(
                session, scope.rules(), finding -> scope.warn().accept(WantedObjects.brief(finding)), dump);
        try {
            this.builds = new ParallelBuilds(session.settings(), scope.resources());
        } catch (RuntimeException e) {
            wanted.close();
            throw e;
        }
        this.scheduler = new StepScheduler(session, builds, stopping);
        this.obstacles = new BuiltObstacles(session, this::compare);
    }

    /** Whether the source's schema has changed since {@link #prepare}. It looks once per {@code source.schema-interval}. */
    boolean isOutdated() {
        try {
            return wanted.isOutdated();
        } catch (CopySyncException e) {
            // The next preparation meets this failure too, and reports it.
            return true;
        }
    }

    /** Drops the triggers that a cutover which did not end has built, if they fire. The sync would else stop for them. */
    void dropFiringTriggers() {
        if (session.firing()
                && session.call(DOING, new ObjectLedger(session)::entries).values().stream()
                        .anyMatch(entry -> entry.kind() == Kind.TRIGGER && !entry.adopted())) {
            obstacles.undoCutover(session.call(DOING, wanted::compare), readiness());
        }
    }

    /**
     * Keeps the ledger from losing track of types that are about to be renamed. The objects whose ids name one, such as
     * functions that take it, are dropped. Those that the source still has are built again.
     */
    void expectTypeRenames(Map<String, String> newNames, Tables surveyed) {
        refresh(surveyed);
        settle(
                compare(),
                step -> step.verb() == Verb.DROP
                        && newNames.keySet().stream().anyMatch(type -> step.id().contains(type))
                        && !step.id().matches("(?s)(type|table|column|sequence) .*"),
                (steps, found) -> scheduler.prepare(steps, found, tables.states(), built));
        Map<String, ObjectLedger.Entry> ledger = requireNonNull(latest).ledger();
        List<ObjectLedger.Entry> renamed = new ArrayList<>();
        newNames.forEach((from, to) -> Optional.ofNullable(ledger.get("type " + from))
                .ifPresent(entry -> renamed.add(entry.renamed(from, to))));
        session.run(DOING, () -> new ObjectLedger(session).putAll(renamed));
    }

    private void refresh(Tables surveyed) {
        tables = surveyed;
        wanted.expectRenames(tables.renamed());
        if (tables.busy().isEmpty()) {
            builds.await(stopping);
        }
        if (wanted.refresh(tables.plans())) {
            refused.clear();
            triedFixes.clear();
            redescribed = true;
        }
    }

    /**
     * Reads the source's objects, drops what could reject its rows, and creates what they need. Returns false, having done
     * nothing, if a table or type is to be created and the objects are newer than the survey: the sync would not know it for
     * the one that it has surveyed under an older name or shape.
     */
    boolean prepare(Tables surveyed) {
        refresh(surveyed);
        SchemaDiff first = compare();
        boolean creates = first.steps().stream()
                .anyMatch(step ->
                        step.verb() == Verb.CREATE && (step.kind() == Kind.TABLE || step.kind() == Kind.STRUCTURE));
        if (creates && !tables.isCurrent().getAsBoolean() && ++outdatedSurveys < MOST_PASSES) {
            return false;
        }
        outdatedSurveys = 0;
        boolean altered = obstacles.undoCutover(first, readiness());
        OutdatedObjects outdated = new OutdatedObjects(session, first, tables);
        altered |= outdated.freeNames();
        altered |= outdated.releaseSequences();
        for (Step step : first.steps()) {
            // A new table's default may need a new label, while the loss of one waits for the cutover.
            altered |= step.addsLabels()
                    && new StepRunner(session, first).addLabels(step).isEmpty();
        }
        Map<String, String> refusals = takeStepsBeforeRows(altered ? compare() : first);
        SchemaDiff diff = requireNonNull(latest);
        partitionRefused = diff.steps().stream()
                .anyMatch(step -> step.kind() == Kind.PARTITION && refusals.containsKey(step.id()));
        for (Step step : diff.steps()) {
            if (step.verb() == Verb.CHANGE && step.kind() == Kind.COLUMN && !refused.containsKey(step.id())) {
                new StepRunner(session, diff).makeWayFor(step);
            } else if (step.verb() == Verb.CREATE
                    && step.kind() == Kind.TABLE
                    && refusals.containsKey(step.id())
                    && isNeededNow(step.object().table())) {
                throw new NeedsAttentionException("The target refuses a part of the source's schema that rows need:\n"
                        + refusals.entrySet().stream()
                                .limit(10)
                                .map(each -> "  " + each.getKey() + ": " + each.getValue())
                                .collect(joining("\n"))
                        + "\nRemove the first cause in the target, and run again.");
            }
        }
        storeSummary(diff);
        return true;
    }

    /** What is outdated makes way after the first steps, which drop what depends on it and create what it comes to need. */
    private Map<String, String> takeStepsBeforeRows(SchemaDiff first) {
        for (int passes = 0; ; passes++) {
            Map<String, String> refusals = settle(
                    passes == 0 ? first : compare(),
                    step -> readiness().comesBeforeRows(step) && !isInTheWay(step),
                    (steps, found) -> scheduler.prepare(steps, found, tables.states(), built));
            if (passes == MOST_PASSES || !new OutdatedObjects(session, requireNonNull(latest), tables).makeWay()) {
                return refusals;
            }
        }
    }

    /** A new table that uses the source's types waits for a running copy to end. */
    private boolean isNeededNow(@Nullable TableName table) {
        return tables.plans().stream()
                .anyMatch(plan -> plan.target().name().equals(table)
                        && (tables.busy().isEmpty() || plan.target().types().isEmpty()));
    }

    /** Whether to {@link #prepare} once more, since a partition that was refused may fit its parent's new columns. */
    boolean retriesPartitions() {
        partitionsRetried = partitionRefused && !partitionsRetried;
        return partitionsRetried;
    }

    /** Drops the columns that are out of the source's order, and returns whether it did. The sync must then add and copy them. */
    boolean dropMisplacedColumns() {
        return wanted.isDump()
                && obstacles.dropMisplacedColumns(tables.plans().stream()
                        .filter(plan -> !tables.busy().contains(plan.target().share()))
                        .toList());
    }

    /** Builds the primary keys that a crash or a schema change has left missing, since the stream finds rows by them. */
    void buildKeys() {
        SchemaDiff diff = requireNonNull(latest);
        scheduler.inParallel(
                diff.steps().stream()
                        .filter(step -> step.verb() == Verb.CREATE && step.kind() == Kind.KEY && isDue(step, diff))
                        .toList(),
                diff);
    }

    /** Whether {@link #build} has anything to do. */
    boolean hasWork() {
        SchemaDiff diff = requireNonNull(latest);
        return !built || diff.steps().stream().anyMatch(step -> isDue(step, diff) && !refused.containsKey(step.id()));
    }

    /** Whether the source has been described anew since the last call. */
    boolean takeRedescribed() {
        boolean any = redescribed;
        redescribed = false;
        return any;
    }

    /** Takes every step that does not wait for the cutover. What the target refuses becomes drift. */
    void build() {
        Map<String, String> refusals = settle(
                compare(),
                step -> isDue(step, requireNonNull(latest)) && !refused.containsKey(step.id()),
                scheduler::build);
        if (stopping.getAsBoolean()) {
            return;
        }
        refusals.forEach((id, why) -> LOG.warn("The target refuses the {}: {} The sync goes on without it.", id, why));
        refused.putAll(refusals);
        built = true;
        scheduler.analyzeExpressions(requireNonNull(latest));
        storeSummary(requireNonNull(latest));
    }

    /** Takes the steps that have waited for the cutover, except those that would get in the way of its remaining work. */
    public void finish() {
        if (wanted.isDump()) {
            // No more rows come, and a stage would keep the types of its columns from being dropped.
            session.run(DOING, () -> Sql.execute(session.connection(), "DISCARD TEMP"));
        }
        settle(
                unlessComplete(),
                step -> step.kind() != Kind.AT_CUTOVER && step.kind() != Kind.ROW_SECURITY,
                scheduler::build);
    }

    /** Whether {@link #complete} has nothing to do. */
    public boolean isComplete() {
        return requireNonNull(latest).steps().isEmpty();
    }

    /** Takes every step that is left, and returns each difference that remains. The source must be quiet. */
    public List<String> complete() {
        refused.clear();
        refused.putAll(settle(unlessComplete(), step -> true, scheduler::build));
        SchemaDiff diff = requireNonNull(latest);
        new OutdatedObjects(session, diff, tables).dropStandIns();
        storeSummary(diff);
        return diff.steps().stream().map(step -> describe(step, "")).toList();
    }

    /** Each object of the source that the target does not get, with what a person can do. */
    public List<String> leftOut() {
        return wanted.leftOut();
    }

    /** Whether the source's objects are other than those of the last {@link #prepare}. */
    public boolean hasChanged() {
        return wanted.hasChanged();
    }

    /** Removes the cause of a stop, where that is the sync's own doing, and returns whether to try again. */
    boolean removeCauseOf(Throwable stop) {
        if (latest == null) {
            return false;
        }
        if (wanted.isOutdatedNow()) {
            return true;
        }
        Optional<ColumnConflict> conflict = ColumnConflict.in(stop);
        if (conflict.isPresent()) {
            boolean any = obstacles.dropOutdatedIndexes();
            for (ColumnConflict.Fix fix : conflict.get().fixes()) {
                any |= triedFixes.addAll(fix.scripts()) && obstacles.resolve(fix);
            }
            return any;
        }
        return obstacles.dropRejecting(stop)
                || (RejectingObjects.mayBeAnIndex(stop) && obstacles.dropOutdatedIndexes());
    }

    AfterLoad afterLoad() {
        return new LoadedIndexes(session.dialect(), wanted.isDump(), builds, () -> requireNonNull(latest));
    }

    @Override
    public void close() {
        builds.close();
        wanted.close();
    }

    private interface Pass {
        Map<String, SQLException> take(List<Step> steps, SchemaDiff diff);
    }

    /** Takes the chosen steps again and again while that helps, since one may need another. Returns the last refusals. */
    private Map<String, String> settle(SchemaDiff first, Predicate<Step> chosen, Pass pass) {
        Map<String, String> refusals = new LinkedHashMap<>();
        List<String> before = List.of();
        for (int passes = 0; ; passes++) {
            SchemaDiff found = passes == 0 ? first : compare();
            SchemaDiff diff = new PartitionSteps(session, found, tables.states()).renameIndexes() ? compare() : found;
            List<Step> steps = diff.steps().stream().filter(chosen).toList();
            List<String> now = steps.stream().map(Step::toString).toList();
            if (steps.isEmpty() || now.equals(before) || passes == MOST_PASSES || stopping.getAsBoolean()) {
                Map<String, String> left = new LinkedHashMap<>();
                steps.forEach(step ->
                        left.put(step.id(), refusals.getOrDefault(step.id(), "It still differs after it was built.")));
                return left;
            }
            before = now;
            refusals.clear();
            pass.take(steps, diff).forEach((id, refusal) -> refusals.put(id, SqlErrors.describe(refusal)));
        }
    }

    /**
     * A running copy must keep its partitions. A table that the sync renames must not be created anew, though a new one may
     * need its sequences. Nor must it lose its parent or child, since inherited columns would become its own for good.
     */
    private boolean isInTheWay(Step step) {
        TableName table = step.object().table();
        return table != null
                && ((step.id().startsWith("inheritance of ")
                                && !tables.renamed().isEmpty())
                        || (step.verb() == Verb.CREATE
                                && step.kind() != Kind.STRUCTURE
                                && tables.renamed().containsValue(table))
                        || (step.kind() == Kind.PARTITION && tables.busy().contains(TableShare.whole(table))));
    }

    private boolean isDue(Step step, SchemaDiff diff) {
        TableName table = step.object().table();
        TableState state = table == null ? null : tables.states().get(TableShare.whole(table));
        boolean loaded = state == null || state.flows() || state.isGone();
        return loaded && !waits(step, diff);
    }

    /** What belongs to an object that waits for the cutover waits too. */
    private boolean waits(Step step, SchemaDiff diff) {
        return readiness().waitsForCutover(step)
                || diff.creationOf(step.object().parent())
                        .filter(readiness()::waitsForCutover)
                        .isPresent();
    }

    /** Compares afresh, unless the last comparison has left nothing to do. */
    private SchemaDiff unlessComplete() {
        return isComplete() ? requireNonNull(latest) : compare();
    }

    private SchemaDiff compare() {
        SchemaDiff diff = session.call(DOING, () -> {
            SchemaDiff found = wanted.compare();
            found.note(new ObjectLedger(session));
            return found;
        });
        latest = diff;
        return diff;
    }

    private void storeSummary(SchemaDiff diff) {
        List<String> drift = diff.steps().stream()
                .filter(step -> refused.containsKey(step.id()) || waits(step, diff))
                .map(step -> describe(step, ", until the cutover"))
                .toList();
        ObjectLedger.Summary summary =
                new ObjectLedger.Summary(mode(), built, diff.steps().size() - drift.size(), drift);
        session.run(DOING, () -> new ObjectLedger(session).store(summary));
    }

    private String describe(Step step, String otherwise) {
        return step + (refused.containsKey(step.id()) ? ": " + refused.get(step.id()) : otherwise);
    }

    private StepReadiness readiness() {
        return new StepReadiness(session.firing(), subjectToPolicies, built);
    }

    private String mode() {
        return ValueType.word(session.settings().get(MigrationKeys.OBJECTS));
    }
}
