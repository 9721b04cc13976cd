package io.copysync.admin;

import static java.util.Objects.requireNonNull;

import io.copysync.CopySyncException;
import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.filter.FilteredSnapshot;
import io.copysync.hook.SyncEnd;
import io.copysync.ledger.SurveyScreen;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.MigrationForecast;
import io.copysync.pipeline.BatchQueue;
import io.copysync.shape.RuleCheck;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.TableClaims;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.sync.survey.GeneratedLocale;
import io.copysync.sync.survey.TableAdoption;
import io.copysync.sync.wiring.RunHooks;
import io.copysync.target.Target;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.FiringForeignKeys;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.footprint.SignedColumns;
import io.copysync.target.remask.Remasking;
import io.copysync.target.schema.RuleChange;
import io.copysync.target.schema.SchemaPlanner;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.wiring.Engines;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks at source and target as a live sync would find them. It changes nothing, and goes on past every problem. */
public final class Preflight {
    /**
     * What was found, problems first.
     *
     * @param dialect null if the target was not reached
     */
    public record Report(boolean ready, @Nullable String dialect, int tables, List<Finding> findings) {
        public Report withWarnings(List<Finding> more) {
            return new Report(
                    ready,
                    dialect,
                    tables,
                    Stream.concat(findings.stream(), more.stream()).toList());
        }
    }

    /** What the target has stored of this sync. */
    private record Known(
            Optional<String> source,
            Optional<String> checkpoint,
            Map<TableShare, TableState> tables,
            SurveyScreen rules) {}

    private final Settings settings;
    private final boolean asIfNew;
    private final Set<Finding> findings = new LinkedHashSet<>();
    private final List<TablePlan> tables = new ArrayList<>();
    private final Map<TableName, SourceTable> surveyed = new HashMap<>();
    private boolean namesBreakLines;
    private @Nullable String dialect;
    private @Nullable Known known;

    private Preflight(Settings settings, boolean asIfNew) {
        this.asIfNew = asIfNew;
        this.settings = settings;
    }

    public static Report check(Settings settings) {
        if (settings.find(Keys.SOURCE_URL).isEmpty()
                && settings.find(Keys.TARGET_URL).isEmpty()) {
            throw new SettingsException("Nothing to check. Give --source URL and --target URL, or a file with -c.");
        }
        return new Preflight(settings, false).run();
    }

    /** Checks a sync that is to start once a cutover has freed its name, in the source and in the target. */
    public static Report checkAsIfNew(Settings settings) {
        return new Preflight(settings, true).run();
    }

    private Report run() {
        onTarget(this::checkTarget);
        if (given(Keys.SOURCE_URL)) {
            noting(this::checkSource);
        }
        if (known != null) {
            onTarget(this::checkTables);
            if (MigrationCheck.isWanted(settings)
                    && settings.find(Keys.SOURCE_URL).isPresent()) {
                onTarget(this::checkObjects);
            }
        }
        List<Finding> sorted = findings.stream()
                .sorted(Comparator.comparing(Finding::blocking).reversed())
                .toList();
        return new Report(sorted.stream().noneMatch(Finding::blocking), dialect, tables.size(), sorted);
    }

    private void checkTarget(TargetSession session) {
        Target target = session.target();
        dialect = target.dialect().name();
        findings.addAll(target.dialect().inspect(BatchQueue.limits(target).usual()));
        session.run(TableStateStore.READING, () -> {
            TableStateStore store = new TableStateStore(session);
            known = !asIfNew && store.exists()
                    ? new Known(
                            store.source(), store.checkpoint(), store.tables(), SurveyScreen.read(session, settings))
                    : new Known(Optional.empty(), Optional.empty(), Map.of(), SurveyScreen.ofNewSync(settings));
            findings.addAll(new TargetCheck(session, settings).database());
        });
        if (!asIfNew) {
            RunHooks.endOf(session).map(SyncEnd::refusal).ifPresent(findings::add);
        }
    }

    private void checkSource() {
        ShapeRules rules = new ShapeRules(settings);
        try (LiveSource source = LiveSources.open(settings, rules)) {
            Optional<String> owned = known == null ? Optional.empty() : known.source();
            if (owned.isPresent()
                    && !owned.get().equals(source.identity())
                    && !source.mayContinue(
                            owned.get(), requireNonNull(known).checkpoint().orElse(null))) {
                findings.add(Finding.problem(
                        "The target's sync '" + settings.get(Keys.NAME) + "' belongs to another source.",
                        "Correct source.url, or give this sync another name:  --set name=NAME"));
            }
            // Only the target records who owns the slot. If it cannot be reached, an existing slot is not reported as a
            // problem.
            findings.addAll(source.check(asIfNew || known == null || owned.isPresent()));
            SurveyScreen screen = known == null ? SurveyScreen.ofNewSync(settings) : known.rules();
            LiveSource.Survey survey = screen.adoptRules(null).screen(source::outlines, source.describe(), Map.of());
            namesBreakLines = Stream.concat(
                            survey.pending().keySet().stream(),
                            source.outlines().stream().map(table -> table.name() + " " + table.columns()))
                    .anyMatch(names -> names.toString().contains("\n"));
            findings.addAll(screen.warnings());
            survey.pending().values().stream()
                    .filter(reason -> findings.stream().noneMatch(finding -> reason.startsWith(finding.text())))
                    .forEach(this::addProblem);
            findings.addAll(MigrationCheck.leftBehind(source, settings));
            findings.addAll(new RuleCheck(settings, rules, screen.matchedRules())
                    .checkCatalog(
                            survey.tables().stream().map(SourceTable::table).toList()));
            Map<TableShare, TableName> origins = new HashMap<>();
            for (SourceTable table : survey.tables()) {
                noting(() -> {
                    rules.refuseCollision(origins, table.table().name());
                    tables.add(rules.map(table.table()));
                    surveyed.put(table.table().name(), table);
                });
            }
        }
    }

    private void checkTables(TargetSession session) {
        TargetCheck check = new TargetCheck(session, settings);
        ShapeRules rules = new ShapeRules(settings);
        noting(() -> FilteredSnapshot.check(
                session.target(), tables.stream().map(TablePlan::source).toList()));
        List<TableShare> newNames = tables.stream()
                .filter(table -> !isAdopted(table))
                .map(table -> table.target().share())
                .toList();
        noting(() -> session.run(
                TableStateStore.READING,
                () -> new TableClaims(session.state()).refuseIfShared(session.connection(), newNames, "a copy")));
        noting(() -> GeneratedLocale.foreseeing(session).admit(tables));
        Footprints footprints = new Footprints(session, session.state());
        FiringForeignKeys firing = FiringForeignKeys.read(session);
        Remasking masks = new TargetTables(session).masks();
        for (TablePlan asNew : tables) {
            SourceTable source = requireNonNull(surveyed.get(asNew.source().name()));
            noting(() -> firing.refuseInexactActions(
                    asNew.target(),
                    source.foreignKeys().stream().map(rules::map).toList()));
            noting(() -> session.run("Cannot check " + asNew.target().name() + " in the target", () -> {
                TablePlan table = rules.map(asNew.source(), session.catalog()::baseTypes);
                masks.requireAgreement(table);
                whyCopied(table, rules)
                        .ifPresent(why -> findings.add(
                                Finding.warning(table.source().name() + " would be copied, since " + why + ".", "")));
                Optional<TargetTable> present =
                        check.table(table.target(), table.source().name(), findings::add);
                if (present.isPresent() && isAdopted(table)) {
                    check.alterations(SignedColumns.asMade(table.target(), present.get(), footprints), present.get())
                            .ifPresent(findings::add);
                } else if (present.isPresent()) {
                    TableAdoption.decide(session, table.target(), present.get(), settings);
                    SchemaPlanner.refuseBlockedAdoption(
                            new SchemaPlanner.Surveyed(source, table, rules), present.get());
                }
                // An adopted table's columns may be about to be renamed.
                TargetCheck.refuseMiscomputation(session, table.target(), present.filter(any -> !isAdopted(table)));
            }));
        }
    }

    private void checkObjects(TargetSession session) {
        ShapeRules rules = new ShapeRules(settings);
        new MigrationForecast(session, rules, findings::add)
                .check(
                        rules.mapAll(tables.stream().map(TablePlan::source).toList(), session.catalog()::baseTypes),
                        requireNonNull(known).source().isEmpty());
    }

    /** Why these settings would have a sync that has run copy a table. */
    private Optional<String> whyCopied(TablePlan table, ShapeRules rules) {
        Map<TableShare, TableState> states = requireNonNull(known).tables();
        TableState state = states.get(table.target().share());
        if (state == null || !state.isHeld()) {
            return Optional.of("the sync does not have it under this name yet").filter(why -> !states.isEmpty());
        }
        return new RuleChange(rules, table).foreseeCopy(state.columns());
    }

    private boolean isAdopted(TablePlan table) {
        TableState state = requireNonNull(known).tables().get(table.target().share());
        return state != null && state.isAdopted();
    }

    private void onTarget(Consumer<TargetSession> check) {
        if (given(Keys.TARGET_URL)) {
            noting(() -> {
                try (Target target = Target.open(settings, Engines.newResources());
                        TargetSession session = target.session()) {
                    check.accept(session);
                }
            });
        }
    }

    private boolean given(Setting<ServerUrl> url) {
        if (settings.find(url).isEmpty()) {
            findings.add(Finding.warning(url.key() + " is not set, so that side was not checked.", ""));
        }
        return settings.find(url).isPresent();
    }

    /** Turns the failure that a run would end with into a finding. */
    private void noting(Runnable check) {
        try {
            check.run();
        } catch (CopySyncException e) {
            addProblem(ServerUrl.hidePasswords(String.valueOf(e.getMessage())));
        }
    }

    private void addProblem(String message) {
        // The rest of a name must not pass for a fix, whose SQL would get into a script.
        String[] lines = namesBreakLines ? new String[] {message} : message.split("\n", 2);
        findings.add(Finding.problem(lines[0], lines.length > 1 ? lines[1] : ""));
    }
}
