package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** Greenplum 6 and 7, and Cloudberry. Tables are created in a syntax that all three accept. */
class GreenplumDialect extends BaseDialect {
    private static final int VACUUM_PERCENT = 20;

    GreenplumDialect(Settings settings, Server server) {
        this("greenplum", settings, server);
    }

    GreenplumDialect(String name, Settings settings, Server server) {
        super(
                name,
                Set.of(
                        Trait.TRANSACTIONAL_DDL,
                        Trait.CONCURRENT_COPY,
                        Trait.KEY_AFTER_LOAD,
                        Trait.REPLACE_BEATS_UPDATE,
                        Trait.TABLE_LOCKS,
                        Trait.STALE_SIZES,
                        Trait.UNPINNED_TEXT,
                        Trait.ADVISORY_LOCKS),
                settings,
                server);
    }

    @Override
    public final boolean has(Trait trait) {
        return trait == Trait.ROWS_STAY_IN_PARTITION ? !server.since(11) : super.has(trait);
    }

    /** Every statement is sent to all segments, and every commit has two phases, so batches wait longer. */
    @Override
    Batching batching(WriteMode mode) {
        return switch (mode) {
            case SINGLE -> new Batching(USUAL_ROWS, USUAL_BYTES, Duration.ofMillis(50));
            case NORMAL -> new Batching(USUAL_ROWS, USUAL_BYTES, Duration.ofSeconds(1));
            case BULK -> new Batching(500_000, 256L << 20, Duration.ofSeconds(30));
        };
    }

    @Override
    TableClauses define(Layout layout) {
        TableClauses definition = new TableClauses(layout);
        if (layout.placement() == Layout.Placement.DEFAULT) {
            List<String> placing = usualDistribution(layout.table());
            definition.distributed = spread(placing);
            if (placing.isEmpty() && definition.key == TableClauses.Key.PRIMARY) {
                definition.key = TableClauses.Key.INDEX;
            }
        }
        if (definition.partitioning != null && !hasPartitionOf()) {
            definition.partitioning = definition.partitioning.asList(layout.source());
        }
        String storage = storage(layout);
        switch (storage) {
            case "heap" -> {
                definition.accessMethod = null;
                definition.options = layout.mode() == WriteMode.SINGLE
                        ? layout.optionsOver("appendonly=false", "fillfactor=70")
                        : layout.optionsOver("appendonly=false");
            }
            case "ao_row", "ao_column" -> {
                definition.accessMethod = null;
                definition.key = TableClauses.Key.NONE;
                definition.options =
                        compressed(layout, "appendonly=true", "orientation=" + storage.substring("ao_".length()));
            }
            default -> definition.accessMethod = storage;
        }
        if (layout.options().containsKey("appendoptimized")) {
            definition.options.remove("appendonly");
        }
        return definition;
    }

    @Override
    final TableClauses.Key strongestKey(Connection connection, Layout layout) throws SQLException {
        TableName name = layout.table().name();
        if (!isHeap(connection, name)) {
            return TableClauses.Key.NONE;
        }
        List<String> distribution = distributionKey(connection, name);
        boolean placed = distribution.isEmpty()
                ? isReplicated(connection, name)
                : layout.table().key().containsAll(distribution);
        return placed ? TableClauses.Key.PRIMARY : TableClauses.Key.INDEX;
    }

    /** Whether all of a table's rows are in heap tables. Its partitions may differ from it and from each other. */
    static boolean isHeap(Connection connection, TableName table) throws SQLException {
        return StoredTable.leaves(connection, table).stream()
                .allMatch(leaf -> leaf.method().equals("heap"));
    }

    private static boolean isReplicated(Connection connection, TableName table) throws SQLException {
        return Sql.exists(
                connection,
                "SELECT 1 FROM gp_distribution_policy WHERE localoid = ?::regclass AND policytype = 'r'",
                Sql.quote(table));
    }

    /** The key's columns that can be hashed. All versions of a row stay on one segment, where a join finds them. */
    private static List<String> usualDistribution(Table table) {
        return table.keeping().keep().rowKey(table.key()).stream()
                .filter(column -> DistributionTypes.canPlaceRows(table, column))
                .toList();
    }

    /** Whether partitions can be created one by one, as in PostgreSQL. */
    boolean hasPartitionOf() {
        return server.since(10);
    }

    /** The access method of a table whose settings name none. */
    String usualStorage(Layout layout) {
        return layout.mode() == WriteMode.BULK ? "ao_column" : "heap";
    }

    /** Adds default compression to these options, and then the user's. A user's own method gets no default level. */
    final Map<String, String> compressed(Layout layout, String... options) {
        Stream<String> compression = layout.options().containsKey("compresstype")
                ? Stream.of()
                : Stream.of("compresstype=" + (server.zstd() ? "zstd" : "zlib"), "compresslevel=1");
        return layout.optionsOver(Stream.concat(Stream.of(options), compression).toArray(String[]::new));
    }

    private String storage(Layout layout) {
        return layout.accessMethod() != null
                ? layout.accessMethod()
                : StoredTable.methodIn(layout.options()).orElse(usualStorage(layout));
    }

    private static String spread(List<String> columns) {
        return columns.isEmpty() ? "RANDOMLY" : "BY (" + Sql.quote(columns) + ")";
    }

    @Override
    public final String distribution(List<String> columns) {
        return " DISTRIBUTED " + spread(columns);
    }

    @Override
    public final String heapStorage() {
        return " WITH (appendonly=false)";
    }

    @Override
    public final boolean isAppendOptimized(Connection connection, TableName table) throws SQLException {
        return StoredTable.leaves(connection, table).stream()
                .allMatch(leaf -> leaf.method().startsWith("ao_"));
    }

    @Override
    public final List<String> distributionKey(Connection connection, TableName table) throws SQLException {
        return Sql.strings(connection, """
                SELECT a.attname FROM gp_distribution_policy p, generate_series(0, 31) n, pg_attribute a
                WHERE p.localoid = ?::regclass AND a.attrelid = p.localoid AND a.attnum = p.distkey[n] ORDER BY n""", Sql.quote(table));
    }

    @Override
    public final boolean hasClassicPartitions(Connection connection, TableName table) throws SQLException {
        return !server.since(10)
                && Sql.exists(connection, "SELECT 1 FROM pg_partition WHERE parrelid = ?::regclass", Sql.quote(table));
    }

    @Override
    public final Map<String, String> sessionSettings() {
        // GPORCA is slow to plan, and a stage that is held in memory would tempt the planner to reread it for each row.
        return Map.of("optimizer", "off", "enable_material", "off");
    }

    @Override
    public final List<String> rowIdentity() {
        return List.of("gp_segment_id", "tableoid", "ctid");
    }

    /** A replicated table hides its system columns, since they differ between its copies. */
    @Override
    public List<String> rowIdentity(Connection connection, TableName table) throws SQLException {
        return isReplicated(connection, table) ? List.of() : rowIdentity();
    }

    @Override
    public Retyping retyping(Connection connection, TableName table, String column) throws SQLException {
        return GreenplumRetyping.of(connection, server, table, column, distributionKey(connection, table));
    }

    @Override
    public final OptionalLong logBytes(Connection connection) throws SQLException {
        String segments = "SELECT sum(at) FROM (SELECT " + logPosition() + " AS at FROM gp_dist_random('gp_id')) s";
        return OptionalLong.of(
                super.logBytes(connection).orElseThrow() + Long.parseLong(Sql.text(connection, segments)));
    }

    @Override
    List<Finding> hazards(Connection connection, StoredTable stored, TableClauses wanted) throws SQLException {
        List<Finding> findings = new ArrayList<>();
        List<String> key = wanted.layout.table().key();
        List<String> distribution = distributionKey(connection, stored.name());
        if (!key.isEmpty() && !key.containsAll(distribution)) {
            findings.add(Finding.warning(
                    "%s is distributed by %s, outside its key %s, so every delete moves rows between segments."
                            .formatted(stored.name(), distribution, key),
                    "Run on the target:  ALTER TABLE %s SET%s;"
                            .formatted(
                                    Sql.quote(stored.name()), distribution(usualDistribution(wanted.layout.table())))));
        }
        int hidden = hiddenPercent(connection, stored.name());
        if (hidden >= VACUUM_PERCENT) {
            findings.add(Finding.warning(
                    "%s%% of the rows in the append-optimized table %s are dead, and every scan still reads them."
                            .formatted(hidden, stored.name()),
                    "Run on the target:  VACUUM " + Sql.quote(stored.name()) + ";"));
        }
        return findings;
    }

    /** Asks each append-optimized partition by itself, since the server's function refuses a partitioned table. */
    private static int hiddenPercent(Connection connection, TableName table) throws SQLException {
        if (!Sql.exists(
                connection, "SELECT 1 FROM pg_catalog.pg_proc WHERE proname = '__gp_aovisimap_compaction_info'")) {
            return 0;
        }
        long hidden = 0;
        long total = 0;
        for (StoredTable leaf : StoredTable.leaves(connection, table)) {
            if (leaf.method().startsWith("ao_")) {
                long[] rows = Sql.list(
                                connection,
                                """
                        SELECT sum(hidden_tupcount), sum(total_tupcount)
                        FROM gp_toolkit.__gp_aovisimap_compaction_info(?::regclass::oid)""",
                                row -> new long[] {row.getLong(1), row.getLong(2)},
                                Sql.quote(leaf.name()))
                        .get(0);
                hidden += rows[0];
                total += rows[1];
            }
        }
        return total == 0 ? 0 : (int) (100 * hidden / total);
    }
}
