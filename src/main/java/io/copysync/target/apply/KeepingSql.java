package io.copysync.target.apply;

import io.copysync.event.Keeping;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;

/** The SQL that singles out one source table's rows in a target table {@code t} that holds other rows too. */
public final class KeepingSql {
    private KeepingSql() {}

    /** The condition for the rows that came from this source table. */
    public static String own(Keeping keeping) {
        String origin = keeping.origin();
        return origin == null ? "true" : "t._origin = " + Sql.literal(origin);
    }

    /** The condition for the rows that this source table has now. */
    public static String current(Keeping keeping) {
        return own(keeping)
                + switch (keeping.keep()) {
                    case CURRENT -> "";
                    case DELETED -> " AND t._deleted_at IS NULL";
                    case HISTORY -> " AND t._valid_to IS NULL";
                };
    }

    /** The statement, up to the end of its WHERE clause, that ends the life of the current rows at this time. */
    public static String end(TableSql table, Instant time) {
        return ending(table, time) + " WHERE " + current(table.table().keeping());
    }

    /** The statement that ends current versions, joined to a stage {@code s}. Unlike a subquery, a stage can always drive the join. */
    public static String endVersions(TableSql table, Instant time, String stage) {
        return ending(table, time) + " FROM " + stage + " AS s WHERE "
                + current(table.table().keeping());
    }

    private static String ending(TableSql table, Instant time) {
        Keeping keeping = table.table().keeping();
        String synced = keeping.timestamps() ? ", _synced_at = pg_catalog.clock_timestamp()" : "";
        String committed = keeping.timestamps() ? ", _committed_at = " + literal(time) : "";
        return switch (keeping.keep()) {
            case CURRENT -> "DELETE FROM " + table.aliased();
            case DELETED -> "UPDATE " + table.aliased() + " SET _deleted_at = " + literal(time) + committed + synced;
            case HISTORY ->
                "UPDATE " + table.aliased() + " SET _valid_to = greatest(" + literal(time)
                        + ", t._valid_from + interval '1 microsecond')" + synced;
        };
    }

    public static String literal(Instant time) {
        return "'" + time + "'::pg_catalog.timestamptz";
    }

    /** Reads the target's clock, by which {@code _synced_at} is set. */
    public static Instant now(TargetSession session) throws SQLException {
        return Sql.list(
                        session.connection(),
                        "SELECT pg_catalog.clock_timestamp()",
                        row -> row.getObject(1, OffsetDateTime.class).toInstant())
                .get(0);
    }
}
