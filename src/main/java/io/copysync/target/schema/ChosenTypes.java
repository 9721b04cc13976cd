package io.copysync.target.schema;

import io.copysync.event.Column;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import io.copysync.shape.mask.Mask;
import java.util.Optional;

/** Checks a column of the target after the rule for its type has changed. */
final class ChosenTypes {
    private ChosenTypes() {}

    /**
     * Passes if the column has the chosen type, or can be widened to it. Without a rule, it must hold the source's type.
     *
     * @param wanted under the target's name
     * @param chosen whether a rule has chosen its type
     * @param origin the source's column, as a rule names it
     * @param keepsValues whether the table has {@link KeptValues}, which no statement may convert
     * @return otherwise the reason to stop, with the statement that gives it that type
     */
    static Optional<String> refusal(
            TargetTable table, Column wanted, boolean chosen, String origin, boolean keepsValues) {
        TargetTable.Attribute found = table.attributes().get(wanted.name());
        if (found == null
                || Mask.labelOf(wanted) != null
                || (chosen
                        ? TypeWidths.holds(wanted.type(), found.baseType())
                        : TypeWidths.fits(found.baseType(), wanted))
                || found.type().equals(wanted.type())) {
            return Optional.empty();
        }
        if (keepsValues) {
            return Optional.of(
                    ("%s.%s is %s in the target, but the rules now make it %s. That would change the values of kept rows, old versions"
                                    + " or other origins.\nKeep its type:  --set 'column.%s.type=%3$s'\nor move the table aside in the target, and copysync creates a new one.")
                            .formatted(table.name(), wanted.name(), found.type(), wanted.createdType(), origin));
        }
        String column = Sql.quote(wanted.name());
        Optional<String> cast = UsingExpression.of(column, found.baseType(), wanted.createdType());
        return Optional.of(
                ("%s.%s is %s in the target, but the rules now make it %s. Once the column has that type, copysync copies"
                                + " the table again.\nKeep its type:  --set 'column.%s.type=%3$s'\nRun on the target:  %sALTER TABLE %s %s"
                                + "ALTER COLUMN %s TYPE %s USING %s;")
                        .formatted(
                                table.name(),
                                wanted.name(),
                                found.type(),
                                wanted.createdType(),
                                origin,
                                cast.isEmpty() ? "DELETE FROM " + table.only() + "; " : "",
                                Sql.quote(table.name()),
                                found.filling() == TargetTable.Filling.DEFAULT
                                        ? "ALTER COLUMN " + column + " DROP DEFAULT, "
                                        : "",
                                column,
                                wanted.createdType(),
                                cast.orElse("NULL")));
    }
}
