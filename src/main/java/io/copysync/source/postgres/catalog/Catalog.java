package io.copysync.source.postgres.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the included tables from the source's catalog. The number of queries does not grow with the number of tables,
 * partitions or types. It may be used from several threads, each with its own connection.
 */
public final class Catalog {
    private static final String LOG_END =
            "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END - '0/0'";
    private static final String TYPE_NAMES = """
            SELECT format('%I.%I', nspname, typname) FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
            WHERE t.oid = ANY (?::oid[]) ORDER BY t.oid""";

    /**
     * The catalog at one moment.
     *
     * @param from every schema change that was committed before this position is in it, if it sees that transaction
     * @param until none that was committed after this position is
     * @param sees tells by its id whether it sees a transaction. A commit is in the log a moment before that, or for as long as
     *     it waits for a standby
     */
    public record View(Map<Long, CatalogTable> tables, long from, long until, IntPredicate sees) {
        boolean covers(long commit, int transaction) {
            return commit < from && sees.test(transaction);
        }
    }

    private final Predicate<TableName> included;
    private final PublicationName publication;
    private final FilterFunctions filters;
    private final GenerationReader generations = new GenerationReader();

    /** The tables that have been read completely. Any other that turns up later is new, and is not waited for. */
    private final Set<Long> known = ConcurrentHashMap.newKeySet();

    public Catalog(Predicate<TableName> included, PublicationName publication) {
        this(included, publication, FilterFunctions.NONE);
    }

    public Catalog(Predicate<TableName> included, PublicationName publication, FilterFunctions filters) {
        this.filters = filters;
        this.included = included;
        this.publication = publication;
    }

    /**
     * Reads all tables, or only the one with this OID, in a transaction of its own. The server prints a type's name as it is
     * at present, whatever the snapshot. So the read is repeated if one of the types was renamed or dropped during it.
     */
    public View read(Connection connection, @Nullable Long oid) throws SQLException {
        while (true) {
            long from = Long.parseLong(Sql.text(connection, LOG_END));
            View view;
            List<String> names;
            Sql.execute(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
            try {
                List<String> moment = Sql.list(
                                connection,
                                LOG_END + ", pg_current_snapshot()::text",
                                row -> List.of(row.getString(1), row.getString(2)))
                        .get(0);
                view = new View(tables(connection, oid), from, Long.parseLong(moment.get(0)), sees(moment.get(1)));
                names = typeNames(connection, view);
            } finally {
                Connections.discard(() -> Sql.execute(connection, "ROLLBACK"));
            }
            if (names.equals(typeNames(connection, view))) {
                return view;
            }
        }
    }

    private static List<String> typeNames(Connection connection, View view) throws SQLException {
        Set<Long> types = view.tables().values().stream()
                .flatMap(table -> table.columns().typeNames().keySet().stream())
                .collect(toSet());
        return types.isEmpty() ? List.of() : Sql.strings(connection, TYPE_NAMES, ObjectId.array(types.stream()));
    }

    /** Takes a snapshot as {@code xmin:xmax:running,...}. The log has only the low half of each id, which wraps around. */
    private static IntPredicate sees(String snapshot) {
        List<Integer> ids = Stream.of(snapshot.split("[:,]"))
                .map(id -> (int) Long.parseLong(id))
                .toList();
        int firstUnseen = ids.get(1);
        Set<Integer> running = Set.copyOf(ids.subList(2, ids.size()));
        return transaction -> transaction - firstUnseen < 0 && !running.contains(transaction);
    }

    /** Reads the included tables, or the one with this OID, in the caller's transaction. */
    public Map<Long, CatalogTable> tables(Connection connection, @Nullable Long oid) throws SQLException {
        return describe(connection, includedTrees(RelationRow.read(connection, oid, publication.name())));
    }

    /** Reads the included tables that have these OIDs, in the caller's transaction. */
    public Map<Long, CatalogTable> tablesAmong(Connection connection, Set<Long> oids) throws SQLException {
        return describe(
                connection,
                includedTrees(RelationRow.read(connection, null, publication.name())).stream()
                        .filter(tree -> oids.contains(tree.root().oid()))
                        .toList());
    }

    private Map<Long, CatalogTable> describe(Connection connection, List<PartitionTree> trees) throws SQLException {
        List<AttributeRow> columns = AttributeRow.read(connection, trees, publication);
        Set<Long> newTables = columns.stream()
                .map(AttributeRow::table)
                .filter(table -> !known.isEmpty() && !known.contains(table))
                .collect(toSet());
        Details details = new Details(
                generations.read(connection, columns, newTables),
                Dependencies.read(connection, needs(columns)),
                filters.stamps(
                        connection,
                        trees.stream().map(tree -> tree.root().name()).toList()),
                connection.getMetaData().getDatabaseMajorVersion());
        Map<Long, List<AttributeRow>> byTable = columns.stream().collect(groupingBy(AttributeRow::table));
        Map<Long, CatalogTable> tables = new LinkedHashMap<>();
        for (PartitionTree tree : trees) {
            long root = tree.root().oid();
            tables.put(root, assemble(tree, byTable.getOrDefault(root, List.of()), details));
        }
        return tables;
    }

    /** Lists the included data that logical replication does not carry. */
    public List<Finding> leftBehind(Connection connection) throws SQLException {
        return LeftBehind.list(connection, included);
    }

    /** Warns of the included tables whose filters will need values that the log omits. */
    public List<Finding> omittedValues(Connection connection) throws SQLException {
        if (filters.equals(FilterFunctions.NONE)) {
            return List.of();
        }
        return FilteredLargeValues.list(
                connection,
                table -> included.test(table) ? filters.namesInFilter().apply(table) : Set.of());
    }

    /** What one read found out about the columns of all tables. */
    private record Details(
            Map<GenerationReader.Place, String> expressions,
            Dependencies dependencies,
            Map<TableName, String> filterStamps,
            int version) {}

    private List<PartitionTree> includedTrees(List<RelationRow> relations) {
        Map<Long, List<RelationRow>> members = relations.stream().collect(groupingBy(RelationRow::root));
        return relations.stream()
                .filter(relation -> relation.oid() == relation.root() && included.test(relation.name()))
                .map(root -> new PartitionTree(root, members.getOrDefault(root.oid(), List.of())))
                .toList();
    }

    private CatalogTable assemble(PartitionTree tree, List<AttributeRow> columns, Details details) {
        RelationRow root = tree.root();
        List<CatalogTable.Attribute> attributes = columns.stream()
                .map(column -> column.complete(
                        details.expressions.get(new GenerationReader.Place(
                                root.oid(), column.attribute().number())),
                        details.dependencies))
                .toList();
        List<UserObject> needed = details.dependencies.closure(needs(columns));
        List<String> stamps = new ArrayList<>(tree.stamps());
        needed.forEach(object -> stamps.addAll(object.stamps()));
        Optional.ofNullable(details.filterStamps.get(root.name())).ifPresent(stamps::add);
        boolean postponed = attributes.stream()
                .anyMatch(each -> each.computed() != CatalogTable.Computed.NO
                        && each.column().generation() == null);
        if (!postponed) {
            known.add(root.oid());
        }
        String obstacle = postponed
                ? root.name() + " is new, and locked in the source.\nIt is synced once that transaction has ended."
                : new Obstacles(tree, attributes, publication, details.version)
                        .first()
                        .orElse(null);
        return new CatalogTable(
                root.oid(),
                root.name(),
                new CatalogTable.Columns(
                        attributes,
                        root.lastNumber(),
                        details.dependencies.definitions(needed),
                        details.dependencies.typeNames(needed)),
                tree.key(attributes),
                tree.storage(),
                stamps,
                root.membership().stamp(),
                obstacle);
    }

    private static List<ObjectId> needs(List<AttributeRow> columns) {
        return columns.stream().flatMap(column -> column.needs().stream()).toList();
    }
}
