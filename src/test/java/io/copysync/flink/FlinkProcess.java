package io.copysync.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JVM that has one release of Flink, the sink's jar and {@link FlinkJobs}, and none of copysync's libraries. */
final class FlinkProcess implements AutoCloseable {
    private final Process process;
    private final PrintStream commands;
    private final BufferedReader answers;

    /** Classes that are put into the folder later can be run too. */
    FlinkProcess(int major, Path folder) throws IOException {
        String classPath = String.join(
                File.pathSeparator,
                System.getProperty("artifact") + "-flink.jar",
                Files.readString(Path.of("target/it/flink/target/classpath-" + major))
                        .strip(),
                "target/test-classes",
                folder.toString());
        assertThat(classPath).contains("slf4j-api-1.7");
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx256m",
                        "-XX:MaxDirectMemorySize=1g",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "--add-opens=java.base/java.util=ALL-UNNAMED",
                        "-Djava.io.tmpdir=" + folder,
                        "-Dcopysync.test.patience=" + Integer.getInteger("copysync.test.patience", 180),
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                        "-cp",
                        classPath,
                        "io.copysync.flink.FlinkJobs")
                .redirectError(new File("target/flink-" + major + ".log"))
                .start();
        commands = new PrintStream(process.getOutputStream(), true, UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** Calls a method of {@link FlinkJobs}, and returns its result. */
    String call(String... methodAndArguments) throws IOException {
        String answer = ask(methodAndArguments);
        assertThat(answer).startsWith("ok ");
        return answer.substring("ok ".length());
    }

    /** Calls a method that must fail, and returns the stack trace. */
    String failure(String... methodAndArguments) throws IOException {
        String answer = ask(methodAndArguments);
        assertThat(answer).startsWith("failed ");
        return answer;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private String ask(String... words) throws IOException {
        commands.println(
                Stream.of(words).map(word -> URLEncoder.encode(word, UTF_8)).collect(Collectors.joining(" ")));
        String answer = answers.readLine();
        assertThat(answer).as("Flink's JVM has ended").isNotNull();
        return URLDecoder.decode(answer, UTF_8);
    }
}
