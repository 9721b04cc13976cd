package io.copysync.event;

import java.io.Serializable;
import java.util.List;

/**
 * An object that a table's columns need and that is not built in, so that the target may lack it. Most are types; a
 * generated column can also need a function or a collation. Names are quoted as in SQL.
 */
public sealed interface UserType extends Serializable {
    String schema();

    /** The qualified name, as {@link Column#type} spells it. */
    String name();

    record Enumeration(String schema, String name, List<String> labels) implements UserType {}

    /** An object that an extension brings with it. */
    record FromExtension(String schema, String name, String extension) implements UserType {}

    /** A composite type. Its values are positional, so the target's attributes must be the same and in this order. */
    record Composite(String schema, String name, List<Column> attributes) implements UserType {}

    /**
     * A domain.
     *
     * @param base the underlying type, and whether it takes NULL
     * @param checks each as {@code pg_get_constraintdef} prints it
     */
    record Domain(String schema, String name, Column base, List<String> checks) implements UserType {}

    /**
     * A function that a generated column calls, or a text search configuration or dictionary that it uses.
     *
     * @param name a function's has its argument types, as {@code regprocedure} prints it
     * @param body the text that decides whether two functions of this name are the same
     * @param statement creates it. Empty for one that copysync does not create
     */
    record Function(String schema, String name, String body, String statement) implements UserType {}

    /** Any other object, such as a range type or a collation, with the statement that creates it. */
    record Defined(String schema, String name, String statement) implements UserType {}
}
