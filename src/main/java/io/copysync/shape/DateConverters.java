package io.copysync.shape;

import static io.copysync.shape.Converters.require;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;

import io.copysync.postgres.Family;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The conversions into dates, timestamps and times of day. */
final class DateConverters {
    private static final Pattern MOMENT = Pattern.compile("(\\d{4,7})-(\\d\\d)-(\\d\\d)"
            + "(?:[ T](\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?) ?(Z|[+-]\\d\\d(?::?\\d\\d){0,2})?)?( BC)?");
    private static final Pattern TIME_OF_DAY =
            Pattern.compile("([01]?\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d+)?)?|24:00:00(\\.0+)?");

    private final Family from;
    private final boolean key;

    DateConverters(Family from, boolean key) {
        this.from = from;
        this.key = key;
    }

    UnaryOperator<Object> intoTime() {
        requireKnown(from == Family.INTERVAL || from == Family.TIME);
        return value -> {
            String text = TextForms.of(value);
            return require(text, TIME_OF_DAY.matcher(text).matches(), "it is no time of day");
        };
    }

    /** The zone is that of the side which has none. It is needed between {@code timestamptz} and the other two. */
    UnaryOperator<Object> into(Family to, @Nullable ZoneId zone) {
        requireKnown(from.isDated() && !(from == Family.INSTANT && to == Family.DATE));
        boolean crosses = from != Family.TEXT && (from == Family.INSTANT) != (to == Family.INSTANT);
        if (crosses && zone == null) {
            throw new Converters.Unsafe("no time zone is stated for it. Add one, as in '"
                    + (to == Family.INSTANT ? "timestamptz" : "timestamp") + " at Europe/Paris'");
        }
        // When clocks go back, two instants have the same local time.
        if (key
                && from == Family.INSTANT
                && to != from
                && zone != null
                && !zone.getRules().isFixedOffset()) {
            throw Converters.Unsafe.mergesKeys();
        }
        return value -> {
            if ("infinity".equals(value) || "-infinity".equals(value)) {
                return value;
            }
            Temporal moment = moment(value);
            if (to == Family.INSTANT) {
                return moment instanceof LocalDateTime local ? instant(local, zone) : moment;
            }
            LocalDateTime local = moment instanceof Instant instant
                    ? LocalDateTime.ofInstant(instant, stated(zone))
                    : (LocalDateTime) moment;
            return to == Family.TIMESTAMP
                    ? local
                    : require(
                            local.toLocalDate(),
                            local.toLocalTime().equals(LocalTime.MIDNIGHT),
                            "it has a time of day");
        };
    }

    /** Text may be converted as well, except in a key, since one time has many spellings. */
    private void requireKnown(boolean known) {
        if (from == Family.TEXT && key) {
            throw Converters.Unsafe.mergesKeys();
        }
        if (from != Family.TEXT && !known) {
            throw Converters.Unsafe.unknown();
        }
    }

    /** A time that clocks show twice is the later of the two, as in PostgreSQL. One that they skip is refused. */
    private static Instant instant(LocalDateTime local, @Nullable ZoneId zone) {
        List<ZoneOffset> offsets = stated(zone).getRules().getValidOffsets(local);
        require(local, !offsets.isEmpty(), "clocks there skip that time");
        return local.toInstant(offsets.get(offsets.size() - 1));
    }

    private static ZoneId stated(@Nullable ZoneId zone) {
        if (zone == null) {
            throw new UnfitValue("the rule states no time zone");
        }
        return zone;
    }

    /** Returns a {@code LocalDateTime} or an {@code Instant}. */
    private static Temporal moment(Object value) {
        if (value instanceof LocalDateTime || value instanceof Instant) {
            return (Temporal) value;
        }
        if (value instanceof LocalDate date) {
            return date.atStartOfDay();
        }
        if (value instanceof OffsetDateTime time) {
            return time.toInstant();
        }
        Matcher parts = MOMENT.matcher(TextForms.of(value));
        require(value, parts.matches(), "it is not in the form 2026-12-31 23:59:59");
        try {
            int year = Integer.parseInt(parts.group(1));
            require(value, year > 0, "it is in no calendar");
            LocalDateTime local = LocalDate.of(
                            parts.group(6) == null ? year : 1 - year,
                            Integer.parseInt(parts.group(2)),
                            Integer.parseInt(parts.group(3)))
                    .atTime(
                            parts.group(4) == null
                                    ? LocalTime.MIDNIGHT
                                    : LocalTime.parse(parts.group(4), ISO_LOCAL_TIME));
            return parts.group(5) == null ? local : local.toInstant(ZoneOffset.of(parts.group(5)));
        } catch (DateTimeException e) {
            throw new UnfitValue("it is in no calendar");
        }
    }
}
