package io.copysync.target.schema;

import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import java.util.Optional;

/** Chooses the USING expression that turns a column's values into another type. */
final class UsingExpression {

    private UsingExpression() {}

    /**
     * The expression, or empty if values of the one type mean nothing in the other.
     *
     * @param column quoted
     */
    static Optional<String> of(String column, String fromType, String toType) {
        PgType from = PgType.parse(fromType);
        PgType to = PgType.parse(toType);
        Family source = from.element().family();
        Family target = to.element().family();
        String cast = "::" + toType;
        if (to.family() == Family.JSON && from.family() != Family.TEXT && from.family() != Family.JSON) {
            return Optional.of("to_jsonb(" + column + ")" + cast);
        }
        if (from.array() != to.array()) {
            return to.array()
                    ? of(column, fromType, toType.replace("[]", ""))
                            .map(element -> "CASE WHEN " + column + " IS NOT NULL THEN ARRAY[" + element + "] END")
                    : Optional.of(column + cast).filter(expression -> target == Family.TEXT);
        }
        String array = to.array() ? "[]" : "";
        if (source == Family.BOOLEAN && target.isNumber()) {
            return Optional.of(column + "::integer" + array + cast);
        }
        if (source.isNumber() && target == Family.BOOLEAN) {
            return Optional.of(to.array() ? column + "::integer[]" + cast : column + " <> 0");
        }
        boolean direct = from.base().equals(to.base())
                || source == Family.TEXT
                || target == Family.TEXT
                || (source.isNumber() && target.isNumber())
                || (source.isDated() && target.isDated())
                || (source == Family.JSON && target == Family.JSON)
                || (from.isTimeOfDay() && to.isTimeOfDay());
        if (direct) {
            return Optional.of(column + cast);
        }
        // PostgreSQL has no cast between two enums or two composites, but it reads the text of one as the other.
        return from.isQualified() && to.isQualified() ? Optional.of(column + "::text" + cast) : Optional.empty();
    }
}
