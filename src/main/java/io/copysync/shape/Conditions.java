package io.copysync.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.copysync.config.Glob;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The user's {@code table.*.where} rules, as text. The package {@code filter} evaluates them. */
public final class Conditions {
    private static final String DIGEST = "sha256:";

    private final Map<String, String> rules;

    public Conditions(Settings settings) {
        this.rules = settings.each(PrivacyKeys.WHERE);
    }

    public boolean isEmpty() {
        return rules.isEmpty();
    }

    /** The conditions of all rules that match a table. A row must meet each, so that no rule undoes another. */
    public List<String> of(TableName table) {
        return rules.entrySet().stream()
                .filter(rule -> Glob.matches(rule.getKey(), table))
                .map(rule -> rule.getValue().strip())
                .sorted()
                .toList();
    }

    /** The {@link ConditionText#names} in a table's conditions. */
    public Set<String> namesIn(TableName table) {
        return of(table).stream()
                .flatMap(condition -> new ConditionText(condition).names().stream())
                .collect(toSet());
    }

    /** What is stored in place of a condition, whose text may name a person. A digest stays as it is. */
    public static String digest(String condition) {
        if (condition.startsWith(DIGEST)) {
            return condition;
        }
        try {
            return DIGEST
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(condition.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }

    /** A problem for each rule that spells out a table which the source does not have, and never had. */
    List<Finding> check(Set<TableName> tables, Set<String> matchedBefore) {
        return rules.keySet().stream()
                .filter(pattern -> !matchedBefore.contains(PrivacyKeys.WHERE.keyFor(pattern)))
                .filter(pattern ->
                        !pattern.contains("*") && tables.stream().noneMatch(table -> Glob.matches(pattern, table)))
                .map(pattern -> Finding.problem(
                        "table." + pattern + ".where matches no table of the source, so it would keep no row out.",
                        "Correct the name and its letter case, or end it with * if the table is yet to come."))
                .toList();
    }
}
