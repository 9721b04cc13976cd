package io.copysync.ledger.stored;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.TableName;
import io.copysync.source.live.Outline;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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

    /**
     * The names that a column may have after the renames that a later survey reports. Those start from this entry's names if
     * the target has followed the table since, and otherwise from the same names as this entry's own renames.
     */
    public Set<String> laterNames(String column, Map<String, String> later) {
        Set<String> names = new HashSet<>(List.of(column, later.getOrDefault(column, column)));
        renamed.forEach((first, then) -> {
            // If another column has taken its name and it has no new one, it has its first name back.
            if (then.equals(column) && (later.containsKey(first) || later.containsValue(column))) {
                names.add(later.getOrDefault(first, first));
            }
        });
        return names;
    }

    public boolean has(RuleKind kind) {
        return protections.stream().anyMatch(protection -> protection.kind() == kind);
    }
}
