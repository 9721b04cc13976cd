package io.copysync.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.copysync.SettingsException;
import io.copysync.admin.FixScript;
import io.copysync.admin.Preflight;
import io.copysync.config.IdleSettings;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.cutover.WayBackForecast;
import io.copysync.event.Finding;
import io.copysync.tryout.Tryout;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "check",
        description =
                "Tells whether source and target are ready, what slows the target, and what to do. Changes nothing.",
        footer = {
            "  copysync check --source postgresql://app@db/shop \\",
            "      --target postgresql://app@dw/warehouse",
            "  copysync check --try --target postgresql://app@dw/warehouse"
        })
final class CheckCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options = new SettingsOptions();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(
            names = "--try",
            description =
                    "Instead, run a short sync of built-in changes in a scratch schema of the target, and drop that afterwards. Needs no source.")
    private boolean tryOut;

    @Option(
            names = "--sql",
            arity = "0..1",
            paramLabel = "SERVER",
            fallbackValue = "both",
            description =
                    "Print the fixes as one SQL script per server. --sql=source or --sql=target prints only that one.")
    private @Nullable String sql;

    @Override
    public Integer call() {
        if (sql != null && (json || tryOut || !sql.matches("source|target|both"))) {
            throw new SettingsException(
                    "--sql takes source, target or nothing, and goes with neither --json nor --try.");
        }
        Settings settings = options.settings();
        if (tryOut) {
            return tryOut(settings);
        }
        IdleSettings.warn(settings, IdleSettings.Job.SYNC);
        Preflight.Report report = Preflight.check(settings);
        if (report.ready()) {
            report = report.withWarnings(
                    sql == null ? WayBackForecast.warnings(settings) : WayBackForecast.fixes(settings));
        }
        if (json) {
            Reports.json(spec.commandLine().getOut(), report);
        } else if (sql != null) {
            for (FixScript.Server server : FixScript.Server.values()) {
                if (sql.equals("both") || sql.equals(ValueType.word(server))) {
                    spec.commandLine().getOut().println(FixScript.of(report.findings(), server));
                }
            }
        } else {
            spec.commandLine().getOut().println(text(report));
        }
        return report.ready() ? 0 : 1;
    }

    private int tryOut(Settings settings) {
        Tryout tryout = new Tryout(settings);
        Logs.onlyWarnings();
        Shutdown.onSignal(tryout::stop, 1);
        PrintWriter out = spec.commandLine().getOut();
        return (json ? TryoutOutput.asJson(tryout, out) : TryoutOutput.asText(tryout, out)) ? 0 : 1;
    }

    private static String text(Preflight.Report report) {
        StringBuilder text = new StringBuilder();
        // Findings that one fix answers share it.
        Map<List<Object>, List<Finding>> byFix = report.findings().stream()
                .collect(groupingBy(
                        finding -> List.of(finding.blocking(), finding.fix()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        for (List<Finding> alike : byFix.values()) {
            String lines = alike.stream().map(Finding::text).collect(joining("\n")) + "\n"
                    + alike.get(0).fix();
            text.append(alike.get(0).blocking() ? "PROBLEM  " : "warning  ")
                    .append(lines.strip().replace("\n", "\n         "))
                    .append("\n\n");
        }
        long problems = report.findings().stream().filter(Finding::blocking).count();
        return text.append("%s. Tables: %s. Dialect: %s. Problems: %s. Warnings: %s."
                        .formatted(
                                report.ready() ? "Ready" : "Not ready",
                                report.tables(),
                                Objects.toString(report.dialect(), "unknown"),
                                problems,
                                report.findings().size() - problems))
                .toString();
    }
}
