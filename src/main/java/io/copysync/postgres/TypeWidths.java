package io.copysync.postgres;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells which of two column types holds every value of the other. Types are as {@code format_type} prints them. */
public final class TypeWidths {
    private static final Pattern MODIFIER = Pattern.compile("\\((\\d+)(?:, ?(-?\\d+))?\\)");
    private static final int UNLIMITED = 1_000_000_000;
    private static final Map<String, Integer> INTEGER_DIGITS = Map.of("smallint", 5, "integer", 10, "bigint", 19);

    /** A type without its modifier, and the modifier's numbers. */
    private record Parsed(String base, int length, int scale) {
        static Parsed of(String type) {
            Matcher modifier = MODIFIER.matcher(type);
            if (!modifier.find()) {
                return new Parsed(type, UNLIMITED, 0);
            }
            int scale = modifier.group(2) == null ? 0 : Integer.parseInt(modifier.group(2));
            int length = Integer.parseInt(modifier.group(1));
            return new Parsed(modifier.replaceFirst(""), length, scale);
        }

        boolean isText() {
            return base.equals("text") || base.equals("character varying");
        }
    }

    private TypeWidths() {}

    /** Whether a column of type {@code wide} keeps each value of type {@code narrow} exactly. */
    public static boolean holds(String wide, String narrow) {
        if (wide.equals(narrow)) {
            return true;
        }
        if (wide.endsWith("[]") && narrow.endsWith("[]")) {
            return holds(wide.substring(0, wide.length() - 2), narrow.substring(0, narrow.length() - 2));
        }
        Parsed to = Parsed.of(wide);
        Parsed from = Parsed.of(narrow);
        if (to.isText()) {
            return to.length >= (from.isText() || from.base.equals("character") ? from.length : UNLIMITED);
        }
        Integer digits = INTEGER_DIGITS.get(from.base);
        if (digits != null) {
            return switch (to.base) {
                case "numeric" -> to.scale >= 0 && to.length - to.scale >= digits;
                case "double precision" -> digits <= 10;
                default -> INTEGER_DIGITS.getOrDefault(to.base, 0) >= digits;
            };
        }
        if (!to.base.equals(from.base)) {
            return switch (to.base) {
                case "double precision" -> from.base.equals("real");
                case "bit varying" -> from.base.equals("bit") && to.length >= from.length;
                case "json" -> from.base.equals("jsonb");
                default -> false;
            };
        }
        if (to.base.equals("numeric")) {
            return to.length == UNLIMITED
                    || (to.scale >= from.scale && to.length - to.scale >= from.length - from.scale);
        }
        if (to.base.startsWith("time") || to.base.startsWith("interval")) {
            return to.length >= Math.min(from.length, 6);
        }
        return to.length >= from.length
                && (to.length == UNLIMITED || to.base.endsWith("varying") || to.base.equals("character"));
    }
}
