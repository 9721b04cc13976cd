package io.copysync.postgres;

import static java.util.Objects.requireNonNullElse;

import io.copysync.event.Column;
import java.util.Map;

/** Tells which of two column types holds every value of the other. Types are as {@code format_type} prints them. */
public final class TypeWidths {
    private static final int UNLIMITED = 1_000_000_000;
    private static final Map<String, Integer> INTEGER_DIGITS = Map.of("smallint", 5, "integer", 10, "bigint", 19);

    private TypeWidths() {}

    /** Whether a column of this type keeps each value of a source's column, as its own type or as its stand-in. */
    public static boolean fits(String type, Column source) {
        return holds(type, source.type()) || type.equals(source.standIn());
    }

    /** Whether a column of type {@code wide} keeps each value of type {@code narrow} exactly. */
    public static boolean holds(String wide, String narrow) {
        return wide.equals(narrow) || holds(PgType.parse(wide), PgType.parse(narrow));
    }

    private static boolean holds(PgType to, PgType from) {
        if (to.array() != from.array()) {
            return to.isUnpaddedText() && to.size() == null;
        }
        if (to.element().isUnpaddedText()) {
            return size(to) >= (from.element().family() == Family.TEXT ? size(from) : UNLIMITED);
        }
        Integer digits = INTEGER_DIGITS.get(from.base());
        if (digits != null) {
            return switch (to.base()) {
                case "numeric" -> to.scale() >= 0 && size(to) - to.scale() >= digits;
                case "double precision" -> digits <= 10;
                default -> INTEGER_DIGITS.getOrDefault(to.base(), 0) >= digits;
            };
        }
        if (!to.base().equals(from.base())) {
            return switch (to.base()) {
                case "double precision" -> from.base().equals("real");
                case "bit varying" -> from.base().equals("bit") && size(to) >= size(from);
                case "json" -> from.base().equals("jsonb");
                default -> false;
            };
        }
        if (to.base().equals("numeric")) {
            return to.size() == null
                    || (to.scale() >= from.scale() && size(to) - to.scale() >= size(from) - from.scale());
        }
        if (to.hasSeconds()) {
            return !to.isCoarserThan(from);
        }
        return size(to) >= size(from)
                && (to.size() == null
                        || to.base().endsWith("varying")
                        || to.base().equals("character"));
    }

    private static int size(PgType type) {
        return requireNonNullElse(type.size(), UNLIMITED);
    }
}
