package io.copysync.migrate.postgres;

import static java.util.stream.Collectors.toMap;

import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.migrate.schema.SourceSchema.Scope;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the synced tables' other indexes from the catalog, and puts them under the target's names. */
final class SourceIndexes {
    private static final String INDEXES = """
            SELECT n.nspname, t.relname, c.relname AS name, i.indisunique AND i.indimmediate AS is_unique,
              substr(pg_get_indexdef(c.oid), length(format('CREATE %sINDEX %I ON %s%s ', CASE WHEN i.indisunique THEN 'UNIQUE ' END,
                c.relname, CASE WHEN c.relkind = 'I' THEN 'ONLY ' END, t.oid::regclass)) + 1) AS definition,
              ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = t.oid AND attnum = ANY (i.indkey)) AS columns,
              i.indexprs IS NULL AND i.indpred IS NULL AS plain
            FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_class t ON t.oid = i.indrelid
            JOIN pg_namespace n ON n.oid = t.relnamespace
            WHERE i.indisvalid AND t.oid >= 16384 AND t.relpersistence = 'p' AND NOT t.relispartition ORDER BY c.oid""";

    /** Matches a string constant, or else a name that is not a function's, a type's or a schema's. */
    private static final Pattern TOKEN =
            Pattern.compile("'[^']*+'|(?<![\\w$:.])(?:\"((?:[^\"]|\"\")++)\"|([a-z_][\\w$]*+))(?![(.])");

    private record Index(
            TableName table, String name, boolean unique, String definition, List<String> columns, boolean plain) {}

    private SourceIndexes() {}

    static SourceSchema.Description describe(Connection connection, List<TablePlan> tables, Scope scope)
            throws SQLException {
        Map<TableName, TablePlan> plans =
                tables.stream().collect(toMap(plan -> plan.source().name(), plan -> plan));
        List<SchemaObject> objects = new ArrayList<>();
        List<Finding> leftOut = new ArrayList<>();
        Set<TableName> taken = new HashSet<>();
        for (Index index : Sql.list(connection, INDEXES, SourceIndexes::index)) {
            TablePlan plan = plans.get(index.table());
            if (plan == null || index.definition().isEmpty() || isKey(index, plan.source())) {
                continue;
            }
            Optional<String> definition = underTargetNames(index.definition(), plan);
            TableName table = plan.target().name();
            if (definition.isEmpty()) {
                leftOut.add(Finding.warning(
                        "The index " + index.name() + " of " + index.table()
                                + " is not created, since it has a column that is not synced.",
                        "Create one in the target if queries need it."));
            } else if (!taken.add(new TableName(table.schema(), index.name()))) {
                leftOut.add(Finding.warning(
                        "The index " + index.name() + " of " + index.table()
                                + " is not created, since another has its name in the target.",
                        "Create it there under another name."));
            } else {
                boolean unique = index.unique() && scope != Scope.PLAIN_INDEXES;
                objects.add(SchemaObject.index(table, index.name(), unique, definition.get()));
            }
        }
        return new SourceSchema.Description(objects, leftOut);
    }

    private static boolean isKey(Index index, Table table) {
        return index.unique() && index.plain() && Set.copyOf(index.columns()).equals(Set.copyOf(table.key()));
    }

    /** Empty if the index reads a column that the target lacks. */
    private static Optional<String> underTargetNames(String definition, TablePlan plan) {
        int columnsStart = definition.indexOf('(');
        StringBuilder renamed = new StringBuilder(definition.substring(0, columnsStart));
        Matcher token = TOKEN.matcher(definition.substring(columnsStart));
        while (token.find()) {
            String name =
                    token.group(1) == null ? token.group(2) : token.group(1).replace("\"\"", "\"");
            if (name != null && plan.source().columnNames().contains(name)) {
                Optional<Column> column = plan.targetColumn(name);
                if (column.isEmpty()) {
                    return Optional.empty();
                }
                token.appendReplacement(
                        renamed, Matcher.quoteReplacement(Sql.quote(column.get().name())));
            }
        }
        return Optional.of(token.appendTail(renamed).toString());
    }

    private static Index index(ResultSet row) throws SQLException {
        return new Index(
                new TableName(row.getString("nspname"), row.getString("relname")),
                row.getString("name"),
                row.getBoolean("is_unique"),
                Objects.toString(row.getString("definition"), ""),
                Sql.texts(row, "columns"),
                row.getBoolean("plain"));
    }
}
