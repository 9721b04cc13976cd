package io.copysync.sync.round;

import io.copysync.snapshot.CopySource;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.survey.Survey;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.util.Optional;

/**
 * Brings the draining tables of one survey to the position of their snapshot. The other tables stream along. Most of the
 * log is applied before the snapshot is taken, since the source has to hold that open.
 */
public final class DrainRound {
    /** How long the other tables wait at a time for a snapshot that waits for the source's open transactions. */
    private static final Duration SNAPSHOT_WAIT = Duration.ofSeconds(2);

    private final SyncContext context;
    private final TargetSession session;
    private final LiveSource source;
    private final CopyScheduler copies;
    private final Survey survey;
    private final CopyScheduler.Split split;

    public DrainRound(
            SyncContext context,
            TargetSession session,
            LiveSource source,
            CopyScheduler copies,
            Survey survey,
            CopyScheduler.Split split) {
        this.context = context;
        this.session = session;
        this.source = source;
        this.copies = copies;
        this.survey = survey;
        this.split = split;
    }

    /** Applies all that the source has committed by now. Returns false if a new round is needed first. */
    public boolean catchUp() {
        return streamTo(source.head());
    }

    /** Takes the snapshot, applies the log up to it, and pauses the draining tables there. Empty if a new round is needed first. */
    public Optional<CopySource> reachSnapshot() {
        CopySource from = copies.prepare(split.toCopy(), context.signals());
        boolean reached = false;
        try {
            // A snapshot that is not there yet, well after this head was read, is taken at a later position.
            String head = source.head();
            Optional<String> position = from.awaitPosition(SNAPSHOT_WAIT);
            while (position.isEmpty() && !context.signals().stopping() && streamTo(head)) {
                head = source.head();
                position = from.awaitPosition(SNAPSHOT_WAIT);
            }
            if (position.isPresent() && source.compare(checkpoint(), position.get()) <= 0 && streamTo(position.get())) {
                copies.pause(split.draining(), position.get());
                reached = true;
            }
            return reached ? Optional.of(from) : Optional.empty();
        } finally {
            if (!reached) {
                from.abandon();
            }
        }
    }

    private boolean streamTo(String position) {
        if (source.compare(checkpoint(), position) >= 0) {
            return true;
        }
        Ending ending = new LogStream(context, session, source, survey.at(session.readCheckpoints()), split.streamed())
                .exactlyTo(position, () -> false);
        if (ending instanceof Ending.CopyAgain again) {
            copies.copyAgain(again.tableId(), again.reason());
        }
        return ending instanceof Ending.CaughtUp;
    }

    private String checkpoint() {
        return session.readCheckpoints().offset(LiveSource.STREAM).orElseThrow();
    }
}
