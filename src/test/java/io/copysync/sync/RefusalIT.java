package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.EmbeddedServer;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a sync refuses, with which words and exit code, and that a refusal harms nothing. */
class RefusalIT {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text);";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void aTableWithoutAnIdentityIsNeverPublished() {
        pair.source.execute(TABLE + "CREATE TABLE hits (v int); INSERT INTO hits VALUES (1)");
        refuses("ALTER TABLE \"public\".\"hits\" REPLICA IDENTITY FULL", "--set tables.exclude=public.hits");
        assertThat(slotsAndPublications()).isEqualTo("0");
        pair.set("tables.exclude", "public.hits").catchUp().assertExit(0);
        pair.source.execute("UPDATE hits SET v = 2");
    }

    @Test
    void aLaterTableWithoutAnIdentityIsPendingWhileTheOthersFlow() {
        pair.syncAndAssertEqual(TABLE);
        pair.source.execute("CREATE TABLE hits AS SELECT 1 AS v; INSERT INTO t VALUES (1, 'a')");
        refuses("The other tables have caught up", "REPLICA IDENTITY FULL");
        assertThat(pair.target.rows("TABLE t")).containsExactly("1|a");
        pair.syncAndAssertEqual("UPDATE hits SET v = 2; ALTER TABLE hits REPLICA IDENTITY FULL");
    }

    @Test
    void presentRowsStopTheSyncUnlessASettingCoversThem() {
        pair.both(TABLE);
        pair.source.execute("INSERT INTO t VALUES (1, 'source')");
        pair.target.execute("INSERT INTO t VALUES (1, 'stale'), (2, 'own')");
        refuses("snapshot.existing-rows=replace");
        pair.set("snapshot.existing-rows", "keep").catchUp().assertExit(0);
        assertThat(pair.target.rows("TABLE t ORDER BY id")).containsExactly("1|source", "2|own");
        pair.source.execute("ALTER TABLE t ALTER COLUMN v TYPE text USING upper(v)");
        refuses("remove them all:  copysync resync --set name=", " public.t\n");
        pair.command("resync", "t").assertExit(0);
        pair.target.assertEquals(pair.source);
    }

    @Test
    void replaceMakesAPresentTableEqualEvenIfItHoldsAKeyTwice() {
        pair.target.execute(
                "CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'b'), (NULL, 'c')");
        pair.set("snapshot.existing-rows", "replace")
                .syncAndAssertEqual(TABLE + "INSERT INTO t VALUES (1, 'a'), (3, 'c')");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            id smallint, v text | ALTER COLUMN "id" TYPE integer
            id uuid, v text | public.t.id is uuid in the target
            id int | ADD COLUMN "v" text
            id int, v text, own int NOT NULL | ALTER COLUMN "own" DROP NOT NULL
            """)
    void aTargetTableThatCannotHoldTheRowsIsRefusedWithItsFix(String columns, String fix) {
        pair.source.execute(TABLE);
        pair.target.execute("CREATE TABLE t (" + columns + ")");
        refuses(fix);
        assertThat(slotsAndPublications()).isEqualTo("0");
    }

    @Test
    void aRejectedRowIsNamedAndNothingIsLost() {
        pair.syncAndAssertEqual(TABLE);
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT picky CHECK (id <> 77)");
        pair.source.execute("INSERT INTO t SELECT generate_series(1, 100)");
        refuses("public.t (id=77)", "picky");
        assertThat(pair.target.rows("TABLE t")).isEmpty();
        pair.target.execute("ALTER TABLE t DROP CONSTRAINT picky");
        pair.syncAndAssertEqual();
    }

    @Test
    void aPatchOfAMissingRowInventsNothing() {
        pair.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, n int, v text); INSERT INTO t SELECT 1, 1, string_agg(md5(g::text), '') FROM generate_series(1, 400) g");
        pair.target.execute("DELETE FROM t");
        pair.source.execute("UPDATE t SET n = 2");
        refuses("lacks the row", "copysync resync");
        assertThat(pair.target.rows("TABLE t")).isEmpty();
    }

    @Test
    void aCascadeThatOnlyTheTargetHasIsRefusedWhereItWouldFire() {
        pair.both(TABLE);
        pair.source.execute("CREATE TABLE c (id int PRIMARY KEY, t int)");
        pair.target.execute("CREATE TABLE c (id int PRIMARY KEY, t int REFERENCES t ON DELETE CASCADE)");
        pair.set("target.url", pair.target.ownerUrl());
        refuses("the source has no such cascade");
    }

    @Test
    void aSyncThatWouldReadItsOwnWritesIsRefused() {
        pair.source.execute(TABLE);
        assertThat(pair.set("target.url", pair.source.url())
                        .catchUp()
                        .assertExit(2)
                        .err())
                .contains("one database");
        pair.set("schema.public.rename", "copy")
                .set("tables.exclude", "copy.*")
                .catchUp()
                .assertExit(0);
    }

    @Test
    void someoneElsesSlotIsNeitherReadNorDropped() {
        pair.source.execute(TABLE);
        pair.source.execute("SELECT pg_create_logical_replication_slot('" + pair.source.name() + "', 'pgoutput')");
        refuses("someone else's", "--set name=");
        pair.command("drop").assertExit(0);
        assertThat(slotsAndPublications()).isEqualTo("1");
    }

    @Test
    void dropRemovesWhatTheSyncMadeAndNoRows() {
        pair.syncAndAssertEqual(TABLE + "INSERT INTO t VALUES (1, 'a')");
        pair.command("drop").assertExit(0);
        assertThat(slotsAndPublications()).isEqualTo("0");
        assertThat(pair.target.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'copysync'"))
                .isEmpty();
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aRoleThatOwnsNothingNeedsAWholePublication() {
        String url = pair.source.ownerUrl();
        pair.source.execute(TABLE + "GRANT SELECT ON t TO " + pair.source.name());
        pair.set("source.url", url);
        refuses("REPLICATION;");
        pair.source.execute("ALTER ROLE " + pair.source.name()
                + " REPLICATION; CREATE PUBLICATION ready FOR TABLE t WITH (publish = 'insert')");
        refuses("does not own public.t");
        pair.set("source.publication", "ready");
        refuses("omits an operation");
        pair.syncAndAssertEqual("ALTER PUBLICATION ready SET (publish = 'insert, update, delete, truncate')");
        pair.syncAndAssertEqual("INSERT INTO t VALUES (1, 'a')");
    }

    @Test
    void aSecondInstanceAndAnUnreachableServerExitWithFour() throws IOException {
        pair.source.execute(TABLE);
        pair.start().catchUp().join();
        int closedPort;
        try (ServerSocket socket = new ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress())) {
            closedPort = socket.getLocalPort();
        }
        String nowhere = "postgresql://u:hunter2@127.0.0.1:" + closedPort + "/d";
        CompletableFuture<Cli.Result> unreachable =
                CompletableFuture.supplyAsync(() -> Cli.run("run", "--source", nowhere, "--target", nowhere));
        assertThat(pair.catchUp().assertExit(4).err()).contains("Another copysync is running");
        assertThat(unreachable.join().assertExit(4).err())
                .contains("Check the host and port")
                .doesNotContain("hunter2");
    }

    @Test
    void aWrongPasswordAndALowWalLevelAreNamed(@TempDir Path folder) throws IOException {
        Path rules = Files.writeString(
                folder.resolve("hba.conf"), "host all postgres all trust\nhost all all all scram-sha-256\n");
        try (EmbeddedServer server =
                EmbeddedServer.start(Map.of("wal_level", "replica", "hba_file", rules.toString()))) {
            pair.set("source.url", server.url("postgres"));
            refuses("ALTER SYSTEM SET wal_level = logical");
            pair.set("source.url", server.url("postgres").replace("//postgres@", "//someone:hunter2@"));
            assertThat(pair.catchUp().assertExit(3).err()).contains("password").doesNotContain("hunter2");
        }
    }

    private void refuses(String... words) {
        assertThat(pair.catchUp().assertExit(3).err()).contains(words).doesNotContain("\tat ");
    }

    private String slotsAndPublications() {
        return pair.source.value(
                "SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database()) + (SELECT count(*) FROM pg_publication)");
    }
}
