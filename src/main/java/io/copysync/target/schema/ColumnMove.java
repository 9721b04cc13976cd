package io.copysync.target.schema;

import io.copysync.event.Column;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column that the source had already, and that is now written to a column of the target which lacks its values. It was left
 * out so far, or it has a new name that its old column in the target cannot take.
 *
 * @param source its name in the source
 * @param column the target's column that gets its values from now on
 * @param holder the target's column that has its values so far, if one has
 * @param carriesOver whether the holder's values are those that the new column would have got
 */
public record ColumnMove(
        String source, String column, @Nullable String holder, boolean carriesOver) {
    /**
     * Finds the moves of a table that has kept its identity in the source.
     *
     * @param renames those that the target follows, the new name by the old
     * @param renamed the target's table once they are made
     */
    static List<ColumnMove> find(
            TableState.Shape stored,
            SchemaPlanner.Surveyed now,
            RuleChange rules,
            Map<String, String> renames,
            TargetTable renamed) {
        List<ColumnMove> moves = new ArrayList<>();
        formerNames(now.source()).forEach((source, formerSource) -> {
            String name = now.plan().targetColumn(source).map(Column::name).orElse(null);
            Optional<String> former = rules.formerName(stored, formerSource);
            String holder = former.map(old -> renames.getOrDefault(old, old))
                    .filter(renamed.attributes()::containsKey)
                    .orElse(null);
            boolean existed =
                    former.isPresent() || stored.excluded().contains(now.rules().column(formerSource));
            if (name != null && existed && !name.equals(holder)) {
                // Under another mask, the values could show what is to be hidden.
                boolean carriesOver = holder != null
                        && !stored.all().contains(name)
                        && rules.convertsAlike(name, stored, former.orElseThrow());
                moves.add(new ColumnMove(source, name, holder, carriesOver));
            }
        });
        return moves;
    }

    /** The name that each column had in the source, by today's. One that has taken a renamed column's name is new. */
    private static Map<String, String> formerNames(SourceTable source) {
        Map<String, String> former = new LinkedHashMap<>();
        source.table().columnNames().stream()
                .filter(name -> !source.renamedColumns().containsKey(name))
                .forEach(name -> former.put(name, name));
        source.renamedColumns().forEach((from, to) -> former.put(to, from));
        return former;
    }
}
