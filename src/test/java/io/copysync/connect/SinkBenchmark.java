package io.copysync.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * Times this sink and Debezium's JDBC sink on the same topics, on one worker. Arguments: the plugin archive, a folder
 * with the JDBC sink's jars, an empty folder to work in, and the number of changes.
 */
final class SinkBenchmark {
    private static final String TABLE = """
            CREATE TABLE %1$s (id bigint PRIMARY KEY, customer int NOT NULL, status text NOT NULL, amount numeric(12,2),
              qty int, placed timestamptz, paid bool, note text);
            CREATE INDEX ON %1$s (placed)""";
    private static final String INSERT = """
            INSERT INTO %s SELECT g, hashint8(g) & 65535, 'new', g %% 100000 / 100.0, g %% 7,
              timestamptz '2026-01-01' + g * interval '1 s', g %% 2 = 0, md5(g::text) FROM generate_series((%s)::bigint, %s) g""";
    private static final String BYTES = "org.apache.kafka.connect.converters.ByteArrayConverter";

    private SinkBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        int changes = Integer.parseInt(arguments[3]);
        try (Database source = Database.source();
                Cluster cluster = new Cluster(Path.of(arguments[2]), Path.of(arguments[0]))) {
            Files.createSymbolicLink(
                    cluster.plugins().resolve("jdbc"), Path.of(arguments[1]).toAbsolutePath());
            cluster.startWorkers(1, "-Xmx2g", "-XX:+UseParallelGC");
            fill(source, cluster, changes);
            for (String table : List.of("warmup", "inserts", "mix")) {
                double peer = seconds(source, cluster, table, SinkBenchmark::jdbcSink);
                double same = seconds(source, cluster, table, target -> copysync(target, Map.of()));
                double raw = seconds(
                        source,
                        cluster,
                        table,
                        target -> copysync(target, Map.of("key.converter", BYTES, "value.converter", BYTES)));
                System.out.printf(
                        "%-8s JDBC sink %.1f s; copysync %.1f s (%.1fx); with ByteArrayConverter %.1f s (%.1fx)%n",
                        table, peer, same, peer / same, raw, peer / raw);
            }
        }
    }

    /** Each table ends with the row 0. The mix has four inserts, five updates and one delete per transaction. */
    private static void fill(Database source, Cluster cluster, int changes) throws Exception {
        List<String> tables = List.of("warmup", "inserts", "mix");
        for (String table : tables) {
            source.execute(TABLE.formatted(table));
            cluster.createTopics(1, "shop.public." + table);
        }
        source.execute(INSERT.formatted("warmup", -1, -1));
        cluster.putSource(source);
        await().atMost(Cluster.LIMIT).until(() -> cluster.recordsIn("shop.public.warmup", 1) > 0);
        source.execute(INSERT.formatted("inserts", 1, changes));
        for (String table : List.of("warmup", "mix")) {
            source.execute("""
                    DO $$ BEGIN FOR i IN 0..%d LOOP %s;
                      UPDATE %3$s SET qty = qty + 1, status = 'paid'
                      WHERE id = ANY (ARRAY(SELECT 1 + (random() * i * 4)::bigint FROM generate_series(1, 5)));
                      DELETE FROM %3$s WHERE id = (SELECT 1 + (random() * i * 4)::bigint); COMMIT;
                    END LOOP; END $$""".formatted(
                            changes / (table.equals("mix") ? 10 : 100),
                            INSERT.formatted(table, "i * 4 + 1", "i * 4 + 4"),
                            table));
        }
        tables.forEach(table -> source.execute(INSERT.formatted(table, 0, 0)));
        cluster.createTopics(1, "shop.public.done");
        source.execute("CREATE TABLE done (id int PRIMARY KEY); INSERT INTO done VALUES (1)");
        await().atMost(Duration.ofMinutes(30))
                .ignoreExceptions()
                .until(() -> cluster.recordsIn("shop.public.done", 1) > 0);
        cluster.call("DELETE", "/connectors/source", null);
    }

    /** From the task's start until the topic's last row is in the target, which must then equal the source. */
    private static double seconds(
            Database source, Cluster cluster, String table, Function<Database, Map<String, String>> sink)
            throws Exception {
        try (Database target = Database.target();
                Connection watch = target.connect()) {
            target.execute(TABLE.formatted(table));
            Map<String, String> config = new HashMap<>(sink.apply(target));
            config.put("topics", "shop.public." + table);
            config.put("consumer.override.max.poll.records", "16384");
            config.put("consumer.override.max.partition.fetch.bytes", "4194304");
            cluster.put(target.name(), config);
            await().atMost(Cluster.LIMIT)
                    .until(() -> !cluster.tasks(target.name()).isEmpty());
            long start = System.nanoTime();
            await().atMost(Duration.ofMinutes(30))
                    .until(() -> Sql.exists(watch, "SELECT FROM " + table + " WHERE id = 0"));
            double seconds = (System.nanoTime() - start) / 1e9;
            String digest = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM " + table + " t";
            await().atMost(Duration.ofSeconds(5))
                    .untilAsserted(() -> assertThat(target.rows(digest)).isEqualTo(source.rows(digest)));
            cluster.call("DELETE", "/connectors/" + target.name(), null);
            return seconds;
        }
    }

    private static Map<String, String> copysync(Database target, Map<String, String> converters) {
        Map<String, String> config = new HashMap<>(converters);
        config.put("connector.class", CopySyncSinkConnector.class.getName());
        config.put("target.url", target.url());
        return config;
    }

    private static Map<String, String> jdbcSink(Database target) {
        ServerUrl url = ServerUrl.parse(target.url());
        return Map.ofEntries(
                Map.entry("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector"),
                Map.entry("connection.url", Connections.jdbcUrl(url)),
                Map.entry("connection.username", url.user()),
                Map.entry("connection.password", Objects.toString(url.password(), "unused")),
                Map.entry("insert.mode", "upsert"),
                Map.entry("primary.key.mode", "record_key"),
                Map.entry("delete.enabled", "true"),
                Map.entry("collection.name.format", "${source.schema}.${source.table}"),
                Map.entry("batch.size", "16384"),
                Map.entry("use.reduction.buffer", "true"),
                Map.entry("dialect.postgres.unnest.insert.enabled", "true"));
    }
}
