package io.copysync.config;

import java.util.List;

/** The settings for running unattended: bad rows, monitoring and logs. */
public final class OperationKeys {
    public enum ErrorPolicy {
        STOP,
        DEAD_LETTER
    }

    public static final Setting<ErrorPolicy> ERROR_POLICY = new Setting<>(
            "errors.policy",
            ValueType.choice(ErrorPolicy.class),
            "stop",
            "What happens to a change that the target rejects: stop the sync, or set the change aside.");

    private OperationKeys() {}

    static List<Setting<?>> all() {
        return List.of(ERROR_POLICY);
    }
}
