package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.event.TableShare;
import io.copysync.hook.SyncEnd;
import io.copysync.migrate.ObjectLedger;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.state.AuditResult;
import io.copysync.state.Gaps;
import io.copysync.state.Heartbeat;
import io.copysync.state.LastStop;
import io.copysync.state.StateTable;
import io.copysync.state.TablePhase;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.sync.wiring.RunHooks;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.upgrade.SplitWritersUpgrade;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link SyncStatus} that seldom changes, so that a running sync need not read it for each heartbeat.
 *
 * @param writersApart whether an earlier release has left its writers at different positions
 */
record StoredStatus(
        String name,
        @Nullable String identity,
        List<TableState> states,
        Map<TableShare, Long> letters,
        Map<String, AuditResult> audits,
        SyncStatus.Migration migration,
        Map<TableShare, List<Gaps.Gap>> gaps,
        boolean writersApart,
        @Nullable LastStop stop) {

    static StoredStatus read(TargetSession session) {
        TableStateStore store = new TableStateStore(session);
        return session.call(
                TableStateStore.READING,
                () -> new StoredStatus(
                        session.state().syncName(),
                        store.source().orElse(null),
                        store.tables().values().stream()
                                .filter(table -> !table.isGone())
                                .toList(),
                        new DeadLetters(session).counts(),
                        AuditResult.readAll(session),
                        new SyncStatus.Migration(
                                new ObjectLedger(session).summary().orElse(null),
                                RunHooks.endOf(session).map(SyncEnd::at).orElse(null)),
                        new Gaps(session).all(),
                        SplitWritersUpgrade.isNeeded(session),
                        LastStop.read(session).orElse(null)));
    }

    /** The whole status at a checkpoint, with what the source tells of that. The heartbeat is null unless it is running. */
    SyncStatus at(@Nullable String position, boolean running, @Nullable Heartbeat beat, SourceLink source) {
        SyncStatus stored = new SyncStatus(
                name,
                running,
                position,
                beat,
                SyncStatus.UNKNOWN,
                false,
                states.stream().map(table -> entry(table, beat)).toList(),
                letters.values().stream().mapToLong(Long::longValue).sum(),
                null,
                migration,
                gaps,
                identity,
                running || migration.cutOverAt() != null ? null : stop);
        if (position == null || migration.cutOverAt() != null) {
            return stored;
        }
        try {
            return source.ask(
                    identity == null ? "" : identity,
                    live -> stored.with(live.backlog(position), isConsistent(live, position), null));
        } catch (CopySyncException | LogGap e) {
            return stored.with(SyncStatus.UNKNOWN, false, e.getMessage());
        }
    }

    private SyncStatus.Entry entry(TableState table, @Nullable Heartbeat beat) {
        return new SyncStatus.Entry(
                table.source(),
                table.target(),
                table.phase(),
                beat == null || !table.isCopying()
                        ? null
                        : beat.copied().get(table.target().toString()),
                letters.getOrDefault(table.target(), 0L),
                audits.get(StateTable.key(table.target())));
    }

    private boolean isConsistent(LiveSource source, String position) {
        return !writersApart
                && states.stream()
                        .filter(table -> !table.isPending())
                        .allMatch(table -> table.phase() instanceof TablePhase.Streaming streaming
                                && source.compare(streaming.position(), position) <= 0);
    }
}
