package io.copysync.sync.survey;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Creates a new sync's plain tables many at a time, and stores them as awaiting their first copy. Creating them one by one
 * would cost several catalog queries each. A table that this passes over is created in the usual way.
 */
final class FirstTables {
    private static final int PER_TRANSACTION = 50;

    private final TargetSession session;
    private final Footprints footprints;

    FirstTables(TargetSession session, Footprints footprints) {
        this.session = session;
        this.footprints = footprints;
    }

    /** Commits, and returns the states that it has stored. The tables must need no type and no rule. */
    List<TableState> create(Map<TablePlan, SourceTable> tables) throws SQLException {
        List<TablePlan> plans = List.copyOf(tables.keySet());
        List<TableState> states = new ArrayList<>();
        if (plans.size() < PER_TRANSACTION / 2) {
            return states;
        }
        for (int from = 0; from < plans.size(); from += PER_TRANSACTION) {
            List<TablePlan> some = plans.subList(from, Math.min(plans.size(), from + PER_TRANSACTION));
            if (tryToCreate(some)) {
                session.catalog()
                        .withPrefetched(
                                some.stream().map(plan -> plan.target().name()).toList(), () -> {
                                    for (TablePlan plan : some) {
                                        states.add(store(plan, requireNonNull(tables.get(plan))));
                                    }
                                });
            }
            session.commit();
        }
        return states;
    }

    /** Fails as a whole if the target has one of the names already. */
    private boolean tryToCreate(List<TablePlan> plans) throws SQLException {
        session.lockSchema();
        List<String> statements = new ArrayList<>();
        for (String schema :
                plans.stream().map(plan -> plan.target().name().schema()).collect(toSet())) {
            if (!session.catalog().hasSchema(schema)) {
                statements.add(UserTypes.createSchema(schema));
            }
        }
        plans.forEach(plan -> statements.addAll(
                session.dialect().createTable(plan.target(), plan.source().name(), !lacksKey(plan))));
        return session.transaction()
                .attempt(() -> session.execute(String.join("; ", statements)), e -> !SqlErrors.isKnownToPass(e))
                .isEmpty();
    }

    private TableState store(TablePlan plan, SourceTable source) throws SQLException {
        footprints.record(
                plan.target(),
                plan.source().name(),
                Optional.empty(),
                session.table(plan.target().name()).orElseThrow());
        TableState state = TableState.firstCopy(source, plan, TableState.OwnRows.REMOVE, lacksKey(plan));
        new TableStateStore(session).put(state);
        return state;
    }

    private boolean lacksKey(TablePlan plan) {
        return session.dialect().has(Dialect.Trait.KEY_AFTER_LOAD)
                && !plan.target().key().isEmpty();
    }
}
