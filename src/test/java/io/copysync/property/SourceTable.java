package io.copysync.property;

import java.util.List;
import java.util.Locale;

/**
 * A table of a trial's source, as its catalog shows it. The first word of a name tells what the table or column is for, and
 * stays when it is renamed. So the rules that it should have follow from the catalog alone.
 */
record SourceTable(String schema, String name, List<String> columns, boolean partitioned) {
    /** What a column is for. */
    enum Role {
        /** The key. */
        ID,
        /** A number that no other state of any row has. */
        SERIAL,
        /** The filter keeps the rows where it is 1. */
        TENANT,
        /** A text that is in the clear, and marked in the rows that are hidden. It is sometimes large. */
        NOTE,
        /** A column that comes and goes. */
        EXTRA,
        /** A masked column that is never renamed, by which any copy of a table can be recognized. */
        CARD,
        HASHED,
        REDACTED,
        NULLED,
        EXCLUDED,
        /** Computed from the card, and excluded. */
        GENERATED;

        static Role of(String column) {
            return valueOf(column.split("_", 2)[0].toUpperCase(Locale.ROOT));
        }
    }

    String qualified() {
        return schema + "." + name;
    }

    boolean isExcluded() {
        return name.startsWith("excluded");
    }

    List<String> all(Role... roles) {
        return columns.stream()
                .filter(column -> List.of(roles).contains(Role.of(column)))
                .toList();
    }

    String the(Role role) {
        return all(role).get(0);
    }
}
