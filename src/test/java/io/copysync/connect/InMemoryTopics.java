package io.copysync.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.apache.kafka.connect.storage.Converter;

/** Topics in memory, and the part of a worker that feeds a task from them: seeks, and delivering again on request. */
final class InMemoryTopics {
    private record Stored(String key, String value, long timestamp) {}

    private final AtomicLong clock = new AtomicLong();

    private final Map<TopicPartition, List<Stored>> logs = new ConcurrentHashMap<>();

    /** Takes JSON with single quotes. */
    void append(TopicPartition partition, String key, String value) {
        logs.computeIfAbsent(partition, same -> new ArrayList<>()).add(new Stored(key, value, clock.incrementAndGet()));
    }

    void remove(TopicPartition partition) {
        logs.remove(partition);
    }

    final class Worker implements SinkTaskContext, AutoCloseable {
        final List<String> rejected = new ArrayList<>();
        private final CopySyncSinkTask task = new CopySyncSinkTask();
        private final Map<String, String> config;
        private final Converter converter;
        private final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
        private final Map<TopicPartition, Long> seeks = new HashMap<>();
        private List<SinkRecord> undelivered;

        Worker(Map<String, String> config, Converter converter, TopicPartition... assigned) {
            this.config = config;
            this.converter = converter;
            Stream.of(assigned).forEach(partition -> positions.put(partition, 0L));
            task.initialize(this);
            task.start(config);
            task.open(List.of(assigned));
        }

        /** Delivers until all records are durable, or the task fails. */
        void drain() {
            org.awaitility.Awaitility.await()
                    .atMost(Duration.ofMinutes(2))
                    .pollDelay(Duration.ZERO)
                    .pollInSameThread()
                    .until(() -> {
                        poll();
                        Map<TopicPartition, OffsetAndMetadata> ends = new HashMap<>();
                        positions
                                .keySet()
                                .forEach(partition -> ends.put(
                                        partition,
                                        new OffsetAndMetadata(
                                                logs.get(partition).size())));
                        return task.preCommit(ends).equals(ends) && seeks.isEmpty();
                    });
        }

        void poll() {
            positions.putAll(seeks);
            seeks.clear();
            List<SinkRecord> records = undelivered != null ? undelivered : fetch();
            try {
                task.put(records);
                undelivered = null;
            } catch (RetriableException e) {
                undelivered = records;
            }
        }

        /** Takes the partitions away and gives them back. A worker then forgets the records that it was to deliver again. */
        void rebalance() {
            task.close(assignment());
            undelivered = null;
            positions.replaceAll((partition, position) -> 0L);
            task.open(assignment());
        }

        private List<SinkRecord> fetch() {
            List<SinkRecord> records = new ArrayList<>();
            positions.replaceAll((partition, from) -> {
                List<Stored> log = logs.get(partition);
                for (int offset = from > log.size() ? 0 : from.intValue(); offset < log.size(); offset++) {
                    SchemaAndValue key = convert(log.get(offset).key());
                    SchemaAndValue value = convert(log.get(offset).value());
                    records.add(new SinkRecord(
                            partition.topic(),
                            partition.partition(),
                            key.schema(),
                            key.value(),
                            value.schema(),
                            value.value(),
                            offset,
                            log.get(offset).timestamp(),
                            TimestampType.CREATE_TIME));
                }
                return (long) log.size();
            });
            return records;
        }

        private SchemaAndValue convert(String json) {
            return converter.toConnectData(
                    "", json == null ? null : json.replace('\'', '"').getBytes(UTF_8));
        }

        @Override
        public void close() {
            task.close(assignment());
            task.stop();
        }

        @Override
        public ErrantRecordReporter errantRecordReporter() {
            return !config.containsKey("errors.deadletterqueue.topic.name")
                    ? null
                    : (record, error) -> {
                        rejected.add(error.getMessage());
                        return CompletableFuture.completedFuture(null);
                    };
        }

        @Override
        public void offset(Map<TopicPartition, Long> offsets) {
            seeks.putAll(offsets);
        }

        @Override
        public void offset(TopicPartition partition, long offset) {
            seeks.put(partition, offset);
        }

        @Override
        public Map<String, String> configs() {
            return config;
        }

        @Override
        public Set<TopicPartition> assignment() {
            return positions.keySet();
        }

        @Override
        public void timeout(long millis) {}

        @Override
        public void pause(TopicPartition... partitions) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void resume(TopicPartition... partitions) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void requestCommit() {
            throw new UnsupportedOperationException();
        }

        @Override
        public PluginMetrics pluginMetrics() {
            throw new UnsupportedOperationException();
        }
    }
}
