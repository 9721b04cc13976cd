package io.copysync.target.schema;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether the target computes a generated column as the source does. A wider type holds the same values, but may
 * divide, print or round them in another way.
 */
public final class GeneratedValues {
    /** These may depend on an integer's width, as {@code to_hex} does. */
    private static final Pattern CALL_OR_SHIFT = Pattern.compile("[\\w\"]\\(|<<|>>");

    /** What can compare values by their order. A user's function has a qualified name. */
    private static final Pattern ORDERING =
            Pattern.compile(" [<>]=? |GREATEST|LEAST|range|_(cmp|[lg][te]|larger|smaller)\\(|\\.[^ ()]+\\(");

    private GeneratedValues() {}

    /** Whether an expression, as the server prints it, may read a column. */
    public static boolean reads(@Nullable String generation, String column) {
        return generation != null
                && Pattern.compile("(?<![\\w$:.'\"])(%s|%s)(?![\\w$(.'\"])"
                                .formatted(Pattern.quote(column), Pattern.quote(Sql.quote(column))))
                        .matcher(generation)
                        .find();
    }

    /** Whether a generated column of a table may compare values of an enum by their order. Other types may hold the enum. */
    static boolean mayOrder(Table table, UserType enumeration) {
        return table.columns().stream()
                .map(Column::generation)
                .filter(expression ->
                        expression != null && ORDERING.matcher(expression).find())
                .anyMatch(expression -> expression.contains(enumeration.name())
                        || table.columns().stream()
                                .anyMatch(input -> input.type().contains(".") && reads(expression, input.name())));
    }

    /** The first generated column that could get other values from a column, which must hold the source's. */
    static Optional<Column> misledBy(Table wanted, TargetTable.Attribute found, Column input) {
        return wanted.columns().stream()
                .filter(reader -> reads(reader.generation(), input.name()))
                .filter(reader -> !isAlike(found, input)
                        || (isOtherInteger(found, input)
                                && CALL_OR_SHIFT
                                        .matcher(requireNonNull(reader.generation()))
                                        .find()))
                .findFirst();
    }

    /** Whether a value that both types hold is stored and used alike in them, apart from an integer's width. */
    static boolean isAlike(TargetTable.Attribute found, Column column) {
        if (isSame(found, column)) {
            return true;
        }
        PgType has = PgType.parse(found.baseType());
        PgType wants = PgType.parse(column.createdType());
        return has.array() == wants.array()
                && ((has.element().isInteger() && wants.element().isInteger())
                        || (has.element().isUnpaddedText() && wants.element().isUnpaddedText())
                        || (has.base().equals("numeric")
                                && wants.base().equals("numeric")
                                && has.size() != null
                                && wants.size() != null
                                && has.scale() == wants.scale()));
    }

    private static boolean isOtherInteger(TargetTable.Attribute found, Column column) {
        return !isSame(found, column)
                && PgType.parse(found.baseType()).element().isInteger();
    }

    private static boolean isSame(TargetTable.Attribute found, Column column) {
        return Stream.of(found.type(), found.baseType())
                .anyMatch(type -> type.equals(column.type()) || type.equals(column.createdType()));
    }
}
