package io.copysync.source.postgres.table;

import static java.util.Objects.requireNonNull;

import io.copysync.event.ForeignKey;
import io.copysync.event.TableName;
import io.copysync.postgres.ForeignKeys;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.Intake;
import io.copysync.source.live.Drain;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.catalog.Catalog;
import io.copysync.source.postgres.catalog.CatalogTable;
import io.copysync.source.postgres.catalog.CatalogWatch;
import io.copysync.source.postgres.catalog.ColumnLineage;
import io.copysync.source.postgres.catalog.Comparison;
import io.copysync.source.postgres.catalog.Fingerprint;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.snapshot.ExportedSnapshot;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares the source's tables with what is stored, and keeps the result for the snapshots and streams that follow. */
public final class TableSurveyor {
    private final Connection connection;
    private final Slot slot;
    private final Catalog catalog;
    private final Duration schemaInterval;
    private volatile List<Comparison> surveyed = List.of();
    private @Nullable CatalogWatch watch;
    private Map<String, LiveSource.Known> storedTables = Map.of();

    public TableSurveyor(Connection connection, Slot slot, Catalog catalog, Duration schemaInterval) {
        this.connection = connection;
        this.slot = slot;
        this.catalog = catalog;
        this.schemaInterval = schemaInterval;
    }

    /** Describes the tables as they are now. Until there is a survey, snapshots read these tables. */
    public LiveSource.Survey describe() throws SQLException {
        Catalog.View view = catalog.read(connection, null);
        List<Comparison> tables = syncable(view).stream().map(Comparison::fresh).toList();
        if (watch == null) {
            surveyed = tables;
        }
        return toSurvey(view, tables, Set.of());
    }

    /** {@code locked} has the OIDs of the tables that a lock keeps out of the publication for now. */
    public LiveSource.Survey survey(Catalog.View view, Set<Long> locked, LiveSource.Stored stored) throws SQLException {
        long checkpoint = Lsn.parse(requireNonNull(stored.checkpoint()));
        List<Comparison> tables = new ArrayList<>();
        for (CatalogTable table : syncable(view)) {
            LiveSource.Known known = stored.tables().get(table.id());
            if (!locked.contains(table.oid())) {
                tables.add(known == null ? Comparison.fresh(table) : compare(table, known, checkpoint, view.until()));
            }
        }
        surveyed = tables;
        storedTables = stored.tables();
        watch = new CatalogWatch(view, this::read);
        return toSurvey(view, tables, locked);
    }

    /** Whether the catalog is still as the last survey saw it. */
    public boolean isCurrent() {
        return requireNonNull(watch).allFit();
    }

    public Snapshot snapshot(int readers, StallLimit stalls) throws SQLException {
        Map<String, CatalogTable> tables =
                surveyed.stream().map(Comparison::table).collect(Collectors.toMap(CatalogTable::id, table -> table));
        return new ExportedSnapshot(slot, catalog, tables, readers, stalls);
    }

    /** See {@link LiveSource#asStored}. */
    public Optional<SourceTable> asStored(String id) {
        return Optional.ofNullable(storedTables.get(id))
                .map(known -> new SourceTable(
                        id,
                        ColumnLineage.ofDeparted(known.name(), Fingerprint.parse(known.fingerprint()))
                                .table(),
                        known.fingerprint(),
                        Map.of(),
                        null,
                        null,
                        List.of()));
    }

    public LogListener listener(StreamPlan plan, boolean binary, Intake intake) {
        Map<Long, FollowedTable> tables = new HashMap<>();
        Map<Long, FollowedTable> roots = new HashMap<>();
        Map<String, Comparison> byId = surveyed.stream()
                .collect(Collectors.toMap(table -> table.table().id(), table -> table));
        boolean oneShape = plan.drains().isEmpty();
        for (Map.Entry<String, String> entry : plan.positions().entrySet()) {
            long position = Lsn.parse(entry.getValue());
            Comparison table = byId.get(entry.getKey());
            Drain drain = plan.drains().get(entry.getKey());
            if (drain != null && drain.hasDeparted()) {
                LiveSource.Known known = requireNonNull(storedTables.get(entry.getKey()));
                Fingerprint stored = Fingerprint.parse(known.fingerprint());
                tables.put(
                        Long.valueOf(entry.getKey()),
                        new DrainedTable(
                                ColumnLineage.ofDeparted(known.name(), stored),
                                !stored.partitions().isEmpty(),
                                position,
                                drain,
                                this::typeName));
            } else if (table != null) {
                FollowedTable followed = drain == null
                        ? new StreamedTable(table, position)
                        : new DrainedTable(
                                ColumnLineage.of(table), table.table().partitioned(), position, drain, this::typeName);
                tables.put(table.table().oid(), followed);
                table.table().partitions().forEach(partition -> roots.put(partition.oid(), followed));
                oneShape &= !table.hasEarlierShapes();
            }
        }
        return new LogListener(tables, roots, requireNonNull(watch), plan, binary && oneShape, schemaInterval, intake);
    }

    private Optional<String> typeName(Relation.Field field) {
        try {
            return Sql.strings(
                            connection,
                            "SELECT format_type(oid, ?) FROM pg_type WHERE oid = ?::oid",
                            field.typeModifier(),
                            field.typeOid())
                    .stream()
                    .findFirst();
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the catalog of the source " + slot.url(), e);
        }
    }

    private Comparison compare(CatalogTable table, LiveSource.Known known, long checkpoint, long readAt) {
        Fingerprint old = Fingerprint.parse(known.fingerprint());
        long fileNode = Optional.ofNullable(watch)
                .flatMap(last -> last.lastSeen(table.oid()))
                .filter(seen -> Fingerprint.of(seen).columns().equals(old.columns()))
                .map(CatalogTable::fileNode)
                .orElse(old.fileNode());
        String position = known.position();
        return Comparison.of(
                table, old, fileNode, position == null ? null : Math.max(checkpoint, Lsn.parse(position)), readAt);
    }

    private LiveSource.Survey toSurvey(Catalog.View view, List<Comparison> tables, Set<Long> locked)
            throws SQLException {
        Map<TableName, List<ForeignKey>> keys =
                ForeignKeys.read(connection).stream().collect(Collectors.groupingBy(ForeignKey::child));
        Map<TableName, String> pending = new LinkedHashMap<>();
        for (CatalogTable table : view.tables().values()) {
            if (table.obstacle() != null) {
                pending.put(table.name(), table.obstacle());
            } else if (locked.contains(table.oid())) {
                pending.put(
                        table.name(),
                        table.name() + " is locked in the source, so it cannot be added to the publication yet."
                                + "\nIt joins the sync by itself when the lock is released.");
            }
        }
        return new LiveSource.Survey(
                tables.stream()
                        .map(table -> table.toSourceTable(
                                keys.getOrDefault(table.shape().name(), List.of())))
                        .toList(),
                pending);
    }

    private static List<CatalogTable> syncable(Catalog.View view) {
        return view.tables().values().stream()
                .filter(table -> table.obstacle() == null)
                .toList();
    }

    private Catalog.View read(@Nullable Long oid) {
        try {
            return catalog.read(connection, oid);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the catalog of the source " + slot.url(), e);
        }
    }
}
