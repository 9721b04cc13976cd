package io.copysync.target.history;

import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.Folded;
import io.copysync.merge.RowStates;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.Field;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.write.RowGroup;
import io.copysync.target.write.RowSender;
import io.copysync.target.write.TableSql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the newest version of keys in a history, with one look into the index per key where there is one. */
final class LatestVersions {
    /** A key's newest version in the target. */
    record Latest(Instant from, @Nullable Instant to) {
        Instant lastEvent() {
            return to == null ? from : to;
        }
    }

    /**
     * What {@link #close} did.
     *
     * @param late the keys whose newest version began or ended no earlier than their next state, as they were before
     */
    record Closed(int count, Map<Object, Latest> late) {}

    /** Asks whether the current version under a row's key has the values that another row does not omit. */
    record Probe(Row key, Row values) {}

    static final String STAGE = "latest";

    private static final String TIMES = micros("_valid_from") + ", " + micros("_valid_to");

    private final TargetSession session;
    private final Map<Table, TableSql> identities = new HashMap<>();

    LatestVersions(TargetSession session) {
        this.session = session;
    }

    /** Returns the newest version of each key that has one, by {@link RowStates.OfKey#key}. */
    Map<Object, Latest> read(TableSql versions, List<RowStates.OfKey> keys) throws SQLException {
        TableSql table = identity(versions);
        String stage = table.inKeyOrder(stage(versions, keys));
        String sql = byIndex(table)
                ? "SELECT s.omitted, %s FROM %s".formatted(TIMES, withNewest(table, stage, ""))
                : "SELECT DISTINCT ON (s.omitted) s.omitted, %s FROM %s AS s, %s WHERE %s ORDER BY s.omitted, t._valid_from DESC"
                        .formatted(TIMES, stage, table.aliased(), table.keyEquals("s.c"));
        return query(sql, table, keys).late();
    }

    /** Returns the numbers of the probes that hold. Values are compared by their text, which every type has. */
    List<Integer> matching(TableSql versions, List<Probe> probes) throws SQLException {
        if (probes.isEmpty()) {
            return List.of();
        }
        TableSql table = identity(versions);
        List<Field> values = RowPolicy.values(versions);
        int width = table.table().columns().size();
        // The column for omitted values has the probe's number after its digits.
        List<Row> rows = new ArrayList<>(probes.size());
        for (Probe probe : probes) {
            Row changed = RowGroup.widen(new Folded.Move(probe.key(), probe.values()), table.key());
            @Nullable Object[] numbered = changed.values();
            numbered[2 * width] = numbered[2 * width] + Integer.toString(rows.size());
            rows.add(Row.of(numbered));
        }
        RowGroup group = RowGroup.ofWidened(values, table, rows);
        String stage = table.emptyStage(session, STAGE, "k", rows.size());
        RowSender.copy(TableSql.copy(session, stage, group.columns(), group.fields()), rows);
        String same = "%s = %s"
                .formatted(
                        versions.image(
                                values,
                                field -> "(CASE substr(s.omitted, %d, 1) WHEN '0' THEN %s END)"
                                        .formatted(field.index() + 1, TableSql.column(field))),
                        versions.image(values, field -> "s.c" + field.index()));
        String from = byIndex(table)
                ? "LATERAL (SELECT t.* FROM %s WHERE %s ORDER BY t._valid_from DESC LIMIT 1) AS t WHERE"
                : "%s WHERE %s AND";
        session.transaction().joinByIndex(table.indexed());
        return Sql.list(
                session.rowConnection(),
                "SELECT substr(s.omitted, %d)::integer FROM %s AS s, %s t._valid_to IS NULL AND %s"
                        .formatted(width + 1, stage, from.formatted(table.aliased(), table.keyEquals("s.k")), same),
                row -> row.getInt(1));
    }

    /**
     * Joins each of these versions to the one that ends where it begins, if their values are the same. That is left when
     * one piece of a transaction undoes what an earlier piece did.
     */
    void joinToEqualPredecessors(TableSql versions, List<Row> begun) throws SQLException {
        if (begun.isEmpty()) {
            return;
        }
        TableSql table = identity(versions);
        Field time = validFrom(versions);
        List<Field> fields = new ArrayList<>(table.key());
        fields.add(time);
        String stage = table.emptyStage(session, STAGE, begun.size());
        RowSender.copy(table.copyToStage(session, stage, fields), begun);
        Object[] parts = {
            table.aliased(),
            stage,
            table.keyEquals("s.c"),
            "s.c" + time.index(),
            versions.image(RowPolicy.values(versions), TableSql::column)
        };
        long joined = session.transaction().join("""
                UPDATE %1$s SET _valid_to = s.ends
                FROM (SELECT s.*, t._valid_to AS ends, %5$s AS image FROM %2$s AS s, %1$s
                      WHERE %3$s AND t._valid_from = %4$s) AS s
                WHERE %3$s AND t._valid_to = %4$s AND %5$s = s.image""".formatted(parts), table.indexed());
        if (joined > 0) {
            session.transaction().join("""
                    DELETE FROM %1$s USING (
                      SELECT s.* FROM %2$s AS s, %1$s
                      WHERE %3$s AND t._valid_from < %4$s AND coalesce(t._valid_to > %4$s, true)) AS s
                    WHERE %3$s AND t._valid_from = %4$s""".formatted(parts), table.indexed());
        }
    }

    /** Whether {@link #close} works on this table. Its statement has been measured only where arrays have. */
    boolean canClose(TableSql versions) {
        return session.rowTypes().maxArrayRows() > 0
                && byIndex(identity(versions))
                && !versions.fires()
                && !versions.found().partitioned()
                && !versions.found().intercepted();
    }

    /**
     * Ends each key's current version where its next state begins, or a microsecond after its own start if that is later.
     * The look-up and the update are one statement, so that the usual key's version never travels to copysync and back.
     */
    Closed close(TableSql versions, List<RowStates.OfKey> keys, Instant now) throws SQLException {
        TableSql table = identity(versions);
        String stage = table.inKeyOrder(stage(versions, keys));
        String begins = "c" + validFrom(versions).index();
        String synced = versions.table().keeping().timestamps() ? ", _synced_at = " + KeepingSql.literal(now) : "";
        String sql =
                """
                WITH latest AS (SELECT s.%1$s, s.omitted, t.* FROM %2$s),
                closed AS (
                  UPDATE %3$s SET _valid_to = greatest(s.%1$s, s._valid_from + interval '1 microsecond')%4$s
                  FROM latest AS s WHERE s._valid_to IS NULL AND t.ctid = s.place RETURNING 1)
                SELECT t.omitted, %5$s FROM latest AS t WHERE coalesce(t._valid_to, t._valid_from) >= t.%1$s
                UNION ALL SELECT NULL, pg_catalog.count(*), (SELECT pg_catalog.count(*) FROM latest WHERE _valid_to IS NULL)
                FROM closed""".formatted(begins, withNewest(table, stage, ", t.ctid AS place"), table.aliased(), synced, TIMES);
        return query(sql, table, keys);
    }

    /** Reads rows of a key's number and two times. A row without one counts the closed and the current versions. */
    private Closed query(String sql, TableSql table, List<RowStates.OfKey> keys) throws SQLException {
        session.transaction().joinByIndex(table.indexed());
        Map<Object, Latest> latest = new HashMap<>();
        int count = 0;
        try (Statement statement = session.rowConnection().createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                String number = rows.getString(1);
                if (number == null) {
                    count = rows.getInt(2);
                    if (count != rows.getInt(3)) {
                        // A row that another session has updated meanwhile is no longer in the place that was found.
                        throw new SQLException("Another session has changed a version that was to be closed.", "40001");
                    }
                } else {
                    Instant to = rows.getString(3) == null ? null : instant(rows.getLong(3));
                    latest.put(keys.get(Integer.parseInt(number)).key(), new Latest(instant(rows.getLong(2)), to));
                }
            }
        }
        return new Closed(count, latest);
    }

    /** Stages each key with the time of its first state. The column for omitted values carries the key's number. */
    private String stage(TableSql versions, List<RowStates.OfKey> keys) throws SQLException {
        TableSql table = identity(versions);
        int width = table.table().columns().size();
        Field time = validFrom(versions);
        List<Row> numbered = new ArrayList<>(keys.size());
        for (RowStates.OfKey key : keys) {
            @Nullable Object[] values = new Object[width + 1];
            for (Field field : table.key()) {
                values[field.index()] = key.identity().get(field.index());
            }
            values[time.index()] = key.states().get(0).row().get(time.index());
            values[width] = Integer.toString(numbered.size());
            numbered.add(Row.of(values));
        }
        List<Field> fields = new ArrayList<>(table.key());
        fields.add(time);
        List<String> columns = new ArrayList<>(RowGroup.of(List.of(), fields).columns());
        fields.add(new Field(width, "omitted", "text", "text"));
        columns.add("omitted");
        String stage = table.emptyStage(session, STAGE, keys.size());
        RowSender.copy(TableSql.copy(session, stage, columns, fields), numbered);
        return stage;
    }

    private TableSql identity(TableSql versions) {
        return identities.computeIfAbsent(
                versions.table(),
                shape -> new TableSql(new AddedColumns(shape).identity(), versions.found(), false, false));
    }

    private static boolean byIndex(TableSql table) {
        return table.indexed() && table.found().distribution().isEmpty();
    }

    /** A FROM list that pairs each staged key {@code s} with the times of its newest version {@code t}. */
    private static String withNewest(TableSql table, String stage, String moreColumns) {
        return "%s AS s, LATERAL (SELECT t._valid_from, t._valid_to%s FROM %s WHERE %s ORDER BY t._valid_from DESC LIMIT 1) AS t"
                .formatted(stage, moreColumns, table.aliased(), table.keyEquals("s.c"));
    }

    private static Field validFrom(TableSql versions) {
        return versions.written().stream()
                .filter(field -> field.name().equals(History.VALID_FROM))
                .findFirst()
                .orElseThrow();
    }

    private static String micros(String column) {
        return "(pg_catalog.date_part('epoch', t.%s) * 1000000::float8)::bigint".formatted(column);
    }

    private static Instant instant(long micros) {
        return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }
}
