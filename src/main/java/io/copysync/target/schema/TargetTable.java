package io.copysync.target.schema;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A table as the target's catalog has it.
 *
 * @param distribution the columns that place its rows, on engines that have segments
 * @param triggerModes {@code pg_trigger.tgenabled} of each kind of trigger that it has, foreign keys' included
 * @param referenced whether a foreign key points at it
 * @param truncatable whether the role may truncate it
 */
public record TargetTable(
        TableName name,
        boolean partitioned,
        List<String> distribution,
        Map<String, Attribute> attributes,
        List<Index> indexes,
        Set<String> triggerModes,
        boolean referenced,
        boolean truncatable) {

    /**
     * A column.
     *
     * @param baseType the type itself, or a domain's base type
     * @param binaryType its {@link BinaryValue#type}, or empty
     * @param filled whether an insert that omits it gives it a value
     */
    public record Attribute(
            String name,
            String type,
            String baseType,
            String binaryType,
            boolean notNull,
            boolean filled,
            @Nullable String generation,
            boolean alwaysIdentity) {
        public boolean generated() {
            return generation != null;
        }
    }

    /**
     * A valid index over plain columns and all rows.
     *
     * @param constraint the name of the primary key that it serves, or null
     * @param unique whether it refuses a duplicate at once
     * @param equality per column, its qualified equality operator
     */
    public record Index(@Nullable String constraint, boolean unique, List<String> columns, List<String> equality) {}

    public Optional<Index> primaryKey() {
        return indexes.stream().filter(index -> index.constraint() != null).findAny();
    }

    /** The index that best finds a row by this key: a unique one on just its columns, else one that starts with one. */
    public Optional<Index> indexOn(List<String> key) {
        return indexes.stream()
                .filter(index -> key.contains(index.columns().get(0)))
                .max(Comparator.comparing((Index index) -> index.unique() && key.containsAll(index.columns()))
                        .thenComparing(index -> index.columns().containsAll(key)));
    }

    /** Whether the server refuses two rows with one value of this key. */
    public boolean enforces(List<String> key) {
        return indexOn(key)
                .filter(index -> index.unique() && key.containsAll(index.columns()))
                .isPresent();
    }

    /** The table as a statement names it to mean its own rows, without those of tables that inherit from it. */
    public String only() {
        return (partitioned ? "" : "ONLY ") + Sql.quote(name);
    }
}
