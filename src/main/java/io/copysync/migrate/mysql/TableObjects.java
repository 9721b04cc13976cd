package io.copysync.migrate.mysql;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.Names;
import io.copysync.source.mysql.sql.Token;
import io.copysync.source.mysql.sql.Tokens;
import java.util.LinkedHashMap;
import java.util.Map;

/** Translates one table's definition. Its foreign keys come last, since they need the other tables' indexes. */
final class TableObjects {
    private final Translation out;
    private final TablePlan plan;
    private final ColumnObjects columns;
    private final Indexes indexes;
    private final Constraints constraints;
    private final Map<String, Tokens> foreignKeys = new LinkedHashMap<>();

    TableObjects(Translation out, TablePlan plan, LetterCase letterCase) {
        this.out = out;
        this.plan = plan;
        this.columns = new ColumnObjects(out, plan, letterCase);
        this.indexes = new Indexes(out, plan, letterCase);
        this.constraints = new Constraints(out, plan);
    }

    TablePlan plan() {
        return plan;
    }

    Indexes indexes() {
        return indexes;
    }

    void translate(CreateTable table) {
        TableName name = plan.source().name();
        for (Tokens item : table.items()) {
            String what = "The definition in " + name + " that starts with "
                    + item.peek().text();
            out.attempt(what, "If it is needed, add its equal in the target.", () -> add(item));
        }
        columns.finish();
        table.option("COMMENT =")
                .ifPresent(text -> out.add(SchemaObject.comment(plan.target().name(), null, text.replace("\0", ""))));
        if (table.option("PARTITION BY").isPresent()) {
            out.leave(
                    "The partitioning of " + name + " is not translated: all its rows go into one table.",
                    "To have partitions, set table.*.partition-by and table.*.partitions before the first run.");
        }
    }

    void translateForeignKeys(Names names, Map<TableName, TableObjects> synced) {
        foreignKeys.forEach((name, sql) -> constraints.addForeignKey(name, sql, names, synced));
    }

    private void add(Tokens item) {
        if (item.peek().kind() == Token.Kind.NAME) {
            SyncedColumn.find(plan, item.name()).ifPresent(column -> columns.add(column, item));
        } else if (item.take("CONSTRAINT")) {
            String name = item.name();
            if (item.take("FOREIGN KEY")) {
                foreignKeys.put(name, item);
            } else {
                item.expect("CHECK");
                constraints.addCheck(name, item);
            }
        } else {
            indexes.add(item);
        }
    }
}
