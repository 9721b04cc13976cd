package io.copysync.migrate;

import static java.util.function.Predicate.not;

import io.copysync.event.TableName;
import io.copysync.migrate.postgres.Inventory;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.postgres.Inheritance;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.TargetTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The sync adds tables and columns as rows need them, so the ledger may never hear of one that the source soon drops. The
 * footprints tell those from what a person has made.
 */
final class MadeColumns {
    /** An inherited column has its place in the parent, and can only be dropped there. */
    private static final String ORDER = """
            SELECT nspname, relname, array_agg(attname::text ORDER BY attnum) FILTER (WHERE attinhcount = 0) AS own,
              array_agg(attname::text) FILTER (WHERE attinhcount > 0) AS inherited
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            WHERE c.oid >= 16384 AND relkind IN ('p', 'r') AND NOT relispartition GROUP BY 1, 2""";

    private static final String FAMILY = Inheritance.TREE + """
            SELECT nspname, relname FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
            WHERE NOT relispartition""";

    private record Order(List<String> own, List<String> inherited) {}

    private final TargetSession session;
    private final Footprints footprints;
    private final Map<TableName, Optional<Footprint>> byTable = new HashMap<>();

    /** Works in the session's transaction. */
    MadeColumns(TargetSession session) {
        this.session = session;
        this.footprints = new Footprints(session, session.state());
    }

    /** Entries for the tables and columns that the sync has made, but whose ids are not known otherwise. */
    List<ObjectLedger.Entry> strays(Inventory target, Predicate<String> known) throws SQLException {
        List<ObjectLedger.Entry> strays = new ArrayList<>();
        for (SchemaObject object : target.objects()) {
            if (!known.test(object.id()) && isMade(object)) {
                strays.add(new ObjectLedger.Entry(
                        object.id(),
                        object.kind() == SchemaObject.Kind.COLUMN ? object.kind() : SchemaObject.Kind.TABLE,
                        object.table(),
                        object.parent(),
                        "",
                        object.drop(),
                        object.definition(),
                        false));
            }
        }
        return strays;
    }

    /** Whether the sync has made each of these objects of the target. It can tell for tables that are no partitions, and their columns. */
    boolean areMade(List<SchemaObject> objects) throws SQLException {
        for (SchemaObject object : objects) {
            if (!isMade(object)) {
                return false;
            }
        }
        return true;
    }

    /**
     * A column that the source has dropped and added again has kept its old place in the target. This returns, by table, the
     * columns that must be dropped there so that they can be added in the source's order.
     */
    Map<TableName, List<String>> misplaced(List<TablePlan> plans) throws SQLException {
        Map<TableName, Order> orders = Sql.map(
                session.connection(),
                ORDER,
                row -> Map.entry(nameIn(row), new Order(Sql.texts(row, "own"), Sql.texts(row, "inherited"))));
        Map<TableName, List<String>> misplaced = new LinkedHashMap<>();
        for (TablePlan plan : plans) {
            TableName table = plan.target().name();
            List<String> wanted = plan.target().columnNames();
            Order order = orders.getOrDefault(table, new Order(List.of(), List.of()));
            List<String> late = afterLongestOrderedStart(
                    wanted.stream().filter(not(order.inherited::contains)).toList(), order.own);
            if (late.isEmpty()) {
                continue;
            }
            List<String> columns = Footprints.existing(session, table)
                    .map(found -> withLeftoverReaders(late, wanted, found))
                    .orElse(late);
            if (footprint(table)
                            .filter(made -> columns.stream().allMatch(made::made))
                            .isPresent()
                    && areHeirsMade(table)) {
                misplaced.put(table, columns);
            }
        }
        return misplaced;
    }

    /** Adds the generated columns that read these and that the source no longer has. Generated ones come first, to be dropped first. */
    private static List<String> withLeftoverReaders(List<String> columns, List<String> wanted, TargetTable found) {
        return columns.stream()
                .flatMap(name -> Stream.ofNullable(found.attributes().get(name)))
                .flatMap(column -> Stream.concat(
                        Stream.of(column),
                        found.readersOf(column).stream().filter(reader -> !wanted.contains(reader.name()))))
                .distinct()
                .sorted(Comparator.comparing(column -> !column.generated()))
                .map(TargetTable.Attribute::name)
                .toList();
    }

    /** A column that is dropped goes from the table's heirs too, which may be someone else's. */
    private boolean areHeirsMade(TableName parent) throws SQLException {
        for (TableName heir : Sql.list(session.connection(), FAMILY, MadeColumns::nameIn, Sql.quote(parent))) {
            if (!heir.equals(parent) && footprint(heir).filter(Footprint::made).isEmpty()) {
                return false;
            }
        }
        return true;
    }

    private static TableName nameIn(ResultSet row) throws SQLException {
        return new TableName(row.getString("nspname"), row.getString("relname"));
    }

    private boolean isMade(SchemaObject object) throws SQLException {
        TableName table = object.table();
        if (table == null) {
            return false;
        }
        if (object.id().equals(SchemaObject.tableId(table))) {
            return footprint(table).filter(Footprint::made).isPresent();
        }
        String prefix = SchemaObject.columnId(table, "");
        return object.id().startsWith(prefix)
                && footprint(table)
                        .filter(made -> made.made(object.id().substring(prefix.length())))
                        .isPresent();
    }

    private static List<String> afterLongestOrderedStart(List<String> wanted, List<String> found) {
        if (found.containsAll(wanted)) {
            for (int i = 1; i < wanted.size(); i++) {
                if (found.indexOf(wanted.get(i)) < found.indexOf(wanted.get(i - 1))) {
                    return wanted.subList(i, wanted.size());
                }
            }
        }
        return List.of();
    }

    private Optional<Footprint> footprint(TableName table) throws SQLException {
        Optional<Footprint> footprint = byTable.get(table);
        if (footprint == null) {
            Optional<TargetTable> found = Footprints.existing(session, table);
            footprint = found.isEmpty() ? Optional.empty() : footprints.in(found.get());
            byTable.put(table, footprint);
        }
        return footprint;
    }
}
