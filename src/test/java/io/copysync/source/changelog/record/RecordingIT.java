package io.copysync.source.changelog.record;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.copysync.source.changelog.Replays;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordingIT extends Replays {
    private Database source;
    private Path file;

    @BeforeEach
    void createSource() {
        source = Database.source();
        file = folder.resolve("recorded.jsonl");
    }

    @AfterEach
    void dropSource() {
        source.close();
    }

    private Cli.Result record(String... arguments) {
        return Cli.run(
                Stream.concat(Stream.of("record", "--source", source.url(), file.toString()), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    private void recordAndReplay() {
        record("--until-caught-up").assertExit(0);
        Cli.run("replay", file.toString(), "--target", target.url()).assertExit(0);
        target.assertEquals(source);
    }

    private String slots() {
        return source.value("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()");
    }

    @Test
    void aRecordingReplaysToTheSameTablesTypesAndKeys() {
        source.execute(resource("/logs/wal2json/changes.sql")
                + "CREATE TABLE empty (a int, b int, c int NOT NULL, PRIMARY KEY (b, a))");
        record("--until-caught-up").assertExit(0);
        source.execute(
                "UPDATE large SET id = id + 10, n = 2; DELETE FROM tally WHERE a = 2; UPDATE kinds SET approx = 'NaN'");
        recordAndReplay();
        assertThat(columns("kinds")).contains("exact numeric(30,10)", "name character varying(20)", "state mood");
        assertThat(primaryKey("empty")).containsExactly("PRIMARY KEY (b, a)");

        assertThat(slots()).isEqualTo("1");
        record("--drop").assertExit(0);
        assertThat(slots()).isEqualTo("0");
        assertThat(record("--until-caught-up").assertExit(3).err()).contains("record to a new file");
    }

    @Test
    void schemaChangesBetweenRunsAreFollowed() {
        source.execute("CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b text); INSERT INTO t VALUES (1, 1, 'x')");
        recordAndReplay();
        for (String change : List.of(
                "ALTER TABLE t ADD c int DEFAULT 7, ALTER a DROP NOT NULL; INSERT INTO t VALUES (2, NULL, 'y', NULL)",
                "ALTER TABLE t RENAME b TO d; ALTER TABLE t RENAME TO u; UPDATE u SET a = 5 WHERE id = 1",
                "ALTER TABLE u ALTER a TYPE bigint USING a * 2; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (9)",
                "ALTER TABLE u DROP c; TRUNCATE t",
                "ALTER TABLE u ADD c int")) {
            source.execute(change);
            recordAndReplay();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE OR REPLACE FUNCTION taxed(int) RETURNS int IMMUTABLE RETURN $1 * 3; UPDATE t SET id = 2",
                "ALTER TABLE t DROP gross; ALTER TABLE t ADD gross int GENERATED ALWAYS AS (id * 5) STORED"
            })
    void aColumnThatIsGeneratedOtherwiseStopsAReplayUntilTheSqlIsRun(String change) {
        source.execute("""
                CREATE FUNCTION taxed(int) RETURNS int IMMUTABLE RETURN $1 * 2;
                CREATE TABLE t (id int PRIMARY KEY, gross int GENERATED ALWAYS AS (taxed(id)) STORED); INSERT INTO t VALUES (1)""");
        recordAndReplay();
        source.execute("INSERT INTO t VALUES (3); DELETE FROM t WHERE id = 3");
        record("--until-caught-up").assertExit(0);
        source.execute(change);
        record("--until-caught-up").assertExit(0);

        String stop = Cli.run("replay", file.toString(), "--target", target.url())
                .assertExit(3)
                .err();
        target.execute(stop.split("Run on the target[^:]*:", -1)[1]);

        recordAndReplay();
        source.execute("INSERT INTO t VALUES (7)");
        recordAndReplay();
    }

    @Test
    void aGeneratedColumnMayBeLeftOutOnceAReplayHasStoppedForIt() {
        source.execute(
                "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b int NOT NULL, gross int GENERATED ALWAYS AS (id * 2) STORED); INSERT INTO t VALUES (1, 1, 1)");
        recordAndReplay();
        source.execute(
                "ALTER TABLE t DROP a, ALTER b DROP NOT NULL, DROP gross, ADD gross int GENERATED ALWAYS AS (id * 5) STORED; INSERT INTO t VALUES (2)");
        record("--until-caught-up").assertExit(0);
        Cli.run("replay", file.toString(), "--target", target.url()).assertExit(3);

        Cli.run("replay", file.toString(), "--target", target.url(), "--set", "table.t.exclude-columns=gross")
                .assertExit(0);

        assertThat(target.rows("SELECT id FROM t ORDER BY 1")).containsExactly("1", "2");
    }

    @Test
    void theBodyOfAFunctionThatIsLeftToTheUserIsNotRecorded() throws Exception {
        String function =
                "CREATE FUNCTION signed(int) RETURNS text LANGUAGE sql IMMUTABLE SECURITY DEFINER AS $$SELECT md5($1 || 'pepper')$$;";
        target.execute(function);
        source.execute(
                function
                        + "CREATE TABLE t (id int PRIMARY KEY, mark text GENERATED ALWAYS AS (signed(id)) STORED); INSERT INTO t VALUES (1)");

        recordAndReplay();

        assertThat(Files.readString(file)).contains("signed").doesNotContain("pepper");
    }

    @Test
    void aKilledRecordingCutsItsTornEndAndLosesNothing() throws Exception {
        source.execute("CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1)");
        Process recorder =
                Cli.start(folder.resolve("output"), List.of(), "record", "--source", source.url(), file.toString());
        try {
            await().atMost(Duration.ofMinutes(2))
                    .ignoreExceptions()
                    .until(() -> Files.readString(file).contains("[\"1\"]"));
            source.execute("INSERT INTO t VALUES (2)");
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> Files.readString(file).contains("[\"2\"]"));
            assertThat(record("--until-caught-up").assertExit(4).err()).contains("Another copysync");
            source.execute("INSERT INTO t VALUES (3)");
        } finally {
            recorder.destroyForcibly().waitFor();
        }
        Files.writeString(file, json("{'copysync':'insert','table':1,'row':['99']}\n{'copysync':'comm"), APPEND);
        recordAndReplay();
    }

    @Test
    void excludedColumnsStayOutOfTheFile() throws IOException {
        source.execute("CREATE TABLE t (id int PRIMARY KEY, secret text); INSERT INTO t VALUES (1, 'hidden')");
        record("--until-caught-up", "--set", "table.t.exclude-columns=secret").assertExit(0);
        source.execute("INSERT INTO t VALUES (2, 'hidden')");
        record("--until-caught-up", "--set", "table.t.exclude-columns=secret").assertExit(0);
        assertThat(Files.readString(file)).contains("[\"2\"]").doesNotContain("hidden");
    }

    @Test
    void anotherFileAnotherSourceAndANewerVersionAreRefused() throws IOException {
        Files.writeString(file, "my notes");
        assertThat(record().assertExit(2).err()).contains("is not a log");
        assertThat(file).hasContent("my notes");
        Files.writeString(file, json("{'copysync':'log','version':1,'name':'x','source':'elsewhere'}\n"));
        assertThat(record().assertExit(3).err()).contains("is a log of elsewhere");
        assertThat(refusal("{'copysync':'log','version':2}")).contains("version 2");
        assertThat(slots()).isEqualTo("0");
    }
}
