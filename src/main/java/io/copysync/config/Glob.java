package io.copysync.config;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Name patterns, in which {@code *} is any text and every other character is itself. */
public final class Glob {
    private Glob() {}

    /** Whether the pattern fits {@code schema.table} or, if it has no dot, the table's own name. */
    public static boolean matches(String pattern, TableName table) {
        return matches(pattern, pattern.contains(".") ? table.toString() : table.name());
    }

    public static boolean matches(String pattern, String name) {
        String regex = Stream.of(pattern.split("\\*", -1)).map(Pattern::quote).collect(joining(".*"));
        return Pattern.compile(regex, Pattern.DOTALL).matcher(name).matches();
    }
}
