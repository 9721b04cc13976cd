package io.copysync.config;

import static io.copysync.config.ValueType.BYTES;
import static io.copysync.config.ValueType.DURATION;
import static io.copysync.config.ValueType.FLAG;
import static io.copysync.config.ValueType.LIST;
import static io.copysync.config.ValueType.TEXT;
import static io.copysync.config.ValueType.URL;
import static io.copysync.config.ValueType.choice;
import static io.copysync.config.ValueType.matching;
import static io.copysync.config.ValueType.number;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The settings of the sync itself, and the list of all settings. */
public final class Keys {
    public enum Engine {
        PGOUTPUT,
        DEBEZIUM
    }

    public enum ExistingRows {
        STOP,
        REPLACE,
        KEEP
    }

    public static final Setting<String> NAME = new Setting<>(
            "name",
            matching("[a-z0-9_]{1,50}", "up to 50 lower-case letters, digits and underscores"),
            "copysync",
            "Names the slot, the publication and the checkpoint. Each sync needs its own.");
    public static final Setting<ServerUrl> SOURCE_URL = new Setting<>("source.url", URL, null, "The database to read.");
    public static final Setting<Engine> SOURCE_ENGINE = new Setting<>(
            "source.engine",
            choice(Engine.class),
            null,
            "What reads the log. By default pgoutput for PostgreSQL, and debezium for the others.");
    public static final Setting<String> SOURCE_PUBLICATION = new Setting<>(
            "source.publication",
            TEXT,
            null,
            "A ready publication to use, for a role that does not own the tables. Only its tables are synced.");
    public static final Setting<ServerUrl> TARGET_URL =
            new Setting<>("target.url", URL, null, "The database to write.");
    public static final Setting<Boolean> FIRE_TRIGGERS = new Setting<>(
            "target.fire-triggers",
            FLAG,
            "false",
            "Let the target's triggers and foreign keys fire. They always do for pushed changes. Without it, a trigger stops a sync whose role"
                    + " may not set session_replication_role.");
    public static final Setting<Integer> WRITERS = new Setting<>(
            "target.writers",
            number(1, 64),
            "8",
            "How many batches of a live sync may be under way at once, each on a connection of its own. They commit in order, and"
                    + " overlap only while the sync is behind. Unless this is set, no more are used than make it faster.");

    public static final Setting<List<String>> INCLUDE = new Setting<>(
            "tables.include", LIST, "*", "Source tables to sync, as schema.table or table, where * is any text.");
    public static final Setting<List<String>> EXCLUDE =
            new Setting<>("tables.exclude", LIST, "", "Source tables to leave out, written in the same way.");
    public static final Setting<Boolean> LOWER_CASE = new Setting<>(
            "tables.lower-case",
            FLAG,
            "false",
            "Fold the names of schemas, tables and columns to lower case.",
            Affects.NAMES);
    public static final Setting<String> SCHEMA_RENAME =
            new Setting<>("schema.*.rename", TEXT, null, "The target's name for this source schema.", Affects.NAMES);
    public static final Setting<String> TABLE_RENAME = new Setting<>(
            "table.*.rename",
            TEXT,
            null,
            "The target's name for this source table, as table or schema.table.",
            Affects.NAMES);
    public static final Setting<List<String>> TABLE_KEY = new Setting<>(
            "table.*.key",
            LIST,
            null,
            "The key of a source table that has none. These columns must be unique together, and never NULL.");
    public static final Setting<List<String>> EXCLUDE_COLUMNS = new Setting<>(
            "table.*.exclude-columns",
            LIST,
            null,
            "Columns of this source table to leave out, where * is any text.",
            Affects.COLUMNS);
    public static final Setting<ExistingRows> EXISTING_ROWS = new Setting<>(
            "snapshot.existing-rows",
            choice(ExistingRows.class),
            "stop",
            "What to do on first meeting a target table that holds rows. replace makes it equal to the source; keep"
                    + " merges by key and removes nothing.");
    public static final Setting<Integer> COPY_WORKERS = new Setting<>(
            "snapshot.workers", number(1, 64), "4", "How many connections to each server copy existing rows.");
    public static final Setting<Boolean> REBUILD_INDEXES = new Setting<>(
            "snapshot.rebuild-indexes",
            ValueType.FLAG,
            "true",
            "Whether an empty PostgreSQL table may be loaded without its indexes, which the same transaction builds again. Its readers wait meanwhile.");
    public static final Setting<Integer> MAX_ROWS = new Setting<>(
            "batch.max-rows",
            number(1, 10_000_000),
            null,
            "Changes after which a batch is cut, at the next source commit. By default 30,000; more in bulk mode, and four times as many for updates and deletes while a live source is behind."
                    + " Batches that overlap may be smaller.");
    public static final Setting<Long> MAX_BYTES = new Setting<>(
            "batch.max-bytes",
            BYTES,
            null,
            "Heap after which a batch is cut, and a source transaction goes out in pieces. By default 32MB, or more in"
                    + " bulk mode, and at most a twelfth of the heap.");
    public static final Setting<Duration> MAX_DELAY = new Setting<>(
            "batch.max-delay",
            DURATION,
            null,
            "How long a change waits for others to join its batch. By default as target.write-mode says, and on PostgreSQL a live source's"
                    + " newest changes wait only while the target is busy.");
    public static final Setting<Duration> SCHEMA_INTERVAL = new Setting<>(
            "source.schema-interval",
            DURATION,
            "5s",
            "How often the source's catalog is compared, for changes that no row follows.");

    public static final Setting<Long> LARGE_BACKLOG = new Setting<>(
            "source.large-backlog",
            BYTES,
            "64MB",
            "From this much unread log on, pgoutput catches up by SQL, which takes two temporary slots and temporary files in"
                    + " the source. Unless this is set, it does so only for small changes, and while the target keeps up.");

    private Keys() {}

    public static List<Setting<?>> all() {
        List<Setting<?>> own = List.of(
                NAME,
                SOURCE_URL,
                SOURCE_ENGINE,
                SOURCE_PUBLICATION,
                SCHEMA_INTERVAL,
                LARGE_BACKLOG,
                TARGET_URL,
                FIRE_TRIGGERS,
                WRITERS,
                INCLUDE,
                EXCLUDE,
                LOWER_CASE,
                SCHEMA_RENAME,
                TABLE_RENAME,
                TABLE_KEY,
                EXCLUDE_COLUMNS,
                EXISTING_ROWS,
                COPY_WORKERS,
                REBUILD_INDEXES,
                MAX_ROWS,
                MAX_BYTES,
                MAX_DELAY);
        return Stream.of(
                        own,
                        StorageKeys.all(),
                        KeepKeys.all(),
                        DebeziumKeys.all(),
                        ReplayKeys.all(),
                        EnvelopeKeys.all(),
                        ValueKeys.all(),
                        ColumnKeys.all(),
                        AuditKeys.all(),
                        PrivacyKeys.all(),
                        MigrationKeys.all(),
                        OperationKeys.all())
                .flatMap(List::stream)
                .toList();
    }
}
