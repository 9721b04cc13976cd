package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows and values, from a first copy and from the stream. */
class LiveSyncIT {
    private static final String LARGE = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 400))";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest(name = "with a type that forces the text form: {0}")
    @ValueSource(booleans = {false, true})
    void valuesKeepTheirExtremes(boolean text) {
        pair.syncAndAssertEqual("""
                CREATE SCHEMA "My Types"; CREATE TYPE "My Types".size AS ENUM ('s', 'it''s large');
                CREATE DOMAIN positive AS numeric(6,2) NOT NULL CHECK (VALUE > 0); CREATE TYPE pair AS (n positive, s "My Types".size[]);
                CREATE TABLE "a ""b"".c" (id int PRIMARY KEY, "Id" text, n numeric, f float4, d date, z timestamptz, b bytea, j json,
                  e "My Types".size, p positive, a int[], c char(3), twice int GENERATED ALWAYS AS (id * 2) STORED %s);
                INSERT INTO "a ""b"".c" VALUES
                  (1, E'\\\\N\\t\\n\\r\\b\\f\\013\\\\. 🚚', 1.500, '-0', '0001-01-01 BC', 'infinity', '\\x005c', '{ "a":1 }', 'it''s large', 1, '[0:1]={1,NULL}', 'x'),
                  (2, '', 'NaN', 1e-45, NULL, '2026-03-29 02:30+05:45', '', 'null', NULL, 9999.99, '{}', '')
                """.formatted(text ? ", extra pair DEFAULT (2, '{s}')" : ""));
        assertThat(pair.syncAndAssertEqual("""
                INSERT INTO "a ""b"".c" SELECT id + 10, "Id", n, f, d, z, b, j, e, p, a, c FROM "a ""b"".c";
                UPDATE "a ""b"".c" SET n = n * 10""")).isZero();
    }

    @Test
    void defaultsOfTheDatabasesChangeNoValue() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, d date, i interval, f float8, a text[], x xml);"
                + "INSERT INTO t VALUES (1, '2026-02-03', '-1 day -1 hour', 0.1::float8 + 0.2, '{NULL}', 'a<b/>')");
        for (String setting :
                List.of("IntervalStyle = sql_standard", "extra_float_digits = -9", "search_path = nowhere")) {
            pair.source.execute("ALTER DATABASE " + pair.source.name() + " SET " + setting);
        }
        for (String setting : List.of(
                "array_nulls = off",
                "xmloption = document",
                "standard_conforming_strings = off",
                "DateStyle = german")) {
            pair.target.execute("ALTER DATABASE " + pair.target.name() + " SET " + setting);
        }
        pair.syncAndAssertEqual();
        pair.syncAndAssertEqual("INSERT INTO t SELECT 2, d, i, f, a, x FROM t");
    }

    @Test
    void movedRowsKeepTheirOmittedValuesAndTheTargetsOwnColumns() {
        pair.target.execute("CREATE TABLE t (own text, body text, id bigint PRIMARY KEY, n bigint)");
        pair.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, n int, body text); INSERT INTO t VALUES (1, 0, %1$s), (2, 0, %1$s), (3, 0, %1$s), (4, 0, '')"
                        .formatted(LARGE));
        pair.target.execute("UPDATE t SET own = 'was ' || id");
        pair.syncAndAssertEqual("""
                UPDATE t SET id = 9 WHERE id = 1; UPDATE t SET id = 1 WHERE id = 2; UPDATE t SET id = 2 WHERE id = 9;
                UPDATE t SET n = 1 WHERE id = 3; DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (4, 4, 'new')""");
        assertThat(pair.target.rows("SELECT id, own FROM t ORDER BY id"))
                .containsExactly("1|was 2", "2|was 1", "3|was 3", "4|null");
    }

    @Test
    void oneDeleteRemovesOneOfEqualRowsWithoutAKey() {
        pair.syncAndAssertEqual("CREATE TABLE t (n numeric, j json, body text); ALTER TABLE t REPLICA IDENTITY FULL;"
                + "INSERT INTO t VALUES (1.0, '{}', NULL), (1.0, '{}', NULL), (1.00, '{}', NULL), (1.0, '{}', ''), (2, NULL, "
                + LARGE + ")");
        pair.syncAndAssertEqual("DELETE FROM t WHERE ctid = '(0,2)'; UPDATE t SET n = 3 WHERE n = 2");
    }

    @Test
    void theKeyIsTheReplicaIdentityAndADeferrableKeyIsNone() {
        pair.both("""
                CREATE TABLE by_index (id int PRIMARY KEY, code text NOT NULL, v int); CREATE UNIQUE INDEX code ON by_index (code) INCLUDE (v);
                ALTER TABLE by_index REPLICA IDENTITY USING INDEX code;
                CREATE TABLE late (id int PRIMARY KEY DEFERRABLE, v int); ALTER TABLE late REPLICA IDENTITY FULL""");
        pair.syncAndAssertEqual(
                "INSERT INTO by_index VALUES (1, 'a', 1), (2, 'b', 2); INSERT INTO late VALUES (1, 1), (2, 2)");
        assertThat(
                        pair.syncAndAssertEqual(
                                "UPDATE by_index SET id = id + 10, v = 5; DELETE FROM by_index WHERE code = 'a'; UPDATE late SET id = 3 - id"))
                .isZero();
    }

    @Test
    void anExtensionsTypeIsCreatedAndServesAsAKey() {
        pair.syncAndAssertEqual(
                "CREATE EXTENSION citext; CREATE TABLE t (k citext PRIMARY KEY, v int); INSERT INTO t VALUES ('Ann', 1), ('Bo', 2)");
        pair.syncAndAssertEqual("UPDATE t SET k = 'ANN' WHERE k = 'ann'; UPDATE t SET v = 3");
    }

    @Test
    void partitionsAreOneTableAndInheritedTablesAreTheirOwn() {
        pair.both(
                "CREATE TABLE parent (id int PRIMARY KEY, v int); CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent)");
        pair.syncAndAssertEqual("""
                CREATE TABLE p (id int PRIMARY KEY, v int) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10);
                CREATE TABLE rest (v int, id int NOT NULL); ALTER TABLE p ATTACH PARTITION rest DEFAULT;
                INSERT INTO p VALUES (1, 2), (11, 12); INSERT INTO parent VALUES (1, 1), (2, 2); INSERT INTO child VALUES (1, 3), (2, 4)""");
        assertThat(
                        pair.syncAndAssertEqual(
                                "UPDATE p SET id = id + 20; UPDATE ONLY parent SET v = 0; DELETE FROM ONLY parent WHERE id = 1"))
                .isZero();
        assertThat(pair.syncAndAssertEqual(
                        "INSERT INTO parent VALUES (5, 5); TRUNCATE ONLY parent; INSERT INTO parent VALUES (2, 7)"))
                .isZero();
    }

    @ParameterizedTest(name = "as a plain owner: {0}")
    @ValueSource(booleans = {false, true})
    void foreignKeysAndUniqueValuesSurviveAnyOrderOfChanges(boolean owner) {
        pair.both("""
                CREATE TABLE z_owner (id int PRIMARY KEY, name text UNIQUE);
                CREATE TABLE a_pet (owner int REFERENCES z_owner ON DELETE CASCADE ON UPDATE CASCADE, n int, note text, PRIMARY KEY (owner, n));
                CREATE TABLE m_toy (id int PRIMARY KEY, owner int REFERENCES z_owner ON DELETE SET NULL ON UPDATE CASCADE, spare int REFERENCES m_toy)""");
        if (owner) {
            pair.set("target.url", pair.target.ownerUrl());
        }
        pair.syncAndAssertEqual(
                "INSERT INTO z_owner VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'); INSERT INTO a_pet SELECT id, 1, "
                        + LARGE + " FROM z_owner;" + "INSERT INTO m_toy VALUES (1, 1, 2), (2, 3, NULL), (3, 4, NULL)");
        pair.syncAndAssertEqual("""
                UPDATE z_owner SET name = 'x' WHERE id = 1; UPDATE z_owner SET name = 'a' WHERE id = 2; UPDATE z_owner SET name = 'b' WHERE id = 1;
                UPDATE a_pet SET owner = 2, n = 2 WHERE owner = 3; DELETE FROM z_owner WHERE id = 3; INSERT INTO z_owner VALUES (3, 'again');
                INSERT INTO a_pet VALUES (3, 5, ''); UPDATE z_owner SET id = 40 WHERE id = 4""");
        pair.source.execute(
                "INSERT INTO z_owner VALUES (7, 'g'); UPDATE m_toy SET owner = 7; DELETE FROM z_owner WHERE id = 1");
        pair.command("resync", "m_toy").assertExit(0);
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aTransactionLargerThanTheBudgetGoesOutInPiecesAndAppearsWhole() {
        pair.set("batch.max-bytes", "64KB").syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, v int)");
        pair.target.execute("ALTER TABLE t ADD COLUMN written_by bigint DEFAULT txid_current()");
        pair.syncAndAssertEqual(
                "INSERT INTO t SELECT g, 0 FROM generate_series(1, 3000) g; UPDATE t SET v = 1 WHERE id % 2 = 0; DELETE FROM t WHERE id % 3 = 0");
        assertThat(pair.target.value("SELECT count(DISTINCT written_by) FROM t"))
                .isEqualTo("1");
    }

    @Test
    void aBacklogReadBySqlInManyChunksArrivesExactlyOnce() {
        pair.set("source.large-backlog", "64KB")
                .syncAndAssertEqual("CREATE TABLE t (v int); ALTER TABLE t REPLICA IDENTITY FULL");
        String commits =
                "DO $$ BEGIN FOR i IN 1..300 LOOP INSERT INTO t SELECT generate_series(1, i % 40); COMMIT; END LOOP; END $$";
        pair.syncAndAssertEqual(commits);

        // The stream takes over at a transaction that spans a whole chunk.
        pair.source.execute(commits);
        pair.source.execute("INSERT INTO t SELECT generate_series(1, 40000)");
        pair.syncAndAssertEqual(commits);
        SyncPair.eventually(() -> assertThat(pair.source.rows(
                        "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"))
                .containsExactly(pair.source.name()));
    }

    @Test
    void anIdleSyncLetsTheSourceForgetItsLog() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other AS SELECT 1 AS v");
        pair.set("tables.include", "t").start().catchUp().join();
        pair.source.execute("INSERT INTO other SELECT generate_series(1, 1000)");
        String end = pair.source.value("SELECT pg_current_wal_lsn()");
        SyncPair.eventually(() -> assertThat(pair.source.value("SELECT confirmed_flush_lsn >= '" + end
                        + "' FROM pg_replication_slots WHERE database = current_database()"))
                .isEqualTo("t"));
    }

    @Test
    void theDemoEndsWithEqualTables() {
        assertThat(Cli.run("demo").assertExit(0).out()).contains("The target equals the source.");
    }
}
