package io.copysync.cleanup;

import static java.util.Objects.requireNonNull;

import io.copysync.config.Settings;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.ledger.SurveyScreen;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.state.KeepingStore;
import io.copysync.state.TableStateStore;
import io.copysync.support.Wait;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.remask.MaskLedger;
import io.copysync.target.remask.PlannerSamples;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.wiring.Engines;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Removes a sync's {@link Leftovers}, each in a transaction of its own, also while the sync runs. */
public final class Pruning {
    /** Readers queue behind a DROP that waits. This is below the server's usual wait before it looks for a deadlock. */
    private static final String LOCK_WAIT = "800ms";

    private static final int LOCK_TRIES = 5;
    private static final Duration BETWEEN_TRIES = Duration.ofMillis(400);
    private static final Set<String> BUSY = Set.of("55P03", "40P01", "40001");
    private static final Set<String> REFUSED = Set.of("2BP01", "42501", "23503", "23502");
    private static final String ERROR_REMOVED =
            "prune removed this error, since it may have quoted a pruned value. A retry gives it anew.";

    /**
     * What became of one leftover.
     *
     * @param problem why it could not be removed, with the fix. It is null for a leftover with an obstacle of its own
     */
    public record Outcome(Leftover leftover, @Nullable String problem) {}

    private final TargetSession session;
    private final ShapeRules rules;

    private Pruning(TargetSession session, ShapeRules rules) {
        this.session = session;
        this.rules = rules;
    }

    /** Reports each leftover once. A dry run changes nothing, and foresees what it can. */
    public static void run(Settings settings, boolean dryRun, Consumer<Outcome> report) {
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session()) {
            new TableStateStore(session).refuseUnknownName();
            SurveyScreen.requireRules(session, settings);
            Pruning pruning = new Pruning(session, new ShapeRules(settings));
            if (dryRun) {
                pruning.foresee(report);
            } else {
                pruning.removeAll(Leftovers.find(session, pruning.rules), report);
                boolean unused = session.callAmongOthers(TableStateStore.STORING, pruning::forgetVanished);
            }
        }
    }

    /** Removes only these, on an open session. */
    public static void remove(TargetSession session, List<Leftover> chosen, Consumer<Outcome> report) {
        new Pruning(session, new ShapeRules(session.settings())).removeAll(chosen, report);
    }

    private void foresee(Consumer<Outcome> report) {
        session.run(TableStateStore.READING, () -> {
            Leftovers leftovers = new Leftovers(session, rules);
            for (Leftover leftover : leftovers.all()) {
                Dependents dependents = new Dependents(session, leftovers, leftover);
                report.accept(new Outcome(
                        leftover,
                        leftover.obstacle() == null ? dependents.problem().orElse(null) : null));
            }
        });
    }

    /** One leftover may depend on another, so those that fail are tried again as long as others succeed. */
    private void removeAll(List<Leftover> leftovers, Consumer<Outcome> report) {
        List<Leftover> waiting = leftovers;
        List<Outcome> failed = new ArrayList<>();
        for (int before = Integer.MAX_VALUE; waiting.size() < before; ) {
            before = waiting.size();
            failed.clear();
            for (Leftover leftover : waiting) {
                remove(leftover).ifPresent(outcome -> {
                    if (outcome.problem() == null) {
                        report.accept(outcome);
                    } else {
                        failed.add(outcome);
                    }
                });
            }
            waiting = failed.stream().map(Outcome::leftover).toList();
        }
        failed.forEach(report);
    }

    /** Empty if it has stopped being a leftover meanwhile. */
    private Optional<Outcome> remove(Leftover leftover) {
        for (int tries = 1; ; tries++) {
            try {
                Optional<Outcome> outcome = tryToRemove(leftover);
                session.commit();
                if (leftover.origin() != null
                        && outcome.filter(done -> done.problem() == null).isPresent()) {
                    PlannerSamples.renewAfterRemoval(session, leftover.table());
                }
                return outcome;
            } catch (SQLException e) {
                session.rollback();
                String state = SqlErrors.state(e);
                if (REFUSED.contains(state)) {
                    // The server's hint would be to use CASCADE.
                    String cause = SqlErrors.describe(e).replaceFirst("\\s*Use DROP \\.\\.\\. CASCADE.*", "");
                    return Optional.of(new Outcome(leftover, cause + "\nChange that in the target, and prune again."));
                }
                if (!BUSY.contains(state)) {
                    throw SqlErrors.explain("Cannot remove " + leftover.name() + " in the target", e);
                }
                if (tries == LOCK_TRIES) {
                    return Optional.of(new Outcome(
                            leftover,
                            "Another transaction holds a lock on it, and a longer wait would block its other readers."
                                    + "\nPrune again when that transaction has ended."));
                }
                Wait.sleep(BETWEEN_TRIES);
            }
        }
    }

    private Optional<Outcome> tryToRemove(Leftover leftover) throws SQLException {
        limitLockWaits();
        if (leftover.column() == null) {
            // A sync that takes the share up again must store that before it copies, and so waits for this.
            new TableStateStore(session).lock(leftover.share());
        }
        Leftovers leftovers = new Leftovers(session, rules);
        if (!leftovers.in(leftover.table()).contains(leftover)) {
            return Optional.empty();
        }
        if (leftover.obstacle() == null) {
            Optional<String> problem = new Dependents(session, leftovers, leftover).problem();
            if (problem.isPresent()) {
                return Optional.of(new Outcome(leftover, problem.get()));
            }
            removeAndForget(leftover, leftovers);
        }
        removeFromLetters(leftover);
        return Optional.of(new Outcome(leftover, null));
    }

    private void removeAndForget(Leftover leftover, Leftovers leftovers) throws SQLException {
        TargetTable found = leftovers.existing(leftover.table()).orElseThrow();
        Footprints footprints = leftovers.footprints();
        Footprint footprint = footprints.in(found).orElseThrow();
        String statement = leftover.removal(
                found.attributes().containsKey(Keeping.SYNCED_AT) ? ", _synced_at = pg_catalog.clock_timestamp()" : "");
        if (leftover.origin() == null) {
            session.schema().change(() -> {
                limitLockWaits();
                session.execute(statement);
            });
        } else {
            session.execute(statement);
        }
        switch (leftover.kind()) {
            case TABLE -> {
                forget(leftover.share());
                footprints.remove(leftover.table());
            }
            case ORIGIN -> {
                forget(leftover.share());
                Footprint rest = footprint.withoutOrigin(leftover.origin());
                if (rest.feeds().isEmpty() && !rest.made()) {
                    footprints.remove(leftover.table());
                } else {
                    footprints.put(rest);
                }
            }
            case VALUES ->
                footprints.put(
                        footprint.withoutValues(requireNonNull(leftover.origin()), requireNonNull(leftover.column())));
            case COLUMN ->
                footprints.put(footprints
                        .in(leftovers.existing(leftover.table()).orElseThrow())
                        .orElseThrow());
        }
    }

    /** A person who drops a leftover table leaves its dead letters and its state behind. */
    private boolean forgetVanished() throws SQLException {
        Leftovers leftovers = new Leftovers(session, rules);
        for (FedShare share : leftovers.vanished()) {
            TableName table = share.share().table();
            removeFromLetters(new Leftover(table, null, null, null));
            forget(share.share());
            leftovers.footprints().remove(table);
        }
        return true;
    }

    private void forget(TableShare share) throws SQLException {
        new TableStateStore(session).remove(share);
        MaskLedger.remove(session, share);
        KeepingStore kept = new KeepingStore(session.state());
        KeepingStore.Entry entry = kept.read(session.connection()).get(share);
        if (entry != null) {
            kept.remove(session.connection(), entry);
        }
    }

    /** The letters are the sync's own, so they lose a leftover's values even if the leftover itself must stay. */
    private void removeFromLetters(Leftover leftover) throws SQLException {
        DeadLetterCache cache = new DeadLetterCache(session);
        DeadLetterFold letters = cache.current();
        String column = leftover.column();
        for (DeadLetter letter : letters.all()) {
            Table shape = letter.table();
            if (!shape.name().equals(leftover.table())
                    || (leftover.origin() != null
                            && !leftover.origin().equals(shape.keeping().origin()))) {
                continue;
            }
            if (column == null || shape.key().contains(column)) {
                letters.remove(letter);
            } else {
                letters.put(letter.reshaped(without(shape, column), Map.of()).rejectedFor(ERROR_REMOVED));
            }
        }
        cache.store();
    }

    private static Table without(Table shape, String column) {
        return new Table(
                        shape.name(),
                        shape.columns().stream()
                                .filter(other -> !other.name().equals(column))
                                .toList(),
                        shape.key())
                .keeping(shape.keeping());
    }

    private void limitLockWaits() throws SQLException {
        session.execute("SET LOCAL lock_timeout = " + Sql.literal(LOCK_WAIT));
    }
}
