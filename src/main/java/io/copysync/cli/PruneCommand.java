package io.copysync.cli;

import io.copysync.cleanup.Leftover;
import io.copysync.cleanup.Pruning;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "prune",
        description = "Drops the tables, columns and origins that this sync made and no longer feeds.",
        footer = {"  copysync prune -c shop.yaml --dry-run", "  copysync prune -c shop.yaml"})
final class PruneCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options;

    @Option(names = "--dry-run", description = "Name what would be removed, and change nothing.")
    private boolean dryRun;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        List<Pruning.Outcome> outcomes = new ArrayList<>();
        Pruning.run(options.settings(), dryRun, outcome -> {
            outcomes.add(outcome);
            print(outcome, out);
        });
        if (outcomes.isEmpty()) {
            out.println("Nothing is left over. A change to the source or the settings counts once the sync has run.");
        }
        return dryRun || outcomes.stream().allMatch(outcome -> outcome.problem() == null) ? 0 : 3;
    }

    private void print(Pruning.Outcome outcome, PrintWriter out) {
        Leftover leftover = outcome.leftover();
        String name = Reports.line(leftover.name());
        String reason = outcome.problem() == null ? leftover.obstacle() : outcome.problem();
        if (reason == null) {
            out.println((dryRun ? "Would remove " : "Removed ") + name + ".");
        } else {
            out.println((outcome.problem() == null ? "Left " : "Cannot remove ") + name + ".");
            reason.lines().forEach(line -> out.println("    " + Reports.line(line)));
        }
    }
}
