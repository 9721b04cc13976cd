package io.copysync.source.debezium.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.source.debezium.Engine;
import io.copysync.testing.Cli;
import io.debezium.connector.mariadb.MariaDbConnector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A benchmark, which only {@code mvn test -Dtest=MariaDbRace} runs: a whole sync against Debezium's own connector with
 * a consumer that discards everything. Each runs in a new JVM, and its time includes the start.
 */
class MariaDbRace extends OnMySql {
    private static final int CHANGES = Integer.getInteger("changes", 1_000_000);
    private static final List<String> JVM = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=4");
    private static final String INSERT = """
            INSERT INTO orders SELECT id, id %% 65536, 'new', id %% 100000 / 100, id %% 7, '2026-01-01' + INTERVAL id SECOND, id %% 2, MD5(id)
            FROM (SELECT %s + seq AS id FROM seq_1_to_%d) AS ids""";

    @Test
    void race(@TempDir Path folder) throws Exception {
        sync.source("""
                CREATE TABLE orders (id bigint PRIMARY KEY, customer int NOT NULL, status varchar(20) NOT NULL,
                  amount decimal(12,2), qty int, placed datetime, paid tinyint, note text)""");
        lap(folder, "snapshot", INSERT.formatted("0", CHANGES));
        lap(folder, "insert", transactions(CHANGES / 100, INSERT.formatted(CHANGES + " + i * 100", 100)));
        lap(
                folder,
                "mixed",
                transactions(CHANGES / 10, INSERT.formatted(2 * CHANGES + " + i * 4", 4) + """
                ; SET @id = 1 + i * 7919 %% (%1$d - 5); UPDATE orders SET qty = qty + 1, status = 'paid' WHERE id BETWEEN @id AND @id + 4;
                DELETE FROM orders WHERE id = %1$d + 1 + i * 10""".formatted(CHANGES)));
    }

    /** Runs Debezium's connector until it has delivered the changes. Takes its settings as {@code key=value}. */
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

    private void lap(Path folder, String workload, String changes) throws Exception {
        String[] head = sync.sourceRows("SHOW MASTER STATUS").get(0).split("\\|", -1);
        sync.source(changes);
        Path log = folder.resolve(workload);
        double ours = seconds(log, () -> Cli.start(log, JVM, sync.arguments("run", "--until-caught-up")));
        String row = "concat_ws(',', id, customer, status, amount, qty, placed, paid, note)";
        assertThat(sync.targetRows(
                        "SELECT count(*), sum(('x' || left(md5(" + row + "), 7))::bit(28)::int) FROM ~.orders"))
                .isEqualTo(sync.sourceRows(
                        "SELECT COUNT(*), SUM(CAST(CONV(LEFT(MD5(" + row + "), 7), 16, 10) AS SIGNED)) FROM orders"));

        List<String> peer = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        peer.addAll(JVM);
        peer.addAll(List.of(
                "-cp", System.getProperty("java.class.path"), MariaDbRace.class.getName(), "changes=" + CHANGES));
        peer.addAll(List.of("name=race", "topic.prefix=race", "connector.class=" + MariaDbConnector.class.getName()));
        peer.addAll(List.of(
                "database.hostname=" + sync.server().host(),
                "database.port=" + sync.server().port()));
        peer.addAll(List.of("database.user=root", "database.server.id=77", "database.include.list=" + sync.name()));
        peer.addAll(List.of(
                "max.batch.size=8192", "max.queue.size=32768", "poll.interval.ms=10", "tombstones.on.delete=false"));
        if (!workload.equals("snapshot")) {
            peer.addAll(List.of("snapshot.mode=recovery", "file=" + head[0], "pos=" + head[1]));
        }
        double theirs = seconds(
                log,
                () -> new ProcessBuilder(peer)
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start());
        System.out.printf(
                Locale.ROOT, "%s: copysync %.1f s, Debezium %.1f s, %.2fx%n", workload, ours, theirs, theirs / ours);
    }

    private static double seconds(Path log, java.util.concurrent.Callable<Process> contestant) throws Exception {
        long start = System.nanoTime();
        int exit = contestant.call().waitFor();
        double seconds = (System.nanoTime() - start) / 1e9;
        assertThat(exit).as(Files.readString(log)).isZero();
        return seconds;
    }

    private static String transactions(int count, String body) {
        return "BEGIN NOT ATOMIC FOR i IN 0..%d DO START TRANSACTION; %s; COMMIT; END FOR; END"
                .formatted(count - 1, body);
    }
}
