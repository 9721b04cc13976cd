package io.copysync.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.postgres.SearchPath;
import io.copysync.postgres.Sql;
import io.copysync.source.live.Snapshot.Outdated;
import io.copysync.source.postgres.catalog.Catalog;
import io.copysync.source.postgres.catalog.CatalogTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Locks tables for a read in a snapshot, and makes sure that they are still as they were surveyed. Readers share one. */
final class TableLocks {
    /** From this many reads on, one look at the catalog of all tables is cheaper than one for each. */
    private static final int READS_ONE_BY_ONE = 10;

    /**
     * Finds what has changed since the snapshot. The catalog's tables are read as of the snapshot, whereas its functions answer for
     * today, as a query's names do. A partition that is younger than the snapshot has no rows in it.
     */
    private static final String TOUCHED = """
            WITH wanted (id, name) AS (SELECT * FROM unnest(?::oid[], ?::text[])),
            present (id) AS (SELECT id FROM wanted
              UNION SELECT c.oid FROM wanted, pg_partition_tree(id) JOIN pg_class c ON c.oid = relid)
            SELECT 1 FROM wanted WHERE CASE WHEN name::regclass <> id THEN true ELSE (
              SELECT bool_or(attname <> (pg_identify_object_as_address('pg_class'::regclass, id, attnum)).object_names[3])
              FROM pg_attribute WHERE attrelid = id AND attnum > 0 AND NOT attisdropped) END
            UNION ALL
            SELECT 1 FROM unnest(?::oid[]) AS surveyed (id) FULL JOIN present USING (id)
            WHERE surveyed.id IS NULL OR present.id IS NULL
              OR (SELECT relfilenode FROM pg_class WHERE oid = id) IS DISTINCT FROM coalesce(pg_relation_filenode(id), 0)""";

    private final Catalog catalog;
    private final Collection<CatalogTable> surveyed;
    private final AtomicInteger reads = new AtomicInteger();
    private @Nullable Map<Long, CatalogTable> standingAlone;

    TableLocks(Catalog catalog, Collection<CatalogTable> surveyed) {
        this.catalog = catalog;
        this.surveyed = surveyed;
    }

    /**
     * Locks the table against DDL, and checks that it has had none. After a rewrite or TRUNCATE, an older snapshot would see no rows.
     * After a rename, a column's name could stand for another column, perhaps a hidden one.
     */
    void lock(Connection connection, CatalogTable table) throws SQLException {
        Sql.execute(
                connection,
                "%s; SELECT 1 FROM %s LIMIT 0; %s".formatted(SearchPath.OPEN, relation(table), SearchPath.PIN));
        requireAsSurveyed(connection, List.of(table));
    }

    /** Does what {@link #lock} does for tables that are not partitioned. It fails where it would wait with the others locked. */
    void lockAll(Connection connection, List<CatalogTable> tables) throws SQLException {
        Sql.execute(
                connection,
                tables.stream()
                        .map(TableLocks::relation)
                        .collect(joining(", ", "LOCK TABLE ", " IN ACCESS SHARE MODE NOWAIT")));
        reads.addAndGet(tables.size());
        requireAsSurveyed(connection, tables);
    }

    private void requireAsSurveyed(Connection connection, List<CatalogTable> tables) throws SQLException {
        for (CatalogTable table : tables) {
            CatalogTable then = asOfSnapshot(connection, table);
            if (then == null || !then.isLike(table)) {
                throw new Outdated(table.name());
            }
        }
        if (Sql.exists(
                connection,
                TOUCHED,
                tables.stream().map(CatalogTable::id).collect(joining(",", "{", "}")),
                tables.stream().map(table -> Sql.quote(table.name())).toArray(String[]::new),
                oids(tables))) {
            throw new Outdated(tables.get(0).name());
        }
    }

    private @Nullable CatalogTable asOfSnapshot(Connection connection, CatalogTable table) throws SQLException {
        if (!standsAlone(table) || reads.incrementAndGet() <= READS_ONE_BY_ONE) {
            return catalog.tables(connection, table.oid()).get(table.oid());
        }
        synchronized (reads) {
            if (standingAlone == null) {
                standingAlone = catalog.tablesAmong(
                        connection,
                        surveyed.stream()
                                .filter(TableLocks::standsAlone)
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

    static String relation(CatalogTable table) {
        return (table.partitioned() ? "" : "ONLY ") + Sql.quote(table.name());
    }

    /** The OIDs of the tables and their partitions, as an array's text. */
    static String oids(List<CatalogTable> tables) {
        return tables.stream()
                .flatMap(table -> Stream.concat(
                        Stream.of(table.oid()), table.partitions().stream().map(CatalogTable.Partition::oid)))
                .map(String::valueOf)
                .collect(joining(",", "{", "}"));
    }
}
