package io.copysync.source.changelog.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.copysync.config.ServerUrl;
import io.copysync.source.changelog.Replays;
import io.copysync.testing.Database;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replays what Debezium itself writes for a real PostgreSQL table, in each of its modes. */
class DebeziumModesIT extends Replays {
    private static final String TABLE = """
            CREATE TABLE kinds (
              id int PRIMARY KEY, exact numeric(30, 10), free numeric, approx float8, raw bytea, day date, clock time(3),
              at timestamp(3), zoned timestamptz, local_clock timetz, span interval, doc jsonb, token uuid, bits bit(10),
              numbers int[], days date[], words text[], body text, blob bytea)""";
    private static final String ROWS = """
            ALTER TABLE kinds ALTER body SET STORAGE EXTERNAL, ALTER blob SET STORAGE EXTERNAL;
            INSERT INTO kinds VALUES
              (1, -123456789.0123456789, 1.5, 1e-300, '\\xfbfffe00ff', '2024-02-01', '03:04:05.678', '1969-12-31 23:59:59.999',
               '2024-02-01 03:04:05.000006+02', '03:04:05+00', '01:02:03.5', '{"a": [1.10]}',
               'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '0000000101', '{1,NULL}', '{2024-02-01}', '{"a,b","",NULL}',
               repeat('x', 3000), repeat('y', 3000)::bytea);
            INSERT INTO kinds (id, day, at, zoned) VALUES (2, '0001-01-01', 'infinity', '-infinity'), (3, NULL, NULL, NULL)""";

    @ParameterizedTest
    @CsvSource({
        "precise, adaptive, bytes, true",
        "string, connect, base64, true",
        "double, isostring, base64-url-safe, true",
        "precise, nanoseconds, hex, true",
        "string, structured, bytes, true",
        "precise, microseconds, hex, false"
    })
    void theTargetEqualsTheSource(String decimals, String times, String bytes, boolean schemas) throws Exception {
        try (Database source = Database.source()) {
            source.execute(TABLE + "; " + ROWS + "; CREATE PUBLICATION logs FOR ALL TABLES");
            if (decimals.equals("double")) {
                source.execute("UPDATE kinds SET exact = 0.25 WHERE id = 1");
            }
            if (bytes.startsWith("base64")) {
                // In these modes Debezium logs null for large bytes that did not change.
                source.execute("UPDATE kinds SET blob = 'short' WHERE id = 1");
            }
            boolean typesTell = schemas && decimals.equals("precise") && bytes.equals("bytes");
            if (!typesTell) {
                target.execute(TABLE);
            }
            byte[] log = record(
                    source,
                    Map.of(
                            "decimal.handling.mode", decimals,
                            "time.precision.mode", times,
                            "binary.handling.mode", bytes,
                            "interval.handling.mode", typesTell ? "string" : "numeric",
                            "converter.schemas.enable", String.valueOf(schemas)));

            replay(
                            log,
                            "--set",
                            "replay.time-unit.*=microseconds",
                            "--set",
                            "replay.decimals.exact=" + (decimals.equals("precise") ? "10" : "string"))
                    .assertExit(0);

            target.assertEquals(source);
            assertThat(primaryKey("kinds")).containsExactly("PRIMARY KEY (id)");
        }
    }

    /** The snapshot, then an update, a change of key and a delete, as a key, a tab and a value per line. */
    private static byte[] record(Database source, Map<String, String> modes) throws Exception {
        ServerUrl url = ServerUrl.parse(source.url());
        Properties settings = new Properties();
        settings.putAll(modes);
        settings.putAll(Map.of(
                "name", "logs",
                "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                "offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
                "topic.prefix", "db",
                "plugin.name", "pgoutput",
                "publication.name", "logs",
                "slot.name", source.name(),
                "poll.interval.ms", "20",
                "record.processing.threads", "1"));
        settings.putAll(Map.of(
                "database.hostname", url.hosts().substring(0, url.hosts().lastIndexOf(':')),
                "database.port", url.hosts().substring(url.hosts().lastIndexOf(':') + 1),
                "database.user", url.user(),
                "database.password", Objects.toString(url.password(), ""),
                "database.dbname", url.database()));
        List<String> lines = new CopyOnWriteArrayList<>();
        DebeziumEngine<ChangeEvent<String, String>> engine = DebeziumEngine.create(Json.class)
                .using(settings)
                .notifying(event -> {
                    if (event.destination().equals("db.public.kinds")) {
                        lines.add(event.key() + "\t" + event.value());
                    }
                })
                .build();
        Thread thread = new Thread(engine);
        try (engine) {
            thread.start();
            await().atMost(Duration.ofMinutes(2)).until(() -> lines.size() == 3);
            source.execute(
                    "UPDATE kinds SET approx = 2.5 WHERE id = 1; UPDATE kinds SET id = 4 WHERE id = 1; DELETE FROM kinds WHERE id = 3");
            await().atMost(Duration.ofMinutes(2)).until(() -> lines.size() == 9);
        }
        thread.join();
        return String.join("\n", lines).getBytes(UTF_8);
    }
}
