package io.copysync.release;

import io.copysync.connect.CopySyncSinkTask;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.awaitility.Awaitility;

/**
 * Feeds the Kafka Connect sink from a topic of inserts into a table without a key, where a record that is applied twice
 * shows as a second row. It uses only Connect's interfaces, so it also runs on a release's class path.
 */
final class SinkFeed {
    private static final TopicPartition PARTITION = new TopicPartition("shop.public.hits", 0);
    private static final String INSERT = """
            {"op":"c","source":{"schema":"public","table":"hits"},"after":{"n":%d}}""";

    private SinkFeed() {}

    /** Takes the target's URL and the topic's length. */
    public static void main(String[] arguments) {
        drain(arguments[0], Long.parseLong(arguments[1]));
    }

    /** Delivers the topic from where the task seeks to, or else from its start, and returns that offset. */
    static long drain(String targetUrl, long length) {
        Map<String, String> config = Map.of("name", "released", "target.url", targetUrl);
        Map<Object, Object> seeks = new HashMap<>();
        CopySyncSinkTask task = new CopySyncSinkTask();
        task.initialize(context(config, seeks));
        task.start(config);
        try {
            task.open(List.of(PARTITION));
            task.put(List.of());
            long from = (Long) seeks.getOrDefault(PARTITION, 0L);
            task.put(LongStream.range(from, length)
                    .mapToObj(n -> new SinkRecord(PARTITION.topic(), 0, null, null, null, INSERT.formatted(n), n))
                    .toList());
            Map<TopicPartition, OffsetAndMetadata> end = Map.of(PARTITION, new OffsetAndMetadata(length));
            Awaitility.await().atMost(Duration.ofMinutes(2)).pollInSameThread().until(() -> {
                task.put(List.of());
                return task.preCommit(end).equals(end);
            });
            return from;
        } finally {
            task.stop();
        }
    }

    private static SinkTaskContext context(Map<String, String> config, Map<Object, Object> seeks) {
        return (SinkTaskContext) Proxy.newProxyInstance(
                SinkFeed.class.getClassLoader(), new Class<?>[] {SinkTaskContext.class}, (proxy, method, given) -> {
                    if (method.getName().equals("offset")) {
                        seeks.putAll(given[0] instanceof Map<?, ?> offsets ? offsets : Map.of(given[0], given[1]));
                    }
                    return switch (method.getName()) {
                        case "configs" -> config;
                        case "assignment" -> Set.of(PARTITION);
                        default -> null;
                    };
                });
    }
}
