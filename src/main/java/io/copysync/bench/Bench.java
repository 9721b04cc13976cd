package io.copysync.bench;

import static java.util.Objects.requireNonNull;

import io.copysync.bench.BenchReport.Figures;
import io.copysync.bench.BenchReport.Result;
import io.copysync.bench.Trial.Outcome;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.config.ValueType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Dialects;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Runs a plan. Methods take turns, so that a server that slows down meanwhile treats them all alike. */
public final class Bench {
    private static final int PROBES = 6;
    private static final int PROBE_ROWS = 300;
    private static final double TRIAL_SECONDS = 0.7;
    private static final long MOST_FITTED_TEXT = 50_000_000;
    private static final int[] FITTED_ROWS = {500, 1000, 2000, 5000, 10_000, 20_000, 30_000, 60_000, 120_000};

    /** How engines refuse ON CONFLICT: as syntax, as a feature, or for want of a unique index. */
    private static final Set<String> NO_UPSERT = Set.of("42601", "0A000", "42P10");

    private final Plan plan;
    private final Settings given;
    private final Consumer<String> progress;
    private final Method baseline;
    private volatile boolean stopping;

    public Bench(Plan plan, Settings settings, Consumer<String> progress) {
        this.plan = plan;
        this.given = settings;
        this.progress = progress;
        this.baseline = plan.methods().contains(Method.BATCH) ? Method.BATCH : Collections.min(plan.methods());
    }

    /** Makes {@link #run} clean up and throw {@link java.util.concurrent.CancellationException}. */
    public void stop() {
        stopping = true;
    }

    public BenchReport run() {
        ServerUrl url = given.get(Keys.TARGET_URL);
        try (Scratch scratch = new Scratch(url, plan.width())) {
            List<Result> results = new ArrayList<>();
            List<Trial> trials = new ArrayList<>();
            for (WriteMode mode : plan.modes()) {
                Settings settings = isolated(mode);
                Dialect dialect = Dialects.detect(scratch.connection(), settings);
                trials.add(new Trial(scratch, settings, dialect, plan.connections(), () -> stopping));
            }
            if (plan.rows() == null) {
                warmCompiler(trials.get(0));
            }
            for (Workload workload : plan.workloads()) {
                Map<Method, Integer> rows = rowsByMethod(trials, workload);
                int most = Collections.max(rows.values());
                for (Trial trial : trials) {
                    List<Integer> sizes = plan.transactionRows().isEmpty()
                            ? List.of(trial.dialect().batching().rows())
                            : plan.transactionRows();
                    for (int size : sizes.stream()
                            .map(size -> Math.min(size, most))
                            .distinct()
                            .toList()) {
                        results.addAll(measure(trial, workload, rows, size));
                    }
                }
            }
            return new BenchReport(
                    BenchReport.FORMAT,
                    Sql.text(scratch.connection(), "SELECT version()"),
                    trials.get(0).dialect().name(),
                    plan.width(),
                    plan.connections(),
                    plan.repeats(),
                    baseline,
                    results);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot run the benchmark on " + url, e);
        }
    }

    /** Keeps only the storage settings, since a rule that renames tables could write outside the scratch schema. */
    private Settings isolated(WriteMode mode) {
        return given.only(List.of(
                        Keys.TARGET_URL,
                        StorageKeys.DIALECT,
                        StorageKeys.WRITE_BUFFER,
                        StorageKeys.WRITES_IN_FLIGHT,
                        StorageKeys.ACCESS_METHOD,
                        StorageKeys.TABLETS,
                        StorageKeys.OPTIONS))
                .with(StorageKeys.WRITE_MODE.key(), ValueType.word(mode));
    }

    /** Warms up the JVM's compiler with the COPY methods, which are quick on any server. Short runs would end first. */
    private void warmCompiler(Trial trial) throws SQLException {
        Script script = new Script(Workload.MIX, 30_000);
        for (Method method : List.of(Method.CSV_COPY, Method.BINARY_COPY, Method.MERGE)) {
            trial.run(method, script, 10_000);
        }
    }

    /** One number for all methods would keep the slowest for minutes, or time little but the fastest one's start. */
    private Map<Method, Integer> rowsByMethod(List<Trial> trials, Workload workload) throws SQLException {
        Map<Method, Integer> rows = new EnumMap<>(Method.class);
        for (Method method : plan.methods()) {
            int fitted = Integer.MAX_VALUE;
            for (Trial trial : trials) {
                // The server may refuse an upsert, which is about as fast as a batch.
                Method probed = method == Method.UPSERT ? Method.BATCH : method;
                fitted = Math.min(fitted, plan.rows() != null ? plan.rows() : fittedRows(trial, probed, workload));
            }
            rows.put(method, fitted);
        }
        return rows;
    }

    /** A round number of changes that the method makes in about {@link #TRIAL_SECONDS}. */
    private int fittedRows(Trial trial, Method method, Workload workload) throws SQLException {
        int size = plan.transactionRows().stream()
                .min(Integer::compare)
                .orElse(trial.dialect().batching().rows());
        int rows = PROBE_ROWS;
        // A short probe is mostly fixed cost, so each estimate is tried in its turn.
        for (int i = 0; i < PROBES && rows < FITTED_ROWS[FITTED_ROWS.length - 1]; i++) {
            double seconds = trial.run(method, new Script(workload, rows), size).seconds();
            double fitting = Math.min(rows * TRIAL_SECONDS / seconds, (double) MOST_FITTED_TEXT / plan.width());
            int next = IntStream.of(FITTED_ROWS)
                    .filter(round -> round <= fitting)
                    .max()
                    .orElse(PROBE_ROWS);
            if (next <= rows) {
                return next;
            }
            rows = next;
        }
        return rows;
    }

    private List<Result> measure(Trial trial, Workload workload, Map<Method, Integer> rows, int size)
            throws SQLException {
        String mode = ValueType.word(trial.settings().get(StorageKeys.WRITE_MODE));
        progress.accept(String.format(
                Locale.ROOT, "Measuring %s: up to %,d changes per transaction, in %s mode", workload, size, mode));
        Map<Method, List<Outcome>> outcomes = new EnumMap<>(Method.class);
        Map<Method, String> refusals = new EnumMap<>(Method.class);
        Map<Integer, Script> scripts = new HashMap<>();
        for (Method method : plan.methods()) {
            try {
                int changes = requireNonNull(rows.get(method));
                trial.run(method, new Script(workload, Math.min(20_000, Math.max(1, changes / 4))), size);
                outcomes.put(method, new ArrayList<>());
            } catch (SQLException e) {
                if (method != Method.UPSERT || method == baseline || !NO_UPSERT.contains(SqlErrors.state(e))) {
                    throw e;
                }
                refusals.put(method, SqlErrors.describe(e));
            }
        }
        for (int i = 0; i < plan.repeats(); i++) {
            for (Map.Entry<Method, List<Outcome>> method : outcomes.entrySet()) {
                Script script =
                        scripts.computeIfAbsent(rows.get(method.getKey()), changes -> new Script(workload, changes));
                method.getValue().add(trial.run(method.getKey(), script, size));
            }
        }
        double baseRate =
                requireNonNull(rows.get(baseline)) / median(requireNonNull(outcomes.get(baseline)), Outcome::seconds);
        return plan.methods().stream()
                .sorted()
                .map(method -> new Result(
                        workload,
                        mode,
                        size,
                        requireNonNull(rows.get(method)),
                        method,
                        outcomes.containsKey(method)
                                ? figures(outcomes.get(method), requireNonNull(rows.get(method)), baseRate)
                                : null,
                        refusals.get(method)))
                .toList();
    }

    static Figures figures(List<Outcome> outcomes, int rows, double baselineRowsPerSecond) {
        double seconds = median(outcomes, Outcome::seconds);
        var extremes = outcomes.stream().mapToDouble(Outcome::seconds).summaryStatistics();
        return new Figures(
                Math.round(rows / seconds),
                Math.round(rows / extremes.getMax()),
                Math.round(rows / extremes.getMin()),
                Math.round(100 * (rows / seconds) / baselineRowsPerSecond) / 100.0,
                Math.round(median(outcomes, Outcome::tableBytes)),
                outcomes.get(0).logBytes().isEmpty()
                        ? null
                        : Math.round(
                                median(outcomes, outcome -> outcome.logBytes().orElseThrow())));
    }

    private static double median(List<Outcome> outcomes, ToDoubleFunction<Outcome> figure) {
        double[] sorted = outcomes.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
