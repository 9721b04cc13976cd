package io.copysync.flink;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.postgres.TextForms;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * What one of Flink's types is in the target.
 *
 * @param sql the type as {@code format_type} prints it
 * @param toValue turns Flink's internal form of a value, which is not null, into one that a row may hold
 */
record FlinkType(String sql, UnaryOperator<Object> toValue) {
    private static final int LONGEST_VARCHAR = 10_485_760;
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    /** Times get all six digits, since Flink does not cut a value to the precision of its type. */
    static FlinkType of(LogicalType type, String column) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> new FlinkType("boolean", value -> value);
            case TINYINT, SMALLINT -> new FlinkType("smallint", value -> ((Number) value).intValue());
            case INTEGER -> new FlinkType("integer", value -> value);
            case BIGINT -> new FlinkType("bigint", value -> value);
            case FLOAT -> new FlinkType("real", value -> value);
            case DOUBLE -> new FlinkType("double precision", value -> value);
            case DECIMAL ->
                new FlinkType(
                        "numeric(" + LogicalTypeChecks.getPrecision(type) + "," + LogicalTypeChecks.getScale(type)
                                + ")",
                        value -> ((DecimalData) value).toBigDecimal());
            case CHAR -> text("character", type);
            case VARCHAR -> text("character varying", type);
            case BINARY, VARBINARY -> new FlinkType("bytea", value -> value);
            case DATE -> new FlinkType("date", days -> LocalDate.ofEpochDay((Integer) days));
            case TIME_WITHOUT_TIME_ZONE ->
                new FlinkType("time without time zone", millis -> LocalTime.ofNanoOfDay((Integer) millis * 1_000_000L));
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                new FlinkType("timestamp without time zone", value -> ((TimestampData) value).toLocalDateTime());
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                new FlinkType("timestamp with time zone", value -> ((TimestampData) value).toInstant());
            case INTERVAL_YEAR_MONTH -> new FlinkType("interval", months -> months + " months");
            case INTERVAL_DAY_TIME ->
                new FlinkType("interval", millis -> "PT" + BigDecimal.valueOf((Long) millis, 3) + "S");
            case ARRAY -> isNested(type.getChildren().get(0)) ? jsonb(type, column) : array(type, column);
            case MAP, MULTISET, ROW -> jsonb(type, column);
            default ->
                throw new SettingsException("The column " + column + " holds the type " + type.asSummaryString()
                        + ", which copysync cannot write.\nCast it to STRING or BYTES, or leave it out.");
        };
    }

    private static FlinkType text(String name, LogicalType type) {
        int length = LogicalTypeChecks.getLength(type);
        return new FlinkType(
                length < 1 || length > LONGEST_VARCHAR ? "text" : name + "(" + length + ")", Object::toString);
    }

    private static FlinkType array(LogicalType type, String column) {
        FlinkType element = of(type.getChildren().get(0), column);
        ArrayData.ElementGetter getter = elements(type.getChildren().get(0));
        return new FlinkType(element.sql + "[]", value -> {
            ArrayData array = (ArrayData) value;
            StringJoiner text = new StringJoiner(",", "{", "}");
            for (int i = 0; i < array.size(); i++) {
                Object item = getter.getElementOrNull(array, i);
                text.add(
                        item == null
                                ? "NULL"
                                : '"' + element.text(item).replace("\\", "\\\\").replace("\"", "\\\"") + '"');
            }
            return text.toString();
        });
    }

    private static FlinkType jsonb(LogicalType type, String column) {
        Function<@Nullable Object, JsonNode> json = json(type, column);
        return new FlinkType("jsonb", value -> json.apply(value).toString());
    }

    private static Function<@Nullable Object, JsonNode> json(LogicalType type, String column) {
        List<LogicalType> children = type.getChildren();
        Function<Object, JsonNode> json = switch (type.getTypeRoot()) {
            case ARRAY -> jsonArray(children.get(0), column);
            case MAP -> jsonMap(children.get(0), children.get(1), column);
            case MULTISET -> jsonMap(children.get(0), new IntType(), column);
            case ROW -> jsonRow(type, column);
            default -> of(type, column)::jsonScalar;
        };
        return value -> value == null ? JSON.nullNode() : json.apply(value);
    }

    private static Function<Object, JsonNode> jsonArray(LogicalType element, String column) {
        ArrayData.ElementGetter getter = elements(element);
        Function<@Nullable Object, JsonNode> json = json(element, column);
        return value -> {
            ArrayData array = (ArrayData) value;
            ArrayNode items = JSON.arrayNode();
            for (int i = 0; i < array.size(); i++) {
                items.add(json.apply(getter.getElementOrNull(array, i)));
            }
            return items;
        };
    }

    /** Sorts the entries, so that equal maps have the same text, by which a table without a key finds its rows. */
    private static Function<Object, JsonNode> jsonMap(LogicalType keyType, LogicalType valueType, String column) {
        Function<Object, JsonNode> keysOf = jsonArray(keyType, column);
        Function<Object, JsonNode> valuesOf = jsonArray(valueType, column);
        return map -> {
            JsonNode keys = keysOf.apply(((MapData) map).keyArray());
            JsonNode values = valuesOf.apply(((MapData) map).valueArray());
            Map<String, JsonNode> entries = new TreeMap<>();
            for (int i = 0; i < keys.size(); i++) {
                JsonNode key = keys.get(i);
                if (key.isNull()) {
                    throw new NeedsAttentionException("A map in the column " + column
                            + " has the key NULL, which JSON cannot hold.\nReplace or remove that key in the job.");
                }
                entries.put(key.isTextual() ? key.textValue() : key.toString(), values.get(i));
            }
            return JSON.objectNode().setAll(entries);
        };
    }

    private static Function<Object, JsonNode> jsonRow(LogicalType type, String column) {
        List<String> names = LogicalTypeChecks.getFieldNames(type);
        List<BiConsumer<RowData, ObjectNode>> fields = IntStream.range(0, names.size())
                .<BiConsumer<RowData, ObjectNode>>mapToObj(i -> {
                    RowData.FieldGetter getter = field(type, i);
                    Function<@Nullable Object, JsonNode> json =
                            json(type.getChildren().get(i), column);
                    return (row, object) -> object.set(names.get(i), json.apply(getter.getFieldOrNull(row)));
                })
                .toList();
        return row -> {
            ObjectNode object = JSON.objectNode();
            fields.forEach(field -> field.accept((RowData) row, object));
            return object;
        };
    }

    /** Reads a row's field. It looks for NULL even where the type forbids it, since that would be read as zero. */
    static RowData.FieldGetter field(LogicalType row, int index) {
        return RowData.createFieldGetter(row.getChildren().get(index).copy(true), index);
    }

    private static ArrayData.ElementGetter elements(LogicalType element) {
        return ArrayData.createElementGetter(element.copy(true));
    }

    private static boolean isNested(LogicalType type) {
        return type.isAnyOf(LogicalTypeRoot.ARRAY, LogicalTypeRoot.MAP, LogicalTypeRoot.MULTISET, LogicalTypeRoot.ROW);
    }

    private String text(Object internal) {
        return TextForms.of(toValue.apply(internal));
    }

    private JsonNode jsonScalar(Object internal) {
        Object value = toValue.apply(internal);
        if (value instanceof Boolean truth) {
            return JSON.booleanNode(truth);
        }
        return value instanceof Number number && Double.isFinite(number.doubleValue())
                ? JSON.numberNode(new BigDecimal(number.toString()))
                : JSON.textNode(TextForms.of(value));
    }
}
