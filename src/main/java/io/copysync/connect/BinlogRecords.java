package io.copysync.connect;

import static java.util.Objects.requireNonNull;

import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.source.changelog.format.CanalLog;
import io.copysync.source.changelog.format.FlattenedRows;
import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.format.LogFormat;
import io.copysync.source.changelog.format.MaxwellLog;
import io.copysync.source.changelog.format.RecordScope;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Applies a task's records from Canal and Maxwell, through the readers that a replay uses. */
final class BinlogRecords {
    /** A record that cannot be set aside: it is a statement, or a part of it has been applied. */
    static final class Unskippable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Unskippable(String problem) {
            super(problem);
        }
    }

    private record Reader(LogTables tables, LogFormat format) {}

    private final Pipeline pipeline;
    private final Settings settings;
    private final Runnable commit;
    private final TablePartitions partitions;
    private final Map<String, String> notes;
    private final Map<Format, Reader> readers = new EnumMap<>(Format.class);

    /** {@code commit} must commit the records before the current one, with their partition's offset. */
    BinlogRecords(Pipeline pipeline, Settings settings, Runnable commit) {
        this.pipeline = pipeline;
        this.settings = settings;
        this.commit = commit;
        this.partitions = new TablePartitions(pipeline, commit);
        this.notes = new HashMap<>(pipeline.notes());
    }

    /** The format of a message from Canal or Maxwell. It is null for any other, such as a flattened row with like columns. */
    static @Nullable Format formatOf(KafkaMessage message) {
        Map<String, ?> value = message.value();
        if (value == null
                || !(value.get("type") instanceof String type)
                || !value.containsKey("database")
                || FlattenedRows.isMarked(message.schema(), value)
                || FlattenedRows.hasKey(value, message.key())) {
            return null;
        }
        if (CanalLog.fits(value)) {
            return Format.CANAL;
        }
        boolean lacksItsRow = !(value.get("data") instanceof Map) && type.matches("(?i)insert|update|delete");
        return MaxwellLog.fits(value) && !lacksItsRow ? Format.MAXWELL : null;
    }

    /**
     * Applies a record, and tells whether the caller must commit it and wait for the target before the next.
     *
     * @throws BadRecord if the record has had no effect, and may be set aside
     */
    boolean apply(Format format, KafkaMessage message, TopicPartition partition, long timestamp) {
        Map<String, ?> record = requireNonNull(message.value());
        Reader reader = readers.computeIfAbsent(format, this::open);
        RecordScope scope = RecordScope.of(record, partitions.known());
        long changes = reader.tables().changes();
        try {
            for (TableName table : scope.tables()) {
                if (pipeline.includes(table) && scope.rows()) {
                    refuseRoundedNumbers(record);
                    partitions.admitRows(table, partition, timestamp);
                } else if (pipeline.includes(table)) {
                    partitions.admitStatement(table, partition, timestamp);
                }
            }
            if (!scope.rows()) {
                // A statement or a bootstrap may ask whether a table holds rows, and only committed ones count.
                commit.run();
            }
            reader.format().read(message);
        } catch (BadRecord e) {
            if (scope.rows() && reader.tables().changes() == changes) {
                throw e;
            }
            throw new Unskippable(e.inTermsOfSettings(settings));
        }
        return reader.tables().takeFlushRequest()
                || (!scope.rows() && !scope.tables().isEmpty());
    }

    private Reader open(Format format) {
        LogTables tables = new LogTables(pipeline, settings, format, notes, () -> false);
        // A DROP DATABASE reaches only the tables that the reader has met.
        partitions.known().forEach(tables::table);
        return new Reader(tables, format == Format.CANAL ? new CanalLog(tables) : new MaxwellLog(tables));
    }

    /** Maxwell writes a DECIMAL as a JSON number, which Connect's own parser turns into a double. */
    private static void refuseRoundedNumbers(Map<String, ?> record) {
        if (record.get("data") instanceof Map<?, ?> row && hasDouble(row)) {
            throw new BadRecord("the converter has read one of its numbers as a double, which may have lost digits."
                    + " Set value.converter to org.apache.kafka.connect.converters.ByteArrayConverter.");
        }
    }

    private static boolean hasDouble(@Nullable Object value) {
        if (value instanceof Map<?, ?> object) {
            return object.values().stream().anyMatch(BinlogRecords::hasDouble);
        }
        return value instanceof List<?> items
                ? items.stream().anyMatch(BinlogRecords::hasDouble)
                : value instanceof Double;
    }
}
