package io.copysync.target.schema;

import io.copysync.postgres.ColumnType;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the USING expression that turns a column's values into another type. */
final class UsingExpression {
    private static final Set<String> NUMBERS =
            Set.of("smallint", "integer", "bigint", "numeric", "real", "double precision");
    private static final Set<String> TEXTS = Set.of("text", "character varying", "character");
    private static final Set<String> JSON = Set.of("json", "jsonb");
    private static final Set<String> DATES = Set.of("date", "timestamp without time zone", "timestamp with time zone");
    private static final Set<String> TIMES = Set.of("time without time zone", "time with time zone");

    private UsingExpression() {}

    /**
     * The expression, or empty if values of the one type mean nothing in the other.
     *
     * @param column quoted
     */
    static Optional<String> of(String column, String fromType, String toType) {
        ColumnType from = ColumnType.parse(fromType);
        ColumnType to = ColumnType.parse(toType);
        String cast = "::" + toType;
        if (!to.array() && JSON.contains(to.base()) && (from.array() || !isTextOrJson(from))) {
            return Optional.of("to_jsonb(" + column + ")" + cast);
        }
        if (from.array() != to.array()) {
            return to.array()
                    ? of(column, fromType, toType.replace("[]", ""))
                            .map(element -> "CASE WHEN " + column + " IS NOT NULL THEN ARRAY[" + element + "] END")
                    : Optional.of(column + cast).filter(expression -> TEXTS.contains(to.base()));
        }
        String array = to.array() ? "[]" : "";
        if (from.base().equals("boolean") && NUMBERS.contains(to.base())) {
            return Optional.of(column + "::integer" + array + cast);
        }
        if (NUMBERS.contains(from.base()) && to.base().equals("boolean")) {
            return Optional.of(to.array() ? column + "::integer[]" + cast : column + " <> 0");
        }
        boolean direct = from.base().equals(to.base())
                || TEXTS.contains(from.base())
                || TEXTS.contains(to.base())
                || Stream.of(NUMBERS, JSON, DATES, TIMES)
                        .anyMatch(family -> family.contains(from.base()) && family.contains(to.base()));
        if (direct) {
            return Optional.of(column + cast);
        }
        // PostgreSQL has no cast between two enums or two composites, but it reads the text of one as the other.
        return from.base().contains(".") && to.base().contains(".")
                ? Optional.of(column + "::text" + cast)
                : Optional.empty();
    }

    private static boolean isTextOrJson(ColumnType type) {
        return TEXTS.contains(type.base()) || JSON.contains(type.base());
    }
}
