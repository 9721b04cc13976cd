package io.copysync.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Times a whole sync against Debezium's own connector with a consumer that discards everything. Each runs in a new JVM,
 * and its time includes the start.
 */
public final class DebeziumRace {
    public static final int CHANGES = Integer.getInteger("changes", 2_000_000);
    private static final List<String> JVM = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=4");

    private DebeziumRace() {}

    /**
     * Runs the sync, checks its result, runs the peer, and prints their times.
     *
     * @param peer the connector's settings, as {@code key=value}
     */
    public static void lap(Path log, String[] sync, Runnable check, List<String> peer) throws Exception {
        double ours = seconds(log, () -> Cli.start(log, JVM, sync));
        check.run();
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(JVM);
        command.addAll(List.of(
                "-cp", System.getProperty("java.class.path"), DebeziumRace.class.getName(), "changes=" + CHANGES));
        command.addAll(List.of("name=race", "topic.prefix=race", "tombstones.on.delete=false"));
        command.addAll(List.of("max.batch.size=8192", "max.queue.size=32768", "poll.interval.ms=10"));
        command.addAll(peer);
        double theirs = seconds(
                log,
                () -> new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start());
        System.out.printf(
                Locale.ROOT,
                "%s: copysync %.1f s, Debezium %.1f s, %.2fx%n",
                log.getFileName(),
                ours,
                theirs,
                theirs / ours);
    }

    /** Runs the connector until it has delivered the changes. {@code file} and {@code pos} give a binlog position. */
    public static void main(String[] arguments) {
        Map<String, String> settings = new HashMap<>();
        Stream.of(arguments).map(pair -> pair.split("=", 2)).forEach(pair -> settings.put(pair[0], pair[1]));
        Map<String, ?> offset = settings.containsKey("file")
                ? Map.of("file", settings.get("file"), "pos", Long.valueOf(settings.get("pos")))
                : null;
        Engine engine = Engine.start(settings, partition -> offset, List.of());
        for (int left = Integer.parseInt(settings.get("changes")); left > 0; ) {
            for (SourceRecord record : engine.poll(Duration.ofSeconds(1))) {
                left -= record.topic().endsWith(".orders") ? 1 : 0;
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static double seconds(Path log, Callable<Process> contestant) throws Exception {
        long start = System.nanoTime();
        int exit = contestant.call().waitFor();
        double seconds = (System.nanoTime() - start) / 1e9;
        assertThat(exit).as(Files.readString(log)).isZero();
        return seconds;
    }
}
