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
import io.copysync.shape.ShapeRules;
import io.copysync.shape.mask.Masks;
import io.copysync.source.live.Outline;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** What one set of settings does to tables and columns, by their present names. */
final class Coverage {
    private final Settings settings;
    private final ShapeRules rules;
    private final Masks masks;

    Coverage(Settings settings) {
        this.settings = settings;
        this.rules = new ShapeRules(settings);
        this.masks = rules.masks();
    }

    /** The condition {@code true} is how a user says that a table needs no filter. */
    static boolean filters(String condition) {
        return !condition.strip().equalsIgnoreCase("true");
    }

    boolean includes(TableName table) {
        return rules.wouldInclude(table);
    }

    /** All that the rules do to this table. */
    Set<Protection> of(Outline table) {
        TableName name = table.name();
        Set<Protection> found = new LinkedHashSet<>();
        exclusions(name).forEach(pattern -> found.add(Protection.ofTable(RuleKind.EXCLUDED_TABLE, name, pattern)));
        addEach(found, name, RuleKind.COLUMN_LIST, PrivacyKeys.INCLUDE_COLUMNS, list -> !list.contains("*"));
        addEach(found, name, RuleKind.FILTER, PrivacyKeys.WHERE, Coverage::filters);
        // Of these two kinds only the last rule that fits counts.
        Optional<Keep> keep = settings.forTable(KeepKeys.KEEP, name).filter(Keep::keepsPast);
        addEach(found, name, RuleKind.KEEP, KeepKeys.KEEP, value -> keep.equals(Optional.of(value)));
        boolean timestamps = settings.forTable(KeepKeys.TIMESTAMPS, name).orElse(false);
        addEach(found, name, RuleKind.TIMESTAMPS, KeepKeys.TIMESTAMPS, value -> value && timestamps);
        for (String column : table.columns()) {
            hiding(name, column).ifPresent(kind -> found.add(Protection.ofColumn(kind, name, column)));
        }
        return found;
    }

    /** Whether a rule decides on what the protection is for, under its name in this table. It may decide to let it pass. */
    boolean decides(Protection protection, TableName table) {
        return switch (protection.kind()) {
            case MASK, EXCLUDED_COLUMN, UNLISTED_COLUMN -> decidesColumn(protection, table);
            case EXCLUDED_TABLE -> !exclusions(table).isEmpty() || isIncludedByName(table);
            case COLUMN_LIST -> decidesTable(PrivacyKeys.INCLUDE_COLUMNS, protection, table);
            case FILTER -> decidesTable(PrivacyKeys.WHERE, protection, table);
            case KEEP -> decidesTable(KeepKeys.KEEP, protection, table);
            case TIMESTAMPS -> decidesTable(KeepKeys.TIMESTAMPS, protection, table);
        };
    }

    /** Whether these settings still have the rule that gave a protection. */
    boolean backs(Protection protection) {
        Outline ruled = Outline.of(
                protection.ruledTable(),
                protection.kind().isForColumn() ? List.of(protection.ruledColumn()) : List.of());
        return of(ruled).stream()
                .anyMatch(present -> protection.kind().isForColumn()
                        ? present.kind().isForColumn()
                        : present.kind() == protection.kind()
                                && (protection.pattern().isEmpty()
                                        || present.pattern().equals(protection.pattern())));
    }

    /** Whether the rule that gave a protection has been changed into one that lets the data pass. */
    boolean releases(Protection protection) {
        TableName table = protection.ruledTable();
        boolean ruleIsThere = switch (protection.kind()) {
            case MASK, EXCLUDED_COLUMN -> masks.clears(table, protection.ruledColumn());
            case UNLISTED_COLUMN ->
                !settings.allForTable(PrivacyKeys.INCLUDE_COLUMNS, table).isEmpty();
            case EXCLUDED_TABLE -> false;
            case COLUMN_LIST -> settings.each(PrivacyKeys.INCLUDE_COLUMNS).containsKey(protection.pattern());
            case FILTER -> settings.each(PrivacyKeys.WHERE).containsKey(protection.pattern());
            case KEEP -> settings.each(KeepKeys.KEEP).containsKey(protection.pattern());
            case TIMESTAMPS -> settings.each(KeepKeys.TIMESTAMPS).containsKey(protection.pattern());
        };
        return ruleIsThere && !backs(protection);
    }

    /** The mask that the rule behind a protection gives, for use in advice. */
    String maskOf(Protection protection) {
        return masks.rule(protection.ruledTable(), protection.ruledColumn()).orElse("redact");
    }

    private boolean decidesColumn(Protection protection, TableName table) {
        String column = protection.column();
        Optional<RuleKind> hidden = hiding(table, column);
        if (hidden.isPresent() && hidden.get() != RuleKind.MASK) {
            return true;
        }
        // A general rule for the column's name must not show more of a column that is known to be hidden otherwise.
        boolean deliberate =
                masks.namesTable(table, column) || !protection.link().isProven();
        Optional<String> mask = masks.rule(table, column);
        if (mask.isPresent()) {
            return deliberate
                    || !mask.get().startsWith("last-")
                    || !backs(protection)
                    || mask.get().equals(maskOf(protection));
        }
        Map<String, List<String>> lists = settings.allForTable(PrivacyKeys.INCLUDE_COLUMNS, table);
        boolean listWidened = protection.kind() == RuleKind.UNLISTED_COLUMN
                && !lists.isEmpty()
                && column.equalsIgnoreCase(protection.ruledColumn());
        boolean listedByName = lists.values().stream().anyMatch(list -> list.contains(column));
        return (deliberate && masks.clears(table, column))
                || listWidened
                || (listedByName && !protection.link().isProven());
    }

    /** A rule that fitted the ruled table too, beside the one that gave the protection, cannot stand in for that one. */
    private <T> boolean decidesTable(Setting<T> setting, Protection protection, TableName table) {
        T ruled = settings.each(setting).get(protection.pattern());
        return settings.allForTable(setting, table).entrySet().stream()
                .anyMatch(rule -> protection.pattern().isEmpty()
                        || rule.getValue().equals(ruled)
                        || !rule.getKey().contains("*")
                        || !Glob.matches(rule.getKey(), protection.ruledTable()));
    }

    private Optional<RuleKind> hiding(TableName table, String column) {
        if (excludesInAnyCase(table, column)) {
            return Optional.of(RuleKind.EXCLUDED_COLUMN);
        }
        if (!rules.includes(table, column)) {
            return Optional.of(RuleKind.UNLISTED_COLUMN);
        }
        return masks.masks(table, column) ? Optional.of(RuleKind.MASK) : Optional.empty();
    }

    /** An exclusion that misses a column only by its letter case is refused elsewhere, so it never lets one pass. */
    private boolean excludesInAnyCase(TableName table, String column) {
        return settings.allForTable(Keys.EXCLUDE_COLUMNS, table).values().stream()
                .flatMap(List::stream)
                .anyMatch(pattern -> Glob.matches(pattern.toLowerCase(Locale.ROOT), column.toLowerCase(Locale.ROOT)));
    }

    private List<String> exclusions(TableName table) {
        return settings.get(Keys.EXCLUDE).stream()
                .filter(pattern -> Glob.matches(pattern, table))
                .toList();
    }

    private boolean isIncludedByName(TableName table) {
        return settings.get(Keys.INCLUDE).stream()
                .anyMatch(pattern -> !pattern.contains("*") && Glob.matches(pattern, table));
    }

    private <T> void addEach(
            Set<Protection> found, TableName table, RuleKind kind, Setting<T> setting, Predicate<T> binds) {
        settings.allForTable(setting, table).forEach((pattern, value) -> {
            if (binds.test(value)) {
                found.add(Protection.ofTable(kind, table, pattern));
            }
        });
    }
}
