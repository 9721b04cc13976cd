package io.copysync.ledger.stored;

/** What a rule does to a table or a column. The constants' names are stored. */
public enum RuleKind {
    MASK("is masked"),
    EXCLUDED_COLUMN("is excluded"),
    /** The table's {@link #COLUMN_LIST} lacks the column. */
    UNLISTED_COLUMN("is not among its table's include-columns"),
    COLUMN_LIST("has include-columns"),
    FILTER("is filtered"),
    EXCLUDED_TABLE("is excluded"),
    KEEP("keeps deleted rows or history"),
    TIMESTAMPS("has timestamps");

    private final String predicate;

    RuleKind(String predicate) {
        this.predicate = predicate;
    }

    /** Completes a sentence about the table or column. */
    public String predicate() {
        return predicate;
    }

    public boolean isForColumn() {
        return this == MASK || this == EXCLUDED_COLUMN || this == UNLISTED_COLUMN;
    }

    public boolean hides() {
        return this != KEEP && this != TIMESTAMPS;
    }
}
