package io.copysync.target.history;

import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.merge.RowStates;
import io.copysync.target.TargetSession;
import io.copysync.target.history.LatestVersions.Latest;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.write.TableSql;
import io.copysync.target.write.TableWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns the states of one table's keys into versions. A version starts at its commit's time, or a microsecond after its key's latest
 * version if that is later. So the versions of a key never overlap and keep their order, whatever the source's clock does.
 */
final class HistoryWriter {
    private static final Duration TICK = Duration.ofNanos(1000);

    /**
     * What a transaction has written to a table so far. A later piece may go on with it, and must then replace the states
     * that it left, since the source never committed those.
     */
    private static final class Unfinished {
        /** Beyond this many keys, a state that began at the transaction's own time is taken to be its own. */
        private static final int MAX_KEYS = 50_000;

        /** For each key, a row with that key and with the time at which its state began. */
        final Map<Object, Row> written = new HashMap<>();

        boolean isFull() {
            return written.size() >= MAX_KEYS;
        }
    }

    private final TargetSession session;
    /** By the transaction's number. */
    private final Map<Long, Unfinished> open = new HashMap<>();

    private final LatestVersions versions;

    HistoryWriter(TargetSession session) {
        this.session = session;
        this.versions = new LatestVersions(session);
    }

    /** Writes the versions of these keys, and returns what was written, for the meters. */
    Folded write(KeptWrites writes, List<RowStates.OfKey> given, RowPolicy.Writing writing) throws SQLException {
        Instant now = writing.now();
        Table table = writes.table().table();
        AddedColumns added = new AddedColumns(table);
        long oldest = given.stream()
                .mapToLong(key -> added.transaction(key.states().get(0).row()))
                .min()
                .orElseThrow();
        long newest = given.stream()
                .mapToLong(key -> added.transaction(key.last().row()))
                .max()
                .orElseThrow();
        // Earlier transactions have ended. Later ones are left from an attempt that was rolled back.
        open.keySet().removeIf(transaction -> transaction != oldest);
        Unfinished before = open.get(oldest);
        List<RowStates.OfKey> keys = RepeatedStates.remove(writes.table(), given, writing.mode(), versions);
        if (keys.isEmpty()) {
            return writes.run(writing.mode(), writing.expectation());
        }
        // A version must stay current while it may yet be replaced, or has to supply omitted values.
        boolean closesAtOnce = before == null && versions.canClose(writes.table()) && areWhole(keys);
        Map<Object, Latest> latest;
        if (closesAtOnce) {
            LatestVersions.Closed closed = versions.close(writes.table(), keys, now);
            writes.countUpdates(closed.count(), keys.get(0).identity());
            latest = closed.late();
        } else {
            latest = versions.read(writes.table(), given);
        }
        Map<Object, Row> written = new HashMap<>();
        List<Row> continued = new ArrayList<>();
        for (RowStates.OfKey key : keys) {
            Latest stored = latest.get(key.key());
            Row first = key.states().get(0).row();
            boolean goesOn = stored != null
                    && before != null
                    && added.transaction(first) == oldest
                    && wrote(before, key, stored, added);
            List<Instant> times = times(key, added, stored, goesOn);
            if (!closesAtOnce && stored != null && stored.to() == null) {
                Row version = added.version(added.withoutValues(first), stored.from(), times.get(0), now);
                if (goesOn) {
                    writes.delete(version);
                } else {
                    writes.end(version);
                }
            }
            addVersions(writes, key, times, latest, added, now);
            if (goesOn && !key.states().get(0).deleted()) {
                continued.add(added.version(added.withoutValues(first), times.get(0), null, now));
            }
            Row last = key.last().row();
            Instant begun = times.get(times.size() - 1);
            if (added.transaction(last) == newest
                    && (!open.computeIfAbsent(newest, none -> new Unfinished()).isFull()
                            || !begun.equals(added.committedAt(last)))) {
                written.put(key.key(), added.version(added.withoutValues(last), begun, null, now));
            }
        }
        open.computeIfAbsent(newest, none -> new Unfinished()).written.putAll(written);
        Folded done = writes.run(writing.mode(), writing.expectation());
        versions.joinToEqualPredecessors(writes.table(), continued);
        return done;
    }

    private static boolean areWhole(List<RowStates.OfKey> keys) {
        for (RowStates.OfKey key : keys) {
            for (RowStates.State state : key.states()) {
                if (!state.deleted() && !state.row().isWhole()) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean wrote(Unfinished transaction, RowStates.OfKey key, Latest stored, AddedColumns added) {
        Row written = transaction.written.get(key.key());
        if (written == null && !transaction.isFull()) {
            return false;
        }
        return stored.lastEvent()
                .equals(added.committedAt(written == null ? key.states().get(0).row() : written));
    }

    /** Removes the versions that the truncating transaction has itself begun. */
    void beforeTruncate(TableSql table, Instant time, long transaction) throws SQLException {
        Unfinished before = open.remove(transaction);
        if (before == null) {
            return;
        }
        KeptWrites writes = new KeptWrites(session, table);
        before.written.values().forEach(writes::delete);
        writes.run(ApplyMode.EXACT, TableWriter.Expectation.USUAL);
        if (before.isFull()) {
            session.transaction().joinByIndex(false);
            session.execute("DELETE FROM %s WHERE %s AND t._valid_from = %s"
                    .formatted(table.aliased(), KeepingSql.current(table.table().keeping()), KeepingSql.literal(time)));
        }
    }

    /** When each state of a key begins. */
    private static List<Instant> times(
            RowStates.OfKey key, AddedColumns added, @Nullable Latest stored, boolean goesOn) {
        List<Instant> times = new ArrayList<>(key.states().size());
        Instant earliest = stored == null
                ? Instant.MIN
                : goesOn ? stored.lastEvent() : stored.lastEvent().plus(TICK);
        for (RowStates.State state : key.states()) {
            Instant committed = (Instant) added.committedAt(state.row());
            Instant time = committed.isAfter(earliest) ? committed : earliest;
            times.add(time);
            earliest = time.plus(TICK);
        }
        return times;
    }

    private static void addVersions(
            KeptWrites writes,
            RowStates.OfKey key,
            List<Instant> times,
            Map<Object, Latest> latest,
            AddedColumns added,
            Instant now)
            throws SQLException {
        for (int i = 0; i < times.size(); i++) {
            RowStates.State state = key.states().get(i);
            if (state.deleted()) {
                continue;
            }
            Row version = added.version(state.row(), times.get(i), i + 1 < times.size() ? times.get(i + 1) : null, now);
            RowStates.OfKey donor = state.donor();
            Latest donated = donor == null ? null : latest.get(donor.key());
            if (version.isWhole()) {
                writes.insert(version);
            } else if (donor == null || donated == null) {
                throw TableWriter.missingRow();
            } else {
                writes.derive(added.version(donor.identity(), donated.from(), null, now), version);
            }
        }
    }
}
