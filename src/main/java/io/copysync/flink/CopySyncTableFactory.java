package io.copysync.flink;

import io.copysync.event.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

/** Flink SQL's {@code 'connector' = 'copysync'}. Public only for Flink to load. */
public final class CopySyncTableFactory implements DynamicTableSinkFactory {
    /** Flink calls this. */
    public CopySyncTableFactory() {}

    @Override
    public String factoryIdentifier() {
        return "copysync";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    /** Checks nothing, since Flink would add all options to a failure's message, and with them the URL's password. */
    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        Map<String, String> options = new HashMap<>(context.getCatalogTable().getOptions());
        options.remove(FactoryUtil.CONNECTOR.key());
        return new TableSink(
                new TableName("public", context.getObjectIdentifier().getObjectName()),
                (RowType) context.getPhysicalRowDataType().getLogicalType(),
                context.getCatalogTable()
                        .getResolvedSchema()
                        .getPrimaryKey()
                        .map(UniqueConstraint::getColumns)
                        .orElse(List.of()),
                options);
    }

    private static final class TableSink implements DynamicTableSink, DataStreamSinkProvider {
        private final TableName name;
        private final RowType type;
        private final List<String> key;
        private final Map<String, String> options;

        TableSink(TableName name, RowType type, List<String> key, Map<String, String> options) {
            this.name = name;
            this.type = type;
            this.key = key;
            this.options = options;
        }

        /** The planner puts a key's changes back in order, as after a join, only for a sink that asks for upserts. */
        @Override
        public ChangelogMode getChangelogMode(ChangelogMode requested) {
            return key.isEmpty() ? ChangelogMode.all() : ChangelogMode.upsert();
        }

        @Override
        public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
            return this;
        }

        @Override
        public DataStreamSink<?> consumeDataStream(ProviderContext context, DataStream<RowData> changes) {
            return new CopySyncSink(name, type, key, options).chainTo(changes);
        }

        @Override
        public DynamicTableSink copy() {
            return new TableSink(name, type, key, options);
        }

        @Override
        public String asSummaryString() {
            return "copysync";
        }
    }
}
