package io.copysync.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.config.Keys;
import io.copysync.testing.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectClusterIT {
    private static final Path ARCHIVE = Path.of(System.getProperty("artifact") + "-kafka-connect.zip");
    private static final int PARTITIONS = 4;
    private static final int TASKS = 4;

    @Test
    void theArchiveLeavesKafkaAndLoggingToTheWorker() throws IOException {
        try (ZipFile archive = new ZipFile(ARCHIVE.toFile())) {
            assertThat(archive.stream().map(ZipEntry::getName))
                    .anyMatch(name -> name.matches(".*/copysync-.*\\.jar"))
                    .noneMatch(name -> name.matches(".*/(kafka|connect|slf4j|logback|debezium)[^/]*\\.jar"));
        }
    }

    @Test
    void aWorkerThatIsKilledInMidStreamLosesAndDoublesNothing(@TempDir Path folder) throws Exception {
        try (Database source = Database.source();
                Database target = Database.target();
                Cluster cluster = new Cluster(folder, ARCHIVE)) {
            try {
                stream(source, target, cluster);
            } finally {
                System.out.println(Files.readString(cluster.log()));
            }
        }
    }

    private static void stream(Database source, Database target, Cluster cluster) throws Exception {
        source.execute("""
                CREATE TABLE orders (id int PRIMARY KEY, amount numeric(12,2), placed timestamptz, note text DEFAULT 'none');
                INSERT INTO orders SELECT g, g / 7.0, now(), NULL FROM generate_series(1, 200) g;
                CREATE TABLE clicks (n serial);
                ALTER TABLE clicks REPLICA IDENTITY FULL""");
        cluster.createTopics(PARTITIONS, "shop.public.orders", "shop.public.clicks");
        cluster.startWorkers(2, "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
        Map<String, String> sink = new HashMap<>(Map.of(
                "connector.class", "io.copysync.connect.CopySyncSinkConnector",
                "name", "shop-sink",
                "tasks.max", Integer.toString(TASKS),
                "topics", "shop.public.orders,shop.public.clicks",
                "target.url", target.url(),
                "batch.max-row", "100"));
        assertThat(cluster.call("PUT", "/connector-plugins/CopySyncSinkConnector/config/validate", sink)
                        .body())
                .contains("\"error_count\":1", "Did you mean 'batch.max-rows'", Keys.MAX_ROWS.help());
        sink.remove("batch.max-row");
        cluster.put("shop-sink", sink);
        cluster.putSource(source);

        // Each look at the cluster writes to the source, so that records are under way throughout.
        AtomicReference<String> victim = new AtomicReference<>();
        await().atMost(Cluster.LIMIT).ignoreExceptions().until(() -> {
            change(source);
            Set<String> workers = new HashSet<>(running(cluster, "shop-sink"));
            boolean spread = workers.size() == 2 && running(cluster, "source").size() == 1;
            workers.removeAll(running(cluster, "source"));
            victim.set(workers.iterator().next());
            return spread && target.rows("SELECT DISTINCT n FROM clicks").size() > 100;
        });
        change(source);
        cluster.kill(victim.get());
        source.execute("ALTER TABLE orders ADD paid boolean");
        await().atMost(Cluster.LIMIT).ignoreExceptions().until(() -> {
            change(source);
            List<String> workers = running(cluster, "shop-sink");
            return workers.size() == TASKS && !workers.contains(victim.get());
        });
        source.execute("UPDATE orders SET paid = id % 2 = 0");

        // Debezium may repeat records when its task moves, so the keyless table is held against its topic.
        await().atMost(Cluster.LIMIT).ignoreExceptions().untilAsserted(() -> {
            for (String query : List.of(
                    "SELECT id, amount, placed, note, paid FROM orders ORDER BY id",
                    "SELECT DISTINCT n FROM clicks ORDER BY n")) {
                assertThat(target.rows(query)).isEqualTo(source.rows(query));
            }
            assertThat(target.rows("TABLE clicks")).hasSize((int) cluster.recordsIn("shop.public.clicks", PARTITIONS));
        });
        assertThat(cluster.tasks("shop-sink")).noneMatch(task -> task.has("trace"));
    }

    private static void change(Database source) {
        source.execute("""
                INSERT INTO clicks SELECT FROM generate_series(1, 10);
                INSERT INTO orders (id, amount) SELECT max(id) + 1, 0.5 FROM orders;
                UPDATE orders SET amount = amount + 1 WHERE id IN (SELECT id FROM orders ORDER BY id DESC LIMIT 5);
                DELETE FROM orders WHERE id = (SELECT min(id) FROM orders);
                UPDATE orders SET id = id + 1000 WHERE id = (SELECT max(id) FROM orders)""");
    }

    /** The worker of each task that runs. */
    private static List<String> running(Cluster cluster, String connector) throws IOException, InterruptedException {
        return cluster.tasks(connector).stream()
                .filter(task -> task.path("state").asText().equals("RUNNING"))
                .map(task -> task.path("worker_id"))
                .map(JsonNode::asText)
                .toList();
    }
}
