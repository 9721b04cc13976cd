package io.copysync.connect;

import io.copysync.event.Position;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Sql;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.support.StoredFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Knows whether each table's records have all come from one partition, since only then does a statement such as TRUNCATE have
 * an order with the table's rows. Each table has a checkpoint of its own. Of two tasks that change it, the later one fails its
 * guard, connects again and sees what the other has stored.
 */
final class TablePartitions {
    private static final String STREAM = "partitions/";
    private static final StoredFormat<Seen> FORMAT = StoredFormat.of(Seen.class, 1);
    private static final long NEVER = Long.MIN_VALUE;

    /**
     * The names of these components are stored.
     *
     * @param first the partition of the table's first record
     * @param several whether another partition has had its rows too
     * @param statementAt Kafka's timestamp of the last statement that needed its order
     */
    record Seen(TableName table, String first, boolean several, long statementAt) {}

    private final Pipeline pipeline;
    private final Runnable commitRows;
    private final Map<TableName, Seen> tables = new HashMap<>();

    /** {@code commitRows} must commit all that the pipeline has been given, with its partition's offset. */
    TablePartitions(Pipeline pipeline, Runnable commitRows) {
        this.pipeline = pipeline;
        this.commitRows = commitRows;
        for (String stream : pipeline.streams()) {
            if (stream.startsWith(STREAM)) {
                Seen seen = FORMAT.read(pipeline.position(stream).orElseThrow(), "The target's checkpoint " + stream);
                tables.put(seen.table(), seen);
            }
        }
    }

    Set<TableName> known() {
        return tables.keySet();
    }

    /** Refuses rows that are older than a statement which another partition has brought. */
    void admitRows(TableName table, TopicPartition partition, long timestamp) {
        Seen seen = tables.get(table);
        if (seen == null) {
            store(new Seen(table, partition.toString(), false, NEVER));
        } else if (!seen.first().equals(partition.toString())) {
            if (timestamp <= seen.statementAt()) {
                throw new BadRecord("its rows of " + table
                        + " are no newer than a statement on that table which was applied" + " from " + seen.first()
                        + ". Have the producer write each table and its DDL to one partition.");
            }
            if (!seen.several()) {
                store(new Seen(table, seen.first(), true, seen.statementAt()));
            }
        }
    }

    /** Refuses a statement unless its partition has had all of the table's rows. */
    void admitStatement(TableName table, TopicPartition partition, long timestamp) {
        Seen seen = tables.get(table);
        if (seen != null && (seen.several() || !seen.first().equals(partition.toString()))) {
            throw new BadRecord("its statement changes " + table + ", and has no order with that table's rows in other"
                    + " partitions. Have the producer write each table and its DDL to one partition.");
        }
        store(new Seen(table, partition.toString(), false, timestamp));
    }

    private void store(Seen seen) {
        commitRows.run();
        pipeline.commit(new Position(STREAM + Sql.quote(seen.table()), FORMAT.write(seen)));
        tables.put(seen.table(), seen);
    }
}
