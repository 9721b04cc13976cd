package io.copysync.ledger;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.Link;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleKind;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The protections that one included table is owed, and on which no rule decides. */
record Exposure(TableName table, List<Protection> unmet) {
    /** Whether these settings lack a rule, as opposed to the source having moved the data out of its reach. */
    boolean lacksRule(Coverage coverage) {
        return unmet.stream().anyMatch(protection -> !coverage.backs(protection));
    }

    Finding asWarning() {
        Protection first = unmet.get(0);
        return Finding.warning(
                "%s is synced in the clear, although it is named like %s, which %s."
                        .formatted(
                                first.subjectIn(table),
                                first.ruledName(),
                                first.kind().predicate()),
                "If it holds such values too, mask or exclude it.");
    }

    /** Gives the cause and the fix once for each table or column. A proven cause goes before a guess. */
    String message(Coverage coverage) {
        boolean lacksList = unmet.stream().anyMatch(protection -> protection.kind() == RuleKind.COLUMN_LIST);
        Map<String, Protection> firsts = new LinkedHashMap<>();
        unmet.stream()
                .filter(protection -> !(lacksList && protection.kind() == RuleKind.UNLISTED_COLUMN))
                .sorted(Comparator.comparing(protection -> !protection.link().isProven()))
                .forEach(protection -> firsts.putIfAbsent(
                        protection.kind().isForColumn()
                                ? "." + protection.column()
                                : protection.kind().name(),
                        protection));
        return firsts.values().stream()
                        .map(protection -> cause(protection) + "\n" + fix(protection, coverage))
                        .collect(joining("\n"))
                + (lacksRule(coverage) ? "\n" + RuleGuard.RESTORE_OR_LOOSEN : "");
    }

    private String cause(Protection protection) {
        String subject = protection.subjectIn(table);
        if (protection.link() == Link.MISSPELLING) {
            return "%s %s the rule for %s, which has matched nothing so far. If so, correct the rule."
                    .formatted(subject, protection.link().phrase(), protection.ruledName());
        }
        return subject.equals(protection.ruledName())
                ? "%s %s by a rule that this sync has run with, and that these settings lack."
                        .formatted(subject, protection.kind().predicate())
                : "%s %s %s, which %s, and no rule says what to do with it."
                        .formatted(
                                subject,
                                protection.link().phrase(),
                                protection.ruledName(),
                                protection.kind().predicate());
    }

    private String fix(Protection protection, Coverage coverage) {
        String fix = switch (protection.kind()) {
            case MASK, EXCLUDED_COLUMN, UNLISTED_COLUMN -> """
                Leave it out:    --set table.%1$s.exclude-columns=%2$s
                or mask it:      --set column.%1$s.%2$s.mask=%3$s
                or let it pass:  --set column.%1$s.%2$s.mask=none""";
            case COLUMN_LIST -> "Set table.%s.include-columns, which may be *.";
            case FILTER -> "Set table.%s.where, which may be true.";
            case EXCLUDED_TABLE -> "Add %s to tables.exclude or, to sync it, add that name to tables.include beside *.";
            case KEEP -> "Set table.%s.keep, which may be current.";
            case TIMESTAMPS -> "Set table.%s.timestamps, which may be false.";
        };
        return fix.formatted(table, protection.column(), coverage.maskOf(protection));
    }
}
