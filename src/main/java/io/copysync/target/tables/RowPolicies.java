package io.copysync.target.tables;

import io.copysync.target.TargetSession;
import io.copysync.target.history.History;
import io.copysync.target.history.SoftDelete;
import io.copysync.target.retention.Mirror;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.write.TableSql;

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
