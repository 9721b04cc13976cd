package io.copysync.source.changelog.format;

import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads Maxwell's JSON. A record holds one row, and types are known only if the log has its DDL records. */
public final class MaxwellLog implements LogFormat {
    private static final Pattern TYPE =
            Pattern.compile("(?i)insert|update|delete|heartbeat|(bootstrap|table|database)-\\w+");

    private static final Set<String> FIELDS = KnownFields.names(
            "database table type ts xid xoffset commit position gtid query comment data old reason sql def charset"
                    + " server_id thread_id schema_id push_ts primary_key primary_key_columns"
                    + " serverId threadId schemaId pushTs primaryKey primaryKeyColumns");

    private final KnownFields known;
    private final LogTables tables;
    private final Map<LogTable, Set<String>> spellings = new HashMap<>();

    /** The tables whose bootstrap has started and brought no row yet. The first one tells whether there is a key. */
    private final Set<LogTable> startingBootstraps = new HashSet<>();

    private @Nullable Object openTransaction;

    /** Maxwell omits a column either because it is NULL, under output_nulls=false, or because MySQL did not log it. A log that has shown an explicit null omits only columns that were not logged. */
    private boolean sawNull;

    private boolean sawOmitted;

    public MaxwellLog(LogTables tables) {
        this.known = new KnownFields(tables.settings());
        this.tables = tables;
    }

    public static boolean fits(Map<String, ?> record) {
        return record.get("type") instanceof String type
                && record.containsKey("database")
                && !CanalLog.fits(record)
                && !record.containsKey("encrypted")
                && (record.get("data") instanceof Map || TYPE.matcher(type).matches());
    }

    /** The row before an update, from the row after it and the old values of what changed. */
    static Map<String, ?> before(Map<String, ?> after, Map<String, ?> old) {
        Map<String, @Nullable Object> before = new LinkedHashMap<>();
        after.forEach(before::put);
        old.forEach(before::put);
        return before;
    }

    /** The column names in either form of Maxwell's Kafka key. Both spell them in lower case. */
    public static List<String> keyNames(@Nullable Object key) {
        List<String> names = new ArrayList<>();
        if (key instanceof Map) {
            Fields.asObject(key).forEach((name, value) -> {
                if (name.startsWith("pk.")) {
                    names.add(name.substring("pk.".length()));
                }
            });
        } else if (key instanceof List<?> parts && parts.size() == 3 && parts.get(2) instanceof List<?> columns) {
            columns.forEach(column -> names.addAll(Fields.asObject(column).keySet()));
        }
        return names;
    }

    @Override
    public void read(KafkaMessage message) {
        Map<String, ?> record = message.value();
        if (record == null) {
            return;
        }
        known.check(record, "", FIELDS);
        String type = Fields.text(record, "type").toLowerCase(Locale.ROOT);
        switch (type) {
            case "insert", "bootstrap-insert", "update", "delete" -> readRow(record, type, message.key());
            case "table-create" -> create(record);
            case "table-alter" -> alter(record);
            case "table-drop" -> tableOf(record).drop();
            case "bootstrap-start" -> startingBootstraps.add(tableOf(record));
            case "bootstrap-complete", "heartbeat", "database-create", "database-alter" -> {}
            case "database-drop" -> tables.dropSchema(Fields.text(record, "database"));
            default -> throw BadRecord.expected("one of Maxwell's types, such as insert, update or delete", type);
        }
        openTransaction = Boolean.TRUE.equals(record.get("commit")) ? null : record.get("xid");
    }

    @Override
    public boolean isOpen() {
        return openTransaction != null;
    }

    /** A new transaction id also ends a transaction, since the row with the commit flag may be filtered out or in another partition. */
    @Override
    public boolean endBefore(KafkaMessage next) {
        Map<String, ?> record = next.value();
        return record == null || !Objects.equals(record.get("xid"), openTransaction);
    }

    @Override
    public boolean endAtStop(boolean broken) {
        return !broken;
    }

    private LogTable tableOf(Map<String, ?> record) {
        return tables.table(Fields.optionalText(record, "database"), Fields.text(record, "table"));
    }

    private void readRow(Map<String, ?> record, String type, @Nullable Object kafkaKey) {
        if (record.containsKey("reason")) {
            throw new BadRecord("Maxwell could not write this row, and logged only its key: "
                    + BadRecord.quote(String.valueOf(record.get("reason"))));
        }
        LogTable table = tableOf(record);
        tables.committedAt(record.get("ts") instanceof Long seconds ? seconds * 1000 : null);
        Map<String, ?> row = Fields.object(record, "data");
        Map<String, ?> old = Fields.optionalObject(record, "old");
        List<String> key = Fields.texts(
                record, record.containsKey("primaryKeyColumns") ? "primaryKeyColumns" : "primary_key_columns");
        table.key(key.isEmpty() ? keyNames(kafkaKey) : key);
        Set<String> undeclared = spellings.get(table);
        row.forEach((column, value) -> {
            sawNull |= value == null;
            if (undeclared != null && undeclared.add(column)) {
                table.acceptSpelling(column);
            }
        });
        switch (type) {
            case "update" -> update(table, row, old);
            case "delete" -> table.delete(row);
            default -> {
                sawOmitted |= !sawOmitted && row.size() < table.columnNames().size();
                if (type.equals("bootstrap-insert") && startingBootstraps.remove(table)) {
                    row.keySet().forEach(column -> table.column(column, null));
                    table.refuseDoubling("A bootstrap");
                }
                table.insert(row);
            }
        }
    }

    private void update(LogTable table, Map<String, ?> row, @Nullable Map<String, ?> old) {
        if (old == null) {
            table.update(null, row, true);
            return;
        }
        // A column that is in "old" and not in "data" has become NULL.
        Map<String, @Nullable Object> after = new LinkedHashMap<>();
        row.forEach(after::put);
        old.forEach((column, value) -> after.putIfAbsent(column, null));
        sawOmitted |= after.size() > row.size() || old.isEmpty();
        boolean omitsNulls = sawOmitted && !sawNull;
        if (table.skipping()) {
            table.update(null, after, true);
        } else if (table.hasKey()) {
            boolean onlyKeyChanged = omitsNulls && !old.isEmpty() && table.key().containsAll(old.keySet());
            table.update(before(row, old), after, !omitsNulls || onlyKeyChanged);
        } else if (omitsNulls) {
            throw table.keyNeeded("under output_nulls=false an update does not give the whole old row");
        } else {
            table.retainColumns(after::containsKey);
            table.update(before(row, old), after, false);
        }
    }

    private void create(Map<String, ?> record) {
        LogTable table = tableOf(Fields.object(record, "def"));
        String sql = Objects.toString(Fields.optionalText(record, "sql"), "");
        new MysqlDdl(tables, table.name().schema(), MysqlDdl.Types.FROM_DEFINITION, sql).noteCascades(table);
        define(record);
    }

    private void alter(Map<String, ?> record) {
        LogTable old = tableOf(Fields.object(record, "old"));
        String sql = Objects.toString(Fields.optionalText(record, "sql"), "");
        new MysqlDdl(tables, old.name().schema(), MysqlDdl.Types.FROM_DEFINITION, sql).applyToColumns(old);
        tables.rename(old.name(), tableOf(Fields.object(record, "def")).name());
        define(record);
    }

    private void define(Map<String, ?> record) {
        Map<String, ?> definition = Fields.object(record, "def");
        LogTable table = tableOf(definition);
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Map<String, ?> column : Fields.objects(definition, "columns")) {
            names.add(Fields.text(column, "name"));
            table.column(Fields.text(column, "name"), MysqlTypes.ofMaxwell(column));
        }
        table.retainColumns(names::contains);
        table.key(Fields.texts(definition, "primary-key"));
        spellings.put(table, new HashSet<>());
        table.announce();
    }
}
