package io.copysync.target.apply;

import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.time.Instant;

/** Keeps only the rows that the source has now. */
final class Mirror extends RowPolicy {
    Mirror(TargetSession session, TableSql table) {
        super(session, table);
    }

    @Override
    public void retire(String condition, Instant time) throws SQLException {
        session.execute("DELETE FROM %s WHERE %s AND %s".formatted(table.aliased(), current(), condition));
    }
}
