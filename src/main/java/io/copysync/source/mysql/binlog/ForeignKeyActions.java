package io.copysync.source.mysql.binlog;

import static java.util.stream.Collectors.joining;

import io.copysync.event.ForeignKey;
import io.copysync.event.KeyAction;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.Cascade;
import io.copysync.source.CascadeLink;
import io.copysync.source.Collation;
import io.copysync.source.Intake;
import io.copysync.source.mysql.catalog.ColumnDefinition;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.Names;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Repeats in the target the foreign-key cascades that the binlog leaves out. */
final class ForeignKeyActions {
    private static final int VALUES_PER_QUERY = 500;

    /**
     * A foreign key.
     *
     * @param repeatable whether the target has all the columns that repeating its actions takes
     */
    @SuppressWarnings("ArrayRecordComponent") // Edges are told apart by identity.
    private record Edge(CascadeLink link, BinlogTable child, int[] parentColumns, boolean repeatable) {}

    private final SourceServer server;
    private final Intake intake;
    private final BiPredicate<TableName, String> included;
    private final Map<TableName, List<Edge>> byParent = new HashMap<>();
    private final Map<TableName, List<BinlogTable>> descendants = new HashMap<>();
    private final Set<BinlogTable> waiting = new HashSet<>();
    private final IdentityHashMap<Edge, Optional<BinlogTable>> beyondReach = new IdentityHashMap<>();
    private final boolean hasDrains;
    private List<CascadeLink> links = List.of();

    ForeignKeyActions(
            SourceServer server,
            Map<TableName, BinlogTable> tables,
            BiPredicate<TableName, String> included,
            Intake intake) {
        this.server = server;
        this.intake = intake;
        this.included = included;
        this.hasDrains = tables.values().stream().anyMatch(table -> table.drain != null);
        for (BinlogTable child : tables.values()) {
            TableDefinition table = child.definition();
            for (ForeignKey declared : table.foreignKeys().values()) {
                BinlogTable parent = tables.get(declared.parent());
                int[] above = declared.parentColumns().stream()
                        .mapToInt(column ->
                                parent == null ? -1 : parent.definition().indexOf(column))
                        .toArray();
                boolean known = parent != null && IntStream.of(above).allMatch(column -> column >= 0);
                ForeignKey key = new ForeignKey(
                        table.name(),
                        declared.childColumns().stream()
                                .map(column -> table.column(column).name())
                                .toList(),
                        declared.parent(),
                        parent != null && known
                                ? IntStream.of(above)
                                        .mapToObj(parent.definition().columnNames()::get)
                                        .toList()
                                : declared.parentColumns(),
                        declared.onDelete(),
                        declared.onUpdate());
                boolean repeatable = known
                        && key.childColumns().stream().allMatch(column -> included.test(table.name(), column))
                        && !recomputes(table, key);
                byParent.computeIfAbsent(key.parent(), name -> new ArrayList<>())
                        .add(new Edge(
                                new CascadeLink(key, collations(table, key), child.table()), child, above, repeatable));
                if (!child.id.isEmpty()) {
                    waiting.add(child);
                }
            }
        }
    }

    boolean isParent(TableName table) {
        return byParent.containsKey(table);
    }

    /** Whether this parent's cascades reach a table to which the transaction is still to be applied. */
    boolean reachesAny(TableName parent, BinlogPosition commit) {
        return takingBelow(parent, commit).findAny().isPresent();
    }

    /** Handles a parent's rows that cannot be decoded, and so may have changed any table below it. */
    void unknown(TableName parent, BinlogPosition commit) {
        takingBelow(parent, commit).forEach(table -> cannotFollow(table, parent));
    }

    /** Handles a parent's rows that are not certain enough for a table which no copy will put right. */
    void onlyForDrains(TableName parent, BinlogPosition commit) {
        takingBelow(parent, commit).filter(table -> table.drain == null).forEach(table -> cannotFollow(table, parent));
    }

    boolean reachesStreamed(TableName parent, BinlogPosition commit) {
        return takingBelow(parent, commit).anyMatch(table -> table.drain == null);
    }

    /** Repeats the cascades of a parent's row that was deleted or, if {@code after} is given, updated. */
    void follow(
            RowDecoder parent, @Nullable Object[] before, @Nullable Object @Nullable [] after, BinlogPosition commit) {
        TableName name = parent.table().name();
        for (Edge edge : byParent.getOrDefault(name, List.of())) {
            ForeignKey key = edge.link().key();
            int[] columns = edge.parentColumns();
            boolean acts = after == null
                    ? key.onDelete() != KeyAction.NONE
                    : key.onUpdate() != KeyAction.NONE
                            && IntStream.of(columns)
                                    .anyMatch(column -> column < 0 || parent.differs(before, after, column));
            if (!acts) {
                continue;
            }
            admit(commit);
            Optional<BinlogTable> lost =
                    beyondReach.computeIfAbsent(edge, first -> beyondReach(first, true, commit, new HashSet<>()));
            if (lost.isPresent()) {
                cannotFollow(lost.get(), name);
            } else if (!edge.child().takes(commit)) {
                continue;
            }
            doubtPaths(edge.child(), name, commit);
            if (lost.isPresent()
                    || !hasActions(edge.child(), commit)
                    || !intake.cascade(new Cascade(
                            edge.link(),
                            links,
                            parent.select(before, columns),
                            after == null ? null : changes(parent, before, after, columns)))) {
                Stream.concat(
                                Stream.of(edge.child()).filter(child -> child.takes(commit)),
                                takingBelow(key.child(), commit))
                        .forEach(table -> cannotFollow(table, name));
            }
        }
    }

    private static Row changes(RowDecoder parent, @Nullable Object[] before, @Nullable Object[] after, int[] columns) {
        @Nullable Object[] values = parent.select(after, columns).values();
        Arrays.setAll(values, i -> parent.differs(before, after, columns[i]) ? values[i] : Row.UNCHANGED);
        return Row.of(values);
    }

    /** Starts to apply cascades to each child once the stream has passed the position of its copy. */
    private void admit(BinlogPosition commit) {
        if (waiting.removeIf(child -> child.takes(commit))) {
            beyondReach.clear();
            links = byParent.values().stream()
                    .flatMap(List::stream)
                    .filter(edge -> edge.repeatable() && edge.child().takes(commit))
                    .map(Edge::link)
                    .toList();
        }
    }

    /** Finds a table that this key cascades to, but whose affected rows the target lacks the data to find. */
    private Optional<BinlogTable> beyondReach(Edge edge, boolean first, BinlogPosition commit, Set<BinlogTable> seen) {
        ForeignKey key = edge.link().key();
        boolean found = first || key.parentColumns().stream().allMatch(column -> included.test(key.parent(), column));
        if (!found || !edge.repeatable() || !edge.child().takes(commit)) {
            return edge.child().takes(commit)
                    ? Optional.of(edge.child())
                    : takingBelow(key.child(), commit).findFirst();
        }
        return !seen.add(edge.child())
                ? Optional.empty()
                : below(edge.child())
                        .flatMap(next -> beyondReach(next, false, commit, seen).stream())
                        .findFirst();
    }

    private Stream<Edge> below(BinlogTable table) {
        return byParent.getOrDefault(table.definition().name(), List.of()).stream();
    }

    /** Handles each table that a cascade reaches through rows which the target may have wrong. */
    private void doubtPaths(BinlogTable child, TableName parent, BinlogPosition commit) {
        if (hasDrains) {
            Stream.concat(Stream.of(child), takingBelow(child.definition().name(), commit))
                    .forEach(through -> takingBelow(through.definition().name(), commit)
                            .filter(table -> !through.canLeadTo(table))
                            .forEach(table -> cannotFollow(table, parent)));
        }
    }

    /** Whether today's foreign keys are those that acted on a table, and on those below it. */
    private boolean hasActions(BinlogTable child, BinlogPosition commit) {
        return !hasDrains
                || (child.hasActionsAt(commit)
                        && takingBelow(child.definition().name(), commit)
                                .allMatch(table -> table.hasActionsAt(commit)));
    }

    /** The tables that a parent's cascades reach, nearest first, and to which the transaction is still to be applied. */
    private Stream<BinlogTable> takingBelow(TableName parent, BinlogPosition commit) {
        return descendants.computeIfAbsent(parent, this::descendantsOf).stream().filter(table -> table.takes(commit));
    }

    private List<BinlogTable> descendantsOf(TableName parent) {
        List<BinlogTable> found = new ArrayList<>();
        for (int next = -1; next < found.size(); next++) {
            byParent
                    .getOrDefault(
                            next < 0 ? parent : found.get(next).definition().name(), List.of())
                    .stream()
                    .map(Edge::child)
                    .filter(child -> !found.contains(child))
                    .forEach(found::add);
        }
        return found;
    }

    private static void cannotFollow(BinlogTable table, TableName parent) {
        table.cannotApply(
                "a change to " + parent + " may have reached it by foreign keys that the target cannot follow");
    }

    /** Whether an action that updates the child also changes a column that the source computes. */
    private static boolean recomputes(TableDefinition child, ForeignKey key) {
        boolean updates = key.onUpdate() != KeyAction.NONE || key.onDelete() == KeyAction.SET_NULL;
        return updates
                && child.columns().stream()
                        .map(ColumnDefinition::generation)
                        .anyMatch(expression -> expression.equals("ROW START")
                                || key.childColumns().stream().map(Names::quote).anyMatch(expression::contains));
    }

    private Map<Integer, Collation> collations(TableDefinition child, ForeignKey key) {
        Map<Integer, Collation> collations = new HashMap<>();
        for (int i = 0; i < key.childColumns().size(); i++) {
            ColumnDefinition column = child.column(key.childColumns().get(i));
            if (column.kind() == ColumnKind.TEXT) {
                collations.put(i, (spellings, values) -> match(column, spellings, values));
            }
        }
        return collations;
    }

    private Map<String, String> match(ColumnDefinition column, List<String> spellings, List<String> values) {
        Map<String, String> matches = new HashMap<>();
        for (List<String> some : chunks(spellings)) {
            for (List<String> others : chunks(values)) {
                String query = "SELECT a.n, b.n FROM %s AS a JOIN %s AS b ON a.s = b.s"
                        .formatted(numbered(column, some.size()), numbered(column, others.size()));
                Object[] texts = Stream.concat(some.stream(), others.stream()).toArray();
                server.ask(
                                "Cannot compare keys in the source",
                                c -> Sql.list(
                                        c,
                                        query,
                                        row -> Map.entry(some.get(row.getInt(1)), others.get(row.getInt(2))),
                                        texts))
                        .forEach(pair -> matches.put(pair.getKey(), pair.getValue()));
            }
        }
        return matches;
    }

    private static String numbered(ColumnDefinition column, int count) {
        String text =
                "CONVERT(? USING " + Names.quote(column.charset()) + ") COLLATE " + Names.quote(column.collation());
        return IntStream.range(0, count)
                .mapToObj(n -> "SELECT " + n + " AS n, " + text + " AS s")
                .collect(joining(" UNION ALL ", "(", ")"));
    }

    private static List<List<String>> chunks(List<String> all) {
        return IntStream.iterate(0, from -> from < all.size(), from -> from + VALUES_PER_QUERY)
                .mapToObj(from -> all.subList(from, Math.min(all.size(), from + VALUES_PER_QUERY)))
                .toList();
    }
}
