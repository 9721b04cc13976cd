package io.copysync.target.schema;

import io.copysync.event.Column;
import io.copysync.event.UserType;
import io.copysync.postgres.DdlTrial;
import io.copysync.postgres.FunctionTraits;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TextSearchSql;
import io.copysync.postgres.TypeSql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the target has under the name of a {@link UserType}. */
sealed interface TargetType {
    /** Each row has a kind, a text, and two arrays whose meaning depends on the kind. */
    String QUERY = """
            SELECT name, t.typnotnull,
              coalesce((SELECT 'rows'::text FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c'), t.typtype::text) AS kind,
              CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE (SELECT format_type(rngsubtype, NULL) || %s FROM pg_range r
                WHERE rngtypid = t.oid AND NOT EXISTS (SELECT 1 FROM pg_class WHERE reltype = rngsubtype AND relkind <> 'c')) END AS text,
              ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
                || ARRAY(SELECT attname::text FROM pg_attribute
                  WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
                || ARRAY(SELECT conname::text FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY oid) AS names,
              ARRAY(SELECT format_type(atttypid, atttypmod) FROM pg_attribute
                  WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
                || ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY oid) AS parts
            FROM (SELECT t.oid AS id, quote_ident(n.nspname) || '.' || quote_ident(t.typname) AS name
              FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace) AS named JOIN pg_type t ON t.oid = id
            WHERE name = ANY (?::text[])
            UNION ALL
            SELECT p.oid::regprocedure::text, false, 'function', %s, ARRAY[pg_get_functiondef(p.oid)], NULL FROM pg_proc p
            WHERE p.oid >= 16384 AND p.oid::regprocedure::text = ANY (?::text[])
            UNION ALL
            SELECT quote_ident(n.nspname) || '.' || quote_ident(c.collname), false, 'collation', NULL, NULL, NULL
            FROM pg_collation c JOIN pg_namespace n ON n.oid = c.collnamespace
            WHERE c.oid >= 16384 AND quote_ident(n.nspname) || '.' || quote_ident(c.collname) = ANY (?::text[])""".formatted(TypeSql.RANGE_COLLATION, TypeSql.FUNCTION_BODY);

    String TEXT_SEARCH =
            "SELECT name, body FROM (SELECT * FROM %s AS c UNION ALL SELECT * FROM %s AS d) AS described WHERE name = ANY (?::text[])"
                    .formatted(TextSearchSql.CONFIGURATIONS, TextSearchSql.DICTIONARIES);

    record Enumeration(List<String> labels) implements TargetType {}

    record Composite(List<Column> attributes) implements TargetType {}

    /** A domain, with the definition of each check by its name. */
    record Domain(String base, boolean notNull, Map<String, String> checks) implements TargetType {}

    /** A range, unless it is one of a table's rows. Its subtype is followed by its collation. */
    record Range(String subtype) implements TargetType {}

    /** The row type of a table or a view. */
    record Rows() implements TargetType {}

    /** See {@link FunctionTraits}. */
    record Function(String body, String traits) implements TargetType {
        /** Of a function that copysync does not create, the source tells only a digest of its body. */
        boolean computesLike(UserType.Function source) {
            return source.statement().isEmpty()
                    ? source.body().equals(body) || source.body().equals(FunctionTraits.digest(body))
                    : source.body().strip().equals(body.strip())
                            && FunctionTraits.of(source.statement()).equals(traits);
        }

        /** Tries whether the source's definition would leave it as it is, and undoes that. */
        boolean isMadeOf(UserType.Function source, Connection connection) throws SQLException {
            return !FunctionTraits.of(source.statement()).isEmpty()
                    && DdlTrial.run(
                                    connection,
                                    source.statement(),
                                    () -> equals(
                                            read(connection, List.of(source)).get(source.name())))
                            .orElse(false);
        }
    }

    record Other() implements TargetType {}

    /** Reads those of the objects that the target has, by name. The search path must be pinned. */
    static Map<String, TargetType> read(Connection connection, List<UserType> wanted) throws SQLException {
        Map<String, TargetType> found = new HashMap<>();
        String[] names = wanted.stream().map(UserType::name).toArray(String[]::new);
        if (!wanted.isEmpty()) {
            Sql.list(connection, QUERY, row -> Map.entry(row.getString("name"), of(row)), names, names, names)
                    .forEach(each -> found.putIfAbsent(each.getKey(), each.getValue()));
        }
        if (wanted.stream().anyMatch(type -> type.name().startsWith(TextSearchSql.PREFIX))) {
            found.putAll(Sql.map(
                    connection,
                    TEXT_SEARCH,
                    row -> Map.entry(row.getString(1), new Function(row.getString(2), "")),
                    (Object) names));
        }
        return found;
    }

    private static TargetType of(ResultSet row) throws SQLException {
        List<String> names = Sql.texts(row, "names");
        List<String> parts = Sql.texts(row, "parts");
        Map<String, String> named = new LinkedHashMap<>();
        for (int i = 0; i < parts.size(); i++) {
            named.put(names.get(i), parts.get(i));
        }
        return switch (row.getString("kind")) {
            case "e" -> new Enumeration(names);
            case "c" ->
                new Composite(named.entrySet().stream()
                        .map(each -> Column.of(each.getKey(), each.getValue()))
                        .toList());
            case "d" -> new Domain(row.getString("text"), row.getBoolean("typnotnull"), named);
            case "r" -> row.getString("text") == null ? new Other() : new Range(row.getString("text"));
            case "rows" -> new Rows();
            case "function" -> new Function(row.getString("text"), FunctionTraits.of(names.get(0)));
            default -> new Other();
        };
    }
}
