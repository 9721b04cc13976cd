package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.Resources;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import io.copysync.testing.Servers;
import io.copysync.testing.SyncPair;
import io.copysync.testing.strict.Form;
import io.copysync.testing.strict.StrictEngine;
import io.copysync.verify.Audit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** A live sync where YugabyteDB differs from PostgreSQL, under the strict rehearsal. */
@ParameterizedClass(name = "{0}")
@EnumSource(names = {"YUGABYTEDB_2024", "YUGABYTEDB_2025"})
class YugabyteIT {
    private static final int PIECE_ROWS = 30_000;
    private static final int ROWS = PIECE_ROWS + 500;

    private final Form form;
    private final StrictEngine engine;
    private final SyncPair pair;

    YugabyteIT(Form form) {
        this.form = form;
        this.engine = StrictEngine.start(form);
        this.pair = new SyncPair(Database.source(), Database.on(engine.url()));
    }

    @AfterEach
    void nothingWasRefused() {
        List<String> refusals = engine.journal().refusals();
        pair.close();
        engine.close();
        assertThat(refusals).isEmpty();
    }

    @Test
    void workersCopyAndAnalyzeTablesTogetherWithoutAConflict() {
        for (int table = 0; table < 6; table++) {
            pair.source.execute(
                    "CREATE TABLE t%d (id int PRIMARY KEY); INSERT INTO t%1$d SELECT generate_series(1, 2000)"
                            .formatted(table));
        }
        assertThat(pair.syncAndAssertEqual()).isEqualTo(12_000);
        assertThat(ran("ANALYZE \"public\"")).isEqualTo(6);
    }

    @Test
    void aMergeAResyncAndARepairCommitInPieces() throws SQLException {
        pair.both("CREATE TABLE t (id int PRIMARY KEY, n int)");
        pair.source.execute("INSERT INTO t SELECT generate_series(1, %d), 0".formatted(ROWS));
        pair.target.execute("INSERT INTO t SELECT generate_series(-%d, 5), 1".formatted(ROWS));
        pair.set("snapshot.existing-rows", "replace").syncAndAssertEqual();
        assertWrittenInPieces("t");
        assertThat(ran("DELETE FROM ONLY \"public\".\"t\"") + ran("DELETE FROM \"public\".\"t\""))
                .as("two pieces of stale keys, and two of source rows")
                .isEqualTo(4);

        pair.target.execute("UPDATE t SET n = 2");
        pair.command("resync").assertExit(0);
        pair.target.assertEquals(pair.source);
        assertWrittenInPieces("t");

        pair.target.execute("UPDATE t SET n = 3");
        pair.command("verify", "--repair").assertExit(0);
        pair.target.assertEquals(pair.source);
        assertWrittenInPieces("t");
    }

    @Test
    void tablesWithHistoryOrWithoutAKeyAreCopiedInPiecesToo() throws SQLException {
        pair.set("table.versions.keep", "history").set("table.versions.timestamps", "true");
        pair.source.execute("""
                CREATE TABLE versions (id int PRIMARY KEY, n int); INSERT INTO versions SELECT generate_series(1, %d), 0;
                CREATE TABLE hits (n int); ALTER TABLE hits REPLICA IDENTITY FULL;
                INSERT INTO hits SELECT id %% 1000 FROM versions""".formatted(ROWS));
        pair.syncAndAssertEqual();
        assertWrittenInPieces("versions");
        // A reader between two pieces would miss the second if it had the first one's stamp.
        String mostWithOneStamp = "SELECT count(*) FROM versions GROUP BY _synced_at ORDER BY 1 DESC LIMIT 1";
        assertThat(Integer.parseInt(pair.target.value(mostWithOneStamp))).isBetween(1, PIECE_ROWS);
        assertWrittenInPieces("hits");

        pair.target.execute("""
                UPDATE versions SET n = 1; INSERT INTO versions (id, n, _valid_from) VALUES (0, 0, '2000-01-01');
                UPDATE hits SET n = -1 - n""");
        pair.command("resync").assertExit(0);
        assertWrittenInPieces("hits");
        assertThat(largestTransaction("versions WHERE _valid_to IS NULL")).isEqualTo(PIECE_ROWS);
        assertThat(Integer.parseInt(pair.target.value(mostWithOneStamp))).isBetween(1, PIECE_ROWS);
        assertThat(pair.target.rows("SELECT n, _valid_to IS NULL, count(*) FROM versions GROUP BY 1, 2 ORDER BY 1, 2"))
                .containsExactly("0|f|1", "0|t|" + ROWS, "1|f|" + ROWS);
        pair.command("verify").assertExit(0);
    }

    @Test
    void aMergeThatFailsBetweenPiecesIsFinishedByTheNextRun() {
        pair.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT generate_series(1, %d), 0"
                        .formatted(ROWS));
        pair.target.execute("UPDATE t SET n = 1");
        engine.journal().failNext("kind = 0 AND piece = 1", "42501", "permission denied");
        pair.command("resync").assertExit(3);
        assertThat(pair.target.rows("SELECT n, count(*) FROM t GROUP BY 1 ORDER BY 1"))
                .containsExactly("0|" + PIECE_ROWS, "1|" + (ROWS - PIECE_ROWS));
        pair.syncAndAssertEqual("DELETE FROM t WHERE id IN (1, %d)".formatted(ROWS));
    }

    @Test
    void aMergeWhoseUniqueValuesSwapAcrossPiecesEndsInOneTransaction() {
        pair.both("CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE)");
        pair.source.execute("INSERT INTO t SELECT i, i FROM generate_series(1, %d) i".formatted(ROWS));
        pair.target.execute("INSERT INTO t VALUES (1, %d), (%1$d, 1)".formatted(ROWS));
        pair.set("snapshot.existing-rows", "replace").syncAndAssertEqual();
    }

    @Test
    void aFirstCopyThatIsCutBetweenPiecesIsFinishedByAMerge() {
        pair.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, %d)".formatted(ROWS));
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY CONSTRAINT early CHECK (id < %d))".formatted(ROWS));
        pair.catchUp().assertExit(3);
        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo(String.valueOf(PIECE_ROWS));

        pair.target.execute("ALTER TABLE t DROP CONSTRAINT early");
        pair.syncAndAssertEqual("DELETE FROM t WHERE id = 1");
    }

    @Test
    void aCopySetsARejectedRowAsideInPieces() throws SQLException {
        pair.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, %d)".formatted(ROWS));
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY CHECK (id <> %d))".formatted(ROWS - 1));
        pair.set("errors.policy", "dead-letter").settle();
        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo(String.valueOf(ROWS - 1));
        assertThat(pair.command("dead-letters", "list").out()).containsOnlyOnce("t_id_check");
        assertWrittenInPieces("t");
    }

    @Test
    void tablesWhoseForeignKeysFireGainParentsFirstAndLoseThemLast() {
        pair.both("""
                CREATE TABLE parents (id int PRIMARY KEY);
                CREATE TABLE children (id int PRIMARY KEY, parent int REFERENCES parents)""");
        pair.source.execute("INSERT INTO parents VALUES (1); INSERT INTO children VALUES (1, 1)");
        pair.target.execute("INSERT INTO parents VALUES (2); INSERT INTO children VALUES (1, 2), (2, 2)");
        pair.set("target.fire-triggers", "true")
                .set("snapshot.existing-rows", "replace")
                .syncAndAssertEqual();
    }

    @Test
    void aTransactionLargerThanABatchGetsEveryStageThatItNeeds() {
        pair.set("batch.max-bytes", "100kB").syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE late (id int PRIMARY KEY, n int);
                CREATE TABLE hits (n int); ALTER TABLE hits REPLICA IDENTITY FULL;
                INSERT INTO late VALUES (1, 1), (2, 2); INSERT INTO hits VALUES (1), (1)""");
        pair.syncAndAssertEqual("""
                INSERT INTO t SELECT generate_series(1, 5000); UPDATE late SET id = id + 10;
                DELETE FROM hits WHERE ctid = (SELECT min(ctid) FROM hits)""");
    }

    @Test
    void trimmedNumbersCompareEqualAndNaNBecomesADeadLetter() {
        pair.set("errors.policy", "dead-letter");
        pair.source.execute("""
                CREATE TABLE prices (amount numeric); ALTER TABLE prices REPLICA IDENTITY FULL;
                INSERT INTO prices VALUES (1.50), (1.50), (1.50), (100), (2.00);
                CREATE TABLE odd (id int PRIMARY KEY, amount numeric)""");
        pair.settle();
        pair.source.execute("DELETE FROM prices WHERE ctid = (SELECT min(ctid) FROM prices)");
        pair.settle();
        pair.command("verify").assertExit(0);
        assertThat(pair.target.rows("SELECT amount FROM prices ORDER BY 1")).containsExactly("1.5", "1.5", "2", "100");

        pair.source.execute("INSERT INTO odd VALUES (1, 'NaN'), (2, 2.0)");
        pair.settle();
        assertThat(pair.target.rows("SELECT * FROM odd")).containsExactly("2|2");
        assertThat(pair.command("dead-letters", "list").out()).contains("DECIMAL does not support NaN");

        pair.source.execute("INSERT INTO odd VALUES (3, 3)");
        pair.settle();
        pair.source.execute("UPDATE odd SET amount = 'NaN' WHERE id = 2; UPDATE odd SET amount = 7 WHERE id = 3");
        pair.settle();
        assertThat(pair.target.rows("SELECT * FROM odd ORDER BY 1")).containsExactly("2|2", "3|7");
        assertThat(pair.command("dead-letters", "list").out()).contains("id=1", "id=2");
        assertThat(engine.journal().refusals()).allMatch(refusal -> refusal.contains("NaN"));
        engine.journal().clear();
    }

    @Test
    void rowsThatNoTempTableTakesAreChangedMergedVerifiedAndMasked() {
        String wide = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 400))";
        pair.set("table.versions.keep", "history").set("table.docs.where", "id > 0");
        pair.source.execute("""
                CREATE TABLE docs (id int PRIMARY KEY, n int, body text); INSERT INTO docs VALUES (1, 0, %s), (2, 0, %1$s);
                CREATE TABLE versions (LIKE docs INCLUDING ALL); INSERT INTO versions TABLE docs;
                CREATE TABLE hits AS TABLE docs; ALTER TABLE hits REPLICA IDENTITY FULL""".formatted(wide));
        pair.settle();
        for (String table : List.of("docs", "versions", "hits")) {
            pair.source.execute("UPDATE %s SET id = 3 WHERE id = 1".formatted(table));
        }
        pair.settle();
        for (String table : List.of("docs", "versions", "hits")) {
            pair.source.execute("UPDATE %s SET body = %s WHERE id = 2".formatted(table, wide));
        }
        pair.settle();
        pair.command("verify").assertExit(0);

        pair.target.execute("UPDATE docs SET n = 1; UPDATE versions SET n = 1; UPDATE hits SET n = 1");
        pair.command("verify").assertExit(1);
        pair.command("resync").assertExit(0);
        pair.command("verify").assertExit(0);

        pair.set("column.versions.body.mask", "last-4").settle();
        assertThat(pair.target.rows("SELECT DISTINCT left(body, 1) FROM versions"))
                .containsExactly("*");
        pair.command("verify").assertExit(0);
        assertThat(pair.target.rows("SELECT tablename FROM pg_tables WHERE tablename ~ '[$]stage_'"))
                .isEmpty();
    }

    @Test
    void aMergeThatExceedsTheLimitOnTemporaryFilesGoesBySlices() {
        pair.syncAndAssertEqual("""
                CREATE TABLE t (id text PRIMARY KEY); INSERT INTO t SELECT repeat(md5(g::text), 4) FROM generate_series(1, 9000) g;
                CREATE TABLE hits AS TABLE t; ALTER TABLE hits REPLICA IDENTITY FULL; INSERT INTO hits TABLE t LIMIT 50""");
        for (String table : List.of("t", "hits")) {
            pair.target.execute("UPDATE %s SET id = 'x' || id WHERE id < '01'".formatted(table));
        }
        pair.target.execute("ALTER DATABASE %s SET temp_file_limit = '1MB'".formatted(pair.target.name()));
        pair.target.execute("ALTER DATABASE %s SET work_mem = '256kB'".formatted(pair.target.name()));
        pair.command("resync").assertExit(0);
        pair.target.execute("ALTER DATABASE %s RESET ALL".formatted(pair.target.name()));

        pair.target.assertEquals(pair.source);
        assertThat(engine.journal().statements())
                .anyMatch(entry -> entry.sql().matches("(?s).*NOT EXISTS.*hashtext.*"))
                .anyMatch(entry -> entry.sql().matches("(?s).*hashtext.*copies.*"));
    }

    @Test
    void aSyncBehindTheConnectionManagerKeepsItsSessions() {
        engine.useConnectionManager(true);
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)");
        pair.syncAndAssertEqual("UPDATE t SET n = 3; DELETE FROM t WHERE id = 1");
        pair.command("verify").assertExit(0);
    }

    @Test
    void checkNamesAKeyThatCannotBeIndexedAndTheCostOfHavingNone() {
        pair.source.execute("""
                CREATE TABLE hosts (address inet PRIMARY KEY); INSERT INTO hosts VALUES ('10.0.0.1');
                CREATE TABLE hits (page text); ALTER TABLE hits REPLICA IDENTITY FULL""");
        String report = pair.command("check").assertExit(1).out();
        assertThat(report).contains("cannot index", "column.public.hosts.address.type=text");
        assertThat(report.contains("ybctid")).isEqualTo(form == Form.YUGABYTEDB_2024);
        assertThat(pair.catchUp().assertExit(3).err()).contains("cannot index");

        pair.set("column.public.hosts.address.type", "text").syncAndAssertEqual();
    }

    @Test
    void aColumnWhoseRenameOutlivesAFailureIsNotCopiedAgain() {
        pair.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, \"a \"\"1\" text); INSERT INTO t VALUES (1, 'one')");
        pair.source.execute("ALTER TABLE t RENAME \"a \"\"1\" TO b; ALTER TABLE t ADD c int");
        engine.journal().failNext("ADD COLUMN \"c\"", "42501", "permission denied");
        pair.catchUp().assertExit(3);
        assertThat(pair.target.rows("SELECT b FROM t")).containsExactly("one");
        assertThat(pair.syncAndAssertEqual()).as("rows copied").isZero();
    }

    @Test
    void aPartitionedTableIsNotRetyped() {
        pair.set("table.t.partition-by", "HASH (id)").set("table.t.partitions", "2");
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)");
        pair.source.execute("ALTER TABLE t ALTER n TYPE bigint");
        assertThat(pair.catchUp().assertExit(3).err()).contains("partitioned table's column", "RENAME TO");
    }

    @Test
    void shardsShareATableThatNoneOfThemRewrites() {
        pair.set("table.t.origin", "east");
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, n int, code varchar(2)); INSERT INTO t VALUES (1, 1)");
        pair.settle();
        pair.target.execute("INSERT INTO t (_origin, id, n) VALUES ('west', 1, 5)");
        pair.source.execute("ALTER TABLE t ADD state text DEFAULT 'old', ALTER code TYPE varchar(9)");
        pair.settle();
        pair.source.execute("ALTER TABLE t ALTER n TYPE bigint; UPDATE t SET n = 1e10");

        String fix = "ALTER TABLE \"public\".\"t\" ALTER COLUMN \"n\" TYPE bigint;";
        assertThat(pair.catchUp().assertExit(3).err()).contains("Stop all that write the table", fix);
        pair.target.execute(fix);
        pair.settle();
        assertThat(pair.target.rows("SELECT _origin, n, state FROM t ORDER BY 1"))
                .containsExactly("east|10000000000|old", "west|5|null");
    }

    @Test
    void verifyStagesFilteredAndMaskedRowsAndOutlivesASnapshot() {
        pair.set("table.t.where", "id > 1").set("column.t.card.mask", "last-4");
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, card text); INSERT INTO t VALUES (1, '11112222'), (2, '33334444')""");
        pair.settle();
        pair.source.execute("INSERT INTO t VALUES (0, '55556666'), (3, '77778888')");
        pair.settle();
        assertThat(pair.target.rows("SELECT id, right(card, 5) FROM t ORDER BY 1"))
                .containsExactly("2|*4444", "3|*8888");

        engine.journal().clear();
        engine.journal().failNext("(?s)md5.*\"public\".\"t\"", "XX000", "Snapshot too old. Read point: 1");
        pair.command("verify").assertExit(0);
        assertThat(ran("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")).isEqualTo(2);
    }

    @Test
    void commandsKnowARunningSyncByItsHeartbeat() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)");
        SyncSupervisor service = pair.start();
        pair.awaitEqual();
        pair.awaitInTarget("SELECT count(*) FROM copysync." + pair.source.name() + " WHERE key = 'heartbeat'", "1");
        pair.target.execute("DELETE FROM t");

        pair.command("resync").assertExit(0);
        pair.target.assertEquals(pair.source);
        assertThat(service.meters().rowsCopied()).isEqualTo(4);
        assertThat(pair.command("drop").err()).contains("is running");
        pair.stop();
        pair.command("drop").assertExit(0);
    }

    @Test
    void theAuditRepairsATableWhileTheSyncRuns() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)");
        pair.target.execute("UPDATE t SET n = 0");
        pair.set("verify.interval", "1s").set("verify.repair", "true");
        Resources resources = Engines.newResources();
        SyncSupervisor service = new SyncSupervisor(pair.settings(), resources);
        Thread running = Threads.start("service", Audit.around(service, pair.settings(), resources));
        try {
            pair.awaitInTarget("SELECT sum(n) FROM t", "3");
        } finally {
            service.stop();
            Threads.join(running);
        }
    }

    @Test
    void indexesAreBuiltOutsideATransactionAndAFailedBuildIsRedone() throws SQLException {
        // Outside a transaction the path is the role's own.
        pair.target.execute("""
                CREATE TABLE builds (path text);
                CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$
                BEGIN INSERT INTO public.builds VALUES (current_setting('search_path')); END $$;
                CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION note();
                ALTER EVENT TRIGGER note ENABLE ALWAYS""");
        pair.set("target.objects", "indexes");
        pair.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, a int); CREATE UNIQUE INDEX by_a ON t (a); INSERT INTO t VALUES (1, 1)");
        assertThat(pair.target.rows("TABLE builds")).containsExactly("\"$user\", public");

        try (Connection direct = behindTheEngine()) {
            Sql.execute(direct, "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'public.by_a'::regclass");
        }
        pair.syncAndAssertEqual();
        assertThat(pair.target.value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_a'::regclass"))
                .isEqualTo("t");
    }

    @Test
    void aCutoverCarriesWhatTheLogLacksExceptLargeObjects() {
        pair.both("""
                CREATE TABLE t (id serial PRIMARY KEY); CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM t""");
        pair.source.execute("""
                CREATE UNLOGGED TABLE cache (n int); INSERT INTO cache VALUES (7); SELECT lo_from_bytea(0, 'x');
                INSERT INTO t SELECT FROM generate_series(1, 3)""");
        pair.target.execute("CREATE TABLE cache (n int)");
        pair.syncAndAssertEqual();

        assertThat(pair.command("cutover").assertExit(0).out()).contains("the target's engine has none");
        assertThat(pair.target.value("SELECT n, count, nextval('t_id_seq') FROM cache, total"))
                .isEqualTo("7|3|4");
        assertThat(ran("lo_from_bytea")).isZero();
    }

    private void assertWrittenInPieces(String table) throws SQLException {
        assertThat(largestTransaction(table)).as(table).isBetween(1, PIECE_ROWS);
    }

    /** The most rows that one transaction has written, of those that a table has now. */
    private int largestTransaction(String rows) throws SQLException {
        try (Connection direct = behindTheEngine()) {
            return Integer.parseInt(Sql.text(
                    direct, "SELECT count(*) FROM public." + rows + " GROUP BY xmin::text ORDER BY 1 DESC LIMIT 1"));
        }
    }

    private Connection behindTheEngine() throws SQLException {
        return Connections.open(ServerUrl.parse(Servers.target()).withDatabase(pair.target.name()));
    }

    private long ran(String text) {
        return engine.journal().statements().stream()
                .filter(entry -> entry.sql().contains(text))
                .count();
    }
}
