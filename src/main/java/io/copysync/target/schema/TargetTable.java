package io.copysync.target.schema;

import static java.util.stream.Collectors.toMap;

import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.postgres.ObjectNames;
import io.copysync.postgres.Sql;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A table as the target's catalog has it.
 *
 * @param attributes its columns by name, in their order
 * @param truncatable whether the role may truncate it
 */
public record TargetTable(
        TableName name,
        long oid,
        Storage storage,
        Map<String, Attribute> attributes,
        List<Index> indexes,
        Hooks hooks,
        boolean truncatable) {

    /**
     * How a table's rows are stored.
     *
     * @param distribution the columns that place its rows, on engines that have segments
     * @param unlogged the quoted names of the table and of its partitions, as far as a crash would empty them
     * @param rowIdentity the system columns that together tell equal rows apart; empty if queries can read none
     */
    public record Storage(
            boolean partitioned, List<String> distribution, List<String> unlogged, List<String> rowIdentity) {}

    /**
     * What reacts to a write to a table.
     *
     * @param triggerModes {@code pg_trigger.tgenabled} of each kind of trigger that it has, foreign keys' included
     * @param referenced whether a foreign key points at it
     * @param intercepted whether it has rules or row-level security, which INSERT obeys and COPY does not
     */
    public record Hooks(Set<String> triggerModes, boolean referenced, boolean intercepted) {}

    /**
     * A column's type.
     *
     * @param base the type itself, or a domain's base type
     * @param binary its {@link io.copysync.event.BinaryValue#type}, or empty
     * @param collation the quoted name of its collation; null for the database's default
     * @param sender the function that gives its binary form, where its text cannot be relied on; else null
     * @param equatesLoosely whether texts that differ can be equal in it, as under a collation that ignores case
     */
    public record Type(
            String name,
            String base,
            String binary,
            @Nullable String collation,
            @Nullable String sender,
            boolean equatesLoosely) {}

    /** Where a column's value comes from when an insert omits it. */
    public enum Filling {
        NONE,
        DEFAULT,
        IDENTITY,
        ALWAYS_IDENTITY
    }

    /**
     * A column.
     *
     * @param number its {@code attnum}, which no other column of the table ever gets
     * @param generation its expression, if it is generated
     */
    public record Attribute(
            String name,
            int number,
            Type declared,
            boolean notNull,
            Filling filling,
            @Nullable String generation) {
        public String type() {
            return declared.name();
        }

        public String baseType() {
            return declared.base();
        }

        public String binaryType() {
            return declared.binary();
        }

        /** Whether every process of the server prints its values alike, and in full. */
        public boolean printsReliably() {
            return declared.sender() == null;
        }

        /** Given SQL for one of its values, returns SQL whose text is the same exactly for the same values. */
        public String comparable(String value) {
            if (printsReliably()) {
                return value;
            }
            // NaN has many binary forms.
            String canonical = binaryType().matches("float[48]")
                    ? "CASE WHEN %s OPERATOR(pg_catalog.=) 'NaN' THEN 'NaN' ELSE %1$s::%s END"
                            .formatted(value, baseType())
                    : value + "::" + baseType();
            return "pg_catalog.encode(%s(%s), 'hex')".formatted(declared.sender(), canonical);
        }

        public boolean generated() {
            return generation != null;
        }

        /** Whether an insert that omits it gives it a value. */
        public boolean filled() {
            return filling != Filling.NONE;
        }

        public boolean alwaysIdentity() {
            return filling == Filling.ALWAYS_IDENTITY;
        }

        /** Whether it holds as text what the source's column holds as a {@code regclass} or the like. */
        public boolean holdsNamesOf(Column source) {
            return ObjectNames.areValuesOf(source.type()) && type().equals(source.standIn());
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

    public boolean partitioned() {
        return storage.partitioned();
    }

    public List<String> distribution() {
        return storage.distribution();
    }

    public Set<String> triggerModes() {
        return hooks.triggerModes();
    }

    /**
     * Whether a trigger or a foreign key fires for its rows.
     *
     * @param firing whether ordinary triggers fire for the writer, and not those for replicas
     */
    public boolean fires(boolean firing) {
        return fires(hooks.triggerModes(), firing);
    }

    static boolean fires(Collection<String> triggerModes, boolean firing) {
        return triggerModes.contains("A") || triggerModes.contains(firing ? "O" : "R");
    }

    public boolean referenced() {
        return hooks.referenced();
    }

    public boolean intercepted() {
        return hooks.intercepted();
    }

    /** The base type of each column. */
    public Map<String, String> baseTypes() {
        return attributes.values().stream().collect(toMap(Attribute::name, Attribute::baseType));
    }

    /** This table once a column has been renamed, except for the expressions that read it. */
    TargetTable renaming(String from, String to) {
        UnaryOperator<String> rename = column -> column.equals(from) ? to : column;
        Map<String, Attribute> renamed = new LinkedHashMap<>();
        attributes.forEach((column, was) -> renamed.put(
                rename.apply(column),
                new Attribute(
                        rename.apply(column), was.number, was.declared, was.notNull, was.filling, was.generation)));
        List<Index> onRenamed = indexes.stream()
                .map(was -> new Index(
                        was.constraint,
                        was.unique,
                        was.columns.stream().map(rename).toList(),
                        was.equality))
                .toList();
        return new TargetTable(name, oid, storage, renamed, onRenamed, hooks, truncatable);
    }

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

    /** The table's name for a statement that must leave out the rows of tables that inherit from it. */
    public String only() {
        return (partitioned() ? "" : "ONLY ") + Sql.quote(name);
    }

    /** The generated columns that read this one. They keep it from being dropped, and from changing its type. */
    public List<Attribute> readersOf(Attribute column) {
        return attributes.values().stream()
                .filter(other -> !other.equals(column) && GeneratedValues.reads(other.generation(), column.name()))
                .toList();
    }
}
