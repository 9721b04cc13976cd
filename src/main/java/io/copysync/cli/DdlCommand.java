package io.copysync.cli;

import static java.util.stream.Collectors.joining;

import io.copysync.admin.CreationScript;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "ddl",
        description = "Prints the statements with which run would create the source's tables. With target.dialect set,"
                + " it needs no target.",
        footer = {"  copysync ddl -c shop.yaml --set target.dialect=greenplum"})
final class DdlCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options = new SettingsOptions();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public Integer call() {
        List<String> statements =
                CreationScript.of(options.settings(), spec.commandLine().getErr()::println);
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Reports.json(out, Map.of("statements", statements));
        } else {
            out.println(statements.stream().map(statement -> statement + ";").collect(joining("\n\n")));
        }
        return 0;
    }
}
