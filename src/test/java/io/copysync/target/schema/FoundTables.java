package io.copysync.target.schema;

import io.copysync.event.Column;
import io.copysync.event.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes up the catalog's view of a table, as copysync would have created it. */
final class FoundTables {
    private FoundTables() {}

    static TargetTable of(Table table) {
        Map<String, TargetTable.Attribute> attributes = new LinkedHashMap<>();
        for (Column column : table.columns()) {
            attributes.put(
                    column.name(),
                    new TargetTable.Attribute(
                            column.name(),
                            attributes.size() + 1,
                            new TargetTable.Type(column.type(), column.type(), "", column.collation(), null, false),
                            !column.nullable(),
                            TargetTable.Filling.NONE,
                            column.generation()));
        }
        return new TargetTable(
                table.name(),
                1,
                new TargetTable.Storage(false, List.of(), List.of(), List.of()),
                attributes,
                table.key().isEmpty()
                        ? List.of()
                        : List.of(new TargetTable.Index("t_pkey", true, table.key(), List.of())),
                new TargetTable.Hooks(Set.of(), false, false),
                true);
    }
}
