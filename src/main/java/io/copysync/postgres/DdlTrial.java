package io.copysync.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** Finds out what a server would make of a piece of DDL, and leaves the connection's transaction as it was. */
public final class DdlTrial {
    /** Looks at the catalog while the DDL is in effect. */
    public interface Look<T> {
        T take() throws SQLException;
    }

    private DdlTrial() {}

    /** Empty if the server refuses the DDL. A lost connection, a lock that does not come free and the like are thrown. */
    public static <T> Optional<T> run(Connection connection, String ddl, Look<T> look) throws SQLException {
        try {
            Sql.execute(connection, "SAVEPOINT trial; SET LOCAL lock_timeout = '2s'; " + Sql.asOneStatement(ddl));
            return Optional.of(look.take());
        } catch (SQLException e) {
            if (SqlErrors.isKnownToPass(e)) {
                throw e;
            }
            return Optional.empty();
        } finally {
            Sql.execute(connection, "ROLLBACK TO trial; RELEASE trial");
        }
    }
}
