package io.copysync.source.changelog.infer;

import io.copysync.config.Glob;
import io.copysync.config.OperationKeys;
import io.copysync.config.ReplayKeys;
import io.copysync.config.ReplayKeys.Binary;
import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Numbers;
import io.copysync.source.changelog.json.Texts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Knows how one log encodes values whose form is ambiguous, such as bytes and decimals. The settings decide, and otherwise the first value that can be read in only one way. */
final class ValueEncodings {
    private final Format format;
    private final Settings settings;

    private @Nullable Binary binary;
    private @Nullable Boolean decimalsInBase64;

    /** One column, for its settings and for messages. */
    record Place(TableName table, String column) {
        @Override
        public String toString() {
            return table + "." + column;
        }
    }

    ValueEncodings(Format format, Settings settings) {
        this.format = format;
        this.settings = settings;
        this.binary = settings.find(ReplayKeys.BINARY).orElse(null);
    }

    Format format() {
        return format;
    }

    Settings settings() {
        return settings;
    }

    /** A per-column setting's value for one column. If several patterns match, the last one wins. */
    <T> Optional<T> find(Setting<T> setting, Place place) {
        List<String> names = List.of(place.column(), place.table().name() + "." + place.column(), place.toString());
        return settings.each(setting).entrySet().stream()
                .filter(entry -> names.stream().anyMatch(name -> Glob.matches(entry.getKey(), name)))
                .map(Map.Entry::getValue)
                .reduce((earlier, later) -> later);
    }

    static String option(Setting<?> setting, Place place, String value) {
        return "--set " + setting.key().replace("*", place.toString()) + "=" + value;
    }

    /** Refuses a value that its column would certainly reject. With dead letters turned on, it returns the value's text, so that the target rejects the row and it is set aside. */
    String unfit(Object value, String expected) {
        if (settings.get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.STOP) {
            throw BadRecord.expected(expected, value);
        }
        return Texts.of(value);
    }

    byte[] bytes(String text) {
        return switch (format) {
            case CANAL -> Numbers.latin1(text);
            case MAXWELL -> Numbers.bytes(text);
            case WAL2JSON, COPYSYNC -> Numbers.hex(text);
            case DEBEZIUM -> debeziumBytes(text);
        };
    }

    /**
     * Whether a decimal of Debezium's, without its schema, is in Base64.
     *
     * @param scaled whether the column has decimal places, which a decimal string would show
     */
    boolean isInBase64(String text, boolean scaled, Place place) {
        boolean base64 = Numbers.isBase64(text);
        if (base64 != Numbers.isDecimal(text)) {
            // Only a plain string can have a point. Bare digits may come from a text column in either mode.
            if (base64 || text.contains(".")) {
                decimalsInBase64 = base64;
            }
            return base64;
        }
        if (base64 && scaled && decimalsInBase64 == null) {
            throw new BadRecord(BadRecord.show(text) + " may be a decimal string or Base64. Say which: "
                    + option(ReplayKeys.DECIMALS, place, "string") + ", or the source column's scale for Base64.");
        }
        return base64 && Boolean.TRUE.equals(decimalsInBase64);
    }

    private byte[] debeziumBytes(String text) {
        if (binary == null && !text.isEmpty()) {
            boolean hex = text.length() % 2 == 0 && text.matches("[0-9a-f]++");
            if (hex && text.length() % 4 == 0) {
                throw new BadRecord(BadRecord.show(text) + " may be Base64 or hexadecimal. Say which, by Debezium's"
                        + " binary.handling.mode: --set replay.binary=base64 or --set replay.binary=hex.");
            }
            binary = hex ? Binary.HEX : Binary.BASE64;
        }
        return binary == Binary.HEX ? Numbers.hex(text) : Numbers.bytes(text);
    }
}
