package io.copysync.target;

import io.copysync.postgres.SearchPath;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Knows whether writing some table of the target may run a user's function, which may need the role's {@link
 * SearchPath}. It holds for the whole database, since a write reaches other tables through partitions and foreign keys.
 * All sessions of a sync share it, and any thread may call it.
 */
final class UserCode {
    private static final String ANY = SearchPath.USES + " AND (" + SearchPath.IN_EXPRESSION + """

              OR d.classid = 'pg_event_trigger'::regclass
              OR d.classid = 'pg_rewrite'::regclass AND d.objid IN (SELECT oid FROM pg_rewrite WHERE ev_type <> '1')
              OR d.classid = 'pg_trigger'::regclass AND d.objid IN (SELECT oid FROM pg_trigger WHERE tgenabled IN ('A', '%s')))
            LIMIT 1""";

    private volatile boolean found;

    boolean mayRun() {
        return found;
    }

    /** Looks for such a function under the pinned path, unless one is known. */
    void search(Connection connection, boolean firing) throws SQLException {
        if (!found && Sql.exists(connection, ANY.formatted(firing ? "O" : "R"))) {
            found = true;
        }
    }
}
