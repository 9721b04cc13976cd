package io.copysync.pipeline;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.state.WriterLayout;
import io.copysync.target.schema.WriteConstraints;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;

/** Tells which writer takes which change. All changes to one key go to one writer, and so keep their order. */
public final class WriterRouter {
    /** A table's route, resolved against its shape. */
    @SuppressWarnings("ArrayRecordComponent") // Routes are never compared.
    private record TableRoute(
            String id, Table table, int writer, int[] columns, List<KeyHash> hashes, boolean movesInPlace) {}

    private final WriterLayout layout;
    private final Map<TableShare, TableRoute> routes = new HashMap<>();

    /** Starts with no table. */
    public WriterRouter(WriterLayout layout) {
        this.layout = layout;
    }

    /**
     * Chooses the route of each table. A table is spread by those columns of its key that every unique index has, so
     * that rows which could collide stay with one writer. Tables whose triggers or foreign keys fire may act on each
     * other, and so all stay with the first writer.
     *
     * @param tables under the target's names, by the source's id
     * @param byKey whether the engine lets several transactions write one table at a time
     */
    public static WriterLayout layOut(
            int writers, Map<String, Table> tables, Map<TableName, WriteConstraints> constraints, boolean byKey) {
        Map<String, WriterLayout.Route> chosen = new TreeMap<>();
        int wholeTables = 0;
        for (Map.Entry<String, Table> entry : new TreeMap<>(tables).entrySet()) {
            Table table = entry.getValue();
            WriteConstraints limits = constraints.get(table.name());
            boolean fires = limits == null || limits.fires();
            Map<String, String> hashed = new TreeMap<>();
            for (Column column : table.columns()) {
                // Only one writer can give a table's rows a _synced_at that never goes back.
                if (byKey
                        && !table.keeping().timestamps()
                        && limits != null
                        && !fires
                        && table.key().contains(column.name())
                        && limits.separates(column.name())) {
                    KeyHash.forType(column.type()).ifPresent(kind -> hashed.put(column.name(), kind.name()));
                }
            }
            int writer = fires || !hashed.isEmpty() ? 0 : ++wholeTables % writers;
            chosen.put(entry.getKey(), new WriterLayout.Route(writer, hashed));
        }
        return WriterLayout.of(writers, chosen);
    }

    public WriterLayout layout() {
        return layout;
    }

    /**
     * Routes a table as the layout says. Returns false if the layout lacks it, or hashes a column that it no longer has.
     *
     * @param movesInPlace whether a row whose key changes must be updated, since the target has columns of its own there
     */
    public boolean add(String id, Table table, boolean movesInPlace) {
        WriterLayout.Route route = layout.tables().get(id);
        if (route == null) {
            return false;
        }
        Map<String, String> hashed = new TreeMap<>(route.hashed());
        int[] columns =
                hashed.keySet().stream().mapToInt(table.columnNames()::indexOf).toArray();
        List<KeyHash> hashes = hashed.values().stream().map(KeyHash::valueOf).toList();
        for (int i = 0; i < columns.length; i++) {
            if (columns[i] < 0
                    || !KeyHash.forType(table.columns().get(columns[i]).type()).equals(Optional.of(hashes.get(i)))) {
                return false;
            }
        }
        routes.put(table.share(), new TableRoute(id, table, route.writer(), columns, hashes, movesInPlace));
        return true;
    }

    /** Whether the table is routed in just this shape. */
    boolean knows(Table table) {
        TableRoute route = routes.get(table.share());
        return route != null && route.table.equals(table);
    }

    /**
     * Hands a change to its writer. A whole row that moves to another writer's key becomes a delete and an insert.
     *
     * @return false if the change concerns more than one writer, who must then meet for it
     */
    boolean route(Change change, ObjIntConsumer<Change> writers) {
        TableRoute route = routes.get(change.table().share());
        if (route != null && !route.table.equals(change.table())) {
            // A table that is being drained has rows of earlier shapes.
            route = add(route.id, change.table(), route.movesInPlace)
                    ? routes.get(change.table().share())
                    : null;
        }
        if (route == null || change instanceof Change.Truncate) {
            return false;
        }
        if (!(change instanceof Change.Update update)) {
            Row row = change instanceof Change.Insert insert ? insert.row() : ((Change.Delete) change).before();
            writers.accept(change, writerOf(route, row, row));
            return true;
        }
        Row before = update.before() == null ? update.after() : update.before();
        int to = writerOf(route, update.after(), before);
        int from = update.before() == null ? to : writerOf(route, before, before);
        if (from == to) {
            writers.accept(change, to);
        } else if (update.after().isWhole() && !route.movesInPlace) {
            writers.accept(new Change.Delete(change.table(), before), from);
            writers.accept(new Change.Insert(change.table(), update.after()), to);
        } else {
            return false;
        }
        return true;
    }

    /** Takes a key value that the row omits from its older image. */
    private int writerOf(TableRoute route, Row row, Row older) {
        if (route.columns.length == 0) {
            return route.writer;
        }
        long hash = 0;
        for (int i = 0; i < route.columns.length; i++) {
            Object value = row.get(route.columns[i]);
            value = value == Row.UNCHANGED ? older.get(route.columns[i]) : value;
            // Multiplying by the golden ratio spreads keys that count up in any step.
            hash = (hash + (value == null ? 0 : route.hashes.get(i).of(value))) * 0x9E3779B97F4A7C15L;
        }
        return (int) (((hash >>> 32) * layout.writers()) >>> 32);
    }
}
