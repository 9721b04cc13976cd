package io.copysync.sync;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.drain.Departures;
import io.copysync.drain.Drains;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.hook.RunHook;
import io.copysync.postgres.Connections;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.snapshot.AfterLoad;
import io.copysync.snapshot.CopySource;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.state.Checkpoints;
import io.copysync.state.LastStop;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.state.VerifyBarrier;
import io.copysync.support.Threads;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.context.SyncSignals;
import io.copysync.sync.round.BarrierKeeper;
import io.copysync.sync.round.CopyScheduler;
import io.copysync.sync.round.DrainRound;
import io.copysync.sync.round.LogStream;
import io.copysync.sync.round.RequestWatch;
import io.copysync.sync.survey.RuleAdmission;
import io.copysync.sync.survey.SourceOwnership;
import io.copysync.sync.survey.Survey;
import io.copysync.sync.survey.SurveyChecks;
import io.copysync.sync.survey.TableReconciler;
import io.copysync.sync.survey.TypeRenames;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.tables.TargetTables;
import io.copysync.upgrade.SplitWritersUpgrade;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A run that reads a live database. It works in rounds: survey the source, fit the target to it, start the copies that
 * are needed, and stream until something calls for another round. {@link RunState} is what it carries between rounds.
 */
final class SyncRun implements Run {
    private static final Duration COPY_POLL = Duration.ofMillis(5);

    private final List<RunHook> hooks;
    private @Nullable Survey lastSurvey;
    private final SyncContext context;
    private final SyncSignals signals;
    private final ShapeRules rules;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final TargetSession session;
    private final LiveSource source;
    private final TableStateStore store;
    private final RuleAdmission admission;
    private final SurveyChecks checks;
    private final CopyScheduler copies;
    private final Departures departures;
    private final TypeRenames typeRenames;
    private final RequestWatch requests;
    private RunState state = new RunState.Following();

    /** Whether the last stream has passed on a large transaction too early, so that the next must wait for its commit. */
    private boolean overtaken;

    /** Connects, takes the sync's name, and makes sure of the source's log. */
    SyncRun(SyncContext context, Function<RunHook.Scope, List<RunHook>> features) {
        Settings settings = context.settings();
        this.context = context;
        this.signals = context.signals();
        this.rules = new ShapeRules(settings);
        try {
            Target target = keep(Target.open(settings, context.resources()));
            this.session = keep(target.session());
            this.hooks = features.apply(
                    new RunHook.Scope(session, context.resources(), rules, context.warnings()::log, signals::stopping));
            hooks.forEach(this::keep);
            hooks.forEach(RunHook::connected);
            this.source = keep(context.openSource(rules));
            this.store = new TableStateStore(session);
            this.copies = new CopyScheduler(session, source, rules);
            this.departures = new Departures(session, source, rules);
            this.typeRenames = new TypeRenames(session);
            session.takeName(signals::givesUpName);
            List<Finding> findings =
                    hooks.stream().flatMap(hook -> hook.admit().stream()).toList();
            this.admission = new RuleAdmission(session, rules, source, context.warnings()::log);
            this.checks = new SurveyChecks(settings, rules, session, admission, context.warnings()::log);
            checks.admitSource(findings);
            new SourceOwnership(session, source, checks).take();
            session.run(TableStateStore.STORING, () -> SplitWritersUpgrade.run(session, source));
            session.run(TableStateStore.STORING, () -> LastStop.clear(session));
            source.leftBehind().forEach(this::warnOfLeftBehind);
            hooks.forEach(RunHook::started);
            this.requests = keep(new RequestWatch(
                    context.lookout(),
                    session.state(),
                    hooks.stream()
                            .flatMap(hook -> hook.wakeConditions().stream())
                            .toList(),
                    () -> any(RunHook::wantsRound)));
        } catch (RuntimeException | Error e) {
            opened.forEach(Connections::discard);
            throw e;
        }
    }

    @Override
    public void run() {
        // A copy is finished first, since the next run would have to start it over.
        roundsUntil(
                () -> signals.stopping() || (requests.seen() && beingCopied().isEmpty() && any(RunHook::endsRun)));
    }

    @Override
    public AutoCloseable takeGuard() {
        return source.takeGuard();
    }

    /** Catches up, and lets go of the source's log. Only the hooks may be used afterwards. */
    Survey catchUpAndCloseSource() {
        CompletableFuture<Void> caughtUp = signals.askCatchUp();
        roundsUntil(caughtUp::isDone);
        Threads.await("The sync", caughtUp);
        Connections.discard(requests);
        source.close();
        return requireNonNull(lastSurvey);
    }

    /** Stores these tables as copied at the source's present position, without reading their rows. */
    void startFromEqual(Set<TableShare> equal) {
        List<TableBinding> tables = survey(Set.of()).bindings();
        String position = source.head();
        session.run(TableStateStore.STORING, () -> {
            for (TableBinding table : tables) {
                if (equal.contains(table.share()) && table.state().isCopying()) {
                    store.put(table.state().copiedAt(position, false));
                }
            }
        });
    }

    @Override
    public void close() {
        if (state instanceof RunState.Copying copying) {
            Connections.discard(copying.job());
        }
        opened.forEach(Connections::discard);
    }

    private void roundsUntil(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            try {
                round();
            } catch (LogGap gap) {
                throw SourceOwnership.explain(gap);
            } catch (NeedsAttentionException e) {
                if (!any(hook -> hook.cures(e))) {
                    throw e;
                }
            }
        }
    }

    private void round() {
        collectCopy();

        boolean newWaiters = signals.takeNewWaiters();
        if (signals.awaited()) {
            state = state.awaited(newWaiters, source::head);
        }
        if (!(state instanceof RunState.Copying)) {
            requests.clear();
            copies.takeRequests();
            copies.joinCopiedTables();
        }
        Survey survey = survey(beingCopied());
        CopyScheduler.Split split = copies.split(survey.bindings());
        if (!(state instanceof RunState.Copying)
                && !(split.draining().isEmpty() && survey.departed().isEmpty())) {
            drain(survey, split);
            return;
        }
        if (!(state instanceof RunState.Copying) && !split.toCopy().isEmpty()) {
            startCopy(copies.prepare(split.toCopy(), signals), split.toCopy());
        }
        if (!(state instanceof RunState.Copying)) {
            for (RunHook hook : hooks) {
                RunHook.Goal goal = hook.beforeStream();
                if (goal != RunHook.Goal.NONE) {
                    state = state.awaited(goal == RunHook.Goal.NEW, source::head);
                }
            }
        }
        Optional<String> barrier = serveBarrier();
        if (signals.stopping()) {
            return;
        }
        if (state instanceof RunState.AtBarrier) {
            state = state.barrierLifted();
        } else if (state instanceof RunState.Copying copying
                && (split.streamed().isEmpty() || signals.isLastCatchUp())) {
            while (!copying.job().isDone() && !signals.stopping()) {
                signals.pause(COPY_POLL);
            }
        } else {
            streamEnded(stream(survey, split.streamed(), barrier), survey, barrier);
        }
    }

    /** Applies the log to the tables that keep their past, and then lets the departed ones go, or else starts the copy. */
    private void drain(Survey survey, CopyScheduler.Split split) {
        state = new RunState.Following();
        new BarrierKeeper(new VerifyBarrier(session), signals).cancelRequest();
        DrainRound round = new DrainRound(context, session, source, copies, survey, split);
        if (!round.catchUp()) {
            return;
        }
        if (survey.departed().isEmpty()) {
            round.reachSnapshot().ifPresent(from -> startCopy(from, split.toCopy()));
        } else {
            departures.release(survey.departed());
        }
    }

    private void startCopy(CopySource from, List<TableBinding> tables) {
        try {
            state = state.copyStarted(() -> copies.start(from, tables, context, afterLoad()));
        } catch (RuntimeException | Error e) {
            from.abandon();
            throw e;
        }
    }

    private AfterLoad afterLoad() {
        return hooks.stream()
                .flatMap(hook -> hook.afterLoad().stream())
                .findFirst()
                .orElse(AfterLoad.NOTHING);
    }

    private void warnOfLeftBehind(Finding warning) {
        Finding worded = warning;
        for (RunHook hook : hooks) {
            worded = hook.leftBehind(worded);
        }
        context.warnings().log(worded);
    }

    private boolean any(Predicate<RunHook> question) {
        return hooks.stream().anyMatch(question);
    }

    private Set<TableShare> beingCopied() {
        return state instanceof RunState.Copying copying ? copying.job().names() : Set.of();
    }

    private void collectCopy() {
        if (state instanceof RunState.Copying copying && copying.job().isDone()) {
            state = state.copyEnded();
            copies.collect(copying.job());
        }
    }

    /** Reads the source's catalog, and brings the target's tables and their stored states in line with it. */
    private Survey survey(Set<TableShare> busy) {
        requests.watch(null);
        Checkpoints checkpoints = session.readCheckpoints();
        Map<TableShare, TableState> states = session.call(TableStateStore.READING, store::tables);
        LiveSource.Stored stored = SourceOwnership.stored(checkpoints, states.values());
        LiveSource.Survey catalog = admission.admit(source.survey(stored), stored);
        List<TablePlan> plans = checks.admit(catalog, states);
        admission.save();

        TargetTables tables = new TargetTables(session);
        TableReconciler reconciler = new TableReconciler(
                context.settings(), rules, session, tables, new Drains(source, catalog, plans), states);
        RunHook.Tables surveyed = new RunHook.Tables(
                plans, states, busy, reconciler.renamed(catalog), reconciler.replaced(catalog), source::isAsSurveyed);
        typeRenames.follow(
                catalog,
                plans,
                states.keySet(),
                newNames -> hooks.forEach(hook -> hook.beforeTypeRenames(newNames, surveyed)));
        if (any(hook -> hook.beforeTables(surveyed))) {
            return survey(busy);
        }
        List<TableBinding> departed = departures.bind(catalog, plans, states);
        Set<TableShare> leftAlone = new HashSet<>(busy);
        departed.forEach(table -> leftAlone.add(table.share()));
        List<TableBinding> bindings = reconciler.reconcile(catalog, plans, leftAlone);
        departures.trackPending(states);
        Set<TableName> toRename = reconciler.renamed(catalog).keySet();
        if (any(hook -> hook.afterTables(toRename))) {
            return survey(busy);
        }
        checks.admitFitted(bindings.stream().map(TableBinding::plan).toList());
        requests.watch(tables.outline());
        lastSurvey = new Survey(catalog, bindings, departed, List.copyOf(states.values()), tables, checkpoints);
        return lastSurvey;
    }

    /** Returns the position that {@code verify} does not want the next stream to pass. */
    private Optional<String> serveBarrier() {
        BarrierKeeper keeper = new BarrierKeeper(new VerifyBarrier(session), signals);
        if (state instanceof RunState.Copying) {
            keeper.cancelRequest();
            return Optional.empty();
        }
        return keeper.serve(state instanceof RunState.AtBarrier reached ? reached.position() : null);
    }

    private Ending stream(Survey survey, List<TableBinding> flowing, Optional<String> barrier) {
        LogStream stream = new LogStream(context, session, source, survey, flowing);
        if (state instanceof RunState.Copying copying) {
            return stream.besideCopy(copying.job());
        }
        BooleanSupplier interrupted = () -> requests.seen() || signals.hasNewWaiters();
        if (barrier.isPresent()) {
            return stream.exactlyTo(barrier.get(), interrupted);
        }
        return stream.follow(
                state instanceof RunState.CatchingUp catchingUp ? catchingUp.goal() : null, !overtaken, interrupted);
    }

    private void streamEnded(Ending ending, Survey survey, Optional<String> barrier) {
        overtaken = ending instanceof Ending.Overtaken;
        if (ending instanceof Ending.CopyAgain again) {
            copies.copyAgain(again.tableId(), again.reason());
        } else if (ending instanceof Ending.CaughtUp && barrier.isPresent()) {
            state = state.barrierReached(barrier.get());
        } else if (ending instanceof Ending.CaughtUp) {
            state = state.caughtUp();
            hooks.forEach(RunHook::caughtUp);
            if (signals.stopping()) {
                // A hook may have left its work undone.
                return;
            }
            signals.caughtUp(blockedBy(survey.states()));
        }
    }

    /** Why a catch-up cannot be reported: each pending table, except those that a user's publication leaves out. */
    private List<String> blockedBy(List<TableState> tables) {
        boolean ownPublication =
                context.settings().find(Keys.SOURCE_PUBLICATION).isEmpty();
        return tables.stream()
                .filter(table -> table.isPending() && (ownPublication || table.isAdopted()))
                .map(table -> table.phase().detail())
                .toList();
    }

    private <T extends AutoCloseable> T keep(T resource) {
        opened.push(resource);
        return resource;
    }
}
