package io.copysync.ledger.stored;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.TableName;
import io.copysync.source.live.Outline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A source table as it was last seen, with all that rules must do to it. The components' names are stored.
 *
 * @param id see {@link Outline#id}
 * @param protections those that rules give it, and those that it still waits for
 * @param renamed see {@link Outline#renamed}
 */
public record LedgerEntry(
        String id,
        TableName name,
        List<String> columns,
        Set<String> partitions,
        Set<Protection> protections,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> renamed) {
    /** The stored form lists renames only if there are some. */
    public LedgerEntry {
        renamed = requireNonNullElse(renamed, Map.of());
    }

    /** A table without partitions or renamed columns. */
    public LedgerEntry(String id, TableName name, List<String> columns, Set<Protection> protections) {
        this(id, name, columns, Set.of(), protections, Map.of());
    }

    public LedgerEntry with(Set<Protection> others) {
        return new LedgerEntry(id, name, columns, partitions, others, renamed);
    }

    /** The name under which the sync knew a column, if that had been renamed since. */
    public Optional<String> formerName(String column) {
        return renamed.keySet().stream()
                .filter(former -> column.equals(renamed.get(former)))
                .findFirst();
    }

    public boolean has(RuleKind kind) {
        return protections.stream().anyMatch(protection -> protection.kind() == kind);
    }
}
