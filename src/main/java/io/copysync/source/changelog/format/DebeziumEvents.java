package io.copysync.source.changelog.format;

import static java.util.Objects.requireNonNull;

import io.copysync.config.ReplayKeys;
import io.copysync.event.Row;
import io.copysync.source.changelog.format.DebeziumEvent.Operation;
import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.infer.LogType;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.changelog.json.Texts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies Debezium's change events and tombstones to their tables.
 *
 * <p>A changed key arrives as a delete and a create, and the create may lack large values that only the old row has. So
 * a delete from PostgreSQL is held back until the next message. Commit only while nothing is {@link #holding held}.
 */
public final class DebeziumEvents {
    /** The field that {@code ByLogicalTableRouter} adds to a key. */
    public static final String ROUTED_FROM = "__dbz__physicalTableIdentifier";

    /** Connectors whose old row may hold only the key, with zeros and empty strings in the other columns. */
    private static final Set<String> KEY_ONLY_DELETES = Set.of("", "postgresql", "postgres", "yugabytedb");

    private final LogTables tables;
    private final TableOrigins origins;
    private final ToastPlaceholder placeholder;
    private final Tombstones tombstones;
    private final Map<LogTable, TableHistory> histories = new HashMap<>();
    private @Nullable HeldDelete held;
    private @Nullable RepeatedSnapshots snapshots;

    private record HeldDelete(LogTable table, Map<String, ?> before, boolean whole, Object lsn) {}

    /** What a table's earlier events showed. */
    private static final class TableHistory {
        @Nullable
        Map<String, ?> schema;

        boolean oldRowsAreWhole;

        /** The values outside the key in the last delete's old row, and that delete's transaction. */
        Map<String, ?> lastDeleted = Map.of();

        @Nullable
        Object lastDeletedIn;

        /** Whether those values have differed between two deletes of that transaction. */
        boolean deletesVary;
    }

    public DebeziumEvents(LogTables tables, TableOrigins origins) {
        this.tables = tables;
        this.origins = origins;
        this.placeholder = new ToastPlaceholder(tables.settings().get(ReplayKeys.PLACEHOLDER));
        this.tombstones = new Tombstones(tables, origins);
    }

    public LogTable tableOf(DebeziumEvent event) {
        return origins.claim(event.path());
    }

    /** Stops each second snapshot of a table without a key. Not for a caller that empties such a table itself. */
    public DebeziumEvents guardingSnapshots(Runnable commit) {
        snapshots = new RepeatedSnapshots(tables, commit);
        return this;
    }

    /** Applies an event that was read from this message. */
    public void apply(KafkaMessage message, DebeziumEvent event) {
        if (!continues(message)) {
            release();
        }
        LogTable table = tableOf(event);
        tables.committedAt(event.source().get("ts_ms"));
        boolean mayDeferKeys = event.connector().startsWith("postgres") && event.operation() != Operation.READ;
        tables.inTransaction(mayDeferKeys ? event.source().get("txId") : null);
        TableHistory history = histories.computeIfAbsent(table, same -> new TableHistory());
        boolean mysql = isMysql(event.connector());
        Map<String, ?> schema = event.rowSchema();
        if (schema != null && !schema.equals(history.schema)) {
            declare(table, schema, mysql);
        }
        history.schema = schema;
        if (event.operation() == Operation.TRUNCATE) {
            table.truncate();
            return;
        }
        Map<String, ?> key = keyOf(message);
        Map<String, ?> after = event.after();
        boolean flattened = !DebeziumEnvelopes.isEvent(requireNonNull(message.value()));
        if (after != null && schema == null) {
            after.forEach((name, value) -> table.column(name, null));
            if (flattened) {
                // Some transformations leave out the columns that an update did not change.
                table.retainColumns(after::containsKey);
            }
        }
        if (key != null) {
            table.key(keyNames(key));
            tombstones.own(message, key, table);
        }
        if (after != null) {
            if (snapshots != null && !table.skipping() && !table.hasKey()) {
                snapshots.check(table, event);
            }
            write(table, history, event, after);
            return;
        }
        if (key != null) {
            tombstones.noteDelete(message, key);
        }
        Map<String, ?> old = oldRow(table, event.before(), key);
        if (!table.skipping()) {
            if (flattened && !table.hasKey() && old.keySet().stream().anyMatch(name -> name.startsWith("__"))) {
                throw table.keyNeeded("the fields that were added to the row differ between its insert and its delete");
            }
            boolean whole =
                    mayDeferKeys && isWhole(table, history, old, event.source().get("txId"));
            boolean mayBeKeyOnly = !history.oldRowsAreWhole && KEY_ONLY_DELETES.contains(event.connector());
            delete(table, old, whole, mayBeKeyOnly, event.source().get("lsn"));
        }
    }

    /** Applies a tombstone, whose table is found from the keys of earlier messages. */
    void applyTombstone(KafkaMessage message) {
        Map<String, ?> key = keyOf(message);
        if (key != null && !key.isEmpty()) {
            tombstones.read(message, key);
        }
    }

    /** Applies a tombstone whose table is known. */
    public void applyTombstone(KafkaMessage message, LogTable table) {
        release();
        if (!table.skipping() && table.exists()) {
            Map<String, ?> key = requireNonNull(keyOf(message));
            table.key(keyNames(key));
            table.delete(oldRow(table, null, key));
        }
    }

    public boolean holding() {
        return held != null;
    }

    /** Whether a message may be the rest of the key change that the held delete began. */
    boolean continues(KafkaMessage message) {
        Map<String, ?> event = message.value();
        return held != null
                && (event == null
                        || ("c".equals(event.get("op"))
                                && event.get("source") instanceof Map<?, ?> source
                                && held.lsn().equals(source.get("lsn"))));
    }

    /** Applies the held delete. */
    public void release() {
        HeldDelete delete = held;
        held = null;
        if (delete != null) {
            delete.table().delete(delete.before(), delete.whole());
        }
    }

    /** How many tombstones had no effect because nothing told their table. */
    int unplacedTombstones() {
        return tombstones.unplaced();
    }

    static List<String> keyNames(Map<String, ?> key) {
        List<String> names = new ArrayList<>(key.size());
        key.forEach((name, value) -> names.add(name));
        names.remove(ROUTED_FROM);
        return names;
    }

    static boolean isMysql(String connector) {
        return connector.equals("mysql") || connector.equals("mariadb");
    }

    private static @Nullable Map<String, ?> keyOf(KafkaMessage message) {
        Map<String, ?> key = message.key() instanceof Map ? Fields.asObject(message.key()) : null;
        return key != null && WrappedValues.hasCells(key) ? WrappedValues.unwrap(key, null) : key;
    }

    private void write(LogTable table, TableHistory history, DebeziumEvent event, Map<String, ?> after) {
        // MySQL always logs whole rows. A snapshot reads whole rows too, except for Oracle's large objects.
        boolean whole = isMysql(event.connector())
                || (event.operation() == Operation.READ && !event.connector().equals("oracle"));
        Map<String, ?> row = whole ? after : placeholder.mark(after);
        Map<String, ?> before = event.before();
        switch (event.operation()) {
            case UPDATE -> {
                history.oldRowsAreWhole |= before != null && before.size() >= row.size();
                update(table, before == null || whole ? before : placeholder.mark(before), row);
            }
            case UPSERT -> upsert(table, row);
            default -> create(table, row);
        }
    }

    private void create(LogTable table, Map<String, ?> after) {
        HeldDelete delete = held;
        if (delete != null && delete.table() == table && after.containsValue(Row.UNCHANGED)) {
            held = null;
            Map<String, @Nullable Object> oldKey = new LinkedHashMap<>(delete.before());
            oldKey.keySet().retainAll(table.skipping() ? List.of() : table.key());

            table.update(oldKey, after, false);
        } else {
            release();
            table.insert(after);
        }
    }

    private static void update(LogTable table, @Nullable Map<String, ?> before, Map<String, ?> after) {
        if (before != null && !table.skipping() && !table.hasKey()) {
            if (before.size() < after.size()) {
                throw table.keyNeeded("the old row is not whole");
            }
            table.retainColumns(after::containsKey);
        }
        table.update(before, before != null && before.size() >= after.size(), after, false);
    }

    private static void upsert(LogTable table, Map<String, ?> row) {
        if (table.skipping() || table.hasKey()) {
            table.update(null, row, false);
        } else if (table.isStatedKeyless()) {
            table.insert(row);
        } else {
            throw table.keyNeeded("the flattened row does not say whether it is new or changed")
                    .withAdvice("If the table only ever gets inserts, give --key " + table.name() + "=");
        }
    }

    private Map<String, ?> oldRow(LogTable table, @Nullable Map<String, ?> before, @Nullable Map<String, ?> key) {
        Map<String, @Nullable Object> old = new LinkedHashMap<>();
        if (before != null) {
            placeholder.mark(before).forEach(old::put);
        }
        if (key != null) {
            keyNames(key).forEach(name -> old.put(name, key.get(name)));
        }
        if (old.isEmpty()) {
            throw new BadRecord("a delete from " + table.name() + " has neither an old row nor a key.");
        }
        old.keySet().forEach(name -> table.column(name, null));
        return old;
    }

    private void delete(LogTable table, Map<String, ?> old, boolean whole, boolean mayBeKeyOnly, @Nullable Object lsn) {
        if (table.hasKey()) {
            if (lsn != null) {
                held = new HeldDelete(table, old, whole, lsn);
                return;
            }
        } else if (mayBeKeyOnly && !table.isStatedKeyless() && table.exists()) {
            if (old.size() < table.columnNames().size() || old.values().stream().anyMatch(DebeziumEvents::isBlank)) {
                throw table.keyNeeded("the delete may give only the row's key")
                        .withAdvice("If the source logs whole old rows and the table has no key, give --key "
                                + table.name() + "=");
            }
        } else {
            table.retainColumns(old::containsKey);
        }
        table.delete(old, whole);
    }

    /**
     * Whether a delete's old row has the row's own values. One that gives only the key has blanks or defaults in the other
     * columns, which are the same in each delete of a transaction.
     */
    private static boolean isWhole(
            LogTable table, TableHistory history, Map<String, ?> old, @Nullable Object transaction) {
        Map<String, @Nullable Object> values = new HashMap<>(old);
        values.keySet().removeAll(table.key());
        boolean varies = transaction != null
                && transaction.equals(history.lastDeletedIn)
                && values.keySet().equals(history.lastDeleted.keySet())
                && !Texts.json(values).equals(Texts.json(history.lastDeleted));
        history.deletesVary = varies || (history.deletesVary && Objects.equals(transaction, history.lastDeletedIn));
        history.lastDeleted = values;
        history.lastDeletedIn = transaction;
        return history.deletesVary
                || ((history.oldRowsAreWhole || table.defersKey())
                        && !values.values().stream().allMatch(DebeziumEvents::isBlank));
    }

    private static boolean isBlank(@Nullable Object value) {
        return value == null || Texts.of(value).matches("|0|0\\.0+|false|AA==|\\{}|\\[]|1970-01-01.*|00:00.*");
    }

    private static void declare(LogTable table, Map<String, ?> rowSchema, boolean mysql) {
        Set<String> names = new HashSet<>();
        for (Map<String, ?> field : Fields.objects(rowSchema, "fields")) {
            String name = Fields.text(field, "field");
            LogType type = ConnectTypes.of(field, mysql);
            names.add(name);
            table.column(name, type);
            // For a default such as now(), Debezium states the epoch or a UUID of zeros, which the rows do not have.
            Object fallback = field.get("default");
            if (fallback != null && !type.type().matches("date|time.*|uuid|bytea|.*\\[]")) {
                table.fill(name, Texts.of(type.decoder().apply(fallback)));
            }
        }
        table.retainColumns(names::contains);
    }
}
