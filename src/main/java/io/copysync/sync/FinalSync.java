package io.copysync.sync;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.event.TableShare;
import io.copysync.migrate.SchemaFollower;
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
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The sync as its cutover drives it: it catches up when told to, and otherwise holds the sync's name and writes nothing. */
public final class FinalSync implements AutoCloseable {
    private final SyncContext context;
    private @Nullable SyncRun run;
    private @Nullable Survey survey;

    public FinalSync(Settings settings) {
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
     * Applies all that the source has committed by now, and builds what need not wait for the cutover.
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

    /** Empty unless {@code target.objects} asks for more than keys. */
    public Optional<SchemaFollower> objects() {
        return requireNonNull(run).objects();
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
            run = new SyncRun(context, CutoverGate.FOR_CUTOVER);
            return run;
        } catch (SyncWasCutOver e) {
            throw new NeedsAttentionException(String.valueOf(e.getMessage()), e);
        }
    }
}
