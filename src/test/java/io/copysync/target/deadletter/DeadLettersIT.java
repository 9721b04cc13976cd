package io.copysync.target.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeadLettersIT {
    /** Stored out of line, so that the log omits it from an update that leaves it alone. */
    private static final String LARGE = "(SELECT string_agg(md5(%s || '/' || g), '') FROM generate_series(1, 100) g)";

    @RegisterExtension
    final SyncPair sync = new SyncPair().set("errors.policy", "dead-letter");

    /** The target refuses a negative v. */
    private void start(String more) {
        sync.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int, large text);
                ALTER TABLE t ALTER large SET STORAGE EXTERNAL;
                INSERT INTO t SELECT i, i, %s FROM generate_series(1, 3) i;""".formatted(LARGE.formatted("i")) + more);
        sync.settle();
        sync.target.execute("ALTER TABLE t ADD CONSTRAINT positive CHECK (v >= 0)");
    }

    private JsonNode letters() {
        return sync.json(0, "dead-letters", "list").get("letters");
    }

    private void acceptAndRetry() {
        sync.target.execute("ALTER TABLE t DROP CONSTRAINT positive");
        sync.command("dead-letters", "retry").assertExit(0);
        assertThat(letters()).isEmpty();
        sync.target.assertEquals(sync.source);
    }

    @Test
    void oneBadRowOfAFullBatchIsSetAsideWholeAndTheRestFlowsOn() {
        start("");
        sync.source.execute("""
                INSERT INTO t SELECT i, CASE i WHEN 12345 THEN -1 ELSE i END, CASE i WHEN 12345 THEN E'it''s\\t"é😀\\\\' END
                FROM generate_series(4, 30000) i""");
        sync.settle();

        assertThat(sync.target.value("SELECT count(*) FROM t")).isEqualTo("29999");
        assertThat(letters()).singleElement().satisfies(letter -> {
            assertThat(letter.get("table").asText()).isEqualTo("public.t");
            assertThat(letter.get("operation").asText()).isEqualTo("insert");
            assertThat(letter.at("/after/large").asText()).isEqualTo("it's\t\"é😀\\");
            assertThat(letter.get("error").asText()).contains("positive");
        });
        assertThat(sync.command("dead-letters", "retry").assertExit(3).out()).contains("id=12345", "still rejects 1");
        acceptAndRetry();
    }

    @Test
    void laterChangesFoldIntoALetterUntilOneSupersedesIt() {
        start("");
        sync.source.execute("UPDATE t SET v = -1");
        sync.settle();
        assertThat(letters()).hasSize(3);

        // The policy no longer matters to rows that have a letter.
        sync.set("errors.policy", "stop");
        sync.source.execute(
                "UPDATE t SET v = -2 WHERE id = 1; UPDATE t SET v = 7 WHERE id = 2; DELETE FROM t WHERE id = 3");
        sync.settle();

        assertThat(sync.target.rows("SELECT id, v FROM t ORDER BY id")).containsExactly("1|1", "2|7");
        assertThat(letters()).singleElement().satisfies(letter -> {
            assertThat(letter.at("/after/v").asText()).isEqualTo("-2");
            assertThat(letter.at("/after/large").asText()).hasSize(3200);
        });
        acceptAndRetry();
    }

    @Test
    void aRejectedKeyChangeKeepsItsValuesWhenAnotherRowTakesTheOldKey() {
        start("");
        sync.source.execute("UPDATE t SET id = 10, v = -1 WHERE id = 1");
        sync.settle();
        sync.source.execute("INSERT INTO t VALUES (1, 100, 'new')");
        sync.settle();

        assertThat(sync.target.value("SELECT large FROM t WHERE id = 1")).isEqualTo("new");
        acceptAndRetry();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void afterRandomChangesBesideRetriesALastRetryMakesTheTargetEqual(long seed) {
        start("CREATE TABLE bag (v int, w int); ALTER TABLE bag REPLICA IDENTITY FULL");
        sync.target.execute("ALTER TABLE bag ADD CONSTRAINT positive CHECK (v >= 0)"
                + (seed == 2 ? "; ALTER TABLE t ADD own int" : ""));
        sync.set("batch.max-rows", seed == 3 ? "3" : "1000").start();
        sync.settle();
        Random random = new Random(seed);
        int seen = 0;
        for (int round = 0; round < 6; round++) {
            StringBuilder script = new StringBuilder();
            for (int i = 0; i < 40; i++) {
                script.append("BEGIN; ").append(randomChange(random)).append("; COMMIT;");
            }
            sync.source.execute(script.toString());
            assertThat(sync.command("dead-letters", "retry").exit()).isIn(0, 3);
            sync.settle();
            seen += letters().size();
            String good = "SELECT id, v, md5(large) FROM t WHERE v >= 0 ORDER BY id";
            assertThat(sync.target.rows(good)).containsAll(sync.source.rows(good));
        }
        assertThat(seen).isGreaterThan(6);
        sync.target.execute("ALTER TABLE bag DROP CONSTRAINT positive");
        acceptAndRetry();
    }

    private static String randomChange(Random random) {
        int id = random.nextInt(8);
        int other = random.nextInt(8);
        int v = random.nextInt(6) - 3;
        String free = " AND NOT EXISTS (SELECT FROM t WHERE id = " + other + ")";
        String one = " WHERE ctid = (SELECT min(ctid) FROM bag WHERE w = " + id % 2 + ")";
        return switch (random.nextInt(11)) {
            case 0, 1 ->
                "INSERT INTO t VALUES (%d, %d, %s) ON CONFLICT DO NOTHING"
                        .formatted(id, v, LARGE.formatted(random.nextInt(1000)));
            case 2, 3 -> "UPDATE t SET v = " + v + " WHERE id = " + id;
            case 4 -> "UPDATE t SET id = " + other + " WHERE id = " + id + free;
            case 5, 6 -> "UPDATE t SET id = " + other + ", v = " + v + " WHERE id = " + id + free;
            case 7 -> "DELETE FROM t WHERE id = " + id;
            case 8 -> "INSERT INTO bag VALUES (" + v + ", " + id % 2 + ")";
            case 9 -> "UPDATE bag SET v = " + v + one;
            default -> random.nextBoolean() ? "DELETE FROM bag" + one : "INSERT INTO bag VALUES (-1, 0)";
        };
    }

    @Test
    void aRunningSyncForgetsALetterThatIsDiscarded() {
        start("");
        sync.start();
        sync.settle();
        sync.source.execute("INSERT INTO t VALUES (4, -1), (5, -1)");
        sync.settle();

        assertThat(sync.command("dead-letters", "discard", "999").assertExit(2).err())
                .contains("no dead letter 999");
        sync.command("dead-letters", "discard", letters().get(0).get("id").asText())
                .assertExit(0);
        sync.source.execute("UPDATE t SET v = -2 WHERE id = 5");
        sync.settle();

        assertThat(letters())
                .singleElement()
                .satisfies(letter -> assertThat(letter.get("after").toString())
                        .isEqualTo("{\"id\":\"5\",\"v\":\"-2\",\"large\":null}"));
    }

    @Test
    void theLimitStopsASyncThatRejectsEverythingAndLosesNothing() {
        start("");
        sync.source.execute("INSERT INTO t SELECT i, -1 FROM generate_series(4, 23) i");

        Cli.Result stopped = sync.set("errors.max-dead-letters", "10").command("run", "--until-caught-up");

        assertThat(stopped.assertExit(3).err()).contains("errors.max-dead-letters", "id=14");
        assertThat(letters()).isEmpty();
        sync.set("errors.max-dead-letters", "20").settle();
        assertThat(letters()).hasSize(20);
        acceptAndRetry();
    }

    @Test
    void aTruncateSupersedesTheLettersOfItsTable() {
        start("");
        sync.source.execute("INSERT INTO t VALUES (4, -1)");
        sync.settle();
        sync.source.execute("UPDATE t SET v = -2 WHERE id = 4; TRUNCATE t; INSERT INTO t VALUES (5, -5), (6, 6)");
        sync.settle();

        assertThat(letters())
                .singleElement()
                .satisfies(letter -> assertThat(letter.at("/after/id").asInt()).isEqualTo(5));
        acceptAndRetry();
    }

    @Test
    void aNewCopySupersedesLettersAndSetsItsOwnBadRowsAside() {
        start("");
        sync.source.execute("INSERT INTO t VALUES (4, -1), (5, -1)");
        sync.settle();
        sync.source.execute("UPDATE t SET v = 4 WHERE id = 4; UPDATE t SET v = -5 WHERE id = 5");
        sync.target.execute("ALTER TABLE t ADD own int; UPDATE t SET own = 9; INSERT INTO t VALUES (99, 99)");

        sync.command("resync").assertExit(0);

        assertThat(sync.target.rows("SELECT id, own FROM t ORDER BY id"))
                .containsExactly("1|9", "2|9", "3|9", "4|null");
        assertThat(letters())
                .singleElement()
                .satisfies(letter -> assertThat(letter.at("/after/v").asInt()).isEqualTo(-5));
        acceptAndRetry();
    }

    @Test
    void theFirstCopySetsBadRowsAside() {
        sync.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT i, i - 3 FROM generate_series(1, 100) i");
        sync.target.execute("CREATE TABLE t (id int PRIMARY KEY, v int CONSTRAINT positive CHECK (v >= 0))");
        sync.settle();

        assertThat(sync.target.value("SELECT count(*) FROM t")).isEqualTo("98");
        assertThat(letters()).hasSize(2);
        acceptAndRetry();
    }

    @Test
    void lettersFollowRenamesAndNewColumns() {
        start("");
        sync.source.execute("INSERT INTO t VALUES (4, -1, 'x')");
        sync.settle();
        sync.source.execute(
                "ALTER TABLE t RENAME large TO small; ALTER TABLE t ADD later int DEFAULT 42; ALTER TABLE t RENAME TO u");
        sync.settle();
        sync.target.execute("ALTER TABLE u DROP CONSTRAINT positive");

        assertThat(sync.json(0, "dead-letters", "retry").get("written")).hasSize(1);
        assertThat(sync.target.value("SELECT small, later FROM u WHERE id = 4")).isEqualTo("x|42");
    }

    @Test
    void aRowWithAnEnumLabelThatIsAMomentOldIsNoDeadLetter() {
        start("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE m (id int PRIMARY KEY, mood mood)");
        sync.set("source.schema-interval", "1h").start();
        sync.settle();
        sync.source.execute("INSERT INTO m VALUES (1, 'calm')");
        sync.awaitInTarget("SELECT count(*) FROM m", "1");
        sync.source.execute("ALTER TYPE mood ADD VALUE 'glad'");
        sync.source.execute("INSERT INTO m VALUES (2, 'glad')");

        sync.awaitInTarget("SELECT count(*) FROM m", "2");
        assertThat(letters()).isEmpty();
    }

    @Test
    void aChildThatWaitsForItsRejectedParentFollowsIt() {
        start("CREATE TABLE child (id int PRIMARY KEY, parent int)");
        sync.target.execute("ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES t");
        sync.set("target.fire-triggers", "true");
        sync.source.execute("INSERT INTO t VALUES (4, -1); INSERT INTO child VALUES (1, 4), (2, 1)");
        sync.settle();

        assertThat(letters()).hasSize(2);
        acceptAndRetry();
    }

    @Test
    void aReplayedLogSetsAsideEvenACharacterThatNoColumnHolds(@TempDir Path folder) throws IOException {
        sync.target.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
        String record = """
                {"action":"I","schema":"public","table":"t","columns":[{"name":"id","type":"integer","value":%d},{"name":"v","type":"text","value":"%s"}]}
                """;
        Path log = Files.writeString(
                folder.resolve("log.jsonl"), record.formatted(1, "a\\u0000b") + record.formatted(2, "good"));

        sync.command("replay", log.toString()).assertExit(0);

        assertThat(sync.target.rows("SELECT v FROM t")).containsExactly("good");
        assertThat(letters().at("/0/after/v").asText()).isEqualTo("a\0b");
    }

    @Test
    void dropRemovesTheLetters() {
        start("");
        sync.source.execute("INSERT INTO t VALUES (4, -1)");
        sync.settle();

        assertThat(sync.command("drop").assertExit(0).out()).contains("dead letters");
        assertThat(sync.target.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'copysync'"))
                .isEmpty();
        assertThat(sync.command("dead-letters", "list").assertExit(2).err()).contains("no sync named");
    }

    @Test
    void lettersMayBeLargerThanTheHeapTogether(@TempDir Path folder) throws IOException, InterruptedException {
        start("");
        sync.set("target.writers", "1").set("batch.max-bytes", "1MB");
        for (int id = 10; id < 110; id++) {
            sync.source.execute("INSERT INTO t VALUES (%d, -1, repeat(md5('%1$d'), 16000))".formatted(id));
        }
        sync.source.execute("UPDATE t SET v = -2 WHERE id = 10");
        runWithSmallHeap(folder, "run", "--until-caught-up");
        runWithSmallHeap(folder, "dead-letters", "list", "--json");
        sync.target.execute("ALTER TABLE t DROP CONSTRAINT positive");
        runWithSmallHeap(folder, "dead-letters", "retry");
        sync.target.assertEquals(sync.source);
    }

    private void runWithSmallHeap(Path folder, String... command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(folder, "log", "");
        Process process = Cli.start(log, List.of("-Xmx48m"), sync.arguments(command));
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
            assertThat(process.exitValue()).as(Files.readString(log)).isZero();
        } finally {
            process.destroyForcibly();
        }
    }
}
