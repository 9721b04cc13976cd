package io.copysync.migrate.schema;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One object of the source, as PostgreSQL's DDL under the target's names. The DDL runs in a transaction with only {@code
 * pg_catalog} on the search path. If it differs from what was run before, the object is dropped and created again.
 *
 * @param id names the object for people, and finds it in the target's catalog
 * @param table the table whose copy it waits for, which for a partition is the root; null if it belongs to no table
 * @param create one or more statements
 * @param drop undoes {@code create}; empty if there is nothing to undo
 * @param alter makes an existing object of this id equal to this one, where dropping it is not necessary
 * @param definition how a PostgreSQL source's catalog prints it. An object that the target prints alike is equal
 * @param parent the id of the object that this is a property of, where the catalog does not list the property itself
 */
public record SchemaObject(
        String id,
        Kind kind,
        @Nullable TableName table,
        String create,
        String drop,
        @Nullable String alter,
        @Nullable String definition,
        @Nullable String parent) {

    private static final String INDEX = "index ";

    /** Decides when an object may be built. The names are stored. */
    public enum Kind {
        /** A schema, extension, type or sequence, or a function that a table needs. Created before any row. */
        STRUCTURE,
        /** Created before any row, and dropped only by the cutover. */
        TABLE,
        /** Attaches a partition, before any row. */
        PARTITION,
        /** A column's type and collation. The sync adds and widens columns; the cutover narrows and drops them. */
        COLUMN,
        /** A view, or a function that no table needs. Later changes to it wait for the cutover. */
        CODE,
        DEFAULT,
        IDENTITY,
        /** A comment, an owner, a grant or a storage option. */
        PROPERTY,
        /** A primary key, which is built as soon as its table is loaded. */
        KEY,
        /** An index that rejects no row, and so is built as soon as its table is loaded. */
        INDEX,
        /** This and the next two reject rows, so they are built once the stream has passed their creation. */
        UNIQUE,
        NOT_NULL,
        CHECK,
        /** This and the next wait for the cutover if the target's role cannot keep them from firing. */
        FOREIGN_KEY,
        TRIGGER,
        /** Waits for the cutover unless the target's role bypasses row security. */
        ROW_SECURITY,
        /** Would act on synced rows under any role, and so always waits for the cutover. */
        AT_CUTOVER
    }

    /**
     * An index, whose name must be unique in the table's schema.
     *
     * @param definition what follows the table's name, such as {@code ("a", "b" DESC)}
     */
    public static SchemaObject index(TableName table, String name, boolean unique, String definition) {
        TableName index = new TableName(table.schema(), name);
        return of(
                INDEX + index,
                unique ? Kind.UNIQUE : Kind.INDEX,
                table,
                "CREATE %sINDEX %s ON %s %s"
                        .formatted(unique ? "UNIQUE " : "", Sql.quote(name), Sql.quote(table), definition),
                "DROP INDEX " + Sql.quote(index));
    }

    /** A constraint of the kind UNIQUE, CHECK or FOREIGN_KEY, with a definition such as {@code CHECK ("a" > 0)}. */
    public static SchemaObject constraint(Kind kind, TableName table, String name, String definition) {
        return of(
                constraintId(table, name),
                kind,
                table,
                alterTable(table) + "ADD CONSTRAINT " + Sql.quote(name) + " " + definition,
                alterTable(table) + "DROP CONSTRAINT " + Sql.quote(name));
    }

    /** The type of a translated column. It has no {@link #drop}, since such a column stays until it is pruned. */
    public static SchemaObject columnType(TableName table, String column, String type) {
        return new SchemaObject(
                columnId(table, column),
                Kind.COLUMN,
                table,
                alterTable(table) + "ADD COLUMN IF NOT EXISTS " + Sql.quote(column) + " " + type,
                "",
                Sql.alterColumn(table, column) + "TYPE %s USING %s::%1$s".formatted(type, Sql.quote(column)),
                type + " ",
                tableId(table));
    }

    public static SchemaObject columnDefault(TableName table, String column, String expression) {
        String alter = Sql.alterColumn(table, column);
        return of(
                "default of " + table + "." + column,
                Kind.DEFAULT,
                table,
                alter + "SET DEFAULT " + expression,
                alter + "DROP DEFAULT");
    }

    public static SchemaObject notNull(TableName table, String column) {
        String alter = Sql.alterColumn(table, column);
        return of(notNullId(table, column), Kind.NOT_NULL, table, alter + "SET NOT NULL", alter + "DROP NOT NULL");
    }

    /** Makes a column of an integer type count by itself, unless a value is given. */
    public static SchemaObject identity(TableName table, String column) {
        String alter = Sql.alterColumn(table, column);
        return of(
                "identity of " + table + "." + column,
                Kind.IDENTITY,
                table,
                alter + "SET NOT NULL; " + alter + "ADD GENERATED BY DEFAULT AS IDENTITY",
                alter + "DROP IDENTITY");
    }

    /** A comment on a column, or on the table if the column is null. */
    public static SchemaObject comment(TableName table, @Nullable String column, String text) {
        String on =
                column == null ? "TABLE " + Sql.quote(table) : "COLUMN " + Sql.quote(table) + "." + Sql.quote(column);
        String parent = column == null ? tableId(table) : columnId(table, column);
        String start = "COMMENT ON " + on + " IS ";
        return new SchemaObject(
                "comment on " + parent,
                Kind.PROPERTY,
                table,
                start + Sql.literal(text),
                start + "NULL",
                null,
                null,
                parent);
    }

    /** A trigger. Its statements also create and drop its function, if it needs one of its own. */
    public static SchemaObject trigger(TableName table, String name, String create, String drop) {
        return of("trigger " + name + " on " + table, Kind.TRIGGER, table, create, drop);
    }

    /** For an index or a constraint of a partition, that partition's id; null if it is on {@link #table} itself. */
    public @Nullable String partition() {
        return tableId(table).equals(parent) ? null : parent;
    }

    public static String tableId(@Nullable TableName table) {
        return "table " + table;
    }

    public static String columnId(@Nullable TableName table, String column) {
        return "column " + table + "." + column;
    }

    /** See {@link #columnType}. */
    public boolean isTranslatedColumn() {
        return kind == Kind.COLUMN && drop.isEmpty();
    }

    /** Whether it is an enum of a PostgreSQL source. Its {@link #alter} only adds labels. */
    public boolean isEnum() {
        return isType() && Objects.toString(definition).startsWith("e");
    }

    /** Whether it is a type of a PostgreSQL source. */
    public boolean isType() {
        return id.startsWith("type ") && definition != null;
    }

    /** This object as a change to one with another definition. A type of another kind or base has no {@link #alter}. */
    public SchemaObject replacing(String found) {
        boolean alters = !isType()
                || Objects.toString(definition)
                        .lines()
                        .findFirst()
                        .equals(found.lines().findFirst());
        return alters ? this : new SchemaObject(id, kind, table, create, drop, null, definition, parent);
    }

    /** Whether an id is that of an index which no constraint owns. */
    public static boolean isIndex(String id) {
        return id.startsWith(INDEX);
    }

    /** The id that an index gets when its table takes a new name, which may be in another schema. */
    public static String movedIndexId(String id, TableName from, TableName to) {
        return INDEX + to.schema() + id.substring((INDEX + from.schema()).length());
    }

    public static String constraintId(TableName table, String name) {
        return "constraint " + name + " on " + table;
    }

    public static String notNullId(TableName table, String column) {
        return "NOT NULL of " + table + "." + column;
    }

    private static SchemaObject of(String id, Kind kind, TableName table, String create, String drop) {
        return new SchemaObject(id, kind, table, create, drop, null, null, null);
    }

    private static String alterTable(TableName table) {
        return "ALTER TABLE " + Sql.quote(table) + " ";
    }
}
