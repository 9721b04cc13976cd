package io.copysync.config;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * How a setting's text is read.
 *
 * @param expected what a right value looks like, for messages and docs
 * @param parser throws {@link IllegalArgumentException} on a wrong value
 */
public record ValueType<T>(String expected, Function<String, T> parser) {
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,9}) ?([a-z]*)");

    public static final ValueType<String> TEXT = new ValueType<>("text", text -> text);
    public static final ValueType<ServerUrl> URL =
            new ValueType<>("a URL such as postgresql://user:password@host:5432/db", ServerUrl::parse);
    public static final ValueType<List<String>> LIST = new ValueType<>(
            "a list, or text with commas",
            text -> Pattern.compile(",")
                    .splitAsStream(text)
                    .map(String::strip)
                    .filter(item -> !item.isEmpty())
                    .toList());
    public static final ValueType<Boolean> FLAG = new ValueType<>("true or false", text -> switch (lower(text)) {
        case "true", "yes", "on" -> true;
        case "false", "no", "off" -> false;
        default -> throw new IllegalArgumentException();
    });
    public static final ValueType<Duration> DURATION = new ValueType<>(
            "a time such as 50ms, 10s or 5m",
            text -> Duration.ofMillis(quantity(text, Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L))));
    public static final ValueType<Long> BYTES = new ValueType<>(
            "a size such as 512KB or 64MB",
            text -> quantity(text, Map.of("", 1L, "kb", 1L << 10, "mb", 1L << 20, "gb", 1L << 30)));

    public static ValueType<Integer> number(int least, int most) {
        return new ValueType<>("a whole number from " + least + " to " + most, text -> {
            int value = Integer.parseInt(text.strip());
            if (value < least || value > most) {
                throw new IllegalArgumentException();
            }
            return value;
        });
    }

    public static ValueType<String> matching(String regex, String expected) {
        return new ValueType<>(expected, text -> {
            if (!text.matches(regex)) {
                throw new IllegalArgumentException();
            }
            return text;
        });
    }

    /** One of an enum's constants, written in lower case with hyphens. */
    public static <E extends Enum<E>> ValueType<E> choice(Class<E> type) {
        List<String> words =
                Stream.of(type.getEnumConstants()).map(ValueType::word).toList();
        return new ValueType<>(
                "one of " + String.join(", ", words),
                text -> Enum.valueOf(type, text.strip().toUpperCase(Locale.ROOT).replace('-', '_')));
    }

    /** A constant as users write it. */
    public static String word(Enum<?> constant) {
        return lower(constant.name()).replace('_', '-');
    }

    private static long quantity(String text, Map<String, Long> units) {
        Matcher parts = QUANTITY.matcher(lower(text));
        Long unit = parts.matches() ? units.get(parts.group(2)) : null;
        if (unit == null) {
            throw new IllegalArgumentException();
        }
        return Long.parseLong(parts.group(1)) * unit;
    }

    private static String lower(String text) {
        return text.strip().toLowerCase(Locale.ROOT);
    }
}
