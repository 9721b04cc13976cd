package io.copysync.state;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Remembers what the rows of the last read were parsed to, since a command reads the same ones many times. Any thread may call it. */
final class ParsedRows<T> {
    private volatile Map<String, T> byText = Map.of();

    /** Returns a value for each row, in their order. The parser takes a key and a text, and gives an immutable value. */
    List<T> parse(Map<String, String> rows, BiFunction<String, String, T> parser) {
        Map<String, T> earlier = byText;
        Map<String, T> parsed = new HashMap<>();
        List<T> values = new ArrayList<>();
        rows.forEach((key, text) -> {
            T known = earlier.get(text);
            T value = known == null ? parser.apply(key, text) : known;
            parsed.put(text, value);
            values.add(value);
        });
        byText = parsed;
        return values;
    }
}
