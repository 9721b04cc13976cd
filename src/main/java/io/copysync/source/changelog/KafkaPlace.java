package io.copysync.source.changelog;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where Kafka keeps a record.
 *
 * @param partition its topic and the partition's number, as Kafka prints them: {@code orders-0}
 * @param timestamp Kafka's time of the record, or 0 if the log does not tell
 */
record KafkaPlace(String partition, long offset, long timestamp) {
    /** The place in an envelope of {@code kcat -J}, or null if that does not give it. */
    static @Nullable KafkaPlace in(Map<String, ?> envelope) {
        return envelope.get("topic") instanceof String topic
                        && envelope.get("partition") instanceof Long number
                        && envelope.get("offset") instanceof Long offset
                ? new KafkaPlace(topic + "-" + number, offset, envelope.get("ts") instanceof Long time ? time : 0)
                : null;
    }
}
