package io.copysync.drain;

import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.shape.ReadyTypes;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.Gaps;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that keep their past and have lost their source table, because that was dropped, is pending, or has left
 * its name to another. They stay in the stream until it has passed their last changes.
 */
public final class Departures {
    private static final String REASON = "its source table is gone or pending";

    private final TargetSession session;
    private final LiveSource source;
    private final ShapeRules rules;
    private final TableStateStore store;

    public Departures(TargetSession session, LiveSource source, ShapeRules rules) {
        this.session = session;
        this.source = source;
        this.rules = rules;
        this.store = new TableStateStore(session);
    }

    /**
     * Binds each such table to its stored definition, and stores it as draining.
     *
     * @param plans one for each table of the survey, in its order
     * @param states by target name. The map is kept up to date
     */
    public List<TableBinding> bind(
            LiveSource.Survey survey, List<TablePlan> plans, Map<TableShare, TableState> states) {
        if (!rules.hasKeepRules()) {
            return List.of();
        }
        Map<String, Table> bound = new HashMap<>();
        for (int i = 0; i < plans.size(); i++) {
            bound.put(survey.tables().get(i).id(), plans.get(i).target());
        }
        Set<TableShare> wanted = bound.values().stream().map(Table::share).collect(toSet());
        List<TableBinding> departed = new ArrayList<>();
        for (TableState state : List.copyOf(states.values())) {
            if (state.phase().isStreamed()
                    && rules.wouldInclude(state.source())
                    && state.columns().keepsPast(rules.keeping(state.source()))
                    && hasDeparted(state, bound.get(state.id()), wanted, states)) {
                bind(state).ifPresent(departed::add);
            }
        }
        departed.forEach(table -> states.put(table.share(), table.state()));
        return departed;
    }

    /** Ends the drain of tables whose last changes are in the target. The next survey finds what has become of each. */
    public void release(List<TableBinding> departed) {
        session.run(TableStateStore.STORING, () -> {
            for (TableBinding table : departed) {
                store.put(table.state().pending(REASON));
            }
        });
    }

    /**
     * Stores what the source has learned of the pending tables, before the stream moves past the statements that tell of it. A
     * table that waits for a rule can then still be renamed in the target.
     *
     * @param states by target name. The map is kept up to date
     */
    public void trackPending(Map<TableShare, TableState> states) {
        for (TableState state : List.copyOf(states.values())) {
            Optional<SourceTable> stored = state.isPending() ? source.asStored(state.id()) : Optional.empty();
            if (stored.isPresent() && !stored.get().fingerprint().equals(state.fingerprint())) {
                TableState tracked = state.with(state.columns(), stored.get().fingerprint());
                session.run(TableStateStore.STORING, () -> store.put(tracked));
                states.put(tracked.target(), tracked);
            }
        }
    }

    /** A table under a new name takes its target table along, unless the old name is in use or the new one is taken. */
    private boolean hasDeparted(
            TableState state, @Nullable Table now, Set<TableShare> wanted, Map<TableShare, TableState> states) {
        if (now == null || now.share().equals(state.target())) {
            return now == null;
        }
        TableState occupant = states.get(now.share());
        return wanted.contains(state.target())
                || (occupant != null && occupant.isHeld())
                || (Tenancy.of(now).ownsTable()
                        && !session.catalog().baseTypes(now.name()).isEmpty());
    }

    private Optional<TableBinding> bind(TableState state) {
        SourceTable stored = source.asStored(state.id()).orElse(null);
        TablePlan plan = stored == null
                ? null
                : planUnderStoredRules(stored.table(), state).orElse(null);
        if (stored == null || plan == null) {
            session.run(
                    TableStateStore.STORING,
                    () -> new Gaps(session)
                            .open(
                                    state.target(),
                                    null,
                                    "its rules or its target table changed when its source table left"));
            return Optional.empty();
        }
        TableState draining = state.needsDrainAndCopy(REASON).with(state.columns(), stored.fingerprint());
        session.run(TableStateStore.STORING, () -> store.put(draining));
        return Optional.of(new TableBinding(stored, plan, draining, false));
    }

    /** No survey has checked today's rules against this table, so they must do just what they did before. */
    private Optional<TablePlan> planUnderStoredRules(Table table, TableState state) {
        ReadyTypes types = session.catalog()::baseTypes;
        try {
            return Optional.of(rules.map(table, types))
                    .filter(plan -> plan.target().share().equals(state.target())
                            && state.columns().all().containsAll(plan.target().columnNames())
                            && types.of(plan.target().name())
                                    .keySet()
                                    .containsAll(plan.target().columnNames())
                            && plan.rules().equals(state.columns().applied()));
        } catch (SettingsException | NeedsAttentionException refused) {
            return Optional.empty();
        }
    }
}
