package io.copysync.state;

import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a sync's state needs to be read again.
 *
 * @param checkpoint the position of a live source
 * @param hash of all rows but those that change with each batch or heartbeat
 */
public record StateDigest(@Nullable String checkpoint, long hash) {
    private static final String QUERY = """
            SELECT pg_catalog.max(CASE WHEN key OPERATOR(pg_catalog.=) %s THEN value END),
              pg_catalog.sum(CASE WHEN key OPERATOR(pg_catalog.!~) '^(heartbeat|offset/|note/|ranges/)'
                THEN pg_catalog.hashtext(pg_catalog.concat(key, ' ', value)) END)
            FROM %s""";

    /** Takes one statement, which works under any search path. */
    public static StateDigest read(Connection connection, StateTable state) throws SQLException {
        String query = QUERY.formatted(Sql.literal(Checkpoints.OFFSET + LiveSource.STREAM), state.table());
        return Sql.list(connection, query, row -> new StateDigest(row.getString(1), row.getLong(2)))
                .get(0);
    }
}
