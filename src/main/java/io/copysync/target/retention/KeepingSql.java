package io.copysync.target.retention;

import io.copysync.event.Keeping;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;

/** The SQL that singles out one source table's rows in a target table {@code t} that holds other rows too. */
public final class KeepingSql {
    private KeepingSql() {}

    /** The condition for the rows that this source table has now. */
    public static String current(Keeping keeping) {
        return Tenancy.of(keeping).rows() + andIsCurrent(keeping);
    }

    /** What follows other conditions so that only current rows meet them. */
    public static String andIsCurrent(Keeping keeping) {
        return keeping.keep()
                .endColumn()
                .map(column -> " AND t." + column + " IS NULL")
                .orElse("");
    }

    public static String literal(Instant time) {
        return "'" + time + "'::pg_catalog.timestamptz";
    }

    /**
     * Where several tasks write under the sync's name, keeps the others from setting {@code _synced_at} until this
     * transaction ends. A task could otherwise commit an earlier time after another has committed a later one.
     */
    public static void takeTurn(TargetSession session) {
        if (session.sharesName()) {
            session.transaction().send("UPDATE " + session.state().table() + " SET value = value WHERE key = 'format'");
        }
    }

    /** Reads the target's clock, by which {@code _synced_at} is set. */
    public static Instant now(TargetSession session) throws SQLException {
        takeTurn(session);
        return Sql.list(
                        session.connection(),
                        "SELECT pg_catalog.clock_timestamp()",
                        row -> row.getObject(1, OffsetDateTime.class).toInstant())
                .get(0);
    }
}
