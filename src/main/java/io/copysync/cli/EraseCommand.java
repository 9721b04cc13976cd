package io.copysync.cli;

import io.copysync.NeedsAttentionException;
import io.copysync.cleanup.Erasure;
import io.copysync.pipeline.Quantities;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "erase",
        description = "Removes all that the target keeps of a row that the source has deleted.",
        footer = {
            "  copysync erase -c shop.yaml public.users ada@example.org",
            "  copysync erase -c shop.yaml items 17 2"
        })
final class EraseCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options;

    @Parameters(index = "0", paramLabel = "TABLE", description = "The table, by its name in the source.")
    private String table = "";

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "KEY",
            description = "The clear value of each column of the row's key, in the key's order.")
    private List<String> key = new ArrayList<>();

    @Override
    public Integer call() {
        List<Erasure.Erased> all = Erasure.run(options.settings(), table, key);
        List<Erasure.Erased> found = all.stream()
                .filter(erased -> erased.rows() + erased.deadLetters() > 0)
                .toList();
        if (found.isEmpty() && all.stream().anyMatch(Erasure.Erased::keeps)) {
            throw new NeedsAttentionException("The target keeps no row of " + table + " under that key, so nothing was"
                    + " erased.\nUnless it was erased before, check the key. Give it as the source prints it.");
        }
        PrintWriter out = spec.commandLine().getOut();
        for (Erasure.Erased erased : found) {
            out.println("Erased %s and %s of %s."
                    .formatted(
                            Quantities.count(erased.rows(), "row"),
                            Quantities.count(erased.deadLetters(), "dead letter"),
                            Reports.line(erased.share().toString())));
        }
        if (found.isEmpty()) {
            out.println("Nothing to erase: " + Reports.line(table)
                    + " keeps no deleted rows, and has no row and no dead letter under that key.");
        }
        return 0;
    }
}
