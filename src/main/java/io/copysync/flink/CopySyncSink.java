package io.copysync.flink;

import io.copysync.SettingsException;
import io.copysync.config.FixWording;
import io.copysync.event.TableName;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Writes a Flink changelog to one table, exactly once. Each checkpoint becomes one transaction in the target.
 *
 * <pre>{@code
 * new CopySyncSink(new TableName("public", "orders"), rowType, List.of("id"), Map.of("target.url", url))
 *         .attachTo(changes);
 * }</pre>
 */
public final class CopySyncSink {
    private final SinkTable table;

    /**
     * Connects to nothing yet.
     *
     * @param key the columns that identify a row, or none for a table that may hold equal rows
     * @param settings copysync's settings, of which {@code target.url} is needed
     * @throws SettingsException if a setting is wrong, or a column has a type that cannot be written
     */
    public CopySyncSink(TableName name, RowType type, List<String> key, Map<String, String> settings) {
        this.table = FixWording.forProgram(() -> new SinkTable(name, type, key, settings));
    }

    /** Adds the sink to the stream's job, with the job's parallelism. All changes of one key go to the same task. */
    public void attachTo(DataStream<RowData> changes) {
        DataStream<RowData> byKey = changes.keyBy(new KeyHash(table), Types.INT);
        // Only the partitioning is wanted. A keyed operator would get a state backend, and a batch job would sort its
        // input, which loses the order of a key's changes.
        commit(spool(new DataStream<>(changes.getExecutionEnvironment(), byKey.getTransformation())));
    }

    /** Adds the sink behind each task of a stream that Flink's planner has partitioned already. */
    DataStreamSink<?> chainTo(DataStream<RowData> changes) {
        SingleOutputStreamOperator<String> parts = spool(changes);
        parts.getTransformation()
                .setParallelism(
                        changes.getParallelism(), changes.getTransformation().isParallelismConfigured());
        return commit(parts);
    }

    private SingleOutputStreamOperator<String> spool(DataStream<RowData> changes) {
        SingleOutputStreamOperator<String> parts = changes.transform(
                        label("spool"), Types.STRING, new SpoolOperator(table))
                .uid(label("spool"));
        ((PhysicalTransformation<?>) parts.getTransformation()).setChainingStrategy(ChainingStrategy.ALWAYS);
        return parts;
    }

    private DataStreamSink<?> commit(DataStream<String> parts) {
        // Flink aligns every checkpoint on a pointwise edge, so no barrier overtakes the parts that belong before it.
        return parts.rescale()
                .transform(label("commit"), Types.VOID, new CommitOperator(table))
                .uid(label("commit"))
                .forceNonParallel()
                .sinkTo(new DiscardingSink<>())
                .name(label("end"))
                .uid(label("end"))
                .setParallelism(1);
    }

    /** Flink finds an operator's state in a savepoint by this text, so it must never change. */
    private String label(String operator) {
        return "copysync " + table.syncName() + " " + operator;
    }

    /** Hashes a row's key, or the whole row if it has none. */
    private static final class KeyHash implements KeySelector<RowData, Integer> {
        private static final long serialVersionUID = 1L;

        private final SinkTable table;
        private transient @Nullable ChunkWriter encoder;

        KeyHash(SinkTable table) {
            this.table = table;
        }

        @Override
        public Integer getKey(RowData row) {
            if (encoder == null) {
                encoder = new ChunkWriter(table);
            }
            return encoder.deletion(row).hashCode();
        }
    }
}
