package io.copysync.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.config.TypeChoice;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.TypeWidths;
import io.copysync.postgres.UnfitValue;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Chooses the function that converts one column's values. It knows only conversions that keep a value or refuse it.
 * Digits after the point are left to the target's encoder, which refuses to round them.
 */
final class Converters {
    /** No conversion between two types is known to be safe. The message is the reason, as part of a sentence. */
    static final class Unsafe extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Unsafe(String reason) {
            super(reason, null, false, false);
        }

        static Unsafe unknown() {
            return new Unsafe("copysync has no such conversion");
        }

        static Unsafe mergesKeys() {
            return new Unsafe("the column is part of the key, and two keys could become one");
        }
    }

    private static final Pattern UUID_TEXT =
            Pattern.compile("\\p{XDigit}{8}(-?)(?:\\p{XDigit}{4}\\1){3}\\p{XDigit}{12}");
    private static final int UUID_BYTES = 16;
    private static final int UUID_LENGTH = 36;

    private final SourceType source;
    private final Family from;
    private final boolean key;

    /** For a column whose values, if it is in the {@code key}, must stay distinct. */
    Converters(SourceType source, boolean key) {
        this.source = source;
        this.from = source.family();
        this.key = key;
    }

    /** Throws {@link Unsafe} if there is none. */
    UnaryOperator<Object> into(TypeChoice choice) {
        if (choice.microseconds()) {
            return new NumberConverters(from, key).intoInterval();
        }
        PgType to = PgType.parse(choice.type());
        UnaryOperator<Object> converter = to.family().isDated()
                ? new DateConverters(from, key).into(to.family(), choice.zone())
                : into(choice.type(), to);
        return source.values().base().equals("character") && from == Family.TEXT
                ? value -> converter.apply(TextForms.withoutPadding(TextForms.of(value)))
                : converter;
    }

    private UnaryOperator<Object> into(String name, PgType to) {
        Family family = to.family();
        if (family != Family.TEXT && TypeWidths.holds(name, source.column().type()) && family == from) {
            return value -> value;
        }
        return switch (family) {
            case BOOLEAN -> new NumberConverters(from, key).intoBoolean();
            case INTEGER, DECIMAL, FLOAT -> new NumberConverters(from, key).into(to);
            case TEXT -> text(to);
            case UUID -> uuid();
            case TIME -> new DateConverters(from, key).intoTime();
            case INTERVAL -> readByTarget(from == Family.TIME || from == Family.INTERVAL, false);
            case JSON -> readByTarget(from == Family.TEXT || from == Family.JSON, true);
            case PARSED -> readByTarget(from == Family.TEXT, true);
            case NAMED -> named(to);
            case ARRAY -> array(to.element());
            default -> throw Unsafe.unknown();
        };
    }

    /** Passes the text on. The target may read several spellings as one value, which would merge keys. */
    private UnaryOperator<Object> readByTarget(boolean known, boolean hasSpellings) {
        if (!known) {
            throw Unsafe.unknown();
        }
        if (key && hasSpellings) {
            throw Unsafe.mergesKeys();
        }
        return TextForms::of;
    }

    /** It keeps each text as it is. Keys are matched exactly in it, so two that it takes for one are rejected and never merged. */
    static boolean isCitext(PgType type) {
        return !type.array() && type.base().endsWith(".citext");
    }

    private UnaryOperator<Object> named(PgType to) {
        if (from == Family.TEXT && isCitext(to)) {
            return TextForms::of;
        }
        if (from == Family.BYTES && to.base().matches(".*\\.(geometry|geography)") && !key) {
            return value -> HexFormat.of().formatHex(bytes(value));
        }
        UnaryOperator<Object> text = readByTarget(
                from == Family.TEXT || from == Family.NAMED, source.labels().isEmpty());
        if (source.labels().isEmpty() || source.labels().contains("")) {
            return text;
        }
        // Outside strict mode, MySQL stores an empty text for a value that is none of an ENUM's labels.
        return value -> require(text.apply(value), !"".equals(value), "it is none of the labels");
    }

    private UnaryOperator<Object> text(PgType to) {
        UnaryOperator<Object> spelled = switch (from) {
            case BYTES -> Converters::decode;
            case BOOLEAN -> value -> NumberConverters.flag(value).toString();
            default -> TextForms::of;
        };
        Integer length = to.size();
        if (length == null) {
            return spelled;
        }
        boolean pads = to.base().equals("character");
        return value -> {
            String text = (String) spelled.apply(value);
            require(text, !pads || !text.endsWith(" "), "that type ignores the spaces at its end");
            return require(
                    text, text.length() <= length || text.codePointCount(0, text.length()) <= length, "it is too long");
        };
    }

    /** Splits text at its commas, as MySQL writes a SET. */
    private UnaryOperator<Object> array(PgType element) {
        if (from != Family.TEXT || !(element.family() == Family.TEXT || element.family() == Family.NAMED)) {
            throw Unsafe.unknown();
        }
        UnaryOperator<Object> member = element.family() == Family.TEXT
                ? text(element)
                : readByTarget(true, source.labels().isEmpty());
        return value -> {
            String text = TextForms.of(value);
            return text.isEmpty()
                    ? "{}"
                    : Stream.of(text.split(",", -1))
                            .map(each -> (String) member.apply(each))
                            .map(TextForms::element)
                            .collect(joining(",", "{", "}"));
        };
    }

    private UnaryOperator<Object> uuid() {
        if (from == Family.BYTES) {
            return value -> uuid(bytes(value));
        }
        if (from != Family.TEXT && from != Family.UUID) {
            throw Unsafe.unknown();
        }
        // A key has one spelling: with hyphens, unless its column is too short for them.
        boolean hyphens = source.values().size() == null || source.values().size() >= UUID_LENGTH;
        boolean anyCase = source.ignoresCase();
        return value -> {
            String text = TextForms.of(value);
            require(text, UUID_TEXT.matcher(text).matches(), "it is no UUID");
            if (key && from == Family.TEXT) {
                require(
                        text,
                        hyphens == (text.length() == UUID_LENGTH),
                        "it could merge with the key that has hyphens");
                require(
                        text,
                        anyCase || text.equals(text.toLowerCase(Locale.ROOT)),
                        "it could merge with the key that is in lower case");
            }
            return uuid(HexFormat.of().parseHex(text.replace("-", "")));
        };
    }

    private static UUID uuid(byte[] bytes) {
        ByteBuffer halves = ByteBuffer.wrap(require(bytes, bytes.length == UUID_BYTES, "it does not have 16 bytes"));
        return new UUID(halves.getLong(), halves.getLong());
    }

    private static byte[] bytes(Object value) {
        if (value instanceof byte[] bytes) {
            return bytes;
        }
        String text = TextForms.of(value);
        try {
            return HexFormat.of()
                    .parseHex(require(text, text.startsWith("\\x"), "it is not in hex")
                            .substring(2));
        } catch (IllegalArgumentException e) {
            throw new UnfitValue("it is not in hex");
        }
    }

    private static String decode(Object value) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes(value))).toString();
        } catch (CharacterCodingException e) {
            throw new UnfitValue("it is not UTF-8");
        }
    }

    /** Returns the value if it fits, and otherwise refuses it for that reason. */
    static <T> T require(T value, boolean fits, String reason) {
        if (!fits) {
            throw new UnfitValue(reason);
        }
        return value;
    }
}
