package io.copysync.origin.move;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.state.Gaps;
import io.copysync.state.KeepingStore;
import io.copysync.state.TableClaims;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.schema.SchemaPlanner;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.RowPolicies;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a shard's rows, with their history, follow it to a new origin or a new target table. It works in the session's
 * transaction, in which the caller must store the result.
 */
public final class ShardMove {
    private static final Logger LOG = LoggerFactory.getLogger(ShardMove.class);

    /**
     * The state of rows that have followed.
     *
     * @param leavesRows whether the old table still has them too, as a leftover
     */
    public record Moved(TableState state, boolean leavesRows) {}

    private final TargetSession session;
    private final TargetTables tables;
    private final KeepingStore kept;
    private final TableState old;
    private final TableName source;
    private final Table table;
    private final String origin;

    /** Takes the shard's stored state, and the name and the target table that it has now. */
    public ShardMove(TargetSession session, TargetTables tables, TableState old, TableName source, Table table) {
        this.session = session;
        this.tables = tables;
        this.kept = new KeepingStore(session.state());
        this.old = old;
        this.source = source;
        this.table = table;
        this.origin = requireNonNull(table.keeping().origin());
    }

    /** Empty if the rows cannot follow, so that the shard starts with a copy under its new name. */
    public Optional<Moved> run() throws SQLException {
        Map<TableShare, KeepingStore.Entry> entries = kept.read(session.connection());
        KeepingStore.Entry from = entries.get(old.target());
        if (from == null || from.origin() == null) {
            return Optional.empty();
        }
        boolean sameTable = from.table().equals(table.name());
        // A rule that names another table is how a person leaves rows behind that no longer fit the rules.
        if (!sameTable
                && (old.source().equals(source)
                        || from.keep() != table.keeping().keep()
                        || old.columns().key().size() != table.key().size())) {
            return Optional.empty();
        }
        session.lockSchema();
        new TableClaims(session.state()).refuseTakenOrigin(session.connection(), table);
        Optional<TargetTable> destination = session.table(table.name());
        if (destination.isPresent() && SnapshotLoader.hasRows(session, destination.get(), table.keeping())) {
            if (sameTable) {
                endCurrentRows(from);
            }
            return Optional.empty();
        }
        boolean inPlace = sameTable || (isAlone(from, entries) && tables.rename(from.table(), table.name()));
        if (session.table(inPlace ? table.name() : from.table()).isEmpty()) {
            return Optional.empty();
        }
        if (inPlace) {
            renameOrigin(from);
        } else {
            copyRows(from);
        }
        kept.put(session.connection(), new KeepingStore.Entry(table.name(), from.keep(), origin, from.columns()));
        tables.forgetKeeping();
        tables.masks().moved(from.share(), table.share());
        moveLetters();
        new Gaps(session).rename(old.target(), table.share());
        LOG.info("The rows of {} are now those of {}", old.target(), table.share());
        return Optional.of(new Moved(old.movedTo(table.share()), !inPlace));
    }

    private boolean isAlone(KeepingStore.Entry from, Map<TableShare, KeepingStore.Entry> entries) throws SQLException {
        return entries.values().stream().noneMatch(entry -> entry.table().equals(from.table()) && !entry.equals(from))
                && !new TableClaims(session.state()).isShared(session.connection(), from.table())
                && (session.table(from.table()).isEmpty()
                        || session.execute("SELECT 1 FROM %s AS t WHERE NOT %s LIMIT 1"
                                        .formatted(Sql.quote(from.table()), rowsOf(from)))
                                == 0);
    }

    private void renameOrigin(KeepingStore.Entry from) throws SQLException {
        TargetTable found = session.table(table.name()).orElseThrow();
        if (!origin.equals(from.origin())) {
            session.execute("UPDATE %s AS t SET _origin = %s%s WHERE %s"
                    .formatted(
                            found.only(),
                            Sql.literal(origin),
                            hasTimestamps(from) ? ", _synced_at = pg_catalog.clock_timestamp()" : "",
                            rowsOf(from)));
            Optional<Footprint> footprint = tables.footprints().in(found);
            if (footprint.isPresent()) {
                tables.footprints().put(footprint.get().renamingOrigin(requireNonNull(from.origin()), origin));
            }
        }
        kept.remove(session.connection(), from.renamed(table.name()));
    }

    /** The old table may have columns that the new one lacks, so it keeps the rows until they are pruned. */
    private void copyRows(KeepingStore.Entry from) throws SQLException {
        tables.define(SchemaPlanner.plan(null, table, source), () -> {});
        TargetTable was = session.table(from.table()).orElseThrow();
        TargetTable now = session.table(table.name()).orElseThrow();
        List<String> columns = now.attributes().values().stream()
                .filter(column -> !column.generated())
                .map(TargetTable.Attribute::name)
                .filter(name ->
                        from.columns().contains(name) && was.attributes().containsKey(name))
                .toList();
        List<String> values = columns.stream()
                .map(name -> switch (name) {
                    case Keeping.ORIGIN -> Sql.literal(origin);
                    case Keeping.SYNCED_AT -> "pg_catalog.clock_timestamp()";
                    default -> "t." + Sql.quote(name);
                })
                .toList();
        session.execute("INSERT INTO %s (%s) SELECT %s FROM %s AS t WHERE %s"
                .formatted(
                        Sql.quote(table.name()),
                        Sql.quote(columns),
                        String.join(", ", values),
                        was.only(),
                        rowsOf(from)));
    }

    /** The new origin has rows of its own, with which these cannot be merged. Their history stays under the old one. */
    private void endCurrentRows(KeepingStore.Entry from) throws SQLException {
        Table rows = new Table(from.table(), List.of(), List.of())
                .keeping(new Keeping(from.keep(), hasTimestamps(from), from.origin()));
        RowPolicies.of(session, new TargetTables(session).destination(rows)).retire("true", KeepingSql.now(session));
        DeadLetterFold letters = tables.letters().current();
        letters.of(old.target()).forEach(letters::remove);
        tables.letters().store();
    }

    private void moveLetters() throws SQLException {
        DeadLetterFold letters = tables.letters().current();
        letters.of(table.share()).forEach(letters::remove);
        for (DeadLetter letter : letters.of(old.target())) {
            Table was = letter.table();
            Keeping keeping = new Keeping(was.keeping().keep(), was.keeping().timestamps(), origin);
            letters.put(letter.with(withOrigin(letter.before(), was), withOrigin(letter.after(), was))
                    .renamed(new Table(table.name(), was.columns(), was.key()).keeping(keeping)));
        }
        tables.letters().store();
    }

    private @Nullable Row withOrigin(@Nullable Row row, Table shape) {
        if (row == null) {
            return null;
        }
        @Nullable Object[] values = row.values();
        values[shape.columnNames().indexOf(Keeping.ORIGIN)] = origin;
        return Row.of(values);
    }

    private static boolean hasTimestamps(KeepingStore.Entry entry) {
        return entry.columns().contains(Keeping.SYNCED_AT);
    }

    private static String rowsOf(KeepingStore.Entry entry) {
        return Tenancy.of(entry.share()).rows();
    }
}
