package io.copysync.config;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The declaration of one setting.
 *
 * @param key its name. One {@code *} in it stands for any text, such as a table's name
 * @param fallback the default, as a user would write it
 */
public record Setting<T>(
        String key, ValueType<T> type, @Nullable String fallback, String help, Affects affects) {
    public Setting(String key, ValueType<T> type, @Nullable String fallback, String help) {
        this(key, type, fallback, help, Affects.NOTHING);
    }

    /** The key as a user writes it for one name. */
    public String keyFor(String name) {
        return key.replace("*", name);
    }

    public boolean hasWildcard() {
        return key.contains("*");
    }

    /** What the {@code *} stands for in a user's key; an empty text if there is none; absent for another key. */
    public Optional<String> match(String given) {
        int star = key.indexOf('*');
        if (star < 0) {
            return key.equalsIgnoreCase(given) ? Optional.of("") : Optional.empty();
        }
        int suffix = key.length() - star - 1;
        int end = given.length() - suffix;
        boolean fits = end > star
                && given.regionMatches(true, 0, key, 0, star)
                && given.regionMatches(true, end, key, star + 1, suffix);
        return fits ? Optional.of(given.substring(star, end)) : Optional.empty();
    }
}
