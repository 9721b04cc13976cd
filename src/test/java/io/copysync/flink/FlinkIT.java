package io.copysync.flink;

import static io.copysync.flink.FlinkJobs.KEYS;
import static io.copysync.flink.FlinkJobs.ROUNDS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.admin.SyncRemoval;
import io.copysync.config.Settings;
import io.copysync.testing.Database;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the packaged jar on mini clusters of Flink 1.20 and 2.x. */
class FlinkIT {
    private static final String ALL_TABLES = "mirror,keyless,history";
    private static final String CHECKPOINTS = "execution.checkpointing.interval=100ms ";
    private static final String RESTARTS = "restart-strategy.type=fixed-delay restart-strategy.fixed-delay.attempts=12 "
            + "restart-strategy.fixed-delay.delay=10ms ";
    private static final String BATCH = CHECKPOINTS + "execution.runtime-mode=BATCH parallelism.default=2";
    private static final Map<Integer, FlinkProcess> PROCESSES = new HashMap<>();

    @TempDir
    static Path folder;

    private final Database target = Database.target();

    @AfterEach
    void dropTarget() {
        target.close();
    }

    @AfterAll
    static void stopFlink() {
        PROCESSES.values().forEach(FlinkProcess::close);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void failuresBeforeDuringAndAfterACommitLoseAndRepeatNothing(int major) throws IOException {
        target.execute("""
                CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  IF nextval(TG_ARGV[0]) = TG_ARGV[1]::int THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
                  RETURN NULL;
                END $$;
                CREATE SEQUENCE writing; CREATE SEQUENCE committing; CREATE SEQUENCE committed;
                CREATE TABLE keyless (id bigint, round bigint, note text);
                CREATE SCHEMA copysync;
                CREATE TABLE copysync."flink_public_keyless$spool" (writer text, number bigint, data bytea);
                CREATE TRIGGER writing AFTER INSERT ON keyless FOR EACH ROW EXECUTE FUNCTION cut('public.writing', 500);
                CREATE CONSTRAINT TRIGGER committing AFTER DELETE ON keyless INITIALLY DEFERRED
                  FOR EACH ROW EXECUTE FUNCTION cut('public.committing', 3500);
                CREATE TRIGGER committed AFTER DELETE ON copysync."flink_public_keyless$spool"
                  EXECUTE FUNCTION cut('public.committed', 2);
                ALTER TABLE keyless ENABLE ALWAYS TRIGGER writing, ENABLE ALWAYS TRIGGER committing;
                ALTER TABLE copysync."flink_public_keyless$spool" ENABLE ALWAYS TRIGGER committed""");
        String options = CHECKPOINTS + RESTARTS + "parallelism.default=2 execution.checkpointing.unaligned.enabled="
                + (major == 2);

        assertThat(flink(major)
                        .call("changelog", target.url(), ALL_TABLES, options, "record,barrier,completed,last-barrier"))
                .isEqualTo("[]");

        assertThat(
                        target.value(
                                "SELECT nextval('writing') > 500 AND nextval('committing') > 3500 AND nextval('committed') > 2"))
                .isEqualTo("t");
        assertWholeChangelog();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theLatestSavepointRestoresWithAnotherParallelismAndAnOlderOneIsRefused(int major) throws IOException {
        String url = target.ownerUrl();
        String[] savepoints = flink(major)
                .call("savepoints", url, ALL_TABLES, CHECKPOINTS + "parallelism.default=" + major)
                .split(" ", -1);
        List<String> before = target.rows("SELECT * FROM keyless ORDER BY 1");

        assertThat(flink(major).failure("changelog", url, ALL_TABLES, restoring(savepoints[0], 1), ""))
                .contains("restored from a checkpoint that does not match");
        assertThat(target.rows("SELECT * FROM keyless ORDER BY 1")).isEqualTo(before);

        // A savepoint of either release goes on under the newer one.
        flink(2).call("changelog", url, ALL_TABLES, restoring(savepoints[1], 3), "");
        assertWholeChangelog();
    }

    @Test
    void thePrintedStatementLetsAnOlderSavepointGoOn() throws IOException {
        String older = flink(1).call("savepoints", target.url(), "mirror", CHECKPOINTS + "parallelism.default=1")
                .split(" ", -1)[0];
        String refusal = flink(1).failure("changelog", target.url(), "mirror", restoring(older, 1), "");

        target.execute(matches("run on the target:  (.*)", refusal).get(0));
        flink(1).call("changelog", target.url(), "mirror", restoring(older, 1), "");

        assertLastRound("mirror");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aBatchJobThatFailsAfterItsCommitDoesNotCommitAgain(int major) throws IOException {
        target.execute("""
                CREATE SEQUENCE removals;
                CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  ASSERT nextval('public.removals') > 1; RETURN NULL;
                END $$;
                CREATE SCHEMA copysync;
                CREATE TABLE copysync."flink_public_keyless$spool" (writer text, number bigint, data bytea);
                CREATE TRIGGER fail AFTER DELETE ON copysync."flink_public_keyless$spool" EXECUTE FUNCTION fail();
                ALTER TABLE copysync."flink_public_keyless$spool" ENABLE ALWAYS TRIGGER fail""");

        flink(major).call("changelog", target.url(), ALL_TABLES, RESTARTS + BATCH, "record");

        assertThat(target.value("SELECT nextval('removals') > 2")).isEqualTo("t");
        assertWholeChangelog();
    }

    @Test
    void aTransactionMayBeLargerThanTheHeapAndTheSpoolShowsNoValue() throws IOException {
        target.execute("""
                CREATE SCHEMA copysync;
                CREATE TABLE copysync."flink_public_wide$spool" (
                  writer text, number bigint, data bytea CHECK (position('widewide' IN substr(data, 1, 9999)) = 0))""");

        flink(1).call("wide", target.url(), "70000");

        assertThat(target.rows("SELECT count(*), sum(octet_length(note)) FROM wide"))
                .containsExactly("70000|280000000");
        SyncRemoval.drop(Settings.of(Map.of("target.url", target.url(), "name", "flink_public_wide")));
        assertThat(target.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'copysync'"))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theExamplesDoWhatThePageSays(int major) throws IOException {
        String page = Files.readString(Path.of("docs/flink.md"));
        String script =
                String.join("", matches("(?s)```sql\n(.*?)```", page)).replaceAll("postgresql://[^']*", target.url());
        compileExample(matches("(?s)```java\n(.*?)```", page).get(0));

        flink(major).call("sql", "parallelism.default=2", script);
        flink(major).call("example", target.url());

        assertThat(target.rows("SELECT * FROM totals ORDER BY 1")).containsExactly("ada|12.50", "bob|3.00");
        assertThat(target.rows("SELECT customer, total FROM shop.totals_history ORDER BY 1, _valid_from"))
                .containsExactly("ada|10.00", "ada|12.50", "bob|3.00");
        assertThat(target.rows("SELECT * FROM stock")).containsExactly("apple|4");
        assertThat(flink(major).call("drivers"))
                .as("Other connectors must not get the sink's driver")
                .isEqualTo("[]");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void everyTypeArrivesWithItsValueAndAStringFitsTheTargetsOwnType(int major) throws IOException {
        target.execute("CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE typed (u uuid, e mood, j json)");

        flink(major).call("sql", "table.local-time-zone=GMT+02:00", """
                CREATE TABLE typed (
                  u STRING, e STRING, j STRING, b BOOLEAN, i1 TINYINT, i2 SMALLINT, i4 INT, i8 BIGINT, f FLOAT, d DOUBLE,
                  n DECIMAL(38, 2), c CHAR(2), v VARCHAR(9), y BYTES, dt DATE, t TIME(3), ts TIMESTAMP(6), tz TIMESTAMP_LTZ(3),
                  a ARRAY<STRING>, m MAP<STRING, ARRAY<INT>>, r ROW<x DECIMAL(3, 1), y DATE>, nothing INT
                ) WITH ('connector' = 'copysync', 'target.url' = '%s');
                INSERT INTO typed SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'ok', '{"a":1}', TRUE, CAST(-1 AS TINYINT),
                  CAST(2 AS SMALLINT), 3, 9223372036854775807, CAST(0.5 AS FLOAT), 1e300,
                  CAST('-123456789012345678901234567890123456.78' AS DECIMAL(38, 2)), 'ab', 'é\\', x'00ff', DATE '1969-12-31', TIME '01:02:03',
                  TIMESTAMP '1960-01-02 03:04:05.678901', CAST(TIMESTAMP '2024-01-01 02:00:00.5' AS TIMESTAMP_LTZ(3)),
                  ARRAY['a"\\', 'NULL', CAST(NULL AS STRING)], MAP['k', ARRAY[1, 2]], ROW(1.5, DATE '2024-02-29'), CAST(NULL AS INT);
                """.formatted(target.url()));

        assertThat(target.rows("""
                SELECT u, e, j, b, i1, i2, i4, i8, f, d, n, c, v, y, dt, t, ts, tz = '2024-01-01 00:00:00.5+00',
                  a[1], a[2] IS NULL, a[3] IS NULL, m, r, nothing FROM typed""")).containsExactly("""
                a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|ok|{"a":1}|t|-1|2|3|9223372036854775807|0.5|1e+300|\
                -123456789012345678901234567890123456.78|ab|é\\|\\x00ff|1969-12-31|01:02:03|1960-01-02 03:04:05.678901|t|\
                a"\\|f|t|{"k": [1, 2]}|{"x": 1.5, "y": "2024-02-29"}|null""");
        assertThat(target.rows(
                        "SELECT pg_typeof(u), pg_typeof(e), pg_typeof(j), pg_typeof(a), pg_typeof(m) FROM typed"))
                .containsExactly("uuid|mood|json|text[]|jsonb");
    }

    @Test
    void aWrongOptionIsRefusedByNameAndWithoutThePassword() throws IOException {
        assertThat(flink(1).failure("sql", "parallelism.default=1", """
                CREATE TABLE t (id INT) WITH ('connector' = 'copysync',
                  'target.url' = 'postgresql://app:hunter2@localhost/db', 'target.writemode' = 'bulk');
                INSERT INTO t VALUES (1);
                """))
                .contains("Did you mean 'target.write-mode'?")
                .doesNotContain("hunter2");
    }

    @Test
    void theJarHasNoClassThatCouldClashWithAnothers() throws IOException {
        try (JarFile jar = new JarFile(System.getProperty("artifact") + "-flink.jar")) {
            assertThat(jar.stream()
                            .map(JarEntry::getName)
                            .filter(name -> name.matches(".*[.]class|META-INF/services/.+")))
                    .allMatch(
                            name -> name.matches("(META-INF/services/)?io.copysync.*|.*flink.table.factories.Factory"));
        }
    }

    private void assertWholeChangelog() {
        assertLastRound("mirror");
        assertLastRound("keyless");
        assertThat(target.rows("""
                SELECT id % 3 = 0, rounds, open, note, count(*)
                FROM (SELECT id, string_agg(round::text, '' ORDER BY _valid_from) AS rounds,
                        count(*) - count(_valid_to) AS open, max(note) AS note FROM history GROUP BY id) AS keys
                GROUP BY 1, 2, 3, 4 ORDER BY 1""")).containsExactly("f|012345|1|***|666", "t|01234|0|***|334");
        for (String table : ALL_TABLES.split(",", -1)) {
            assertThat(target.rows("SELECT writer FROM copysync.\"flink_public_" + table + "$spool\""))
                    .isEmpty();
        }
    }

    private void assertLastRound(String table) {
        assertThat(target.rows("SELECT id, round FROM " + table + " ORDER BY 1"))
                .as(table)
                .isEqualTo(target.rows("SELECT id, %d FROM generate_series(1, %d) id WHERE id %% 3 > 0"
                        .formatted(ROUNDS - 1, KEYS - 1)));
    }

    private static String restoring(String savepoint, int parallelism) {
        return CHECKPOINTS + "execution.state-recovery.path=" + savepoint + " parallelism.default=" + parallelism;
    }

    private static void compileExample(String statements) throws IOException {
        String imports = List.of(
                        "java.util",
                        "io.copysync.event",
                        "io.copysync.flink",
                        "org.apache.flink.streaming.api.datastream",
                        "org.apache.flink.streaming.api.environment",
                        "org.apache.flink.table.runtime.typeutils",
                        "org.apache.flink.table.data",
                        "org.apache.flink.table.types.logical",
                        "org.apache.flink.types")
                .stream()
                .map(name -> "import " + name + ".*;")
                .collect(Collectors.joining());
        Path file = Files.writeString(
                folder.resolve("Example.java"),
                imports
                        + "public class Example { public static void run(StreamExecutionEnvironment env, String url) throws Exception {"
                        + statements + "}}");
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String classPath = System.getProperty("artifact") + "-flink.jar" + File.pathSeparator
                + Files.readString(Path.of("target/it/flink/target/classpath-1"))
                        .strip();
        int exit = ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, "-proc:none", "-cp", classPath, file.toString());
        assertThat(exit).as(errors.toString(UTF_8)).isZero();
    }

    private static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    private static FlinkProcess flink(int major) {
        return PROCESSES.computeIfAbsent(major, same -> {
            try {
                return new FlinkProcess(major, folder);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
