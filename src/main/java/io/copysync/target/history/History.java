package io.copysync.target.history;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.event.Row;
import io.copysync.merge.Folded;
import io.copysync.postgres.Sql;
import io.copysync.state.Gaps;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.Field;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.retention.StampedChanges;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Keeps every state of a row as a version, valid from {@code _valid_from} until {@code _valid_to}. */
public final class History extends RowPolicy {
    static final String VALID_FROM = "_valid_from";

    private final TableSql identity;
    private final HistoryWriter writer;

    public History(TargetSession session, TableSql table) {
        this(session, table, new HistoryWriter(session));
    }

    private History(TargetSession session, TableSql table, HistoryWriter writer) {
        super(session, table);
        this.writer = writer;
        this.identity = table.as(added.identity());
    }

    @Override
    public void prepareStages() throws SQLException {
        super.prepareStages();
        KeptWrites.prepareStage(session, table);
        identity.prepareStage(session, LatestVersions.STAGE);
    }

    @Override
    public RowPolicy reshaped(TableSql next) {
        return new History(session, next, writer);
    }

    @Override
    public Optional<Folded> write(StampedChanges changes, Writing writing) throws SQLException {
        writing.done().accept(writer.write(new KeptWrites(session, table), changes.states(), writing));
        return Optional.empty();
    }

    @Override
    public void truncate(Instant time, long transaction) throws SQLException {
        writer.beforeTruncate(table, time, transaction);
        super.truncate(time, transaction);
    }

    @Override
    public TableSql identity() {
        return identity;
    }

    @Override
    public void retire(String condition, Instant time) throws SQLException {
        beginHistories(condition, time);
        session.execute(closing(time) + " WHERE " + current() + " AND " + condition);
    }

    /** Some changes have missed their row's current version, so the versions of such a key overlap. */
    @Override
    public void retireRepeatedKeys(Instant time) throws SQLException {
        if (Sql.exists(session.rowConnection(), repeatedKeys() + " LIMIT 1")) {
            new Gaps(session).open(table.table().share(), null, "a key had several current versions");
            super.retireRepeatedKeys(time);
        }
    }

    @Override
    public Row stored(Row row, Instant takenAt, Instant syncedAt) {
        return added.version(stamped(row, takenAt), takenAt, null, syncedAt);
    }

    @Override
    public void merge(String stage, Instant takenAt, Set<String> staleColumns) throws SQLException {
        String keyEquals = identity.keyEquals("s.c");
        String currentOfStaged = "%s AS s WHERE %s AND t._valid_to IS NULL".formatted(stage, keyEquals);
        beginHistories(identity.hasKeyIn(stage), takenAt);
        refresh(staleColumns, currentOfStaged);
        session.execute("%s FROM %s AND NOT %s".formatted(closing(takenAt), currentOfStaged, same(values(table))));
        // A new version starts where its key's last one ends, if that is later than the copy's time.
        session.execute("""
                UPDATE %s AS s SET c%d = t._valid_to
                FROM (SELECT %s, max(t._valid_to) AS _valid_to FROM %s WHERE t._valid_to > %s AND %s GROUP BY %3$s) AS t
                WHERE %s""".formatted(
                        stage,
                        table.table().columnNames().indexOf(VALID_FROM),
                        identity.key().stream().map(TableSql::column).collect(joining(", ")),
                        table.aliased(),
                        KeepingSql.literal(takenAt),
                        identity.hasKeyIn(stage),
                        keyEquals));
        // The stage keeps all its rows, since the keys that it lacks may be retired only after this.
        session.execute("%s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s AND t._valid_to IS NULL)"
                .formatted(table.insertAll(stage), table.aliased(), keyEquals));
    }

    /** Rows from before the table kept its history become their keys' first versions. */
    private void beginHistories(String condition, Instant time) throws SQLException {
        if (requireNonNull(table.found().attributes().get(VALID_FROM)).notNull()) {
            return;
        }
        session.execute("UPDATE %s SET _valid_from = %s WHERE %s AND t._valid_from IS NULL AND %s"
                .formatted(table.aliased(), KeepingSql.literal(time) + andSyncedAt(), current(), condition));
    }

    /** A changed mask is no change in the source, so a version that differs in nothing else takes the new values. */
    private void refresh(Set<String> staleColumns, String currentOfStaged) throws SQLException {
        List<Field> others = new ArrayList<>(values(table));
        List<Field> stale = others.stream()
                .filter(field ->
                        staleColumns.contains(field.name()) && !table.key().contains(field))
                .toList();
        if (others.removeAll(stale)) {
            session.execute("UPDATE %s SET %s FROM %s AND %s AND NOT %s"
                    .formatted(
                            table.aliased(),
                            assignments(stale) + andSyncedAt(),
                            currentOfStaged,
                            same(others),
                            same(stale)));
        }
    }

    /** The start of an UPDATE that ends versions at this time, or else just after they began. */
    private String closing(Instant time) {
        return "UPDATE %s SET _valid_to = greatest(%s, t._valid_from + interval '1 microsecond')%s"
                .formatted(table.aliased(), KeepingSql.literal(time), andSyncedAt());
    }
}
