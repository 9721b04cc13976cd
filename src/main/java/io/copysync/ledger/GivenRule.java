package io.copysync.ledger;

import io.copysync.config.Glob;
import io.copysync.config.KeepKeys;
import io.copysync.config.Keys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.event.Keep;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleKind;
import io.copysync.shape.mask.Masks;
import io.copysync.source.live.Outline;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * One rule in a user's settings, without its secret or its condition.
 *
 * @param text how the user spells it, which is also what it is stored under
 * @param tables the pattern of its tables; empty if it is for a column of any table
 * @param column the pattern of its columns; empty if it is for whole tables
 * @param binding whether it hides or keeps anything, which {@code mask=none} for one does not
 */
record GivenRule(String text, RuleKind kind, String tables, String column, boolean binding) {
    static List<GivenRule> allIn(Settings settings) {
        List<GivenRule> rules = new ArrayList<>();
        settings.each(PrivacyKeys.MASK).forEach((pattern, mask) -> {
            int dot = pattern.lastIndexOf('.');
            rules.add(new GivenRule(
                    PrivacyKeys.MASK.keyFor(pattern),
                    RuleKind.MASK,
                    pattern.substring(0, Math.max(dot, 0)),
                    pattern.substring(dot + 1),
                    !mask.equalsIgnoreCase("none")));
        });
        settings.each(Keys.EXCLUDE_COLUMNS).forEach((tables, columns) -> {
            for (String column : columns) {
                String text = Keys.EXCLUDE_COLUMNS.keyFor(tables) + "=" + column;
                rules.add(new GivenRule(text, RuleKind.EXCLUDED_COLUMN, tables, column, true));
            }
        });
        for (String tables : settings.get(Keys.EXCLUDE)) {
            rules.add(new GivenRule(Keys.EXCLUDE.key() + "=" + tables, RuleKind.EXCLUDED_TABLE, tables, "", true));
        }
        if (settings.isGiven(Keys.INCLUDE)) {
            // It hides all the tables that it does not list.
            boolean narrows = !settings.get(Keys.INCLUDE).contains("*");
            rules.add(new GivenRule(Keys.INCLUDE.key(), RuleKind.EXCLUDED_TABLE, "*", "", narrows));
        }
        add(rules, settings, PrivacyKeys.INCLUDE_COLUMNS, RuleKind.COLUMN_LIST, list -> !list.contains("*"));
        add(rules, settings, PrivacyKeys.WHERE, RuleKind.FILTER, Coverage::filters);
        add(rules, settings, KeepKeys.KEEP, RuleKind.KEEP, Keep::keepsPast);
        add(rules, settings, KeepKeys.TIMESTAMPS, RuleKind.TIMESTAMPS, wanted -> wanted);
        return rules;
    }

    private static <T> void add(
            List<GivenRule> rules, Settings settings, Setting<T> setting, RuleKind kind, Predicate<T> binds) {
        settings.each(setting)
                .forEach((tables, value) ->
                        rules.add(new GivenRule(setting.keyFor(tables), kind, tables, "", binds.test(value))));
    }

    /** Whether it has no {@code *}, so that it cannot be meant for tables or columns whose names are not known yet. */
    boolean isLiteral() {
        return !tables.contains("*") && !column.contains("*");
    }

    boolean fits(TableName table) {
        return kind == RuleKind.MASK
                ? tables.isEmpty() || Masks.matches(tables + ".*", table, "")
                : Glob.matches(tables, table);
    }

    boolean matches(Outline table) {
        return fits(table.name())
                && (column.isEmpty()
                        || table.columns().stream()
                                .anyMatch(name -> kind == RuleKind.MASK
                                        ? Masks.matches(column, table.name(), name)
                                        : Glob.matches(column, name)));
    }

    /** What it would do to the table that it names, in this schema unless it names one too. */
    Protection asProtection(TableName beside) {
        int dot = tables.indexOf('.');
        TableName table = tables.isEmpty()
                ? beside
                : new TableName(dot < 0 ? beside.schema() : tables.substring(0, dot), tables.substring(dot + 1));
        return kind.isForColumn() ? Protection.ofColumn(kind, table, column) : Protection.ofTable(kind, table, tables);
    }
}
