package io.copysync.snapshot;

import static java.util.stream.Collectors.toMap;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.AuditKeys;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.filter.FilteredSnapshot;
import io.copysync.pipeline.Quantities;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StreamPlan;
import io.copysync.state.Checkpoints;
import io.copysync.state.StateSession;
import io.copysync.state.StateTable;
import io.copysync.state.TableStateStore;
import io.copysync.support.Threads;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.FiringForeignKeys;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a copy reads from the source: one snapshot and, for each table whose earlier copy was interrupted, the keys that
 * have changed since.
 */
public final class CopySource {
    private static final Logger LOG = LoggerFactory.getLogger(CopySource.class);

    /**
     * At least the keys of all rows that have changed between a position and the snapshot's.
     *
     * @param until the rows are the same from here to the snapshot. It is what a resumed copy records, since a source
     *     that is restored could reuse later positions unnoticed
     */
    record Changes(String since, String until, List<List<Object>> keys) {}

    private final CompletableFuture<Snapshot> snapshot = new CompletableFuture<>();
    private final Supplier<Snapshot> taking;
    private volatile Instant takenAt = Instant.EPOCH;
    private @Nullable Thread taker;
    private final Map<TableShare, Changes> changes;

    private CopySource(Supplier<Snapshot> taking, Map<TableShare, Changes> changes) {
        this.taking = taking;
        this.changes = changes;
    }

    /**
     * Returns at once unless a copy can be resumed. Then it takes the snapshot and reads the log up to there, so it must be
     * called on the stream's thread, between two streams.
     */
    public static CopySource prepare(
            TargetSession session, LiveSource source, List<TableBinding> tables, BooleanSupplier stopping) {
        Settings settings = session.settings();
        List<List<SourceTable>> wanted = linked(tables, FiringForeignKeys.read(session));
        Supplier<Snapshot> taking = () -> {
            Snapshot taken =
                    new FilteredSnapshot(source.snapshot(settings.get(Keys.COPY_WORKERS), wanted), session.target());
            return settings.find(AuditKeys.COPY_RATE)
                    .map(rate -> SnapshotView.throttled(taken, new Throttle(rate)))
                    .orElse(taken);
        };
        Map<String, FinishedRanges> stored =
                session.call(TableStateStore.READING, () -> FinishedRanges.readAll(session));
        Map<TableBinding, String> interrupted = new HashMap<>();
        for (TableBinding table : tables) {
            FinishedRanges finished = stored.get(StateTable.key(table.share()));
            if (finished != null
                    && !finished.ranges().isEmpty()
                    && finished.signature().equals(FinishedRanges.signature(table))) {
                interrupted.put(table, finished.position());
            }
        }
        if (interrupted.isEmpty()) {
            return new CopySource(taking, Map.of());
        }
        Snapshot taken = taking.get();
        try {
            interrupted.values().removeIf(position -> source.compare(position, taken.position()) > 0);
            return new CopySource(() -> taken, readChanges(session, source, interrupted, taken.position(), stopping));
        } catch (RuntimeException | Error e) {
            taken.close();
            throw e;
        }
    }

    /** Discards the ranges of all interrupted copies, in the open transaction. Their positions belong to one log. */
    public static void forgetInterrupted(StateSession session) throws SQLException {
        FinishedRanges.removeAll(session);
    }

    /**
     * Begins to take the snapshot in the background, since it may have to wait for the source's open transactions. Returns its
     * position, if it is there within this time. The caller must then start a copy from this source, or call {@link #abandon}.
     */
    public Optional<String> awaitPosition(Duration time) {
        if (taker == null) {
            taker = Threads.start("copysync-snapshot", this::take);
        }
        return Threads.endsWithin(taker, time) ? Optional.of(snapshot().position()) : Optional.empty();
    }

    /** Lets go of the snapshot, also if it is still being taken. */
    public void abandon() {
        CompletableFuture<Void> unused = snapshot.thenAccept(Snapshot::close);
        if (taker != null) {
            taker.interrupt();
        }
    }

    /** Hands the snapshot over. Only one caller may take it, and must close it. */
    Snapshot snapshot() {
        if (!snapshot.isDone()) {
            take();
        }
        return Threads.await("The copy", snapshot);
    }

    /** The time as of which the snapshot's rows count as committed. */
    Instant takenAt() {
        return takenAt;
    }

    private void take() {
        try {
            Snapshot taken = taking.get();
            takenAt = Instant.now().truncatedTo(ChronoUnit.MILLIS);
            snapshot.complete(taken);
        } catch (RuntimeException | Error e) {
            snapshot.completeExceptionally(e);
        }
    }

    /** By target name. Empty if the table's copy must start over. */
    Optional<Changes> changes(TableShare table) {
        return Optional.ofNullable(changes.get(table));
    }

    /** Groups the tables that foreign keys link, since those are loaded in one transaction. */
    private static List<List<SourceTable>> linked(List<TableBinding> tables, FiringForeignKeys keys) {
        Map<Set<TableName>, List<SourceTable>> groups = new LinkedHashMap<>();
        for (TableBinding table : tables) {
            Set<TableName> linked = keys.linkedWith(table.share().table());
            groups.computeIfAbsent(linked, any -> new ArrayList<>()).add(table.source());
        }
        return List.copyOf(groups.values());
    }

    private static Map<TableShare, Changes> readChanges(
            TargetSession session,
            LiveSource source,
            Map<TableBinding, String> tables,
            String until,
            BooleanSupplier stopping) {
        Optional<String> from = tables.values().stream().min(source::compare);
        if (from.isEmpty()) {
            return Map.of();
        }
        List<TableName> names = tables.keySet().stream()
                .map(table -> table.source().table().name())
                .toList();
        LOG.info("Reading what has changed in {} since the copy was interrupted", Quantities.names(names));
        Checkpoints checkpoints = session.readCheckpoints();
        Map<String, String> notes = checkpoints.notes();
        ChangedKeys collector = new ChangedKeys(
                names,
                position -> source.compare(position, until) >= 0,
                stopping,
                Runtime.getRuntime().maxMemory() / 4);
        Map<String, String> positions =
                tables.keySet().stream().collect(toMap(table -> table.source().id(), table -> from.get()));
        Ending ending;
        try {
            // DDL on another table must not cost the finished ranges. The snapshot notices DDL on these.
            ending = source.stream(
                    new StreamPlan(from.get(), positions, false, notes, source.head(), Map.of(), false, false),
                    collector);
        } catch (LogGap | NeedsAttentionException e) {
            LOG.info("That part of the log cannot be read: {}", e.getMessage());
            return Map.of();
        }
        if (stopping.getAsBoolean()) {
            // Starting over would discard the finished ranges, which the next run can still use.
            throw new TransientException("The sync was stopped while a copy was being resumed.");
        }
        if (!(ending instanceof Ending.CaughtUp || (ending instanceof Ending.Stopped && collector.isComplete()))) {
            return Map.of();
        }
        // The ranges are about to hold these changes, so the sync must notice if the source ever loses them.
        session.run(TableStateStore.STORING, () -> {
            for (Map.Entry<String, String> note : collector.remembered().entrySet()) {
                if (source.isWitness(note.getKey())) {
                    checkpoints.remember(session.connection(), note.getKey(), note.getValue());
                }
            }
        });
        String last = collector.lastChange().orElse(from.get());
        String settled = source.compare(last, until) < 0 ? last : until;
        Map<TableShare, Changes> changes = new HashMap<>();
        tables.forEach((table, since) -> collector
                .of(table.source().table().name())
                .ifPresent(keys -> changes.put(
                        table.share(),
                        new Changes(since, source.compare(since, settled) > 0 ? since : settled, keys))));
        return changes;
    }
}
