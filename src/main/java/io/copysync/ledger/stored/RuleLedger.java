package io.copysync.ledger.stored;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.state.Checkpoints;
import io.copysync.support.StoredFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The rules that a sync has run with, and what they did to each table. It is stored among the sync's notes. */
public final class RuleLedger {
    /** What it takes to remove a rule from the settings. The constants' names are stored. */
    public enum Standing {
        /** Nothing, since the rule hides and keeps nothing. */
        OPTIONAL,
        /** Another rule in its place. The ledger's entries then tell whether that one does as much. */
        REPLACEABLE,
        /** {@code --loosen-rules}, since the entries cannot tell all that the rule is for. */
        REQUIRED
    }

    /**
     * One rule. The components' names are stored.
     *
     * @param kind null for a row function
     * @param matched whether it has ever matched a table or column, and so is no typing mistake
     */
    public record StoredRule(@Nullable RuleKind kind, Standing standing, boolean matched) {}

    private static final String RULE = Checkpoints.RULES + "rule/";
    private static final String TABLE = Checkpoints.RULES + "table/";

    /** Stays when all rules have been given up, which tells such a ledger from one that was never kept. */
    private static final String KEPT = Checkpoints.RULES + "kept";

    private static final StoredFormat<StoredRule> RULE_FORMAT = StoredFormat.of(StoredRule.class, 1);
    private static final StoredFormat<LedgerEntry> TABLE_FORMAT = StoredFormat.of(LedgerEntry.class, 1);

    private final Map<String, StoredRule> rules = new TreeMap<>();

    private final Map<TableName, LedgerEntry> tables = new HashMap<>();

    private final Map<String, StoredRule> savedRules = new HashMap<>();
    private final Map<TableName, LedgerEntry> savedTables = new HashMap<>();
    private boolean kept;

    /** Picks the ledger out of a sync's notes. */
    public RuleLedger(Map<String, String> notes) {
        notes.forEach((key, note) -> {
            if (key.startsWith(RULE)) {
                rules.put(key.substring(RULE.length()), RULE_FORMAT.read(note, "The stored note " + key));
            } else if (key.startsWith(TABLE)) {
                LedgerEntry entry = TABLE_FORMAT.read(note, "The stored note " + key);
                tables.put(entry.name(), entry);
            }
        });
        savedRules.putAll(rules);
        savedTables.putAll(tables);
        kept = notes.containsKey(KEPT);
    }

    /** The rules by their text. The caller may change them. */
    public Map<String, StoredRule> rules() {
        return rules;
    }

    /** The entries by their tables' names. The caller may change them. */
    public Map<TableName, LedgerEntry> tables() {
        return tables;
    }

    /** Whether rules must do anything to any table. */
    public boolean protectsAnything() {
        return tables.values().stream().anyMatch(entry -> !entry.protections().isEmpty());
    }

    /** Whether this ledger has ever been stored. */
    public boolean isKept() {
        return kept;
    }

    /** Stores that there is a ledger, even an empty one. */
    public void keep(BiConsumer<String, @Nullable String> notes) {
        if (!kept) {
            notes.accept(KEPT, "");
            kept = true;
        }
    }

    /** Passes on each note that has changed since it was read or last saved, or null for one that is gone. */
    public void save(BiConsumer<String, @Nullable String> notes) {
        if (!rules.isEmpty() || !tables.isEmpty()) {
            keep(notes);
        }
        save(rules, savedRules, text -> RULE + text, RULE_FORMAT, notes);
        save(tables, savedTables, name -> TABLE + Sql.quote(name), TABLE_FORMAT, notes);
    }

    private static <K, V> void save(
            Map<K, V> now,
            Map<K, V> saved,
            Function<K, String> key,
            StoredFormat<V> format,
            BiConsumer<String, @Nullable String> notes) {
        now.forEach((name, value) -> {
            if (!value.equals(saved.put(name, value))) {
                notes.accept(key.apply(name), format.write(value));
            }
        });
        saved.keySet().stream()
                .filter(name -> !now.containsKey(name))
                .forEach(name -> notes.accept(key.apply(name), null));
        saved.keySet().retainAll(now.keySet());
    }
}
