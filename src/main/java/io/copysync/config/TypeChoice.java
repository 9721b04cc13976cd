package io.copysync.config;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The value of a type rule, such as {@code timestamptz at Europe/Paris}.
 *
 * @param type as the user wrote it
 * @param zone the zone of the times that have none, on whichever side of the conversion they are
 * @param microseconds whether the source counts an interval in microseconds, as Django does outside PostgreSQL
 */
public record TypeChoice(String type, @Nullable ZoneId zone, boolean microseconds) {
    public static final String MICROSECONDS = "interval in microseconds";

    private static final Pattern ZONED = Pattern.compile("(?i)(.+?) +at +(?:time +zone +)?'?([^\\s'\"]+)'?");

    public TypeChoice(String type, @Nullable ZoneId zone) {
        this(type, zone, false);
    }

    static TypeChoice parse(String text) {
        if (text.strip().replaceAll(" +", " ").equalsIgnoreCase(MICROSECONDS)) {
            return new TypeChoice("interval", null, true);
        }
        Matcher zoned = ZONED.matcher(text.strip());
        if (text.isBlank()) {
            throw new IllegalArgumentException();
        }
        return zoned.matches()
                ? new TypeChoice(zoned.group(1), zone(zoned.group(2)))
                : new TypeChoice(text.strip(), null);
    }

    /** The rule as a user would write it. */
    @Override
    public String toString() {
        return microseconds ? MICROSECONDS : type + (zone == null ? "" : " at " + zone.getId());
    }

    /** Zone names ignore letter case, as they do in SQL. */
    private static ZoneId zone(String name) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                    .filter(name::equalsIgnoreCase)
                    .findAny()
                    .orElse(name));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
