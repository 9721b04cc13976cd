package io.copysync.source.mysql.catalog;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.mysql.server.BinlogCheckpoint;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.Effect;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Compares the catalog with the stored fingerprints, and explains the differences by the DDL in the log. */
public final class SchemaChangeDetector {
    /** A table that can be synced, with what the target is to store about it. */
    public record Surveyed(String id, Table table, MySqlFingerprint fingerprint) {
        public SourceTable toSourceTable(
                Map<String, String> renamed, @Nullable String copyAgain, @Nullable String logLacks) {
            return new SourceTable(
                    id,
                    table,
                    fingerprint.text(),
                    renamed,
                    copyAgain,
                    null,
                    List.copyOf(fingerprint.table().foreignKeys().values()),
                    logLacks,
                    Map.of(),
                    fingerprint.table().columns().stream()
                            .filter(column -> !column.generation().isEmpty())
                            .map(ColumnDefinition::name)
                            .toList());
        }
    }

    /**
     * What a stream works from. The catalog holds all DDL up to {@code at}.
     *
     * @param suspects the tables that are new or changed, or that have left the catalog without a statement that says so
     * @param asStored see {@link LiveSource#asStored}
     */
    public record Result(
            LiveSource.Survey survey,
            List<Surveyed> tables,
            MySqlCatalog catalog,
            BinlogPosition at,
            Set<TableName> suspects,
            Renames renames,
            Function<String, Optional<Surveyed>> asStored) {}

    /** A table as the target stored it, with the lineage that follows it through the DDL since then. */
    private record Past(
            String id,
            MySqlFingerprint fingerprint,
            @Nullable BinlogPosition position,
            boolean needsCopy,
            BinlogPosition checkpoint,
            Lineage lineage) {
        /** All DDL up to here has been accounted for. */
        BinlogPosition from() {
            return checkpoint.orLater(fingerprint.tracedTo());
        }
    }

    private record Verdict(
            String id,
            MySqlFingerprint fingerprint,
            Map<String, String> renamed,
            Map<String, String> fills,
            @Nullable String copyAgain,
            @Nullable String logLacks) {}

    private final SourceServer server;
    private final DdlLog log;
    private final Timeline timeline;
    private final Predicate<ColumnDefinition> mayBecomeNull;
    private final Predicate<TableName> included;

    public SchemaChangeDetector(
            SourceServer server,
            DdlLog log,
            Timeline timeline,
            Predicate<ColumnDefinition> mayBecomeNull,
            Predicate<TableName> included) {
        this.server = server;
        this.log = log;
        this.timeline = timeline;
        this.mayBecomeNull = mayBecomeNull;
        this.included = included;
    }

    /** Describes the tables as if none were stored, which needs no binlog. */
    public Result describe() {
        return conclude(MySqlCatalog.read(server, included), List.of(), new Renames(), BinlogPosition.ORIGIN);
    }

    /**
     * Compares the catalog with what is stored. The binlog is scanned for DDL only if they differ or the stream met some.
     *
     * @param seen the tables of the last survey. One that is neither among them nor stored may be a hidden one under a new name
     */
    public Result survey(LiveSource.Stored stored, Set<TableName> seen, boolean metDdl) {
        List<Past> pasts = pasts(stored);
        Set<TableName> known = new HashSet<>(seen);
        pasts.forEach(past -> known.add(past.fingerprint().table().name()));
        Renames renames = new Renames();
        BinlogPosition scanned =
                pasts.stream().map(Past::from).min(Comparator.naturalOrder()).orElse(null);
        boolean scans = metDdl;
        while (true) {
            BinlogPosition before = server.head();
            MySqlCatalog catalog = MySqlCatalog.read(server, included);
            scans |= catalog.tables().keySet().stream().anyMatch(name -> !known.contains(name) && included.test(name));
            scans |= pasts.stream()
                    .map(Past::fingerprint)
                    .anyMatch(then -> !then.table()
                                    .equals(catalog.tables().get(then.table().name()))
                            || then.predates(
                                    catalog.createdAt().get(then.table().name())));
            // If every table is to be copied anyway, the older binlog may be gone. While it is there, it tells of
            // renames.
            if (!scans
                    || scanned == null
                    || (pasts.stream().allMatch(past -> past.position() == null) && isGone(scanned))) {
                return conclude(catalog, pasts, renames, before);
            }
            BinlogPosition after = server.head();
            log.scan(scanned, after, (effect, end) -> {
                renames.apply(effect);
                trace(effect, end, pasts);
            });
            scanned = after;
            // DDL that ran while the catalog was being read may or may not be in it.
            if (pasts.stream()
                    .noneMatch(past -> past.lineage()
                            .lastTouched()
                            .filter(end -> end.isAfter(before))
                            .isPresent())) {
                return conclude(catalog, pasts, renames, before);
            }
        }
    }

    private boolean isGone(BinlogPosition position) {
        return server.files().stream().noneMatch(end -> end.file().equals(position.file()) && !position.isAfter(end));
    }

    private List<Past> pasts(LiveSource.Stored stored) {
        List<Past> pasts = new ArrayList<>();
        stored.tables().forEach((id, known) -> {
            if (!known.fingerprint().isEmpty()) {
                pasts.add(past(id, known, BinlogCheckpoint.parse(requireNonNull(stored.checkpoint()))));
            }
        });
        return pasts;
    }

    private Past past(String id, LiveSource.Known known, BinlogCheckpoint checkpoint) {
        MySqlFingerprint fingerprint = MySqlFingerprint.parse(known.fingerprint());
        BinlogCheckpoint copied = known.position() == null ? null : BinlogCheckpoint.parse(known.position());
        BinlogPosition position = copied == null ? null : timeline.place(copied, checkpoint);
        BinlogPosition resume = timeline.resume(checkpoint);
        if (fingerprint.isOfTerm(timeline.term())) {
            return new Past(id, fingerprint, position, known.needsCopy(), resume, new Lineage(fingerprint));
        }
        // Its history is in another server's positions. It can be dropped if the target is past it.
        boolean streamed = fingerprint.asOf().equals(BinlogPosition.ORIGIN) || endsBefore(fingerprint, checkpoint);
        boolean inCopy = copied != null && endsBefore(fingerprint, copied);
        MySqlFingerprint moved = fingerprint.movedTo(
                timeline.term(), streamed ? BinlogPosition.ORIGIN : position == null ? resume : position);
        Lineage lineage = new Lineage(moved);
        if (!streamed && !inCopy && copied != null) {
            lineage.doubt("the source failed over before the sync had passed a change to it");
        }
        return new Past(id, moved, position, known.needsCopy(), resume, lineage);
    }

    private static boolean endsBefore(MySqlFingerprint history, BinlogCheckpoint position) {
        return history.isOfTerm(position.term()) && !history.asOf().isAfter(position.position());
    }

    private static void trace(Effect effect, BinlogPosition end, List<Past> pasts) {
        for (Past past : pasts) {
            if (end.isAfter(past.from())) {
                past.lineage().apply(effect, end);
            }
        }
    }

    private Result conclude(MySqlCatalog catalog, List<Past> pasts, Renames renames, BinlogPosition at) {
        pasts.forEach(past -> renames.add(past.lineage()));
        Map<TableName, String> pending = new LinkedHashMap<>();
        Map<TableName, TableDefinition> synced = new LinkedHashMap<>();
        for (TableDefinition table : catalog.tables().values()) {
            if (server.inScope(table.name().schema()) && included.test(table.name())) {
                table.obstacle()
                        .ifPresentOrElse(
                                why -> pending.put(
                                        table.name(),
                                        why + "\nor leave it out:    --set tables.exclude=" + table.name()),
                                () -> synced.put(table.name(), table));
            }
        }
        Map<TableName, Past> predecessors = predecessors(pasts, synced.keySet());
        // After a copy the stream goes back to its position, where a parent's rows may have had an older shape.
        boolean copying = pasts.stream().anyMatch(Past::needsCopy);
        Map<TableName, Verdict> verdicts = new LinkedHashMap<>();
        for (TableDefinition table : synced.values()) {
            List<TableDefinition> outsiders = catalog.ancestors(table).stream()
                    .filter(parent -> !synced.containsKey(parent.name()))
                    .toList();
            MySqlFingerprint fresh = MySqlFingerprint.startingAt(
                            at, table, outsiders, catalog.createdAt().get(table.name()))
                    .inTerm(timeline.term());
            Past past = predecessors.get(table.name());
            verdicts.put(
                    table.name(),
                    past == null
                            ? new Verdict(table.name() + "@" + at, fresh, Map.of(), Map.of(), null, null)
                            : follow(past, fresh, catalog, copying ? BinlogPosition.ORIGIN : past.checkpoint()));
        }
        List<SourceTable> tables = new ArrayList<>();
        List<Surveyed> surveyed = new ArrayList<>();
        for (Verdict verdict : verdicts.values()) {
            TableDefinition definition = verdict.fingerprint().table();
            String copyAgain = verdict.copyAgain();
            // If a parent is copied again, its logged rows cannot be decoded, so the cascades that they caused here
            // are unknown.
            for (TableDefinition parent : catalog.ancestors(definition)) {
                Verdict above = verdicts.get(parent.name());
                if (copyAgain == null
                        && predecessors.containsKey(definition.name())
                        && above != null
                        && (above.copyAgain() != null || !predecessors.containsKey(parent.name()))) {
                    copyAgain = "its foreign keys lead to " + parent.name() + ", which is copied too";
                }
            }
            Surveyed table = new Surveyed(verdict.id(), table(definition, verdict.fills()), verdict.fingerprint());
            tables.add(table.toSourceTable(verdict.renamed(), copyAgain, verdict.logLacks()));
            surveyed.add(table);
        }
        return new Result(
                new LiveSource.Survey(tables, pending),
                surveyed,
                catalog,
                at,
                suspects(catalog, pasts),
                renames,
                id -> pasts.stream()
                        .filter(past -> past.id().equals(id))
                        .findFirst()
                        .map(past -> asStored(past, catalog, at)));
    }

    private Surveyed asStored(Past past, MySqlCatalog catalog, BinlogPosition at) {
        MySqlFingerprint stored = past.fingerprint();
        TableDefinition present = catalog.tables().get(stored.table().name());
        Lineage lineage = past.lineage();
        MySqlFingerprint departed = stored.departed()
                ? stored
                : stored.departedAt(at, lineage.earlierShapes().ofDeparted(present, at));
        return new Surveyed(
                past.id(),
                table(stored.table(), Map.of()),
                lineage.firstTouched().isEmpty() ? departed : departed.lastSeen(lineage.whereabouts(at)));
    }

    private Set<TableName> suspects(MySqlCatalog catalog, List<Past> pasts) {
        Set<TableName> suspects = new HashSet<>(catalog.tables().keySet());
        for (Past past : pasts) {
            TableDefinition then = past.fingerprint().table();
            if (then.equals(catalog.tables().get(then.name()))) {
                suspects.remove(then.name());
            } else if (past.position() != null
                    && then.name().equals(past.lineage().name())
                    && included.test(then.name())) {
                suspects.add(then.name());
            }
        }
        return suspects;
    }

    /**
     * The stored table that each of today's continues. A name keeps its target table when another table takes it, as in
     * an online schema change, so that the target's views and grants stay with the name.
     */
    private static Map<TableName, Past> predecessors(List<Past> pasts, Set<TableName> names) {
        Map<TableName, Past> found = new HashMap<>();
        for (Past past : pasts) {
            TableName then = past.fingerprint().table().name();
            TableName now = past.lineage().name();
            if (names.contains(then)) {
                found.put(then, past);
            } else if (now != null) {
                found.putIfAbsent(now, past);
            }
        }
        return found;
    }

    private static Verdict follow(Past past, MySqlFingerprint fresh, MySqlCatalog catalog, BinlogPosition readFrom) {
        MySqlFingerprint before = past.fingerprint();
        TableDefinition now = fresh.table();
        Lineage lineage = past.lineage();
        Map<String, String> renamed = lineage.renamedColumns(now);
        Set<String> retired = new TreeSet<>(before.retired());
        retired.addAll(before.table().columnNames());
        retired.removeIf(column -> renamed.containsKey(column) && !lineage.wasTaken(renamed.get(column)));
        retired.removeAll(now.columnNames());
        BinlogPosition copied = past.position();
        Optional<BinlogPosition> touched = lineage.firstTouched();
        if (!now.name().equals(lineage.name())) {
            lineage.doubt("another table has taken its name");
        }
        String logLacks = null;
        if (before.departed()) {
            lineage.doubt("it is synced again");
        } else if (touched.isEmpty() && before.predates(fresh.createdAt())) {
            logLacks = "it was restored or rebuilt without the binlog showing it";
            lineage.doubt(logLacks);
        }
        if (before.asOf().isAfter(fresh.asOf())) {
            lineage.doubt("the binlog has started over");
        }
        if (touched.isPresent() && (copied == null || !touched.get().isAfter(copied))) {
            lineage.doubt("it was altered while it was being copied");
        }
        if (!before.outsiders().equals(fresh.outsiders())) {
            lineage.doubt("a table that its foreign keys lead to has changed");
        }
        try {
            lineage.confirm(now);
            Map<String, String> fills = lineage.fills(now, catalog.defaults().getOrDefault(now.name(), Map.of()));
            BinlogPosition asOf = touched.isPresent() ? fresh.asOf() : before.asOf();
            List<MySqlFingerprint.Era> eras = lineage.eras(now, fills, readFrom);
            MySqlFingerprint followed = fresh.withHistory(before.since(), asOf, eras, retired);
            return new Verdict(past.id(), followed, renamed, fills, null, null);
        } catch (Lineage.Unknown e) {
            boolean sameActions = lineage.hasSameActions(now);
            List<MySqlFingerprint.Era> eras = lineage.earlierShapes().leadingTo(now, fresh.asOf(), sameActions).stream()
                    .filter(era -> era.until().isAfter(readFrom))
                    .toList();
            if (!sameActions && !before.table().foreignKeys().isEmpty()) {
                logLacks = "a foreign key that it no longer has may have acted on it, which the binlog does not show";
            }
            return new Verdict(
                    past.id(),
                    fresh.withHistory(fresh.since(), fresh.asOf(), eras, retired),
                    renamed,
                    Map.of(),
                    e.getMessage(),
                    logLacks);
        }
    }

    private Table table(TableDefinition definition, Map<String, String> fills) {
        List<Column> columns = new ArrayList<>();
        for (ColumnDefinition column : definition.columns()) {
            boolean nullable = column.nullable()
                    || (mayBecomeNull.test(column) && !definition.key().contains(column.name()));
            String fill = fills.get(column.name());
            Column typed = Column.of(column.name(), column.targetType()).withSourceType(column.sourceType());
            String zoned = fill != null && column.kind() == ColumnKind.TIMESTAMP ? fill + "+00" : fill;
            columns.add((nullable ? typed : typed.notNull()).withFill(zoned));
        }
        return new Table(definition.name(), columns, definition.key());
    }
}
