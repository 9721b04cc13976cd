package io.copysync.source.changelog.format;

import io.copysync.event.TableName;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.mysql.sql.Clause;
import io.copysync.source.mysql.sql.ColumnSpec;
import io.copysync.source.mysql.sql.DdlParser;
import io.copysync.source.mysql.sql.Effect;
import io.copysync.source.mysql.sql.Lexer;
import io.copysync.source.mysql.sql.Names;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * The tables for which a record of Canal or Maxwell must keep its order with other records. A reader of several partitions
 * needs to know that before it applies the record.
 *
 * @param rows whether the record holds rows. Any other is a statement or a marker
 * @param tables the table of its rows, or those on which its statement has another effect when it comes early or late
 */
public record RecordScope(boolean rows, List<TableName> tables) {
    /** Takes the tables that have had rows, since a {@code DROP DATABASE} names none. */
    public static RecordScope of(Map<String, ?> record, Collection<TableName> known) {
        String database = Objects.toString(Fields.optionalText(record, "database"), "");
        return switch (Fields.text(record, "type").toLowerCase(Locale.ROOT)) {
            case "insert", "init", "bootstrap-insert", "update", "delete" -> new RecordScope(true, named(record));
            case "truncate", "table-drop" -> new RecordScope(false, named(record));
            case "database-drop" -> new RecordScope(false, in(database, known));
            case "table-alter" -> {
                List<TableName> tables = ofStatement(record, database, known);
                List<TableName> before = named(Fields.object(record, "old"));
                List<TableName> after = named(Fields.object(record, "def"));
                if (!before.equals(after)) {
                    tables.addAll(before);
                    tables.addAll(after);
                }
                yield new RecordScope(false, tables.stream().distinct().toList());
            }
            default ->
                new RecordScope(
                        false,
                        Boolean.FALSE.equals(record.get("isDdl")) ? List.of() : ofStatement(record, database, known));
        };
    }

    private static List<TableName> named(Map<String, ?> record) {
        String database = Fields.optionalText(record, "database");
        return List.of(new TableName(
                database == null || database.isEmpty() ? "public" : database, Fields.text(record, "table")));
    }

    private static List<TableName> in(String database, Collection<TableName> known) {
        return known.stream().filter(table -> table.schema().equals(database)).toList();
    }

    private static List<TableName> ofStatement(Map<String, ?> record, String database, Collection<TableName> known) {
        String sql = Objects.toString(Fields.optionalText(record, "sql"), "");
        List<TableName> tables = new ArrayList<>();
        for (Effect effect : DdlParser.effects(Lexer.split(sql), new Names(database, name -> name))) {
            if (effect instanceof Effect.Truncated truncated) {
                tables.add(truncated.table());
            } else if (effect instanceof Effect.Dropped dropped) {
                tables.add(dropped.table());
            } else if (effect instanceof Effect.DroppedDatabase dropped) {
                tables.addAll(in(dropped.name(), known));
            } else if (effect instanceof Effect.Renamed renamed) {
                tables.addAll(List.of(renamed.from(), renamed.to()));
            } else if (effect instanceof Effect.Altered altered
                    && !altered.clauses().stream().allMatch(RecordScope::fitsAnyOrder)) {
                tables.add(altered.table());
            }
        }
        return tables;
    }

    private static boolean fitsAnyOrder(Clause clause) {
        if (clause instanceof Clause.AddColumn add) {
            // A row that was written before the column came lacks it, and so gets NULL whenever it arrives.
            ColumnSpec column = add.column();
            return !column.computed() && column.constant() == null && !column.notNull();
        }
        if (clause instanceof Clause.ChangeColumn change) {
            return change.name().equals(change.column().name());
        }
        return clause instanceof Clause.ChangeDefault
                || clause instanceof Clause.AddCascade
                || clause instanceof Clause.DropConstraint
                || clause instanceof Clause.SetEngine
                || clause instanceof Clause.ConvertText;
    }
}
