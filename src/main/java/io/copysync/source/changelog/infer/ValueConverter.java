package io.copysync.source.changelog.infer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.copysync.config.ReplayKeys;
import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.ValueKeys;
import io.copysync.postgres.PgType;
import io.copysync.source.changelog.infer.ValueEncodings.Place;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.BitString;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.changelog.json.JsonReader;
import io.copysync.source.changelog.json.Numbers;
import io.copysync.source.changelog.json.Numeral;
import io.copysync.source.changelog.json.Texts;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts decoded values to a form that their column's type accepts. The conversion is chosen once per column. */
final class ValueConverter {

    private static final Pattern UUID_FORM = Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern PLAIN_MONEY = Pattern.compile("-?\\d+(\\.\\d\\d?)?");
    private static final Pattern LOCAL_MONEY = Pattern.compile("\\D*\\d{1,20}(\\D\\d{2,4}){0,9}[.,]\\d\\d\\D*");
    private static final Pattern ELEMENT = Pattern.compile("\"[^\"]*\"|[^{},\"]+");
    private static final int SRID_FLAG = 0x20000000;

    private final ValueEncodings encodings;
    private final Place place;
    private final boolean untyped;

    /** A column is {@code untyped} if the log states no type for it and it already had one in the target, so that its values' encoding must be worked out. */
    ValueConverter(ValueEncodings encodings, Place place, boolean untyped) {
        this.encodings = encodings;
        this.place = place;
        this.untyped = untyped;
    }

    UnaryOperator<Object> into(String type) {
        return into(PgType.parse(type));
    }

    private UnaryOperator<Object> into(PgType type) {
        // An extension's type is qualified by its schema.
        String base = type.base().substring(type.base().lastIndexOf('.') + 1);
        if (type.array()) {
            UnaryOperator<Object> element = into(type.element());
            boolean nests = !base.startsWith("json");
            return value -> value instanceof List<?> items
                    ? Texts.array(items, element, nests)
                    : base.equals("money") ? moneyArray(Texts.of(value)) : Texts.of(value);
        }
        if (base.equals("date") || type.hasSeconds()) {
            return new TimeConverter(encodings, place, type)::apply;
        }
        return switch (base) {
            case "smallint" -> whole(base, Short.MAX_VALUE);
            case "integer" -> whole(base, Integer.MAX_VALUE);
            case "bigint" -> whole(base, Long.MAX_VALUE);
            case "numeric" -> then(number(type.fractionDigits()), ValueConverter::decimal);
            case "real", "double precision" -> number(null);
            case "uuid" ->
                value -> value instanceof String text && UUID_FORM.matcher(text).matches()
                        ? UUID.fromString(text)
                        : Texts.of(value);
            case "money" -> this::money;
            case "boolean" -> ValueConverter::flag;
            case "bytea" -> this::bytes;
            case "bit", "bit varying" ->
                value -> bits(value, base.equals("bit") ? requireNonNullElse(type.size(), 0) : 0);
            case "json", "jsonb" -> this::json;
            case "hstore" -> ValueConverter::hstore;
            case "geometry", "geography", "point", "circle", "line" -> value -> shape(value, base);
            default -> this::text;
        };
    }

    private UnaryOperator<Object> whole(String type, long largest) {
        UnaryOperator<Object> number = number(0);
        boolean rounds = encodings.settings().get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND;
        return value -> {
            Object exact = value instanceof Long ? value : number.apply(value);
            Long whole = Numbers.wholeOrNull(exact);
            boolean fits = whole != null && whole <= largest && whole >= -largest - 1;
            if (fits) {
                return requireNonNull(whole);
            }
            // The encoder rounds a fraction, except in a key.
            return rounds && whole == null ? exact : encodings.unfit(exact, "a whole number that fits " + type);
        };
    }

    private UnaryOperator<Object> number(@Nullable Integer targetScale) {
        boolean mayBeBase64 = untyped && encodings.format() == Format.DEBEZIUM;
        String stated = encodings.find(ReplayKeys.DECIMALS, place).orElse(null);
        return value -> {
            if (value instanceof String text) {
                if (mayBeBase64 && stated != null && !stated.equals("string")) {
                    return Numbers.unscaled(text, Integer.parseInt(stated));
                }
                if (mayBeBase64
                        && stated == null
                        && encodings.isInBase64(text, targetScale != null && targetScale > 0, place)) {
                    throw new BadRecord(BadRecord.show(text)
                            + " is not a number. If it is a decimal in Base64, give the" + " source column's scale: "
                            + ValueEncodings.option(ReplayKeys.DECIMALS, place, "SCALE") + ".");
                }
                return Numbers.isDecimal(text.strip()) ? text.strip() : encodings.unfit(text, "a number");
            } else if (value instanceof Numeral numeral) {
                return numeral.text();
            } else if (value instanceof Number) {
                return value;
            } else if (value instanceof Boolean flag) {
                return flag ? 1L : 0L;
            } else if (value instanceof BitString bits) {
                return bits.value();
            } else if (value instanceof Map) {
                return Numbers.scaled(value);
            }
            throw BadRecord.expected("a number", value);
        };
    }

    /** Parses an ordinary number, so that it can be sent in binary. Others, such as NaN, stay text for the server to read. */
    private static Object decimal(Object number) {
        try {
            return number instanceof String text && text.length() < 100 ? new BigDecimal(text) : number;
        } catch (NumberFormatException e) {
            return number;
        }
    }

    private static UnaryOperator<Object> then(UnaryOperator<Object> first, UnaryOperator<Object> second) {
        return value -> second.apply(first.apply(value));
    }

    /**
     * Reads an amount as the source's lc_monetary printed it, for a session whose own is C. Only a separator before exactly
     * two digits is certain to be the decimal point.
     */
    private String money(Object value) {
        String text = Texts.of(value);
        if (encodings.format() != Format.WAL2JSON || PLAIN_MONEY.matcher(text).matches()) {
            return text;
        }
        if (!LOCAL_MONEY.matcher(text).matches()) {
            throw BadRecord.expected(
                    "an amount with two decimal places. Make the target's column text, or exclude it", value);
        }
        BigDecimal amount = new BigDecimal(new BigInteger(text.replaceAll("\\D", "")), 2);
        return (text.matches(".*[-(\u2212].*") ? amount.negate() : amount).toPlainString();
    }

    /** Converts each element of an array of amounts, in PostgreSQL's text form. */
    private String moneyArray(String array) {
        int start = Math.max(0, array.indexOf('{'));
        return array.substring(0, start)
                + ELEMENT.matcher(array.substring(start))
                        .replaceAll(item -> item.group().equals("NULL")
                                ? "NULL"
                                : Matcher.quoteReplacement(money(item.group().replace("\"", ""))));
    }

    private static Object flag(Object value) {
        if (value instanceof Boolean) {
            return value;
        }
        String text = value instanceof BitString bits ? bits.value().toString() : Texts.of(value);
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "1", "t", "true", "y", "yes", "on" -> true;
            case "0", "f", "false", "n", "no", "off" -> false;
            default -> throw BadRecord.expected("a boolean", value);
        };
    }

    private Object bytes(Object value) {
        if (value instanceof String text) {
            return encodings.bytes(text);
        } else if (value instanceof BitString bits) {
            return bits.bytes();
        }
        return value instanceof Map ? extendedWkb(Fields.asObject(value)) : Numbers.bytes(value);
    }

    private Object bits(Object value, int length) {
        if (value instanceof BitString bits) {
            return new BitString(bits.value(), length > 0 ? length : bits.length()).toString();
        } else if (value instanceof Boolean flag) {
            return new BitString(flag ? BigInteger.ONE : BigInteger.ZERO, length).toString();
        } else if (value instanceof String text && encodings.format() != Format.CANAL) {
            boolean base64 = untyped && encodings.format() == Format.DEBEZIUM;
            return base64 ? BitString.littleEndian(Numbers.bytes(text), length).toString() : text;
        }
        return BitString.ofNumber(value, length).toString();
    }

    /** Maxwell embeds a JSON column's value in the record, while the other formats give it as a string. */
    private Object json(Object value) {
        boolean isText = value instanceof String text
                && !(untyped && encodings.format() == Format.MAXWELL && !text.matches("(?s)\\s*[\\[{].*"));
        return isText ? value : Texts.json(value);
    }

    private static Object hstore(Object value) {
        Object pairs = value instanceof String text && text.startsWith("{") ? JsonReader.parse(text) : value;
        return pairs instanceof Map ? Texts.hstore(Fields.asObject(pairs)) : Texts.of(value);
    }

    private static Object shape(Object value, String type) {
        if (!(value instanceof Map)) {
            return Texts.of(value);
        }
        Map<String, ?> parts = Fields.asObject(value);
        return switch (type) {
            case "point" -> "(" + parts.get("x") + "," + parts.get("y") + ")";
            case "circle" -> "<" + shape(Fields.object(parts, "center"), "point") + "," + parts.get("radius") + ">";
            case "line" -> "{" + parts.get("a") + "," + parts.get("b") + "," + parts.get("c") + "}";
            default -> HexFormat.of().formatHex(extendedWkb(parts));
        };
    }

    /** Converts a geometry to PostGIS's extended well-known binary, which includes the SRID. */
    private static byte[] extendedWkb(Map<String, ?> geometry) {
        Object given = geometry.get("wkb");
        byte[] wkb = given == null ? new byte[0] : Numbers.bytes(given);
        if (wkb.length < 5) {
            throw BadRecord.expected("bytes or a geometry", geometry);
        }
        ByteOrder order = wkb[0] == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        int kind = ByteBuffer.wrap(wkb).order(order).getInt(1);
        int srid = (int) Fields.number(geometry, "srid");
        if (srid == 0 || (kind & SRID_FLAG) != 0) {
            return wkb;
        }
        return ByteBuffer.allocate(wkb.length + 4)
                .order(order)
                .put(wkb[0])
                .putInt(kind | SRID_FLAG)
                .putInt(srid)
                .put(wkb, 5, wkb.length - 5)
                .array();
    }

    private Object text(Object value) {
        if (value instanceof Map<?, ?> object && Numbers.isScaled(object) && encodings.format() == Format.DEBEZIUM) {
            return Texts.of(Numbers.scaled(object));
        }
        // Maxwell writes a SET as an array of its members.
        if (untyped
                && encodings.format() == Format.MAXWELL
                && value instanceof List<?> members
                && members.stream().allMatch(member -> member instanceof String label && !label.contains(","))) {
            return members.stream().map(String::valueOf).collect(joining(","));
        }
        return Texts.of(value);
    }
}
