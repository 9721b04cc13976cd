package io.copysync.event;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * One column of a source table.
 *
 * @param type a PostgreSQL type. A program may spell it as in SQL, such as {@code varchar(20)}. Everywhere else it is as
 *     {@code format_type} prints it, with its schema unless it is built in
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that Javadoc allows @hidden on members.
public record Column(
        String name,
        String type,
        boolean nullable,
        @Nullable String generation,
        @Nullable String fill,
        @Nullable String standIn,
        @Nullable String collation,
        @Nullable String sourceType)
        implements Serializable {
    /**
     * A column with all its details.
     *
     * @hidden
     */
    public Column {}

    /**
     * A column of a PostgreSQL source.
     *
     * @hidden
     */
    public Column(
            String name,
            String type,
            boolean nullable,
            @Nullable String generation,
            @Nullable String fill,
            @Nullable String standIn,
            @Nullable String collation) {
        this(name, type, nullable, generation, fill, standIn, collation, null);
    }

    /**
     * A column that is created with its own type and the default collation.
     *
     * @hidden
     */
    public Column(String name, String type, boolean nullable, @Nullable String generation, @Nullable String fill) {
        this(name, type, nullable, generation, fill, null, null);
    }

    /** A nullable, ordinary column. */
    public static Column of(String name, String type) {
        return new Column(name, type, true, null, null);
    }

    /** This column without NULLs. */
    public Column notNull() {
        return new Column(name, type, false, generation, fill, standIn, collation, sourceType);
    }

    /**
     * The expression of a column that the target must compute, since the log may lack its values.
     *
     * @hidden
     */
    @Override
    public @Nullable String generation() {
        return generation;
    }

    /**
     * The text of the value that older rows have, for a column that was added with a default.
     *
     * @hidden
     */
    @Override
    public @Nullable String fill() {
        return fill;
    }

    /**
     * The type to create the column with, where its own type depends on objects that the target may lack.
     *
     * @hidden
     */
    @Override
    public @Nullable String standIn() {
        return standIn;
    }

    /**
     * The quoted name of its collation, unless that is the default. A target's column has one only if a generated column reads it.
     *
     * @hidden
     */
    @Override
    public @Nullable String collation() {
        return collation;
    }

    /**
     * The type as a source other than PostgreSQL spells it, such as {@code tinyint(1)}. Type rules match it.
     *
     * @hidden
     */
    @Override
    public @Nullable String sourceType() {
        return sourceType;
    }

    /**
     * This column under another name.
     *
     * @hidden
     */
    public Column named(String newName) {
        return new Column(newName, type, nullable, generation, fill, standIn, collation, sourceType);
    }

    /**
     * This column with another type, which needs no stand-in or collation.
     *
     * @hidden
     */
    public Column withType(String other) {
        return other.equals(type) ? this : new Column(name, other, nullable, generation, fill);
    }

    /**
     * This column with another {@link #fill}.
     *
     * @hidden
     */
    public Column withFill(@Nullable String text) {
        return new Column(name, type, nullable, generation, text, standIn, collation, sourceType);
    }

    /**
     * This column with another {@link #standIn}.
     *
     * @hidden
     */
    public Column withStandIn(@Nullable String otherType) {
        return new Column(name, type, nullable, generation, fill, otherType, collation, sourceType);
    }

    /**
     * This column with another {@link #collation}.
     *
     * @hidden
     */
    public Column withCollation(@Nullable String quotedName) {
        return new Column(name, type, nullable, generation, fill, standIn, quotedName, sourceType);
    }

    /**
     * This column with another {@link #sourceType}.
     *
     * @hidden
     */
    public Column withSourceType(@Nullable String spelling) {
        return new Column(name, type, nullable, generation, fill, standIn, collation, spelling);
    }

    /**
     * The type that the column gets in a table that copysync creates.
     *
     * @hidden
     */
    public String createdType() {
        return standIn == null ? type : standIn;
    }

    /**
     * The created type with its collation, as it follows the column's name in DDL.
     *
     * @hidden
     */
    public String declaredType() {
        return createdType() + (collation == null ? "" : " COLLATE " + collation);
    }
}
