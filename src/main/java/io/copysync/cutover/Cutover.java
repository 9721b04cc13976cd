package io.copysync.cutover;

import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.config.MigrationKeys;
import io.copysync.config.Settings;
import io.copysync.cutover.gate.CutoverState;
import io.copysync.event.Finding;
import io.copysync.event.TableShare;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.SchemaFollower;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.pipeline.Quantities;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.support.Threads;
import io.copysync.support.Wait;
import io.copysync.sync.status.RunningSync;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import io.copysync.verify.Verdict;
import io.copysync.verify.Verification;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the target the primary. A running sync gives up its name first, so the steps do not depend on whether one runs.
 * The cutover takes effect when its record is committed in the target. Until then the sync can go on as if nothing had
 * happened. Afterwards the remaining steps can be repeated.
 */
public final class Cutover {
    private static final Logger LOG = LoggerFactory.getLogger(Cutover.class);
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration HAND_OVER = Duration.ofSeconds(30);
    private static final String GOES_ON = "\nThe sync has not ended, and the source is still the primary.";

    /** The command's flags. The timeout is how long to wait for the source's writes to end. */
    public record Options(boolean dryRun, Duration timeout, boolean fallBack, boolean skipVerify) {}

    private final Settings settings;
    private final Options options;
    private final TargetSession session;
    private final CutoverState state;
    private final StepLog log;
    private final SourceDump dump;
    private final long deadline;
    private final @Nullable ReverseSync reverseSync;
    private @Nullable Thread prefetch;

    private Cutover(TargetSession session, Options options, StepLog log) {
        this.settings = session.settings();
        this.options = options;
        this.session = session;
        this.state = new CutoverState(session);
        this.log = log;
        this.dump = new SourceDump(settings);
        this.deadline = System.nanoTime() + options.timeout().toNanos();
        this.reverseSync = options.fallBack() ? new ReverseSync(settings, session.dialect()) : null;
    }

    /**
     * Returns false if the target differs from the source, in which case the sync goes on.
     *
     * @param out takes the report, line by line
     */
    public static boolean run(Settings settings, Options options, Consumer<String> out) {
        StepLog log = new StepLog(out);
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session()) {
            new TableStateStore(session).refuseUnknownName();
            return new Cutover(session, options, log).run();
        }
    }

    private boolean run() {
        try {
            return runSteps();
        } finally {
            if (prefetch != null) {
                // It has temporary files to remove.
                Threads.join(prefetch);
            }
        }
    }

    private boolean runSteps() {
        Optional<CutoverState.Mark> mark = state.mark();
        Optional<String> owned = session.call(TableStateStore.READING, new TableStateStore(session)::source);
        CompletableFuture<LiveSource.Survey> described = Threads.supply("copysync-survey", () -> describeSource(owned));
        if (mark.isEmpty()) {
            startSlowParts();
        }
        LiveSource.Survey catalog = Threads.await("The survey", described);
        if (mark.isPresent()) {
            resume(mark.get());
            return true;
        }
        CutoverObstacles.refuseOtherSettings(session, catalog);

        if (options.dryRun()) {
            new DryRun(session, catalog, dump)
                    .report(options, reverseSync == null ? List.of() : reverseSync.foreseenProblems(), log);
            return true;
        }
        refuse(MigrationCheck.forCutover(session).stream()
                .filter(Finding::blocking)
                .map(Finding::toString)
                .toList());
        if (reverseSync != null) {
            refuse(reverseSync.worded(reverseSync.problemsOfServers()));
        }
        takeOver();
        try (OutsideTheLog outside = new OutsideTheLog(session);
                FinalSync sync = new FinalSync(settings, dump)) {
            return cutOver(sync, outside);
        }
    }

    /** The dump is made, and a running sync steps aside, while the checks run. Neither does harm if those refuse. */
    private void startSlowParts() {
        if (MigrationCheck.isDump(settings)) {
            prefetch = dump.prefetch();
        }
        if (!options.dryRun() && !CutoverObstacles.isLoading(session)) {
            state.begin();
        }
    }

    private boolean cutOver(FinalSync sync, OutsideTheLog outside) {
        Map<String, String> stamps = awaitQuiet(sync, outside);
        List<TablePlan> tables = sync.plans();
        log.done("The source is quiet, and the target has all its changes");

        outside.carryRows();
        sync.objects().ifPresent(SchemaFollower::finish);
        outside.carryCountersAndViews(tables);
        log.done("Carried " + outside.summary(tables));

        SchemaVerification schema = new SchemaVerification(session, dump);
        sync.objects().filter(SchemaFollower::isComplete).ifPresent(objects -> schema.start());
        List<String> differences = new ArrayList<>();
        if (!options.skipVerify()) {
            differences.addAll(compareRows());
            log.done("Compared the rows of " + Quantities.count(tables.size(), "table"));
        }
        if (sync.objects().isPresent() && differences.isEmpty()) {
            differences.addAll(sync.objects().get().complete());
            if (differences.isEmpty()) {
                schema.start();
            }
            differences.addAll(schema.differences(id -> false));
            log.done("Finished and compared the schema");
        } else {
            differences.addAll(schema.differences(id -> false));
        }
        if (reverseSync != null && differences.isEmpty()) {
            refuse(reverseSync.problems());
            log.done("Checked the way back");
        }
        CutoverLeftovers leftovers = new CutoverLeftovers(session);
        if (differences.isEmpty()) {
            leftovers.removeDropped(log);
        }
        List<String> left = leftForYou(settings, outside.leftBehind(tables));
        left.addAll(0, leftovers.notes());
        left.addAll(0, schema.notes());
        sync.objects().ifPresent(objects -> left.addAll(0, objects.leftOut()));
        refuseLateWrites(sync, outside, stamps);
        if (!differences.isEmpty()) {
            log.list("The target differs from the source:", differences);
            log.line(GOES_ON);
            return false;
        }

        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        state.storeMark(now, false);
        sync.close();
        release();
        log.done("Ended the sync");
        if (reverseSync != null) {
            reverseSync.prepare(equalTables());
            state.storeMark(now, true);
            log.done("Prepared the way back");
            left.add(
                    "The target keeps its log for the way back from now on. Start copysync run with the URLs swapped, or"
                            + " end that with copysync drop, also with the URLs swapped.");
        }
        log.line("\nCut over in " + log.total() + ". Point the application at the target.");
        log.list("Left for you:", left);
        return true;
    }

    /** Repeats the steps that follow the cutover's record, since the process that stored it may have been killed. */
    private void resume(CutoverState.Mark mark) {
        log.line("The sync was cut over at " + mark.at() + ".");
        if (options.dryRun()) {
            return;
        }
        state.begin();
        release();
        if (reverseSync != null && !mark.wayBack()) {
            reverseSync.prepare(Set.of());
            state.storeMark(Instant.parse(mark.at()), true);
            log.line(
                    "Prepared the way back. The target may have been written since the cutover, so the first run with the URLs"
                            + " swapped compares all rows.");
        }
    }

    /** Refuses a source other than the one that the sync has stored as its own. */
    private LiveSource.Survey describeSource(Optional<String> owned) {
        try (LiveSource source = LiveSources.open(settings)) {
            if (!owned.equals(Optional.of(source.identity()))) {
                throw new NeedsAttentionException(
                        "The sync '%s' reads %s, and source.url leads to %s.\nGive cutover the sync's settings."
                                .formatted(
                                        session.state().syncName(),
                                        owned.orElse("no live database"),
                                        source.identity()));
            }
            return source.describe();
        }
    }

    /** Makes a running sync give up its name. It goes on by itself if this process ends before the cutover is recorded. */
    private void takeOver() {
        if (!state.hasLocks() && RunningSync.mayBeRunning(session)) {
            throw new NeedsAttentionException(
                    "This target has no advisory locks, by which a running sync steps aside.\nStop the sync, then run cutover.");
        }
        if (CutoverObstacles.isLoading(session) && isNameTaken()) {
            LOG.info("Waiting for the running sync to finish its copies and indexes");
            await(
                    () -> !CutoverObstacles.isLoading(session) || !isNameTaken(),
                    timeLeft(),
                    "The sync is still copying tables or building indexes. copysync status tells how far it has come.");
        }
        state.begin();
        await(
                () -> !isNameTaken(),
                Collections.max(List.of(timeLeft(), HAND_OVER)),
                "The running sync has not stepped aside. It is busy, or of a release without cutover: then stop it first.");
    }

    private boolean isNameTaken() {
        try (TargetSession other = session.target().session()) {
            return !other.tryTakeName();
        }
    }

    /** Waits until the source's writes have ended, and returns the {@link Unlogged#stamps} of that time. */
    private Map<String, String> awaitQuiet(FinalSync sync, OutsideTheLog outside) {
        Set<String> told = Set.of();
        while (true) {
            Map<String, String> earlier = outside.stamps(List.of());
            long quietSince = System.nanoTime();
            boolean applied = sync.catchUp();
            refuse(CutoverObstacles.missingRows(session));
            Map<String, String> stamps = outside.stamps(sync.plans());
            // A catch-up that finds nothing counts toward the quiet time, which shortens the downtime.
            if (applied || !stamps.entrySet().containsAll(earlier.entrySet())) {
                quietSince = System.nanoTime();
            }
            Wait.sleep(settings.get(MigrationKeys.QUIET).minusNanos(System.nanoTime() - quietSince));
            Set<String> written = written(sync, outside, stamps);
            if (written.isEmpty()) {
                return stamps;
            }
            if (timeLeft().isNegative()) {
                throw new NeedsAttentionException(
                        "The source was still being written after " + Quantities.seconds(options.timeout()) + ": "
                                + whoWrites(written, outside) + GOES_ON + " Stop those writes, and run cutover again.");
            }
            if (!written.equals(told)) {
                LOG.info("Waiting for the writes to end: {}", Quantities.names(written));
                told = written;
            }
        }
    }

    private void refuseLateWrites(FinalSync sync, OutsideTheLog outside, Map<String, String> stamps) {
        boolean schemaChanged =
                sync.objects().filter(SchemaFollower::hasChanged).isPresent();
        Set<String> written = written(sync, outside, stamps);
        if (schemaChanged) {
            written.add("the schema");
        }
        if (!written.isEmpty()) {
            throw new NeedsAttentionException("The source was written during the cutover: "
                    + whoWrites(written, outside) + GOES_ON + " Stop those writes, and run cutover again.");
        }
    }

    /** Open transactions are looked for before the log is read, so that one which commits meanwhile shows in the log. */
    private Set<String> written(FinalSync sync, OutsideTheLog outside, Map<String, String> stamps) {
        Set<String> written = new TreeSet<>();
        if (!outside.writers().isEmpty()) {
            written.add("a transaction that is still open");
        }
        outside.stamps(sync.plans()).forEach((name, stamp) -> {
            if (!stamp.equals(stamps.get(name))) {
                written.add(name);
            }
        });
        written.addAll(sync.writtenSince(session));
        return written;
    }

    private static String whoWrites(Set<String> written, OutsideTheLog outside) {
        List<String> sessions = outside.sessions();
        return String.join(", ", written) + "."
                + (sessions.isEmpty() ? "" : "\nIts sessions are:\n  " + String.join("\n  ", sessions));
    }

    private List<String> compareRows() {
        Verification.Report report = new Verification(settings, Verification.USUAL_PAUSE).compareAtRest();
        List<String> differences = new ArrayList<>();
        for (Verdict table : report.tables()) {
            if (!table.isEqual()) {
                differences.add(table.table() + ": "
                        + Objects.toString(
                                table.problem(),
                                "%d rows missing, %d extra, %d changed"
                                        .formatted(table.missing(), table.extra(), table.changed())));
            }
        }
        if (!differences.isEmpty()) {
            differences.addAll(report.notes());
        }
        return differences;
    }

    private Set<TableShare> equalTables() {
        return session.call(TableStateStore.READING, new TableStateStore(session)::tables).values().stream()
                .filter(table -> table.flows() && table.ownRows() == TableState.OwnRows.REMOVE)
                .map(TableState::target)
                .collect(toSet());
    }

    private void release() {
        try (LiveSource source = LiveSources.open(settings)) {
            source.drop().forEach(removed -> LOG.info("Removed {}", removed));
        }
    }

    static List<String> leftForYou(Settings settings, List<String> leftBehind) {
        List<String> left = new ArrayList<>(leftBehind);
        if (settings.get(MigrationKeys.OBJECTS) != MigrationKeys.TargetObjects.ALL) {
            left.add(
                    "Defaults, constraints, views, functions and triggers were neither carried nor compared. target.objects=all does that.");
        }
        left.add(
                "The source still takes writes, and they no longer reach the target. Keep the application away from it.");
        return left;
    }

    private static void refuse(List<String> problems) {
        if (!problems.isEmpty()) {
            throw new NeedsAttentionException(String.join("\n\n", problems) + GOES_ON);
        }
    }

    private Duration timeLeft() {
        return Duration.ofNanos(deadline - System.nanoTime());
    }

    private static void await(BooleanSupplier condition, Duration limit, String otherwise) {
        if (!Wait.atMost(limit, POLL, condition::getAsBoolean)) {
            throw new NeedsAttentionException(otherwise + GOES_ON);
        }
    }
}
