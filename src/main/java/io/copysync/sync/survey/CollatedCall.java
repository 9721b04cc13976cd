package io.copysync.sync.survey;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.sync.survey.ServerCollation.Aspect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A call in a generated column's expression that can see a collation.
 *
 * @param function the name of a built-in function, also one behind an operator. Empty for any other call
 */
record CollatedCall(String function, String collation) {
    /**
     * Text search sees the default collation, whose OID is 100. So does a user's function in SQL or the like that gets no
     * other one.
     */
    private static final String QUERY = """
            SELECT CASE WHEN p.oid < 16384 THEN proname::text ELSE '' END, format('%I.%I', nspname, collname)
            FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            CROSS JOIN regexp_matches(adbin::text, '([{][^{}]*):inputcollids? ([^:]*)', 'g') WITH ORDINALITY AS node (part, place)
            CROSS JOIN regexp_matches(part[2], '[0-9]+', 'g') AS given (id)
            LEFT JOIN pg_proc p ON p.oid = substring(part[1] FROM ':o?p?funcid ([0-9]+)')::oid
            JOIN pg_collation c ON c.oid = CASE
              WHEN p.oid < 16384 AND proname ~ 'to_tsvector|tsquery|jsonb_path' THEN 100
              WHEN p.oid >= 16384 AND id[1] = '0' AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal')) THEN 100
              ELSE id[1]::oid END
            JOIN pg_namespace n ON n.oid = collnamespace
            WHERE attrelid = to_regclass(?) AND attname = ?::name ORDER BY place""";

    /** Built-in functions, and those behind operators, that take text and ignore a deterministic collation. */
    private static final Pattern NEUTRAL = Pattern.compile("""
            (text|bpchar)(|cat|eq|ne|len|n?like)|textanycat|anytextcat|varchar|(char_|character_|octet_|bit_|array_)?length\
            |substr|[blr]trim|left|right|[lr]pad|replace|translate|overlay|repeat|reverse|split_part|strpos|position|starts_with\
            |ascii|md5|decode|normalize|cardinality|string_to_array|array_(cat|append|prepend|remove)|timezone|date_(part|trunc)\
            |extract|setweight|jsonb?_(object_field|extract_path|exists|delete|set).*""");

    private static final Pattern BY_LETTERS = Pattern.compile(
            "lower|upper|initcap|casefold|substring|regexp_.*|(text|bpchar)(icn?like|(ic)?regex(eq|ne))");

    /** A generated column's calls, in the order of its expression. */
    static List<CollatedCall> of(Connection server, TableName table, String column) throws SQLException {
        return Sql.list(
                server, QUERY, row -> new CollatedCall(row.getString(1), row.getString(2)), Sql.quote(table), column);
    }

    /** What the result depends on. A call that is not known depends on everything. */
    Set<Aspect> aspects() {
        if (NEUTRAL.matcher(function).matches()) {
            return Set.of();
        }
        if (BY_LETTERS.matcher(function).matches()) {
            return EnumSet.of(Aspect.CASE, Aspect.CLASSES);
        }
        return function.matches(".*(tsvector|tsquery)") ? EnumSet.of(Aspect.WORDS) : EnumSet.allOf(Aspect.class);
    }
}
