package io.copysync.config;

import static io.copysync.config.ValueType.choice;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;

/** The settings that say how change logs are read. */
public final class ReplayKeys {
    public enum Format {
        DEBEZIUM,
        CANAL,
        MAXWELL,
        WAL2JSON,
        COPYSYNC
    }

    public enum Unit {
        DAYS,
        SECONDS,
        MILLISECONDS,
        MICROSECONDS,
        NANOSECONDS
    }

    public enum Binary {
        BASE64,
        HEX
    }

    public enum DateOrder {
        DMY,
        MDY
    }

    public static final Setting<Format> FORMAT = new Setting<>(
            "replay.format", choice(Format.class), null, "The format of a change log. By default its content tells.");
    public static final Setting<Unit> TIME_UNIT = new Setting<>(
            "replay.time-unit.*",
            choice(Unit.class),
            null,
            "What a bare number counts in a date or time column, named as column, table.column or schema.table.column,"
                    + " where * is any text.");
    public static final Setting<String> DECIMALS = new Setting<>(
            "replay.decimals.*",
            ValueType.matching("string|-?\\d{1,4}", "string, or the source column's scale"),
            null,
            "How Debezium without schemas wrote a decimal column, named in the same way: as a string, or in Base64"
                    + " with this scale. Without it, Base64 is refused.");
    public static final Setting<Binary> BINARY = new Setting<>(
            "replay.binary",
            choice(Binary.class),
            null,
            "How Debezium wrote bytes as a string. By default the values tell, and one that could be either is refused.");
    public static final Setting<ZoneId> TIME_ZONE = new Setting<>(
            "replay.time-zone",
            new ValueType<>("a time zone such as Europe/Paris or +08:00", ReplayKeys::zone),
            null,
            "The zone of a log's timestamps that name none, where the target's column has one. Without it, they are refused.");
    public static final Setting<DateOrder> DATE_ORDER = new Setting<>(
            "replay.date-order",
            choice(DateOrder.class),
            null,
            "How to read a date such as 01/02/2024. Without it, such a date is refused.");
    public static final Setting<String> PLACEHOLDER = new Setting<>(
            "replay.unavailable-value",
            ValueType.matching(".+", "text that is not empty"),
            "__debezium_unavailable_value",
            "Debezium's unavailable.value.placeholder, which stands for a large value that did not change.");
    public static final Setting<Long> MAX_RECORD = new Setting<>(
            "replay.max-record-size",
            ValueType.BYTES,
            null,
            "The largest record that a log may hold. By default 64MB, and at most a sixteenth of the heap.");

    private ReplayKeys() {}

    static List<Setting<?>> all() {
        return List.of(FORMAT, TIME_UNIT, DECIMALS, BINARY, TIME_ZONE, DATE_ORDER, PLACEHOLDER, MAX_RECORD);
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(text.strip());
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
