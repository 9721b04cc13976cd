package io.copysync.config;

import java.time.Duration;
import java.util.List;

/** The settings for running unattended: bad rows, local disk, monitoring and logs. */
public final class OperationKeys {
    public enum ErrorPolicy {
        STOP,
        DEAD_LETTER
    }

    public enum LogFormat {
        TEXT,
        JSON
    }

    public static final Setting<ErrorPolicy> ERROR_POLICY = new Setting<>(
            "errors.policy",
            ValueType.choice(ErrorPolicy.class),
            "stop",
            "What happens to a change that the target rejects: stop the sync, or set the change aside.");
    public static final Setting<Integer> MAX_DEAD_LETTERS = new Setting<>(
            "errors.max-dead-letters",
            ValueType.number(1, 1_000_000),
            "1000",
            "How many changes may be set aside at a time. One more stops the sync. Their keys are kept in memory.");
    public static final Setting<Long> MAX_SPOOL = new Setting<>(
            "source.max-spool",
            ValueType.BYTES,
            "8GB",
            "Local disk for a PostgreSQL source's large transactions until they commit, in encrypted temporary files. The"
                    + " source keeps what does not fit on its own disk, and with 0 all of them. MySQL's"
                    + " tables without transactions must fit in it during their copy.");
    public static final Setting<Integer> HTTP_PORT = new Setting<>(
            "http.port",
            ValueType.number(1, 65_535),
            null,
            "The port on which run serves its page, metrics and health checks. By default there is none.");
    public static final Setting<String> HTTP_HOST = new Setting<>(
            "http.host",
            ValueType.TEXT,
            "127.0.0.1",
            "The address that http.port listens on. 0.0.0.0 opens it to the network, without a password.");
    public static final Setting<LogFormat> LOG_FORMAT = new Setting<>(
            "log.format", ValueType.choice(LogFormat.class), "text", "How the command line writes its log lines.");
    public static final Setting<Duration> LOG_INTERVAL = new Setting<>(
            "log.interval", ValueType.DURATION, "60s", "How often a live sync logs its summary line. 0s is never.");

    private OperationKeys() {}

    static List<Setting<?>> all() {
        return List.of(MAX_SPOOL, ERROR_POLICY, MAX_DEAD_LETTERS, HTTP_PORT, HTTP_HOST, LOG_FORMAT, LOG_INTERVAL);
    }
}
