package io.copysync.target.footprint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.state.StateTable;
import io.copysync.support.StoredFormat;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.TargetTable;
import io.copysync.upgrade.ReleasedFeeds;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One sync's stored {@link Footprint}s, which are read once. Every method works in the session's transaction. */
public final class Footprints {
    private static final StoredFormat<Footprint> FORMAT = StoredFormat.of(Footprint.class, 1);
    private static final String PREFIX = "footprint/";

    private final TargetSession session;
    private final StateTable state;
    private @Nullable Map<TableName, Footprint> byTable;
    private long stateOid;

    /** Takes the state table of the session's own sync, or of another. */
    public Footprints(TargetSession session, StateTable state) {
        this.session = session;
        this.state = state;
    }

    /** All footprints as they were stored, also those of tables that have been dropped or replaced since. */
    public Collection<Footprint> all() throws SQLException {
        return List.copyOf(stored().values());
    }

    /** The sync's footprint in a table as it is now. */
    public Optional<Footprint> in(TargetTable found) throws SQLException {
        return Optional.ofNullable(stored().get(found.name())).flatMap(footprint -> footprint.in(found, stateOid));
    }

    /** The footprint by which the sync has made or written a column, also if that or its table has been renamed since. */
    public Optional<Footprint> over(TargetTable found, String column) throws SQLException {
        int number = requireNonNull(found.attributes().get(column)).number();
        Optional<Footprint> byName = in(found).filter(own -> own.columns().containsKey(column));
        return byName.isPresent()
                ? byName
                : sameTable(found)
                        .filter(own -> own.columns().values().stream().anyMatch(each -> each.number() == number));
    }

    /**
     * Tells whether someone has replaced a table that the sync has written, or has replaced or narrowed one of these columns.
     *
     * @param wanted the columns that the source has now
     */
    public Optional<String> replacement(TargetTable found, List<String> columns, List<Column> wanted)
            throws SQLException {
        Footprint own = stored().get(found.name());
        if (own == null || own.stateOid() != stateOid) {
            return Optional.empty();
        }
        if (own.oid() != found.oid()) {
            return Optional.of("it was replaced in the target");
        }
        Map<String, Footprint.Written> written = own.columns();
        Map<String, String> types = wanted.stream().collect(toMap(Column::name, Column::createdType));
        return found.attributes().values().stream()
                .filter(column -> columns.contains(column.name())
                        && written.containsKey(column.name())
                        && !written.get(column.name()).survivesIn(column, types.get(column.name())))
                .findFirst()
                .map(column -> "its column " + column.name() + " was altered in the target");
    }

    /** Whether the sync has made a column, also if that or its table has been renamed since. */
    public boolean hasMade(TargetTable found, TargetTable.Attribute column) throws SQLException {
        return sameTable(found).filter(own -> own.made(column)).isPresent();
    }

    /**
     * Records that a table takes rows of the shape that a change gives it.
     *
     * @param before the table before it was fitted to the shape; empty if it had to be created
     */
    public void record(SchemaChange change, Optional<TargetTable> before, TargetTable after) throws SQLException {
        Footprint known = stored().get(after.name());
        if (stateOid == 0 || next(change, before, after).equals(known)) {
            return;
        }
        if (session.sharesName()) {
            // Another task of the same sink may have recorded more meanwhile.
            session.lockSchema();
            byTable = null;
        }
        Footprint next = next(change, before, after);
        Optional<Footprint> former = sameTable(after);
        if (former.isPresent() && !former.get().table().equals(after.name())) {
            remove(former.get().table());
        }
        put(next);
    }

    /** Records tables that the sync has just created from the source's own DDL, before they are fed. */
    public static void recordCreation(TargetSession session, List<TableName> tables) throws SQLException {
        writeAll(session, created(session, tables).values());
    }

    /** Records tables that the sync has just created for these plans. */
    public static void recordFirstFeeds(TargetSession session, List<TablePlan> plans) throws SQLException {
        Map<TableName, Footprint> created = created(
                session, plans.stream().map(plan -> plan.target().name()).toList());
        writeAll(
                session,
                plans.stream()
                        .map(plan -> requireNonNull(created.get(plan.target().name()))
                                .fed(plan.target(), plan.source().name(), SchemaChange.Columns.UNCHANGED, Map.of()))
                        .toList());
    }

    /** Leaves out a name that a view or a foreign table has. */
    private static Map<TableName, Footprint> created(TargetSession session, List<TableName> tables)
            throws SQLException {
        long stateOid = oidOf(session, session.state());
        Map<TableName, Footprint> created = new HashMap<>();
        session.catalog().tables(tables).forEach((name, table) -> {
            Map<String, Footprint.Written> columns = new LinkedHashMap<>();
            table.attributes().forEach((column, made) -> columns.put(column, Footprint.Written.of(made, true)));
            created.put(name, new Footprint(name, table.oid(), stateOid, true, columns, List.of()));
        });
        return created;
    }

    private static void writeAll(TargetSession session, Collection<Footprint> footprints) throws SQLException {
        Map<String, String> rows = new LinkedHashMap<>();
        footprints.forEach(footprint -> rows.put(key(footprint.table()), FORMAT.write(footprint)));
        session.state().putAll(session.connection(), rows);
    }

    /** Reads a table from the catalog. Empty also if a view or a foreign table has the name. */
    public static Optional<TargetTable> existing(TargetSession session, TableName table) throws SQLException {
        boolean isTable = Sql.exists(
                session.connection(),
                "SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = ? AND tablename = ?",
                table.schema(),
                table.name());
        return isTable ? session.table(table) : Optional.empty();
    }

    public void put(Footprint footprint) throws SQLException {
        stored().put(footprint.table(), footprint);
        state.put(session.connection(), key(footprint.table()), FORMAT.write(footprint));
    }

    public void remove(TableName table) throws SQLException {
        stored().remove(table);
        state.put(session.connection(), key(table), null);
    }

    private static String key(TableName table) {
        return PREFIX + Sql.quote(table);
    }

    private static long oidOf(TargetSession session, StateTable state) throws SQLException {
        return Long.parseLong(Sql.text(session.connection(), "SELECT ?::regclass::oid", state.table()));
    }

    private Footprint next(SchemaChange change, Optional<TargetTable> before, TargetTable after) throws SQLException {
        Optional<Footprint> same = sameTable(after);
        Map<String, Footprint.Written> written = new LinkedHashMap<>();
        for (TargetTable.Attribute column : after.attributes().values()) {
            if (change.table().columnNames().contains(column.name())) {
                // A column keeps its number when it is renamed.
                boolean made = before.isEmpty()
                        || !before.get().attributes().containsKey(column.name())
                        || (same.isPresent() && same.get().made(column));
                written.put(column.name(), Footprint.Written.of(column, made));
            }
        }
        Footprint blank = new Footprint(after.name(), after.oid(), stateOid, before.isEmpty(), Map.of(), List.of());
        Optional<Footprint> earlier =
                same.isPresent() ? same.get().in(after, stateOid) : before.isEmpty() ? Optional.empty() : in(after);
        return earlier.orElse(blank).fed(change.table(), change.source(), change.columns(), written);
    }

    /** The footprint that is proved to be this table's, under its present name or an earlier one. */
    private Optional<Footprint> sameTable(TargetTable found) throws SQLException {
        return Stream.concat(Stream.ofNullable(stored().get(found.name())), stored().values().stream())
                .filter(footprint -> footprint.oid() == found.oid() && footprint.stateOid() == stateOid)
                .findFirst();
    }

    private Map<TableName, Footprint> stored() throws SQLException {
        if (byTable == null) {
            Map<TableName, Footprint> read = new HashMap<>();
            if (session.has(state)) {
                stateOid = oidOf(session, state);
                ReleasedFeeds.read(session.connection(), state).stream()
                        .collect(groupingBy(written -> written.share().table()))
                        .forEach((table, written) -> read.put(table, Footprint.unproven(table, written)));
                state.under(session.connection(), PREFIX, FORMAT)
                        .values()
                        .forEach(footprint -> read.put(footprint.table(), footprint));
            }
            byTable = read;
        }
        return byTable;
    }
}
