package io.copysync.source.postgres.catalog;

import java.util.stream.Stream;

/**
 * The kinds of stamp. A stamp is a fact about a table's catalog entry that stops being true, for good, when something may
 * have changed the table's rows without the log showing it. Most hold an OID or a row's {@code xmin}, so they also reveal
 * a change that was undone. A table passes only while all its stored stamps still hold; a new stamp is never a change.
 */
enum Stamp {
    /** Under FULL identity the log does not show that a key was dropped for a while. */
    KEY("key:", "its key has changed"),
    /** Only a table that a publication names is barred from SET UNLOGGED. */
    STORAGE("storage:", "it was rewritten, perhaps by SET UNLOGGED"),
    SCHEMA("schema:", "it was moved to another schema, which may not be published"),
    FUNCTION("function:", "the function of a generated column has changed"),
    FILTER("filter:", "its filter has changed, or a function that the filter calls"),
    /** It has no prefix, so it must come last. */
    TYPE("", "one of its types has changed");

    private final String prefix;
    private final String loss;

    Stamp(String prefix, String loss) {
        this.prefix = prefix;
        this.loss = loss;
    }

    String of(Object value) {
        return prefix + value;
    }

    /** Says what it means that this stamp no longer holds. */
    static String explainLoss(String stamp) {
        return Stream.of(values())
                .filter(kind -> stamp.startsWith(kind.prefix))
                .findFirst()
                .orElse(TYPE)
                .loss;
    }
}
