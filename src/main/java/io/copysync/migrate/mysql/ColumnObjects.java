package io.copysync.migrate.mysql;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.Tokens;
import io.copysync.target.schema.KeptValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Translates what the definitions of one table's columns say besides their types. */
final class ColumnObjects {
    /** What may follow a default, so that a default with anything else after it is known to be cut short. */
    private static final String[] AFTER_DEFAULT = {
        "ON UPDATE",
        "AUTO_INCREMENT",
        "COMMENT",
        "CHECK",
        "INVISIBLE",
        "WITHOUT SYSTEM VERSIONING",
        "WITH SYSTEM VERSIONING"
    };

    private static final String SET_DEFAULT =
            "Give it one in the target with ALTER TABLE ... ALTER COLUMN ... SET DEFAULT.";
    private static final String ADD_TRIGGER =
            "The column holds the source's values. To keep it up after the cutover, add a trigger in the target.";

    private final Translation out;
    private final TablePlan plan;
    private final TableName table;
    private final List<String> onUpdate = new ArrayList<>();
    private final List<String> computed = new ArrayList<>();
    private final LetterCase letterCase;

    ColumnObjects(Translation out, TablePlan plan, LetterCase letterCase) {
        this.letterCase = letterCase;
        this.out = out;
        this.plan = plan;
        this.table = plan.target().name();
    }

    /** Translates a definition, from after the column's name. */
    void add(SyncedColumn column, Tokens sql) {
        if (!KeptValues.areIn(plan.target())) {
            out.add(SchemaObject.columnType(
                    table, column.target().name(), column.target().createdType()));
        }
        boolean hasDefault = false;
        while (!sql.atEnd()) {
            if (sql.take("DEFAULT")) {
                hasDefault = true;
                out.attempt("The default of " + column, SET_DEFAULT, () -> addDefault(column, sql));
            } else if (sql.take("ON UPDATE")) {
                out.attempt("The ON UPDATE of " + column, ADD_TRIGGER, () -> addOnUpdate(column, sql));
            } else if (sql.take("GENERATED ALWAYS AS")) {
                hasDefault = true;
                out.attempt("The expression of " + column, ADD_TRIGGER, () -> addComputed(column, sql));
            } else if (sql.take("AUTO_INCREMENT")) {
                out.attempt("The AUTO_INCREMENT of " + column, SET_DEFAULT, () -> addCounter(column));
            } else if (sql.take("COMMENT")) {
                out.add(SchemaObject.comment(
                        table, column.target().name(), sql.next().text().replace("\0", "")));
            } else if (sql.take("CHECK")) {
                new Constraints(out, plan).addCheck(column.name() + "_check", sql);
            } else {
                // The type, which the plan has, and options that say how the column is stored.
                CreateTable.skipOne(sql);
            }
        }
        if (!column.target().nullable()) {
            out.add(SchemaObject.notNull(table, column.target().name()));
        }
        if (column.kind() == ColumnKind.ENUM || column.kind() == ColumnKind.SET) {
            addLabels(column, hasDefault);
        } else if (LetterCase.isLostIn(column)) {
            letterCase.addColumn(column);
        }
    }

    /** Adds what needs all of the columns. */
    void finish() {
        if (!onUpdate.isEmpty() || !computed.isEmpty()) {
            addTrigger();
        }
    }

    private void addDefault(SyncedColumn column, Tokens sql) {
        Optional<String> value = Defaults.read(column, sql);
        if (!sql.at(AFTER_DEFAULT)) {
            sql.expectEnd();
        }
        value.ifPresent(known ->
                out.add(SchemaObject.columnDefault(table, column.target().name(), known)));
    }

    private void addOnUpdate(SyncedColumn column, Tokens sql) {
        String now = Defaults.assigned(column, new Expressions(plan, null).operand(sql));
        onUpdate.add("IF NEW.%1$s IS NOT DISTINCT FROM OLD.%1$s THEN NEW.%1$s := %2$s; END IF;"
                .formatted(column.quoted(), now));
    }

    /** The sync writes the source's values into the column, so it cannot be a generated column of the target. */
    private void addComputed(SyncedColumn column, Tokens sql) {
        Untranslatable.unless(sql.at("("), "the target has no system versioning");
        Term value = new Expressions(plan, "NEW.").whole(sql.group());
        computed.add("NEW." + column.quoted() + " := " + Defaults.assigned(column, value) + ";");
    }

    private void addCounter(SyncedColumn column) {
        Untranslatable.unless(column.isNumberInTarget(), "its type in the target is no integer");
        String name = column.target().name();
        if (column.targetType().isInteger()) {
            out.add(SchemaObject.identity(table, name));
            return;
        }
        // BIGINT UNSIGNED is a numeric, which cannot be an identity column.
        String sequence = Sql.quote(new TableName(table.schema(), out.nameInSchema(table, name, "_seq")));
        SchemaObject next = SchemaObject.columnDefault(table, name, "nextval(" + Sql.literal(sequence) + ")");
        out.add(new SchemaObject(
                next.id(),
                next.kind(),
                table,
                "CREATE SEQUENCE IF NOT EXISTS %s OWNED BY %s.%s; %s"
                        .formatted(sequence, Sql.quote(table), column.quoted(), next.create()),
                next.drop() + "; DROP SEQUENCE IF EXISTS " + sequence,
                null,
                null,
                null));
    }

    private void addLabels(SyncedColumn column, boolean hasDefault) {
        List<String> labels = column.type().labels();
        String name = column.target().name();
        boolean isEnum = column.kind() == ColumnKind.ENUM;
        if (isEnum && !hasDefault && !column.target().nullable()) {
            // Also in strict mode, an ENUM that may not be NULL has its first label as its default.
            out.attempt(
                    "The default of " + column,
                    SET_DEFAULT,
                    () -> out.add(SchemaObject.columnDefault(table, name, Defaults.constant(column, labels.get(0)))));
        }
        boolean isTexts = column.targetType().array() && !column.targetType().isQualified();
        if (!column.isTextInTarget() && !isTexts) {
            return;
        }
        out.attempt("The list of values of " + column, Constraints.ADD_CHECK, () -> {
            Untranslatable.unless(
                    labels.stream().noneMatch(label -> column.mayBeGarbled(label) || label.contains("\0")),
                    "the source does not print one of them exactly");
            String list = labels.stream().map(Sql::literal).collect(joining(", "));
            String members = isTexts ? column.quoted() + "::text[]" : "string_to_array(" + column.quoted() + ", ',')";
            String test =
                    isEnum && !isTexts ? column.quoted() + " IN (" + list + ")" : members + " <@ ARRAY[" + list + "]";
            out.add(SchemaObject.constraint(
                    Kind.CHECK, table, out.nameInTable(table, name + "_values"), "CHECK (" + test + ")"));
        });
    }

    /** As in MySQL, an update that changes nothing keeps its time. The operator also compares types without equality. */
    private void addTrigger() {
        String name = out.nameInSchema(table, "derive", "_columns");
        String function = Sql.quote(new TableName(table.schema(), name)) + "()";
        List<String> body = new ArrayList<>(List.of("BEGIN"));
        if (!onUpdate.isEmpty()) {
            body.add("IF TG_OP = 'UPDATE' THEN IF NEW *<> OLD THEN");
            body.addAll(onUpdate);
            body.add("END IF; END IF;");
        }
        body.addAll(computed);
        body.add("RETURN NEW; END");
        out.add(SchemaObject.trigger(
                table,
                name,
                """
                CREATE OR REPLACE FUNCTION %1$s RETURNS trigger LANGUAGE plpgsql AS %2$s;
                CREATE TRIGGER %3$s BEFORE %4$s ON %5$s FOR EACH ROW EXECUTE PROCEDURE %1$s""".formatted(
                                function,
                                Sql.literal(String.join("\n", body)),
                                Sql.quote(name),
                                computed.isEmpty() ? "UPDATE" : "INSERT OR UPDATE",
                                Sql.quote(table)),
                "DROP TRIGGER %s ON %s; DROP FUNCTION IF EXISTS %s"
                        .formatted(Sql.quote(name), Sql.quote(table), function)));
    }
}
