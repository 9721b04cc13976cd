package io.copysync.bench;

/** One change of a {@link Script}. A row's values follow from its id and version, which grows with every step. */
record ScriptStep(Kind kind, int id, int version) {
    enum Kind {
        INSERT,
        UPDATE,
        DELETE
    }
}
