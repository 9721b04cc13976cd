package io.copysync.target.encode;

import io.copysync.postgres.PgType;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses values that the server would silently round or cut, unless their field allows rounding. */
final class RoundingGuard {
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d{1,6})?");

    /** The fraction of the seconds in {@code 12:00:00.25}, {@code PT0.25S} or {@code 0.25 secs}. */
    private static final Pattern FRACTION = Pattern.compile("(?<=:\\d\\d)\\.(\\d*[1-9])|\\.(\\d*[1-9])0*+ ?[sS]");

    private static final Pattern TIME_OF_DAY = Pattern.compile("[ T](?!00:00(:00(\\.0+)?)?\\b(?![:.]))\\d\\d:\\d\\d");
    private static final int LONG_DIGITS = 19;

    private RoundingGuard() {}

    /** The function that checks each value of a field and returns what to send, or null if none is needed. */
    static @Nullable UnaryOperator<Object> of(Field field) {
        PgType type = PgType.parse(field.type());
        if (type.base().equals("date")) {
            return refusing(RoundingGuard::hasTimeOfDay, field, "Make the column a timestamp");
        }
        Integer digits = type.fractionDigits();
        if (digits == null) {
            return null;
        }
        if (type.isInteger()) {
            // The server does not round text for an integer column: it rejects a fraction.
            return field.rounds() && !type.array() ? RoundingGuard::toWhole : null;
        }
        if (field.rounds()) {
            return null;
        }
        return refusing(
                type.hasSeconds() ? finerSeconds(digits) : value -> isFinerNumber(value, digits),
                field,
                "Use a column with more digits, or allow it with --set values.rounding=round. A key is never rounded,"
                        + " since two keys could become one: make a key's column text if no type has enough digits");
    }

    private static UnaryOperator<Object> refusing(Predicate<Object> losesDigits, Field field, String fix) {
        return value -> {
            if (losesDigits.test(value)) {
                throw new UnfitValue(field.type() + " would round " + TextForms.brief(value) + ". " + fix);
            }
            return value;
        };
    }

    private static boolean hasTimeOfDay(Object value) {
        return !(value instanceof LocalDate)
                && TIME_OF_DAY.matcher(TextForms.of(value)).find();
    }

    private static Predicate<Object> finerSeconds(int digits) {
        int step = (int) Math.pow(10, 9 - digits);
        return value -> {
            if (value instanceof TemporalAccessor time) {
                return time.isSupported(ChronoField.NANO_OF_SECOND) && time.get(ChronoField.NANO_OF_SECOND) % step != 0;
            }
            return value instanceof String text
                    && text.indexOf('.') >= 0
                    && FRACTION.matcher(text)
                            .results()
                            .anyMatch(found ->
                                    found.group(found.group(1) == null ? 2 : 1).length() > digits);
        };
    }

    /** Text is searched for all its numbers, since it may be an array. */
    private static boolean isFinerNumber(Object value, int scale) {
        if (value instanceof BigDecimal number) {
            return number.scale() > scale
                    && number.signum() != 0
                    && number.stripTrailingZeros().scale() > scale;
        }
        return NUMBER.matcher(value.toString())
                .results()
                .anyMatch(found -> isFinerNumber(new BigDecimal(found.group()), scale));
    }

    /** Rounds halves away from zero, as PostgreSQL rounds a numeric. Anything else is left for the server to judge. */
    private static Object toWhole(Object value) {
        if (value instanceof Long || value instanceof Integer) {
            return value;
        }
        String text = value.toString().strip();
        if (!NUMBER.matcher(text).matches()) {
            return value;
        }
        BigDecimal number = new BigDecimal(text);
        return number.precision() - number.scale() > LONG_DIGITS ? value : number.setScale(0, RoundingMode.HALF_UP);
    }
}
