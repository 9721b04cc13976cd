package io.copysync.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.source.debezium.ConnectRecords;
import io.copysync.source.decode.BadRecord;
import io.copysync.source.decode.JsonReader;
import io.copysync.source.decode.KafkaMessage;
import java.nio.ByteBuffer;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Reads a record as its converters left it: a struct, a map, or JSON that is still text or bytes. For one thread. */
final class Messages {
    private final ConnectRecords structs = new ConnectRecords();

    /** The last JSON value, whose schema the next one most likely repeats. */
    private @Nullable Object lastValue;

    private @Nullable Object lastKey;

    KafkaMessage read(SinkRecord record) {
        Object key = key(record.key());
        if (record.value() instanceof Struct) {
            KafkaMessage message = structs.read(record);
            return new KafkaMessage(record.topic(), null, KafkaMessage.payload(key), message.schema(), message.value());
        }
        Object value = record.value();
        if (value instanceof String || value instanceof byte[]) {
            value = parse(value, lastValue);
            lastValue = value == null ? lastValue : value;
        }
        return KafkaMessage.of(record.topic(), key, value);
    }

    private @Nullable Object key(@Nullable Object key) {
        if ((key instanceof String text && text.startsWith("{"))
                || (key instanceof byte[] bytes && bytes.length > 0 && bytes[0] == '{')) {
            lastKey = parse(key, lastKey);
            return lastKey;
        }
        return ConnectRecords.plain(key);
    }

    private static @Nullable Object parse(Object json, @Nullable Object like) {
        return JsonReader.parse(json instanceof byte[] bytes ? text(bytes) : (String) json, like, Long.MAX_VALUE);
    }

    private static String text(byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (java.nio.charset.CharacterCodingException e) {
            throw new BadRecord("it is not JSON in UTF-8. Set the converter that the topic was written with.");
        }
    }
}
