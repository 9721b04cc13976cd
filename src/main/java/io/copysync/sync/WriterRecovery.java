package io.copysync.sync;

import static java.util.stream.Collectors.toSet;

import io.copysync.pipeline.WriterRouter;
import io.copysync.pipeline.Writers;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.state.Checkpoints;
import io.copysync.state.TableStateStore;
import io.copysync.state.WriterLayout;
import io.copysync.state.WriterPositions;
import io.copysync.target.TargetSession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings writers back to one position after a crash or a failure has left some ahead of the checkpoint. It streams from
 * the checkpoint to the nearest writer's position, applies the changes of those that are behind it, and so goes on from
 * position to position. The stored layout decides which changes those are, so {@code target.writers} may have changed.
 */
final class WriterRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(WriterRecovery.class);

    private final TargetSession session;
    private final LiveSource source;
    private final WriterLayout layout;
    private final List<String> positions;

    private WriterRecovery(TargetSession session, LiveSource source, WriterLayout layout, List<String> positions) {
        this.session = session;
        this.source = source;
        this.layout = layout;
        this.positions = positions;
    }

    /** Empty if no writer is ahead of the checkpoint. Their positions are then removed. */
    static Optional<WriterRecovery> needed(TargetSession session, LiveSource source) {
        WriterPositions stored = new WriterPositions(session);
        return session.call(TableStateStore.STORING, () -> {
            List<String> positions = stored.closeIfMet(source::compare);
            return positions.isEmpty()
                    ? Optional.empty()
                    : Optional.of(
                            new WriterRecovery(session, source, stored.layout().orElseThrow(), positions));
        });
    }

    /**
     * Streams as far as the next writer's position.
     *
     * @param survey has no binding for a table that is yet to join the stream, since no writer has had its changes
     */
    Ending advance(SyncContext context, Survey survey) {
        String checkpoint = survey.checkpoints().offset(LiveSource.STREAM).orElseThrow();
        String next = positions.stream()
                .filter(position -> source.compare(position, checkpoint) > 0)
                .min(source::compare)
                .orElseThrow();
        WriterRouter router = new WriterRouter(layout);
        List<TableBinding> flowing = survey.bindings().stream()
                .filter(table -> table.state().phase().isStreamed())
                .toList();
        for (TableBinding table :
                Stream.concat(flowing.stream(), survey.departed().stream()).toList()) {
            if (!router.add(table.source().id(), table.plan().target(), false)) {
                return new Ending.CopyAgain(table.source().id(), "its key changed while the writers were apart");
            }
        }
        Set<Integer> behind = IntStream.range(0, positions.size())
                .filter(writer -> source.compare(positions.get(writer), checkpoint) <= 0)
                .boxed()
                .collect(toSet());
        LOG.info(
                "Bringing {} of {} writers up to {}, which the others had reached",
                behind.size(),
                positions.size(),
                next);
        Ending ending = new LogStream(context, session, source, survey, flowing)
                .inPlaceOf(new Writers.InPlaceOf(router, behind), next);
        if (ending instanceof Ending.CaughtUp) {
            // The position may lie after the last commit, where a quiet source had reported it.
            Checkpoints reached = session.readCheckpoints();
            session.run(
                    TableStateStore.STORING,
                    () -> session.transaction().commit(reached, Map.of(LiveSource.STREAM, next)));
        }
        return ending;
    }
}
