package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.migrate.CutoverState;
import io.copysync.migrate.ObjectLedger;
import io.copysync.pipeline.Quantities;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.AuditResult;
import io.copysync.state.Gaps;
import io.copysync.state.Heartbeat;
import io.copysync.state.StateTable;
import io.copysync.state.TablePhase;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.wiring.Engines;
import io.copysync.upgrade.SplitWritersUpgrade;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Where a sync stands, from what it has stored in the target and what the source tells.
 *
 * @param position the checkpoint of a live source; null for a sync of logs or pushed changes
 * @param heartbeat null unless a live sync has just stored one
 * @param consistent whether the target is one state of the source: every copy is done, and the stream has passed it
 * @param sourceProblem why the source could not be asked for the backlog
 * @param gaps by target table, also for tables that have left the sync
 */
public record SyncStatus(
        String name,
        boolean running,
        @Nullable String position,
        @Nullable Heartbeat heartbeat,
        LiveSource.Backlog backlog,
        boolean consistent,
        List<Entry> tables,
        long deadLetters,
        @Nullable String sourceProblem,
        Migration migration,
        Map<TableShare, List<Gaps.Gap>> gaps) {

    /**
     * How far a migration has come.
     *
     * @param objects null unless the sync has run with more than keys
     * @param cutOverAt null unless the sync was cut over
     */
    public record Migration(
            ObjectLedger.@Nullable Summary objects,
            @Nullable String cutOverAt) {}

    private static final LiveSource.Backlog UNKNOWN =
            new LiveSource.Backlog(OptionalLong.empty(), OptionalLong.empty());

    /** One table, with the progress of its copy if one is running. */
    public record Entry(
            TableName source,
            TableShare target,
            TablePhase phase,
            Heartbeat.@Nullable Progress copied,
            long deadLetters,
            @Nullable AuditResult audit) {
        /** One of copying, streaming and pending. */
        public String state() {
            if (phase instanceof TablePhase.Copying) {
                return "copying";
            }
            return phase instanceof TablePhase.Pending ? "pending" : "streaming";
        }

        /** Why the table is pending or being copied. */
        public String detail() {
            return phase.detail();
        }

        /** The detail and how far a copy has come, or else what the audit last found. */
        public String remark() {
            if (audit != null && detail().isEmpty()) {
                return audit.describe();
            }
            return copied == null
                    ? detail()
                    : "%s: %s of about %s"
                            .formatted(
                                    detail(),
                                    Quantities.number(copied.rows()),
                                    Quantities.count(Math.max(copied.rows(), copied.expected()), "row"));
        }
    }

    /** Changes nothing. A source that is not given or cannot be reached only leaves its figures out. */
    public static SyncStatus read(Settings settings) {
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session();
                SourceLink source = new SourceLink(() -> LiveSources.open(settings))) {
            new TableStateStore(session).refuseUnknownName();
            return read(
                    session,
                    source,
                    RunningSync.isRunning(session),
                    Heartbeat.read(session).orElse(null));
        }
    }

    public static SyncStatus read(TargetSession session, SourceLink source, boolean running, @Nullable Heartbeat last) {
        TableStateStore store = new TableStateStore(session);
        Heartbeat beat = running ? last : null;
        String position =
                session.call(TableStateStore.READING, store::checkpoint).orElse(null);
        List<TableState> states = session.call(TableStateStore.READING, store::tables).values().stream()
                .filter(table -> !table.isGone())
                .toList();
        Map<TableShare, Long> letters = new DeadLetters(session).counts();
        Map<String, AuditResult> audits = AuditResult.readAll(session);
        List<Entry> tables = states.stream()
                .map(table -> new Entry(
                        table.source(),
                        table.target(),
                        table.phase(),
                        beat == null || !table.isCopying()
                                ? null
                                : beat.copied().get(table.target().toString()),
                        letters.getOrDefault(table.target(), 0L),
                        audits.get(StateTable.key(table.target()))))
                .toList();
        Optional<String> identity = session.call(TableStateStore.READING, store::source);
        SyncStatus stored = new SyncStatus(
                session.state().syncName(),
                running,
                position,
                beat,
                UNKNOWN,
                false,
                tables,
                letters.values().stream().mapToLong(Long::longValue).sum(),
                null,
                new Migration(
                        session.call(TableStateStore.READING, new ObjectLedger(session)::summary)
                                .orElse(null),
                        new CutoverState(session)
                                .mark()
                                .map(CutoverState.Mark::at)
                                .orElse(null)),
                session.call(TableStateStore.READING, new Gaps(session)::all));
        if (position == null || stored.migration().cutOverAt() != null) {
            return stored;
        }
        try {
            return source.ask(
                    identity.orElse(""),
                    live -> stored.with(
                            live.backlog(position),
                            !session.call(TableStateStore.READING, () -> SplitWritersUpgrade.isNeeded(session))
                                    && states.stream()
                                            .filter(table -> !table.isPending())
                                            .allMatch(table -> table.phase() instanceof TablePhase.Streaming streaming
                                                    && live.compare(streaming.position(), position) <= 0),
                            null));
        } catch (CopySyncException | LogGap e) {
            return stored.with(UNKNOWN, false, e.getMessage());
        }
    }

    /** How many tables wait for a copy, or are being copied. */
    public long copying() {
        return tables.stream()
                .filter(table -> table.phase() instanceof TablePhase.Copying)
                .count();
    }

    public long pending() {
        return tables.stream()
                .filter(table -> table.phase() instanceof TablePhase.Pending)
                .count();
    }

    /** This status with a new backlog, for when the target is away and the source's log still grows. */
    public SyncStatus withBacklogFrom(SourceLink source) {
        String checkpoint = position;
        try {
            return checkpoint == null
                    ? this
                    : with(source.ask(null, live -> live.backlog(checkpoint)), consistent, null);
        } catch (CopySyncException | LogGap e) {
            return with(UNKNOWN, consistent, e.getMessage());
        }
    }

    private SyncStatus with(LiveSource.Backlog newBacklog, boolean nowConsistent, @Nullable String problem) {
        return new SyncStatus(
                name,
                running,
                position,
                heartbeat,
                newBacklog,
                nowConsistent,
                tables,
                deadLetters,
                problem,
                migration,
                gaps);
    }
}
