package io.copysync.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import io.copysync.source.live.SourceTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Writes the SQL condition that selects a table's rows by a list of their keys. */
final class KeyCondition {
    /** The search path is pinned, and the operator of an extension's type is not on it. */
    private static final String EQUALITY = """
            SELECT a.attname, o.oprnamespace::regnamespace || '.' || o.oprname
            FROM pg_index i, generate_subscripts(i.indclass, 1) k, pg_attribute a, pg_opclass c, pg_amop m, pg_operator o
            WHERE i.indrelid = ?::oid AND (i.indisprimary OR i.indisreplident)
              AND a.attrelid = i.indrelid AND a.attnum = i.indkey[k] AND c.oid = i.indclass[k]
              AND m.amopfamily = c.opcfamily AND m.amopstrategy = 3
              AND m.amoplefttype = c.opcintype AND m.amoprighttype = c.opcintype AND o.oid = m.amopopr""";

    private KeyCondition() {}

    /**
     * A row matches only the key that is spelled like its own. Otherwise two lists with equal keys, such as 1.0 and 1.00,
     * would both find it.
     */
    static String of(Connection connection, SourceTable source, List<List<Object>> keys) throws SQLException {
        Map<String, String> equality =
                Sql.map(connection, EQUALITY, row -> Map.entry(row.getString(1), row.getString(2)), source.id());
        Table table = source.table();
        List<Column> columns =
                IntStream.of(table.keyIndexes()).mapToObj(table.columns()::get).toList();
        String values = keys.stream()
                .map(key -> IntStream.range(0, columns.size())
                        .mapToObj(i -> Sql.literal(key.get(i).toString()) + "::"
                                + columns.get(i).type())
                        .collect(joining(", ", "(", ")")))
                .collect(joining(", "));
        String matches = IntStream.range(0, columns.size())
                .mapToObj(i ->
                        "%1$s OPERATOR(%2$s) k.column%3$d AND pg_catalog.concat(%1$s) COLLATE \"C\" = pg_catalog.concat(k.column%3$d)"
                                .formatted(
                                        Sql.quote(table.name()) + "."
                                                + Sql.quote(columns.get(i).name()),
                                        equality.getOrDefault(columns.get(i).name(), "pg_catalog.="),
                                        i + 1))
                .collect(joining(" AND "));
        return "EXISTS (SELECT FROM (VALUES %s) AS k WHERE %s)".formatted(values, matches);
    }
}
