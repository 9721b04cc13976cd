package io.copysync.migrate;

import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * Only a superuser may give an object to a role that could not have created it there. So any other role lends the new owner
 * that privilege, within the transaction that hands the object over.
 */
final class OwnerLoan {
    /** The statement's text only narrows the search. A loan too many is taken back like the others. */
    private static final String LACKING = """
            SELECT privilege, quote_ident(rolname) FROM (VALUES (?::text)) statement (sql), pg_roles r, LATERAL (
              SELECT format('CREATE ON SCHEMA %I', nspname) FROM pg_namespace n
              WHERE strpos(sql, quote_ident(nspname) || '.') > 0 AND has_schema_privilege(n.oid, 'CREATE WITH GRANT OPTION')
                AND NOT has_schema_privilege(r.oid, n.oid, 'CREATE')
              UNION ALL SELECT format('CREATE ON DATABASE %I', current_database())
              WHERE strpos(sql, 'ALTER PUBLICATION ') > 0 AND has_database_privilege(current_database(), 'CREATE WITH GRANT OPTION')
                AND NOT has_database_privilege(r.oid, current_database(), 'CREATE')) lacking (privilege)
            WHERE strpos(sql || ';', ' OWNER TO ' || quote_ident(rolname) || ';') > 0 AND current_setting('is_superuser') = 'off'""";

    private OwnerLoan() {}

    /** Runs the work, which executes this SQL, in the session's transaction. */
    static void around(TargetSession session, String sql, StateSession.Action work) throws SQLException {
        List<Map.Entry<String, String>> loans = sql.contains(" OWNER TO ")
                ? Sql.list(session.connection(), LACKING, row -> Map.entry(row.getString(1), row.getString(2)), sql)
                : List.of();
        for (Map.Entry<String, String> loan : loans) {
            session.execute("GRANT " + loan.getKey() + " TO " + loan.getValue());
        }
        work.run();
        for (Map.Entry<String, String> loan : loans) {
            session.execute("REVOKE " + loan.getKey() + " FROM " + loan.getValue());
        }
    }
}
