package io.copysync.target.remask;

import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.shape.ShapeRules;
import io.copysync.target.remask.MaskChange.Rule;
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
    /** The mask for a column of the target, if it has one. A rule for the name that it was written under comes first. */
    Optional<Rule> ruleFor(String column, boolean inKey, ShapeRules shapes) {
        if (Keeping.isAdded(column)) {
            return Optional.empty();
        }
        return sources.stream()
                .distinct()
                .filter(shapes::wouldInclude)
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
