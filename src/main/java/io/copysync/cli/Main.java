package io.copysync.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.ServerUrl;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Parses the command line, and turns each kind of failure into its exit code. */
@Command(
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
            EraseCommand.class,
            PruneCommand.class,
            CutoverCommand.class,
            DropCommand.class,
            SettingsCommand.class,
            CommandLine.HelpCommand.class
        })
public final class Main extends RootCommand {
    private Main() {}

    public static void main(String[] arguments) {
        Logs.install();
        Optional<ClassCache> cache = ClassCache.requested();
        Shutdown.exit(() -> {
            int exitCode =
                    run(new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8), arguments);
            if (exitCode == 0 && Shutdown.jobRanToItsEnd()) {
                cache.ifPresent(ClassCache::save);
            }
            return exitCode;
        });
    }

    /** Runs one command, and returns its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... arguments) {
        return parser(arguments)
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
                .setExecutionStrategy(Main::execute)
                .setExecutionExceptionHandler((e, command, parsed) -> report(e, err, invocation(command)))
                .execute(arguments);
    }

    /** Declares only the command that is named, if one is, since reading them all would slow every start. */
    private static CommandLine parser(String... arguments) {
        if (arguments.length > 0 && !arguments[0].equals("help")) {
            for (Class<?> command : Main.class.getAnnotation(Command.class).subcommands()) {
                if (command.getAnnotation(Command.class).name().equals(arguments[0])) {
                    return new CommandLine(new RootCommand()).addSubcommand(command);
                }
            }
        }
        return new CommandLine(new Main());
    }

    /** A report that people read gets whole commands. JSON, SQL and rows stay as they are. */
    private static int execute(CommandLine.ParseResult parsed) {
        CommandLine.ParseResult named = parsed.subcommand();
        if (named != null
                && !named.isUsageHelpRequested()
                && !named.hasMatchedOption("--json")
                && !Set.of("ddl", "dead-letters").contains(named.commandSpec().name())) {
            CommandLine command = named.commandSpec().commandLine();
            command.setOut(invocation(command).completing(command.getOut()));
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    private static Invocation invocation(CommandLine command) {
        return command.getMixins().get("options") instanceof SettingsOptions options
                ? options.invocation()
                : Invocation.NONE;
    }

    private static int report(Exception failure, PrintWriter err, Invocation invocation) {
        if (failure instanceof CopySyncException) {
            Logs.failure(err, ServerUrl.hidePasswords(String.valueOf(failure.getMessage())), invocation);
        } else {
            StringWriter trace = new StringWriter();
            failure.printStackTrace(new PrintWriter(trace));
            Logs.failure(err, "Unexpected failure: " + ServerUrl.hidePasswords(trace.toString()), invocation);
        }
        return failure instanceof SettingsException ? 2 : failure instanceof NeedsAttentionException ? 3 : 4;
    }
}
