package io.copysync.target.apply;

import io.copysync.target.TargetSession;

/** Chooses each table's {@link RowPolicy}. No other class knows which policies there are. */
public final class RowPolicies {
    private RowPolicies() {}

    public static RowPolicy of(TargetSession session, TableSql table) {
        return switch (table.table().keeping().keep()) {
            case CURRENT -> new Mirror(session, table);
            case DELETED -> new SoftDelete(session, table);
            case HISTORY -> new History(session, table);
        };
    }
}
