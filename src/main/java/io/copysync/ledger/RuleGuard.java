package io.copysync.ledger;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.LedgerEntry;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleLedger;
import io.copysync.ledger.stored.RuleLedger.Standing;
import io.copysync.ledger.stored.RuleLedger.StoredRule;
import io.copysync.source.live.Outline;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds one command's settings against a {@link RuleLedger}, and brings that up to date in memory. One thread uses it. */
final class RuleGuard {
    static final String RESTORE_OR_LOOSEN =
            "Give this command the sync's settings. To give up such a rule, add --loosen-rules to one run, resync, replay or record.";

    private static final String FUNCTION = "the row function for ";

    private final RuleLedger ledger;
    private final Coverage coverage;
    private final List<GivenRule> given;
    private final boolean loosens;
    private final Set<Finding> released = new LinkedHashSet<>();

    /** Under {@link Settings#loosensRules}, this forgets what the settings no longer protect. */
    RuleGuard(Settings settings, RuleLedger ledger) {
        this.ledger = ledger;
        this.coverage = new Coverage(settings);
        this.given = GivenRule.allIn(settings);
        this.loosens = settings.loosensRules();
        ledger.tables().replaceAll((name, entry) -> entry.with(stillWanted(entry)));
    }

    /** Whether there is nothing to guard, as for a plain mirror. */
    boolean isIdle() {
        return ledger.tables().isEmpty() && given.stream().noneMatch(GivenRule::binding);
    }

    Coverage coverage() {
        return coverage;
    }

    /**
     * Stops if the settings lack a stored rule, and otherwise takes theirs as the sync's. A rule that another may have
     * replaced is let go here, since {@link #review} then finds what the new one misses.
     *
     * @param functions the patterns of the program's row functions, or null if this command runs none itself
     */
    void adoptRules(@Nullable List<String> functions) {
        List<GivenRule> added = given.stream()
                .filter(rule -> !ledger.rules().containsKey(rule.text()))
                .toList();
        Map<String, StoredRule> now = new HashMap<>();
        for (GivenRule rule : given) {
            Standing standing =
                    !rule.binding() ? Standing.OPTIONAL : rule.isLiteral() ? Standing.REPLACEABLE : Standing.REQUIRED;
            now.put(rule.text(), new StoredRule(rule.kind(), standing, hasMatched(rule.text())));
        }
        ledger.rules().forEach((text, rule) -> {
            if (functions == null && rule.kind() == null) {
                now.put(text, rule);
            }
        });
        Stream.ofNullable(functions)
                .flatMap(List::stream)
                .forEach(tables -> now.put(FUNCTION + tables, new StoredRule(null, Standing.REQUIRED, true)));
        String lacking = ledger.rules().entrySet().stream()
                .filter(rule -> !now.containsKey(rule.getKey()) && !mayGo(rule.getValue(), added))
                .map(Map.Entry::getKey)
                .collect(joining(", "));
        if (!lacking.isEmpty()) {
            throw new NeedsAttentionException(
                    "This sync has run with rules that these settings lack: " + lacking + ".\n" + RESTORE_OR_LOOSEN);
        }
        ledger.rules().clear();
        ledger.rules().putAll(now);
    }

    /** Stops if the settings lack a rule for any table, under the names that the tables had when they were last seen. */
    void requireRulesOfKnownTables() {
        refuse(ledger.tables().values().stream()
                .flatMap(entry -> exposure(entry.name(), entry.protections()).stream())
                .filter(exposure -> exposure.lacksRule(coverage))
                .toList());
    }

    /** Stops with the causes and fixes of these exposures, if there are any. */
    void refuse(List<Exposure> exposures) {
        if (!exposures.isEmpty()) {
            throw new NeedsAttentionException(exposures.stream()
                    .map(exposure -> exposure.message(coverage))
                    .collect(joining("\n\n")));
        }
    }

    /** The rules that are known to be spelled right. */
    Set<String> matchedRules() {
        return ledger.rules().keySet().stream().filter(this::hasMatched).collect(toSet());
    }

    /** The rules that spell out what they hide, and that have not matched it yet. */
    List<GivenRule> unmatchedRules() {
        return given.stream()
                .filter(rule -> rule.binding() && rule.isLiteral() && !hasMatched(rule.text()))
                .toList();
    }

    /** The columns that rules spell out for a table. */
    List<String> columnsNamedFor(TableName table) {
        return given.stream()
                .filter(rule -> rule.kind().isForColumn() && !rule.column().contains("*") && rule.fits(table))
                .map(GivenRule::column)
                .toList();
    }

    /** A warning for each table or column that was protected, and that these settings let pass. */
    List<Finding> released() {
        return List.copyOf(released);
    }

    /** Notes which rules match these tables, and sets them against the ledger's. */
    Heritage heritage(List<Outline> present, Set<TableName> vanished) {
        for (GivenRule rule : given) {
            if (!hasMatched(rule.text()) && present.stream().anyMatch(rule::matches)) {
                ledger.rules()
                        .computeIfPresent(rule.text(), (text, old) -> new StoredRule(old.kind(), old.standing(), true));
            }
        }
        Heritage heritage = new Heritage(
                Map.copyOf(ledger.tables()),
                present.stream().map(table -> entry(table, Set.of())).toList(),
                vanished);
        given.stream()
                .filter(rule -> rule.binding()
                        && rule.kind().isForColumn()
                        && !rule.column().contains("*"))
                .forEach(rule ->
                        present.stream().limit(1).forEach(table -> heritage.expect(rule.asProtection(table.name()))));
        return heritage;
    }

    /** Enters a table in the ledger with what it is owed, and returns what of that no rule gives it. */
    Optional<Exposure> review(Outline table, Set<Protection> inherited) {
        Set<Protection> owed = new LinkedHashSet<>(inherited);
        owed.addAll(Heritage.generated(table, coverage.of(table)));
        owed.removeIf(protection -> coverage.decides(protection, table.name()));
        LedgerEntry entry = entry(table, owed);
        if (coverage.includes(table.name()) || !entry.protections().isEmpty()) {
            ledger.tables().put(table.name(), entry);
        }
        return exposure(table.name(), owed);
    }

    /** What of these protections no rule gives an included table. */
    Optional<Exposure> exposure(TableName table, Set<Protection> owed) {
        List<Protection> unmet = owed.stream()
                .filter(protection -> !coverage.decides(protection, table))
                .toList();
        return unmet.isEmpty() || !coverage.includes(table)
                ? Optional.empty()
                : Optional.of(new Exposure(table, unmet));
    }

    void save(BiConsumer<String, @Nullable String> notes) {
        if (given.stream().noneMatch(GivenRule::binding) && !ledger.protectsAnything()) {
            ledger.tables().clear();
        }
        ledger.save(notes);
    }

    /** The table's entry, with what the rules give it and with these further protections. */
    LedgerEntry entry(Outline table, Set<Protection> owed) {
        Set<Protection> all = coverage.of(table);
        all.addAll(owed);
        return new LedgerEntry(table.id(), table.name(), table.columns(), table.partitions(), all, table.renamed());
    }

    private Set<Protection> stillWanted(LedgerEntry entry) {
        Set<Protection> wanted = new LinkedHashSet<>();
        for (Protection protection : entry.protections()) {
            if (!coverage.releases(protection) && (!loosens || coverage.backs(protection))) {
                wanted.add(protection);
            } else if (protection.kind().hides()
                    && coverage.includes(entry.name())
                    && !coverage.backs(protection.asRuleFor(entry.name()))) {
                released.add(Finding.warning(
                        "These settings expose %s, which so far %s."
                                .formatted(
                                        protection.subjectIn(entry.name()),
                                        protection.kind().predicate()),
                        "If that is not meant, restore its rule."));
            }
        }
        return wanted;
    }

    /** A rule that has never matched is covered by no entry, so only one of its own kind may replace it. */
    private boolean mayGo(StoredRule rule, List<GivenRule> added) {
        return loosens
                || rule.standing() == Standing.OPTIONAL
                || (rule.standing() == Standing.REPLACEABLE
                        && added.stream().anyMatch(other -> rule.matched() || other.kind() == rule.kind()));
    }

    private boolean hasMatched(String text) {
        StoredRule rule = ledger.rules().get(text);
        return rule != null && rule.matched();
    }
}
