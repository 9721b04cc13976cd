package io.copysync.target.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.merge.AddedColumns;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.KeepingSql;
import io.copysync.target.apply.TableSql;
import io.copysync.target.apply.TargetTables;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.remask.MaskLedger;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Loads a snapshot into a table that keeps deleted rows, history, timestamps or the rows of other origins. It touches
 * only the rows of its own origin that differ. It commits only through an action that it is given.
 */
public final class KeepingLoader {
    private final TargetSession session;
    private final SnapshotLoader.Load load;
    private final Instant time;
    private final Instant syncedAt;
    private final Keeping keeping;
    private final AddedColumns added;
    private final TableSql table;

    /** Matches rows by the key that all versions of a row share. */
    private final TableSql identity;

    /** Takes the time as of which the snapshot's rows count as committed. */
    public KeepingLoader(TargetSession session, SnapshotLoader.Load load, Instant time) throws SQLException {
        this.session = session;
        this.load = load;
        this.time = time;
        this.syncedAt = KeepingSql.now(session);
        this.keeping = load.table().keeping();
        this.added = new AddedColumns(load.table());
        this.table = new TargetTables(session).destination(load.table());
        this.identity = new TargetTables(session).destination(added.identity());
    }

    /** Whether the table has a row of this origin. */
    public static boolean hasOwnRows(TargetSession session, TargetTable table, Keeping keeping) throws SQLException {
        boolean shared = keeping.origin() != null && table.attributes().containsKey(Keeping.ORIGIN);
        return Sql.exists(
                session.connection(),
                "SELECT 1 FROM " + table.only() + " AS t WHERE " + (shared ? KeepingSql.own(keeping) : "true")
                        + " LIMIT 1");
    }

    /** Returns whether rows that the source lacks were to be kept as current ones, and there are some. */
    public boolean load() throws SQLException {
        if (identity.key().isEmpty() && !load.keep()) {
            session.execute(KeepingSql.end(table, time));
        }
        if (!hasOwnRows(session, table.found(), keeping)) {
            try (CopyStream copy = table.copyToTable(session)) {
                long sent = send(copy);
                table.checkCopied(copy.finish(), sent);
            }
            return false;
        }
        if (identity.key().isEmpty()) {
            throw new NeedsAttentionException(
                    load.table().name() + " has no key, so the rows that the target has of this origin"
                            + " cannot be kept.\nReplace them:  --set snapshot.existing-rows=replace");
        }
        String stage = identity.emptyStage(session, "snapshot", 0);
        long rows = stage(stage, identity.staged());
        if (keeping.keep() == Keep.HISTORY) {
            addVersions(stage, false);
        } else {
            if (!load.keep()) {
                endUnless(stage, "");
            }
            merge(stage);
        }
        return load.keep()
                && Long.parseLong(Sql.text(
                                session.connection(),
                                "SELECT count(*) FROM " + table.aliased() + " WHERE " + KeepingSql.current(keeping)))
                        > rows;
    }

    /** See {@link io.copysync.target.StageTables#prepare}. */
    void prepareStage() throws SQLException {
        identity.prepareStage(session, "snapshot");
    }

    /** Does what {@link #load} does in short transactions, for a table that keeps no rows of its own. */
    void loadInPieces(StateSession.Action commit) throws SQLException {
        if (identity.key().isEmpty()) {
            endStaleInPieces(commit);
        }
        if (!hasOwnRows(session, table.found(), keeping)) {
            new SnapshotLoader(session).append(stored(), commit);
            return;
        }
        try (Spool spool = new Spool(session, identity, commit)) {
            spool.fill(stored(), identity.staged());
            endStale(spool);
            spool.forEachPiece(keeping.keep() == Keep.HISTORY ? stage -> addVersions(stage, true) : this::merge);
        }
    }

    /** Ends the rows that the snapshot lacks in short transactions. In a table without a key, it ends all. */
    void endStaleInPieces(StateSession.Action commit) throws SQLException {
        if (!hasOwnRows(session, table.found(), keeping)) {
            return;
        }
        try (Spool spool = new Spool(session, identity, commit)) {
            if (identity.key().isEmpty()) {
                spool.removeSurplus(KeepingSql.current(keeping));
            } else {
                spool.fill(stored(), identity.key());
                endStale(spool);
            }
        }
    }

    private void endStale(Spool spool) throws SQLException {
        spool.forEachStaleKey(KeepingSql.current(keeping), stage -> {
            if (keeping.keep() == Keep.HISTORY) {
                beginHistories(hasKeyIn(stage));
            }
            session.execute(KeepingSql.end(table, time) + hasKeyIn(stage));
        });
    }

    private String hasKeyIn(String stage) {
        return " AND EXISTS (SELECT 1 FROM %s AS s WHERE %s)".formatted(stage, identity.keyEquals("s.c"));
    }

    /** Ends the rows that the snapshot lacks, and returns its rows stamped, for a caller that sends them as changes. */
    SnapshotLoader.Load prepareForChanges() throws SQLException {
        if (!load.keep() && identity.key().isEmpty()) {
            session.execute(KeepingSql.end(table, time));
        } else if (!load.keep()) {
            String stage = identity.emptyStage(session, "snapshot", 0);
            stage(stage, identity.key());
            endUnless(stage, "");
        }
        return stamped();
    }

    SnapshotLoader.Load stamped() {
        return new SnapshotLoader.Load(
                load.table(), out -> load.rows().accept(row -> out.accept(added.stamp(row, time, 0))), load.keep());
    }

    private long stage(String stage, List<Field> fields) throws SQLException {
        long rows;
        try (CopyStream copy = identity.copyToStage(session, stage, fields)) {
            send(copy);
            rows = copy.finish();
        }
        session.schema().analyzeBeforeCommit(stage);
        return rows;
    }

    /** Sends the rows as the table stores them, and returns how many there were. */
    private long send(CopyStream copy) throws SQLException {
        long[] sent = {0};
        SnapshotLoader.read(stored(), row -> {
            copy.write(row);
            sent[0]++;
        });
        return sent[0];
    }

    private SnapshotLoader.Load stored() {
        return new SnapshotLoader.Load(
                load.table(),
                out -> stamped()
                        .rows()
                        .accept(row -> out.accept(
                                keeping.keep() == Keep.HISTORY
                                        ? added.version(row, time, null, syncedAt)
                                        : added.stored(row, false, syncedAt))),
                load.keep());
    }

    private void merge(String stage) throws SQLException {
        String assignments = identity.written().stream()
                .filter(field -> !identity.key().contains(field) || !identity.isFixed(field))
                .map(field -> Sql.quote(field.name()) + " = s.c" + field.index())
                .collect(joining(", "));
        String settled = KeepingSql.current(keeping) + (keeping.timestamps() ? " AND t._committed_at IS NOT NULL" : "");
        session.execute("UPDATE %s SET %s FROM %s AS s WHERE %s AND NOT (%s AND %s)"
                .formatted(table.aliased(), assignments, stage, identity.keyEquals("s.c"), settled, sameValues()));
        session.execute(identity.insertMissing(stage));
    }

    /** Rows from before the table kept its history become their keys' first versions. */
    private void beginHistories(String condition) throws SQLException {
        session.execute("UPDATE %s SET _valid_from = %s WHERE %s AND t._valid_from IS NULL%s"
                .formatted(table.aliased(), KeepingSql.literal(time), KeepingSql.own(keeping), condition));
    }

    /** With {@code piece}, the stage has only some of the snapshot's rows, and other keys are left alone. */
    private void addVersions(String stage, boolean piece) throws SQLException {
        String scope = piece ? hasKeyIn(stage) : "";
        beginHistories(scope);
        refreshStaleColumns(stage);
        if (piece) {
            session.execute(KeepingSql.endVersions(table, time, stage)
                    + " AND %s AND NOT %s".formatted(identity.keyEquals("s.c"), sameValues()));
        } else if (load.keep()) {
            session.execute(KeepingSql.end(table, time)
                    + " AND EXISTS (SELECT 1 FROM %s AS s WHERE %s AND NOT %s)"
                            .formatted(stage, identity.keyEquals("s.c"), sameValues()));
        } else {
            endUnless(stage, " AND " + sameValues());
        }
        String from = "c" + load.table().columnNames().indexOf(Keeping.VALID_FROM);
        session.execute("DELETE FROM %s AS s USING %s WHERE %s AND t._valid_to IS NULL"
                .formatted(stage, table.aliased(), identity.keyEquals("s.c")));
        // A new version starts where its key's last one ends, if that is later than the snapshot's time.
        String keys = identity.key().stream()
                .map(field -> "t." + Sql.quote(field.name()))
                .collect(joining(", "));
        session.execute("""
                UPDATE %s AS s SET %s = t._valid_to
                FROM (SELECT %s, max(t._valid_to) AS _valid_to FROM %s WHERE t._valid_to > %s GROUP BY %3$s) AS t
                WHERE %s""".formatted(
                stage, from, keys, table.aliased(), KeepingSql.literal(time) + scope, identity.keyEquals("s.c")));
        session.execute(table.insertMissing(stage));
    }

    /** A mask that has changed is no change in the source, so the current versions take their new values in place. */
    private void refreshStaleColumns(String stage) throws SQLException {
        Set<String> stale = MaskLedger.staleColumns(session, load.table());
        Map<Boolean, List<Field>> fields = identity.written().stream()
                .filter(field -> added.valueNames().contains(field.name()))
                .collect(partitioningBy(
                        field -> stale.contains(field.name()) && !identity.key().contains(field)));
        List<Field> refreshed = requireNonNull(fields.get(true));
        if (!refreshed.isEmpty()) {
            session.execute("UPDATE %s SET %s%s FROM %s AS s WHERE %s AND t._valid_to IS NULL AND %s AND NOT %s"
                    .formatted(
                            table.aliased(),
                            refreshed.stream()
                                    .map(field -> Sql.quote(field.name()) + " = s.c" + field.index())
                                    .collect(joining(", ")),
                            keeping.timestamps() ? ", _synced_at = pg_catalog.clock_timestamp()" : "",
                            stage,
                            identity.keyEquals("s.c"),
                            same(requireNonNull(fields.get(false))),
                            same(refreshed)));
        }
    }

    /** Ends the current rows for which the stage has no row with their key that meets a further condition. */
    private void endUnless(String stage, String condition) throws SQLException {
        session.execute(KeepingSql.end(table, time)
                + " AND NOT EXISTS (SELECT 1 FROM %s AS s WHERE %s%s)"
                        .formatted(stage, identity.keyEquals("s.c"), condition));
    }

    private String sameValues() {
        return same(identity.written().stream()
                .filter(field -> added.valueNames().contains(field.name()))
                .toList());
    }

    private String same(List<Field> values) {
        return "(" + identity.image(values, field -> "t." + Sql.quote(field.name())) + " = "
                + identity.image(values, field -> "s.c" + field.index()) + ")";
    }
}
