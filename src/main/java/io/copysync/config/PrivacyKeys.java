package io.copysync.config;

import java.util.List;
import java.util.stream.Stream;

/** The settings that keep rows and values out of the target: filters, masks and lists of columns. */
public final class PrivacyKeys {
    public static final Setting<String> WHERE = new Setting<>(
            "table.*.where",
            ValueType.TEXT,
            null,
            "A condition in PostgreSQL's syntax over the row's own columns. A row is synced while it is true.",
            Affects.ROWS);
    public static final Setting<String> MASK = new Setting<>(
            "column.*.mask",
            ValueType.matching(
                    "(?i)null|redact|hash|none|last-[1-9]\\d{0,2}",
                    "null, redact, hash, last-N such as last-4, or none"),
            null,
            "What the target gets in place of a column's values: NULL, ***, their HMAC-SHA-256, or their last characters."
                    + " none lets the column pass in the clear.",
            Affects.VALUES);
    public static final Setting<List<String>> INCLUDE_COLUMNS = new Setting<>(
            "table.*.include-columns",
            ValueType.LIST,
            null,
            "The only columns of this source table that are synced, where * is any text.",
            Affects.COLUMNS);

    public static final Setting<String> SECRET =
            new Setting<>("mask.secret", ValueType.TEXT, null, "The key of the hash mask. Keep it like a password.");

    private PrivacyKeys() {}

    static List<Setting<?>> all() {
        return List.of(WHERE, MASK, INCLUDE_COLUMNS, SECRET);
    }

    /** The settings that hide data. An empty value of one is a mistake, and never means that there is no rule. */
    static List<Setting<?>> hiding() {
        return List.of(WHERE, MASK, INCLUDE_COLUMNS, Keys.EXCLUDE_COLUMNS, Keys.EXCLUDE, Keys.INCLUDE);
    }

    /** Whether a rule hides some values of a synced table. */
    public static boolean hideValues(Settings settings) {
        return Stream.of(WHERE, MASK, INCLUDE_COLUMNS, Keys.EXCLUDE_COLUMNS)
                .anyMatch(rule -> !settings.each(rule).isEmpty());
    }

    /** Whether a rule hides values, rows or whole tables. */
    public static boolean hideAnything(Settings settings) {
        return hideValues(settings)
                || !settings.get(Keys.EXCLUDE).isEmpty()
                || !settings.get(Keys.INCLUDE).contains("*");
    }
}
