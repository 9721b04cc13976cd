package io.copysync.shape;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * What the rules do to one table's columns, by their names in the target. It is stored with the table, so that a changed
 * rule is noticed. The names of these components are part of the stored format.
 *
 * @param origins the source's name for each column that is renamed
 * @param conversions the type, with its zone, of each column that is converted or masked
 * @param conditions the {@link Conditions#digest} of each that a row must meet
 */
public record AppliedRules(Map<String, String> origins, Map<String, String> conversions, List<String> conditions) {
    public static final AppliedRules NONE = new AppliedRules(Map.of(), Map.of(), List.of());

    public AppliedRules {
        conditions = conditions.stream().map(Conditions::digest).toList();
    }

    public boolean convertsAlike(String column, AppliedRules other) {
        return Objects.equals(conversions.get(column), other.conversions.get(column));
    }

    /** These rules after a column of the target has been renamed. */
    public AppliedRules renaming(String from, String to) {
        return new AppliedRules(moved(origins, from, to), moved(conversions, from, to), conditions);
    }

    private static Map<String, String> moved(Map<String, String> byColumn, String from, String to) {
        Map<String, String> moved = new TreeMap<>();
        byColumn.forEach((column, value) -> moved.put(column.equals(from) ? to : column, value));
        return moved;
    }
}
