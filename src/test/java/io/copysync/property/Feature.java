package io.copysync.property;

import java.util.Map;
import java.util.Set;

/** What a {@link Trial} may turn on, with the settings that do so for all tables. {@link Rules} gives those for each table. */
enum Feature {
    WRITERS(Map.of("target.writers", "3")),
    FILTER(Map.of()),
    /** Also excluded columns and an excluded table. */
    MASKS(Map.of("mask.secret", Rules.SECRET)),
    KEPT_DELETES(Map.of("table.*.keep", "deleted")),
    HISTORY(Map.of("table.*.keep", "history")),
    ORIGIN(Map.of("table.*.origin", "east")),
    TIMESTAMPS(Map.of("table.*.timestamps", "true")),
    DEAD_LETTERS(Map.of("errors.policy", "dead-letter")),
    OBJECTS(Map.of("target.objects", "indexes")),
    FIRING_TRIGGERS(Map.of("target.fire-triggers", "true")),
    OWN_COLUMN(Map.of()),
    NO_KEY(Map.of()),
    INTERRUPTED_COPY(Map.of("snapshot.workers", "1")),
    AUDIT(Map.of("verify.interval", "1s", "verify.repair", "true"));

    /** The pairs that the manual says are refused. */
    static final Set<Set<Feature>> REFUSED = Set.of(
            Set.of(HISTORY, DEAD_LETTERS),
            Set.of(HISTORY, NO_KEY),
            Set.of(HISTORY, OBJECTS),
            Set.of(KEPT_DELETES, NO_KEY),
            Set.of(KEPT_DELETES, OBJECTS),
            Set.of(TIMESTAMPS, NO_KEY),
            Set.of(TIMESTAMPS, OBJECTS),
            Set.of(ORIGIN, OBJECTS));

    @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
    final Map<String, String> settings;

    Feature(Map<String, String> settings) {
        this.settings = settings;
    }

    boolean goesWith(Feature other) {
        return this == other
                || !(REFUSED.contains(Set.of(this, other))
                        || Set.of(this, other).equals(Set.of(HISTORY, KEPT_DELETES)));
    }
}
