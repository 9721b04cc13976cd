package io.copysync.migrate;

import io.copysync.migrate.schema.SchemaObject;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** Which of the objects that depend on another are dropped for its change. They then count as missing, and are built again. */
enum YieldingObjects {
    /** Views, functions, triggers and foreign keys. */
    CODE,
    CODE_AND_DEFAULTS,
    /** Also indexes and checks, whose building reads a whole table. Their expressions may not hold for a column's next type. */
    ALL;

    private static final String DROP =
            "(?i)\\bDROP (CONSTRAINT|(MATERIALIZED )?VIEW|TRIGGER|POLICY|RULE|STATISTICS|INDEX|FUNCTION|PROCEDURE) (?!IF )";

    static boolean isRoutine(String id) {
        return id.matches("(?s)(function|procedure) .*");
    }

    /** The statements that drop these among the ledger's objects. Each allows for an earlier step to have dropped its object. */
    List<String> drops(Connection target, SchemaDiff diff, String id) throws SQLException {
        return diff.target().dependents(target, id).stream()
                .map(diff.ledger()::get)
                .filter(Objects::nonNull)
                .filter(this::includes)
                .map(entry -> entry.drop().replaceFirst(DROP, "$0IF EXISTS "))
                .toList();
    }

    private boolean includes(ObjectLedger.Entry entry) {
        return switch (entry.kind()) {
            case CODE, TRIGGER, FOREIGN_KEY -> true;
            case DEFAULT -> this != CODE;
            // A partition's index or check goes with its parent's.
            case INDEX, UNIQUE, CHECK ->
                this == ALL && SchemaObject.tableId(entry.table()).equals(entry.parent());
            default -> isRoutine(entry.id());
        };
    }
}
