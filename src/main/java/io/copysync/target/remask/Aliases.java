package io.copysync.target.remask;

import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.shape.ShapeRules;
import io.copysync.target.remask.MaskChange.Rule;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The names by which a mask can reach stored values. A rename in the source that the target cannot follow leaves them behind under
 * the old name, while the rules use the new one.
 *
 * @param sources the name under which their source table was written, and any that it has got since
 * @param heirs for each column that was left behind, the column that gets its values now
 */
record Aliases(List<TableName> sources, Map<String, String> heirs) {
    /** The mask of each of the target's columns that has one. A rule for the name that it was written under comes first. */
    List<Rule> rulesFor(Collection<String> columns, List<String> key, ShapeRules shapes) {
        List<TableName> included =
                sources.stream().distinct().filter(shapes::wouldInclude).toList();
        return columns.stream()
                .filter(column -> !Keeping.isAdded(column))
                .flatMap(column -> ruleFor(column, key.contains(column), included, shapes).stream())
                .toList();
    }

    private Optional<Rule> ruleFor(String column, boolean inKey, List<TableName> included, ShapeRules shapes) {
        return included.stream()
                .flatMap(table -> Stream.of(column, heirs.getOrDefault(column, column))
                        .distinct()
                        .map(name -> shapes.sourceColumn(table, name))
                        .flatMap(name -> shapes
                                .masks()
                                .of(table, Column.of(name, "text"), inKey)
                                .map(mask -> new Rule(column, name, null, mask.label()))
                                .stream()))
                .findFirst();
    }
}
