package io.copysync.source.changelog.json;

import com.fasterxml.jackson.core.JsonGenerator;
import io.copysync.postgres.TextForms;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Writes values as PostgreSQL reads them. */
public final class Texts {
    private Texts() {}

    /** A value's text form. A map or list becomes JSON. */
    public static String of(Object value) {
        if (value instanceof String text) {
            return text;
        } else if (value instanceof Map || value instanceof List) {
            return json(value);
        } else if (value instanceof Numeral || value instanceof BitString || value instanceof Enum) {
            return value.toString();
        }
        return TextForms.of(value instanceof ByteBuffer ? Numbers.bytes(value) : value);
    }

    public static String json(@Nullable Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JsonReader.FACTORY.createGenerator(text)) {
            write(value, json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    /** Writes maps, lists, numbers and booleans as themselves, and every other value as its text form. */
    public static void write(@Nullable Object value, JsonGenerator json) throws IOException {
        if (value == null) {
            json.writeNull();
        } else if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                json.writeFieldName(String.valueOf(entry.getKey()));
                write(entry.getValue(), json);
            }
            json.writeEndObject();
        } else if (value instanceof List<?> list) {
            json.writeStartArray();
            for (Object item : list) {
                write(item, json);
            }
            json.writeEndArray();
        } else if (value instanceof Boolean flag) {
            json.writeBoolean(flag);
        } else if (value instanceof Numeral || (value instanceof Number number && isFinite(number))) {
            json.writeNumber(value.toString());
        } else {
            json.writeString(of(value));
        }
    }

    /**
     * An array literal.
     *
     * @param nests whether a list in the list is a further dimension, and not an element
     */
    public static String array(List<?> items, UnaryOperator<Object> element, boolean nests) {
        StringJoiner literal = new StringJoiner(",", "{", "}");
        for (Object item : items) {
            literal.add(
                    nests && item instanceof List<?> inner
                            ? array(inner, element, true)
                            : quoted(item == null ? null : element.apply(item)));
        }
        return literal.toString();
    }

    public static String hstore(Map<String, ?> pairs) {
        StringJoiner literal = new StringJoiner(",");
        pairs.forEach((key, value) -> literal.add(quoted(key) + "=>" + quoted(value)));
        return literal.toString();
    }

    private static boolean isFinite(Number number) {
        return !(number instanceof Double || number instanceof Float) || Double.isFinite(number.doubleValue());
    }

    private static String quoted(@Nullable Object value) {
        return TextForms.element(value == null ? null : of(value));
    }
}
