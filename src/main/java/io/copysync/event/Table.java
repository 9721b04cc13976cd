package io.copysync.event;

import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The shape of a source table. Immutable: a source makes one per shape, and reuses it for every change. */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that Javadoc allows @hidden on members.
public final class Table implements Serializable {
    private static final long serialVersionUID = 1L;
    private final TableName name;
    private final List<Column> columns;
    private final List<String> key;
    private final List<UserType> types;
    private final int[] keyIndexes;
    private final Keeping keeping;

    /** A table whose rows are identified by the {@code key} columns, or by all their values if it is empty. */
    public Table(TableName name, List<Column> columns, List<String> key) {
        this(name, columns, key, List.of());
    }

    /**
     * A table with the user-defined types that its columns need.
     *
     * @hidden
     */
    public Table(TableName name, List<Column> columns, List<String> key, List<UserType> types) {
        this(name, columns, key, types, Keeping.NONE);
    }

    private Table(TableName name, List<Column> columns, List<String> key, List<UserType> types, Keeping keeping) {
        this.keeping = keeping;
        this.name = name;
        this.columns = List.copyOf(columns);
        this.key = List.copyOf(key);
        this.types = List.copyOf(types);
        List<String> names = columnNames();
        if (!names.containsAll(key)) {
            throw new IllegalArgumentException(name + " has the columns " + names + ", so its key cannot be " + key);
        }
        this.keyIndexes = key.stream().mapToInt(names::indexOf).toArray();
    }

    public TableName name() {
        return name;
    }

    public List<Column> columns() {
        return columns;
    }

    /**
     * The columns that cannot be NULL.
     *
     * @hidden
     */
    public List<String> required() {
        return columns().stream()
                .filter(column -> !column.nullable() || key().contains(column.name()))
                .map(Column::name)
                .toList();
    }

    /**
     * Whether the target computes one of its columns.
     *
     * @hidden
     */
    public boolean hasGeneratedColumns() {
        return columns.stream().anyMatch(column -> column.generation() != null);
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    public List<String> key() {
        return key;
    }

    /** Where the key's columns stand among the columns. */
    public int[] keyIndexes() {
        return keyIndexes.clone();
    }

    /**
     * The types that its columns need, each after those that it depends on.
     *
     * @hidden
     */
    public List<UserType> types() {
        return types;
    }

    /**
     * The one among its {@link #types} that has this name, if it is of this kind.
     *
     * @hidden
     */
    public <T extends UserType> Optional<T> type(String typeName, Class<T> kind) {
        return types.stream()
                .filter(type -> type.name().equals(typeName) && kind.isInstance(type))
                .map(kind::cast)
                .findFirst();
    }

    /**
     * What this target table keeps beside the source's current values.
     *
     * @hidden
     */
    public Keeping keeping() {
        return keeping;
    }

    /**
     * This table with what it keeps. Its last columns must already be those that {@code kept} adds.
     *
     * @hidden
     */
    public Table keeping(Keeping kept) {
        return new Table(name, columns, key, types, kept);
    }

    /**
     * This table without the {@link Column#fill} of these columns.
     *
     * @hidden
     */
    public Table withoutFills(Collection<String> names) {
        if (names.isEmpty()) {
            return this;
        }
        List<Column> unfilled = columns.stream()
                .map(column -> names.contains(column.name()) ? column.withFill(null) : column)
                .toList();
        return new Table(name, unfilled, key, types).keeping(keeping());
    }

    /**
     * The rows of this target table that come from its source table.
     *
     * @hidden
     */
    public TableShare share() {
        return new TableShare(name, keeping.origin());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Table that
                        && name.equals(that.name)
                        && columns.equals(that.columns)
                        && key.equals(that.key)
                        && types.equals(that.types)
                        && keeping.equals(that.keeping));
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name + " " + columnNames();
    }
}
