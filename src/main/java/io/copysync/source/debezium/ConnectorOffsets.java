package io.copysync.source.debezium;

import io.copysync.source.changelog.json.Fields;
import io.copysync.source.changelog.json.JsonReader;
import io.copysync.source.changelog.json.Numeral;
import io.copysync.source.changelog.json.Texts;
import io.copysync.support.StoredFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The offsets of all of a connector's partitions. They are stored as one position, since one commit may move several.
 */
final class ConnectorOffsets {
    private static final long FORMAT = 1;

    private final Map<String, Map<String, ?>> byPartition = new TreeMap<>();

    static ConnectorOffsets parse(String stored) {
        Map<String, ?> document = Fields.asObject(JsonReader.parse(stored));
        if (Fields.number(document, "format") != FORMAT) {
            throw StoredFormat.unreadable("The connector's position in the target");
        }
        ConnectorOffsets offsets = new ConnectorOffsets();
        Fields.object(document, "offsets").forEach((partition, offset) -> {
            Map<String, @Nullable Object> values = new HashMap<>(Fields.asObject(offset));
            values.replaceAll((name, value) -> value instanceof Numeral number ? Double.valueOf(number.text()) : value);
            offsets.byPartition.put(partition, values);
        });
        return offsets;
    }

    @Nullable
    Map<String, ?> get(Map<String, ?> partition) {
        return byPartition.get(name(partition));
    }

    void put(Map<String, ?> partition, Map<String, ?> offset) {
        byPartition.put(name(partition), new TreeMap<>(offset));
    }

    String write() {
        return Texts.json(new TreeMap<>(Map.of("format", FORMAT, "offsets", byPartition)));
    }

    private static String name(Map<String, ?> partition) {
        return Texts.json(new TreeMap<>(partition));
    }
}
