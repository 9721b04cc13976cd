package io.copysync.shape.mask;

import io.copysync.event.Column;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One column's mask.
 *
 * @param label names the mask in stored state. It differs whenever the results do, and does not reveal the secret
 * @param type the type of the masked values
 * @param function masks a value that is not NULL. It never fails, so that no message can quote a clear value
 */
public record Mask(String label, String type, Function<Object, @Nullable Object> function) {
    static final String LABEL = "mask ";
    static final String REDACTED = "***";

    /** Whether a text that describes a column's type or conversion is the label of a mask. */
    public static boolean isLabel(@Nullable String text) {
        return text != null && text.startsWith(LABEL);
    }

    /** The label of the mask that a column of a target table has, or null. */
    public static @Nullable String labelOf(Column column) {
        return isLabel(column.sourceType()) ? column.sourceType() : null;
    }

    public static boolean isHash(@Nullable String label) {
        return label != null && label.startsWith(LABEL + "hash");
    }

    public static boolean givesNull(String label) {
        return label.equals(LABEL + "null");
    }

    static boolean givesStars(String label) {
        return !isHash(label) && !givesNull(label);
    }

    /** Whether the mask gives every value the same result. */
    static boolean hidesAll(String label) {
        return givesNull(label) || label.equals(LABEL + "redact");
    }

    /** The column as the target has it. */
    public Column describe(Column source, String name) {
        boolean nulls = givesNull(label);
        Object fill = source.fill() == null ? null : function.apply(source.fill());
        Column masked = new Column(name, type, source.nullable() || nulls, source.generation(), (String) fill);
        return masked.withStandIn(nulls ? source.standIn() : null).withSourceType(label);
    }
}
