package io.copysync.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.FilterSql;
import io.copysync.postgres.NextCopyRow;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.SearchPath;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.LargeRows;
import io.copysync.source.live.LockWatch;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
import io.copysync.source.postgres.catalog.Catalog;
import io.copysync.source.postgres.catalog.CatalogTable;
import io.copysync.source.postgres.slot.Branch;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.UnreadableRows;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;
import org.postgresql.core.Query;

/** The snapshot that a temporary slot exports, which ties it to a log position. It lives as long as its connection. */
public final class ExportedSnapshot implements Snapshot {
    /** A part has at least 32 MB, since a smaller one is not worth a connection. */
    private static final long PAGES_PER_PART = 4096;

    private static final String SIZES = """
            SELECT coalesce(pg_partition_root(c.oid), c.oid)::oid::text,
              sum(CASE WHEN c.reltuples > 0 THEN c.reltuples ELSE c.relpages * 50::bigint END)::bigint,
              sum(c.relpages::bigint + coalesce(toast.relpages, 0))::bigint * current_setting('block_size')::int
            FROM pg_class c LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
            WHERE c.relkind = 'r' AND c.oid >= 16384 GROUP BY 1""";
    private static final String PAGES =
            "SELECT coalesce(max(pg_relation_size(oid)), 0) / current_setting('block_size')::int FROM unnest(?::oid[]) AS oid";
    private static final String SMALL =
            "SELECT oid FROM unnest(?::oid[]) AS oid WHERE pg_table_size(oid) <= 1024 * 1024";

    /** From this many reads on, one look at the catalog of all tables is cheaper than one for each. */
    private static final int READS_ONE_BY_ONE = 10;

    private static final String FILES = """
            SELECT encode(sha256(string_agg(oid || ':' || relfilenode, ' ' ORDER BY oid)::bytea), 'hex')
            FROM pg_class WHERE oid = ANY (?::oid[]) AND relkind = 'r'
            HAVING bool_and(relam = (SELECT oid FROM pg_am WHERE amname = 'heap'))""";
    private static final String UNTOUCHED = """
            SELECT 1 FROM pg_class WHERE oid = ANY (?::oid[])
            HAVING bool_and(relfilenode = coalesce(pg_relation_filenode(oid), 0)) AND ?::regclass = ?::oid""";

    private static final String ANY_TOUCHED = """
            SELECT 1 FROM unnest(?::oid[], ?::text[]) AS wanted (id, name) LEFT JOIN pg_class c ON c.oid = id
            WHERE c.relfilenode IS DISTINCT FROM pg_relation_filenode(id) OR name::regclass <> id""";

    private final Slot slot;
    private final Catalog catalog;
    private final Map<String, CatalogTable> surveyed;
    private final Connection exporter;
    private final LockWatch watch;
    private final LockWatch.Hold exported;
    private final LargeRows largeRows;
    private final String position;
    private final String name;
    private final String timeline;
    private final Map<String, Size> estimates = new HashMap<>();
    private final Map<String, String> conditions = new ConcurrentHashMap<>();
    private final Queue<Connection> idle = new ConcurrentLinkedQueue<>();
    private final Set<Connection> busy = ConcurrentHashMap.newKeySet();

    /** By table id, the connection whose transaction has locked and checked the table for {@link #readTogether}. */
    private final Map<String, Connection> sharing = new ConcurrentHashMap<>();

    private final AtomicInteger reads = new AtomicInteger();
    private @Nullable Map<Long, CatalogTable> standingAlone;

    private record Size(long rows, long bytes) {
        static final Size UNKNOWN = new Size(0, 0);
    }

    private interface Reading<T> {
        T run(Connection connection) throws SQLException;
    }

    /** Waits for the transactions that are open in the source. */
    public ExportedSnapshot(
            Slot slot, Catalog catalog, Map<String, CatalogTable> surveyed, int readers, StallLimit stalls)
            throws SQLException {
        this.largeRows = new LargeRows(readers);
        this.slot = slot;
        this.catalog = catalog;
        this.surveyed = surveyed;
        this.exporter = slot.connect(Map.of());
        String temporary = "copysync_copy_" + UUID.randomUUID().toString().replace("-", "");
        try {
            Sql.list(exporter, SIZES, row -> estimates.put(row.getString(1), new Size(row.getLong(2), row.getLong(3))));
            this.timeline = Sql.list(exporter, "IDENTIFY_SYSTEM", row -> row.getString("timeline"))
                    .get(0);
            // Any statement after the export would end the snapshot.
            long session = LockQueues.sessionOf(exporter);
            List<String> created = Sql.list(
                            exporter,
                            "CREATE_REPLICATION_SLOT " + temporary + " TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT",
                            row -> List.of(row.getString("consistent_point"), row.getString("snapshot_name")))
                    .get(0);
            this.position = created.get(0);
            this.name = created.get(1);
            this.watch = new LockWatch(new LockQueues(slot.url()), stalls);
            this.exported = watch.hold(session, null);
        } catch (SQLException e) {
            Connections.discard(exporter);
            throw e;
        }
    }

    @Override
    public String position() {
        return position;
    }

    @Override
    public long estimateRows(SourceTable table) {
        return estimates.getOrDefault(table.id(), Size.UNKNOWN).rows();
    }

    @Override
    public long estimateBytes(SourceTable table) {
        return estimates.getOrDefault(table.id(), Size.UNKNOWN).bytes();
    }

    @Override
    public Set<String> smallAmong(List<SourceTable> tables) {
        List<CatalogTable> plain =
                surveyed(tables).stream().filter(table -> !table.partitioned()).toList();
        if (plain.isEmpty()) {
            return Set.of();
        }
        try {
            return inSnapshot(plain.get(0), connection -> {
                Sql.execute(connection, "SET LOCAL lock_timeout = 200");
                return Set.copyOf(Sql.strings(
                        connection, SMALL, plain.stream().map(CatalogTable::id).collect(joining(",", "{", "}"))));
            });
        } catch (Outdated | TransientException e) {
            // A table is locked. Each one's own copy deals with that.
            return Set.of();
        }
    }

    @Override
    public boolean restrict(SourceTable table, String condition) {
        conditions.put(table.id(), " AND " + condition);
        return true;
    }

    @Override
    public List<Part> split(SourceTable source, List<String> columns, boolean binary, int atMost) {
        long pages = atMost == 1 ? 0 : pages(source).orElse(0);
        long count = Math.max(1, Math.min(atMost, pages / PAGES_PER_PART));
        List<Part> parts = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            Range range = new Range(
                    i == 0 ? Long.MIN_VALUE : pages * i / count,
                    i == count - 1 ? Long.MAX_VALUE : pages * (i + 1) / count);
            parts.add(select(source, columns, binary, new Subset(List.of(range), null)));
        }
        return parts;
    }

    /** A row stays on its page until it is updated, or the table gets a new file. */
    @Override
    public Optional<Extent> extent(SourceTable source) {
        OptionalLong pages = pages(source);
        return pages.isEmpty()
                ? Optional.empty()
                : files(source)
                        .map(files -> new Extent(timeline + " " + files, 0, pages.getAsLong() - 1, PAGES_PER_PART));
    }

    /** A promoted standby has the same pages, so an earlier timeline passes if it ended after the position. */
    @Override
    public boolean continues(SourceTable source, String epoch, String since) {
        return files(source)
                .filter(files -> epoch.equals(timeline + " " + files)
                        || ancestors().stream()
                                .anyMatch(branch -> epoch.equals(branch.timeline() + " " + files)
                                        && branch.lsn() >= Lsn.parse(since)))
                .isPresent();
    }

    private List<Branch> ancestors() {
        try {
            return Branch.before(Long.parseLong(timeline), slot);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the timelines of the source " + slot.url(), e);
        }
    }

    @Override
    public Part select(SourceTable source, List<String> columns, boolean binary, Subset subset) {
        CatalogTable table = requireNonNull(surveyed.get(source.id()));
        List<String> allTypes = binary ? source.binaryTypes() : null;
        List<String> names = source.table().columnNames();
        PackedRow.Layout layout = new PackedRow.Layout(
                columns.size(),
                allTypes == null
                        ? null
                        : columns.stream()
                                .map(column -> allTypes.get(names.indexOf(column)))
                                .toList());
        // A search by key must not become a scan of the pages, so there the condition hides ctid from the planner.
        List<List<Object>> keys = subset.keys();
        String pages = subset.ranges().stream()
                .map(range -> range.condition(keys == null ? "ctid" : "coalesce(ctid)", page -> "'(" + page + ",0)'"))
                .collect(joining(" OR ", "(", ")"));
        String select = "SELECT %s FROM %s WHERE %s".formatted(Sql.quote(columns), relation(table), pages)
                + conditions.getOrDefault(source.id(), "");
        Part alone = rows -> inSnapshot(table, connection -> {
            String byKey = keys == null ? "" : " AND " + KeyCondition.of(connection, source, keys);
            lock(connection, table);
            if (conditions.containsKey(source.id())) {
                return copyFiltered(connection, table.name(), select + byKey, layout, rows);
            }
            String pinned = SearchPath.openToRead(connection) ? " AND " + SearchPath.PINNED_FOR_ROWS : "";
            return copy(connection, table.name(), select + byKey + pinned, layout, rows);
        });
        return rows -> {
            Connection shared = sharing.get(source.id());
            if (shared == null || keys != null) {
                alone.read(rows);
                return;
            }
            try {
                copy(shared, table.name(), select, layout, rows);
            } catch (SQLException e) {
                throw explain(table.name(), e);
            }
        };
    }

    @Override
    public void readTogether(List<SourceTable> sources, Runnable reading) {
        // A read that has opened the search path pins it again before its rows, so it can have no successor.
        boolean done = !sources.isEmpty()
                && inSnapshot(surveyed(sources).get(0), connection -> {
                    if (SearchPath.openToRead(connection)) {
                        return false;
                    }
                    lockAll(connection, surveyed(sources));
                    sources.forEach(source -> sharing.put(source.id(), connection));
                    try {
                        reading.run();
                        return true;
                    } finally {
                        sources.forEach(source -> sharing.remove(source.id()));
                    }
                });
        if (!done) {
            reading.run();
        }
    }

    @Override
    public <T> Optional<T> query(SourceTable source, Query<T> query) {
        CatalogTable table = requireNonNull(surveyed.get(source.id()));
        return Optional.of(inSnapshot(table, connection -> {
            lock(connection, table);
            SearchPath.openToRead(connection);
            return query.run(connection, relation(table));
        }));
    }

    @Override
    public <T> Optional<T> query(List<SourceTable> sources, JointQuery<T> query) {
        List<CatalogTable> tables = surveyed(sources);
        return Optional.of(inSnapshot(tables.get(0), connection -> {
            lockAll(connection, tables);
            SearchPath.openToRead(connection);
            return query.run(
                    connection, tables.stream().map(ExportedSnapshot::relation).toList());
        }));
    }

    @Override
    public void close() {
        watch.close();
        // A cancel ends a statement that computes, and only a broken connection ends one that waits to send.
        for (Connection connection : busy) {
            Connections.discard(() -> PgDriver.cancel(connection));
            Connections.discard(() -> connection.abort(Runnable::run));
        }
        idle.forEach(Connections::discard);
        Connections.discard(exporter);
    }

    /** The size of the table or of its largest partition. Empty before PostgreSQL 14, which cannot scan a range of pages. */
    private OptionalLong pages(SourceTable source) {
        CatalogTable table = requireNonNull(surveyed.get(source.id()));
        return inSnapshot(
                table,
                connection -> connection.getMetaData().getDatabaseMajorVersion() < 14
                        ? OptionalLong.empty()
                        : OptionalLong.of(Long.parseLong(Sql.text(connection, PAGES, oids(table)))));
    }

    /**
     * Names the table's files as the snapshot sees them. They may be newer than the survey's, since a snapshot waits for a
     * rewrite that is under way. Empty unless all are heaps, whose rows are known to stay in place.
     */
    private Optional<String> files(SourceTable source) {
        CatalogTable table = requireNonNull(surveyed.get(source.id()));
        return inSnapshot(table, connection -> Sql.strings(connection, FILES, oids(table))).stream()
                .findFirst();
    }

    private boolean copyFiltered(
            Connection connection, TableName table, String select, PackedRow.Layout layout, Consumer<Row> rows)
            throws SQLException {
        Sql.execute(connection, FilterSql.USE_ROLES_SEARCH_PATH);
        try {
            return copy(connection, table, select, layout, rows);
        } catch (SQLException e) {
            throw UnreadableRows.cause(e).isPresent() ? e : FilterSql.withoutValues(e);
        }
    }

    private boolean copy(
            Connection connection, TableName table, String select, PackedRow.Layout layout, Consumer<Row> rows)
            throws SQLException {
        String format = layout.binaryTypes() == null ? "text" : "binary";
        CopyOut copy = PgDriver.copyApi(connection).copyOut("COPY (" + select + ") TO STDOUT (FORMAT " + format + ")");
        CopyRows decoder = new CopyRows(layout);
        NextCopyRow next = new NextCopyRow(connection);
        try {
            while (true) {
                largeRows.expect(table, next.bytes());
                byte[] message = copy.readFromCopy();
                if (message == null) {
                    return true;
                }
                watch.progressed();
                Row row = decoder.decode(message);
                if (row != null) {
                    rows.accept(row);
                }
            }
        } finally {
            largeRows.leave();
        }
    }

    /** Locks the table against DDL, and checks that it has had none. After a rewrite or TRUNCATE, an older snapshot would see no rows. */
    private void lock(Connection connection, CatalogTable table) throws SQLException {
        Sql.execute(
                connection,
                "%s; SELECT 1 FROM %s LIMIT 0; %s".formatted(SearchPath.OPEN, relation(table), SearchPath.PIN));
        CatalogTable then = asOfSnapshot(connection, table);
        if (then == null
                || !then.isLike(table)
                || !Sql.exists(connection, UNTOUCHED, oids(table), Sql.quote(table.name()), table.oid())) {
            throw new Outdated(table.name());
        }
    }

    /** Does what {@link #lock} does for tables that are not partitioned. It fails where it would wait with the others locked. */
    private void lockAll(Connection connection, List<CatalogTable> tables) throws SQLException {
        Sql.execute(
                connection,
                tables.stream()
                        .map(ExportedSnapshot::relation)
                        .collect(joining(", ", "LOCK TABLE ", " IN ACCESS SHARE MODE NOWAIT")));
        reads.addAndGet(tables.size());
        for (CatalogTable table : tables) {
            CatalogTable then = asOfSnapshot(connection, table);
            if (then == null || !then.isLike(table)) {
                throw new Outdated(table.name());
            }
        }
        if (Sql.exists(
                connection,
                ANY_TOUCHED,
                tables.stream().map(CatalogTable::id).collect(joining(",", "{", "}")),
                tables.stream().map(table -> Sql.quote(table.name())).toArray(String[]::new))) {
            throw new Outdated(tables.get(0).name());
        }
    }

    private List<CatalogTable> surveyed(List<SourceTable> sources) {
        return sources.stream()
                .map(source -> requireNonNull(surveyed.get(source.id())))
                .toList();
    }

    private @Nullable CatalogTable asOfSnapshot(Connection connection, CatalogTable table) throws SQLException {
        if (!standsAlone(table) || reads.incrementAndGet() <= READS_ONE_BY_ONE) {
            return catalog.tables(connection, table.oid()).get(table.oid());
        }
        synchronized (reads) {
            if (standingAlone == null) {
                standingAlone = catalog.tablesAmong(
                        connection,
                        surveyed.values().stream()
                                .filter(ExportedSnapshot::standsAlone)
                                .map(CatalogTable::oid)
                                .collect(toSet()));
            }
            return standingAlone.get(table.oid());
        }
    }

    /** Whether its description comes from the snapshot alone. The names of types and the text of expressions are always today's. */
    private static boolean standsAlone(CatalogTable table) {
        return !table.partitioned()
                && table.columns().needs().isEmpty()
                && table.attributes().stream().allMatch(column -> column.computed() == CatalogTable.Computed.NO);
    }

    private static String relation(CatalogTable table) {
        return (table.partitioned() ? "" : "ONLY ") + Sql.quote(table.name());
    }

    private <T> T inSnapshot(CatalogTable table, Reading<T> reading) {
        Connection connection = idle.poll();
        LockWatch.Hold hold = null;
        try {
            connection = connection == null ? Connections.open(slot.url()) : connection;
            busy.add(connection);
            hold = watch.hold(LockQueues.sessionOf(connection), table.name());
            Sql.execute(
                    connection,
                    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " + Sql.literal(name)
                            + "; SET LOCAL row_security = off");
            T result = reading.run(connection);
            // A read that has ended is good, even if its session has given way since.
            if (hold.release()) {
                Sql.execute(connection, "COMMIT");
                busy.remove(connection);
                idle.add(connection);
                connection = null;
            }
            return result;
        } catch (OutOfMemoryError e) {
            throw UnreadableRows.inCopy(table.name(), e).orElseThrow(() -> e);
        } catch (SQLException | RuntimeException e) {
            if (exported.gaveWay() || (hold != null && hold.gaveWay())) {
                throw watch.postpone(table.name());
            }
            throw e instanceof SQLException sql ? explain(table.name(), sql) : (RuntimeException) e;
        } finally {
            if (hold != null) {
                hold.release();
            }
            if (connection != null) {
                busy.remove(connection);
                Connections.discard(connection);
            }
        }
    }

    private static RuntimeException explain(TableName table, SQLException e) {
        Optional<NeedsAttentionException> unreadable = UnreadableRows.inCopy(table, e);
        if (unreadable.isPresent()) {
            return unreadable.get();
        }
        String state = SqlErrors.state(e);
        if (Set.of("42P01", "42703", "3F000").contains(state)) {
            return new Outdated(table);
        }
        String doing = "Cannot read " + table + " in the source";
        boolean snapshotIsGone = Set.of("22023", "42704", "55000").contains(state);
        return snapshotIsGone
                ? new TransientException(doing + ": " + SqlErrors.describe(e), e)
                : SqlErrors.explain(doing, e);
    }

    private static String oids(CatalogTable table) {
        return Stream.concat(Stream.of(table.oid()), table.partitions().stream().map(CatalogTable.Partition::oid))
                .map(String::valueOf)
                .collect(joining(",", "{", "}"));
    }
}
