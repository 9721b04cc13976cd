package io.copysync.config;

import java.util.EnumSet;
import java.util.Set;

/** How a setting makes a target table differ from its source table. */
public enum Affects {
    NOTHING,
    /** The names of schemas, tables or columns. */
    NAMES,
    /** Which columns there are. */
    COLUMNS,
    /** The columns' types, under which distinct values may become equal. */
    TYPES,
    /** The values themselves. */
    VALUES,
    /** Which rows there are. */
    ROWS,
    /** The partition or segment that holds a row, which a unique index must then include. */
    PLACEMENT,
    /** Only how the rows are stored. */
    STORAGE;

    public static final Set<Affects> ANYTHING = Set.copyOf(EnumSet.complementOf(EnumSet.of(NOTHING)));
}
