package io.copysync.source.changelog.format;

import io.copysync.config.EnvelopeKeys;
import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Digests;
import io.copysync.source.changelog.json.JsonObject;
import io.copysync.source.changelog.json.Texts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies tombstones, which have a key and name no table. Most follow a delete event and add nothing. In a compacted topic, a tombstone is all that is left of a delete, and its table must be found from its topic or its key. */
final class Tombstones {
    private static final int MOST_KEYS = 100_000;

    /** A tombstone whose table is not known yet. It is {@code repeated} if an earlier replay has read it. */
    private record Waiting(Map<String, ?> key, boolean repeated) {}

    private final LogTables tables;
    private final TableOrigins origins;
    private final Map<Object, Set<LogTable>> owners = new HashMap<>();
    private final Map<Object, List<Waiting>> waiting = new HashMap<>();
    private final Set<Long> deleted = new LinkedHashSet<>();
    private int waitingCount;

    Tombstones(LogTables tables, TableOrigins origins) {
        this.origins = origins;
        this.tables = tables;
    }

    /** Notes that keys like this message's belong to a table, and applies the tombstones that waited for that. Call it before the message's row is applied. */
    void own(KafkaMessage message, Map<String, ?> key, LogTable table) {
        Object kind = kind(message, key);
        owners.computeIfAbsent(kind, same -> new HashSet<>()).add(table);
        List<Waiting> earlier = waiting.remove(kind);
        if (earlier == null) {
            return;
        }
        for (Waiting tombstone : earlier) {
            if (tables.skipping() && !tombstone.repeated()) {
                // Another partition's record is being skipped, and nothing can be applied now.
                waiting.computeIfAbsent(kind, same -> new ArrayList<>()).add(tombstone);
            } else {
                waitingCount--;
                delete(table, tombstone.key());
            }
        }
    }

    void noteDelete(KafkaMessage message, Map<String, ?> key) {
        deleted.add(digest(message, key));
        if (deleted.size() > MOST_KEYS) {
            deleted.remove(deleted.iterator().next());
        }
    }

    void read(KafkaMessage message, Map<String, ?> key) {
        boolean skipping = tables.skipping();
        if (deleted.remove(digest(message, key))) {
            return;
        }
        Object kind = kind(message, key);
        Set<LogTable> candidates = owners.getOrDefault(kind, Set.of());
        if (candidates.size() == 1) {
            delete(candidates.iterator().next(), key);
        } else if (candidates.isEmpty() && path(kind, key).isPresent()) {
            LogTable table = origins.claim(path(kind, key).orElseThrow());
            table.key(DebeziumEvents.keyNames(key));
            delete(table, key);
        } else if (candidates.isEmpty() && ++waitingCount <= MOST_KEYS) {
            waiting.computeIfAbsent(kind, same -> new ArrayList<>()).add(new Waiting(key, skipping));
        } else if (!skipping) {
            throw new BadRecord("the tombstone of " + BadRecord.show(key) + " follows no delete, and the log does not"
                    + " tell its table. Print one topic per file, or use kcat -J, which names the topic.");
        }
    }

    /** How many tombstones still wait for a record that tells their table. */
    int unplaced() {
        return waitingCount;
    }

    private Optional<TablePath> path(Object kind, Map<String, ?> key) {
        return Optional.ofNullable(kind instanceof String name ? FlattenedRows.path(name, key) : null)
                .filter(path -> path.server() != null)
                .or(() -> tables.settings().find(EnvelopeKeys.TABLE).map(TablePath::ofTopic));
    }

    private static void delete(LogTable table, Map<String, ?> key) {
        if (!table.skipping() && table.exists()) {
            Map<String, @Nullable Object> columns = new LinkedHashMap<>(key);
            columns.keySet().retainAll(DebeziumEvents.keyNames(key));
            table.delete(columns);
        }
    }

    /** Identifies the keys of one table: by a name such as {@code prefix.schema.table} if there is one, and otherwise by their field names. */
    private static Object kind(KafkaMessage message, Map<String, ?> key) {
        Map<String, ?> schema = message.keySchema();
        if (message.topic() != null) {
            return message.topic();
        }
        return schema != null && schema.get("name") instanceof String name && name.endsWith(".Key")
                ? name.substring(0, name.length() - ".Key".length())
                : List.copyOf(key.keySet());
    }

    private static long digest(KafkaMessage message, Map<String, ?> key) {
        return Digests.next(
                kind(message, key).hashCode(), Digests.of(key instanceof JsonObject ? key : Texts.json(key)));
    }
}
