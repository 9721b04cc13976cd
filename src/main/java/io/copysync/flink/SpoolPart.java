package io.copysync.flink;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.support.StoredFormat;
import java.util.List;

/**
 * The chunks that one task has spooled for one checkpoint. It is stored in Flink's state, and describes its table, since
 * the job that restores it may have other columns.
 *
 * @param writer names one attempt of one task
 * @param secret the AES key of that writer's chunks, in Base64
 * @param first the number of the first chunk
 * @param end the number after that of the last
 */
record SpoolPart(String writer, String secret, long first, long end, Shape shape) {
    static final StoredFormat<SpoolPart> FORMAT = StoredFormat.of(SpoolPart.class, 1);

    record Field(String name, String type, boolean nullable) {}

    record Shape(String schema, String name, List<Field> columns, List<String> key) {
        static Shape of(Table table) {
            return new Shape(
                    table.name().schema(),
                    table.name().name(),
                    table.columns().stream()
                            .map(column -> new Field(column.name(), column.type(), column.nullable()))
                            .toList(),
                    table.key());
        }

        Table toTable() {
            return new Table(
                    new TableName(schema, name),
                    columns.stream()
                            .map(field -> new Column(field.name, field.type, field.nullable, null, null))
                            .toList(),
                    key);
        }
    }

    long chunks() {
        return end - first;
    }

    @Override
    public String toString() {
        return "the chunks from " + first + " up to " + end + " of the writer " + writer;
    }
}
