package io.copysync.source.live;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A source table, included or not, and where its data comes from.
 *
 * @param id as in {@link SourceTable#id}, or empty if the source tells none
 * @param expressions those of its generated columns, by column
 * @param renamed new column name by old, since the target last followed the table. So a survey that leaves a table pending is
 *     followed by one that reports the same rename, or a further one, under the first name
 * @param partitions the ids of its partitions, at any depth
 * @param ancestors the ids of the other tables under which its rows can be read
 * @param formerNames those that it has had since the last survey, from a source whose ids do not tell
 */
public record Outline(
        String id,
        TableName name,
        List<String> columns,
        Map<String, String> expressions,
        Map<String, String> renamed,
        Set<String> partitions,
        Set<String> ancestors,
        Set<TableName> formerNames) {
    /** A table with no known relatives. */
    public static Outline of(Table table) {
        Map<String, String> expressions = new HashMap<>();
        for (Column column : table.columns()) {
            if (column.generation() != null) {
                expressions.put(column.name(), column.generation());
            }
        }
        return new Outline("", table.name(), table.columnNames(), expressions, Map.of(), Set.of(), Set.of(), Set.of());
    }

    /** A table of which only the names are known. */
    public static Outline of(TableName name, List<String> columns) {
        return new Outline("", name, columns, Map.of(), Map.of(), Set.of(), Set.of(), Set.of());
    }
}
