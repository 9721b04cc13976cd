package io.copysync.connect;

import io.copysync.pipeline.Pipeline;
import io.copysync.target.wiring.Engines;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/** Writes Debezium's topics to the target, exactly once. {@code docs/kafka-connect.md} is its manual. */
public final class CopySyncSinkConnector extends SinkConnector {
    private Map<String, String> config = Map.of();

    /** Kafka Connect calls this. */
    public CopySyncSinkConnector() {}

    @Override
    public String version() {
        return release();
    }

    @Override
    public ConfigDef config() {
        return SinkSettings.definition();
    }

    @Override
    public Config validate(Map<String, String> given) {
        return SinkSettings.validate(given);
    }

    @Override
    public void start(Map<String, String> given) {
        config = new HashMap<>(given);
    }

    @Override
    public Class<? extends Task> taskClass() {
        return CopySyncSinkTask.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return Collections.nCopies(maxTasks, config);
    }

    /** The target's offsets overrule Kafka's, so Connect's request to alter or reset them must reach it too. */
    @Override
    public boolean alterOffsets(Map<String, String> given, Map<TopicPartition, Long> offsets) {
        try (Pipeline pipeline =
                Pipeline.open(SinkSettings.of(given), Engines.newResources().sharingName())) {
            offsets.forEach((partition, next) ->
                    pipeline.commit(PartitionProgress.at(partition, next).position()));
            if (offsets.values().stream().allMatch(Objects::isNull)) {
                pipeline.streams().stream()
                        .flatMap(stream -> PartitionProgress.partitionOf(stream).stream())
                        .filter(partition -> !offsets.containsKey(partition))
                        .toList()
                        .forEach(partition -> pipeline.commit(resetUnnamed(partition, offsets.isEmpty(), pipeline)
                                .position()));
            }
            pipeline.flush();
        }
        return true;
    }

    /**
     * A reset names only the partitions for which Kafka has an offset, and Kafka forgets those of a deleted topic. An
     * empty request is therefore a reset of everything. Any other could also be a PATCH of some partitions, so one that
     * it does not name keeps its offset, and starts over only if its topic turns out to be a new one.
     */
    private static PartitionProgress resetUnnamed(TopicPartition partition, boolean everything, Pipeline pipeline) {
        PartitionProgress progress = PartitionProgress.stored(partition, pipeline);
        if (everything || progress.timestamp == null) {
            return PartitionProgress.at(partition, null);
        }
        progress.restartIfReplaced = true;
        return progress;
    }

    @Override
    public void stop() {}

    static String release() {
        return Objects.toString(CopySyncSinkConnector.class.getPackage().getImplementationVersion(), "unknown");
    }
}
