package io.copysync.property;

import static java.util.stream.Collectors.joining;

import io.copysync.property.SourceTable.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;

/** Draws transactions on a few keys. Every value that a rule hides is marked, and so is the note of a hidden row. */
final class RandomRows {
    static final int KEYS = 9;

    private final Databases databases;
    private final Rules rules;
    private final Random random;
    private int serial;

    RandomRows(Databases databases, Rules rules, Random random) {
        this.databases = databases;
        this.rules = rules;
        this.random = random;
    }

    /** One to three statements on a table. */
    String transaction(SourceTable table) throws SQLException {
        if (random.nextInt(40) == 0) {
            return "TRUNCATE " + databases.only(table);
        }
        List<Integer> present = new ArrayList<>();
        databases
                .inSource("SELECT id FROM " + databases.only(table))
                .forEach(row -> present.add(Integer.valueOf(row.get(0))));
        StringJoiner sql = new StringJoiner("; ");
        // The model cannot see inside a transaction. There a kept delete gets its last values, and a row that is
        // deleted
        // and inserted anew loses the target's own.
        boolean single = rules.has(Feature.KEPT_DELETES) || rules.has(Feature.OWN_COLUMN);
        for (int left = single ? 0 : random.nextInt(3); left >= 0; left--) {
            sql.add(statement(table, present));
        }
        return sql.toString();
    }

    String insert(SourceTable table, int id) {
        int tenant = tenant();
        List<String> columns = new ArrayList<>(table.columns());
        columns.removeAll(table.all(Role.GENERATED));
        return "INSERT INTO %s (%s) VALUES (%s)"
                .formatted(
                        table.qualified(),
                        String.join(", ", columns),
                        columns.stream()
                                .map(column ->
                                        column.equals("id") ? Integer.toString(id) : value(table, column, tenant))
                                .collect(joining(", ")));
    }

    private String statement(SourceTable table, List<Integer> present) {
        Integer id = random.nextInt(KEYS);
        if (!present.contains(id)) {
            present.add(id);
            return insert(table, id);
        }
        String row = " WHERE id = " + id;
        String update = "UPDATE " + databases.only(table) + " SET ";
        Integer free = random.nextInt(KEYS);
        int choice = random.nextInt(8);
        if (choice == 0) {
            present.remove(id);
            return "DELETE FROM " + databases.only(table) + row;
        }
        if (choice == 1 && !present.contains(free)) {
            present.set(present.indexOf(id), free);
            return update + "id = " + free + ", " + assignments(table, Role.SERIAL) + row;
        }
        if (choice == 2 && rules.has(Feature.MASKS)) {
            // The target's row stays as it is, so this adds no version.
            return update + assignments(table, Role.EXCLUDED, Role.REDACTED, Role.NULLED) + row;
        }
        return choice < 5
                ? update + assignments(table, Role.SERIAL, Role.TENANT, Role.NOTE) + row
                : update + assignments(table, Role.SERIAL, Role.CARD, Role.HASHED, Role.EXTRA) + row;
    }

    private String assignments(SourceTable table, Role... roles) {
        int tenant = tenant();
        return table.all(roles).stream()
                .map(column -> column + " = " + value(table, column, tenant))
                .collect(joining(", "));
    }

    private int tenant() {
        return random.nextInt(4) == 0 ? 2 : 1;
    }

    private String value(SourceTable table, String column, int tenant) {
        boolean hiddenRow = table.isExcluded() || (rules.has(Feature.FILTER) && tenant != 1);
        return switch (Role.of(column)) {
            case SERIAL, EXTRA -> Integer.toString(++serial);
            case TENANT -> Integer.toString(tenant);
            case NOTE -> text(hiddenRow, random.nextInt(5) == 0 ? "x".repeat(3000) : "");
            default -> text(rules.hides(column), "");
        };
    }

    private String text(boolean hidden, String padding) {
        return "'" + (hidden ? Rules.MARK : "open") + padding + " " + (10 + random.nextInt(90)) + "'";
    }
}
