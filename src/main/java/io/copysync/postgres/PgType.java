package io.copysync.postgres;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a type's name as {@code format_type} prints it.
 *
 * @param base the element type's name without its modifier, such as {@code timestamp with time zone}
 * @param size the modifier's first number, which is a length or a precision; null if there is no modifier
 * @param scale the modifier's second number, or zero
 */
public record PgType(String base, @Nullable Integer size, int scale, boolean array) {
    private static final Pattern MODIFIER = Pattern.compile("\\((\\d{1,9})(?:, ?(-?\\d{1,4}))?\\)");
    private static final Pattern DIMENSIONS = Pattern.compile("(\\[])+$");
    private static final int MICROSECOND_DIGITS = 6;

    public static PgType parse(String name) {
        String element = name.endsWith("[]") ? DIMENSIONS.matcher(name).replaceFirst("") : name;
        boolean array = element.length() < name.length();
        Matcher modifier = MODIFIER.matcher(element);
        if (!modifier.find()) {
            return new PgType(element, null, 0, array);
        }
        int size = Integer.parseInt(modifier.group(1));
        int scale = modifier.group(2) == null ? 0 : Integer.parseInt(modifier.group(2));
        return new PgType(modifier.replaceFirst(""), size, scale, array);
    }

    /** The type of an array's elements, or this type if it is no array. */
    public PgType element() {
        return new PgType(base, size, scale, false);
    }

    /** This type under the name that {@code format_type} prints, since a job may spell it in any way that SQL allows. */
    public PgType printed() {
        return new PgType(Family.printedName(base.toLowerCase(Locale.ROOT)).orElse(base), size, scale, array);
    }

    public Family family() {
        return Family.of(this);
    }

    /** Whether it is the type of this name, with any modifier, and no array of it. */
    public boolean is(String name) {
        return !array && base.equals(name);
    }

    /** Whether its name has a schema, as has that of every type that is not built in. */
    public boolean isQualified() {
        return base.contains(".");
    }

    /** Whether it is {@code text} or {@code character varying}, which unlike {@code character} keep trailing spaces. */
    public boolean isUnpaddedText() {
        return is("text") || is("character varying");
    }

    /** Whether it, or its element, is an integer. */
    public boolean isInteger() {
        return element().family() == Family.INTEGER;
    }

    public boolean isTimeOfDay() {
        return base.startsWith("time with");
    }

    public boolean isTimestamp() {
        return base.startsWith("timestamp with");
    }

    public boolean isInterval() {
        return base.equals("interval") || base.startsWith("interval ");
    }

    /** Whether values have seconds: it is a time, a timestamp or an interval. */
    public boolean hasSeconds() {
        return isTimeOfDay() || isTimestamp() || isInterval();
    }

    /** How many digits after the point a number or its seconds keep; null if the type has no such limit. */
    public @Nullable Integer fractionDigits() {
        if (hasSeconds()) {
            return size == null ? MICROSECOND_DIGITS : size;
        }
        return isInteger() || (base.equals("numeric") && size != null) ? scale : null;
    }

    /** Whether this is the other type with fewer digits after the point, so that it holds its values once rounded. */
    public boolean isCoarserThan(PgType other) {
        Integer digits = fractionDigits();
        Integer otherDigits = other.fractionDigits();
        return base.equals(other.base)
                && array == other.array
                && digits != null
                && (otherDigits == null || digits < otherDigits);
    }
}
