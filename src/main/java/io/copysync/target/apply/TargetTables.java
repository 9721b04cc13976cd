package io.copysync.target.apply;

import io.copysync.TransientException;
import io.copysync.config.ValueKeys;
import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.merge.ApplyMode;
import io.copysync.target.Alterations;
import io.copysync.target.Rename;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.remask.MaskLedger;
import io.copysync.target.remask.Remasking;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** Creates, alters and renames the target's tables, and keeps a {@link TableSql} for each. */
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
     * Creates the table, or alters it to hold rows of this shape.
     *
     * @param loosened columns that must take NULL from now on
     * @param withKey whether a table that is created gets its key at once
     */
    public void define(Table table, TableName source, Collection<String> loosened, boolean withKey)
            throws SQLException {
        use(table, fit(table, source, loosened, withKey));
    }

    /** Makes this the shape of a table that can hold it. */
    public void use(Table table, TargetTable found) throws SQLException {
        letters.follow(table);
        TableSql sql = sql(table, found);
        guard.defined(sql);
        destinations.put(table.share(), sql);
    }

    /** Forgets what a batch that was rolled back has stored, so that its definitions are followed again. */
    void rolledBack(Collection<Table> defined) {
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
    boolean lostOwnColumn() throws SQLException {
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
                describe(shape).prepareAllStages(session);
            }
            session.stages().prepareMissed();
            letters.prepare();
        });
    }

    /** Runs the DDL that takes a table from one shape that a source has announced to the next. */
    public TargetTable fit(@Nullable Table before, Table table, TableName source) throws SQLException {
        masks.follow(table, source);
        return fit(table, source, loosened(before, table), true);
    }

    private TargetTable fit(Table table, TableName source, Collection<String> loosened, boolean withKey)
            throws SQLException {
        Optional<TargetTable> found = session.table(table.name());
        guard.admit(table, source, found);
        List<String> statements = plan(table, source, found, loosened, withKey);
        completeTypes(table, !statements.isEmpty());
        if (statements.isEmpty()) {
            footprints.record(table, source, found, found.orElseThrow());
            return found.orElseThrow();
        }
        session.schema().change(() -> {
            // Another writer may have done the same meanwhile.
            session.lockSchema();
            Optional<TargetTable> now = session.table(table.name());
            // A first run may create hundreds of tables, which its caller sums up.
            session.schema()
                    .run(plan(table, source, now, loosened, withKey), now.isPresent() ? Level.INFO : Level.DEBUG);
        });
        TargetTable fitted = session.table(table.name()).orElseThrow();
        footprints.record(table, source, found, fitted);
        return fitted;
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
    void follow(Table table, TableName source) throws SQLException {
        if (!isCurrent(table)) {
            use(table, fit(shape(table.share()), table, source));
        }
    }

    private static List<String> loosened(@Nullable Table before, Table now) {
        List<String> loosened = new ArrayList<>(before == null ? List.of() : required(before));
        loosened.removeAll(required(now));
        return loosened;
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

    /** Whether the table was last defined or written with this shape. */
    public boolean isCurrent(Table table) {
        TableSql known = destinations.get(table.share());
        return known != null && known.table().equals(table);
    }

    /** The columns that are NOT NULL in the source. */
    private static List<String> required(Table table) {
        return table.columns().stream()
                .filter(column -> !column.nullable() || table.key().contains(column.name()))
                .map(Column::name)
                .toList();
    }

    /** What the sync has written, which is recorded whenever a table is defined. */
    public Footprints footprints() {
        return footprints;
    }

    public Remasking masks() {
        return masks;
    }

    /** Belongs in the transaction that ends a table's copy. Takes whether rows that the source lacks are current still. */
    public void copied(Table table, boolean keptOwnRows) throws SQLException {
        Keep keep = table.keeping().keep();
        MaskLedger.copied(session, table, keep == Keep.CURRENT && !keptOwnRows);
        if (keep == Keep.DELETED) {
            new CurrentRows(session, this, ApplyMode.UPSERT).removeRevivedLetters(table);
        }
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

    /** The same, without making this the table's current shape. */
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

    private List<String> plan(
            Table table, TableName source, Optional<TargetTable> found, Collection<String> loosened, boolean withKey)
            throws SQLException {
        if (found.isPresent()) {
            return Alterations.plan(session, withoutSharedFills(table), found.get(), loosened);
        }
        List<String> statements = new ArrayList<>(
                UserTypes.missingSchema(session.connection(), table.name().schema()));
        statements.addAll(session.dialect().createTable(table, source, withKey));
        return statements;
    }

    /** A new column's default must not reach the rows of other origins. */
    private static Table withoutSharedFills(Table table) {
        return table.keeping().origin() == null
                ? table
                : new Table(
                                table.name(),
                                table.columns().stream()
                                        .map(column -> column.withFill(null))
                                        .toList(),
                                table.key(),
                                table.types())
                        .keeping(table.keeping());
    }

    private void completeTypes(Table table, boolean create) throws SQLException {
        if (table.types().isEmpty()) {
            return;
        }
        List<String> statements =
                session.withoutSearchPath(() -> UserTypes.missing(session.connection(), table.types(), create));
        session.schema().runApart(statements, create ? Level.DEBUG : Level.INFO);
    }
}
