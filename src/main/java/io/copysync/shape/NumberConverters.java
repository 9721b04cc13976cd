package io.copysync.shape;

import static io.copysync.shape.Converters.require;

import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** The conversions into numbers and booleans. */
final class NumberConverters {
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,1000}+(\\.\\d{0,1000}+)?|\\.\\d{1,1000}+)([eE][+-]?\\d{1,3})?");
    private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    private final Family from;
    private final boolean key;

    NumberConverters(Family from, boolean key) {
        this.from = from;
        this.key = key;
    }

    UnaryOperator<Object> intoBoolean() {
        if (from == Family.TEXT && !key) {
            return NumberConverters::flag;
        }
        Function<Object, BigDecimal> number = reader();
        return value -> {
            BigDecimal read = number.apply(value);
            return require(
                    read.signum() != 0,
                    read.signum() == 0 || read.compareTo(BigDecimal.ONE) == 0,
                    "it is neither 0 nor 1");
        };
    }

    UnaryOperator<Object> into(PgType to) {
        Function<Object, BigDecimal> number = reader();
        Family family = to.family();
        if (family == Family.INTEGER) {
            int bits =
                    to.base().equals("smallint") ? Short.SIZE : to.base().equals("integer") ? Integer.SIZE : Long.SIZE;
            return value -> whole(number.apply(value), bits);
        }
        if (key && (family == Family.FLOAT || from == Family.TEXT)) {
            throw Converters.Unsafe.mergesKeys();
        }
        boolean single = to.base().equals("real");
        UnaryOperator<Object> finite =
                family == Family.DECIMAL ? number::apply : value -> floating(number.apply(value), single);
        return value -> isNotFinite(value) ? value.toString() : finite.apply(value);
    }

    /** Takes microseconds. PostgreSQL reads the ISO 8601 form in which Java prints a duration. */
    UnaryOperator<Object> intoInterval() {
        Function<Object, BigDecimal> number = reader();
        return value -> Duration.of(whole(number.apply(value), Long.SIZE), ChronoUnit.MICROS)
                .toString();
    }

    static Boolean flag(Object value) {
        return switch (TextForms.of(value).toLowerCase(Locale.ROOT)) {
            case "1", "t", "true", "y", "yes" -> true;
            case "0", "f", "false", "n", "no" -> false;
            default -> throw new UnfitValue("it is neither true nor false");
        };
    }

    private Function<Object, BigDecimal> reader() {
        return switch (from) {
            case INTEGER, DECIMAL, FLOAT -> NumberConverters::number;
            case TEXT -> key ? NumberConverters::plainWhole : NumberConverters::number;
            case BOOLEAN -> value -> flag(value) ? BigDecimal.ONE : BigDecimal.ZERO;
            case BITS -> NumberConverters::bits;
            default -> throw Converters.Unsafe.unknown();
        };
    }

    private static BigDecimal number(Object value) {
        if (value instanceof Long whole) {
            return BigDecimal.valueOf(whole);
        }
        if (value instanceof BigDecimal decimal) {
            return decimal;
        }
        String text = TextForms.of(value);
        BigDecimal number = new BigDecimal(require(text, NUMBER.matcher(text).matches(), "it is no finite number"));
        // Java prints a float as 1.0 where PostgreSQL prints 1, and both must give the same numeric.
        return value instanceof Double || value instanceof Float ? number.stripTrailingZeros() : number;
    }

    /** Accepts one spelling of each number, since the keys 7 and 007 would become one. */
    private static BigDecimal plainWhole(Object value) {
        BigDecimal number = number(value);
        return require(
                number,
                number.toBigInteger().toString().equals(TextForms.of(value)),
                "it could merge with a key that spells the same number in another way");
    }

    private static BigDecimal bits(Object value) {
        String text = TextForms.of(value);
        return new BigDecimal(new BigInteger(require(text, text.matches("[01]+"), "it is no bit string"), 2));
    }

    private static Long whole(BigDecimal number, int bits) {
        require(number, number.scale() <= 0 || number.stripTrailingZeros().scale() <= 0, "it has a fraction");
        BigInteger whole = number.toBigInteger();
        return require(whole.longValue(), whole.bitLength() < bits, "it is out of range");
    }

    /** A float holds a number if it gives all of that number's digits back. */
    private static Object floating(BigDecimal number, boolean single) {
        double nearest = single ? number.floatValue() : number.doubleValue();
        require(number, Double.isFinite(nearest), "it is out of range");
        BigDecimal digits = number.stripTrailingZeros();
        BigDecimal readBack = new BigDecimal(nearest).round(new MathContext(digits.precision()));
        require(number, readBack.compareTo(digits) == 0, "it has too many digits");
        if (single) {
            return (float) nearest;
        }
        return nearest;
    }

    private static boolean isNotFinite(Object value) {
        return (value instanceof String || value instanceof Double || value instanceof Float)
                && NOT_FINITE.contains(value.toString());
    }
}
