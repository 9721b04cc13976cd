package io.copysync.verify;

import io.copysync.SettingsException;
import io.copysync.admin.Resync;
import io.copysync.config.Glob;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.ledger.SurveyScreen;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.TableState;
import io.copysync.sync.status.RunningSync;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.wiring.Engines;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares the target with the source, table by table, and has the tables that differ copied again. */
public final class Verification {
    private static final Logger LOG = LoggerFactory.getLogger(Verification.class);
    private static final int ROUNDS = 3;

    /** How long a running sync may be paused for a snapshot, unless the user says otherwise. */
    public static final Duration USUAL_PAUSE = Duration.ofSeconds(30);

    /**
     * What a comparison found.
     *
     * @param repaired tables that differed, as they were before the repair
     * @param notes what else explains the differences, and what the sync leaves behind
     */
    public record Report(List<Verdict> tables, List<Verdict> repaired, List<String> notes) {
        public boolean isEqual() {
            return tables.stream().allMatch(Verdict::isEqual);
        }
    }

    private final Settings settings;
    private final Resources resources;
    private final ShapeRules rules;
    private final Duration pause;
    private final Map<TableName, Verdict> verdicts = new TreeMap<>(Comparator.comparing(Sql::quote));
    private Map<TableShare, TableState> tracked = Map.of();
    private Map<TableShare, Long> letters = Map.of();
    private List<Finding> leftBehind = List.of();
    private boolean aligned;
    private boolean atRest;

    /** An instance serves one call. */
    public Verification(Settings settings, Duration pause) {
        this(settings, Engines.newResources(), pause);
    }

    /** Reaches the target through a program's resources, and applies its row functions. */
    public Verification(Settings settings, Resources resources, Duration pause) {
        this.settings = settings;
        this.resources = resources;
        this.rules = new ShapeRules(settings);
        this.pause = pause;
    }

    /** Compares the tables whose source names fit the patterns, or all if there are none. Writes no row. */
    public Report compare(List<String> patterns) {
        compareAll(table -> patterns.isEmpty() || patterns.stream().anyMatch(pattern -> Glob.matches(pattern, table)));
        for (String pattern : patterns) {
            if (verdicts.keySet().stream().noneMatch(table -> Glob.matches(pattern, table))) {
                throw new SettingsException(
                        "No table that is synced fits " + pattern + ".\nSee them:  copysync status");
            }
        }
        if (verdicts.isEmpty()) {
            throw new SettingsException(
                    "The source has no table to compare.\nCheck the database in source.url, and tables.include.");
        }
        return report(List.of());
    }

    /** Compares all tables for a caller that holds the sync's name and has stopped its stream. There may be none. */
    public Report compareAtRest() {
        atRest = true;
        compareAll(table -> true);
        return report(List.of());
    }

    /** Compares, has the sync copy each table that differs, and compares those again. */
    public Report repair(List<String> patterns) {
        List<Verdict> broken = compare(patterns).tables().stream()
                .filter(verdict -> verdict.differs() && obstacle(verdict).isEmpty())
                .toList();
        if (!broken.isEmpty()) {
            Set<TableName> names = broken.stream().map(Verdict::table).collect(Collectors.toSet());
            LOG.info("Repairing {}", names);
            new Resync(settings, resources)
                    .runFor(names.stream().map(rules::share).toList());
            compareAll(names::contains);
        }
        return report(broken);
    }

    /** A table gets newer snapshots if it is altered or truncated while it waits for its turn, if its read is put off, or if they expire. */
    private void compareAll(Predicate<TableName> chosen) {
        try (Target target = Target.open(settings, resources);
                TargetSession session = target.session();
                LiveSource source = LiveSources.open(settings)) {
            SurveyScreen screen = SurveyScreen.read(session, settings).adoptRules(null);
            Predicate<TableName> left = chosen;
            // A round counts toward the limit only if it finishes no table, since a long comparison may outlast several
            // snapshots.
            for (int round = 0, waiting = Integer.MAX_VALUE; round < ROUNDS; round++) {
                Set<TableName> outdated;
                SnapshotAligner alignment = new SnapshotAligner(session, source, pause, only(left));
                try (SnapshotPair snapshots = atRest ? alignment.takeAtRest() : alignment.take()) {
                    LiveSource.Survey survey =
                            snapshots.aligned() ? snapshots.survey() : screen.withoutReshaped(snapshots.survey());
                    outdated = compareIn(snapshots, screen.screen(source::outlines, survey, Map.of()), session, left);
                }
                if (!aligned && !tracked.isEmpty() && RunningSync.mayBeRunning(session)) {
                    // A sync has come back meanwhile, so the rows that differ may have been on their way.
                    verdicts.values().stream()
                            .filter(Verdict::differs)
                            .forEach(verdict -> outdated.add(verdict.table()));
                }
                if (outdated.isEmpty()) {
                    break;
                }
                round = outdated.size() < waiting ? 0 : round;
                waiting = Math.min(waiting, outdated.size());
                left = outdated::contains;
            }
            leftBehind = source.leftBehind();
            letters = tracked.isEmpty() ? Map.of() : new DeadLetters(session).counts();
        }
    }

    private static UnaryOperator<List<SourceTable>> only(Predicate<TableName> chosen) {
        return tables -> tables.stream()
                .filter(table -> chosen.test(table.table().name()))
                .toList();
    }

    private Set<TableName> compareIn(
            SnapshotPair snapshots, LiveSource.Survey survey, TargetSession session, Predicate<TableName> chosen) {
        tracked = snapshots.tracked();
        aligned = atRest || snapshots.aligned();
        boolean ownPublication = settings.find(Keys.SOURCE_PUBLICATION).isEmpty();
        survey.pending().forEach((table, why) -> {
            TableState known = tracked.get(rules.share(table));
            if (chosen.test(table)
                    && (ownPublication || (known != null && known.ownRows() != TableState.OwnRows.UNKNOWN))) {
                verdicts.put(table, Verdict.notCompared(table, why));
            }
        });
        TableComparer comparer = new TableComparer(settings, snapshots, session);
        Set<TableName> equal = new HashSet<>();
        for (Verdict verdict : comparer.proveSmallOnesEqual(survey.tables().stream()
                .filter(table -> chosen.test(table.table().name()))
                .toList())) {
            verdicts.put(verdict.table(), verdict);
            equal.add(verdict.table());
        }
        Set<TableName> outdated = new HashSet<>();
        for (SourceTable table : survey.tables()) {
            TableName name = table.table().name();
            if (chosen.test(name) && !equal.contains(name)) {
                try {
                    verdicts.put(name, comparer.compare(table));
                } catch (Snapshot.Postponed e) {
                    outdated.add(name);
                    verdicts.put(name, Verdict.notCompared(name, e.getMessage() + ". Run verify again."));
                } catch (Snapshot.Outdated e) {
                    outdated.add(name);
                    verdicts.put(
                            name,
                            Verdict.notCompared(name, "It was altered or truncated meanwhile. Run verify again."));
                } catch (SnapshotExpired e) {
                    outdated.add(name);
                    verdicts.put(name, Verdict.notCompared(name, SnapshotExpired.ADVICE));
                }
            }
        }
        return outdated;
    }

    private Report report(List<Verdict> repaired) {
        List<Verdict> differing =
                verdicts.values().stream().filter(Verdict::differs).toList();
        Set<String> notes = new LinkedHashSet<>();
        if (!differing.isEmpty() && !aligned && !tracked.isEmpty()) {
            notes.add("No sync is running, so what the source has changed since the last one stopped counts as a"
                    + " difference. To apply that:  copysync run --until-caught-up");
        }
        for (Verdict verdict : differing) {
            long count = letters.getOrDefault(rules.share(verdict.table()), 0L);
            if (count > 0) {
                notes.add("%s has %d dead letters. See them:  copysync dead-letters list"
                        .formatted(verdict.table(), count));
            }
            obstacle(verdict).ifPresent(notes::add);
        }
        if (repaired.isEmpty()
                && differing.stream().anyMatch(verdict -> obstacle(verdict).isEmpty())) {
            notes.add("To make the target equal:  copysync verify --repair");
        }
        leftBehind.forEach(finding -> notes.add("Left behind: " + finding.text()));
        return new Report(List.copyOf(verdicts.values()), repaired, List.copyOf(notes));
    }

    /** Why a table cannot be repaired. */
    private Optional<String> obstacle(Verdict verdict) {
        TableState known = tracked.get(rules.share(verdict.table()));
        if (known == null || known.isGone()) {
            return Optional.of("--repair cannot mend %s, which no live sync named '%s' writes. Check the name."
                    .formatted(verdict.table(), settings.get(Keys.NAME)));
        }
        return verdict.kept() == 0
                ? Optional.empty()
                : Optional.of(("--repair leaves %s alone, since it would remove the rows that the target has kept."
                                + " Save them, then:  copysync resync %1$s")
                        .formatted(verdict.table()));
    }
}
