package io.copysync.shape;

import io.copysync.SettingsException;
import io.copysync.config.ColumnKeys;
import io.copysync.config.Glob;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.config.TypeChoice;
import io.copysync.event.TableName;
import io.copysync.postgres.PgType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the {@code column.*} and {@code type.*} rules that apply to a column. */
final class ColumnRules {
    /** The types that ask for an enum of the source's labels, which is made in the target. */
    static final List<String> NEW_ENUM = List.of("enum", "enum[]");

    /** One rule, with what stands for the {@code *} in its key. */
    record Rule<T>(Setting<T> setting, String pattern, T value) {
        String key() {
            return setting.key().replace("*", pattern);
        }
    }

    private final List<Rule<String>> renames;
    private final List<Rule<TypeChoice>> byColumn;
    private final List<Rule<TypeChoice>> byType;

    ColumnRules(Settings settings) {
        this.renames = read(settings, ColumnKeys.RENAME);
        this.byColumn = typeRules(settings, ColumnKeys.COLUMN_TYPE);
        this.byType = typeRules(settings, ColumnKeys.TYPE).stream()
                .sorted(Comparator.comparingInt(rule -> SourceType.detail(rule.pattern())))
                .toList();
    }

    Optional<Rule<String>> rename(TableName table, String column) {
        return last(renames.stream().filter(rule -> names(rule, table, column)));
    }

    /** The source column that a rule gives this name, if the rule spells that column out. */
    Optional<String> renamedTo(TableName table, String name) {
        return last(renames.stream()
                .map(rule -> rule.pattern().substring(rule.pattern().lastIndexOf('.') + 1))
                .filter(column -> !column.contains("*")
                        && rename(table, column)
                                .filter(rule -> rule.value().equals(name))
                                .isPresent()));
    }

    /** The rule for the column itself, whatever its type. */
    Optional<Rule<TypeChoice>> type(TableName table, String column) {
        return last(byColumn.stream().filter(rule -> names(rule, table, column)));
    }

    /** The rule for the column itself, or else the one for its type. */
    Optional<Rule<TypeChoice>> type(TableName table, SourceType source) {
        return type(table, source.column().name())
                .or(() -> last(byType.stream().filter(rule -> source.matches(rule.pattern()))));
    }

    List<String> keys() {
        return Stream.of(renames, byColumn, byType)
                .flatMap(List::stream)
                .map(Rule::key)
                .toList();
    }

    /** The keys of all rules that fit a column, also of those that another rule overrides. */
    List<String> keysFitting(TableName table, SourceType source) {
        return Stream.concat(
                        Stream.of(renames, byColumn)
                                .flatMap(List::stream)
                                .filter(rule ->
                                        names(rule, table, source.column().name())),
                        byType.stream().filter(rule -> source.matches(rule.pattern())))
                .map(Rule::key)
                .toList();
    }

    /** A pattern reaches the table's name only if it has a dot, and the schema's only if it has two. */
    private static boolean names(Rule<?> rule, TableName table, String column) {
        String pattern = rule.pattern();
        long dots = pattern.chars().filter(c -> c == '.').count();
        return Glob.matches(pattern, column)
                || (dots >= 1 && Glob.matches(pattern, table.name() + "." + column))
                || (dots >= 2 && Glob.matches(pattern, table + "." + column));
    }

    private static List<Rule<TypeChoice>> typeRules(Settings settings, Setting<TypeChoice> setting) {
        return read(settings, setting).stream().map(ColumnRules::spelledOut).toList();
    }

    private static Rule<TypeChoice> spelledOut(Rule<TypeChoice> rule) {
        String given = rule.value().type();
        String type = Optional.of(given.toLowerCase(Locale.ROOT))
                .filter(NEW_ENUM::contains)
                .or(() -> TypeNames.parse(given))
                .orElseThrow(() -> new SettingsException(rule.key() + " names the type '" + given
                        + "', to which copysync cannot convert.\ndocs/mapping.md lists the built-in types. Write any"
                        + " other with its schema, as in public.mood."));
        PgType parsed = PgType.parse(type);
        if (rule.value().zone() != null && (!parsed.isTimestamp() || parsed.array())) {
            throw new SettingsException(rule.key() + " gives a time zone for the type " + type
                    + ".\nOnly timestamp and timestamptz take one.");
        }
        return new Rule<>(
                rule.setting(),
                rule.pattern(),
                new TypeChoice(type, rule.value().zone(), rule.value().microseconds()));
    }

    private static <T> List<Rule<T>> read(Settings settings, Setting<T> setting) {
        List<Rule<T>> rules = new ArrayList<>();
        settings.each(setting).forEach((pattern, value) -> rules.add(new Rule<>(setting, pattern, value)));
        return rules;
    }

    private static <T> Optional<T> last(Stream<T> rules) {
        return rules.reduce((earlier, later) -> later);
    }
}
