package io.copysync.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.BinaryValue;
import io.copysync.event.Row;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The text that PostgreSQL reads for each kind of value in a {@link Row}. */
public final class TextForms {
    private static final DateTimeFormatter DATE = new DateTimeFormatterBuilder()
            .appendValue(ChronoField.YEAR_OF_ERA, 4, 10, SignStyle.NORMAL)
            .appendPattern("-MM-dd")
            .toFormatter(Locale.ROOT);

    private TextForms() {}

    public static String of(Object value) {
        if (value instanceof String text) {
            return text;
        }
        if (value instanceof BinaryValue binary) {
            return of(BinaryCodec.decode(binary));
        }
        if (value instanceof BigDecimal number) {
            return Math.abs((long) number.scale()) > 1000 ? number.toString() : number.toPlainString();
        }
        if (value instanceof Number || value instanceof Boolean || value instanceof UUID) {
            return value.toString();
        }
        if (value instanceof byte[] bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes);
        }
        if (value instanceof LocalDate date) {
            return dated(date, "");
        }
        if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        }
        if (value instanceof LocalDateTime time) {
            return dated(time.toLocalDate(), " " + of(time.toLocalTime()));
        }
        if (value instanceof Instant moment) {
            LocalDateTime time = LocalDateTime.ofInstant(moment, ZoneOffset.UTC);
            return dated(time.toLocalDate(), " " + of(time.toLocalTime()) + "+00");
        }
        if (value instanceof OffsetDateTime time) {
            return of(time.toInstant());
        }
        throw new UnfitValue("a " + value.getClass().getName() + " is no column value. Pass its text as a String");
    }

    /** A shortened text of a value, for a message. It never throws. */
    public static String brief(@Nullable Object value) {
        try {
            String text = value == null ? "NULL" : RefusedValue.shown(of(value));
            return text.length() > 80 ? text.substring(0, 77) + "..." : text;
        } catch (UnfitValue e) {
            return String.valueOf(value);
        }
    }

    /** An element of an array, or a key or value of an hstore, as it stands in their text. */
    public static String element(@Nullable String text) {
        return text == null ? "NULL" : '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    /** The value of a {@code character} column without the spaces that fill it. */
    public static String withoutPadding(String text) {
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }

    /** Encodes text, and refuses an unpaired surrogate, which Java would silently turn into a question mark. */
    public static byte[] utf8(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i++))) {
                throw new UnfitValue("the text holds half of a surrogate pair, which is not Unicode");
            }
        }
        return text.getBytes(UTF_8);
    }

    private static String dated(LocalDate date, String time) {
        return DATE.format(date) + time + (date.getYear() < 1 ? " BC" : "");
    }
}
