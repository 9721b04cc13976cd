package io.copysync.source.mysql.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A date and time field by field, as the source has it, which need not be in any calendar. */
public record MySqlDateTime(int year, int month, int day, int hour, int minute, int second, int micros)
        implements Serializable {
    static final MySqlDateTime ZERO = new MySqlDateTime(0, 0, 0, 0, 0, 0, 0);

    private static final Pattern FORM = Pattern.compile("\\d{4}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?)?");

    /** Reads the server's {@code 2026-01-31}, perhaps followed by {@code 23:59:59} and a fraction. */
    public static MySqlDateTime parse(byte[] text) {
        return new MySqlDateTime(
                digits(text, 0, 4),
                digits(text, 5, 2),
                digits(text, 8, 2),
                digits(text, 11, 2),
                digits(text, 14, 2),
                digits(text, 17, 2),
                digits(text, 20, 6));
    }

    public static MySqlDateTime ofEpoch(long seconds, int micros) {
        if (seconds == 0 && micros == 0) {
            return ZERO;
        }
        LocalDateTime utc = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
        return new MySqlDateTime(
                utc.getYear(),
                utc.getMonthValue(),
                utc.getDayOfMonth(),
                utc.getHour(),
                utc.getMinute(),
                utc.getSecond(),
                micros);
    }

    public static boolean isDate(String text) {
        return FORM.matcher(text).matches() && parse(text.getBytes(UTF_8)).inCalendar() != null;
    }

    /** Null for a zero or impossible date, and for the year 0, which PostgreSQL does not have. */
    public @Nullable LocalDateTime inCalendar() {
        boolean exists = year > 0
                && month >= 1
                && month <= 12
                && day >= 1
                && day <= java.time.Month.of(month).length(java.time.Year.isLeap(year));
        return exists ? LocalDateTime.of(year, month, day, hour, minute, second, micros * 1000) : null;
    }

    public String date() {
        return String.format(Locale.ROOT, "%04d-%02d-%02d", year, month, day);
    }

    /** A {@code TIME} as both servers read it, with six decimals. */
    public static String time(long micros) {
        long size = Math.abs(micros);
        long seconds = size / 1_000_000;
        return String.format(
                Locale.ROOT,
                "%s%02d:%02d:%02d.%06d",
                micros < 0 ? "-" : "",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60,
                size % 1_000_000);
    }

    /** The text of a time in the server's packed form: hours, minutes and seconds above 24 bits of microseconds. */
    public static String packedTime(long packed) {
        long size = Math.abs(packed);
        long clock = size >> 24;
        long seconds = (clock >> 12) * 3600 + (clock >> 6 & 63) * 60 + (clock & 63);
        return time(Long.signum(packed) * (seconds * 1_000_000 + (size & 0xFF_FFFF)));
    }

    private static int digits(byte[] text, int from, int count) {
        int value = 0;
        for (int i = from; i < from + count; i++) {
            value = value * 10 + (i < text.length ? text[i] - '0' : 0);
        }
        return value;
    }
}
