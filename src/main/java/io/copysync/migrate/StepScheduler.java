package io.copysync.migrate;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.copysync.event.TableShare;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Takes a list of steps in an order that their kinds allow. Each method returns why the target refused a step, by its id. */
final class StepScheduler {
    private static final String UNANALYZED_EXPRESSIONS = """
            SELECT 'index ' || n.nspname || '.' || c.relname, i.indrelid::regclass::text
            FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE i.indexprs IS NOT NULL AND c.relkind = 'i' AND c.reltuples > 0
              AND NOT EXISTS (SELECT 1 FROM pg_stats s WHERE s.schemaname = n.nspname AND s.tablename = c.relname)""";

    private static final int TABLES_PER_COMMIT = 50;

    private final TargetSession session;
    private final ParallelBuilds builds;
    private final BooleanSupplier stopping;

    StepScheduler(TargetSession session, ParallelBuilds builds, BooleanSupplier stopping) {
        this.session = session;
        this.builds = builds;
        this.stopping = stopping;
    }

    /**
     * Takes the steps that come before rows. A changed index or constraint is only dropped.
     *
     * @param built whether the first build has ended
     */
    Map<String, SQLException> prepare(
            List<Step> steps, SchemaDiff diff, Map<TableShare, TableState> states, boolean built) {
        Map<String, SQLException> refusals = new HashMap<>();
        StepRunner runner = new StepRunner(session, diff);
        PartitionSteps partitions = new PartitionSteps(session, diff, states);
        steps.forEach(partitions::noteLostRows);
        int aloneUntil = 0;
        for (int i = 0; i < steps.size(); i++) {
            if (!built && i >= aloneUntil) {
                List<Step> batch = steps.subList(i, steps.size()).stream()
                        .limit(TABLES_PER_COMMIT)
                        .takeWhile(StepRunner::mayShareTransaction)
                        .toList();
                if (batch.size() > 1 && runner.runTogether(batch)) {
                    i += batch.size() - 1;
                    continue;
                }
                aloneUntil = i + batch.size();
            }
            Step step = steps.get(i);
            Optional<SQLException> refusal;
            if (step.kind() == Kind.PARTITION) {
                refusal = partitions.run(step, built);
            } else {
                refusal = step.verb() == Verb.CHANGE && StepReadiness.SCAN.contains(step.kind())
                        ? runner.dropForNow(step, () -> {})
                        : runner.run(step);
            }
            refusal.ifPresent(cause -> refusals.put(step.id(), cause));
        }
        return refusals;
    }

    /** Indexes need their columns, and foreign keys need their indexes, with each partition's attached. */
    Map<String, SQLException> build(List<Step> steps, SchemaDiff diff) {
        Map<Integer, List<Step>> rounds =
                steps.stream().collect(groupingBy(StepScheduler::round, TreeMap::new, toList()));
        Map<String, SQLException> refusals = new HashMap<>();
        rounds.forEach((round, its) -> {
            if (round % 2 == 1) {
                refusals.putAll(inParallel(its, diff));
                return;
            }
            for (Step step : its) {
                if (!stopping.getAsBoolean()) {
                    (step.kind() == Kind.PARTITION
                                    ? Optional.of(new SQLException(PartitionSteps.whyOpen(step, diff)))
                                    : new StepRunner(session, diff).run(step))
                            .ifPresent(cause -> refusals.put(step.id(), cause));
                }
            }
        });
        return refusals;
    }

    /** The steps of odd rounds run in parallel. */
    static int round(Step step) {
        if (step.verb() == Verb.DROP || step.kind().compareTo(Kind.COLUMN) <= 0) {
            return 0;
        }
        if (step.kind() == Kind.FOREIGN_KEY) {
            return 3;
        }
        return StepReadiness.SCAN.contains(step.kind()) ? 1 : step.kind() == Kind.AT_CUTOVER ? 4 : 2;
    }

    /** Starts with the steps of the largest tables. */
    Map<String, SQLException> inParallel(List<Step> steps, SchemaDiff diff) {
        if (steps.isEmpty()) {
            return Map.of();
        }
        Map<String, Long> pages = new HashMap<>();
        session.run(
                "Cannot read the sizes of the target's tables",
                () -> Sql.list(
                                session.connection(),
                                "SELECT 'table ' || nspname || '.' || relname, relpages FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'r'",
                                row -> Map.entry(row.getString(1), row.getLong(2)))
                        .forEach(table -> pages.put(table.getKey(), table.getValue())));
        List<Step> largestFirst = steps.stream()
                .sorted(Comparator.comparingLong(step -> -pages.getOrDefault(
                        Objects.toString(
                                step.object().parent(), "table " + step.object().table()),
                        0L)))
                .toList();
        builds.start(largestFirst, diff);
        return builds.await(stopping);
    }

    /** A table is analyzed when it is loaded, which is too early for the statistics of its indexes' expressions. */
    void analyzeExpressions(SchemaDiff diff) {
        String doing = "Cannot analyze a table in the target";
        session
                .call(
                        doing,
                        () -> Sql.list(
                                session.connection(),
                                UNANALYZED_EXPRESSIONS,
                                row -> Map.entry(row.getString(1), row.getString(2))))
                .stream()
                .filter(index -> diff.ledger().containsKey(index.getKey()))
                .map(Map.Entry::getValue)
                .distinct()
                .forEach(table -> session.run(doing, () -> session.schema().analyze(table)));
    }
}
