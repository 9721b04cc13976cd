package io.copysync.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.ServerUrl;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Parses the command line, and turns each kind of failure into its exit code. */
@Command(
        name = "copysync",
        description = "Keeps PostgreSQL, Greenplum, YMatrix and YugabyteDB tables equal to a live source.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        subcommands = {
            DemoCommand.class,
            RunCommand.class,
            ReplayCommand.class,
            RecordCommand.class,
            CheckCommand.class,
            StatusCommand.class,
            VerifyCommand.class,
            DdlCommand.class,
            BenchCommand.class,
            ResyncCommand.class,
            DeadLettersCommand.class,
            DropCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Logs.install();
        Shutdown.exit(() ->
                run(new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8), arguments));
    }

    /** Runs one command, and returns its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... arguments) {
        return new CommandLine(new Main())
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((e, given) -> {
                    err.println(ServerUrl.hidePasswords(String.valueOf(e.getMessage())));
                    CommandLine.UnmatchedArgumentException.printSuggestions(e, err);
                    err.println("See: " + e.getCommandLine().getCommandSpec().qualifiedName() + " --help");
                    return 2;
                })
                .setExecutionExceptionHandler((e, command, parsed) -> report(e, err))
                .execute(arguments);
    }

    private static int report(Exception failure, PrintWriter err) {
        if (failure instanceof CopySyncException) {
            Logs.failure(err, ServerUrl.hidePasswords(String.valueOf(failure.getMessage())));
        } else {
            StringWriter trace = new StringWriter();
            failure.printStackTrace(new PrintWriter(trace));
            Logs.failure(err, "Unexpected failure: " + ServerUrl.hidePasswords(trace.toString()));
        }
        return failure instanceof SettingsException ? 2 : failure instanceof NeedsAttentionException ? 3 : 4;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "copysync " + Objects.toString(Main.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }
}
