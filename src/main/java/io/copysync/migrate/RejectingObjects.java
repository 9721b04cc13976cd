package io.copysync.migrate;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.SqlErrors;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads from a server's error which object has rejected a row. */
final class RejectingObjects {
    private RejectingObjects() {}

    /** The ids that the object may have; none if no constraint was violated. */
    static List<String> of(Throwable rejection) {
        for (Throwable cause = rejection; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException sql && SqlErrors.state(sql).startsWith("23")) {
                return PgDriver.serverError(sql)
                        .map(error -> {
                            TableName table =
                                    new TableName(String.valueOf(error.getSchema()), String.valueOf(error.getTable()));
                            String constraint = error.getConstraint();
                            return constraint == null
                                    ? List.of(SchemaObject.notNullId(table, String.valueOf(error.getColumn())))
                                    : List.of(
                                            SchemaObject.constraintId(table, constraint),
                                            "index " + new TableName(table.schema(), constraint));
                        })
                        .orElse(List.of());
            }
        }
        return List.of();
    }

    /** Whether an index may have refused a value or a column's type. The server does not name it then. */
    static boolean mayBeAnIndex(Throwable rejection) {
        return Stream.iterate(rejection, Objects::nonNull, Throwable::getCause)
                .anyMatch(cause -> cause instanceof SQLException sql
                        && SqlErrors.state(sql).matches("(22|42|54|P0)(?!501)..."));
    }
}
