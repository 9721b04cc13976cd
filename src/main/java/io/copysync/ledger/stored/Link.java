package io.copysync.ledger.stored;

/** Why a rule for one table or column concerns another name. The constants' names are stored. */
public enum Link {
    /** It is the same table or column. */
    IDENTITY("was called"),
    /** One table is or was a partition or a child of the other. */
    DESCENT("has data of"),
    LOOKALIKE("looks like a copy of"),
    NAMESAKE("is new, and named like"),
    /** The column came when the hidden one went, which is how a log or a shadow table shows a rename. */
    SUCCESSOR("is new, and may have taken the place of"),
    GENERATED("is generated from"),
    /** The rule has matched nothing so far. */
    MISSPELLING("may be what is meant by");

    private final String phrase;

    Link(String phrase) {
        this.phrase = phrase;
    }

    /** Stands between the two names in a sentence. */
    public String phrase() {
        return phrase;
    }

    /** Whether the source's catalog or log proves that the data is the same. */
    public boolean isProven() {
        return this == IDENTITY || this == DESCENT;
    }
}
