package io.copysync.migrate.postgres;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the rights that roles which are no superusers lack for moving a whole PostgreSQL database. It changes nothing. */
public final class RightsCheck {
    /** pg_dump locks every table, and the cutover reads the sequences and large objects. A member of the owner may do both. */
    private static final String UNREADABLE = """
            WITH unreadable (owner, name, privilege) AS (
              SELECT relowner, c.oid::regclass::text, format('USAGE ON SCHEMA %I TO %I; GRANT SELECT ON %s', nspname, current_user, c.oid::regclass)
              FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
              WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'S') AND nspname !~ '^(pg_|copysync$)'
                AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))
                AND NOT EXISTS (SELECT 1 FROM pg_depend e JOIN pg_extension x ON x.oid = e.refobjid
                  WHERE e.classid = c.tableoid AND e.objid = c.oid AND e.deptype = 'e' AND c.oid <> ALL (coalesce(x.extconfig, '{}')))
              UNION ALL
              SELECT lomowner, 'the large object ' || oid, 'SELECT ON LARGE OBJECT ' || oid FROM pg_largeobject_metadata
              WHERE NOT pg_has_role(lomowner, 'USAGE') AND NOT EXISTS (SELECT 1 FROM aclexplode(lomacl)
                WHERE privilege_type = 'SELECT' AND CASE grantee WHEN 0 THEN true ELSE pg_has_role(grantee, 'USAGE') END))
            SELECT min(name), count(*) - 1, rolsuper, CASE WHEN rolsuper OR pg_has_role(r.oid, 'USAGE')
              THEN string_agg(format('GRANT %s TO %I;', privilege, current_user), E'\\n  ') ELSE format('GRANT %I TO %I;', rolname, current_user) END
            FROM unreadable JOIN pg_roles r ON r.oid = owner GROUP BY r.oid, rolname, rolsuper ORDER BY rolname""";

    private static final String ROLES = """
            SELECT rolname, quote_ident(rolname), oid IN (SELECT lomowner FROM pg_largeobject_metadata) FROM pg_roles ORDER BY 1""";

    /** The members of the roles that the schema names. Those that administer the source's server are none of the application's. */
    private static final String MEMBERS = """
            WITH RECURSIVE plain AS (SELECT * FROM pg_roles WHERE NOT (rolsuper OR rolcreaterole OR rolreplication) AND rolname <> current_user),
            used (oid) AS (
              SELECT refobjid FROM pg_shdepend WHERE refclassid = 'pg_authid'::regclass AND refobjid >= 16384
                AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
              UNION SELECT member FROM used JOIN pg_auth_members ON roleid = used.oid JOIN plain ON plain.oid = member)
            SELECT DISTINCT r.rolname, m.rolname, m.rolcanlogin
            FROM pg_auth_members JOIN pg_roles r ON r.oid = roleid JOIN plain m ON m.oid = member
            WHERE member IN (TABLE used) AND NOT r.rolsuper AND (roleid IN (TABLE used) OR roleid < 16384) ORDER BY 1, 2""";

    /** The tables and sequences in which an extension keeps a user's data, each with a query that finds any. */
    private static final String EXTENSION_DATA = """
            SELECT quote_ident(extname), extnamespace::regnamespace::text, n.nspname, c.relname, c.relkind = 'S',
              format('SELECT EXISTS (SELECT FROM %s %s)::text', c.oid::regclass, CASE c.relkind WHEN 'S' THEN 'WHERE is_called' ELSE condition END)
            FROM pg_extension, unnest(extconfig, extcondition) e (relid, condition)
            JOIN pg_class c ON c.oid = relid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') ORDER BY 1, 3, 4""";

    /** The grants on extensions' objects that their own scripts have not made. */
    private static final String EXTENSION_GRANTS = """
            SELECT quote_ident(extname), extnamespace::regnamespace::text, quote_ident(name), format('GRANT %s ON %s TO %s%s;', privilege_type, what,
              CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) AS statement
            FROM (SELECT tableoid, oid, relname, relowner, relacl, oid::regclass::text, acldefault('r', relowner) FROM pg_class
              UNION ALL SELECT tableoid, oid, proname, proowner, proacl, 'ROUTINE ' || oid::regprocedure, acldefault('f', proowner) FROM pg_proc
              WHERE proacl IS NOT NULL) o (classid, objid, name, owner, acl, what, usual)
            JOIN pg_depend d USING (classid, objid) JOIN pg_extension x ON x.oid = d.refobjid AND d.deptype = 'e'
            LEFT JOIN pg_init_privs i ON (i.classoid, i.objoid, i.objsubid) = (o.classid, o.objid, 0), aclexplode(acl) a
            WHERE grantee <> owner AND NOT coalesce(initprivs, usual) @> makeaclitem(grantee, grantor, privilege_type, false)
            ORDER BY 1, 4""";

    private static final String MAY_WRITE = """
            SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ? AND relname = ?
              AND has_schema_privilege(n.oid, 'USAGE') AND CASE relkind WHEN 'S' THEN has_table_privilege(c.oid, 'UPDATE')
                ELSE has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'DELETE') END""";

    private record Role(String name, String quoted, boolean ownsLargeObjects) {}

    private record Membership(String role, String member, boolean login) {}

    private record ExtensionData(String extension, String schema, TableName name, boolean sequence, String query) {}

    private final Connection source;
    private final Connection target;
    private final String me;
    private final boolean superuser;
    private final boolean createsRoles;

    /** From PostgreSQL 16 on, acting as a role is a right apart from inheriting from it, and granting it needs its admin option. */
    private final boolean hasGrantOptions;

    public RightsCheck(Connection source, Connection target) throws SQLException {
        this.source = source;
        this.target = target;
        this.me = Sql.quote(Sql.text(target, "SELECT current_user"));
        this.superuser = hasRole("rolname = current_user AND rolsuper");
        this.createsRoles = superuser || hasRole("rolname = current_user AND rolcreaterole");
        this.hasGrantOptions = target.getMetaData().getDatabaseMajorVersion() >= 16;
    }

    /** What the source's role may not read, by owner. */
    public List<Finding> toRead() throws SQLException {
        return Sql.list(
                source,
                UNREADABLE,
                row -> Finding.problem(
                        "The source's role may not read %s%s, which a move of the whole database needs."
                                .formatted(
                                        row.getString(1),
                                        row.getLong(2) == 0 ? "" : " and " + row.getLong(2) + " more"),
                        lead(!row.getBoolean(3), "source") + row.getString(4)));
    }

    /** The owners of these objects, and of the large objects, as which the target's role may not act. */
    public List<Finding> toHandOver(List<SchemaObject> objects) throws SQLException {
        if (superuser) {
            return List.of();
        }
        String script = objects.stream().map(object -> object.create() + ";").collect(joining("\n"));
        List<Finding> findings = new ArrayList<>();
        for (Role role :
                Sql.list(source, ROLES, row -> new Role(row.getString(1), row.getString(2), row.getBoolean(3)))) {
            boolean owns = role.ownsLargeObjects()
                    || script.contains(" OWNER TO " + role.quoted() + ";")
                    || script.contains(" FOR ROLE " + role.quoted() + " ");
            String mayAct = "pg_has_role(oid, 'USAGE')" + (hasGrantOptions ? " AND pg_has_role(oid, 'SET')" : "");
            if (owns && !hasRole("rolname = ? AND " + mayAct, role.name())) {
                String without = "leave owners and grants out:  --set target.owners=false";
                findings.add(Finding.problem(
                        "The target's role may not hand objects to their owner " + role.name() + ".",
                        hasRole("rolname = ? AND rolsuper", role.name())
                                ? "That is a superuser there. Give those objects another owner in the source, or "
                                        + without
                                : lead(mayGrant(role.name()), "target") + "GRANT " + Sql.quote(role.name()) + " TO "
                                        + me + (hasGrantOptions ? " WITH INHERIT TRUE, SET TRUE" : "") + ";\nor "
                                        + without));
            }
        }
        return findings;
    }

    /** The memberships through which the application's roles have their rights. No sync needs them, so they are warnings. */
    public List<Finding> memberships() throws SQLException {
        List<Finding> creations = new ArrayList<>();
        List<Finding> grants = new ArrayList<>();
        for (Membership each : Sql.list(
                source, MEMBERS, row -> new Membership(row.getString(1), row.getString(2), row.getBoolean(3)))) {
            if (!hasRole("rolname = ?", each.member())) {
                creations.add(Finding.warning(
                        "The target lacks the role " + each.member() + ", which has rights through another role.",
                        toCreate(each.member(), each.login())));
            }
            if (!hasRole(
                    "rolname = ? AND EXISTS (SELECT FROM pg_auth_members WHERE roleid = r.oid AND pg_get_userbyid(member) = ?)",
                    each.role(),
                    each.member())) {
                grants.add(Finding.warning(
                        "%s is a member of %s in the source, but not in the target."
                                .formatted(each.member(), each.role()),
                        lead(mayGrant(each.role()), "target") + "GRANT " + Sql.quote(each.role()) + " TO "
                                + Sql.quote(each.member()) + ";"));
            }
        }
        return Stream.concat(creations.stream(), grants.stream()).toList();
    }

    /** An extension's objects belong to a superuser, even if another role has created the extension. */
    public List<Finding> toCarryExtensionData(Predicate<TableName> included) throws SQLException {
        if (superuser) {
            return List.of();
        }
        List<Finding> findings = new ArrayList<>();
        for (ExtensionData data : Sql.list(
                source,
                EXTENSION_DATA,
                row -> new ExtensionData(
                        row.getString(1),
                        row.getString(2),
                        new TableName(row.getString(3), row.getString(4)),
                        row.getBoolean(5),
                        row.getString(6)))) {
            TableName name = data.name();
            if ((data.sequence() || included.test(name))
                    && Sql.text(source, data.query().replace("?", "??")).equals("true")
                    && !Sql.exists(target, MAY_WRITE, name.schema(), name.name())) {
                findings.add(Finding.problem(
                        "The extension %s keeps data of yours in %s, which the target's role may not write."
                                .formatted(data.extension(), name),
                        toInstall(data.extension(), data.schema())
                                + " GRANT USAGE ON SCHEMA %s TO %s; GRANT %s ON %s TO %2$s;"
                                        .formatted(
                                                Sql.quote(name.schema()),
                                                me,
                                                data.sequence() ? "SELECT, UPDATE" : "SELECT, INSERT, DELETE",
                                                Sql.quote(name))
                                + (data.sequence() ? "" : "\nor leave it out:  --set tables.exclude=" + name)));
            }
        }
        return findings;
    }

    /** The grants among these objects that are on an extension's tables and functions, which only their owner can repeat. */
    public List<Finding> toGrantOnExtensions(List<SchemaObject> objects) throws SQLException {
        if (superuser) {
            return List.of();
        }
        List<String> ids = objects.stream()
                .map(SchemaObject::id)
                .filter(id -> id.startsWith("grants on "))
                .toList();
        Set<String> present = Set.copyOf(Sql.list(target, EXTENSION_GRANTS, row -> row.getString("statement")));
        List<Finding> findings = new ArrayList<>();
        for (List<String> grant : Sql.list(
                source,
                EXTENSION_GRANTS,
                row -> List.of(row.getString(1), row.getString(2), row.getString(3), row.getString(4)))) {
            String statement = grant.get(3);
            if (!present.contains(statement)
                    && ids.stream().anyMatch(id -> (id + "(").contains(" " + grant.get(2) + "("))) {
                findings.add(Finding.problem(
                        "The target's role may not repeat a grant on " + grant.get(2)
                                + ", which belongs to the extension " + grant.get(0) + ".",
                        toInstall(grant.get(0), grant.get(1)) + " " + statement));
            }
        }
        return findings;
    }

    /** The fix for an extension that only a superuser may create. Both names are quoted. */
    public String toInstall(String extension, String schema) throws SQLException {
        boolean hasSchema = Sql.exists(target, "SELECT 1 WHERE to_regnamespace(?) IS NOT NULL", schema);
        return lead(false, "target")
                + (hasSchema ? "" : "CREATE SCHEMA IF NOT EXISTS " + schema + " AUTHORIZATION " + me + "; ")
                + "CREATE EXTENSION IF NOT EXISTS " + extension + " SCHEMA " + schema + " CASCADE;";
    }

    /** The fix for a missing role. */
    String toCreate(String role, boolean login) {
        return lead(createsRoles, "target") + "CREATE ROLE " + Sql.quote(role) + (login ? " LOGIN;" : ";");
    }

    private boolean mayGrant(String role) throws SQLException {
        return hasRole("rolname = ? AND pg_has_role(oid, 'MEMBER WITH ADMIN OPTION')", role)
                || (createsRoles && !(hasGrantOptions && hasRole("rolname = ?", role)));
    }

    private boolean hasRole(String condition, Object... values) throws SQLException {
        return Sql.exists(target, "SELECT 1 FROM pg_roles r WHERE " + condition, values);
    }

    private static String lead(boolean byTheUser, String server) {
        return (byTheUser ? "Run" : "Have the provider run") + " on the " + server + ":  ";
    }
}
