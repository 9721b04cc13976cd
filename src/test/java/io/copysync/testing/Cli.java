package io.copysync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the command line as a user would. */
public final class Cli {
    /** How a command ended. */
    public record Result(int exit, String out, String err) {
        public Result assertExit(int expected) {
            assertThat(exit).as("exit code, after: %s%s", out, err).isEqualTo(expected);
            return this;
        }
    }

    private Cli() {}

    /** Runs a command in this JVM. Its log lines are not captured. */
    public static Result run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exit = Main.run(new PrintWriter(out, true), new PrintWriter(err, true), arguments);
        return new Result(exit, out.toString(), err.toString());
    }

    /** Starts a command in a JVM of its own, which can be killed, and appends all its output to a file. */
    public static Process start(Path output, List<String> javaOptions, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
        command.addAll(javaOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(output.toFile()))
                .start();
    }
}
