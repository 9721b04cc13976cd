package io.copysync.target.schema;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Plans the statements that make an existing table hold a source table's rows. It never drops a column. */
public final class Evolution {
    private Evolution() {}

    /**
     * The statements to run; none if the table fits.
     *
     * @param wanted under the target's names
     * @param loosened columns that were NOT NULL in the source, and are now nullable or gone
     * @throws NeedsAttentionException if no statement is certain to be right
     */
    public static List<String> plan(Table wanted, TargetTable found, Collection<String> loosened) {
        String alter = "ALTER TABLE " + Sql.quote(found.name()) + " ";
        List<String> statements = new ArrayList<>();
        for (Column column : wanted.columns()) {
            TargetTable.Attribute attribute = found.attributes().get(column.name());
            String name = Sql.quote(column.name());
            if (attribute == null) {
                statements.addAll(add(alter, column));
            } else if (!attribute.generated()) {
                refuseUncomputed(found, column, alter);
                if (!fits(attribute, column)) {
                    String retype =
                            alter + "ALTER COLUMN %1$s TYPE %2$s USING %1$s::%2$s".formatted(name, column.type());
                    if (!TypeWidths.holds(column.type(), attribute.type())) {
                        throw new NeedsAttentionException(
                                "%s.%s is %s in the target, which cannot hold the source's %s."
                                                .formatted(found.name(), column.name(), attribute.type(), column.type())
                                        + "\nRun on the target:  " + retype + ";");
                    }
                    statements.add(retype);
                }
            }
        }
        for (String column : loosened) {
            TargetTable.Attribute attribute = found.attributes().get(column);
            if (attribute != null && attribute.notNull()) {
                statements.add(alter + "ALTER COLUMN " + Sql.quote(column) + " DROP NOT NULL");
            }
        }
        return statements;
    }

    private static boolean fits(TargetTable.Attribute attribute, Column column) {
        return TypeWidths.holds(attribute.type(), column.type())
                || TypeWidths.holds(attribute.baseType(), column.type());
    }

    private static void refuseUncomputed(TargetTable found, Column column, String alter) {
        if (column.generation() != null) {
            throw new NeedsAttentionException(("%s.%s is generated in the source, whose log omits it, but is not in the"
                            + " target.\nRun on the target:  %sDROP COLUMN %s;\nand copysync adds it again, or leave"
                            + " it out with table.*.exclude-columns.")
                    .formatted(found.name(), column.name(), alter, Sql.quote(column.name())));
        }
    }

    private static List<String> add(String alter, Column column) {
        String name = Sql.quote(column.name());
        String add = alter + "ADD COLUMN " + name + " " + column.type();
        String fill = column.fill();
        if (column.generation() != null) {
            return List.of(add + " GENERATED ALWAYS AS (" + column.generation() + ") STORED");
        }
        return fill == null
                ? List.of(add)
                : List.of(add + " DEFAULT " + Sql.literal(fill), alter + "ALTER COLUMN " + name + " DROP DEFAULT");
    }
}
