package io.copysync.connect;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.Position;
import io.copysync.event.TableName;
import io.copysync.source.LogIntake;
import io.copysync.support.StoredFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** The checkpoint of one partition: its next offset, and what is needed to apply a tombstone at that offset. */
final class PartitionProgress {
    /** For {@link #next}: nothing has been read, so Connect chooses the start. */
    static final long UNKNOWN = -1;

    private static final StoredFormat<Stored> FORMAT = StoredFormat.numberedAsFormat(Stored.class, 1);
    private static final Pattern STREAM = Pattern.compile("kafka/(.+)/(\\d+)");

    /** The names of these components are stored. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Stored(
            long next,
            List<String> table,
            boolean mixed,
            boolean afterDelete,
            @Nullable Long timestamp,
            boolean restartIfReplaced) {}

    final TopicPartition partition;
    long next = UNKNOWN;

    /** Kafka's timestamp of the record before {@link #next}, by which that record is recognized. */
    @Nullable
    Long timestamp;

    /** Whether the record before {@link #next} is still to be read again and recognized. Not stored. */
    boolean unverified;

    /** Whether the user has reset offsets since the last record, so that a new topic of this name may be read. */
    boolean restartIfReplaced;

    /** The table of the last record that named one. */
    @Nullable
    TableName table;

    /** Whether the partition has had records of more than one table. */
    boolean mixed;

    /** Whether the last record was an event that deleted a row. */
    boolean afterDelete;

    /** The key of that deleted row. It is not stored, since deleting a row twice does no harm. */
    @Nullable
    Object deletedKey;

    private PartitionProgress(TopicPartition partition) {
        this.partition = partition;
    }

    static PartitionProgress at(TopicPartition partition, @Nullable Long next) {
        PartitionProgress progress = new PartitionProgress(partition);
        progress.next = next == null ? UNKNOWN : next;
        return progress;
    }

    static PartitionProgress stored(TopicPartition partition, LogIntake target) {
        PartitionProgress progress = new PartitionProgress(partition);
        target.position(progress.stream()).ifPresent(progress::parse);
        return progress;
    }

    /** The partition whose offset a checkpoint of this name holds, if it holds one. */
    static Optional<TopicPartition> partitionOf(String stream) {
        Matcher name = STREAM.matcher(stream);
        return name.matches()
                ? Optional.of(new TopicPartition(name.group(1), Integer.parseInt(name.group(2))))
                : Optional.empty();
    }

    void passed(SinkRecord record) {
        next = record.originalKafkaOffset() + 1;
        timestamp = record.timestamp();
        restartIfReplaced = false;
    }

    void saw(TableName named) {
        mixed |= table != null && !table.equals(named);
        table = named;
    }

    Position position() {
        List<String> name = table == null ? List.of() : List.of(table.schema(), table.name());
        return new Position(
                stream(), FORMAT.write(new Stored(next, name, mixed, afterDelete, timestamp, restartIfReplaced)));
    }

    private String stream() {
        return "kafka/" + partition.topic() + "/" + partition.partition();
    }

    private void parse(String text) {
        Stored stored = FORMAT.read(text, "The target's offset of " + partition);
        List<String> name = stored.table();
        next = stored.next();
        table = name.isEmpty() ? null : new TableName(name.get(0), name.get(1));
        timestamp = stored.timestamp();
        unverified = timestamp != null;
        restartIfReplaced = stored.restartIfReplaced();
        mixed = stored.mixed();
        afterDelete = stored.afterDelete();
    }
}
