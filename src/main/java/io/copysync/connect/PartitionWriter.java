package io.copysync.connect;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.ReplayKeys;
import io.copysync.config.Settings;
import io.copysync.event.Position;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Connections;
import io.copysync.source.changelog.format.DebeziumEnvelopes;
import io.copysync.source.changelog.format.DebeziumEvent;
import io.copysync.source.changelog.format.DebeziumEvents;
import io.copysync.source.changelog.format.FlattenedRows;
import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.format.TableOrigins;
import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import io.copysync.target.Resources;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Writes a task's partitions over one connection to the target, starting at the offsets stored there. Each commit is guarded by the offset that it replaces, so it fails if another task has written the partition meanwhile. */
final class PartitionWriter implements AutoCloseable {
    private final Pipeline pipeline;
    private final LogTables tables;
    private final DebeziumEvents events;
    private final SinkRecordReader messages = new SinkRecordReader();
    private final DebeziumEnvelopes envelopes;
    private final FlattenedRows rows;
    private final TableOrigins origins;
    private final BinlogRecords binlogs;
    private final Map<TopicPartition, PartitionProgress> partitions = new HashMap<>();
    private final @Nullable ErrantRecordReporter rejects;

    /** The partition whose records were taken since the last commit. */
    private @Nullable PartitionProgress uncommitted;

    PartitionWriter(
            Settings settings,
            Resources resources,
            Collection<TopicPartition> assigned,
            @Nullable ErrantRecordReporter rejects) {
        this.pipeline = Pipeline.open(settings, resources);
        this.rejects = rejects;
        try {
            this.tables = new LogTables(pipeline, settings, ReplayKeys.Format.DEBEZIUM);
            this.envelopes = new DebeziumEnvelopes(settings);
            this.rows = new FlattenedRows(settings);
            this.origins = new TableOrigins(tables, new GuardedOrigins());
            this.events = new DebeziumEvents(tables, origins).guardingSnapshots(this::commit);
            this.binlogs = new BinlogRecords(pipeline, settings, this::commit);
            assigned.forEach(partition -> partitions.put(partition, PartitionProgress.stored(partition, pipeline)));
        } catch (RuntimeException e) {
            Connections.discard(pipeline);
            throw e;
        }
    }

    /** The offset after the last record taken, for each partition that has one. */
    Map<TopicPartition, Long> offsets() {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        partitions.values().stream()
                .filter(progress -> progress.next != PartitionProgress.UNKNOWN)
                .forEach(progress -> offsets.put(progress.partition, progress.next));
        return offsets;
    }

    /** Where to read each partition from. That is the last record taken, if it can be recognized, and else the next. */
    Map<TopicPartition, Long> starts() {
        Map<TopicPartition, Long> starts = offsets();
        starts.replaceAll((partition, next) -> requireNonNull(partitions.get(partition)).unverified ? next - 1 : next);
        return starts;
    }

    /** Hands records to the pipeline. After an exception, this writer can only be closed. */
    void take(Collection<SinkRecord> records) {
        if (pipeline.stopping()) {
            pipeline.flush();
        }
        for (SinkRecord record : records) {
            PartitionProgress progress = uncommitted;
            if (progress == null || !isOf(progress.partition, record)) {
                commit();
                progress =
                        requireNonNull(partitions.get(partitionOf(record)), "the record's partition is not assigned");
            }
            if (isNew(record, progress)) {
                uncommitted = progress;
                take(record, progress);
            }
        }
        commit();
        uncommitted = null;
    }

    /** Returns once all that was taken is durable. */
    void flush() {
        pipeline.flush();
    }

    @Override
    public void close() {
        pipeline.close();
    }

    /** A record's partition as the consumer knows it, before any transformation renamed its topic. */
    static TopicPartition partitionOf(SinkRecord record) {
        return new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
    }

    private static boolean isOf(TopicPartition partition, SinkRecord record) {
        return partition.partition() == record.originalKafkaPartition()
                && partition.topic().equals(record.originalTopic());
    }

    private void commit() {
        if (uncommitted != null) {
            events.release();
            pipeline.commit(uncommitted.position());
        }
    }

    /**
     * Tells a new record from the last one taken, which is read again after each seek. If another record has that
     * offset, or Kafka goes back farther, the topic is no longer the one that the target's offset belongs to.
     */
    private boolean isNew(SinkRecord record, PartitionProgress progress) {
        long offset = record.originalKafkaOffset();
        boolean verifying = progress.unverified;
        progress.unverified = false;
        if (verifying && offset == progress.next - 1 && Objects.equals(record.timestamp(), progress.timestamp)) {
            return false;
        }
        if (offset < progress.next) {
            if (progress.restartIfReplaced) {
                throw seekAgain(
                        PartitionProgress.at(progress.partition, 0L), " was made anew, so it is read from its start.");
            }
            throw new NeedsAttentionException("The target has " + progress.partition + " up to offset "
                    + (progress.next - 1) + ", and Kafka now has another record at offset " + offset
                    + ", so the topic has been cut short or made anew.\nStop the connector, and reset its offsets with"
                    + " DELETE /connectors/NAME/offsets.");
        }
        if (verifying && offset > progress.next) {
            // The last record is gone, and auto.offset.reset may have moved the consumer past records that are not.
            progress.timestamp = null;
            throw seekAgain(progress, " no longer has the last record that was applied, so it is read from the next.");
        }
        return true;
    }

    private TransientException seekAgain(PartitionProgress progress, String reason) {
        commit();
        pipeline.commit(progress.position());
        pipeline.flush();
        return new TransientException(progress.partition + reason);
    }

    private void take(SinkRecord record, PartitionProgress progress) {
        long offset = record.originalKafkaOffset();
        boolean followsDelete = progress.afterDelete && offset == progress.next;
        progress.afterDelete = false;
        boolean mustBeDurable = false;
        try {
            KafkaMessage message = messages.read(record);
            ReplayKeys.Format format = BinlogRecords.formatOf(message);
            if (format == null) {
                readDebezium(record, message, progress, followsDelete);
            } else {
                events.release();
                long timestamp = Objects.requireNonNullElse(record.timestamp(), 0L);
                mustBeDurable = binlogs.apply(format, message, progress.partition, timestamp);
            }
        } catch (BinlogRecords.Unskippable e) {
            throw refusal(
                    offset,
                    progress,
                    e.getMessage()
                            + "\nTo go on without this record, stop the connector, make its change in the target, and move the offset"
                            + " past it with PATCH /connectors/NAME/offsets.");
        } catch (BadRecord e) {
            NeedsAttentionException placed = refusal(offset, progress, e.inTermsOfSettings(tables.settings()));
            if (rejects == null) {
                throw placed;
            }
            reject(rejects, record, placed);
        }
        progress.passed(record);
        if (mustBeDurable) {
            commit();
            pipeline.flush();
        }
    }

    private static NeedsAttentionException refusal(long offset, PartitionProgress progress, String problem) {
        return new NeedsAttentionException(
                "Cannot apply offset " + offset + " of " + progress.partition + ": " + problem);
    }

    private void readDebezium(
            SinkRecord record, KafkaMessage message, PartitionProgress progress, boolean followsDelete) {
        Map<String, ?> value = message.value();
        if (value == null) {
            if (!(followsDelete
                    && (progress.mixed
                            || Objects.equals(message.key(), progress.deletedKey)
                            || !(message.key() instanceof Map)))) {
                events.applyTombstone(message, tableOfTombstone(message, progress));
            }
        } else if (DebeziumEnvelopes.isEvent(value)) {
            DebeziumEvent event = envelopes.read(message);
            if (event != null) {
                apply(message, event, progress);
            }
        } else if (FlattenedRows.isMetadata(value, message.key())) {
            envelopes.checkMetadata(value);
            refuseTruncateStatement(value);
        } else {
            DebeziumEvent row = rows.read(message.withHeaders(SinkRecordReader.headers(record)));
            // Debezium writes no key only for a table that has none, and each row of such a table is taken as new.
            apply(message, message.key() == null ? row.asNewRow() : row, progress);
        }
    }

    private void apply(KafkaMessage message, DebeziumEvent event, PartitionProgress progress) {
        LogTable table = events.tableOf(event);
        if (event.operation() == DebeziumEvent.Operation.TRUNCATE
                && !table.skipping()
                && hasSiblings(progress.partition)) {
            throw new BadRecord("it truncates " + table.name() + ", and has no order with the rows in the topic's other"
                    + " partitions. Give the topic one partition, or set skipped.operations=t in the source.");
        }
        progress.saw(table.name());
        progress.afterDelete = event.operation() == DebeziumEvent.Operation.DELETE;
        progress.deletedKey = message.key();
        events.apply(message, event);
    }

    /** TiCDC sends a TRUNCATE only as a schema change, and the sink does not follow those. */
    private static void refuseTruncateStatement(Map<String, ?> metadata) {
        if (metadata.get("ddl") instanceof String ddl
                && ddl.matches("(?is)\\s*truncate\\b.*")
                && DebeziumEnvelopes.connector(Fields.object(metadata, "source"))
                        .equals("ticdc")) {
            throw new BadRecord(
                    "it is the statement " + BadRecord.show(ddl) + ", which the sink does not follow. Do the"
                            + " same in the target, and move the offset past it with PATCH /connectors/NAME/offsets.");
        }
    }

    /** A tombstone's table is that of its partition's earlier records, or else the one that its topic or key names. */
    private LogTable tableOfTombstone(KafkaMessage tombstone, PartitionProgress progress) {
        if (!(tombstone.key() instanceof Map<?, ?> key)) {
            throw BadRecord.keylessTombstone();
        }
        if (progress.table == null || (progress.mixed && key.containsKey(DebeziumEvents.ROUTED_FROM))) {
            return origins.claim(FlattenedRows.path(requireNonNull(tombstone.topic()), key));
        }
        if (progress.mixed) {
            throw new BadRecord(
                    "it is a tombstone that follows no delete, in a topic of several tables. Give each table its"
                            + " own topic, or set delete.tombstone.handling.mode=rewrite where the records are flattened.");
        }
        return tables.table(progress.table);
    }

    /**
     * Stores each table's origin as a checkpoint of its own. A checkpoint is guarded by the value that it replaces, so
     * of two tasks that claim one table, the later one fails, connects again and sees the other's claim.
     */
    private final class GuardedOrigins implements TableOrigins.Store {
        @Override
        public Optional<String> get(String key) {
            return pipeline.position(key);
        }

        @Override
        public void put(String key, String origin) {
            // The rows so far must not be committed without their partition's offset.
            commit();
            pipeline.commit(new Position(key, origin));
        }
    }

    /** Whether the topic is known to have another partition. Connect does not tell a task how many there are. */
    private boolean hasSiblings(TopicPartition partition) {
        TopicPartition second = new TopicPartition(partition.topic(), 1);
        return partition.partition() > 0
                || partitions.containsKey(second)
                || PartitionProgress.stored(second, pipeline).next != PartitionProgress.UNKNOWN;
    }

    /** The target's offset may pass the record only once Connect's dead letter queue has it. */
    private static void reject(ErrantRecordReporter rejects, SinkRecord record, RuntimeException cause) {
        try {
            rejects.report(record, cause).get();
        } catch (ExecutionException e) {
            throw new TransientException("Cannot write to the dead letter queue: " + e.getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("Interrupted while writing to the dead letter queue.", e);
        }
    }
}
