package io.copysync.source.changelog.format;

import static java.util.Objects.requireNonNull;

import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.infer.LogType;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.changelog.json.JsonReader;
import io.copysync.source.changelog.json.Texts;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads both versions of wal2json. Values are in PostgreSQL's text form, and an update omits unchanged TOAST values. */
public final class Wal2jsonLog implements LogFormat {
    /** The record that stands for the end of a version 1 transaction, which has no record of its own. */
    public static final Object COMMIT = requireNonNull(JsonReader.parse("{\"action\": \"C\"}"));

    private static final Pattern CONSTANT = Pattern.compile("(?s)'((?:[^']++|'')*+)'::[^|+]*|(-?[\\d.]+|true|false)");

    /** The fields of a transaction of version 1, apart from its changes. */
    public static final Set<String> TRANSACTION_FIELDS = KnownFields.names("xid nextlsn timestamp origin");

    private static final Set<String> FIELDS = KnownFields.names(
            "xid lsn nextlsn timestamp origin change kind action schema table pk transactional prefix content"
                    + " columns identity columnnames columntypes columntypeoids columnpositions columnoptionals"
                    + " columndefaults columnvalues oldkeys");
    private static final Set<String> OLD_KEY_FIELDS = KnownFields.names("keynames keytypes keytypeoids keyvalues");
    private static final Set<String> COLUMN_FIELDS =
            KnownFields.names("name type typeoid value optional position default");

    private static final Pattern ISO_TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\d [\\d:.]+[+-][\\d:]+");

    private final KnownFields fields;
    private final LogTables tables;
    private final Map<String, LogType> types = new HashMap<>();
    private final Map<LogTable, Seen> seen = new HashMap<>();
    private boolean open;

    /** What earlier records showed of a table. */
    private static final class Seen {
        final Map<String, LogType> types = new HashMap<>();
        boolean logsWholeRows;
    }

    public Wal2jsonLog(LogTables tables) {
        this.fields = new KnownFields(tables.settings());
        this.tables = tables;
        // A log without BEGIN records counts as one transaction.
        tables.inTransaction(new Object());
    }

    public static boolean fits(Map<String, ?> record) {
        Object change = record.get("change");
        return change == JsonReader.UNREAD
                || change instanceof List
                || (record.get("action") instanceof String action && action.length() == 1)
                || (record.get("kind") instanceof String
                        && (record.containsKey("table") || record.containsKey("prefix")));
    }

    @Override
    public void read(KafkaMessage message) {
        Map<String, ?> record = message.value();
        if (record == null) {
            return;
        }
        if (record.get("change") instanceof List) {
            fields.check(record, "", FIELDS);
            noteCommitTime(record);
            tables.inTransaction(new Object());
            Fields.objects(record, "change").forEach(change -> readChange(change, Fields.text(change, "kind")));
        } else if (record.containsKey("change")) {
            readChange(record, "B");
        } else {
            readChange(record, Fields.text(record, record.containsKey("kind") ? "kind" : "action"));
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    private void readChange(Map<String, ?> change, String action) {
        fields.check(change, "", FIELDS);
        noteCommitTime(change);
        switch (action) {
            case "B" -> {
                if (open) {
                    throw new BadRecord("a transaction begins, and the one before it has not ended. Remove that one's"
                            + " records if the log repeats them here.");
                }
                open = true;
                tables.inTransaction(new Object());
            }
            case "C" -> open = false;
            case "M", "message" -> {}
            case "T", "truncate" -> tableOf(change).truncate();
            case "I", "insert", "U", "update", "D", "delete" ->
                readRow(change, Character.toUpperCase(action.charAt(0)));
            default -> throw BadRecord.expected("one of wal2json's actions", action);
        }
    }

    /** The time is printed in the server's DateStyle. Only the ISO style is read, since the others are ambiguous. */
    private void noteCommitTime(Map<String, ?> record) {
        if (record.get("timestamp") instanceof String text
                && ISO_TIME.matcher(text).matches()) {
            try {
                tables.committedAt(
                        OffsetDateTime.parse(text.replace(' ', 'T')).toInstant().toEpochMilli());
            } catch (DateTimeException e) {
                throw BadRecord.expected("a commit time", text);
            }
        }
    }

    private LogTable tableOf(Map<String, ?> change) {
        return tables.table(Fields.optionalText(change, "schema"), Fields.text(change, "table"));
    }

    private void readRow(Map<String, ?> change, char action) {
        LogTable table = tableOf(change);
        Seen known = seen.computeIfAbsent(table, same -> new Seen());
        boolean version1 = change.containsKey("kind");
        Map<String, ?> oldKeys = Objects.requireNonNullElse(Fields.optionalObject(change, "oldkeys"), Map.of());
        fields.check(oldKeys, "oldkeys.", OLD_KEY_FIELDS);
        Map<String, ?> after =
                version1 ? image(table, known, change, "column") : image(table, known, Fields.list(change, "columns"));
        Map<String, ?> before =
                version1 ? image(table, known, oldKeys, "key") : image(table, known, Fields.list(change, "identity"));
        if (action != 'D' ? after.isEmpty() : before.isEmpty() && oldKeys.isEmpty()) {
            throw new BadRecord(
                    "the change to " + table.name() + " has no " + (action == 'D' ? "identity." : "columns."));
        }
        List<String> primaryKey = change.get("pk") instanceof Map
                ? Fields.texts(Fields.object(change, "pk"), "pknames")
                : Fields.objects(change, "pk").stream()
                        .map(column -> Fields.text(column, "name"))
                        .toList();
        if ((before.isEmpty() || before.keySet().containsAll(primaryKey)) && (table.skipping() || !table.defersKey())) {
            table.key(primaryKey);
        }
        if (action == 'I') {
            table.retainColumns(after::containsKey);
            table.insert(after);
            return;
        }
        if (action == 'U') {
            known.logsWholeRows |= before.keySet().containsAll(table.columnNames());
            table.retainColumns(column -> after.containsKey(column)
                    || before.containsKey(column)
                    || (!known.logsWholeRows && Wal2jsonTypes.mayBeOmitted(known.types.get(column))));
        }
        if (table.skipping() || (action == 'D' && !table.exists())) {
            return;
        }
        boolean identified = !before.isEmpty() || !oldKeys.isEmpty();
        if (identified) {
            settleKey(table, known, before, version1);
        }
        boolean whole = before.keySet().containsAll(table.columnNames()) || (version1 && known.logsWholeRows);
        if (action == 'U') {
            table.update(identified ? before : null, whole, after, true);
        } else {
            table.delete(before, whole);
        }
    }

    /** Decides whether a change's identity is the table's key or the whole old row. Version 1 omits the NULLs of an old row, so the two can look alike. */
    private static void settleKey(LogTable table, Seen known, Map<String, ?> before, boolean version1) {
        List<String> identity = List.copyOf(before.keySet());
        List<String> omitted = table.columnNames().stream()
                .filter(column -> !before.containsKey(column))
                .toList();
        if (table.hasKey()) {
            if (!identity.isEmpty() && !identity.containsAll(table.key())) {
                table.key(identity);
            }
        } else if (omitted.isEmpty()) {
            known.logsWholeRows |= table.isNew();
        } else if (!version1 && known.logsWholeRows) {
            table.retainColumns(before::containsKey);
        } else if (!known.logsWholeRows && !table.isStatedKeyless() && !identity.isEmpty()) {
            if (version1 && omitted.stream().noneMatch(table::isNeverNull)) {
                throw new BadRecord("oldkeys has " + identity + ", which may be the key of " + table.name()
                        + " or all of"
                        + " the old row that is not NULL. Give --key " + table.name() + "=" + String.join(",", identity)
                        + ", or --key " + table.name() + "= if it has no key.");
            }
            table.adoptKey(identity);
        }
    }

    /** Version 2 has an object per column. */
    private Map<String, ?> image(LogTable table, Seen known, List<?> columns) {
        Map<String, @Nullable Object> image = new LinkedHashMap<>();
        for (Object item : columns) {
            Map<String, ?> column = Fields.asObject(item);
            fields.check(column, "columns.", COLUMN_FIELDS);
            String name = Fields.text(column, "name");
            if (!column.containsKey("value")) {
                throw new BadRecord("the column " + name + " has no \"value\".");
            }
            Object type = column.containsKey("type") ? column.get("type") : column.get("typeoid");
            declare(table, known, name, type, column.get("default"));
            image.put(name, column.get("value"));
        }
        return image;
    }

    /** Version 1 has an array per property, such as {@code columnnames} or {@code keyvalues}. */
    private Map<String, ?> image(LogTable table, Seen known, Map<String, ?> arrays, String prefix) {
        List<?> names = Fields.list(arrays, prefix + "names");
        List<?> values = Fields.list(arrays, prefix + "values");
        List<?> named = Fields.list(arrays, prefix + "types");
        List<?> stated = named.isEmpty() ? Fields.list(arrays, prefix + "typeoids") : named;
        List<?> defaults = Fields.list(arrays, prefix + "defaults");
        if (names.size() != values.size() || (!stated.isEmpty() && stated.size() != names.size())) {
            throw new BadRecord(prefix + "names, " + prefix + "types and " + prefix + "values differ in length.");
        }
        Map<String, @Nullable Object> image = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String name = Fields.asText(names.get(i));
            declare(
                    table,
                    known,
                    name,
                    stated.isEmpty() ? null : stated.get(i),
                    i < defaults.size() ? defaults.get(i) : null);
            image.put(name, values.get(i));
        }
        return image;
    }

    private void declare(LogTable table, Seen known, String name, @Nullable Object type, @Nullable Object fallback) {
        LogType stated = type == null ? null : types.computeIfAbsent(Texts.of(type), Wal2jsonTypes::of);
        if (stated != null && known.types.put(name, stated) == null && fallback instanceof String expression) {
            Matcher constant = CONSTANT.matcher(expression);
            if (constant.matches()) {
                table.fill(
                        name,
                        constant.group(1) == null
                                ? constant.group(2)
                                : constant.group(1).replace("''", "'"));
            }
        }
        table.column(name, stated);
    }
}
