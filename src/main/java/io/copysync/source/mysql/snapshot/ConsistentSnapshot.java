package io.copysync.source.mysql.snapshot;

import static java.util.stream.Collectors.joining;

import io.copysync.TransientException;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.Snapshot.Extent;
import io.copysync.source.live.SourceTable;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.catalog.MySqlFingerprint;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.BinlogCheckpoint;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.Flavor;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.Names;
import io.copysync.source.mysql.value.ValueConverters;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The source's rows as of one binlog position, read on several connections. MariaDB tells a transaction's position.
 * MySQL does not, so there the tables are locked for the moment that it takes to start the transactions.
 */
public final class ConsistentSnapshot implements Snapshot {
    /** All synced tables, and those that are expected to be read: only these are locked. */
    public record Scope(List<TableDefinition> tables, Set<TableName> wanted) {}

    private static final int TRIES_FOR_ONE_POSITION = 3;
    private static final int ROWS_PER_PART = 50_000;
    private static final int DEFINITION_CHANGED = 1412;

    private final SourceServer server;
    private final ValueConverters values;

    private final Set<TableName> covered;
    private final List<Connection> all = new CopyOnWriteArrayList<>();
    private final BlockingQueue<Connection> idle = new java.util.concurrent.LinkedBlockingQueue<>();
    /** For each non-transactional table, the connection that keeps it locked until it has been read. */
    private final Map<TableName, Connection> locks = new ConcurrentHashMap<>();

    private final BinlogCheckpoint position;

    public ConsistentSnapshot(
            SourceServer server,
            ValueConverters values,
            Scope scope,
            int readers,
            Function<BinlogPosition, BinlogCheckpoint> describe) {
        List<TableDefinition> tables = scope.tables();
        Set<TableName> wanted = scope.wanted();
        this.server = server;
        this.values = values;

        List<TableDefinition> toCopy =
                tables.stream().filter(table -> wanted.contains(table.name())).toList();
        this.covered = tables.stream()
                .filter(table ->
                        wanted.contains(table.name()) || (table.transactional() && server.flavor() == Flavor.MARIADB))
                .map(TableDefinition::name)
                .collect(Collectors.toSet());
        try {
            List<Connection> connections = new ArrayList<>();
            for (int i = 0; i < readers; i++) {
                connections.add(open());
            }
            for (TableDefinition table : toCopy) {
                if (!table.transactional()) {
                    locks.put(table.name(), lock(List.of(table)));
                }
            }
            BinlogPosition started = server.flavor() == Flavor.MARIADB
                    ? startUnlocked(connections)
                    : startLocked(
                            connections,
                            toCopy.stream()
                                    .filter(TableDefinition::transactional)
                                    .toList());
            this.position = describe.apply(started);
        } catch (SQLException e) {
            close();
            throw ServerErrors.isMissingTable(e)
                    ? new TransientException("A table was dropped or renamed as its copy began.", e)
                    : ServerErrors.explain("Cannot begin a consistent copy of the source", e);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public String position() {
        return position.toString();
    }

    @Override
    public long estimateRows(SourceTable table) {
        return statistic("table_rows", table);
    }

    @Override
    public long estimateBytes(SourceTable table) {
        return statistic("data_length", table);
    }

    private long statistic(String column, SourceTable table) {
        TableName name = table.table().name();
        String query = "SELECT COALESCE(MAX(" + column
                + "), 0) FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";
        return Long.parseLong(
                server.ask("Cannot read the size of " + name, c -> Sql.text(c, query, name.schema(), name.name())));
    }

    @Override
    public List<Part> split(SourceTable table, List<String> columns, boolean binary, int atMost) {
        TableDefinition definition = MySqlFingerprint.parse(table.fingerprint()).table();
        if (!covered.contains(definition.name())) {
            // The table was not locked when the snapshot began. After the next survey it will be.
            return List.of(rows -> {
                throw new Outdated(definition.name());
            });
        }
        long parts = definition.transactional() ? Math.min(atMost, estimateRows(table) / ROWS_PER_PART) : 1;
        return ranges(definition, parts).stream()
                .<Part>map(range -> rows -> read(definition, columns, range, rows))
                .toList();
    }

    @Override
    public Optional<Extent> extent(SourceTable table) {
        TableDefinition definition = MySqlFingerprint.parse(table.fingerprint()).table();
        if (!covered.contains(definition.name())
                || !definition.transactional()
                || !KeyConditions.supports(definition)) {
            return Optional.empty();
        }
        List<BigInteger> ends = keyEnds(definition);
        BigInteger parts = BigInteger.valueOf(Math.max(1, estimateRows(table) / ROWS_PER_PART));
        BigInteger grain = ends.get(1).subtract(ends.get(0)).divide(parts).add(BigInteger.ONE);
        return Optional.of(
                new Extent(server.id() + position.term(), clamp(ends.get(0)), clamp(ends.get(1)), clamp(grain)));
    }

    @Override
    public Part select(SourceTable table, List<String> columns, boolean binary, Subset subset) {
        TableDefinition definition = MySqlFingerprint.parse(table.fingerprint()).table();
        return rows -> read(definition, columns, KeyConditions.of(definition, subset), rows);
    }

    private static long clamp(BigInteger number) {
        return number.min(BigInteger.valueOf(Long.MAX_VALUE - 1)).longValue();
    }

    @Override
    public void close() {
        for (Connection connection : all) {
            Connections.discard(idle.contains(connection) ? connection : () -> connection.abort(Runnable::run));
        }
    }

    private Connection open() throws SQLException {
        Connection connection = server.connect();
        all.add(connection);
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        return connection;
    }

    private Connection lock(List<TableDefinition> tables) throws SQLException {
        Connection holder = open();
        if (!tables.isEmpty()) {
            Sql.execute(
                    holder,
                    tables.stream()
                            .map(table -> Names.quote(table.name()) + " READ")
                            .collect(joining(", ", "LOCK TABLES ", "")));
        }
        return holder;
    }

    private BinlogPosition startLocked(List<Connection> readers, List<TableDefinition> tables) throws SQLException {
        try (Connection holder = lock(tables)) {
            for (Connection reader : readers) {
                start(reader);
            }
            idle.addAll(readers);
            return server.head(holder);
        }
    }

    /**
     * Starts the transactions, and keeps the largest group that got one position. On a busy server that may not be all.
     */
    private BinlogPosition startUnlocked(List<Connection> readers) throws SQLException {
        for (int tries = 1; ; tries++) {
            for (Connection reader : readers) {
                start(reader);
            }
            Map<BinlogPosition, List<Connection>> byPosition = new HashMap<>();
            for (Connection reader : readers) {
                Map<String, String> status = SourceServer.pairs(reader, "SHOW STATUS LIKE 'binlog\\_snapshot\\_%'");
                BinlogPosition at = BinlogPosition.parse(
                        status.get("binlog_snapshot_file") + ":" + status.get("binlog_snapshot_position"));
                byPosition.computeIfAbsent(at, any -> new ArrayList<>()).add(reader);
            }
            if (byPosition.size() == 1 || tries == TRIES_FOR_ONE_POSITION) {
                var most = Collections.max(
                        byPosition.entrySet(),
                        Comparator.comparingInt(group -> group.getValue().size()));
                idle.addAll(most.getValue());
                readers.stream().filter(reader -> !idle.contains(reader)).forEach(Connections::discard);
                return most.getKey();
            }
        }
    }

    private static void start(Connection reader) throws SQLException {
        Sql.execute(reader, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    }

    /** Returns conditions that together cover every row. Only a key that starts with an integer can be split. */
    private List<String> ranges(TableDefinition table, long parts) {
        if (parts < 2
                || table.key().isEmpty()
                || table.column(table.key().get(0)).kind() != ColumnKind.INTEGER) {
            return List.of("TRUE");
        }
        String key = Names.quote(table.key().get(0));
        List<BigInteger> ends = keyEnds(table);
        BigInteger step = ends.get(1)
                .subtract(ends.get(0))
                .divide(BigInteger.valueOf(parts))
                .add(BigInteger.ONE);
        List<String> ranges = new ArrayList<>();
        for (BigInteger from = ends.get(0); from.compareTo(ends.get(1)) <= 0; from = from.add(step)) {
            ranges.add(key + " BETWEEN " + from + " AND "
                    + from.add(step).subtract(BigInteger.ONE).min(ends.get(1)));
        }
        return ranges;
    }

    /** The lowest and the highest value of the key's first column. */
    private List<BigInteger> keyEnds(TableDefinition table) {
        String query = "SELECT COALESCE(MIN(%s), 0), COALESCE(MAX(%1$s), 0) FROM %s"
                .formatted(Names.quote(table.key().get(0)), Names.quote(table.name()));
        return withTable(
                table,
                c -> Sql.list(
                                c,
                                query,
                                row -> List.of(new BigInteger(row.getString(1)), new BigInteger(row.getString(2))))
                        .get(0));
    }

    private void read(TableDefinition table, List<String> columns, String range, Consumer<Row> rows) {
        TableReader selection = new TableReader(table, columns, values);
        withTable(table, connection -> selection.read(connection, server.flavor(), range, rows));
        Connections.discard(locks.remove(table.name()));
    }

    /** Runs work on an idle reader, once the table is locked against DDL and still has its surveyed definition. */
    private <T> T withTable(TableDefinition table, SourceServer.Work<T> work) {
        if (!table.transactional() && !locks.containsKey(table.name())) {
            throw new Outdated(table.name());
        }
        Connection reader = take();
        // A waiting writer would block every connection but the one that holds the table's lock.
        Connection connection = locks.getOrDefault(table.name(), reader);
        try {
            Sql.execute(reader, "SAVEPOINT part");
            Sql.execute(connection, "SELECT 1 FROM " + Names.quote(table.name()) + " LIMIT 0");
            T result = MySqlCatalog.table(server, connection, table.name())
                            .filter(table::equals)
                            .isPresent()
                    ? work.run(connection)
                    : null;
            // This releases the metadata lock. Otherwise DDL would wait for the whole copy, and block all statements
            // behind it.
            Sql.execute(reader, "ROLLBACK TO part");
            if (result == null) {
                throw new Outdated(table.name());
            }
            return result;
        } catch (SQLException e) {
            throw e.getErrorCode() == DEFINITION_CHANGED || ServerErrors.isMissingTable(e)
                    ? new Outdated(table.name())
                    : ServerErrors.explain("Cannot copy " + table.name(), e);
        } finally {
            idle.add(reader);
        }
    }

    private Connection take() {
        try {
            return idle.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("The copy was interrupted.", e);
        }
    }
}
