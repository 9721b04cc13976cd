package io.copysync.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.json.JsonReader;
import io.copysync.source.debezium.ConnectRecords;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Reads a record in whichever form its converters produced: a struct, a map, or JSON as text or bytes. Not thread-safe. */
final class SinkRecordReader {
    private final ConnectRecords structs = new ConnectRecords();

    private final SchemaCachingParser keys = new SchemaCachingParser();
    private final SchemaCachingParser values = new SchemaCachingParser();

    KafkaMessage read(SinkRecord record) {
        Object key = key(record.key());
        if (record.value() instanceof Struct) {
            KafkaMessage message = structs.read(record);
            return new KafkaMessage(
                    record.topic(), null, KafkaMessage.payload(key), message.schema(), message.value(), Map.of());
        }
        byte[] json = bytes(record.value());
        return KafkaMessage.of(record.topic(), key, json == null ? record.value() : values.parse(json));
    }

    static Map<String, ?> headers(SinkRecord record) {
        Map<String, @Nullable Object> headers = new HashMap<>();
        record.headers().forEach(header -> headers.put(header.key(), header.value()));
        return headers;
    }

    private @Nullable Object key(@Nullable Object key) {
        byte[] json = bytes(key);
        if (json != null && json.length > 2 && json[0] == '[' && json[1] == '"' && json[json.length - 1] == ']') {
            // This is Maxwell's key in its array form.
            return JsonReader.parse(new String(json, UTF_8));
        }
        return json != null && json.length > 0 && json[0] == '{' ? keys.parse(json) : ConnectRecords.plain(key);
    }

    private static byte @Nullable [] bytes(@Nullable Object value) {
        return value instanceof String text ? text.getBytes(UTF_8) : value instanceof byte[] raw ? raw : null;
    }
}
