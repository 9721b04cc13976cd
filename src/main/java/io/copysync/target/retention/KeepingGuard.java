package io.copysync.target.retention;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ValueType;
import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.state.KeepingStore;
import io.copysync.state.TableClaims;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.OlderValues;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks a table that is being defined against what it has kept so far, so that no rule change destroys kept rows. */
public final class KeepingGuard {
    private final TargetSession session;
    private final KeepingStore store;
    private final ShownValues shown;
    private @Nullable Map<TableShare, KeepingStore.Entry> entries;

    public KeepingGuard(TargetSession session) {
        this.session = session;
        this.shown = new ShownValues(session);
        this.store = new KeepingStore(session.state());
    }

    /** Refuses rules that do not fit the table as it is. What was stored about a table that is missing is void. */
    public void admit(Table table, TableName source, Optional<TargetTable> found) throws SQLException {
        for (KeepingStore.Entry entry : entriesOf(table.name())) {
            if (found.isEmpty()) {
                store.remove(session.connection(), entry);
                entries().remove(entry.share());
            } else if (Tenancy.of(entry.share()).ownsTable()
                            != Tenancy.of(table).ownsTable()
                    || (entry.keep() != table.keeping().keep()
                            && (entry.keep().keepsPast() || !entry.share().equals(table.share())))) {
                throw ruleChanged(entry, source, found.get());
            }
        }
        if (found.isPresent() && table.keeping().timestamps()) {
            shown.beforeDdl(table, found.get());
        }
        Optional<TargetTable.Index> key = found.flatMap(TargetTable::primaryKey);
        for (Column added : table.keeping().columns()) {
            if (table.key().contains(added.name())
                    && key.isPresent()
                    && !key.get().columns().contains(added.name())) {
                throw new NeedsAttentionException(
                        ("The primary key of %s in the target lacks %s, which the rules for %s need there."
                                        + "\nTo start a new table, move this one aside.\nRun on the target:  %s")
                                .formatted(table.name(), added.name(), source, KeptValues.moveAside(found.get())));
            }
        }
    }

    /** Stores the table's rules, and brings its older rows up to date with its shape. */
    public void defined(TableSql sql, OlderValues older) throws SQLException {
        Table table = sql.table();
        Keeping keeping = table.keeping();
        if (keeping.timestamps()) {
            shown.afterDdl(sql);
        }
        KeepingStore.Entry now = keeping.mirrors() ? null : KeepingStore.Entry.of(table);
        KeepingStore.Entry before = entries().get(table.share());
        if (now == null) {
            if (before != null) {
                store.remove(session.connection(), entries().remove(table.share()));
            }
            return;
        }
        if (now.equals(before)) {
            return;
        }
        if (!Tenancy.of(table).ownsTable()) {
            session.lockSchema();
            new TableClaims(session.state()).refuseTakenOrigin(session.connection(), table);
        }
        updateOlderRows(sql, before == null ? List.of() : before.columns(), older);
        entries().put(table.share(), now);
        store.put(session.connection(), now);
    }

    /**
     * Gives this origin's rows their first {@code _synced_at}, their values in renamed columns, and in a shared table the
     * defaults of new columns.
     */
    private void updateOlderRows(TableSql sql, List<String> earlierColumns, OlderValues older) throws SQLException {
        Keeping keeping = sql.table().keeping();
        List<String> assignments = carried(sql, older);
        Tenancy tenancy = Tenancy.of(keeping);
        // A column that was dropped and added again still has the values that old versions and kept deletes recorded.
        String assignment = keeping.keep().keepsPast() ? "%s = coalesce(t.%1$s, %2$s)" : "%s = %s";
        for (Column column : earlierColumns.isEmpty()
                ? List.<Column>of()
                : tenancy.filledByUpdate(sql.table().withoutFills(older.columns()), earlierColumns)) {
            assignments.add(assignment.formatted(Sql.quote(column.name()), Sql.literal(requireNonNull(column.fill()))));
        }
        if (keeping.timestamps() && !(assignments.isEmpty() && earlierColumns.contains(Keeping.SYNCED_AT))) {
            assignments.add("_synced_at = pg_catalog.clock_timestamp()");
        }
        if (!assignments.isEmpty()) {
            session.execute("UPDATE %s SET %s WHERE %s"
                    .formatted(sql.aliased(), String.join(", ", assignments), tenancy.rows()));
        }
    }

    /** A column that has recorded other values under its name stays as it is, since a mixture would be true of neither. */
    private List<String> carried(TableSql sql, OlderValues older) throws SQLException {
        List<String> assignments = new ArrayList<>();
        for (Map.Entry<String, String> holder : older.holdersIn(sql.found()).entrySet()) {
            String column = Sql.quote(holder.getKey());
            String type = requireNonNull(sql.found().attributes().get(holder.getKey()))
                    .type();
            String value = "t.%s::%s".formatted(Sql.quote(holder.getValue()), type);
            String differing =
                    "SELECT 1 FROM %s WHERE %s AND t.%s::text IS NOT NULL AND t.%3$s::text IS DISTINCT FROM %s::text LIMIT 1"
                            .formatted(sql.aliased(), Tenancy.of(sql.table()).rows(), column, value);
            if (session.execute(differing) == 0) {
                assignments.add(column + " = " + value);
            }
        }
        return assignments;
    }

    public void renamed(TableName from, TableName to) throws SQLException {
        for (KeepingStore.Entry entry : entriesOf(from)) {
            store.remove(session.connection(), entry);
            store.put(session.connection(), entry.renamed(to));
        }
        entries = null;
        shown.renamed(from, to);
    }

    private NeedsAttentionException ruleChanged(KeepingStore.Entry entry, TableName source, TargetTable found) {

        return new NeedsAttentionException(
                ("%s in the target was written with keep=%s and %s. The rules for %s now differ, and would"
                                + " remove rows that it keeps.\nRestore the rules, or drop the table in the target to give those rows up."
                                + "\nTo keep them and start a new table, move this one aside.\nRun on the target:  %s")
                        .formatted(
                                entry.table(),
                                ValueType.word(entry.keep()),
                                Tenancy.of(entry.share()).describe(),
                                source,
                                KeptValues.moveAside(found)));
    }

    private List<KeepingStore.Entry> entriesOf(TableName table) throws SQLException {
        return entries().values().stream()
                .filter(entry -> entry.table().equals(table))
                .toList();
    }

    private Map<TableShare, KeepingStore.Entry> entries() throws SQLException {
        if (entries == null) {
            entries = session.has(session.state()) ? store.read(session.connection()) : new HashMap<>();
        }
        return entries;
    }
}
