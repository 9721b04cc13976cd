package io.copysync.ledger;

import io.copysync.config.Spelling;
import io.copysync.ledger.stored.Link;
import io.copysync.ledger.stored.Protection;
import io.copysync.source.live.Outline;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Finds what a mistyped rule was meant for. A log or a job shows its tables one by one, so by the time that a rule is
 * known to match nothing, the data would be in the target.
 */
final class Misspellings {
    /** A shorter name is part of others too often. */
    private static final int SHORTEST_PART = 4;

    private static final int LETTERS_PER_MISTAKE = 4;

    private Misspellings() {}

    /** What these rules, which have matched nothing so far, would do to the table if they were spelled as it is. */
    static Set<Protection> in(Outline table, List<GivenRule> unmatched) {
        Set<Protection> owed = new LinkedHashSet<>();
        for (GivenRule rule : unmatched) {
            Protection meant = rule.asProtection(table.name());
            boolean tableIsClose = rule.fits(table.name())
                    || isClose(meant.ruledTable().name(), table.name().name());
            if (!tableIsClose || !rule.kind().hides()) {
                continue;
            }
            if (!rule.kind().isForColumn()) {
                owed.add(meant.passedOn(Link.MISSPELLING, ""));
                continue;
            }
            table.columns().stream()
                    .filter(column -> isClose(rule.column(), column)
                            || isPart(rule.column(), column)
                            || isPart(column, rule.column()))
                    .forEach(column -> owed.add(meant.passedOn(Link.MISSPELLING, column)));
        }
        return owed;
    }

    /** Names that differ in their digits, such as those of yearly tables, are different on purpose. */
    private static boolean isClose(String meant, String name) {
        int longer = Math.max(meant.length(), name.length());
        return meant.replaceAll("\\D", "").equals(name.replaceAll("\\D", ""))
                && Spelling.distance(letters(meant), letters(name)) <= Math.min(2, longer / LETTERS_PER_MISTAKE);
    }

    private static boolean isPart(String part, String name) {
        return part.length() >= SHORTEST_PART && letters(name).contains(letters(part));
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[_ -]", "");
    }
}
