package io.copysync.config;

import java.util.List;

/** The settings of the sources that Debezium reads. */
public final class DebeziumKeys {
    public enum ZeroDates {
        STOP,
        NULL
    }

    public enum NulCharacters {
        STOP,
        REMOVE,
        REPLACE
    }

    public static final Setting<String> PASS_THROUGH =
            new Setting<>("source.debezium.*", ValueType.TEXT, null, "Passed to Debezium as it is.");
    public static final Setting<ZeroDates> ZERO_DATES = new Setting<>(
            "source.zero-dates",
            ValueType.choice(ZeroDates.class),
            "stop",
            "What to do with a MySQL date that is in no calendar, such as 0000-00-00. null also makes date columns"
                    + " nullable in the target.");
    public static final Setting<NulCharacters> NUL_CHARACTERS = new Setting<>(
            "source.nul-characters",
            ValueType.choice(NulCharacters.class),
            "stop",
            "What to do with a NUL character in MySQL text, which PostgreSQL cannot store. replace writes U+FFFD.");

    private DebeziumKeys() {}

    static List<Setting<?>> all() {
        return List.of(PASS_THROUGH, ZERO_DATES, NUL_CHARACTERS);
    }
}
