package io.copysync.sync.survey;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.config.Keys;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.support.Threads;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Creates a new sync's plain tables many at a time, and stores them as awaiting their first copy. Creating them one by one
 * would cost several catalog queries each. A table that this passes over is created in the usual way.
 *
 * <p>The server waits for its disk once for each table with a TOAST index, so several connections share the work.
 */
final class FirstTables {
    private static final int PER_TRANSACTION = 25;

    private final TargetSession session;

    FirstTables(TargetSession session) {
        this.session = session;
    }

    /** Commits, and returns the states that it has stored. The tables must need no type and no rule. */
    List<TableState> create(Map<TablePlan, SourceTable> tables) throws SQLException {
        List<TablePlan> plans = List.copyOf(tables.keySet());
        if (plans.size() < PER_TRANSACTION || !tryToCreateSchemas(plans)) {
            return List.of();
        }
        Queue<List<TablePlan>> batches = new ConcurrentLinkedQueue<>();
        for (int from = 0; from < plans.size(); from += PER_TRANSACTION) {
            batches.add(plans.subList(from, Math.min(plans.size(), from + PER_TRANSACTION)));
        }
        session.lockSchema();
        List<CompletableFuture<List<TableState>>> workers = Stream.generate(
                        () -> Threads.supply("copysync-create", () -> work(batches, tables)))
                .limit(Math.min(batches.size(), session.settings().get(Keys.COPY_WORKERS)))
                .toList();
        Threads.await("Creating the tables", CompletableFuture.allOf(workers.toArray(CompletableFuture<?>[]::new)));
        session.commit();
        return workers.stream().flatMap(worker -> worker.join().stream()).toList();
    }

    private boolean tryToCreateSchemas(List<TablePlan> plans) throws SQLException {
        session.lockSchema();
        List<String> statements = new ArrayList<>();
        for (String schema :
                plans.stream().map(plan -> plan.target().name().schema()).collect(toSet())) {
            if (!session.catalog().hasSchema(schema)) {
                statements.add(UserTypes.createSchema(schema));
            }
        }
        boolean created = statements.isEmpty() || tryToRun(session, statements);
        session.commit();
        return created;
    }

    private List<TableState> work(Queue<List<TablePlan>> batches, Map<TablePlan, SourceTable> sources) {
        List<TableState> states = new ArrayList<>();
        try (TargetSession worker = session.target().session()) {
            for (List<TablePlan> next = batches.poll(); next != null; next = batches.poll()) {
                List<TablePlan> plans = next;
                states.addAll(
                        worker.call("Cannot create the tables in the target", () -> create(worker, plans, sources)));
            }
        }
        return states;
    }

    /** Creates none if the target refuses any. */
    private List<TableState> create(TargetSession worker, List<TablePlan> plans, Map<TablePlan, SourceTable> sources)
            throws SQLException {
        List<String> statements = new ArrayList<>();
        plans.forEach(plan -> statements.addAll(
                worker.dialect().createTable(plan.target(), plan.source().name(), !lacksKey(plan))));
        if (!tryToRun(worker, statements)) {
            return List.of();
        }
        Footprints.recordFirstFeeds(worker, plans);
        List<TableState> states = plans.stream()
                .map(plan -> TableState.firstCopy(
                        requireNonNull(sources.get(plan)), plan, TableState.OwnRows.REMOVE, lacksKey(plan)))
                .toList();
        new TableStateStore(worker).putAll(states);
        return states;
    }

    /** Two connections can deadlock over names that the server shortens. The loser's tables are then created alone. */
    private static boolean tryToRun(TargetSession on, List<String> statements) throws SQLException {
        return on.transaction()
                .attempt(
                        () -> on.execute(String.join("; ", statements)),
                        e -> !SqlErrors.isKnownToPass(e) || SqlErrors.state(e).equals("40P01"))
                .isEmpty();
    }

    private boolean lacksKey(TablePlan plan) {
        return session.dialect().has(Dialect.Trait.KEY_AFTER_LOAD)
                && !plan.target().key().isEmpty();
    }
}
