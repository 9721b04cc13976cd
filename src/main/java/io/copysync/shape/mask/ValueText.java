package io.copysync.shape.mask;

import io.copysync.postgres.PgType;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Gives a value one text, whichever source or log it came from, so that equal values get equal hashes. That text is what
 * a cast to {@code text} gives in PostgreSQL with its zone set to UTC, except that a float never has an exponent.
 */
final class ValueText {
    private ValueText() {}

    static Function<Object, String> forType(String typeName) {
        PgType type = PgType.parse(typeName);
        UnaryOperator<String> canonical = switch (type.array() ? "" : type.base()) {
            case "boolean" -> text -> text.equals("t") ? "true" : text.equals("f") ? "false" : text;
            case "character" -> TextForms::withoutPadding;
            case "uuid" -> text -> text.toLowerCase(Locale.ROOT);
            case "real", "double precision" -> ValueText::plainNumber;
            case "timestamp without time zone" -> text -> time(text, LocalDateTime::parse);
            case "timestamp with time zone" -> text -> time(text, OffsetDateTime::parse);
            default -> text -> text;
        };
        return value -> canonical.apply(text(value));
    }

    /** Turns a cast to text of what the target stores into the text that the source gives for a value of this type. */
    static UnaryOperator<String> fromStored(String typeName) {
        PgType type = PgType.parse(typeName);
        Integer scale = type.array() || type.hasSeconds() ? null : type.fractionDigits();
        if (scale != null) {
            return text -> withScale(text, Math.max(0, scale));
        }
        return typeName.equals("inet")
                ? text -> text.replaceFirst(text.contains(":") ? "/128$" : "/32$", "")
                : text -> text;
    }

    /** A wider column pads a number with zeros, and some engines trim them. */
    private static String withScale(String text, int scale) {
        try {
            return new BigDecimal(text)
                    .setScale(scale, RoundingMode.UNNECESSARY)
                    .toPlainString();
        } catch (NumberFormatException | ArithmeticException e) {
            return text;
        }
    }

    /** A value that its source could not read, such as a zero date, is masked by whatever text it has. */
    private static String text(Object value) {
        try {
            return TextForms.of(value);
        } catch (UnfitValue e) {
            return value.toString();
        }
    }

    private static String plainNumber(String text) {
        try {
            return TextForms.of(new BigDecimal(text).stripTrailingZeros());
        } catch (NumberFormatException e) {
            return text;
        }
    }

    /** A text that is not in ISO 8601, such as {@code infinity}, stays as it is. */
    private static String time(String text, Function<String, Object> parser) {
        try {
            return TextForms.of(parser.apply(text.replace(' ', 'T')));
        } catch (DateTimeParseException e) {
            return text;
        }
    }
}
