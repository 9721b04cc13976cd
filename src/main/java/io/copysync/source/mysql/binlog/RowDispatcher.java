package io.copysync.source.mysql.binlog;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Change;
import io.copysync.event.TableName;
import io.copysync.source.Intake;
import io.copysync.source.mysql.server.BinlogEvent;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.ServerSettings;
import io.copysync.source.mysql.server.SourceServer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes the rows of committed transactions to the intake. Each goes to the table that had its name at that time. */
final class RowDispatcher {
    /** What a table map says. The server repeats it before each statement's rows. */
    private record Mapped(BinlogEvent event, TableName name, Optional<RowImages> images) {}

    private static final int MAPS_KEPT = 10_000;

    private final SourceServer server;
    private final Intake intake;
    private final ForeignKeyActions actions;
    private final MergedWrites merged;
    private final Map<TableName, List<BinlogTable>> byName = new HashMap<>();
    private final Map<Long, Mapped> maps = new HashMap<>();

    RowDispatcher(
            SourceServer server,
            Collection<BinlogTable> tables,
            ForeignKeyActions actions,
            MergedWrites merged,
            Intake intake) {
        this.merged = merged;
        this.server = server;
        this.intake = intake;
        this.actions = actions;
        for (BinlogTable table : tables) {
            table.names()
                    .forEach(name -> byName.computeIfAbsent(name, any -> new ArrayList<>())
                            .add(table));
        }
    }

    /** Begins a transaction. Each one repeats the table maps that it needs, so older maps are only a cache. */
    void begin() {
        if (maps.size() > MAPS_KEPT) {
            maps.clear();
        }
    }

    void truncate(TableName name, BinlogPosition at) {
        BinlogTable table = find(name, at);
        if (table != null && table.takes(at)) {
            table.pass(new Change.Truncate(table.table()), intake);
        }
    }

    /**
     * Takes a table map or a row event.
     *
     * @param undone whether a rollback covered it, which does not undo a change to a table without transactions
     */
    void accept(BinlogEvent event, boolean undone, BinlogPosition commit) {
        Mapped mapped = maps.get(event.tableNumber());
        if (event.type() == BinlogEvent.TABLE_MAP) {
            if (mapped == null || !Arrays.equals(mapped.event().body(), event.body())) {
                TableName logged = RowImages.tableOf(event);
                TableName name = new TableName(server.fold(logged.schema()), server.fold(logged.name()));
                maps.put(
                        event.tableNumber(),
                        new Mapped(event, name, byName.containsKey(name) ? RowImages.of(event) : Optional.empty()));
            }
            return;
        }
        // A statement that changed nothing may end with an event for no table.
        if (mapped == null) {
            return;
        }
        BinlogTable table = find(mapped.name(), commit);
        if (table == null) {
            merged.rows(mapped.name(), mapped.event(), commit);
        }
        if (undone && (table == null || table.definition().transactional())) {
            return;
        }
        TableName today = table == null ? mapped.name() : table.definition().name();
        boolean acts =
                actions.isParent(today) && !RowImages.inserts(event) && RowImages.hidesActions(event, server.flavor());
        boolean takes = table != null && table.takes(commit);
        try {
            if (table != null && (takes || (acts && actions.reachesAny(today, commit)))) {
                if (acts && !table.isCertainAt(commit)) {
                    actions.onlyForDrains(today, commit);
                }
                read(event, mapped, table, acts, commit);
            } else if (acts) {
                actions.unknown(today, commit);
            }
        } catch (RowDecoder.Unreadable e) {
            if (table != null && takes) {
                table.cannotApply(String.valueOf(e.getMessage()));
            }
            if (acts || !takes) {
                actions.unknown(today, commit);
            }
        }
    }

    private void read(BinlogEvent event, Mapped mapped, BinlogTable table, boolean acts, BinlogPosition commit) {
        RowDecoder reader = table.readerAt(commit);
        boolean takes = table.takes(commit);
        // A setting can be corrected, but the rows that it has spoilt stay in the log, and a drain must get past them.
        boolean stops = (takes && table.drain == null)
                || (acts && actions.reachesStreamed(table.definition().name(), commit));
        if (event.type() == BinlogEvent.PARTIAL_UPDATE_ROWS) {
            throw unreadable(stops, mapped, commit, "with parts of JSON values", "binlog_row_value_options", "''");
        }
        RowImages images = mapped.images()
                .filter(reader::fits)
                .orElseThrow(() ->
                        new RowDecoder.Unreadable("its rows in the binlog have other columns than the catalog shows"));
        boolean whole = images.read(event, reader.needed(), (older, newer) -> {
            var before = reader.ifCurrent(older);
            var after = reader.ifCurrent(newer);
            if (takes && (before != null || after != null)) {
                pass(table, reader, before, after);
            }
            if (acts && before != null) {
                actions.follow(reader, before, after, commit);
            }
        });
        if (!whole) {
            throw unreadable(stops, mapped, commit, "without all its columns", "binlog_row_image", "FULL");
        }
    }

    private void pass(
            BinlogTable table,
            RowDecoder reader,
            @Nullable Object @Nullable [] before,
            @Nullable Object @Nullable [] after) {
        Change change;
        try {
            change = reader.change(before, after);
        } catch (NeedsAttentionException unfit) {
            if (table.drain == null) {
                throw unfit;
            }
            table.cannotApply("a logged row has a value that PostgreSQL cannot store");
            return;
        }
        table.pass(change, intake);
    }

    private static RuntimeException unreadable(
            boolean stops, Mapped table, BinlogPosition commit, String how, String variable, String value) {
        return !stops
                ? new RowDecoder.Unreadable("a change was logged " + how)
                : ServerSettings.unreadable(
                        "A change to " + table.name() + " before " + commit + " was logged " + how + ".",
                        variable,
                        value);
    }

    /** The followed table that had a name at a position, or null if the name was that of a table which is left out. */
    private @Nullable BinlogTable find(TableName name, BinlogPosition at) {
        List<BinlogTable> candidates = byName.getOrDefault(name, List.of());
        for (BinlogTable table : candidates) {
            boolean isUsable = table.isCertainAt(at) || table.drain != null || !table.takes(at);
            if (isUsable && table.wasNamed(name, at)) {
                return table;
            }
        }
        for (BinlogTable table : candidates) {
            if (table.takes(at) && table.definition().name().equals(name)) {
                table.cannotApply("the binlog has changes under its name that may be another table's");
            }
        }
        return null;
    }
}
