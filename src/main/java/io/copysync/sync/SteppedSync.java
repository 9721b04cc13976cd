package io.copysync.sync;

import static java.util.Objects.requireNonNull;

import io.copysync.config.Settings;
import io.copysync.event.TableShare;
import io.copysync.hook.RunHook;
import io.copysync.hook.SyncEnded;
import io.copysync.pipeline.Meters;
import io.copysync.postgres.Connections;
import io.copysync.shape.TablePlan;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.wiring.LiveSources;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.context.SyncSignals;
import io.copysync.sync.context.Warnings;
import io.copysync.sync.round.LogPeek;
import io.copysync.sync.status.Lookout;
import io.copysync.sync.status.SyncHealth;
import io.copysync.sync.survey.SourceOwnership;
import io.copysync.sync.survey.Survey;
import io.copysync.target.Resources;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A sync that a command drives step by step: it catches up when told to, and otherwise holds the sync's name and writes nothing. */
public final class SteppedSync implements AutoCloseable {
    private final SyncContext context;
    private final Function<RunHook.Scope, List<RunHook>> hooks;
    private @Nullable SyncRun run;
    private @Nullable Survey survey;

    public SteppedSync(Settings settings, Function<RunHook.Scope, List<RunHook>> hooks) {
        this.hooks = hooks;
        Meters meters = new Meters(settings, null);
        Resources resources = Engines.newResources();
        this.context = new SyncContext(
                settings,
                resources,
                meters,
                new SyncHealth(meters),
                new SyncSignals(),
                new Warnings(),
                new Lookout(settings, resources),
                null);
    }

    /**
     * Starts a sync without its first copy, between tables that are equal and that nobody writes.
     *
     * @param equal their names. Every other table is left to be copied by the next run
     */
    public void startFromEqual(Set<TableShare> equal) {
        open().startFromEqual(equal);
    }

    /**
     * Applies all that the source has committed by now. The run's hooks stay open until the next step.
     *
     * @return whether there was any row to apply or to copy
     */
    public boolean catchUp() {
        Meters meters = context.meters();
        long before = meters.changesRead() + meters.rowsCopied();
        survey = open().catchUpAndCloseSource();
        return meters.changesRead() + meters.rowsCopied() > before;
    }

    /** The tables as the last catch-up left them. */
    public List<TablePlan> plans() {
        return requireNonNull(survey).bindings().stream()
                .map(TableBinding::plan)
                .toList();
    }

    /** Names what the source's log shows to have been written since the last catch-up. */
    public Set<String> writtenSince(TargetSession session) {
        try (LiveSource source = LiveSources.open(context.settings())) {
            return LogPeek.writtenSince(requireNonNull(survey), session, source);
        } catch (LogGap gap) {
            throw SourceOwnership.explain(gap);
        }
    }

    @Override
    public void close() {
        Connections.discard(run);
        run = null;
    }

    private SyncRun open() {
        close();
        try {
            run = new SyncRun(context, hooks);
            return run;
        } catch (SyncEnded e) {
            throw e.asRefusal();
        }
    }
}
