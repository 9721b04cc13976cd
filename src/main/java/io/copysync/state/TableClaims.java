package io.copysync.state;

import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps two syncs from removing each other's rows in one target table. A live sync holds the tables of its {@link
 * TableState}s alone. Replays, jobs and sinks may share a table, and each notes in its state that it has written there.
 * Every method works in the caller's transaction.
 */
public final class TableClaims {
    private static final String WRITTEN = "written/";
    private static final String TABLE_OIDS = """
            SELECT c.oid::text FROM generate_subscripts(?::text[], 1) AS i
            LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = (?::text[])[i]::name
            LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = (?::text[])[i]::name
            ORDER BY i""";

    private final StateTable state;

    public TableClaims(StateTable state) {
        this.state = state;
    }

    /**
     * Notes that a replay, job or sink writes these tables. Each note holds the table's OID, so that it lapses when the
     * table is dropped.
     *
     * @throws NeedsAttentionException if a live sync holds one of them
     */
    public void claimShared(Connection connection, List<TableName> tables) throws SQLException {
        Map<String, String> written = state.under(connection, WRITTEN);
        Map<TableName, String> unclaimed = oids(connection, tables);
        unclaimed.entrySet().removeIf(table -> table.getValue().equals(written.get(Sql.quote(table.getKey()))));
        if (unclaimed.isEmpty()) {
            return;
        }
        for (StateTable other : state.others(connection)) {
            for (TableState held : TableStateStore.read(connection, other).values()) {
                if (held.isHeld()
                        && Tenancy.of(held.target()).ownsTable()
                        && unclaimed.containsKey(held.target().table())) {
                    throw refusal(held.target().table(), other, "its next copy would remove this one's rows");
                }
            }
        }
        for (Map.Entry<TableName, String> table : unclaimed.entrySet()) {
            state.put(connection, WRITTEN + Sql.quote(table.getKey()), table.getValue());
        }
    }

    /**
     * Refuses to remove rows from these tables if another sync writes one of them.
     *
     * @param removal what would remove them, such as "a copy"
     */
    public void refuseIfShared(Connection connection, Collection<TableShare> shares, String removal)
            throws SQLException {
        // An origin touches only its own rows, and refuseTakenOrigin keeps others from those.
        List<TableName> tables = shares.stream()
                .filter(share -> Tenancy.of(share).ownsTable())
                .map(TableShare::table)
                .toList();
        otherWriters(connection, tables).forEach((table, other) -> {
            throw refusal(table, other, removal + " by this one would remove its rows");
        });
    }

    /** Whether another sync has rows in this table, or holds it. */
    public boolean isShared(Connection connection, TableName table) throws SQLException {
        return !otherWriters(connection, List.of(table)).isEmpty();
    }

    /** Those of these tables that another replay, job or sink has written. */
    public Set<TableName> writtenByOthers(Connection connection, List<TableName> tables) throws SQLException {
        Set<TableName> claimed = new HashSet<>();
        for (StateTable other : state.others(connection)) {
            Map<String, String> written = other.under(connection, WRITTEN);
            oids(connection, tables).forEach((table, oid) -> {
                if (oid.equals(written.get(Sql.quote(table)))) {
                    claimed.add(table);
                }
            });
        }
        return claimed;
    }

    private Map<TableName, StateTable> otherWriters(Connection connection, Collection<TableName> tables)
            throws SQLException {
        Map<TableName, StateTable> writers = new LinkedHashMap<>();
        for (StateTable other : state.others(connection)) {
            Map<TableShare, TableState> held = TableStateStore.read(connection, other);
            Map<String, String> written = other.under(connection, WRITTEN);
            Set<TableName> withOrigins = new KeepingStore(other)
                    .read(connection).values().stream()
                            .filter(entry -> !Tenancy.of(entry.share()).ownsTable())
                            .map(KeepingStore.Entry::table)
                            .collect(toSet());
            for (TableName table : tables) {
                String oid = written.get(Sql.quote(table));
                TableState whole = held.get(TableShare.whole(table));
                if (withOrigins.contains(table)
                        || (whole != null && whole.isHeld())
                        || (oid != null && hasRows(connection, table, oid))) {
                    writers.putIfAbsent(table, other);
                }
            }
        }
        return writers;
    }

    private static boolean hasRows(Connection connection, TableName table, String oid) throws SQLException {
        return oid.equals(oids(connection, List.of(table)).get(table))
                && Sql.exists(connection, "SELECT 1 FROM " + Sql.quote(table) + " LIMIT 1");
    }

    /** The OIDs of those of these tables that exist. */
    private static Map<TableName, String> oids(Connection connection, List<TableName> tables) throws SQLException {
        String[] schemas = tables.stream().map(TableName::schema).toArray(String[]::new);
        String[] names = tables.stream().map(TableName::name).toArray(String[]::new);
        List<Optional<String>> found =
                Sql.list(connection, TABLE_OIDS, row -> Optional.ofNullable(row.getString(1)), names, schemas, names);
        Map<TableName, String> oids = new LinkedHashMap<>();
        for (int i = 0; i < names.length; i++) {
            TableName table = tables.get(i);
            found.get(i).ifPresent(oid -> oids.put(table, oid));
        }
        return oids;
    }

    /** Refuses an origin in a table that another sync writes under the same origin, or without any. */
    public void refuseTakenOrigin(Connection connection, Table table) throws SQLException {
        for (StateTable other : state.others(connection)) {
            TableState whole = TableStateStore.read(connection, other).get(TableShare.whole(table.name()));
            if ((whole != null && whole.isHeld())
                    || new KeepingStore(other).read(connection).containsKey(table.share())) {
                throw refusal(table.name(), other, Tenancy.of(table).describe() + " does not tell their rows apart");
            }
        }
    }

    private static NeedsAttentionException refusal(TableName table, StateTable other, String danger) {
        return new NeedsAttentionException(("The sync '%s' also writes %s in the target, and %s."
                        + "\nSend this one's rows to another table with table.*.rename, or give each sync its own table.*.origin."
                        + "\nIf '%1$s' has ended for good, remove it:  copysync drop --set name=%1$s")
                .formatted(other.syncName(), table, danger));
    }
}
