package io.copysync.config;

import static io.copysync.config.ValueType.LIST;
import static io.copysync.config.ValueType.TEXT;
import static io.copysync.config.ValueType.choice;
import static io.copysync.config.ValueType.matching;
import static io.copysync.config.ValueType.number;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The settings that say how the target's engine stores tables. */
public final class StorageKeys {
    public enum DialectName {
        POSTGRESQL,
        GREENPLUM,
        YMATRIX,
        YUGABYTEDB,
        ZEDSTORE
    }

    /** From the lowest latency to the least writing. */
    public enum WriteMode {
        SINGLE,
        NORMAL,
        BULK
    }

    private static final Pattern OPTION =
            Pattern.compile("\\s*([A-Za-z_][\\w.]*)\\s*=\\s*('(?:[^'\\\\]|'')*+'|-?\\w[\\w.]*)\\s*(?:,|$)");

    public static final Setting<DialectName> DIALECT = new Setting<>(
            "target.dialect", choice(DialectName.class), null, "The target's engine. By default the server is asked.");
    public static final Setting<WriteMode> WRITE_MODE = new Setting<>(
            "target.write-mode",
            choice(WriteMode.class),
            "normal",
            "single has the lowest latency; bulk compresses and writes least. Sets the options of created tables, and"
                    + " the batching.");
    public static final Setting<Integer> WRITE_BUFFER = new Setting<>(
            "target.write-buffer",
            number(1, 1_000_000),
            null,
            "Writes per flush on YugabyteDB (ysql_session_max_batch_size). By default 3,072, or 8,192 in bulk mode.");
    public static final Setting<Integer> WRITES_IN_FLIGHT = new Setting<>(
            "target.writes-in-flight",
            number(1, 10_000_000),
            null,
            "Unanswered writes on YugabyteDB (ysql_max_in_flight_ops). By default four write buffers.");
    public static final Setting<WriteMode> TABLE_WRITE_MODE = new Setting<>(
            "table.*.write-mode",
            choice(WriteMode.class),
            null,
            "The write mode of this source table. Batches follow the mode with the lowest latency in use.",
            Affects.STORAGE);
    public static final Setting<String> ACCESS_METHOD = new Setting<>(
            "table.*.access-method",
            matching("[A-Za-z_]\\w*", "a name such as heap or ao_column"),
            null,
            "The access method of the created table.",
            Affects.STORAGE);
    public static final Setting<List<String>> DISTRIBUTION = new Setting<>(
            "table.*.distribution",
            LIST,
            null,
            "The columns whose hash places a row, or one of random and replicated (Greenplum, YMatrix), range and"
                    + " colocated (YugabyteDB). By default the key.",
            Affects.PLACEMENT);
    public static final Setting<List<String>> SORT_KEY = new Setting<>(
            "table.*.sort-key",
            LIST,
            null,
            "The columns that order stored rows on YMatrix and YugabyteDB, each perhaps followed by desc. By default"
                    + " the key.",
            Affects.STORAGE);
    public static final Setting<String> PARTITION_BY = new Setting<>(
            "table.*.partition-by",
            TEXT,
            null,
            "The SQL that follows PARTITION BY, such as RANGE (day).",
            Affects.PLACEMENT);
    public static final Setting<String> PARTITIONS = new Setting<>(
            "table.*.partitions",
            TEXT,
            null,
            "The number of hash partitions, or for each partition the SQL that follows FOR VALUES, with semicolons"
                    + " between them.",
            Affects.PLACEMENT);
    public static final Setting<Integer> TABLETS = new Setting<>(
            "table.*.tablets",
            number(1, 10_000),
            null,
            "How many tablets a hashed YugabyteDB table starts with.",
            Affects.STORAGE);
    public static final Setting<Map<String, String>> OPTIONS = new Setting<>(
            "table.*.options",
            new ValueType<>("a list such as fillfactor=70, name='some text'", StorageKeys::options),
            null,
            "Storage options of the created table. Each replaces the write mode's option of its name.",
            Affects.STORAGE);

    private StorageKeys() {}

    static List<Setting<?>> all() {
        return List.of(
                DIALECT,
                WRITE_MODE,
                WRITE_BUFFER,
                WRITES_IN_FLIGHT,
                TABLE_WRITE_MODE,
                ACCESS_METHOD,
                DISTRIBUTION,
                SORT_KEY,
                PARTITION_BY,
                PARTITIONS,
                TABLETS,
                OPTIONS);
    }

    /** Each value as it was written, which is a word, a number or a whole string constant. */
    private static Map<String, String> options(String text) {
        Map<String, String> options = new LinkedHashMap<>();
        Matcher option = OPTION.matcher(text.strip());
        while (option.regionStart() < option.regionEnd()) {
            if (!option.lookingAt()) {
                throw new IllegalArgumentException();
            }
            options.put(option.group(1).toLowerCase(Locale.ROOT), option.group(2));
            option.region(option.end(), option.regionEnd());
        }
        return options;
    }
}
