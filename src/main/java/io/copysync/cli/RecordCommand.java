package io.copysync.cli;

import io.copysync.SettingsException;
import io.copysync.config.IdleSettings;
import io.copysync.config.Settings;
import io.copysync.ledger.RecordingScreen;
import io.copysync.shape.ShapeRules;
import io.copysync.source.changelog.record.Recording;
import io.copysync.source.wiring.LiveSources;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "record",
        description = "Writes a source's rows and changes to a log that replay reads.",
        footer = {
            "  copysync record shop.jsonl --source postgresql://app@db/shop",
            "  copysync record shop.jsonl -c shop.yaml --drop"
        })
final class RecordCommand implements Callable<Integer> {
    @Spec
    private CommandSpec command;

    @Mixin
    private SettingsOptions options;

    @Mixin
    private LoosenOption loosen;

    @Parameters(paramLabel = "FILE", description = "The log. If it exists, the recording goes on from its end.")
    private Path file = Path.of("");

    @Option(
            names = "--until-caught-up",
            description = "Exit once all that was committed before the start is in the file.")
    private boolean untilCaughtUp;

    @Option(
            names = "--drop",
            description = "Record nothing, and remove this file's slot and publication from the source.")
    private boolean drop;

    @Override
    public Integer call() {
        if (file.toString().equals("-") || (Files.exists(file) && !Files.isRegularFile(file))) {
            throw new SettingsException(
                    "record resumes from its file, so " + file + " will not do. Name an ordinary file.");
        }
        Settings settings = loosen.applyTo(options.settings());
        IdleSettings.warn(settings, IdleSettings.Job.RECORD);
        ShapeRules rules = new ShapeRules(settings);
        Recording recording = new Recording(
                settings, file, named -> LiveSources.open(named, rules), new RecordingScreen(settings, rules));
        PrintWriter out = command.commandLine().getOut();
        if (drop) {
            List<String> removed = recording.drop();
            out.println(
                    removed.isEmpty()
                            ? "The source has nothing of this recording."
                            : "Removed " + String.join(", ", removed) + ".");
        } else {
            Shutdown.onSignal(recording::stop);
            out.println("Recorded " + recording.run(untilCaughtUp) + " changes to " + file + ".");
        }
        return 0;
    }
}
