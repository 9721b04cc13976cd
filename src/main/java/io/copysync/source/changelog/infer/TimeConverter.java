package io.copysync.source.changelog.infer;

import io.copysync.config.ReplayKeys;
import io.copysync.config.ReplayKeys.DateOrder;
import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.ReplayKeys.Unit;
import io.copysync.postgres.PgType;
import io.copysync.source.changelog.infer.ValueEncodings.Place;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Numbers;
import io.copysync.source.changelog.json.Numeral;
import io.copysync.source.changelog.json.Texts;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts values for a date, time or interval column, and refuses those that are ambiguous. */
final class TimeConverter {
    private static final Pattern DAY_AND_MONTH = Pattern.compile("(\\d{1,2})([/.-])(\\d{1,2})\\2(\\d{4,7}|\\d\\d\\b)");
    private static final Pattern LOCAL = Pattern.compile("\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d(:[\\d.]+)?");
    private static final Pattern DIGITS = Pattern.compile("-?\\d+");

    /** Abbreviations that several time zones share. PostgreSQL would read each as one of them, which may be the wrong one. */
    private static final Pattern SHARED_ZONE = Pattern.compile(" (CST|CDT|IST|LMT)\\b");

    /** The number of days from 1970 to the year 10,000. A larger number in a date column cannot be a count of days. */
    private static final long MOST_DAYS = 2_932_897;

    private final ValueEncodings encodings;
    private final Place place;
    private final String type;
    private final boolean dated;
    private final boolean zoned;
    private final boolean interval;
    private final @Nullable Unit unit;
    private final @Nullable ZoneId zone;
    private final @Nullable DateOrder order;

    TimeConverter(ValueEncodings encodings, Place place, PgType column) {
        this.encodings = encodings;
        this.place = place;
        this.type = column.base();
        this.interval = column.isInterval();
        this.dated = type.equals("date") || column.isTimestamp();
        this.zoned = type.equals("timestamp with time zone");
        this.unit = encodings.find(ReplayKeys.TIME_UNIT, place).orElse(null);
        this.zone = encodings.settings().find(ReplayKeys.TIME_ZONE).orElse(null);
        this.order = encodings.settings().find(ReplayKeys.DATE_ORDER).orElse(null);
    }

    Object apply(Object value) {
        Object time = value;
        if (value instanceof String text) {
            time = text(text);
        } else if (value instanceof Number || value instanceof Numeral) {
            time = number(Numbers.whole(value));
        } else if (value instanceof Map) {
            time = DebeziumTimes.structured(value);
        } else if (!(value instanceof Temporal)) {
            throw BadRecord.expected("a date or time", value);
        }
        if (zoned && time instanceof LocalDateTime local) {
            return inZone(local);
        }
        return isOwnKind(time) ? time : Texts.of(time);
    }

    private boolean isOwnKind(Object time) {
        return switch (type) {
            case "date" -> time instanceof LocalDate;
            case "timestamp without time zone" -> time instanceof LocalDateTime;
            case "timestamp with time zone" -> time instanceof Instant;
            case "time without time zone" -> time instanceof LocalTime;
            default -> false;
        };
    }

    private Instant inZone(LocalDateTime local) {
        if (zone == null) {
            throw new BadRecord("the log names no time zone for " + BadRecord.show(local)
                    + ", and the target's column has" + " one. Give the source's, such as --set replay.time-zone=UTC.");
        }
        return local.atZone(zone).toInstant();
    }

    private Object number(long count) {
        // In every mode Debezium writes a date as days.
        if (type.equals("date") && encodings.format() == Format.DEBEZIUM && Math.abs(count / MOST_DAYS) < 1) {
            return DebeziumTimes.date(count);
        }
        if (unit == null && !(count == 0 && encodings.format() == Format.DEBEZIUM)) {
            throw new BadRecord("the log does not say what the number " + BadRecord.show(count)
                    + " counts, and the target's column is "
                    + type + ". Give " + ValueEncodings.option(ReplayKeys.TIME_UNIT, place, "UNIT") + ", where UNIT is "
                    + ReplayKeys.TIME_UNIT.type().expected() + ".");
        }
        Unit counted = unit == null ? Unit.SECONDS : unit;
        if (!dated) {
            return DebeziumTimes.time(count, counted);
        }
        return type.equals("date") && counted == Unit.DAYS
                ? DebeziumTimes.date(count)
                : DebeziumTimes.timestamp(count, counted);
    }

    private Object text(String text) {
        boolean isoStart = text.length() > 4 && text.charAt(4) == '-' && text.charAt(0) != '-';
        if (!isoStart && DIGITS.matcher(text).matches() && !interval) {
            return number(Numbers.whole(text));
        }
        if (!dated) {
            return text;
        }
        if (text.startsWith("0000-00-00")) {
            return encodings.unfit(text, "a date in PostgreSQL. Make the target's column text, or exclude it");
        }
        if (isoStart && text.charAt(0) != '0') {
            boolean local = zoned && !text.endsWith("Z") && LOCAL.matcher(text).matches();
            return local ? LocalDateTime.parse(text.replace(' ', 'T')) : text;
        }
        Object iso = encodings.format() == Format.DEBEZIUM ? DebeziumTimes.iso(text) : text;
        return iso instanceof String other ? inOtherStyle(other) : iso;
    }

    /** Rewrites a date that PostgreSQL printed under a DateStyle other than ISO. */
    private String inOtherStyle(String given) {
        String text = given;
        Matcher date = DAY_AND_MONTH.matcher(text);
        if (date.lookingAt()) {
            int first = Integer.parseInt(date.group(1));
            int second = Integer.parseInt(date.group(3));
            boolean certain = first > 12
                    || second > 12
                    || first == second
                    || date.group(2).equals(".");
            if (date.group(4).length() < 4) {
                throw BadRecord.expected("a date with a year of four digits", given);
            }
            if (!certain && order == null) {
                throw new BadRecord("in " + BadRecord.show(given) + " the day or the month may come first. Say which:"
                        + " --set replay.date-order=dmy or --set replay.date-order=mdy.");
            }
            boolean dayFirst = order == null ? second <= 12 : order == DateOrder.DMY;
            text = date.group(4) + "-" + date.group(dayFirst ? 3 : 1) + "-" + date.group(dayFirst ? 1 : 3)
                    + text.substring(date.end());
        }
        Matcher shared = SHARED_ZONE.matcher(text);
        if (zoned && shared.find()) {
            if (zone == null) {
                throw new BadRecord("several time zones are called " + shared.group(1) + ", as in "
                        + BadRecord.show(given) + ". Give the source's: --set replay.time-zone=ZONE.");
            }
            text = shared.replaceFirst(" " + zone.normalized().getId());
        }
        return text;
    }
}
