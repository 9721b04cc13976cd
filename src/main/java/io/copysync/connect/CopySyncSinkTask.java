package io.copysync.connect;

import static java.util.Objects.requireNonNull;

import io.copysync.CopySyncException;
import io.copysync.TransientException;
import io.copysync.config.FixWording;
import io.copysync.config.IdleSettings;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.support.Backoff;
import io.copysync.target.Resources;
import io.copysync.target.wiring.Engines;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task of the sink. A rebalance and every fault take the same path: connect anew, read the target's offsets, and
 * send the consumer back to them. Public only for Connect to load.
 */
public final class CopySyncSinkTask extends SinkTask {
    private static final Logger LOG = LoggerFactory.getLogger(CopySyncSinkTask.class);

    /** A failed write is noticed only on the next call of put, so Connect must make one soon even if no record arrives. */
    private static final long POLL_MILLIS = 1000;

    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(10));

    private final Resources resources = Engines.newResources().sharingName();
    private final Set<TopicPartition> assigned = new HashSet<>();

    /** The first offset delivered of each partition, which is where to seek back to while the target has stored none. */
    private final Map<TopicPartition, Long> firstOffsets = new HashMap<>();

    private @Nullable Settings settings;
    private @Nullable PartitionWriter writer;
    private @Nullable CopySyncException failure;

    /** The stored offsets at the last connect. They tell whether there was progress between two failures. */
    private Map<TopicPartition, Long> startedAt = Map.of();

    private @Nullable Map<TopicPartition, Long> refusedAt;
    private int failures;
    private boolean keepsNulls;

    /** The records of a put that has failed. Connect may deliver these very objects again, whatever the seeks. */
    private final Set<SinkRecord> held = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Kafka Connect calls this. */
    public CopySyncSinkTask() {}

    @Override
    public String version() {
        return CopySyncSinkConnector.release();
    }

    @Override
    public void start(Map<String, String> config) {
        settings = SinkSettings.of(config);
        keepsNulls = ReplacedNulls.areRuledOut(config);
        IdleSettings.warn(settings, IdleSettings.Job.SINK);
        LOG.info("Writing to {} under the name {}", settings.get(Keys.TARGET_URL), settings.get(Keys.NAME));
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
        assigned.addAll(partitions);
        disconnect();
        if (held.isEmpty()) {
            attempt(this::connect);
        }
    }

    @Override
    public void close(Collection<TopicPartition> partitions) {
        assigned.removeAll(partitions);
        firstOffsets.keySet().removeAll(partitions);
        disconnect();
    }

    @Override
    public void put(Collection<SinkRecord> records) {
        noteFirstOffsets(records);
        PartitionWriter current = writer;
        if (current != null) {
            attempt(() -> {
                if (!keepsNulls) {
                    records.forEach(ReplacedNulls::refuse);
                }
                current.take(records);
            });
        } else if (failure == null && !assigned.isEmpty()) {
            // These records are dropped, and come again after the seek.
            attempt(this::connect);
        }
        CopySyncException cause = failure;
        failure = null;
        held.clear();
        if (cause != null) {
            held.addAll(records);
            throw retryOrFail(cause);
        }
        context.timeout(POLL_MILLIS);
    }

    /** Flushes, and reports what is durable. Kafka's offsets only show the lag, and give the start of a partition for which the target has no offset. */
    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> consumed) {
        Map<TopicPartition, OffsetAndMetadata> durable = new HashMap<>();
        PartitionWriter current = writer;
        if (current != null) {
            attempt(() -> {
                current.flush();
                current.offsets().forEach((partition, next) -> durable.put(partition, new OffsetAndMetadata(next)));
            });
        }
        durable.keySet().retainAll(consumed.keySet());
        return durable;
    }

    @Override
    public void stop() {
        disconnect();
    }

    /**
     * Only a newly fetched record tells where the consumer has started. A held one may be of a partition that was revoked
     * meanwhile, since the worker misses it if a transformation has renamed its topic. A rebalance may also drop all held
     * records, so the put after a failure need not repeat them.
     */
    private void noteFirstOffsets(Collection<SinkRecord> records) {
        if (!firstOffsets.keySet().containsAll(assigned)) {
            records.stream()
                    .filter(record -> !held.contains(record))
                    .forEach(record -> firstOffsets.putIfAbsent(
                            PartitionWriter.partitionOf(record), record.originalKafkaOffset()));
        }
    }

    private void connect() {
        PartitionWriter opened =
                new PartitionWriter(requireNonNull(settings), resources, assigned, context.errantRecordReporter());
        writer = opened;
        Map<TopicPartition, Long> stored = opened.offsets();
        failures = stored.equals(startedAt) ? failures : 0;
        startedAt = stored;
        Map<TopicPartition, Long> starts = new HashMap<>(firstOffsets);
        starts.putAll(opened.starts());
        context.offset(starts);
    }

    private void disconnect() {
        PartitionWriter current = writer;
        writer = null;
        if (current != null) {
            attempt(current::close);
        }
    }

    /** Runs work and keeps its failure for the next {@link #put}, which is the only method that Connect retries. */
    private void attempt(Runnable work) {
        try {
            work.run();
        } catch (CopySyncException e) {
            failure = e;
            Connections.discard(writer);
            writer = null;
        }
    }

    /** A refusal may be caused by another task's change to the table, so it is final only if it repeats at the same offsets. */
    private ConnectException retryOrFail(CopySyncException cause) {
        if (!(cause instanceof TransientException)) {
            if (startedAt.equals(refusedAt)) {
                return new ConnectException(
                        FixWording.withoutFlags(String.valueOf(cause.getMessage())), FixWording.withoutFlags(cause));
            }
            refusedAt = startedAt;
        }
        long pauseMillis = BACKOFF.after(++failures).toMillis();
        LOG.warn("{} Trying again in {} ms.", cause.problem(), pauseMillis);
        context.timeout(pauseMillis);
        return new RetriableException(cause.getMessage());
    }
}
