package io.copysync.cli;

import io.copysync.SettingsException;
import io.copysync.bench.Bench;
import io.copysync.bench.BenchReport;
import io.copysync.bench.Method;
import io.copysync.bench.Plan;
import io.copysync.bench.Workload;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.config.ValueType;
import io.copysync.postgres.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "bench",
        description =
                "Compares PreparedStatement with COPY, in a scratch schema of the target or on embedded PostgreSQL.",
        sortOptions = false,
        footer = {"  copysync bench --target postgresql://app@dw/warehouse --html bench.html"})
final class BenchCommand implements Callable<Integer> {
    /** A sweep only changes the defaults of the other options. */
    enum Sweep {
        TRANSACTION_ROWS,
        WRITE_MODES;

        @Override
        public String toString() {
            return ValueType.word(this);
        }
    }

    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options = new SettingsOptions();

    @Option(names = "--methods", split = ",", paramLabel = "METHOD", description = "Of ${COMPLETION-CANDIDATES}.")
    private List<Method> methods = new ArrayList<>();

    @Option(names = "--workloads", split = ",", paramLabel = "WORKLOAD", description = "Of ${COMPLETION-CANDIDATES}.")
    private List<Workload> workloads = new ArrayList<>();

    @Option(
            names = "--rows",
            paramLabel = "N",
            description = "Changes per run. By default what each method makes in under a second.")
    private @Nullable Integer rows;

    @Option(names = "--width", paramLabel = "N", description = "Characters of text per row. Default: 100.")
    private int width = 100;

    @Option(names = "--connections", paramLabel = "N", description = "Writers that share the changes. Default: 1.")
    private int connections = 1;

    @Option(
            names = "--transaction-rows",
            split = ",",
            paramLabel = "N",
            description = "Changes per transaction. By default the write mode's batch size.")
    private List<Integer> transactionRows = new ArrayList<>();

    @Option(names = "--repeats", paramLabel = "N", description = "Timed runs of each method. Default: 3.")
    private int repeats = 3;

    @Option(names = "--sweep", paramLabel = "WHAT", description = "Vary one of ${COMPLETION-CANDIDATES}.")
    private @Nullable Sweep sweep;

    @Option(names = "--json", description = "Print JSON in place of the table.")
    private boolean json;

    @Option(names = "--html", paramLabel = "FILE", description = "Also write a page with charts.")
    private @Nullable Path html;

    @Override
    public Integer call() throws IOException {
        Settings settings = options.settings();
        Plan plan = plan(settings);
        if (html != null
                && (Files.isDirectory(html)
                        || !Files.isWritable(html.toAbsolutePath().resolveSibling(".")))) {
            throw new SettingsException(
                    "Cannot write " + html + ". After --html, name a file in a folder that exists.");
        }
        try {
            if (settings.find(Keys.TARGET_URL).isPresent()) {
                run(plan, settings);
            } else {
                try (EmbeddedServer server = EmbeddedServer.start(Map.of("fsync", "on", "wal_level", "replica"))) {
                    run(plan, settings.with(Keys.TARGET_URL.key(), server.url("postgres")));
                }
            }
        } catch (CancellationException e) {
            spec.commandLine().getErr().println("Stopped. The scratch schema is removed.");
        }
        return 0;
    }

    private void run(Plan plan, Settings settings) throws IOException {
        Bench bench = new Bench(plan, settings, spec.commandLine().getErr()::println);
        Shutdown.onSignal(bench::stop);
        BenchReport report = bench.run();
        if (json) {
            Reports.json(spec.commandLine().getOut(), report);
        } else {
            spec.commandLine().getOut().println(report.text().stripTrailing());
        }
        if (html != null) {
            Files.writeString(html, report.html());
        }
    }

    private Plan plan(Settings settings) {
        within("--width", width, 1, 100_000);
        within("--connections", connections, 1, 64);
        within("--repeats", repeats, 1, 100);
        transactionRows.forEach(size -> within("--transaction-rows", size, 1, 10_000_000));
        if (rows != null) {
            within("--rows", rows, 1, 10_000_000);
        }
        List<WriteMode> mode = List.of(settings.get(StorageKeys.WRITE_MODE));
        if (sweep == null) {
            return plan(List.of(Method.values()), List.of(Workload.values()), mode, List.of(), null);
        }
        return switch (sweep) {
            case TRANSACTION_ROWS ->
                plan(
                        List.of(Method.REWRITTEN_BATCH, Method.BINARY_COPY, Method.MERGE),
                        List.of(Workload.INSERTS),
                        mode,
                        List.of(100, 1000, 10_000, 30_000, 100_000, 1_000_000),
                        1_000_000);
            case WRITE_MODES ->
                plan(
                        List.of(Method.MERGE),
                        List.of(Workload.INSERTS, Workload.MIX),
                        List.of(WriteMode.values()),
                        List.of(),
                        300_000);
        };
    }

    private Plan plan(
            List<Method> usualMethods,
            List<Workload> usualWorkloads,
            List<WriteMode> modes,
            List<Integer> usualSizes,
            @Nullable Integer usualRows) {
        return new Plan(
                chosen(methods, usualMethods),
                chosen(workloads, usualWorkloads),
                modes,
                chosen(transactionRows, usualSizes),
                rows == null ? usualRows : rows,
                width,
                connections,
                repeats);
    }

    private static <T extends Comparable<T>> List<T> chosen(List<T> given, List<T> usual) {
        return given.isEmpty() ? usual : List.copyOf(new TreeSet<>(given));
    }

    private static void within(String option, int value, int least, int most) {
        if (value < least || value > most) {
            throw new SettingsException("%s must be from %s to %s, not %s.".formatted(option, least, most, value));
        }
    }
}
