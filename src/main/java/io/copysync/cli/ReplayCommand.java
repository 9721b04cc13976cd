package io.copysync.cli;

import io.copysync.SettingsException;
import io.copysync.config.IdleSettings;
import io.copysync.config.Keys;
import io.copysync.config.ReplayKeys;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.pipeline.Pipeline;
import io.copysync.source.changelog.LogInput;
import io.copysync.source.changelog.LogReplay;
import io.copysync.source.changelog.LogReplay.Outcome;
import io.copysync.source.changelog.json.Texts;
import io.copysync.target.wiring.Engines;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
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
        name = "replay",
        description = "Applies change logs: Debezium, Canal, Maxwell, wal2json, or what record wrote.",
        footer = {
            "  copysync replay orders.jsonl.gz --target postgresql://app@dw/warehouse",
            "  copysync replay - -c shop.yaml --key orders=id"
        })
final class ReplayCommand implements Callable<Integer> {
    @Spec
    private CommandSpec command;

    @Mixin
    private SettingsOptions options;

    @Mixin
    private LoosenOption loosen;

    @Parameters(paramLabel = "FILE", arity = "1..*", description = "A log, plain or gzip. - is standard input.")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--format",
            paramLabel = "F",
            description = "debezium, canal, maxwell, wal2json or copysync. By default the content tells.")
    private @Nullable String format;

    @Option(
            names = "--key",
            paramLabel = "TABLE=COL,COL",
            description = "The key of a table that has none in the log or the target. May be repeated.")
    private Map<String, String> keys = new LinkedHashMap<>();

    @Option(names = "--from-start", description = "Apply also what an earlier replay has applied.")
    private boolean fromStart;

    @Option(names = "--json", description = "Report as one JSON object per log.")
    private boolean json;

    @Override
    public Integer call() {
        Settings settings = settings();
        IdleSettings.warn(settings, IdleSettings.Job.REPLAY);
        List<LogInput> logs = files.stream()
                .map(file -> file.toString().equals("-") ? LogInput.standardInput() : LogInput.of(file))
                .toList();
        if (Collections.frequency(files, Path.of("-")) > 1) {
            throw new SettingsException("Standard input can be read only once. Give - once.");
        }
        try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
            LogReplay replay = new LogReplay(pipeline, pipeline::flush, settings);
            Shutdown.onSignal(replay::stop);
            for (LogInput log : logs) {
                Outcome outcome = ReplayProgress.show(log, () -> replay.replay(log, fromStart));
                command.commandLine().getOut().println(json ? asJson(outcome) : asText(outcome));
                if (outcome.stopped()) {
                    break;
                }
            }
        }
        return 0;
    }

    private Settings settings() {
        Settings settings = loosen.applyTo(options.settings());
        for (Map.Entry<String, String> key : keys.entrySet()) {
            settings =
                    settings.with(Keys.TABLE_KEY.key().replace("*", key.getKey().strip()), key.getValue());
        }
        return format == null ? settings : settings.with(ReplayKeys.FORMAT.key(), format);
    }

    private static String asText(Outcome outcome) {
        ReplayKeys.Format kind = outcome.format();
        if (kind == null) {
            return outcome.log() + ": no records.";
        }
        StringBuilder text = new StringBuilder("%s (%s): applied %d changes from %d records."
                .formatted(
                        outcome.log(), ValueType.word(kind), outcome.changes(), outcome.records() - outcome.skipped()));
        if (outcome.skipped() > 0) {
            text.append(" Skipped %d records, up to line %d, that were applied before; --from-start applies them again."
                    .formatted(outcome.skipped(), outcome.skippedToLine()));
        }
        outcome.warnings()
                .forEach(warning -> text.append(" Note: ").append(warning).append('.'));
        return text + (outcome.stopped() ? " Stopped before the end." : "");
    }

    private static String asJson(Outcome outcome) {
        ReplayKeys.Format kind = outcome.format();
        Map<String, @Nullable Object> report = new LinkedHashMap<>();
        report.put("log", outcome.log());
        report.put("format", kind == null ? null : ValueType.word(kind));
        report.put("records", outcome.records());
        report.put("skipped", outcome.skipped());
        report.put("changes", outcome.changes());
        report.put("stopped", outcome.stopped());
        report.put("warnings", outcome.warnings());
        return Texts.json(report);
    }
}
