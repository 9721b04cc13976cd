package io.copysync.verify;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.copysync.CopySyncException;
import io.copysync.TransientException;
import io.copysync.config.AuditKeys;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.AuditResult;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one pair of snapshots, and compares the table that has waited longest. Each pair pauses the sync, so further
 * tables that are due share it as long as they are quick.
 */
final class AuditRound {
    private static final Logger LOG = LoggerFactory.getLogger(AuditRound.class);
    private static final Duration PAUSE = Duration.ofSeconds(5);
    private static final Duration SHARED_FOR = Duration.ofSeconds(2);
    private static final Duration UNTIL_READY = Duration.ofSeconds(5);
    private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(1);

    private final Settings settings;
    private final Resources resources;
    private final @Nullable AuditMeters meters;
    private final long intervalSeconds;

    /** By target name, for each table that streams. */
    private final Map<TableShare, AuditResult> results = new HashMap<>();

    private volatile @Nullable SnapshotPair snapshots;

    AuditRound(Settings settings, Resources resources, @Nullable AuditMeters meters) {
        this.settings = settings;
        this.resources = resources;
        this.meters = meters;
        this.intervalSeconds = settings.get(AuditKeys.INTERVAL).toSeconds();
    }

    /** Returns how long it is until another round has something to do; empty if that is not known. */
    Optional<Duration> run() {
        try (Target target = Target.open(settings, resources);
                TargetSession session = target.session()) {
            TableStateStore store = new TableStateStore(session);
            if (!session.call(TableStateStore.READING, store::isSettled)) {
                return Optional.of(UNTIL_READY);
            }
            List<TableState> tables = session.call(TableStateStore.READING, store::tables).values().stream()
                    .filter(TableState::flows)
                    .toList();
            if (tables.isEmpty()) {
                // A new sync has no tables until its first survey.
                return Optional.of(UNTIL_READY);
            }
            Map<String, AuditResult> stored = AuditResult.readAll(session);
            tables.forEach(table ->
                    results.put(table.target(), stored.getOrDefault(StateTable.key(table.target()), AuditResult.NONE)));
            publish();
            List<TableState> due = tables.stream()
                    .filter(table -> dueAt(result(table)) <= now())
                    .sorted(Comparator.comparingLong(table -> dueAt(result(table))))
                    .toList();
            if (!due.isEmpty() && !compare(session, due)) {
                // A copy that has just begun is no reason to back off, but a long transaction in the source is.
                return session.call(TableStateStore.READING, store::isSettled)
                        ? Optional.empty()
                        : Optional.of(UNTIL_READY);
            }
            return results.values().stream()
                    .map(result -> Duration.ofSeconds(dueAt(result) - now()))
                    .min(Comparator.naturalOrder())
                    .map(wait -> wait.compareTo(BETWEEN_ROUNDS) < 0 ? BETWEEN_ROUNDS : wait);
        }
    }

    /** Makes a comparison that is under way fail. Any thread may call this. */
    void cancel() {
        SnapshotPair open = snapshots;
        if (open != null) {
            open.abort();
        }
    }

    /** Returns false if the sync could not be paused at a snapshot's position, or if every table was put off. */
    private boolean compare(TargetSession session, List<TableState> due) {
        try (LiveSource source = LiveSources.open(settings);
                SnapshotPair aligned = new SnapshotAligner(session, source, PAUSE, tables -> inTurn(due, tables))
                        .tryAligned()
                        .orElse(null)) {
            if (aligned == null) {
                return false;
            }
            snapshots = aligned;
            Map<String, SourceTable> surveyed =
                    aligned.survey().tables().stream().collect(toMap(SourceTable::id, table -> table));
            TableComparer comparer = new TableComparer(settings, aligned, session);
            long start = System.nanoTime();
            boolean any = false;
            for (TableState table : due) {
                SourceTable inSource = surveyed.get(table.id());
                try {
                    record(session, table, inSource == null ? changed(table) : verdict(comparer, table, inSource));
                    any = true;
                } catch (Snapshot.Postponed e) {
                    LOG.debug("{}; it stays due", e.getMessage());
                }
                if (any && System.nanoTime() - start > SHARED_FOR.toNanos()) {
                    break;
                }
            }
            publish();
            return any;
        }
    }

    private static List<SourceTable> inTurn(List<TableState> due, List<SourceTable> tables) {
        Map<TableName, SourceTable> byName =
                tables.stream().collect(toMap(table -> table.table().name(), table -> table));
        return due.stream()
                .flatMap(table -> Stream.ofNullable(byName.get(table.source())))
                .toList();
    }

    /** A table that cannot be compared gets a verdict too, so that it does not keep the others from their turns. */
    private static Verdict verdict(TableComparer comparer, TableState table, SourceTable inSource) {
        try {
            return comparer.compare(inSource);
        } catch (Snapshot.Postponed | TransientException e) {
            throw e;
        } catch (Snapshot.Outdated e) {
            return changed(table);
        } catch (SnapshotExpired e) {
            return Verdict.notCompared(table.source(), SnapshotExpired.ADVICE);
        } catch (CopySyncException e) {
            return Verdict.notCompared(table.source(), String.valueOf(e.getMessage()));
        }
    }

    private static Verdict changed(TableState table) {
        return Verdict.notCompared(table.source(), "It was altered or truncated during the comparison.");
    }

    private void record(TargetSession session, TableState table, Verdict verdict) {
        if (Thread.currentThread().isInterrupted()) {
            throw new TransientException("The audit was stopped.");
        }
        AuditResult before = result(table);
        String problem = verdict.problem();
        AuditResult after;
        if (problem != null) {
            LOG.warn("The audit could not compare {}: {}", table.source(), problem);
            String cause = "not compared (" + problem.lines().findFirst().orElse("") + ")";
            after = before.found(now(), AuditResult.Outcome.NOT_COMPARED, before.differingRows(), cause);
        } else if (verdict.differs()) {
            after = differs(session, table, verdict);
        } else {
            after = before.provedEqual(now());
        }
        after.store(session, table.target());
        results.put(table.target(), after);
    }

    /**
     * A table that still differs right after its repair waits an interval for the next. One that has kept rows of its own
     * is never repaired, since that would remove them.
     */
    private AuditResult differs(TargetSession session, TableState table, Verdict verdict) {
        AuditResult before = result(table);
        boolean repair = settings.get(AuditKeys.REPAIR)
                && verdict.kept() == 0
                && before.outcome() != AuditResult.Outcome.REPAIRING;
        LOG.warn(
                "The audit found that {} differs: {}. For instance: {}. {}",
                table.source(),
                verdict.counts(),
                verdict.examples().stream()
                        .map(row -> ValueType.word(row.kind()) + " " + row.key().replaceAll("\\p{Cntrl}", " "))
                        .collect(joining(", ")),
                repair ? "It is copied again." : "To look into it:  copysync verify");
        if (repair) {
            session.run(
                    TableStateStore.STORING,
                    () -> new TableStateStore(session).request(StateTable.key(table.target()), true));
            if (meters != null) {
                meters.repairAsked();
            }
        }
        return before.found(
                now(),
                repair ? AuditResult.Outcome.REPAIRING : AuditResult.Outcome.DIFFERS,
                verdict.missing() + verdict.extra() + verdict.changed(),
                verdict.counts());
    }

    private long dueAt(AuditResult result) {
        return result.outcome() == AuditResult.Outcome.REPAIRING ? 0 : result.comparedAt() + intervalSeconds;
    }

    private AuditResult result(TableState table) {
        return results.getOrDefault(table.target(), AuditResult.NONE);
    }

    private void publish() {
        if (meters != null) {
            meters.show(results);
        }
    }

    private static long now() {
        return Instant.now().getEpochSecond();
    }
}
