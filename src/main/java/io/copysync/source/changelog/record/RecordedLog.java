package io.copysync.source.changelog.record;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.format.KnownFields;
import io.copysync.source.changelog.format.LogFormat;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads the log that {@code copysync record} writes. It holds shapes and changes as the source gave them, so nothing is
 * inferred. {@link RecordedJson} has the form of each part.
 */
public final class RecordedLog implements LogFormat {
    /** The field that holds a record's kind. */
    public static final String KIND = "copysync";

    static final long VERSION = 1;

    private static final Set<String> FIELDS = KnownFields.names(
            KIND + " version name source table columns key types value position old row from to time");

    private final KnownFields known;
    private final LogTables tables;
    private final LogIntake intake;
    private final Map<Long, Table> shapes = new HashMap<>();
    private final Map<TableName, Table> unsentShapes = new LinkedHashMap<>();

    private boolean started;
    private boolean open;

    public RecordedLog(LogTables tables, LogIntake intake) {
        this.tables = tables;
        this.known = new KnownFields(tables.settings());
        this.intake = intake;
    }

    static void checkVersion(Map<String, ?> header) {
        long version = Fields.number(header, "version");
        if (version != VERSION) {
            throw new BadRecord("the log has version " + version + ", and this copysync reads version " + VERSION
                    + ". Use the copysync that wrote it, or a newer one.");
        }
    }

    @Override
    public void read(KafkaMessage message) {
        Map<String, ?> record = message.value();
        if (record == null) {
            return;
        }
        String kind = Fields.text(record, KIND);
        if (kind.equals("log")) {
            checkVersion(record);
            started = true;
            return;
        }
        known.check(record, "", FIELDS);
        if (!started) {
            throw new BadRecord("the log lacks its first line, and with it the tables. Replay the whole file.");
        }
        open = !kind.equals("commit");
        if (kind.equals("table")) {
            shapes.put(Fields.number(record, "table"), RecordedJson.table(record));
        }
        if (!open || kind.equals("state")) {
            return;
        }
        if (!tables.skipping()) {
            apply(kind, record);
        } else if (kind.equals("table")) {
            unsentShapes.put(shape(record).name(), shape(record));
        } else if (kind.equals("rename-table")) {
            unsentShapes.remove(RecordedJson.name(record, "from"));
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    private void apply(String kind, Map<String, ?> record) {
        // The pipeline drops NOT NULL only if it has seen the earlier shape, so skipped shapes are sent first.
        if (kind.equals("table")) {
            Table skipped = unsentShapes.remove(shape(record).name());
            if (skipped != null) {
                intake.table(skipped.hasGeneratedColumns() ? requiringAlike(shape(record), skipped) : skipped);
            }
        } else {
            unsentShapes.values().forEach(intake::table);
            unsentShapes.clear();
        }
        tables.committedAt(record.get("time"));

        switch (kind) {
            case "table" -> intake.table(shape(record));
            case "insert" -> tables.send(new Change.Insert(shape(record), wholeRow(record, "row")));
            case "update" -> {
                Table table = shape(record);
                boolean identified = record.get("old") != null || table.key().isEmpty();
                tables.send(new Change.Update(table, identified ? row(record, "old") : null, row(record, "row")));
            }
            case "delete" -> tables.send(new Change.Delete(shape(record), row(record, "old")));
            case "truncate" -> tables.send(new Change.Truncate(shape(record)));
            case "rename-table" ->
                intake.renameTable(RecordedJson.name(record, "from"), RecordedJson.name(record, "to"));
            case "rename-column" ->
                intake.renameColumn(
                        RecordedJson.name(record, "name"), Fields.text(record, "from"), Fields.text(record, "to"));
            default -> throw BadRecord.expected("a kind of record that copysync writes", kind);
        }
    }

    /**
     * Stands in for a skipped shape, which the target no longer fits once it generates a column in the next one's way. This is
     * the next shape, with the columns that the skipped one required.
     */
    private static Table requiringAlike(Table next, Table skipped) {
        List<String> required = skipped.required();
        List<Column> columns = Stream.concat(
                        next.columns().stream()
                                .map(column -> required.contains(column.name()) ? column.notNull() : column),
                        skipped.columns().stream()
                                .filter(column -> column.generation() == null
                                        && required.contains(column.name())
                                        && !next.columnNames().contains(column.name())))
                .toList();
        return new Table(next.name(), columns, next.key(), next.types());
    }

    private Table shape(Map<String, ?> record) {
        Table table = shapes.get(Fields.number(record, "table"));
        if (table == null) {
            throw new BadRecord("no earlier record describes table " + record.get("table") + ".");
        }
        return table;
    }

    private Row wholeRow(Map<String, ?> record, String field) {
        Row row = row(record, field);
        if (!row.isWhole()) {
            throw new BadRecord("a new row lacks a value.");
        }
        return row;
    }

    private Row row(Map<String, ?> record, String field) {
        List<?> values = Fields.list(record, field);
        if (values.size() != shape(record).columns().size()) {
            throw new BadRecord("\"" + field + "\" has " + values.size() + " values for " + shape(record) + ".");
        }
        return RecordedJson.row(values);
    }
}
