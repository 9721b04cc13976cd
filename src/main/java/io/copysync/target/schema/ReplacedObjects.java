package io.copysync.target.schema;

import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** Moves aside an object of the target whose name the source has given to another. It keeps its users and their values. */
public final class ReplacedObjects {
    private static final String PREFIX = "replaced_";

    /**
     * A row type is renamed with its table. A new range also needs the names of the old one's multirange, and of the constructors
     * of both, which only a superuser can rename.
     */
    private static final String TYPE = """
            WITH former AS (SELECT oid AS id, typnamespace, typrelid, ?::text || oid AS aside FROM pg_type WHERE oid = ?::regtype),
            named AS (SELECT id, typrelid, aside FROM former
              UNION ALL SELECT m.oid, 0, aside || '_multirange' FROM former
                JOIN pg_depend ON classid = 'pg_type'::regclass AND refclassid = classid AND refobjid = id
                JOIN pg_type m ON m.oid = objid AND m.typtype = 'm')
            SELECT quote_ident(nspname) || '.' || aside, array_to_string(
              ARRAY(SELECT format('ALTER FUNCTION %s RENAME TO %s;', objid::regprocedure, aside) FROM named
                JOIN pg_depend ON classid = 'pg_proc'::regclass AND refclassid = 'pg_type'::regclass AND refobjid = id AND deptype = 'i' ORDER BY objid)
              || ARRAY(SELECT format('ALTER %s %s RENAME TO %s;', CASE WHEN relkind <> 'c' THEN 'TABLE' ELSE 'TYPE' END, id::regtype, aside)
                FROM named LEFT JOIN pg_class c ON c.oid = typrelid ORDER BY aside), ' ')
            FROM former JOIN pg_namespace n ON n.oid = typnamespace""";

    /** The qualified name that a type gets, and the statements that give it, each ending with a semicolon. */
    public record Aside(String name, String sql) {}

    private ReplacedObjects() {}

    /** Takes the qualified name of a type that the target has. The search path must be pinned. */
    public static Aside type(Connection connection, String type) throws SQLException {
        return Sql.list(connection, TYPE, row -> new Aside(row.getString(1), row.getString(2)), PREFIX, type)
                .get(0);
    }

    /** The name for an object of another kind, from a text that tells it from all others. */
    public static String name(String identity) {
        return PREFIX + Integer.toHexString(identity.hashCode());
    }

    /** Whether a type's qualified name is one that it got here. */
    static boolean isAside(String type) {
        return type.contains("." + PREFIX);
    }
}
