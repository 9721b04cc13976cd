package io.copysync.flink;

import io.copysync.CopySyncException;
import io.copysync.config.FixWording;
import io.copysync.postgres.Connections;
import io.copysync.support.StoredFormat;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Decides which spooled changes are applied, and when. Each checkpoint that has changes gets a random position, which the
 * target stores with them. So a restored job can tell exactly which of its checkpoints the target has, or that the target
 * has gone another way. Sink V2's committer could not: it has no state of its own, and may get a checkpoint in portions.
 */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState() before anything but close().
final class CommitOperator extends AbstractStreamOperator<Void> implements OneInputStreamOperator<String, Void> {
    private static final long serialVersionUID = 1L;
    private static final StoredFormat<Progress> FORMAT = StoredFormat.of(Progress.class, 1);

    /** The changes between two barriers, and the target's position once it has them. */
    record Pending(long checkpoint, String position, List<SpoolPart> parts) {}

    /** The state in a checkpoint: the position that the target was known to have, and what follows it. */
    record Progress(String position, List<Pending> pending) {}

    private final SinkTable table;

    /** The position of a commit that no checkpoint covers. It is chosen once per submitted job, so that a retry knows it. */
    private final String endPosition = UUID.randomUUID().toString();

    private transient SpoolCommitter committer;
    private transient ListState<String> state;
    private transient List<Pending> pending;
    private transient List<SpoolPart> sinceBarrier;

    /** The writers that the spool had at the start, except those that have turned out to be this attempt's. */
    private transient Set<String> strangers;

    private transient long firstCheckpoint;

    CommitOperator(SinkTable table) {
        this.table = table;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        state = context.getOperatorStateStore()
                .getListState(new ListStateDescriptor<>("progress", StringSerializer.INSTANCE));
        pending = new ArrayList<>();
        sinceBarrier = new ArrayList<>();
        firstCheckpoint = Long.MAX_VALUE;
        Iterable<String> restored = state.get();
        reworded(() -> {
            committer = new SpoolCommitter(table);
            restored.forEach(text -> resume(text));
            committer.defineTable();
            strangers = new HashSet<>(committer.writers());
        });
    }

    @Override
    public void processElement(StreamRecord<String> element) {
        SpoolPart part = SpoolPart.FORMAT.read(element.getValue(), "A message between the sink's tasks");
        strangers.remove(part.writer());
        if (part.chunks() > 0) {
            sinceBarrier.add(part);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        firstCheckpoint = Math.min(firstCheckpoint, context.getCheckpointId());
        seal(context.getCheckpointId(), UUID.randomUUID().toString());
        state.update(List.of(FORMAT.write(new Progress(committer.position(), pending))));
    }

    /** Flink may leave out this call for any checkpoint, so it also stands for all earlier ones. */
    @Override
    public void notifyCheckpointComplete(long checkpoint) throws Exception {
        super.notifyCheckpointComplete(checkpoint);
        if (checkpoint >= firstCheckpoint) {
            applyUpTo(checkpoint);
        }
    }

    @Override
    public void finish() {
        if (takesFinalCheckpoint()) {
            return;
        }
        if (committer.position().equals(endPosition)) {
            // An earlier attempt has committed all that this one has brought again.
            sinceBarrier.forEach(part -> strangers.add(part.writer()));
            sinceBarrier.clear();
        }
        seal(Long.MAX_VALUE, endPosition);
        applyUpTo(Long.MAX_VALUE);
    }

    @Override
    public void close() throws Exception {
        Connections.discard(committer);
        super.close();
    }

    private boolean takesFinalCheckpoint() {
        StreamingRuntimeContext task = getRuntimeContext();
        Configuration job = task.getJobConfiguration();
        return task.getJobType() == JobType.STREAMING
                && job.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
                        .filter(time -> time.toMillis() > 0)
                        .isPresent()
                && job.get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH);
    }

    /** Applies what a restored checkpoint has and the target lacks. */
    private void resume(String text) {
        Progress progress = FORMAT.parse(text)
                .orElseThrow(() -> StoredFormat.unreadable(
                        "The sink's state in the checkpoint", "Run the release of copysync that wrote it."));
        List<String> positions = new ArrayList<>(List.of(progress.position()));
        progress.pending().forEach(each -> positions.add(each.position()));
        apply(progress.pending()
                .subList(committer.placeAmong(positions), progress.pending().size()));
    }

    private void seal(long checkpoint, String position) {
        if (!sinceBarrier.isEmpty()) {
            pending.add(new Pending(checkpoint, position, List.copyOf(sinceBarrier)));
            sinceBarrier.clear();
        }
    }

    /** Every writer of this attempt has sent a part by now, so the chunks of all others are of failed attempts. */
    private void applyUpTo(long checkpoint) {
        List<Pending> due =
                pending.stream().filter(each -> each.checkpoint() <= checkpoint).toList();
        reworded(() -> {
            apply(due);
            strangers.forEach(committer::discard);
        });
        pending.subList(0, due.size()).clear();
        strangers.clear();
    }

    private void apply(List<Pending> due) {
        if (!due.isEmpty()) {
            committer.apply(
                    due.stream().flatMap(each -> each.parts().stream()).toList(),
                    due.get(due.size() - 1).position());
        }
    }

    private static void reworded(Runnable work) {
        try {
            work.run();
        } catch (CopySyncException e) {
            throw FixWording.withoutFlags(e);
        }
    }
}
