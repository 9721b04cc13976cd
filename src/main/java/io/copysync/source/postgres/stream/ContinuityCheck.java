package io.copysync.source.postgres.stream;

import io.copysync.TransientException;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.Intake;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.slot.Branch;
import io.copysync.source.postgres.slot.LogPositions;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.UnreadableRows;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Makes sure that the source's log is still the one that the target was built from. A source that was restored from a
 * snapshot keeps its identity and its slot, and soon writes other transactions at the same LSNs.
 *
 * <p>A slot that is confirmed up to the checkpoint proves that the source has been there. Otherwise the log is read again
 * from the last transaction that the target has, and must agree with the {@link ContinuityNote}. A later timeline passes if
 * it branched off after all that the target holds, as that of a promoted standby which lost nothing does.
 */
public final class ContinuityCheck {
    private final Connection connection;
    private final Slot slot;
    private long timeline = ContinuityNote.UNKNOWN_TIMELINE;

    public ContinuityCheck(Connection connection, Slot slot) {
        this.connection = connection;
        this.slot = slot;
    }

    /** Learns the timeline for a slot that has just been created. */
    public void start() throws SQLException {
        readTimelines();
    }

    /** Throws a {@link LogGap} if the slot does not reach the checkpoint, or the log before the checkpoint has changed. */
    public void verify(long checkpoint, LiveSource.Stored stored) throws SQLException {
        long confirmed = slot.checkReaches(connection, checkpoint);
        Optional<ContinuityNote> note = ContinuityNote.in(stored.notes());
        // The checkpoint is behind the last transaction while a copied table catches up.
        long streamed = Math.max(
                checkpoint,
                note.filter(ContinuityNote::hasCommit)
                        .map(last -> last.lsn() + 1)
                        .orElse(0L));
        long held = stored.tables().values().stream()
                .map(LiveSource.Known::position)
                .filter(Objects::nonNull)
                .mapToLong(Lsn::parse)
                .reduce(streamed, Math::max);

        checkLogReaches(held);
        checkTimeline(note, confirmed, held);
        if (note.isPresent() && Math.max(confirmed, note.get().lsn()) < streamed) {
            compareLog(note.get(), confirmed, streamed);
        }
    }

    /**
     * Returns an observer that keeps the note up to date during one stream.
     *
     * @param from where the stream starts, which is after the checkpoint if it skips log
     */
    LogReader.CommitObserver follow(StreamPlan plan, long from, Intake intake) {
        Optional<ContinuityNote> stored = ContinuityNote.in(plan.notes());
        ContinuityNote start = stored.filter(
                        note -> note.publication().equals(slot.publication()) && from == Lsn.parse(plan.from()))
                .orElse(new ContinuityNote(timeline, from, ContinuityNote.NO_COMMIT, slot.publication()));
        ContinuityNote onThisTimeline =
                new ContinuityNote(timeline, start.lsn(), start.timestamp(), slot.publication());
        if (!stored.equals(Optional.of(onThisTimeline))) {
            onThisTimeline.storeIn(intake);
        }
        return (lsn, timestamp) -> {
            if (lsn >= start.lsn()) {
                new ContinuityNote(timeline, lsn, timestamp, slot.publication()).storeIn(intake);
            }
        };
    }

    private void checkLogReaches(long held) throws SQLException {
        String end = LogPositions.flushed(connection);
        if (Lsn.parse(end) >= held) {
            return;
        }
        String behind = "its log ends at " + end + ", and the target holds changes up to " + Lsn.format(held);
        if (LogPositions.isStandby(connection)) {
            throw new TransientException("The source is a standby that has yet to catch up: " + behind + ".");
        }
        throw restored(behind);
    }

    /** Without a note, any branch in the stretch that the slot has not confirmed counts as a restore. */
    private void checkTimeline(Optional<ContinuityNote> note, long confirmed, long held) throws SQLException {
        List<Branch> branches = readTimelines();
        long stored = note.map(ContinuityNote::timeline).orElse(ContinuityNote.UNKNOWN_TIMELINE);
        boolean unknown = stored == ContinuityNote.UNKNOWN_TIMELINE;
        if (timeline == ContinuityNote.UNKNOWN_TIMELINE || stored == timeline || (unknown && note.isPresent())) {
            return;
        }
        if (!unknown && branches.stream().noneMatch(branch -> branch.timeline() == stored)) {
            throw restored("its timeline " + timeline + " does not descend from timeline " + stored);
        }
        for (Branch branch : branches) {
            if ((unknown ? branch.lsn() >= confirmed : branch.timeline() == stored) && branch.lsn() < held) {
                throw restored("it left timeline %d at %s, and the target holds changes up to %s"
                        .formatted(branch.timeline(), Lsn.format(branch.lsn()), Lsn.format(held)));
            }
        }
    }

    /** A standby's timeline stays unknown, since it can change in the middle of a stream. */
    private List<Branch> readTimelines() throws SQLException {
        if (LogPositions.isStandby(connection)) {
            return List.of();
        }
        timeline = Long.parseLong(Sql.text(connection, "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"), 16);
        return Branch.before(timeline, slot);
    }

    private void compareLog(ContinuityNote note, long confirmed, long end) throws SQLException {
        LogComparison comparison = new LogComparison(note, note.hasCommit() && note.lsn() >= confirmed, end);
        Slot asRead = slot.withPublication(note.publication());
        try (ReplicationStream stream = new ReplicationStream(asRead, note.lsn(), false, () -> 0)) {
            while (!comparison.done) {
                stream.poll(comparison);
            }
        } catch (SQLException e) {
            if (SqlErrors.state(e).equals(UnreadableRows.PUBLICATION_MISSING)) {
                throw SlotStreamer.beforePublication(asRead);
            }
            throw e;
        }
    }

    private static LogGap restored(String evidence) {
        return new LogGap(
                "The source was restored to an earlier state, or lost commits in a failover: " + evidence + ".");
    }

    /** Expects the noted transaction, if the slot can still send it, and then none until the end. */
    private static final class LogComparison implements ReplicationStream.Handler {
        private final ContinuityNote note;
        private final long end;
        private boolean expectsCommit;
        private boolean done;

        LogComparison(ContinuityNote note, boolean expectsCommit, long end) {
            this.note = note;
            this.expectsCommit = expectsCommit;
            this.end = end;
        }

        @Override
        public void message(ByteBuffer message) {
            if (message.get() != 'B') {
                return;
            }
            long lsn = message.getLong();
            if (lsn >= end) {
                idle(lsn);
            } else if (expectsCommit && lsn == note.lsn() && message.getLong() == note.timestamp()) {
                expectsCommit = false;
            } else {
                throw restored("its log has a transaction at " + Lsn.format(lsn) + " that the sync has never seen");
            }
        }

        @Override
        public void idle(long lsn) {
            done = lsn >= end;
            if (done && expectsCommit) {
                throw restored("its log lacks the transaction at " + Lsn.format(note.lsn()) + " that the target has");
            }
        }
    }
}
