package io.copysync.source.mysql.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.TransientException;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LargeRows;
import io.copysync.source.live.LockWatch;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.Snapshot.Extent;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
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
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The source's rows as of one binlog position, read on several connections. MariaDB tells a transaction's position.
 * MySQL does not, so there the tables are locked for the moment that it takes to start the transactions.
 */
public final class ConsistentSnapshot implements Snapshot {
    /**
     * What all snapshots of one source share.
     *
     * @param maxSpool the local disk that tables without transactions may take
     */
    public record Context(
            SourceServer server,
            ValueConverters values,
            BiPredicate<TableName, String> includesColumn,
            long maxSpool,
            StallLimit stalls,
            Function<BinlogPosition, BinlogCheckpoint> describe) {}

    private static final int TRIES_FOR_ONE_POSITION = 3;
    private static final int ROWS_PER_PART = 50_000;
    private static final int DEFINITION_CHANGED = 1412;

    /** While LOCK TABLES waits for one table, it blocks the writers of those that it has got. */
    private static final int LOCK_SECONDS = 2;

    private static final int TABLES_LOCKED_PER_SECOND = 500;

    private final SourceServer server;
    private final ValueConverters values;
    private final LargeRows largeRows;
    private final Set<TableName> covered;
    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

    /** The connections that have the snapshot. One that is lost cannot be replaced. */
    private final Set<Connection> readers = ConcurrentHashMap.newKeySet();

    private final BlockingQueue<Connection> idle = new LinkedBlockingQueue<>();
    private final LockWatch watch;

    /** The tables that each reader keeps locked against DDL. */
    private final Map<Connection, Map<TableName, LockWatch.Hold>> holds = new ConcurrentHashMap<>();

    /** Each reader's transaction, which holds back the purge of old rows also while it reads nothing. */
    private final Map<Connection, LockWatch.Hold> transactions = new ConcurrentHashMap<>();

    private final @Nullable SpooledTables spooled;
    private final BinlogCheckpoint position;

    /** See {@link io.copysync.source.live.LiveSource#snapshot(int, List)}. */
    public ConsistentSnapshot(Context context, int mostReaders, List<List<SourceTable>> wanted) {
        this.server = context.server();
        this.values = context.values();
        this.largeRows = new LargeRows(mostReaders);
        List<TableDefinition> tables = SpooledTables.admit(
                wanted.stream()
                        .map(group -> group.stream()
                                .map(ConsistentSnapshot::definition)
                                .toList())
                        .toList(),
                name -> statistic("data_length", name));
        this.covered = tables.stream().map(TableDefinition::name).collect(Collectors.toSet());
        List<TableDefinition> transactional =
                tables.stream().filter(TableDefinition::transactional).toList();
        List<TableDefinition> others =
                tables.stream().filter(table -> !table.transactional()).toList();
        try {
            this.watch = new LockWatch(new MetadataLocks(server), context.stalls());
            opened.push(watch);
            for (int i = 0; i < (transactional.isEmpty() ? 1 : mostReaders); i++) {
                Connection reader = server.connect();
                readers.add(reader);
                transactions.put(reader, watch.hold(MetadataLocks.sessionOf(reader), null));
                reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            }
            Connection holder = others.isEmpty() ? null : lock(others);
            BinlogPosition started = server.flavor() == Flavor.MARIADB ? startUnlocked() : startLocked(transactional);
            idle.addAll(readers);
            this.spooled = holder == null ? null : new SpooledTables(context, holder, others);
            if (spooled != null) {
                opened.push(spooled);
            }
            this.position = context.describe().apply(started);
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
        return statistic("table_rows", table.table().name());
    }

    @Override
    public long estimateBytes(SourceTable table) {
        return statistic("data_length", table.table().name());
    }

    private long statistic(String column, TableName name) {
        String query = "SELECT COALESCE(MAX(" + column
                + "), 0) FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";
        return Long.parseLong(
                server.ask("Cannot read the size of " + name, c -> Sql.text(c, query, name.schema(), name.name())));
    }

    @Override
    public List<Part> split(SourceTable table, List<String> columns, boolean binary, int atMost) {
        TableDefinition definition = definition(table);
        if (!covered.contains(definition.name())) {
            return List.of(rows -> {
                throw new Postponed(definition.name(), "only a few tables without transactions are locked at a time");
            });
        }
        long parts = definition.transactional() ? Math.min(atMost, estimateRows(table) / ROWS_PER_PART) : 1;
        return ranges(definition, parts).stream()
                .<Part>map(range -> rows -> read(definition, columns, range, rows))
                .toList();
    }

    @Override
    public Optional<Extent> extent(SourceTable table) {
        TableDefinition definition = definition(table);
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
        TableDefinition definition = definition(table);
        return rows -> read(definition, columns, KeyConditions.of(definition, subset), rows);
    }

    private static long clamp(BigInteger number) {
        return number.min(BigInteger.valueOf(Long.MAX_VALUE - 1)).longValue();
    }

    @Override
    public void close() {
        for (Connection reader : readers) {
            Connections.discard(idle.contains(reader) ? reader : () -> reader.abort(Runnable::run));
        }
        readers.clear();
        opened.forEach(Connections::discard);
    }

    private static TableDefinition definition(SourceTable table) {
        return MySqlFingerprint.parse(table.fingerprint()).table();
    }

    private Connection lock(List<TableDefinition> tables) throws SQLException {
        Connection holder = server.connect();
        opened.push(holder);
        try (Statement statement = holder.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.setQueryTimeout(LOCK_SECONDS + tables.size() / TABLES_LOCKED_PER_SECOND);
            if (!tables.isEmpty()) {
                statement.execute(tables.stream()
                        .map(table -> Names.quote(table.name()) + " READ")
                        .collect(joining(", ", "LOCK TABLES ", "")));
            }
        } catch (SQLException e) {
            if (e instanceof SQLTimeoutException || ServerErrors.isLockTimeout(e)) {
                throw new TransientException("Cannot lock the source's tables for the start of a snapshot, since a"
                        + " transaction or statement that writes to them is still open.");
            }
            throw e;
        }
        return holder;
    }

    private BinlogPosition startLocked(List<TableDefinition> tables) throws SQLException {
        try (Connection holder = lock(tables)) {
            for (Connection reader : readers) {
                start(reader);
            }
            return server.head(holder);
        }
    }

    /**
     * Starts the transactions, and keeps the largest group that got one position. On a busy server that may not be all.
     */
    private BinlogPosition startUnlocked() throws SQLException {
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
                readers.stream()
                        .filter(reader -> !most.getValue().contains(reader))
                        .forEach(this::lose);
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
        Consumer<@Nullable Object[]> converting = cells -> {
            watch.progressed();
            rows.accept(selection.convert(cells));
        };
        if (table.transactional()) {
            withTable(table, connection -> {
                selection.scan(connection, server.flavor(), range, largeRows, converting);
                return true;
            });
        } else {
            requireNonNull(spooled).read(table.name(), columns, largeRows, converting);
        }
    }

    /** Runs work on an idle reader, once the table is locked against DDL and still has its surveyed definition. */
    private <T> T withTable(TableDefinition table, SourceServer.Work<T> work) {
        Connection reader = take(table.name());
        Map<TableName, LockWatch.Hold> held = holdsOf(reader);
        boolean rolledBack = false;
        try {
            watch.progressed();
            Sql.execute(reader, "SAVEPOINT part");
            MetadataLocks.take(reader, table.name());
            if (!held.containsKey(table.name())) {
                held.put(table.name(), watch.hold(MetadataLocks.sessionOf(reader), table.name()));
            }
            T result = TableReader.isAsSurveyed(server, reader, table) ? work.run(reader) : null;
            Sql.execute(reader, "ROLLBACK TO part");
            rolledBack = true;
            if (result == null) {
                throw new Outdated(table.name());
            }
            return result;
        } catch (SQLException e) {
            if (gaveWay(reader) || ServerErrors.isLockTimeout(e)) {
                throw gaveWay(reader)
                        ? watch.postpone(table.name())
                        : new Postponed(table.name(), "it is locked in the source");
            }
            throw e.getErrorCode() == DEFINITION_CHANGED || ServerErrors.isMissingTable(e)
                    ? new Outdated(table.name())
                    : ServerErrors.explain("Cannot copy " + table.name(), e);
        } finally {
            if ((rolledBack || rollsBack(reader)) && isUsableAfterRollback(reader)) {
                idle.add(reader);
            } else {
                lose(reader);
            }
        }
    }

    /**
     * MySQL releases a metadata lock at the rollback to a savepoint. MariaDB with a binlog keeps it until the transaction
     * ends, so there a reader stays watched for every table that it has read.
     */
    private boolean isUsableAfterRollback(Connection reader) {
        if (server.flavor() == Flavor.MARIADB) {
            return !gaveWay(reader);
        }
        boolean usable = holdsOf(reader).values().stream().allMatch(LockWatch.Hold::release);
        holds.remove(reader);
        return usable;
    }

    private Map<TableName, LockWatch.Hold> holdsOf(Connection reader) {
        return holds.computeIfAbsent(reader, any -> new ConcurrentHashMap<>());
    }

    private boolean gaveWay(Connection reader) {
        return requireNonNull(transactions.get(reader)).gaveWay()
                || holdsOf(reader).values().stream().anyMatch(LockWatch.Hold::gaveWay);
    }

    /** Whether a reader whose work has failed still has its snapshot. */
    private static boolean rollsBack(Connection reader) {
        try {
            Sql.execute(reader, "ROLLBACK TO part");
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    private void lose(Connection reader) {
        holdsOf(reader).values().forEach(LockWatch.Hold::release);
        requireNonNull(transactions.get(reader)).release();
        readers.remove(reader);
        Connections.discard(reader);
    }

    private Connection take(TableName table) {
        try {
            while (!readers.isEmpty()) {
                Connection reader = idle.poll(100, TimeUnit.MILLISECONDS);
                if (reader != null && gaveWay(reader)) {
                    lose(reader);
                } else if (reader != null) {
                    return reader;
                }
            }
            throw watch.hasStalled()
                    ? watch.postpone(table)
                    : new Postponed(table, "its snapshot has no connection left");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("The copy was interrupted.", e);
        }
    }
}
