package io.copysync.event;

import org.jspecify.annotations.Nullable;

/**
 * One column of a source table.
 *
 * @param type a PostgreSQL type as {@code format_type} prints it, such as {@code character varying(20)}, with its
 *     schema unless it is built in
 * @param generation the expression of a column that the target must compute, since rows hold NULL in its place
 * @param fill the text of the value that older rows have, for a column that was added with a default
 */
public record Column(
        String name,
        String type,
        boolean nullable,
        @Nullable String generation,
        @Nullable String fill) {
    /** A nullable, ordinary column. */
    public static Column of(String name, String type) {
        return new Column(name, type, true, null, null);
    }

    public Column notNull() {
        return new Column(name, type, false, generation, fill);
    }

    public Column named(String newName) {
        return new Column(newName, type, nullable, generation, fill);
    }

    public Column withFill(@Nullable String text) {
        return new Column(name, type, nullable, generation, text);
    }
}
