package io.copysync.shape;

import static java.util.stream.Collectors.toSet;

import io.copysync.SettingsException;
import io.copysync.config.Glob;
import io.copysync.config.Keys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the rules that match nothing. A mistyped exclusion would let through what it was meant to keep out, so it stops
 * the sync. Any other rule, and an exclusion with a {@code *} in it, may be meant for a table or column that is yet to
 * come, and is only reported.
 */
public final class RuleCheck {
    private static final Logger LOG = LoggerFactory.getLogger(RuleCheck.class);

    /** One pattern of {@code table.*.exclude-columns}. */
    private record ColumnExclusion(String tables, String column) {
        boolean hides(Table table) {
            return Glob.matches(tables, table.name())
                    && table.columnNames().stream().anyMatch(name -> Glob.matches(column, name));
        }

        @Override
        public String toString() {
            return "table." + tables + ".exclude-columns=" + column;
        }
    }

    private final Settings settings;
    private final ShapeRules rules;
    private final List<ColumnExclusion> columnExclusions = new ArrayList<>();
    private final Set<String> matched = new TreeSet<>();

    /** The keys of the rules for columns' names and types that no column has fitted so far. */
    private final Set<String> unusedColumnRules;

    private final Set<Finding> logged = new HashSet<>();

    /**
     * Checks the rules against the tables that they have been asked about.
     *
     * @param matchedBefore the rules that have ever matched, as the user writes them. Such a rule is no typing mistake
     */
    public RuleCheck(Settings settings, ShapeRules rules, Set<String> matchedBefore) {
        this.settings = settings;
        this.rules = rules;
        this.matched.addAll(matchedBefore);
        this.unusedColumnRules = new LinkedHashSet<>(rules.columnRules().keys());
        settings.each(Keys.EXCLUDE_COLUMNS)
                .forEach((tables, columns) ->
                        columns.forEach(column -> columnExclusions.add(new ColumnExclusion(tables, column))));
    }

    /** Checks every rule against a source's whole catalog, of which these are the tables that can be synced. */
    public List<Finding> checkCatalog(List<Table> tables) {
        tables.forEach(this::noteMatches);
        List<Finding> findings = new ArrayList<>();
        tables.forEach(table -> findings.addAll(caseMismatches(table)));
        Set<TableName> described = tables.stream().map(Table::name).collect(toSet());
        for (ColumnExclusion exclusion : columnExclusions) {
            // The columns of a pending or excluded table are not known, and do not reach the target either.
            List<TableName> named = named(exclusion.tables);
            boolean known = named.isEmpty() || named.stream().anyMatch(described::contains);
            if (known && tables.stream().noneMatch(exclusion::hides)) {
                findings.add(unmatched(exclusion, named.isEmpty() ? "table" : "column"));
            }
        }
        findings.addAll(unmatchedTableRules(true));
        findings.addAll(rules.masks().check(tables, matched));
        findings.addAll(rules.conditions().check(rules.tablesSeen(), matched));
        findings.addAll(unmatchedColumnRules());
        tables.forEach(table -> findings.addAll(unknownListedColumns(table)));
        tables.forEach(table -> findings.addAll(systemColumnNames(table)));
        return findings;
    }

    /**
     * Checks one table of a change log, whose other tables are not known yet.
     *
     * @throws SettingsException if it would pass an exclusion that seems to be meant for it
     */
    public void checkLogTable(Table table) {
        noteMatches(table);
        List<Finding> findings = caseMismatches(table);
        // A log that starts with a delete shows only the key.
        boolean showsColumns = table.columns().size() > table.key().size();
        if (showsColumns) {
            findings.addAll(rules.masks().checkLogTable(table, matched));
        }
        for (ColumnExclusion exclusion : columnExclusions) {
            if (showsColumns
                    && !exclusion.tables.contains("*")
                    && Glob.matches(exclusion.tables, table.name())
                    && !exclusion.hides(table)) {
                findings.add(unmatched(exclusion, "column"));
            }
        }
        refuseProblems(findings);
        systemColumnNames(table).stream().filter(logged::add).forEach(finding -> LOG.warn("{}", finding));
    }

    /** Words a warning for each rule that nothing in a change log has matched. */
    public List<String> unusedInLog() {
        Stream<String> hiding =
                Stream.concat(columnExclusions.stream().map(ColumnExclusion::toString), rules.masks().keys().stream());
        return Stream.concat(
                        Stream.concat(unmatchedTableRules(false).stream(), unmatchedColumnRules().stream())
                                .map(Finding::text),
                        hiding.filter(rule -> !matched.contains(rule))
                                .map(rule -> rule + " matches no column of the source."))
                .toList();
    }

    /** Throws the findings that block a sync, if there are any. */
    public static void refuseProblems(List<Finding> findings) {
        Finding.refuse(findings, SettingsException::new);
    }

    private void noteMatches(Table table) {
        matched.addAll(rules.masks().keysMatching(table));
        columnExclusions.stream()
                .filter(exclusion -> exclusion.hides(table))
                .forEach(exclusion -> matched.add(exclusion.toString()));
        for (Column column : unusedColumnRules.isEmpty() ? List.<Column>of() : table.columns()) {
            if (rules.includes(table.name(), column.name())) {
                rules.columnRules()
                        .keysFitting(table.name(), SourceType.of(column, table.types()))
                        .forEach(unusedColumnRules::remove);
            }
        }
    }

    private List<Finding> unknownListedColumns(Table table) {
        List<Finding> findings = new ArrayList<>();
        settings.allForTable(PrivacyKeys.INCLUDE_COLUMNS, table.name())
                .forEach((tables, columns) -> columns.stream()
                        .filter(column -> !tables.contains("*")
                                && table.columnNames().stream().noneMatch(name -> Glob.matches(column, name)))
                        .forEach(column -> findings.add(
                                noEffect(PrivacyKeys.INCLUDE_COLUMNS.keyFor(tables) + "=" + column, "column"))));
        return findings;
    }

    private List<Finding> unmatchedColumnRules() {
        return unusedColumnRules.stream()
                .map(key -> noEffect(key, "synced column"))
                .toList();
    }

    /** Tells of the columns that get another name although no rule says so. */
    private List<Finding> systemColumnNames(Table table) {
        TableName name = table.name();
        return table.columnNames().stream()
                .filter(column -> rules.isCalledLikeSystemColumn(column)
                        && rules.includes(name, column)
                        && rules.columnRules().rename(name, column).isEmpty())
                .map(column -> Finding.warning(
                        "%s.%s is called %s in the target, since PostgreSQL keeps its name for a system column."
                                .formatted(name, column, rules.column(column)),
                        "To choose the name:  --set column.%s.%s.rename=NAME".formatted(name, column)))
                .toList();
    }

    /** The exclusions that the table escapes only because a name is spelled in another letter case. */
    private List<Finding> caseMismatches(Table table) {
        List<Finding> findings = new ArrayList<>();
        for (String pattern : settings.get(Keys.EXCLUDE)) {
            if (!Glob.matches(pattern, table.name()) && mayMean(pattern, table.name())) {
                findings.add(
                        caseMismatch("tables.exclude=" + pattern, table.name().toString()));
            }
        }
        for (ColumnExclusion exclusion : columnExclusions) {
            if (exclusion.hides(table) || !mayMean(exclusion.tables, table.name())) {
                continue;
            }
            for (String column : table.columnNames()) {
                if (Glob.matches(lower(exclusion.column), lower(column)) && rules.includes(table.name(), column)) {
                    findings.add(caseMismatch(exclusion.toString(), table.name() + "." + column));
                }
            }
        }
        return findings;
    }

    /** A pattern that fits some table exactly is taken to mean only the tables that it fits exactly. */
    private boolean mayMean(String pattern, TableName table) {
        return Glob.matches(pattern, table)
                || (Glob.matches(lower(pattern), new TableName(lower(table.schema()), lower(table.name())))
                        && named(pattern).isEmpty());
    }

    private List<Finding> unmatchedTableRules(boolean wholeCatalog) {
        List<Finding> findings = new ArrayList<>();
        for (String pattern : settings.get(Keys.EXCLUDE)) {
            String rule = "tables.exclude=" + pattern;
            if (!named(pattern).isEmpty()) {
                matched.add(rule);
            } else if (wholeCatalog && !pattern.contains("*") && !matched.contains(rule)) {
                findings.add(
                        Finding.problem(
                                rule + " matches no table of the source, so it would keep nothing out.",
                                "Correct the name, or end it with * if the table is yet to come. A partition is synced as part of its parent."));
            } else {
                findings.add(noEffect(rule, "table"));
            }
        }
        for (String pattern : settings.each(PrivacyKeys.INCLUDE_COLUMNS).keySet()) {
            String rule = PrivacyKeys.INCLUDE_COLUMNS.keyFor(pattern);
            if (wholeCatalog && named(pattern).isEmpty() && !pattern.contains("*") && !matched.contains(rule)) {
                findings.add(Finding.problem(
                        rule + " matches no table of the source, so it would keep no column out.",
                        "Correct the name and its letter case, or end it with * if the table is yet to come."));
            }
        }
        for (String pattern : settings.get(Keys.INCLUDE)) {
            if (!pattern.equals("*") && named(pattern).isEmpty()) {
                findings.add(noEffect("tables.include=" + pattern, "table"));
            }
        }
        for (Setting<?> setting : Keys.all()) {
            if (setting.key().startsWith("table.*.") && !setting.equals(Keys.EXCLUDE_COLUMNS)) {
                settings.each(setting).keySet().stream()
                        .filter(pattern -> named(pattern).stream().noneMatch(rules::includes))
                        .forEach(pattern ->
                                findings.add(noEffect(setting.key().replace("*", pattern), "included table")));
            }
        }
        for (String schema : settings.each(Keys.SCHEMA_RENAME).keySet()) {
            if (rules.tablesSeen().stream().noneMatch(table -> table.schema().equals(schema))) {
                findings.add(noEffect("schema." + schema + ".rename", "schema"));
            }
        }
        return findings;
    }

    private Finding unmatched(ColumnExclusion exclusion, String what) {
        if (exclusion.column.contains("*") || matched.contains(exclusion.toString())) {
            return noEffect(exclusion.toString(), what);
        }
        return Finding.problem(
                exclusion + " matches no " + what + " of the source, so it would keep nothing out.",
                "Correct the name, or end the column's name with * if it is yet to come.");
    }

    private List<TableName> named(String pattern) {
        return rules.tablesSeen().stream()
                .filter(table -> Glob.matches(pattern, table))
                .toList();
    }

    private static Finding noEffect(String rule, String what) {
        return Finding.warning(
                rule + " matches no " + what + " of the source.", "Check its spelling and its letter case.");
    }

    private static Finding caseMismatch(String rule, String name) {
        return Finding.problem(
                rule + " does not keep out " + name + ", which differs from it only in letter case.",
                "Spell the name as the source does.");
    }

    private static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
