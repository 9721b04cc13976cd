package io.copysync.target.tables;

import io.copysync.TransientException;
import io.copysync.config.ValueKeys;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.state.StateSession;
import io.copysync.target.Rename;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.remask.Remasking;
import io.copysync.target.retention.KeepingGuard;
import io.copysync.target.schema.OlderValues;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.SchemaPlanner;
import io.copysync.target.schema.TargetOutline;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link TableSql} for each of the target's tables, and all that the sync stores about them in step with their DDL. */
public final class TargetTables {
    private final TargetSession session;
    private final DeadLetterCache letters;
    private final boolean rounds;
    private final Map<TableShare, TableSql> destinations = new HashMap<>();

    private KeepingGuard guard;
    private Footprints footprints;
    private Remasking masks;

    public TargetTables(TargetSession session) {
        this.session = session;
        this.rounds = session.settings().get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND;
        this.guard = new KeepingGuard(session);
        this.footprints = new Footprints(session, session.state());
        this.letters = new DeadLetterCache(session);
        this.masks = new Remasking(session, footprints, letters);
    }

    /**
     * Makes a schema change, and takes the table's rows in its new shape from now on.
     *
     * @param remask applies changed masks to the values that the table has, once its columns have their new names
     */
    public void define(SchemaChange change, StateSession.Action remask) throws SQLException {
        use(change.table(), alter(change, remask), change.columns().older());
    }

    /** Makes this the shape of a table that can hold it. */
    public void use(Table table, TargetTable found) throws SQLException {
        use(table, found, OlderValues.NONE);
    }

    private void use(Table table, TargetTable found, OlderValues older) throws SQLException {
        letters.follow(table.withoutFills(older.columns()), older.holdersIn(found));
        TableSql sql = sql(table, found);
        guard.defined(sql, older);
        destinations.put(table.share(), sql);
    }

    /** Forgets what a batch that was rolled back has stored, so that its definitions are followed again. */
    public void rolledBack(Collection<Table> defined) {
        defined.forEach(table -> destinations.remove(table.share()));
        guard = new KeepingGuard(session);
        footprints = new Footprints(session, session.state());
        masks = new Remasking(session, footprints, letters);
        letters.forget();
    }

    /** Makes the next definition read again what the tables keep, after the caller has changed that. */
    public void forgetKeeping() {
        guard = new KeepingGuard(session);
    }

    /** Whether a column that only the target has was dropped since its table was defined, as {@code prune} does. */
    public boolean lostOwnColumn() throws SQLException {
        for (TableSql known : destinations.values()) {
            for (TargetTable.Attribute own : known.ownColumns()) {
                if (session.table(known.table().name())
                        .filter(now -> !now.attributes().containsKey(own.name()))
                        .isPresent()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Announces all that a transaction could need for rows of these shapes. That may commit. */
    public void prepareForAnything(Collection<Table> shapes) throws SQLException {
        session.schema().prepare(() -> {
            for (Table shape : shapes) {
                RowPolicies.of(session, describe(shape)).prepareStages();
            }
            session.stages().prepareMissed();
            letters.prepare();
        });
    }

    /** Runs the DDL that takes a table from one shape that a source has announced to the next. */
    public TargetTable fit(@Nullable Table before, Table table, TableName source) throws SQLException {
        return alter(SchemaPlanner.plan(before, table, source), () -> masks.follow(table, source));
    }

    private TargetTable alter(SchemaChange change, StateSession.Action remask) throws SQLException {
        return new TableDdl(session, change).run(this, guard, remask);
    }

    /** Whether the target takes a defined table's values in these binary types. */
    public boolean takesBinary(Table table, List<String> binaryTypes) throws SQLException {
        return destination(table).staged().stream()
                .allMatch(field -> field.takesBinary(binaryTypes.get(field.index())));
    }

    /** Renames a table, unless it is missing or its new name is taken. Returns whether it did. */
    public boolean rename(TableName from, TableName to) throws SQLException {
        return session.schema().rename(new Rename.OfTable(from, to), () -> {
            destinations.remove(TableShare.whole(from));
            guard.renamed(from, to);
            masks.moved(new TableShare(from, null), new TableShare(to, null));
            letters.renameTable(from, to);
        });
    }

    /** Renames a column, unless it is missing or its new name is taken. Returns whether it did. */
    public boolean renameColumn(TableName table, String from, String to) throws SQLException {
        return session.schema().rename(new Rename.OfColumn(table, from, to), () -> {
            destinations.remove(TableShare.whole(table));
            masks.renamedColumn(table, from, to);
            letters.renameColumn(table, from, to);
        });
    }

    /** Defines a shape that a source announces between its rows, unless it is the current one. */
    public void follow(Table table, TableName source) throws SQLException {
        if (!isCurrent(table)) {
            TargetCheck.refuseTriggers(session, Set.of(table.name()));
            use(table, fit(shape(table.share()), table, source));
        }
    }

    /** The shape that a table was last defined or written with. */
    public @Nullable Table shape(TableShare share) {
        TableSql known = destinations.get(share);
        return known == null ? null : known.table();
    }

    /** The shape that each table was last defined or written with. */
    public List<Table> shapes() {
        return destinations.values().stream().map(TableSql::table).toList();
    }

    /** Reads how the tables that have a shape are now, so that a later change by someone else can be noticed. */
    public TargetOutline outline() {
        return session.call(
                "Cannot read the target's tables",
                () -> TargetOutline.read(
                        session.connection(),
                        destinations.values().stream().map(TableSql::found).toList()));
    }

    /** Whether the table was last defined or written with this shape. */
    public boolean isCurrent(Table table) {
        TableSql known = destinations.get(table.share());
        return known != null && known.table().equals(table);
    }

    /** What the sync has written, which is recorded whenever a table is defined. */
    public Footprints footprints() {
        return footprints;
    }

    public Remasking masks() {
        return masks;
    }

    /** The dead letters, which are kept in step when their tables are renamed or altered. */
    public DeadLetterCache letters() {
        return letters;
    }

    /** Has a table read from the catalog again when it is next written. */
    public void forget(Table table) {
        destinations.remove(table.share());
    }

    /** Returns the SQL for writing rows of a shape that the target table can already hold. */
    public TableSql destination(Table table) throws SQLException {
        TableSql sql = describe(table);
        destinations.put(table.share(), sql);
        return sql;
    }

    /** Returns the SQL for a shape as {@link #destination} does, without making it the table's current shape. */
    public TableSql describe(Table table) throws SQLException {
        TableSql known = destinations.get(table.share());
        if (known != null && known.table().equals(table)) {
            return known;
        }
        return sql(
                table,
                session.table(table.name())
                        .filter(present -> present.attributes().keySet().containsAll(table.columnNames()))
                        .orElseThrow(() -> new TransientException(
                                table.name() + " was changed in the target while it was being written.")));
    }

    private TableSql sql(Table table, TargetTable found) {
        return new TableSql(
                table, found, session.firing(), rounds, session.dialect().has(Dialect.Trait.TRIMS_NUMERICS));
    }
}
