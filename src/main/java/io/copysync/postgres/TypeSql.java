package io.copysync.postgres;

/** Fragments of catalog queries that source and target share, so that both describe a column in the same terms. */
public final class TypeSql {
    /** A WITH clause that gives each domain its innermost base type and modifier. */
    public static final String DOMAINS = """
            WITH RECURSIVE chain (domain, base, typmod) AS (
              SELECT oid, typbasetype, typtypmod FROM pg_type WHERE typtype = 'd'
              UNION ALL
              SELECT c.domain, t.typbasetype, t.typtypmod FROM chain c JOIN pg_type t ON t.oid = c.base AND t.typtype = 'd'),
            domains AS (SELECT c.* FROM chain c JOIN pg_type t ON t.oid = c.base AND t.typtype <> 'd')
            """;

    /** Joins the attribute {@code a} to its domain {@code d}, if any, and to its base type {@code b}. */
    public static final String BASE_JOIN =
            " LEFT JOIN domains d ON d.domain = a.atttypid JOIN pg_type b ON b.oid = coalesce(d.base, a.atttypid) ";

    /** The {@link BinaryValue#type} of {@code b}; empty for a type whose binary form depends on the server. */
    public static final String BINARY_TYPE = """
            CASE WHEN b.typtype = 'e' THEN 'text'
              WHEN b.typnamespace <> 11 THEN ''
              WHEN b.typname IN ('varchar', 'bpchar', 'json') THEN 'text'
              WHEN ltrim(b.typname, '_') IN ('bool', 'bytea', 'int2', 'int4', 'int8', 'oid', 'float4', 'float8', 'numeric',
                'money', 'text', 'varchar', 'bpchar', 'json', 'jsonb', 'uuid', 'date', 'time', 'timetz', 'timestamp',
                'timestamptz', 'interval', 'bit', 'varbit', 'inet', 'cidr', 'macaddr', 'point', 'tsvector', 'int4range',
                'int8range', 'numrange', 'daterange', 'tsrange', 'tstzrange') THEN b.typname::text
              ELSE '' END""";

    /** The expression of {@code a} if it is generated. From PostgreSQL 12. */
    public static final String GENERATION = "(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef"
            + " WHERE a.attgenerated <> '' AND adrelid = a.attrelid AND adnum = a.attnum)";

    /** The qualified name of the collation of {@code a}, or NULL if it has none or the database's default. */
    public static final String COLLATION = """
            (SELECT quote_ident(cn.nspname) || '.' || quote_ident(co.collname)
              FROM pg_collation co JOIN pg_namespace cn ON cn.oid = co.collnamespace
              WHERE co.oid = a.attcollation AND co.collname <> 'default')""";

    /** The collation that stands for the database's locale. */
    public static final String DEFAULT_COLLATION = "pg_catalog.\"default\"";

    /** What follows the subtype among the options of the range {@code r}. A collation decides which ranges a multirange joins. */
    public static final String RANGE_COLLATION = """
            coalesce((SELECT ', collation = ' || quote_ident(cn.nspname) || '.' || quote_ident(co.collname)
              FROM pg_collation co JOIN pg_namespace cn ON cn.oid = co.collnamespace
              WHERE co.oid = r.rngcollation AND co.collname <> 'default'), '')""";

    /** What must be equal for two functions {@code p} of one name to compute the same. */
    public static final String FUNCTION_BODY =
            "CASE WHEN p.prosrc = '' THEN pg_get_functiondef(p.oid) ELSE p.prosrc END";

    private TypeSql() {}

    /**
     * For a {@code numeric}, an expression for its text without trailing zeros. A value of another type stays as it is.
     * PostgreSQL has {@code trim_scale} only from version 13 on.
     */
    public static String withoutTrailingZeros(String value, String type) {
        return PgType.parse(type).is("numeric")
                ? "CASE WHEN strpos(%1$s::text, '.') > 0 THEN rtrim(rtrim(%1$s::text, '0'), '.') ELSE %1$s::text END"
                        .formatted(value)
                : value;
    }
}
