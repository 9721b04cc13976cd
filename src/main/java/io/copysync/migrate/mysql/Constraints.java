package io.copysync.migrate.mysql;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Family;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.Names;
import io.copysync.source.mysql.sql.Token;
import io.copysync.source.mysql.sql.Tokens;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Translates one table's checks and foreign keys. */
final class Constraints {
    static final String ADD_CHECK = "If it is needed, add it in the target with ALTER TABLE ... ADD CHECK.";

    private final Translation out;
    private final TablePlan plan;
    private final TableName table;

    Constraints(Translation out, TablePlan plan) {
        this.out = out;
        this.plan = plan;
        this.table = plan.target().name();
    }

    /** Translates a check, from its opening parenthesis. */
    void addCheck(String name, Tokens sql) {
        out.attempt("The check " + name + " of " + plan.source().name(), ADD_CHECK, () -> {
            Tokens condition = sql.group();
            Untranslatable.unless(!sql.at("NOT ENFORCED"), "the source does not enforce it");
            String test = isJsonTest(condition.rest())
                    ? jsonTest(
                            SyncedColumn.require(plan, condition.rest().get(2).text()))
                    : new Expressions(plan, "").whole(condition).truth();
            if (!test.isEmpty()) {
                out.add(SchemaObject.constraint(Kind.CHECK, table, out.nameInTable(table, name), "CHECK " + test));
            }
        });
    }

    /**
     * Translates a foreign key, from its list of columns.
     *
     * @param synced the synced tables by their names in the source
     */
    void addForeignKey(String name, Tokens sql, Names names, Map<TableName, TableObjects> synced) {
        String fix = "If it is needed, remove that cause, or add the key in the target after the cutover.";
        out.attempt("The foreign key " + name + " of " + plan.source().name(), fix, () -> {
            List<SyncedColumn> columns = columns(plan, sql);
            sql.expect("REFERENCES");
            TableName parentName = names.table(sql);
            TableObjects parent = synced.get(parentName);
            if (parent == null) {
                throw new Untranslatable(parentName + " is not synced");
            }
            List<SyncedColumn> referenced = columns(parent.plan(), sql);
            Untranslatable.unless(
                    parent.indexes().isUnique(referenced),
                    "the columns that it refers to are not unique in " + parentName);
            for (int i = 0; i < columns.size(); i++) {
                requireComparable(columns.get(i), referenced.get(i));
            }
            String actions = action(sql, "ON DELETE") + action(sql, "ON UPDATE");
            sql.expectEnd();
            out.add(SchemaObject.constraint(
                    Kind.FOREIGN_KEY,
                    table,
                    out.nameInTable(table, name),
                    "FOREIGN KEY (%s) REFERENCES %s (%s)%s"
                            .formatted(
                                    quoted(columns),
                                    Sql.quote(parent.plan().target().name()),
                                    quoted(referenced),
                                    actions)));
        });
    }

    /** MariaDB's type JSON is a text with this check. */
    private static boolean isJsonTest(List<Token> tokens) {
        return tokens.size() == 4
                && tokens.get(0).is("json_valid")
                && tokens.get(2).kind() == Token.Kind.NAME;
    }

    /** The cast fails for a text that is no JSON. A column of a JSON type needs no check. */
    private static String jsonTest(SyncedColumn column) {
        return column.targetType().family() == Family.JSON
                ? ""
                : "(json_typeof(" + Term.column(column, column.quoted()).text() + "::json) <> '')";
    }

    private static void requireComparable(SyncedColumn child, SyncedColumn parent) {
        Untranslatable.unless(
                child.conversion().equals(parent.conversion())
                        || (child.targetType().isInteger() && parent.isNumberInTarget())
                        || (child.isTextInTarget() && parent.isTextInTarget()),
                "%s is %s in the target, and %s is %s"
                        .formatted(
                                child,
                                child.target().type(),
                                parent,
                                parent.target().type()));
    }

    /** InnoDB treats SET DEFAULT as RESTRICT. */
    private static String action(Tokens sql, String event) {
        if (!sql.take(event) || sql.take("NO ACTION")) {
            return "";
        }
        String action =
                Stream.of("CASCADE", "SET NULL").filter(sql::at).findFirst().orElse("RESTRICT");
        sql.expect(action, "SET DEFAULT");
        return " " + event + " " + action;
    }

    private static List<SyncedColumn> columns(TablePlan table, Tokens sql) {
        return sql.group().items().stream()
                .map(item -> SyncedColumn.require(table, item.name()))
                .toList();
    }

    private static String quoted(List<SyncedColumn> columns) {
        return columns.stream().map(SyncedColumn::quoted).collect(joining(", "));
    }
}
