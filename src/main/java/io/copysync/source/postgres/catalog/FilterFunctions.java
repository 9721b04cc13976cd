package io.copysync.source.postgres.catalog;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stamps each filtered table with the user's functions that its filter may call. When one is replaced, other rows pass, though
 * neither the filter nor a row has changed.
 *
 * @param namesInFilter gives the names that a table's filter holds, and none for a table without a filter
 */
public record FilterFunctions(Function<TableName, Set<String>> namesInFilter) {
    public static final FilterFunctions NONE = new FilterFunctions(table -> Set.of());

    /**
     * A filter need not spell out an operator or a cast that it uses, so those come without a name and count for all. The ones
     * that come with an extension or a range type are left out.
     */
    private static final String QUERY = """
            SELECT oid, proname::text FROM pg_proc WHERE oid >= 16384 AND proname = ANY (?::name[])
            UNION SELECT function, NULL FROM (SELECT tableoid, oid, oprcode::oid FROM pg_operator
                UNION ALL SELECT tableoid, oid, castfunc FROM pg_cast) AS implied (catalog, id, function)
              WHERE id >= 16384 AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = catalog AND objid = id AND deptype IN ('e', 'i'))""";

    private record Callable(long oid, @Nullable String name) {}

    /** A table has one stamp for all its functions, so that a new overload counts as a change too. */
    Map<TableName, String> stamps(Connection connection, List<TableName> tables) throws SQLException {
        Map<TableName, Set<String>> filtered = new HashMap<>();
        tables.forEach(table -> filtered.put(table, namesInFilter.apply(table)));
        filtered.values().removeIf(Set::isEmpty);
        if (filtered.isEmpty()) {
            return Map.of();
        }
        Object allNames =
                filtered.values().stream().flatMap(Set::stream).distinct().toArray(String[]::new);
        List<Callable> callable =
                Sql.list(connection, QUERY, row -> new Callable(row.getLong(1), row.getString(2)), allNames);
        Dependencies dependencies = Dependencies.read(connection, ids(callable.stream()));
        Map<TableName, String> stamps = new HashMap<>();
        filtered.forEach((table, names) -> {
            List<ObjectId> called =
                    ids(callable.stream().filter(each -> each.name == null || names.contains(each.name)));
            List<String> definitions = dependencies.closure(called).stream()
                    .filter(object -> !object.id().catalog().equals(ObjectId.TYPES))
                    .flatMap(object -> object.stamps().stream())
                    .sorted()
                    .toList();
            stamps.put(table, Stamp.FILTER.of(definitions.hashCode()));
        });
        return stamps;
    }

    private static List<ObjectId> ids(Stream<Callable> functions) {
        return functions.map(each -> new ObjectId("pg_proc", each.oid)).toList();
    }
}
