package io.copysync.source.mysql.catalog;

import io.copysync.event.TableName;
import io.copysync.source.live.Outline;
import io.copysync.source.mysql.server.SourceServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lists all the source's tables with their columns. The server has no id for a table. */
public final class OutlineQuery {
    private static final String COLUMNS = """
        SELECT table_schema, table_name, column_name, generation_expression
        FROM information_schema.columns WHERE %s ORDER BY ordinal_position""";

    private OutlineQuery() {}

    public static List<Outline> read(SourceServer server, Renames renames) {
        Set<TableName> tables =
                MySqlCatalog.inScope(server, MySqlCatalog.TABLES).keySet();
        List<Outline> outlines = new ArrayList<>();
        MySqlCatalog.inScope(server, COLUMNS).forEach((name, rows) -> {
            Map<String, String> expressions = new HashMap<>();
            rows.stream()
                    .filter(row -> row[1] != null && !row[1].isEmpty())
                    .forEach(row -> expressions.put(row[0], row[1]));
            List<String> columns = rows.stream().map(row -> row[0]).toList();
            if (tables.contains(name)) {
                outlines.add(new Outline(
                        "",
                        name,
                        columns,
                        expressions,
                        renames.columnsOf(name),
                        Set.of(),
                        Set.of(),
                        renames.formerNames(name)));
            }
        });
        return outlines;
    }
}
