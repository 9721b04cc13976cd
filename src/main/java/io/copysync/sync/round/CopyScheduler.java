package io.copysync.sync.round;

import static java.util.stream.Collectors.toMap;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.shape.ShapeRules;
import io.copysync.snapshot.AfterLoad;
import io.copysync.snapshot.CopySource;
import io.copysync.snapshot.SnapshotJob;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.Checkpoints;
import io.copysync.state.Gaps;
import io.copysync.state.StateTable;
import io.copysync.state.TableClaims;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.context.SyncSignals;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.FiringForeignKeys;
import io.copysync.target.deadletter.DeadLetters;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which tables are copied and which are streamed, and moves tables between the two. Only the sync's thread uses it. */
public final class CopyScheduler {
    private static final Logger LOG = LoggerFactory.getLogger(CopyScheduler.class);

    /** The tables of a survey that the stream goes on with, and those that need a copy. A draining table is among both. */
    public record Split(List<TableBinding> streamed, List<TableBinding> toCopy) {
        public List<TableBinding> draining() {
            return toCopy.stream()
                    .filter(table -> table.state().phase().isDraining())
                    .toList();
        }
    }

    private final TargetSession session;
    private final LiveSource source;
    private final ShapeRules rules;
    private final TableStateStore store;

    public CopyScheduler(TargetSession session, LiveSource source, ShapeRules rules) {
        this.session = session;
        this.source = source;
        this.rules = rules;
        this.store = new TableStateStore(session);
    }

    /** Marks the tables that {@code resync} has asked for. No copy may be running. */
    public void takeRequests() {
        session.run(TableStateStore.STORING, () -> {
            Set<String> asked = store.requests();
            if (asked.isEmpty()) {
                return;
            }
            for (TableState table : store.tables().values()) {
                if (asked.contains(TableStateStore.ALL) || asked.contains(StateTable.key(table.target()))) {
                    store.put(drainedIfNeeded(table.resynced()));
                }
            }
            for (String request : asked) {
                store.request(request, false);
            }
        });
    }

    /** Marks a table whose changes the stream cannot apply for certain. If it is draining already, the rest of its log is lost. */
    public void copyAgain(String tableId, String reason) {
        session.run(TableStateStore.STORING, () -> {
            for (TableState table : store.tables().values()) {
                if (table.id().equals(tableId) && table.flows()) {
                    store.put(drainedIfNeeded(table.needsDrainAndCopy(reason)));
                } else if (table.id().equals(tableId) && table.phase().isDraining()) {
                    new Gaps(session).open(table.target(), null, reason);
                    store.put(table.needsCopy(table.phase().detail()));
                }
            }
        });
    }

    /**
     * Lets copied and paused tables join the stream. If it has passed such a table's position, it goes back there, and the other tables
     * skip what they have. The source still has that log, since nothing is acknowledged during a copy.
     */
    public void joinCopiedTables() {
        session.run(TableStateStore.STORING, () -> {
            Collection<TableState> tables = store.tables().values();
            Optional<String> oldest = tables.stream()
                    .filter(table -> table.phase().awaitsJoin())
                    .map(table -> table.phase().appliesAfter().orElseThrow())
                    .min(source::compare);
            if (oldest.isPresent()) {
                join(tables, oldest.get());
            }
        });
    }

    /** Foreign keys that fire hold only among tables at one position, so linked tables are copied together. */
    public Split split(List<TableBinding> bindings) {
        FiringForeignKeys keys = FiringForeignKeys.read(session);
        for (TableBinding table : bindings) {
            keys.refuseInexactActions(
                    table.plan().target(),
                    table.source().foreignKeys().stream().map(rules::map).toList());
        }
        Set<TableName> waiting = new HashSet<>();
        bindings.stream()
                .filter(table -> !table.state().flows())
                .map(table -> table.share().table())
                // The other origins of a table that has no such key stream on.
                .filter(name -> keys.keys().stream()
                        .anyMatch(
                                key -> key.child().equals(name) || key.parent().equals(name)))
                .forEach(name -> waiting.addAll(keys.linkedWith(name)));
        Split split = new Split(new ArrayList<>(), new ArrayList<>());
        session.run(TableStateStore.STORING, () -> {
            for (TableBinding table : bindings) {
                TableBinding now = table;
                if (table.state().flows() && waiting.contains(table.share().table())) {
                    String reason = "a foreign key links it to a table that is copied";
                    boolean keepsPast = table.plan().target().keeping().keep().keepsPast();
                    now = table.in(
                            keepsPast
                                    ? table.state().needsDrainAndCopy(reason)
                                    : table.state().needsCopy(reason));
                    store.put(now.state());
                }
                if (!now.state().flows()) {
                    split.toCopy.add(now);
                }
                if (now.state().flows() || now.state().phase().isDraining()) {
                    split.streamed.add(now);
                }
            }
        });
        return split;
    }

    public CopySource prepare(List<TableBinding> tables, SyncSignals signals) {
        List<TableShare> names = tables.stream().map(TableBinding::share).toList();
        session.run(
                TableStateStore.READING,
                () -> new TableClaims(session.state()).refuseIfShared(session.connection(), names, "a copy"));
        return CopySource.prepare(session, source, tables, signals::stopping);
    }

    /** Takes tables out of the stream, which has applied every commit up to their snapshot's position and none after it. */
    public void pause(List<TableBinding> drained, String position) {
        session.run(TableStateStore.STORING, () -> {
            for (TableBinding table : drained) {
                store.put(table.state().pauseAt(position));
            }
        });
    }

    public SnapshotJob start(CopySource from, List<TableBinding> tables, SyncContext context, AfterLoad afterLoad) {
        new DeadLetters(session)
                .supersede(tables.stream().map(TableBinding::share).toList());
        return new SnapshotJob(session.target(), from, tables, context.meters(), context::progressed, afterLoad);
    }

    /**
     * Throws what a finished copy failed with, unless the next survey may cure it. No snapshot or lock holds a user's type
     * still, so rows can come in a form that the target's type does not have yet.
     */
    public void collect(SnapshotJob job) {
        try {
            job.throwFailure();
        } catch (NeedsAttentionException e) {
            Map<String, SourceTable> now =
                    source.describe().tables().stream().collect(toMap(SourceTable::id, table -> table));
            if (job.tables().stream()
                    .filter(table -> !table.source().table().types().isEmpty())
                    .allMatch(
                            table -> hasSameTypes(table, now.get(table.source().id())))) {
                throw e;
            }
            LOG.info("The source's schema changed during the copy; starting the unfinished tables over");
        }
    }

    /** Without a keep rule no table is drained. With one, the next survey decides for each table. */
    private TableState drainedIfNeeded(TableState table) {
        return table.isCopying() && !rules.hasKeepRules()
                ? table.needsCopy(table.phase().detail())
                : table;
    }

    /** A drained table's fingerprint also has its earlier shapes, and so differs from every fresh one. */
    private static boolean hasSameTypes(TableBinding table, @Nullable SourceTable now) {
        return now != null
                && (table.state().phase().isDraining()
                        ? table.source().table().types().equals(now.table().types())
                        : table.source().fingerprint().equals(now.fingerprint()));
    }

    private void join(Collection<TableState> tables, String oldestCopy) throws SQLException {
        Checkpoints checkpoints = session.readCheckpoints();
        String checkpoint = checkpoints.offset(LiveSource.STREAM).orElseThrow();
        boolean goesBack = source.compare(oldestCopy, checkpoint) < 0;
        List<TableState> moved = new ArrayList<>();
        for (TableState table : tables) {
            if (table.phase().awaitsJoin()) {
                moved.add(table.joinStream());
            } else if (goesBack
                    && table.phase().isStreamed()
                    && source.compare(table.phase().appliesAfter().orElseThrow(), checkpoint) < 0) {
                moved.add(table.skipTo(checkpoint));
            }
        }
        store.putAll(moved);
        if (goesBack) {
            session.transaction().commit(checkpoints, Map.of(LiveSource.STREAM, oldestCopy));
        }
    }
}
