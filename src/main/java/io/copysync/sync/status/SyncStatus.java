package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.migrate.ObjectLedger;
import io.copysync.pipeline.Quantities;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.AuditResult;
import io.copysync.state.Gaps;
import io.copysync.state.Heartbeat;
import io.copysync.state.LastStop;
import io.copysync.state.TablePhase;
import io.copysync.state.TableStateStore;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a sync stands, from what it has stored in the target and what the source tells.
 *
 * @param position the checkpoint of a live source; null for a sync of logs or pushed changes
 * @param heartbeat null unless a live sync has just stored one
 * @param consistent whether the target is one state of the source: every copy is done, and the stream has passed it
 * @param sourceProblem why the source could not be asked for the backlog
 * @param gaps by target table, also for tables that have left the sync
 * @param source the identity of a live source
 * @param stop null unless the sync has stopped with an error that a restart does not cure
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
        Map<TableShare, List<Gaps.Gap>> gaps,
        @Nullable String source,
        @Nullable LastStop stop) {

    /**
     * How far a migration has come.
     *
     * @param objects null unless the sync has run with more than keys
     * @param cutOverAt null unless the sync was cut over
     */
    public record Migration(
            ObjectLedger.@Nullable Summary objects,
            @Nullable String cutOverAt) {}

    static final LiveSource.Backlog UNKNOWN = new LiveSource.Backlog(OptionalLong.empty(), OptionalLong.empty());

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
        return read(settings, () -> LiveSources.open(settings));
    }

    /** Reads only the target, and so leaves out what the source would tell. */
    public static SyncStatus readFromTarget(Settings settings) {
        return read(settings, () -> {
            throw new SettingsException("Only the target was read.");
        });
    }

    /** The names of all syncs that have state in the target. */
    public static List<String> names(Settings settings) {
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session()) {
            return session.call(TableStateStore.READING, new TableStateStore(session)::syncNames);
        }
    }

    private static SyncStatus read(Settings settings, Supplier<LiveSource> opener) {
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session();
                SourceLink source = new SourceLink(opener)) {
            TableStateStore store = new TableStateStore(session);
            store.refuseUnknownName();
            boolean running = RunningSync.isRunning(session);
            Heartbeat beat = running ? Heartbeat.read(session).orElse(null) : null;
            String position =
                    session.call(TableStateStore.READING, store::checkpoint).orElse(null);
            return StoredStatus.read(session).at(position, running, beat, source);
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

    SyncStatus with(LiveSource.Backlog newBacklog, boolean nowConsistent, @Nullable String problem) {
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
                gaps,
                source,
                stop);
    }
}
