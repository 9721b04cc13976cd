package io.copysync.config;

import java.util.List;

/** The settings that say how change logs are read. */
public final class ReplayKeys {
    private ReplayKeys() {}

    static List<Setting<?>> all() {
        return List.of();
    }
}
