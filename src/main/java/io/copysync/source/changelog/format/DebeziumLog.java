package io.copysync.source.changelog.format;

import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads Debezium's JSON: events, flattened rows, tombstones, and the schema changes among them. */
public final class DebeziumLog implements LogFormat {
    /** Producers that log MySQL's DDL, and send no event for a TRUNCATE or only one on request. */
    private static final Set<String> MYSQL_DDL = KnownFields.names("mysql mariadb ticdc oceanbase ob_mysql");

    private final LogTables tables;
    private final TableOrigins origins;
    private final DebeziumEnvelopes envelopes;
    private final FlattenedRows rows;
    private final DebeziumEvents events;
    private @Nullable Object lastStatement;
    private boolean flattened;
    private boolean afterDelete;

    public DebeziumLog(LogTables tables) {
        this.tables = tables;
        this.origins = new TableOrigins(tables);
        this.envelopes = new DebeziumEnvelopes(tables.settings());
        this.rows = new FlattenedRows(tables.settings());
        this.events = new DebeziumEvents(tables, origins).guardingSnapshots(() -> {});
    }

    public static boolean fits(Map<String, ?> record) {
        return DebeziumEnvelopes.isEvent(record) || DebeziumEnvelopes.isMetadata(record);
    }

    @Override
    public void read(KafkaMessage message) {
        Map<String, ?> value = message.value();
        if (value == null) {
            readTombstone(message);
        } else if (DebeziumEnvelopes.isEvent(value)) {
            apply(message, envelopes.read(message));
        } else if (isMetadata(message, value)) {
            envelopes.checkMetadata(value);
            if (value.containsKey("source")) {
                readSchemaChange(value);
            }
        } else {
            flattened = true;
            apply(message, rows.read(message));
        }
    }

    private boolean isMetadata(KafkaMessage message, Map<String, ?> value) {
        return (flattened || FlattenedRows.isMarked(message.schema(), value))
                ? FlattenedRows.isMetadata(value, message.key())
                : DebeziumEnvelopes.isMetadata(value);
    }

    private void apply(KafkaMessage message, @Nullable DebeziumEvent event) {
        lastStatement = null;
        if (event != null) {
            afterDelete = event.operation() == DebeziumEvent.Operation.DELETE;
            events.apply(message, event);
        }
    }

    private void readTombstone(KafkaMessage message) {
        lastStatement = null;
        if (!(message.key() instanceof Map) && !afterDelete && !tables.skipping()) {
            throw BadRecord.keylessTombstone();
        }
        afterDelete = false;
        events.applyTombstone(message);
    }

    @Override
    public boolean isOpen() {
        return events.holding();
    }

    @Override
    public boolean endBefore(KafkaMessage next) {
        return !events.continues(next) && endAtStop(false);
    }

    @Override
    public boolean endAtStop(boolean broken) {
        events.release();
        return true;
    }

    @Override
    public List<String> warnings() {
        int count = events.unplacedTombstones();
        return count == 0 ? List.of() : List.of(count + " tombstones had no effect, since no record tells their table");
    }

    private void readSchemaChange(Map<String, ?> change) {
        Map<String, ?> source = Fields.object(change, "source");
        String ddl = Fields.optionalText(change, "ddl");
        // A snapshot restates each table as DROP and CREATE, which must not empty it. A statement that names several
        // tables is repeated for each of them.
        boolean streamed = Objects.toString(source.get("snapshot"), "false").equals("false");
        String database = Fields.optionalText(change, "databaseName");
        TablePath path = TablePath.ofSource(source, Objects.toString(source.get("table"), ""));
        UnaryOperator<String> schemaName = schema -> origins.schemaName(new TablePath(
                path.server(), Objects.equals(path.database(), path.schema()) ? schema : path.database(), schema, ""));
        if (ddl != null
                && streamed
                && !ddl.equals(lastStatement)
                && MYSQL_DDL.contains(DebeziumEnvelopes.connector(source))) {
            if (!path.table().isEmpty()) {
                origins.check(path);
            }
            tables.withSchemaNames(
                    schemaName, () -> new MysqlDdl(tables, database, MysqlDdl.Types.FROM_ROWS, ddl).apply());
        }
        lastStatement = ddl;
        for (Map<String, ?> tableChange : Fields.objects(change, "tableChanges")) {
            String[] id = Fields.text(tableChange, "id")
                    .split(",", -1)[0]
                    .replace("\"", "")
                    .split("\\.", -1);
            Map<String, ?> definition = Fields.optionalObject(tableChange, "table");
            if (definition != null && id.length > 1 && !"DROP".equals(tableChange.get("type"))) {
                tables.table(schemaName.apply(id[id.length - 2]), id[id.length - 1])
                        .key(Fields.texts(definition, "primaryKeyColumnNames"));
            }
        }
    }
}
