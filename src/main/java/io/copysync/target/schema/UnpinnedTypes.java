package io.copysync.target.schema;

import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Finds the column types whose text may depend on a setting, such as the time zone or the digits of a float. Where
 * {@link io.copysync.target.dialect.Dialect.Trait#UNPINNED_TEXT} holds, their values are compared in binary form.
 */
final class UnpinnedTypes {
    /** Takes each type apart. One that has a part without a binary form is left to its text. */
    private static final String QUERY = """
            WITH RECURSIVE part (whole, id) AS (
              SELECT DISTINCT atttypid, atttypid FROM pg_attribute
              WHERE attrelid = ANY (?::oid[]) AND attnum > 0 AND NOT attisdropped
              UNION ALL
              SELECT whole, unnest(
                  CASE WHEN t.typtype = 'd' THEN ARRAY[t.typbasetype] WHEN t.typcategory = 'A' THEN ARRAY[t.typelem] END
                  || ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)
                  || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped))
              FROM part JOIN pg_type t ON t.oid = id)
            SELECT whole FROM part JOIN pg_type t ON t.oid = id GROUP BY whole
            HAVING bool_and(t.typsend::oid <> 0) AND bool_or(t.typtype IN ('b', 'm') AND t.typcategory <> 'A' AND NOT (
              t.typnamespace = 11 AND t.typname IN ('bool', 'int2', 'int4', 'int8', 'oid', 'numeric', 'char', 'name',
                'text', 'varchar', 'bpchar', 'json', 'jsonb', 'xml', 'uuid', 'time', 'timetz', 'bit', 'varbit', 'inet',
                'cidr', 'macaddr', 'tsvector', 'tsquery')))""";

    private UnpinnedTypes() {}

    /**
     * Returns SQL for the function that gives the binary form of the attribute {@code a} with the base type {@code b}. It
     * is NULL where the text will do.
     *
     * @param relations the text of an array of the tables' OIDs
     */
    static String sender(Connection connection, String relations) throws SQLException {
        List<String> types = Sql.list(connection, QUERY, row -> Long.toString(row.getLong(1)), relations);
        return ("CASE WHEN a.atttypid = ANY ('{%s}'::oid[]) THEN (SELECT format('%%I.%%I', n.nspname, proname)"
                        + " FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE p.oid = b.typsend) END")
                .formatted(String.join(",", types));
    }
}
