package io.copysync.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.config.Keys;
import io.copysync.testing.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ConnectClusterIT {
    private static final Path ARCHIVE = Path.of(System.getProperty("artifact") + "-kafka-connect.zip");
    private static final int PARTITIONS = 4;
    private static final int TASKS = 4;

    private static final String CONNECTION_LIMIT = "ALTER DATABASE %s CONNECTION LIMIT %d";

    private static Cluster cluster;

    @BeforeAll
    static void startCluster(@TempDir Path folder) throws IOException {
        cluster = new Cluster(folder, ARCHIVE);
        cluster.startWorkers(2, "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
    }

    @AfterAll
    static void stopCluster() throws IOException {
        System.out.println(Files.readString(cluster.log()));
        cluster.close();
    }

    @Test
    void theArchiveLeavesKafkaAndLoggingToTheWorker() throws IOException {
        try (ZipFile archive = new ZipFile(ARCHIVE.toFile())) {
            assertThat(archive.stream().map(ZipEntry::getName))
                    .anyMatch(name -> name.matches(".*/copysync-.*\\.jar"))
                    .noneMatch(name -> name.matches(".*/(kafka|connect|slf4j|logback|debezium)[^/]*\\.jar"));
        }
    }

    @Test
    void aTopicThatWasMadeAnewIsReadFromItsStartAfterAReset() throws Exception {
        try (Database target = Database.target()) {
            cluster.createTopics(1, "remade");
            produce("remade", 1, 2);
            cluster.put("remade", sinkOf("remade", target.url()));
            awaitRows(target, 2);
            cluster.demand("PUT", "/connectors/remade/stop");
            await().atMost(Cluster.LIMIT).until(() -> cluster.tasks("remade").isEmpty());

            cluster.deleteTopic("remade");
            await().atMost(Cluster.LIMIT).ignoreExceptions().untilAsserted(() -> cluster.createTopics(1, "remade"));
            produce("remade", 3, 5);
            await().atMost(Cluster.LIMIT)
                    .until(() -> cluster.call("GET", "/connectors/remade/offsets", null)
                            .body()
                            .equals("{\"offsets\":[]}"));
            cluster.demand("DELETE", "/connectors/remade/offsets");
            cluster.demand("PUT", "/connectors/remade/resume");
            awaitRows(target, 5);
            cluster.demand("DELETE", "/connectors/remade");
        }
    }

    @Test
    void aTaskThatLosesARenamedPartitionDuringAnOutageGoesOn() throws Exception {
        try (Database target = Database.target();
                Database admin = Database.target();
                Producer<String, String> producer = cluster.producer()) {
            cluster.createTopics(2, "routed");
            Map<String, String> sink = sinkOf("routed", target.ownerUrl());
            sink.put("transforms", "route");
            sink.put("transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter");
            sink.put("transforms.route.regex", ".*");
            sink.put("transforms.route.replacement", "renamed");
            cluster.put("routed", sink);
            AtomicInteger sent = new AtomicInteger();
            send(producer, "routed", 0, sent.incrementAndGet());
            awaitRows(target, 1);

            // Records keep coming until the task fails a batch, which the worker then holds to deliver it again.
            admin.execute(CONNECTION_LIMIT.formatted(target.name(), 0));
            admin.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + target.name() + "'");
            long retries = retries();
            await().atMost(Cluster.LIMIT).pollInterval(Duration.ofMillis(20)).until(() -> {
                send(producer, "routed", 0, sent.incrementAndGet());
                return retries() > retries;
            });
            try (KafkaConsumer<String, String> other = cluster.joinGroupOf("routed", "routed")) {
                await().atMost(Cluster.LIMIT).pollInSameThread().until(() -> {
                    other.poll(Duration.ofMillis(100));
                    return other.assignment().equals(Set.of(new TopicPartition("routed", 0)));
                });
                admin.execute(CONNECTION_LIMIT.formatted(target.name(), -1));
                send(producer, "routed", 1, sent.incrementAndGet());
                await().atMost(Cluster.LIMIT)
                        .untilAsserted(
                                () -> assertThat(target.rows("SELECT n FROM t")).contains(sent.toString()));
            }
            awaitRows(target, sent.get());
            assertThat(cluster.tasks("routed")).noneMatch(task -> task.has("trace"));
            cluster.demand("DELETE", "/connectors/routed");
        }
    }

    /** Runs last, since it leaves the cluster with one worker. */
    @Test
    @Order(Integer.MAX_VALUE)
    void aWorkerThatIsKilledInMidStreamLosesAndDoublesNothing() throws Exception {
        try (Database source = Database.source();
                Database target = Database.target()) {
            stream(source, target);
        }
    }

    private static Map<String, String> sinkOf(String topic, String url) {
        return new HashMap<>(Map.of(
                "connector.class",
                "io.copysync.connect.CopySyncSinkConnector",
                "topics",
                topic,
                "target.url",
                url,
                "value.converter",
                "org.apache.kafka.connect.storage.StringConverter"));
    }

    private static void produce(String topic, int first, int last) throws Exception {
        try (Producer<String, String> producer = cluster.producer()) {
            for (int n = first; n <= last; n++) {
                send(producer, topic, 0, n);
            }
        }
    }

    /** The table has no key, so a record that is applied twice shows. */
    private static void send(Producer<String, String> producer, String topic, int partition, int n) throws Exception {
        String event = "{\"op\":\"c\",\"after\":{\"n\":" + n + "},\"source\":{\"table\":\"t\"}}";
        producer.send(new ProducerRecord<>(topic, partition, null, event)).get();
    }

    private static void awaitRows(Database target, int count) {
        List<String> expected =
                IntStream.rangeClosed(1, count).mapToObj(Integer::toString).toList();
        await().atMost(Cluster.LIMIT)
                .ignoreExceptions()
                .untilAsserted(() ->
                        assertThat(target.rows("SELECT n FROM t ORDER BY n")).isEqualTo(expected));
    }

    private static long retries() throws IOException {
        return Files.readAllLines(cluster.log()).stream()
                .filter(line -> line.contains("Trying again in"))
                .count();
    }

    private static void stream(Database source, Database target) throws Exception {
        source.execute("""
                CREATE TABLE orders (id int PRIMARY KEY, amount numeric(12,2), placed timestamptz, note text DEFAULT 'none');
                INSERT INTO orders SELECT g, g / 7.0, now(), NULL FROM generate_series(1, 200) g;
                CREATE TABLE clicks (n serial);
                ALTER TABLE clicks REPLICA IDENTITY FULL""");
        cluster.createTopics(PARTITIONS, "shop.public.orders", "shop.public.clicks");
        Map<String, String> sink = new HashMap<>(Map.of(
                "connector.class", "io.copysync.connect.CopySyncSinkConnector",
                "name", "shop-sink",
                "tasks.max", Integer.toString(TASKS),
                "topics", "shop.public.orders,shop.public.clicks",
                "value.converter.replace.null.with.default", "false",
                "target.url", target.url(),
                "batch.max-row", "100"));
        assertThat(cluster.call("PUT", "/connector-plugins/CopySyncSinkConnector/config/validate", sink)
                        .body())
                .contains("\"error_count\":1", "Did you mean 'batch.max-rows'", Keys.MAX_ROWS.help());
        sink.remove("batch.max-row");
        cluster.put("shop-sink", sink);
        cluster.putSource(source);
        // A source task that moves during its snapshot takes another, which the sink refuses once the keyless table has
        // rows.
        await().atMost(Cluster.LIMIT).ignoreExceptions().until(() -> {
            source.execute("""
                    UPDATE orders SET note = 'streamed' WHERE id = 1 AND EXISTS (SELECT 1 FROM pg_replication_slots
                      JOIN pg_stat_replication ON pid = active_pid WHERE database = current_database() AND state = 'streaming')""");
            return target.rows("SELECT note FROM orders WHERE id = 1").contains("streamed");
        });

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
