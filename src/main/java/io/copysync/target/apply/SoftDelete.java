package io.copysync.target.apply;

import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.time.Instant;

/** Keeps a deleted row with its last values, and marks it with {@code _deleted_at}. */
final class SoftDelete extends RowPolicy {
    SoftDelete(TargetSession session, TableSql table) {
        super(session, table);
    }

    @Override
    public void retire(String condition, Instant time) throws SQLException {
        String committedAt = keeping.timestamps() ? ", _committed_at = " + KeepingSql.literal(time) : "";
        session.execute("UPDATE %s SET _deleted_at = %s WHERE %s AND %s"
                .formatted(
                        table.aliased(), KeepingSql.literal(time) + committedAt + andSyncedAt(), current(), condition));
    }
}
