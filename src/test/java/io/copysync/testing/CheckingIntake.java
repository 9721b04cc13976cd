package io.copysync.testing;

import static java.util.Objects.requireNonNull;

import io.copysync.event.BinaryValue;
import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.postgres.TextForms;
import io.copysync.source.LogIntake;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** An intake for fuzzing, which writes nowhere and checks that each change is well formed. */
public final class CheckingIntake {
    private final Map<String, String> offsets = new HashMap<>();
    private final Map<String, String> notes = new HashMap<>();
    private final Map<String, String> uncommittedNotes = new HashMap<>();
    private int uncommitted;
    private int committed;

    /** The target's table, if it has one, gets its columns' types from the function. */
    public LogIntake intake(Optional<UnaryOperator<String>> targetTypes) {
        uncommitted = 0;
        uncommittedNotes.clear();
        return (LogIntake) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LogIntake.class}, (proxy, method, given) -> {
                    if (method.isDefault()) {
                        return InvocationHandler.invokeDefault(proxy, method, given);
                    }
                    switch (method.getName()) {
                        case "position" -> {
                            return Optional.ofNullable(offsets.get((String) given[0]));
                        }

                        case "notes" -> {
                            return notes;
                        }
                        case "existing" -> {
                            return targetTypes.map(types -> existing((List<?>) given[1], types));
                        }
                        case "remember" -> uncommittedNotes.put((String) given[0], (String) given[1]);
                        case "change" -> check((Change) given[0]);
                        case "commit" -> commit((Position) given[0]);
                        default -> {}
                    }
                    return method.getReturnType() == boolean.class ? false : null;
                });
    }

    /** How many changes have been committed. */
    public int committed() {
        return committed;
    }

    private static LogIntake.Existing existing(List<?> columns, UnaryOperator<String> types) {
        Map<String, String> found = new HashMap<>();
        columns.forEach(column -> found.put((String) column, types.apply((String) column)));
        return new LogIntake.Existing(found, List.of(), false);
    }

    private void commit(Position position) {
        offsets.put(position.stream(), position.offset());
        uncommittedNotes.forEach((key, note) -> notes.compute(key, (same, old) -> note));
        uncommittedNotes.clear();
        committed += uncommitted;
        uncommitted = 0;
    }

    private void check(Change change) {
        uncommitted++;
        if (change instanceof Change.Insert insert) {
            check(change, insert.row());
        } else if (change instanceof Change.Update update) {
            check(change, update.after());
            check(change, Objects.requireNonNullElse(update.before(), update.after()));
        } else if (change instanceof Change.Delete delete) {
            check(change, delete.before());
        }
    }

    private static void check(Change change, Row row) {
        if (row.values().length != change.table().columns().size()) {
            throw new AssertionError("The row does not fit its table: " + change);
        }
        for (Object value : row.values()) {
            if (value != null && value != Row.UNCHANGED && !(value instanceof BinaryValue)) {
                requireNonNull(TextForms.of(value));
            }
        }
    }
}
