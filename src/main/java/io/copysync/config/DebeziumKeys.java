package io.copysync.config;

import java.util.List;

/** The settings of the sources that Debezium reads. */
public final class DebeziumKeys {
    public static final Setting<String> PASS_THROUGH =
            new Setting<>("source.debezium.*", ValueType.TEXT, null, "Passed to Debezium as it is.");

    private DebeziumKeys() {}

    static List<Setting<?>> all() {
        return List.of(PASS_THROUGH);
    }
}
