package io.copysync.source.debezium.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DebeziumReaderIT {
    private static final Duration LIMIT = Duration.ofMinutes(2);

    /** Per type, values that Debezium's own conversions round, reject or cannot tell apart. */
    private static final String EXTREMES = """
            smallint | -32768 | 32767
            bigint | -9223372036854775808 | 9223372036854775807
            numeric | NaN | 1.500 | -1e-300 | 1e400
            numeric(65,30) | 99999999999999999999999999999999999.999999999999999999999999999999 | NaN
            real | -0 | 1.4e-45 | -Infinity
            float8 | NaN | 4.9e-324 | 1.7976931348623157e308
            money | -92233720368547758.08 | 92233720368547758.07
            date | 4713-01-01 BC | 5874897-12-31 | infinity | 1582-10-10
            time | 24:00:00 | 00:00:00.000001
            timetz | 24:00:00-15:59 | 01:02:03.456789+05:45:30
            timestamp | 4713-01-01 00:00:00 BC | 294276-12-31 23:59:59.999999 | -infinity | 2024-03-10 02:30:00
            timestamptz | 0001-01-01 00:00:00+00 BC | 294276-12-31 23:59:59.999999+00 | 2024-11-03 01:30:00-05
            interval | -178000000 years | 1 mon -1 day 00:00:00.000001 | 2562047788:00:54.775807
            text |  | __debezium_unavailable_value | 𝄞 é \\N
            char(4) | a | 𝄞𝄞𝄞𝄞
            bytea | \\x | \\x00ff
            varbit |  | 0001 | 000000000
            json | {"a": 1,  "a": 1e400} | null
            jsonb | 1.10 | "\\u00e9"
            xml | text <b/> | <a>&amp;</a>
            int[] | {} | [0:1][5:5]={{1},{NULL}}
            float8[] | {NaN,-0} | {{1},{2}}
            inet | ::ffff:1.2.3.4/127 | 10.0.0.1/8
            tstzrange | empty | [2024-01-01 00:00:00+09,infinity)
            polygon | ((0,0),(1e-300,1),(1,0))
            tsvector | a:1A b
            mood | so, so
            pair | (1,"x""y") | (,)
            """;

    private final Database source = Database.source();
    private final Database target = Database.target();

    @AfterEach
    void dropDatabases() {
        source.close();
        target.close();
    }

    @Test
    void extremeValuesArriveExactlyInTheCopyAndInTheStreamAcrossThreeTimeZones(@TempDir Path folder)
            throws IOException, InterruptedException {
        source.execute(
                "ALTER DATABASE %1$s SET timezone = 'Asia/Kathmandu'; ALTER DATABASE %1$s SET extra_float_digits = -5;"
                        .formatted(source.name()));
        source.execute("ALTER DATABASE %s SET intervalstyle = 'sql_standard'".formatted(source.name()));
        target.execute("ALTER DATABASE " + target.name() + " SET timezone = 'Pacific/Chatham'");
        StringJoiner columns = new StringJoiner(", ");
        StringBuilder inserts = new StringBuilder();
        List<String> lines = EXTREMES.lines().toList();
        for (int column = 0; column < lines.size(); column++) {
            String[] parts = lines.get(column).split(" \\| ", -1);
            columns.add("c" + column + " " + parts[0]);
            for (int i = 1; i < parts.length; i++) {
                inserts.append("INSERT INTO extremes (c%d) VALUES (%s);".formatted(column, Sql.literal(parts[i])));
            }
        }
        source.execute("""
                CREATE TYPE mood AS ENUM ('so, so'); CREATE TYPE pair AS (n int, t text);
                CREATE TABLE extremes (id serial PRIMARY KEY, "ID" int DEFAULT 7, %s);""".formatted(columns) + inserts);

        Path log = folder.resolve("log");
        Process sync = Cli.start(log, List.of("-Duser.timezone=America/New_York"), arguments());
        try {
            awaitEqual();
            source.execute(inserts + "UPDATE extremes SET \"ID\" = NULL WHERE id % 2 = 0");
            awaitEqual();
            assertThat(Files.readString(log)).containsOnlyOnce("Copying");
        } finally {
            sync.destroyForcibly().waitFor();
        }
    }

    @Test
    void largeValuesOfAnyTypeSurviveUpdatesAndKeyChangesThatOmitThem() {
        source.execute("""
                CREATE TABLE docs (id int PRIMARY KEY, n int, body text, weights float8[]);
                ALTER TABLE docs ALTER body SET STORAGE EXTERNAL, ALTER weights SET STORAGE EXTERNAL;
                INSERT INTO docs SELECT g, 0, repeat(g::text, 9000), array_fill(g / 3.0, '{2000}') FROM generate_series(1, 3) g;
                CREATE TABLE events (what text); ALTER TABLE events REPLICA IDENTITY FULL;
                CREATE TABLE scratch (id int PRIMARY KEY); INSERT INTO scratch VALUES (1)""");
        catchUp().assertExit(0);
        source.execute("""
                UPDATE docs SET n = 1 WHERE id = 1; UPDATE docs SET id = 20 WHERE id = 2; DELETE FROM docs WHERE id = 3;
                INSERT INTO events VALUES ('a'), ('a'), (NULL), (NULL);
                DELETE FROM events WHERE ctid IN (SELECT min(ctid) FROM events GROUP BY what);
                TRUNCATE scratch""");
        catchUp().assertExit(0);
        target.assertEquals(source);
    }

    @Test
    void changesFollowTheirTableWhenItsNameGoesToAnother() {
        source.execute("CREATE TABLE a (id int PRIMARY KEY, v text); CREATE TABLE b (id int PRIMARY KEY, v text)");
        catchUp().assertExit(0);
        source.execute("INSERT INTO a VALUES (1, 'first a'); INSERT INTO b VALUES (2, 'first b')");
        source.execute("ALTER TABLE a RENAME TO c; ALTER TABLE b RENAME TO a; ALTER TABLE c ADD n int DEFAULT 5");
        source.execute("INSERT INTO a VALUES (3, 'second a'); INSERT INTO c VALUES (4, 'c', NULL)");
        catchUp().assertExit(0);
        target.assertEquals(source);
    }

    @Test
    void aKilledSyncAppliesEachChangeOnceAndMovesTheSlotWhileIdle(@TempDir Path folder)
            throws IOException, InterruptedException {
        source.execute("CREATE TABLE events (n int); ALTER TABLE events REPLICA IDENTITY FULL");
        Process sync = Cli.start(folder.resolve("log"), List.of(), arguments("--set", "batch.max-rows=10"));
        try {
            awaitEqual();
            source.execute("CREATE VIEW unlogged_in_the_stream AS SELECT 1");
            String head = source.value("SELECT pg_current_wal_lsn()");
            await().atMost(LIMIT)
                    .until(() -> source.value(
                                    "SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = '%s'"
                                            .formatted(head, source.name()))
                            .equals("t"));
            source.execute(
                    "DO $$ BEGIN FOR i IN 1..2000 LOOP INSERT INTO events SELECT generate_series(1, 7); COMMIT; END LOOP; END $$");
            await().atMost(LIMIT)
                    .until(() -> !target.value("SELECT count(*) FROM events").equals("0"));
        } finally {
            sync.destroyForcibly().waitFor();
        }
        assertThat(target.value("SELECT count(*) % 7 FROM events")).isEqualTo("0");
        catchUp().assertExit(0);
        target.assertEquals(source);
    }

    @Test
    void settingsReachDebezium() {
        source.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE beats (id serial PRIMARY KEY)");
        SyncSupervisor sync = new SyncSupervisor(
                Settings.of(Map.of(
                        "source.url", source.url(),
                        "target.url", target.url(),
                        "name", source.name(),
                        "source.engine", "debezium",
                        "source.debezium.provide.transaction.metadata", "true",
                        "source.debezium.heartbeat.interval.ms", "100",
                        "source.debezium.heartbeat.action.query", "INSERT INTO public.beats DEFAULT VALUES")),
                Engines.newResources());
        CompletableFuture<Void> running = CompletableFuture.runAsync(sync::run, work -> new Thread(work).start());
        try {
            await().atMost(LIMIT)
                    .ignoreExceptions()
                    .until(() -> target.rows("TABLE beats").size() > 2);
        } finally {
            sync.stop();
            running.join();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "column.exclude.list=public.t.secret, table.*",
        "skipped.operations=d, at none",
        "database.sslmode=require, source.url",
        "max.batch.size=many, max.batch.size"
    })
    void aSettingThatCannotHaveItsEffectIsRefused(String setting, String advice) {
        assertThat(catchUp("--set", "source.debezium." + setting).assertExit(2).err())
                .contains(advice);
    }

    private void awaitEqual() {
        await().atMost(LIMIT).ignoreExceptions().untilAsserted(() -> target.assertEquals(source));
    }

    private Cli.Result catchUp(String... more) {
        return Cli.run(Stream.concat(Stream.of(arguments(more)), Stream.of("--until-caught-up"))
                .toArray(String[]::new));
    }

    private String[] arguments(String... more) {
        List<String> all = new ArrayList<>(List.of("run", "--source", source.url(), "--target", target.url()));
        all.addAll(List.of("--set", "name=" + source.name(), "--set", "source.engine=debezium"));
        all.addAll(List.of(more));
        return all.toArray(String[]::new);
    }
}
