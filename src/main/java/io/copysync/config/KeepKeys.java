package io.copysync.config;

import io.copysync.event.Keep;
import java.util.List;

/** The settings that make a target table more than a mirror of one source table. */
public final class KeepKeys {
    public static final Setting<Keep> KEEP = new Setting<>(
            "table.*.keep",
            ValueType.choice(Keep.class),
            null,
            "What this table keeps. current, the default, is a mirror. deleted keeps deleted rows, with _deleted_at. history"
                    + " keeps every committed state, from _valid_from to _valid_to.",
            Affects.ROWS);
    public static final Setting<Boolean> TIMESTAMPS = new Setting<>(
            "table.*.timestamps",
            ValueType.FLAG,
            null,
            "Adds _committed_at, the time of the source's commit, and _synced_at, the time of the write to the target.",
            Affects.COLUMNS);
    public static final Setting<String> ORIGIN = new Setting<>(
            "table.*.origin",
            ValueType.TEXT,
            null,
            "Adds _origin with this text, first in the key, so that several tables or syncs can share a target table. It may"
                    + " hold {sync}, {schema} and {table}.",
            Affects.ROWS);

    private KeepKeys() {}

    static List<Setting<?>> all() {
        return List.of(KEEP, TIMESTAMPS, ORIGIN);
    }
}
