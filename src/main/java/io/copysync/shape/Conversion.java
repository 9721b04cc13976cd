package io.copysync.shape;

import io.copysync.config.TypeChoice;
import io.copysync.event.Row;
import io.copysync.postgres.RefusedValue;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import io.copysync.shape.mask.Mask;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How one column's values become values of another type.
 *
 * @param to the type as {@code format_type} prints it
 * @param converter takes a value that is not NULL, and throws {@link UnfitValue} unless the type holds it exactly
 * @param mask the label of the mask that this is, if it is one
 */
record Conversion(
        TypeChoice to,
        Function<Object, @Nullable Object> converter,
        @Nullable String mask) {
    Conversion(TypeChoice to, Function<Object, @Nullable Object> converter) {
        this(to, converter, null);
    }

    static Conversion of(Mask mask) {
        return new Conversion(new TypeChoice(mask.type(), null), mask.function(), mask.label());
    }

    /** Returns the converted value, or a {@link RefusedValue} in its place. */
    @Nullable
    Object apply(@Nullable Object value) {
        if (value == null || value == Row.UNCHANGED) {
            return value;
        }
        try {
            return converter.apply(value);
        } catch (UnfitValue e) {
            return RefusedValue.of(
                    value instanceof String text ? text : TextForms.brief(value),
                    "'" + TextForms.brief(value) + "' cannot become " + this + ", since " + e.getMessage()
                            + ". Correct it in the source, or give the column another type with column.*.type");
        }
    }

    /** This text is stored with the table, which is copied again if it changes. */
    @Override
    public String toString() {
        return mask != null ? mask : to.toString();
    }
}
