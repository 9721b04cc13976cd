package io.copysync.verify;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.TableShare;
import io.copysync.filter.FilteredSnapshot;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.state.VerifyBarrier;
import io.copysync.support.Wait;
import io.copysync.sync.status.RunningSync;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a snapshot of each side. If a sync is running, a {@link VerifyBarrier} brings both to the same position. */
final class SnapshotAligner {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotAligner.class);
    private static final String DOING = "Cannot read the sync's state in the target";
    private static final int TRIES = 3;
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration SLOW_POLL = Duration.ofSeconds(1);

    private final TargetSession session;
    private final LiveSource source;
    private final Duration pause;
    private final UnaryOperator<List<SourceTable>> choice;
    private final TableStateStore store;
    private final VerifyBarrier barrier;
    private int lapses;

    /** The choice tells which of the source's tables will be compared, and in which order. */
    SnapshotAligner(TargetSession session, LiveSource source, Duration pause, UnaryOperator<List<SourceTable>> choice) {
        this.choice = choice;
        this.session = session;
        this.source = source;
        this.pause = pause;
        this.store = new TableStateStore(session);
        this.barrier = new VerifyBarrier(session);
    }

    SnapshotPair take() {
        Optional<String> owned = session.call(DOING, () -> store.exists() ? store.source() : Optional.empty());
        if (owned.isEmpty()) {
            return unaligned(Map.of());
        }
        if (!owned.get().equals(source.identity())) {
            throw new NeedsAttentionException(
                    "The sync '%s' reads %s, and source.url leads to %s.\nGive the sync's own URL."
                            .formatted(session.state().syncName(), owned.get(), source.identity()));
        }
        boolean told = false;
        while (RunningSync.mayBeRunning(session)) {
            if (Thread.currentThread().isInterrupted()) {
                throw new TransientException("The comparison was interrupted.");
            }
            VerifyBarrier.Turn asked = VerifyBarrier.Turn.ask(pause);
            if (session.call(DOING, store::isSettled) && barrier.start(asked)) {
                Optional<SnapshotPair> snapshots = alignedInTurn(asked);
                if (snapshots.isPresent()) {
                    return snapshots.get();
                }
            } else {
                if (!told) {
                    LOG.info("Waiting for the sync to finish a copy, or for another verify");
                }
                told = true;
                Wait.sleep(SLOW_POLL);
            }
        }
        return unaligned(session.call(DOING, store::tables));
    }

    /** Makes one try beside a running sync. Empty if that is copying, is serving another request, or has gone on. */
    Optional<SnapshotPair> tryAligned() {
        VerifyBarrier.Turn asked = VerifyBarrier.Turn.ask(pause);
        return session.call(DOING, store::isSettled) && barrier.start(asked) ? alignedInTurn(asked) : Optional.empty();
    }

    private Optional<SnapshotPair> alignedInTurn(VerifyBarrier.Turn asked) {
        try {
            return aligned(asked);
        } finally {
            Connections.discard(() -> barrier.end(asked));
        }
    }

    /** Takes the snapshots at once, for a caller that knows that no sync is writing. */
    SnapshotPair takeAtRest() {
        return unaligned(session.call(DOING, store::tables));
    }

    /** The target's snapshot comes first, so that a sync which starts now cannot make it newer than the source's. */
    private SnapshotPair unaligned(Map<TableShare, TableState> tracked) {
        Connection target = targetSnapshot();
        try {
            LiveSource.Survey survey = source.describe();
            return new SnapshotPair(survey, sourceSnapshot(survey), target, tracked, false);
        } catch (RuntimeException e) {
            Connections.discard(target);
            throw e;
        }
    }

    /** Empty if the sync stopped waiting for the snapshots, or has ended. */
    private Optional<SnapshotPair> aligned(VerifyBarrier.Turn asked) {
        VerifyBarrier.Turn held = asked.at(VerifyBarrier.Stage.HELD, "");
        if (!answers(asked, held)) {
            return Optional.empty();
        }
        Deque<AutoCloseable> opened = new ArrayDeque<>();
        try {
            LiveSource.Survey survey = source.describe();
            Snapshot snapshot = sourceSnapshot(survey);
            opened.push(snapshot);
            VerifyBarrier.Turn bound = held.at(VerifyBarrier.Stage.BOUND, snapshot.position());
            VerifyBarrier.Turn reached = held.at(VerifyBarrier.Stage.REACHED, snapshot.position());
            if (!barrier.move(held, bound)) {
                return lapsed();
            }
            if (!answers(bound, reached)) {
                return Optional.empty();
            }
            Map<TableShare, TableState> tracked = session.call(DOING, store::tables);
            Connection target = targetSnapshot();
            opened.push(target);
            if (!barrier.turn(target).equals(Optional.of(reached))) {
                return lapsed();
            }
            opened.clear();
            return Optional.of(new SnapshotPair(survey, snapshot, target, tracked, true));
        } catch (SQLException e) {
            throw SqlErrors.explain(DOING, e);
        } finally {
            opened.forEach(Connections::discard);
        }
    }

    private boolean answers(VerifyBarrier.Turn move, VerifyBarrier.Turn answer) {
        for (int looks = 1; !Wait.atMost(SLOW_POLL, POLL, () -> !barrier.turn().equals(Optional.of(move))); looks++) {
            if (!RunningSync.mayBeRunning(session)) {
                return false;
            }
            if (looks == 5) {
                LOG.info("Waiting for the sync to catch up. See how far behind it is:  copysync status");
            }
        }
        return barrier.turn().equals(Optional.of(answer));
    }

    private Optional<SnapshotPair> lapsed() {
        if (++lapses == TRIES) {
            throw new TransientException(
                    ("%d times, a snapshot took longer than the %d ms for which the sync may pause."
                                    + " The source's waits for the transactions that are open there.\nTry again when there"
                                    + " are no long ones, or allow more:  --max-pause 5m")
                            .formatted(TRIES, pause.toMillis()));
        }
        return Optional.empty();
    }

    private Snapshot sourceSnapshot(LiveSource.Survey survey) {
        return new FilteredSnapshot(source.snapshot(choice.apply(survey.tables())), session.target());
    }

    private Connection targetSnapshot() {
        Connection connection = null;
        try {
            connection = session.target().connect();
            connection.setAutoCommit(false);
            Sql.execute(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ WRITE");
            // This first query also takes the snapshot.
            Connections.pinTransaction(connection);
            return connection;
        } catch (SQLException e) {
            Connections.discard(connection);
            throw SqlErrors.explain("Cannot take a snapshot of the target", e);
        }
    }
}
