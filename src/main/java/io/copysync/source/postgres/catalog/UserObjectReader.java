package io.copysync.source.postgres.catalog;

import static java.util.Objects.requireNonNullElse;

import io.copysync.event.Column;
import io.copysync.event.UserType;
import io.copysync.postgres.FunctionTraits;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TextSearchSql;
import io.copysync.postgres.TypeSql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the definitions of types, functions, collations and text search objects, with one query for each kind. */
final class UserObjectReader {
    /** Takes the alias of a catalog's row. */
    private static final String EXTENSION = """
            (SELECT x.extname FROM pg_depend d JOIN pg_extension x ON x.oid = d.refobjid
              WHERE d.classid = %1$s.tableoid AND d.objid = %1$s.oid AND d.deptype = 'e')""";

    /**
     * A table's row type gets a stand-in, since the target's table may be missing, or have another name or other columns.
     * A domain's check is left out if it calls one of the user's functions, or if older values may violate it.
     */
    private static final String TYPES =
            """
            SELECT t.oid, n.nspname, format('%%I.%%I', n.nspname, t.typname) AS name, t.typtype, t.typnotnull,
              CASE WHEN e.oid = t.oid THEN %s END AS extension,
              (SELECT format('%%I.%%I', n.nspname, CASE WHEN octet_length(e.typname) <= 55 THEN e.typname::text
                  ELSE left(e.typname, 10) || '_' || left(md5(e.typname), 8) END || '_rowtype')
                  || CASE WHEN e.oid = t.oid THEN '' ELSE '[]' END
                FROM pg_class c WHERE c.oid = e.typrelid AND c.relkind <> 'c' AND %s IS NULL) AS stand_in,
              coalesce(r.rngsubtype, t.typbasetype) AS base_oid,
              CASE WHEN r.rngsubtype IS NULL THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(r.rngsubtype, NULL) END AS base,
              %s AS range_collation, labels.*, attributes.*,
              EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT (xmin = t.xmin AND cmin = t.cmin)) AS reshaped,
              ARRAY(SELECT pg_get_constraintdef(k.oid) FROM pg_constraint k WHERE contypid = t.oid AND contype = 'c' AND convalidated
                AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = k.tableoid AND objid = k.oid AND refclassid = 'pg_proc'::regclass)
                ORDER BY conname) AS checks,
              ARRAY(SELECT oid || '=' || enumlabel FROM pg_enum WHERE enumtypid = t.oid
                UNION ALL SELECT oid || '@' || xmin FROM pg_enum WHERE enumtypid = t.oid
                UNION ALL SELECT t.oid || '=' || string_agg(attnum || ':' || atttypid, ',' ORDER BY attnum) FROM pg_attribute
                  WHERE attrelid = t.typrelid AND attnum > 0 HAVING count(*) > 0
                UNION ALL SELECT t.oid || '.' || attnum || '@' || xmin FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
                UNION ALL SELECT t.oid || '@' || t.xmin WHERE t.typtype = 'd'
                UNION ALL SELECT t.oid || '+' || oid FROM pg_constraint WHERE contypid = t.oid ORDER BY 1) AS stamps,
              ARRAY(SELECT 'pg_type:' || refobjid FROM pg_depend WHERE classid = t.tableoid AND objid = t.oid AND refclassid = classid
                UNION SELECT 'pg_collation:' || r.rngcollation WHERE r.rngcollation <> 0
                UNION SELECT 'pg_type:' || atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 ORDER BY 1) AS needs
            FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
            JOIN pg_type e ON e.oid = CASE WHEN t.typtype = 'b' AND t.typcategory = 'A' AND t.typelem <> 0 THEN t.typelem ELSE t.oid END
            LEFT JOIN pg_range r ON r.rngtypid = t.oid,
            LATERAL (SELECT array_agg(oid::text ORDER BY enumsortorder) AS label_oids,
                array_agg(enumlabel::text ORDER BY enumsortorder) AS label_texts,
                array_agg(enumlabel::text) FILTER (WHERE xmin = t.xmin AND cmin = t.cmin) AS original_labels
              FROM pg_enum WHERE enumtypid = t.oid) AS labels,
            LATERAL (SELECT array_agg(attname::text ORDER BY attnum) AS attribute_names,
                array_agg(atttypid::text ORDER BY attnum) AS attribute_oids,
                array_agg(format_type(atttypid, atttypmod) ORDER BY attnum) AS attribute_types
              FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped) AS attributes
            WHERE t.oid = ANY (?::oid[])""".formatted(EXTENSION.formatted("t"), EXTENSION.formatted("e"), TypeSql.RANGE_COLLATION);

    /**
     * PostgreSQL does not record which functions and text search objects a body in quotes uses, so those are found by their
     * names. Such a body also needs a search path, since copysync's sessions have none. A function that has been dropped since
     * the snapshot prints as NULL.
     */
    private static final String FUNCTIONS = """
            SELECT p.oid, n.nspname, p.oid::regprocedure::text AS name, %s AS extension,
              coalesce(%s, '') AS body, coalesce(CASE WHEN portable THEN pg_get_functiondef(p.oid) END, '') AS statement,
              portable AND p.prosrc <> '' AND NOT EXISTS (SELECT 1 FROM unnest(p.proconfig) s WHERE s LIKE 'search_path=%%') AS lacks_path,
              ARRAY(SELECT refclassid::regclass || ':' || refobjid FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid
                UNION SELECT 'pg_proc:' || q.oid FROM pg_proc q WHERE portable AND q.oid >= 16384 AND q.oid <> p.oid
                  AND CASE WHEN strpos(lower(p.prosrc), lower(q.proname)) > 0
                    THEN p.prosrc ~* ('\\m' || regexp_replace(q.proname, '\\W', '.', 'g') || '"?\\s*\\(') END
                UNION SELECT catalog::regclass || ':' || id FROM (SELECT tableoid, oid, cfgname FROM pg_ts_config
                    UNION ALL SELECT tableoid, oid, dictname FROM pg_ts_dict) AS searching (catalog, id, name)
                  WHERE portable AND CASE WHEN p.prosrc ~* 'tsvector|tsquery|ts_lexize|unaccent'
                    THEN p.prosrc ~* ('\\m' || regexp_replace(name, '\\W', '.', 'g') || '\\M') END
                ORDER BY 1) AS needs
            FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang,
            LATERAL (SELECT l.lanname IN ('sql', 'plpgsql') AND p.prokind = 'f' AND p.provolatile = 'i' AND NOT p.prosecdef AS portable) AS f
            WHERE p.oid = ANY (?::oid[])""".formatted(EXTENSION.formatted("p"), TypeSql.FUNCTION_BODY);

    /** The column that holds an ICU locale has had three names. */
    private static final String COLLATIONS = """
            SELECT c.oid, n.nspname, format('%I.%I', n.nspname, c.collname) AS name,
              CASE c.collprovider WHEN 'c' THEN format('lc_collate = %L, lc_ctype = %L', c.collcollate, c.collctype)
                ELSE format('provider = %s, locale = %L', CASE c.collprovider WHEN 'i' THEN 'icu' ELSE 'builtin' END,
                  coalesce(j ->> 'colllocale', j ->> 'colliculocale', j ->> 'collcollate')) END
              || CASE WHEN c.collisdeterministic THEN '' ELSE ', deterministic = false' END
              || coalesce(', rules = ' || quote_literal(j ->> 'collicurules'), '') AS options
            FROM pg_collation c JOIN pg_namespace n ON n.oid = c.collnamespace, to_jsonb(c) AS j WHERE c.oid = ANY (?::oid[])""";

    /**
     * To the target, a configuration or a dictionary is a function. Takes the subquery, the catalog and the OID of its parser or
     * template, the SQL that defines it, and what it needs. Nothing creates a built-in one.
     */
    private static final String TEXT_SEARCH = """
            SELECT id AS oid, nspname, name, NULL AS extension, body, false AS lacks_path, %4$s AS needs,
              CASE WHEN id < 16384 THEN '' ELSE concat_ws(' ', installation, CASE WHEN member IS NOT true THEN %3$s END) END AS statement
            FROM %1$s AS described JOIN pg_namespace n ON n.oid = schema_id
            LEFT JOIN LATERAL (SELECT classid = catalog AS member,
                format('CREATE EXTENSION IF NOT EXISTS %%I SCHEMA %%s;', extname, extnamespace::regnamespace) AS installation
              FROM pg_depend JOIN pg_extension x ON x.oid = refobjid AND deptype = 'e'
              WHERE (classid, objid) IN ((catalog, id), %2$s) ORDER BY 1 DESC LIMIT 1) AS brought ON true
            WHERE id = ANY (?::oid[])""";

    private static final String CONFIGURATIONS = TEXT_SEARCH.formatted(
            TextSearchSql.CONFIGURATIONS,
            "('pg_ts_parser'::regclass::oid, (SELECT cfgparser FROM pg_ts_config WHERE oid = id))",
            """
            (SELECT format('CREATE %s (PARSER = %s.%I); %s', name, prsnamespace::regnamespace, prsname, body)
              FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = cfgparser WHERE c.oid = id)""",
            "ARRAY(SELECT DISTINCT 'pg_ts_dict:' || mapdict FROM pg_ts_config_map WHERE mapcfg = id ORDER BY 1)");

    private static final String DICTIONARIES = TEXT_SEARCH.formatted(
            TextSearchSql.DICTIONARIES,
            "('pg_ts_template'::regclass::oid, (SELECT dicttemplate FROM pg_ts_dict WHERE oid = id))",
            "format('CREATE %s (%s);', name, body)",
            "'{}'::text[]");

    private record Query(String catalog, String sql, Sql.RowReader<UserObject> reader) {}

    private static final List<Query> QUERIES = List.of(
            new Query(ObjectId.TYPES, TYPES, UserObjectReader::type),
            new Query("pg_proc", FUNCTIONS, row -> function("pg_proc", row)),
            new Query("pg_ts_config", CONFIGURATIONS, row -> function("pg_ts_config", row)),
            new Query("pg_ts_dict", DICTIONARIES, row -> function("pg_ts_dict", row)),
            new Query("pg_collation", COLLATIONS, UserObjectReader::collation));

    private UserObjectReader() {}

    /** Leaves out the objects of other catalogs, such as schemas. */
    static List<UserObject> read(Connection connection, List<ObjectId> ids) throws SQLException {
        List<UserObject> objects = new ArrayList<>();
        for (Query query : QUERIES) {
            List<Long> oids = ids.stream()
                    .filter(id -> id.catalog().equals(query.catalog))
                    .map(ObjectId::oid)
                    .toList();
            if (!oids.isEmpty()) {
                objects.addAll(Sql.list(connection, query.sql, query.reader, ObjectId.array(oids.stream())));
            }
        }
        return objects;
    }

    private static UserObject type(ResultSet row) throws SQLException {
        List<String> oids = Sql.texts(row, "label_oids");
        List<String> texts = Sql.texts(row, "label_texts");
        List<String> original = Sql.texts(row, "original_labels");
        return new UserObject(
                ObjectId.type(row.getLong("oid")),
                ObjectId.list(row, "needs"),
                typeDefinition(row),
                row.getString("stand_in"),
                Sql.texts(row, "stamps").stream().map(Stamp.TYPE::of).toList(),
                IntStream.range(0, oids.size())
                        .mapToObj(i -> new CatalogTable.Label(
                                Long.parseLong(oids.get(i)), texts.get(i), original.contains(texts.get(i))))
                        .toList(),
                row.getBoolean("reshaped"));
    }

    private static UserObject.Definition typeDefinition(ResultSet row) throws SQLException {
        String schema = row.getString("nspname");
        String name = row.getString("name");
        if (row.getString("extension") != null) {
            return fixed(new UserType.FromExtension(schema, name, row.getString("extension")));
        }
        long baseOid = row.getLong("base_oid");
        Column nullable = Column.of("value", row.getString("base"));
        Column base = row.getBoolean("typnotnull") ? nullable.notNull() : nullable;
        String collation = row.getString("range_collation");
        List<String> checks = Sql.texts(row, "checks");
        return switch (row.getString("typtype")) {
            case "e" -> fixed(new UserType.Enumeration(schema, name, Sql.texts(row, "label_texts")));
            case "c" -> composite(row, schema, requireNonNullElse(row.getString("stand_in"), name));
            case "d" -> standIns -> new UserType.Domain(schema, name, base.withStandIn(standIns.of(baseOid)), checks);
            case "r" ->
                standIns -> new UserType.Defined(
                        schema,
                        name,
                        "CREATE TYPE %s AS RANGE (subtype = %s%s)"
                                .formatted(
                                        name,
                                        base.withStandIn(standIns.of(baseOid)).createdType(),
                                        collation));
            default -> fixed(null);
        };
    }

    private static UserObject.Definition composite(ResultSet row, String schema, String name) throws SQLException {
        List<String> names = Sql.texts(row, "attribute_names");
        List<String> types = Sql.texts(row, "attribute_types");
        List<String> oids = Sql.texts(row, "attribute_oids");
        return standIns -> new UserType.Composite(
                schema,
                name,
                IntStream.range(0, names.size())
                        .mapToObj(i -> Column.of(names.get(i), types.get(i))
                                .withStandIn(standIns.of(Long.parseLong(oids.get(i)))))
                        .toList());
    }

    /** A function that could do more than compute a value gets no statement. The user must create it in the target. */
    private static UserObject function(String catalog, ResultSet row) throws SQLException {
        ObjectId id = new ObjectId(catalog, row.getLong("oid"));
        String schema = row.getString("nspname");
        String name = row.getString("name");
        if (row.getString("extension") != null) {
            return plain(id, new UserType.FromExtension(schema, name, row.getString("extension")));
        }
        StringBuilder statement = new StringBuilder(row.getString("statement").strip());
        String body = statement.isEmpty() && catalog.equals("pg_proc")
                ? FunctionTraits.digest(row.getString("body"))
                : row.getString("body");
        if (row.getBoolean("lacks_path")) {
            statement.append("\n SET search_path = ").append(Sql.quote(schema)).append(", public");
        }
        return new UserObject(
                id,
                ObjectId.list(row, "needs"),
                fixed(new UserType.Function(schema, name, body, statement.toString())),
                null,
                List.of(
                        Stamp.FUNCTION.of(id.oid() + "=" + body.hashCode()),
                        Stamp.FUNCTION.of(id.oid() + "~"
                                + FunctionTraits.of(statement.toString()).hashCode())),
                List.of(),
                false);
    }

    private static UserObject collation(ResultSet row) throws SQLException {
        String name = row.getString("name");
        return plain(
                new ObjectId("pg_collation", row.getLong("oid")),
                new UserType.Defined(
                        row.getString("nspname"),
                        name,
                        "CREATE COLLATION " + name + " (" + row.getString("options") + ")"));
    }

    private static UserObject plain(ObjectId id, UserType definition) {
        return new UserObject(id, List.of(), fixed(definition), null, List.of(), List.of(), false);
    }

    private static UserObject.Definition fixed(@Nullable UserType definition) {
        return standIns -> definition;
    }
}
