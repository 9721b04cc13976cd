package io.copysync.target.dialect;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** The behaviour that all engines inherit from PostgreSQL. Each dialect overrides what its engine does differently. */
abstract class BaseDialect implements Dialect {
    static final int USUAL_ROWS = 30_000;
    static final long USUAL_BYTES = 32L << 20;

    final Settings settings;
    final Server server;
    private final String name;
    private final Set<Trait> traits;

    BaseDialect(String name, Set<Trait> traits, Settings settings, Server server) {
        this.name = name;
        this.traits = traits;
        this.settings = settings;
        this.server = server;
    }

    /** The table as its write mode and the user's settings want it. */
    abstract TableClauses define(Layout layout);

    Batching batching(WriteMode mode) {
        return switch (mode) {
            case SINGLE -> new Batching(USUAL_ROWS, USUAL_BYTES, Duration.ofMillis(10));
            case NORMAL -> new Batching(USUAL_ROWS, USUAL_BYTES, Duration.ofMillis(250));
            case BULK -> new Batching(300_000, 128L << 20, Duration.ofSeconds(10));
        };
    }

    /** One batch holds all tables, so it takes the shortest delay and the largest size of the write modes in use. */
    @Override
    public final Batching batching() {
        List<WriteMode> modes = modesInUse();
        Batching largest = batching(Collections.max(modes));
        return new Batching(
                largest.rows(),
                largest.bytes(),
                batching(Collections.min(modes)).delay());
    }

    @Override
    public final boolean takesSmallBatches() {
        return has(Trait.CHEAP_COMMITS) && !modesInUse().contains(WriteMode.BULK);
    }

    final List<WriteMode> modesInUse() {
        Map<String, WriteMode> modes = new HashMap<>(settings.each(StorageKeys.TABLE_WRITE_MODE));
        modes.putIfAbsent("*", settings.get(StorageKeys.WRITE_MODE));
        return List.copyOf(modes.values());
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    @Override
    public List<String> createTable(Table table, TableName source, boolean withKey) {
        return creatable(table, source).create(table.name(), withKey);
    }

    @Override
    public final List<String> addKey(Connection connection, Table table, TableName source) throws SQLException {
        TableClauses definition = define(Layout.of(settings, table, source));
        definition.key = Collections.max(List.of(definition.key, strongestKey(connection, definition.layout)));
        return definition.addKey(table.name());
    }

    /** The strongest kind of key that an existing table can have, given how it is really stored. */
    TableClauses.Key strongestKey(Connection connection, Layout layout) throws SQLException {
        return TableClauses.Key.PRIMARY;
    }

    final TableClauses creatable(Table table, TableName source) {
        for (Column column : table.columns()) {
            if (column.generation() != null && !server.since(12)) {
                throw new NeedsAttentionException("""
                        %s.%s is a generated column, which this release of the target cannot compute.
                        Leave it out:  --set table.%s.exclude-columns=%s""".formatted(table.name(), column.name(), source, column.name()));
            }
        }
        return define(Layout.of(settings, table, source));
    }

    @Override
    public String distribution(List<String> columns) {
        return "";
    }

    @Override
    public String heapStorage() {
        return "";
    }

    @Override
    public boolean isAppendOptimized(Connection connection, TableName table) throws SQLException {
        return false;
    }

    @Override
    public List<String> distributionKey(Connection connection, TableName table) throws SQLException {
        return List.of();
    }

    @Override
    public boolean hasClassicPartitions(Connection connection, TableName table) throws SQLException {
        return false;
    }

    @Override
    public String copyOptions() {
        return "";
    }

    @Override
    public Map<String, String> sessionSettings() {
        return Map.of();
    }

    List<String> rowIdentity() {
        return List.of("tableoid", "ctid");
    }

    @Override
    public List<String> rowIdentity(Connection connection, TableName table) throws SQLException {
        return rowIdentity();
    }

    @Override
    public Retyping retyping(Connection connection, TableName table, String column) throws SQLException {
        return Retyping.PLAIN;
    }

    @Override
    public List<Node> nodes(Connection connection) throws SQLException {
        return List.of();
    }

    @Override
    public List<Finding> limits(Table table) {
        return List.of();
    }

    @Override
    public int maxArrayRows() {
        return 0;
    }

    @Override
    public int rowsPerLoadCommit() {
        return 0;
    }

    @Override
    public final List<Finding> inspect(Connection connection, Table table, TableName source) throws SQLException {
        TableClauses wanted = define(Layout.of(settings, table, source));
        StoredTable stored = StoredTable.read(connection, table.name());
        List<Finding> findings = new ArrayList<>();
        stored.differenceFrom(wanted).ifPresent(findings::add);
        stored.missingIndex(connection, wanted).ifPresent(findings::add);
        findings.addAll(hazards(connection, stored, wanted));
        return findings;
    }

    @Override
    public List<Finding> unusedSettings() {
        return Stream.of(StorageKeys.WRITE_BUFFER, StorageKeys.WRITES_IN_FLIGHT)
                .filter(setting -> settings.find(setting).isPresent())
                .map(setting -> Finding.warning(
                        setting.key() + " has no effect, since the target is not YugabyteDB.", "Remove it."))
                .toList();
    }

    @Override
    public List<Finding> inspect(Batching limits) {
        boolean small = limits.rows() < USUAL_ROWS
                || limits.bytes() < batching(WriteMode.BULK).bytes() / 4
                || limits.delay().compareTo(Duration.ofSeconds(1)) <= 0;
        List<Finding> findings = new ArrayList<>(unusedSettings());
        if (!small || !modesInUse().contains(WriteMode.BULK)) {
            return findings;
        }
        findings.add(Finding.warning(
                "Tables in bulk mode get small batches, which compress badly: at most %s changes, %s MB or %s ms."
                        .formatted(
                                limits.rows(),
                                limits.bytes() >> 20,
                                limits.delay().toMillis()),
                "Raise batch.max-rows, batch.max-bytes (or the heap) and batch.max-delay, or give these tables a sync"
                        + " of their own."));
        return findings;
    }

    /** Findings about an existing table that apply only to this engine. */
    List<Finding> hazards(Connection connection, StoredTable stored, TableClauses wanted) throws SQLException {
        return List.of();
    }

    @Override
    public OptionalLong logBytes(Connection connection) throws SQLException {
        return OptionalLong.of(Long.parseLong(Sql.text(connection, "SELECT " + logPosition())));
    }

    final String logPosition() {
        return (server.since(10) ? "pg_current_wal_insert_lsn()" : "pg_current_xlog_insert_location()") + " - '0/0'";
    }
}
