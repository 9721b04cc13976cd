package io.copysync.connect;

import io.copysync.NeedsAttentionException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Refuses a value that a converter may have put in place of a NULL. The JSON and Avro converters give a NULL its field's
 * default unless they are told otherwise, and a task sees only its connector's settings, not the worker's.
 */
final class ReplacedNulls {
    private static final String JSON = "value.converter.replace.null.with.default";
    private static final String AVRO = "value.converter.ignore.default.for.nullables";

    private ReplacedNulls() {}

    static boolean areRuledOut(Map<String, String> config) {
        return "false".equalsIgnoreCase(config.get(JSON)) || "true".equalsIgnoreCase(config.get(AVRO));
    }

    static void refuse(SinkRecord record) {
        if (record.value() instanceof Struct value) {
            refuse(record, value);
            for (String image : List.of("before", "after")) {
                if (value.schema().field(image) != null && value.get(image) instanceof Struct row) {
                    refuse(record, row);
                }
            }
        }
    }

    /** The fields that a transformation adds to a flattened row start with two underscores. */
    private static void refuse(SinkRecord record, Struct row) {
        for (Field field : row.schema().fields()) {
            Schema schema = field.schema();
            if (schema.isOptional()
                    && schema.defaultValue() != null
                    && !field.name().startsWith("__")
                    && Objects.deepEquals(row.getWithoutDefault(field.name()), schema.defaultValue())) {
                throw new NeedsAttentionException(
                        """
                        At offset %d of %s, %s has its default, which the converter may have put in place of a NULL.
                        In this connector's own configuration and in the source connector's, name the value.converter and set %s=false
                        or, for Avro:  %s=true""".formatted(record.originalKafkaOffset(), record.originalTopic(), field.name(), JSON, AVRO));
            }
        }
    }
}
