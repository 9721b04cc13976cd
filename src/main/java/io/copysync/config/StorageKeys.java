package io.copysync.config;

import java.util.List;

/** The settings that say how the target's engine stores tables. */
public final class StorageKeys {
    public enum WriteMode {
        SINGLE,
        NORMAL,
        BULK
    }

    public static final Setting<WriteMode> WRITE_MODE = new Setting<>(
            "target.write-mode",
            ValueType.choice(WriteMode.class),
            "normal",
            "single has the lowest latency; bulk compresses and writes least. Sets the options of created tables, and"
                    + " the batching.");

    private StorageKeys() {}

    static List<Setting<?>> all() {
        return List.of(WRITE_MODE);
    }
}
