package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Inheritance;
import io.copysync.postgres.Sql;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The views and materialized views that read some columns of a table, directly or through each other, with the SQL that
 * drops and restores them. The queries also run on PostgreSQL 9.4, and need the pinned search path.
 */
public final class DependentViews {
    /** Each view comes after those that it reads. Views can be made to read each other, hence the limit. */
    private static final String VIEWS = Inheritance.TREE + """
            , reads AS (
              SELECT ev_class AS reader, refobjid, refobjsubid FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
              WHERE ev_type = '1' AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class),
            dependent (id, depth) AS (
              SELECT reader, 1 FROM tree JOIN pg_attribute ON attrelid = id JOIN reads ON refobjid = id AND refobjsubid = attnum
              WHERE attname = ANY (?::name[])
              UNION SELECT reader, depth + 1 FROM dependent JOIN reads ON refobjid = id WHERE depth < 100)
            SELECT id, id::regclass::text AS name, relkind = 'm',
              EXISTS (SELECT 1 FROM pg_seclabel WHERE classoid = 'pg_class'::regclass AND objoid = id) OR EXISTS (
                SELECT 1 FROM pg_depend d WHERE refclassid = 'pg_class'::regclass AND refobjid = id AND deptype = 'a'
                  AND classid NOT IN ('pg_rewrite'::regclass, 'pg_trigger'::regclass, 'pg_attrdef'::regclass)
                  AND NOT (classid = 'pg_class'::regclass AND objid IN (SELECT indexrelid FROM pg_index WHERE indrelid = id)))
            FROM dependent JOIN pg_class c ON c.oid = id GROUP BY id, relkind ORDER BY max(depth), id""";

    /**
     * The statements that restore views, by step and then in the views' order. A new view gets its creator's default
     * privileges, which are revoked before its own are granted.
     */
    private static final String CREATIONS = """
            WITH v AS (
              SELECT place, c.oid AS id, c.oid::regclass AS name, c.*, CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind
              FROM unnest(?::oid[]) WITH ORDINALITY AS wanted (id, place) JOIN pg_class c ON c.oid = wanted.id),
            col AS (SELECT place, name, relkind, a.* FROM v JOIN pg_attribute a ON attrelid = id AND attnum > 0),
            part AS (
              SELECT place, 'pg_class'::regclass AS class, id, NULL::text AS definition FROM v
              UNION ALL SELECT place, 'pg_class'::regclass, indexrelid, pg_get_indexdef(indexrelid) FROM v JOIN pg_index ON indrelid = id
              UNION ALL SELECT place, t.tableoid, t.oid, pg_get_triggerdef(t.oid) FROM v JOIN pg_trigger t ON tgrelid = id
              UNION ALL SELECT place, r.tableoid, r.oid, rtrim(pg_get_ruledef(r.oid), ';') FROM v JOIN pg_rewrite r ON ev_class = id AND ev_type <> '1'),
            roles AS (SELECT oid AS id, quote_ident(rolname) AS role FROM pg_roles UNION ALL SELECT 0, 'PUBLIC'),
            by_default AS (SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl WHERE defaclobjtype = 'r'),
            granted AS (
              SELECT place, name, '' AS columns, coalesce(relacl, acldefault('r', relowner)) AS acl FROM v
              UNION ALL SELECT place, name, format(' (%I)', attname), attacl FROM col WHERE attacl <> '{}')
            SELECT 1 AS step, place, format('CREATE %s %s (%s)%s%s%s AS %s%s', kind, name,
                (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM col WHERE attrelid = id),
                (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = relam),
                (SELECT ' WITH (' || string_agg(format('%s = %L', option_name, option_value), ', ') || ')' FROM (
                  SELECT * FROM pg_options_to_table(reloptions) UNION ALL
                  SELECT 'toast.' || option_name, option_value FROM pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid = v.reltoastrelid) AS o),
                (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace),
                rtrim(pg_get_viewdef(id), ';'), CASE relkind WHEN 'm' THEN ' WITH NO DATA' END) FROM v
            UNION ALL SELECT 2, place, format('ALTER %s %s OWNER TO %s', kind, name, role) FROM v JOIN roles ON roles.id = relowner
            UNION ALL SELECT 3, place, format('REVOKE ALL ON %s FROM %s', name,
                (SELECT string_agg(role, ', ') FROM roles WHERE roles.id = relowner OR roles.id IN (SELECT grantee FROM by_default))) FROM v
            UNION ALL SELECT 4, place, format('GRANT %s ON %s TO %s%s', string_agg(privilege_type || columns, ', '), name, role,
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
              FROM (SELECT DISTINCT place, name, columns, grantee, privilege_type, is_grantable FROM granted, aclexplode(nullif(acl, '{}'))) AS g
              JOIN roles ON id = grantee GROUP BY place, name, role, is_grantable
            UNION ALL SELECT 5, place, format('ALTER VIEW %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, adrelid))
              FROM col JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            UNION ALL SELECT 5, place, format('ALTER MATERIALIZED VIEW %s ALTER %I SET STATISTICS %s', name, attname, attstattarget)
              FROM col WHERE relkind = 'm' AND attstattarget >= 0
            UNION ALL SELECT CASE class WHEN 'pg_class'::regclass THEN 6 ELSE 5 END, place, definition FROM part WHERE definition IS NOT NULL
            UNION ALL SELECT 7, place, format('COMMENT ON %s %s IS %L', CASE objsubid WHEN 0 THEN upper(o.type) ELSE 'COLUMN' END, o.identity, description)
              FROM part JOIN pg_description ON classoid = class AND objoid = id, pg_identify_object(classoid, objoid, objsubid) AS o
            UNION ALL SELECT 8, place, 'REFRESH MATERIALIZED VIEW ' || name::text FROM v WHERE relkind = 'm' AND relispopulated
            ORDER BY 1, 2, 3""";

    /** The steps of {@link #CREATIONS} that build an index, and that fill a materialized view. */
    private static final List<Integer> EVALUATED_STEPS = List.of(6, 8);

    private static final Pattern QUOTED_OR_SPACE = Pattern.compile("((?<!\\w)E)?((?:'[^']*')+)|\"[^\"]*\"|(\\s+)");

    /** One statement, which is {@code evaluated} if the server runs a user's expressions for it. */
    public record Statement(String sql, boolean evaluated) {}

    /** A view has unknown parts if dropping it would silently take something along that is not restored. */
    private record View(long oid, String name, boolean materialized, boolean hasUnknownParts) {}

    private final List<View> views;
    private final List<Statement> creations;

    private DependentViews(List<View> views, List<Statement> creations) {
        this.views = views;
        this.creations = creations;
    }

    public static DependentViews read(Connection connection, TargetTable table, List<String> columns)
            throws SQLException {
        List<View> views = columns.isEmpty()
                ? List.of()
                : Sql.list(
                        connection,
                        VIEWS,
                        row -> new View(row.getLong(1), row.getString(2), row.getBoolean(3), row.getBoolean(4)),
                        table.oid(),
                        columns.toArray(String[]::new));
        List<Statement> creations = views.isEmpty()
                ? List.of()
                : Sql.list(
                        connection,
                        CREATIONS,
                        row -> new Statement(row.getString(3), EVALUATED_STEPS.contains(row.getInt(1))),
                        views.stream().map(view -> Long.toString(view.oid)).collect(joining(",", "{", "}")));
        return new DependentViews(views, creations);
    }

    public List<String> names() {
        return views.stream().map(View::name).toList();
    }

    /** The outermost come first. None cascades, so the server refuses if anything else needs a view. */
    public List<String> drops() {
        List<String> drops = new ArrayList<>();
        views.forEach(view -> drops.add((view.materialized ? "DROP MATERIALIZED VIEW " : "DROP VIEW ") + view.name));
        Collections.reverse(drops);
        return drops;
    }

    public List<Statement> creations() {
        return creations;
    }

    /** Tells why the statements must not run unseen, although the server might take them. */
    public Optional<String> obstacle(Dialect dialect) {
        if (!dialect.has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            return Optional.of("This engine cannot undo DDL, so a failure would lose them.");
        }
        for (View view : views) {
            if (view.hasUnknownParts) {
                return Optional.of(
                        view.name + " has a security label, extended statistics or a sequence, which would be lost.");
            }
            if (view.materialized && !dialect.distribution(List.of()).isEmpty()) {
                return Optional.of("The distribution of " + view.name + " would be lost.");
            }
        }
        return Optional.empty();
    }

    /** One line of SQL that runs some statements while the views are gone. */
    public String script(List<String> between) {
        String script = Stream.of(
                        drops(), between, creations.stream().map(Statement::sql).toList())
                .flatMap(List::stream)
                .collect(joining("; ", "BEGIN; ", "; COMMIT;"));
        return QUOTED_OR_SPACE.matcher(script).replaceAll(token -> {
            String literal = token.group(2);
            if (literal != null && literal.lines().count() > 1) {
                String escaped = token.group(1) == null ? literal.replace("\\", "\\\\") : literal;
                return Matcher.quoteReplacement(
                        "E" + escaped.replace("\n", "\\n").replace("\r", "\\r"));
            }
            return token.group(3) != null ? " " : "$0";
        });
    }
}
