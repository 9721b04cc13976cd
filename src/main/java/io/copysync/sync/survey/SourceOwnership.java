package io.copysync.sync.survey;

import io.copysync.NeedsAttentionException;
import io.copysync.snapshot.CopySource;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.state.Checkpoints;
import io.copysync.state.Gaps;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes sure, at the start of a run, that the source's log is this sync's own and has no gap. */
public final class SourceOwnership {
    private static final Logger LOG = LoggerFactory.getLogger(SourceOwnership.class);

    private final TargetSession session;
    private final LiveSource source;
    private final SurveyChecks checks;
    private final TableStateStore store;

    public SourceOwnership(TargetSession session, LiveSource source, SurveyChecks checks) {
        this.session = session;
        this.source = source;
        this.checks = checks;
        this.store = new TableStateStore(session);
    }

    /** After a gap it starts over if {@code resync} has asked for all tables, and stops otherwise. */
    public void take() {
        try {
            claim();
        } catch (LogGap gap) {
            if (!session.call(TableStateStore.READING, store::requests).contains(TableStateStore.ALL)) {
                throw explain(gap);
            }
            LOG.warn("{} Starting over, as resync asks.", gap.getMessage());
            session.run(TableStateStore.STORING, () -> forget(gap));
            claim();
        }
    }

    public static NeedsAttentionException explain(LogGap gap) {
        return new NeedsAttentionException(
                gap.getMessage()
                        + "\nChanges may be missing, so the sync cannot go on. Copy all tables again:  copysync resync",
                gap);
    }

    /** What the target has stored, in the form that a source compares its catalog with. */
    public static LiveSource.Stored stored(Checkpoints checkpoints, Collection<TableState> tables) {
        Map<String, LiveSource.Known> known = new HashMap<>();
        for (TableState table : tables) {
            if (!table.id().isEmpty()) {
                known.put(
                        table.id(),
                        new LiveSource.Known(
                                table.source(),
                                table.fingerprint(),
                                table.phase().appliesAfter().orElse(null),
                                !table.flows()));
            }
        }
        return new LiveSource.Stored(checkpoints.offset(LiveSource.STREAM).orElse(null), known, checkpoints.notes());
    }

    private void claim() {
        Optional<String> owned =
                session.call(TableStateStore.READING, () -> store.exists() ? store.source() : Optional.empty());
        String identity = source.identity();
        if (owned.isPresent()
                && !owned.get().equals(identity)
                && !source.mayContinue(
                        owned.get(),
                        session.call(TableStateStore.READING, store::checkpoint).orElse(null))) {
            throw new LogGap("The source is not the database that '%s' has synced so far: it was %s, and is %s."
                    .formatted(session.state().syncName(), owned.get(), identity));
        }
        checks.admitSource(source.check(owned.isPresent()));
        if (owned.isEmpty()) {
            checks.admitFirstStart(source.describe());
        }
        Checkpoints checkpoints = session.readCheckpoints();
        if (owned.isEmpty()) {
            session.run(TableStateStore.STORING, () -> store.source(identity));
        }
        LiveSource.Stored stored = stored(
                checkpoints,
                session.call(TableStateStore.READING, store::tables).values());
        String start = source.claim(stored);

        if (owned.isPresent() && !owned.get().equals(identity)) {
            session.run(TableStateStore.STORING, () -> store.source(identity));
        }
        if (!start.equals(stored.checkpoint())) {
            session.run(
                    TableStateStore.STORING,
                    () -> session.transaction().commit(checkpoints, Map.of(LiveSource.STREAM, start)));
        }
    }

    private void forget(LogGap gap) throws SQLException {
        boolean sameSource = store.source().equals(Optional.of(source.identity()));
        store.forgetLog();
        CopySource.forgetInterrupted(session);
        if (!sameSource) {
            store.source(null);
        }
        for (TableState table : store.tables().values()) {
            if (table.phase().appliesAfter().isPresent()) {
                new Gaps(session).open(table.target(), null, "the source's log was lost (" + gap.getMessage() + ")");
            }
            // Only the next survey can tell that a table is gone, and prune must not take it for a leftover until then.
            store.put(table.isHeld() ? table.gone().needsCopy("resync") : table.gone());
        }
    }
}
