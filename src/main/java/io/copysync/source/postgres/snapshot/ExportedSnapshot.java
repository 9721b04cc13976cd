package io.copysync.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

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
import java.util.function.Consumer;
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

    private static final String FILES = """
            SELECT encode(sha256(string_agg(oid || ':' || relfilenode, ' ' ORDER BY oid)::bytea), 'hex')
            FROM pg_class WHERE oid = ANY (?::oid[]) AND relkind = 'r'
            HAVING bool_and(relam = (SELECT oid FROM pg_am WHERE amname = 'heap'))""";
    private final Slot slot;
    private final TableLocks locks;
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
        this.locks = new TableLocks(catalog, surveyed.values());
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
        String select = "SELECT %s FROM %s WHERE %s".formatted(Sql.quote(columns), TableLocks.relation(table), pages)
                + conditions.getOrDefault(source.id(), "");
        Part alone = rows -> inSnapshot(table, connection -> {
            String byKey = keys == null ? "" : " AND " + KeyCondition.of(connection, source, keys);
            locks.lock(connection, table);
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
                    locks.lockAll(connection, surveyed(sources));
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
            locks.lock(connection, table);
            SearchPath.openToRead(connection);
            return query.run(connection, TableLocks.relation(table));
        }));
    }

    @Override
    public <T> Optional<T> query(List<SourceTable> sources, JointQuery<T> query) {
        List<CatalogTable> tables = surveyed(sources);
        return Optional.of(inSnapshot(tables.get(0), connection -> {
            locks.lockAll(connection, tables);
            SearchPath.openToRead(connection);
            return query.run(
                    connection, tables.stream().map(TableLocks::relation).toList());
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
                        : OptionalLong.of(
                                Long.parseLong(Sql.text(connection, PAGES, TableLocks.oids(List.of(table))))));
    }

    /**
     * Names the table's files as the snapshot sees them. They may be newer than the survey's, since a snapshot waits for a
     * rewrite that is under way. Empty unless all are heaps, whose rows are known to stay in place.
     */
    private Optional<String> files(SourceTable source) {
        CatalogTable table = requireNonNull(surveyed.get(source.id()));
        return inSnapshot(table, connection -> Sql.strings(connection, FILES, TableLocks.oids(List.of(table)))).stream()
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

    private List<CatalogTable> surveyed(List<SourceTable> sources) {
        return sources.stream()
                .map(source -> requireNonNull(surveyed.get(source.id())))
                .toList();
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
}
