package io.copysync.ledger.stored;

import io.copysync.event.TableName;
import io.copysync.source.live.Outline;
import java.util.List;
import java.util.Set;

/**
 * A source table as it was last seen, with all that rules must do to it. The components' names are stored.
 *
 * @param id see {@link Outline#id}
 * @param protections those that rules give it, and those that it still waits for
 */
public record LedgerEntry(
        String id, TableName name, List<String> columns, Set<String> partitions, Set<Protection> protections) {
    public LedgerEntry with(Set<Protection> others) {
        return new LedgerEntry(id, name, columns, partitions, others);
    }

    public boolean has(RuleKind kind) {
        return protections.stream().anyMatch(protection -> protection.kind() == kind);
    }
}
