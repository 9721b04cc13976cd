package io.copysync.cli;

import io.copysync.SettingsException;
import io.copysync.cleanup.Leftover;
import io.copysync.cleanup.Leftovers;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.pipeline.Quantities;
import io.copysync.verify.Verdict;
import io.copysync.verify.Verification;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "verify",
        description = "Compares the target with the source, also while both are live.",
        footer = {"  copysync verify -c shop.yaml", "  copysync verify -c shop.yaml --repair public.orders"})
final class VerifyCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options;

    @Parameters(paramLabel = "TABLE", description = "Source tables, as in tables.include. None means all.")
    private List<String> tables = new ArrayList<>();

    @Option(names = "--repair", description = "Merge the tables that differ again, and compare them once more.")
    private boolean repair;

    @Option(
            names = "--max-pause",
            paramLabel = "TIME",
            description = "How long a running sync may wait for each of the two snapshots. By default 30s.")
    private @Nullable String maxPause;

    @Option(names = "--json", description = "Print the report as JSON.")
    private boolean json;

    @Override
    public Integer call() {
        Settings settings = options.settings();
        Verification verification = new Verification(settings, pause());
        Verification.Report report = repair ? verification.repair(tables) : verification.compare(tables);
        List<Leftover> leftovers = Leftovers.find(settings);
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Reports.json(
                    out,
                    Reports.fields(
                            "equal",
                            report.isEqual(),
                            "tables",
                            report.tables().stream().map(VerifyCommand::fields).toList(),
                            "repaired",
                            report.repaired().stream()
                                    .map(VerifyCommand::fields)
                                    .toList(),
                            "notes",
                            report.notes(),
                            "leftovers",
                            LeftoverReport.fields(leftovers)));
        } else {
            print(report, out);
            LeftoverReport.print(leftovers, out);
        }
        return report.isEqual() ? 0 : 1;
    }

    private Duration pause() {
        try {
            return maxPause == null
                    ? Verification.USUAL_PAUSE
                    : ValueType.DURATION.parser().apply(maxPause);
        } catch (IllegalArgumentException e) {
            throw new SettingsException(
                    "--max-pause must be " + ValueType.DURATION.expected() + ", not '" + maxPause + "'.");
        }
    }

    private static void print(Verification.Report report, PrintWriter out) {
        report.repaired()
                .forEach(table -> out.println("Copied " + table.table() + " again, which had " + counts(table)));
        for (Verdict table : report.tables()) {
            String problem = table.problem();
            if (problem != null) {
                out.println(
                        table.table() + ": not compared\n" + problem.indent(4).stripTrailing());
            } else {
                String kept = table.kept() == 0 ? "" : ", and " + Quantities.count(table.kept(), "kept row");
                out.println(table.table() + ": " + (table.differs() ? counts(table) : "equal") + " ("
                        + Quantities.count(table.rows(), "row") + kept + ")");
                table.examples()
                        .forEach(row ->
                                out.printf("    %-8s %s%n", ValueType.word(row.kind()), Reports.line(row.key())));
            }
        }
        long unequal =
                report.tables().stream().filter(table -> !table.isEqual()).count();
        String all = Quantities.count(report.tables().size(), "table");
        out.println(
                unequal == 0
                        ? "The target equals the source in " + all + "."
                        : "Not equal: " + unequal + " of " + all + ".");
        report.notes().forEach(out::println);
    }

    private static String counts(Verdict table) {
        return String.format(
                Locale.ROOT, "%,d missing, %,d extra, %,d changed", table.missing(), table.extra(), table.changed());
    }

    private static Map<String, @Nullable Object> fields(Verdict table) {
        return Reports.fields(
                "table", table.table().toString(),
                "equal", table.isEqual(),
                "rows", table.rows(),
                "missing", table.missing(),
                "extra", table.extra(),
                "changed", table.changed(),
                "kept", table.kept(),
                "examples",
                        table.examples().stream()
                                .map(row -> Reports.fields("kind", ValueType.word(row.kind()), "key", row.key()))
                                .toList(),
                "problem", table.problem());
    }
}
