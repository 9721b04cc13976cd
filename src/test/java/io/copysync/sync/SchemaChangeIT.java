package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.testing.Cli;
import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaChangeIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @BeforeEach
    void createTable() {
        pair.syncAndAssertEqual("""
                CREATE TYPE size AS ENUM ('s', 'l');
                CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, v varchar(5), e size);
                INSERT INTO t VALUES (1, 1, 'a', 's'), (2, 2, 'b', 'l');
                CREATE TABLE p (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
                CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10); INSERT INTO p VALUES (1, 1)""");
    }

    /** Each runs between changes to rows of the old shape and of the new. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ADD a date DEFAULT '2026-01-02'; INSERT INTO t VALUES (4, 4); ALTER TABLE t ADD b text[] DEFAULT '{\"x,y\"}', ALTER a SET DEFAULT NULL",
                "ALTER TABLE t ALTER v TYPE text, ALTER n DROP NOT NULL; INSERT INTO t VALUES (4, NULL, 'much longer')",
                "ALTER TABLE t DROP n",
                "ALTER TABLE t RENAME n TO m",
                "ALTER TYPE size ADD VALUE 'm' BEFORE 'l'; COMMIT; UPDATE t SET e = 'm'",
                "VACUUM FULL t",
                "CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20); COMMIT; INSERT INTO p VALUES (11, 1)"
            })
    void thisIsFollowedWithoutACopy(String ddl) {
        assertThat(change(ddl)).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ADD r float8 DEFAULT random()",
                "ALTER TABLE t ALTER n TYPE int USING n * 7",
                "ALTER TABLE t ALTER n TYPE smallint",
                "ALTER TABLE t DROP v, ADD v text",
                "ALTER TABLE t RENAME n TO x; ALTER TABLE t RENAME id TO n; ALTER TABLE t RENAME x TO id",
                "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, n); INSERT INTO t VALUES (1, 99)",
                "ALTER TYPE size RENAME VALUE 's' TO 'small'",
                "CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u VALUES (8, 8); ALTER TABLE t RENAME TO old; ALTER TABLE u RENAME TO t",
                "CREATE TABLE p2 (id int NOT NULL, v int); INSERT INTO p2 VALUES (11, 1); ALTER TABLE p ATTACH PARTITION p2 DEFAULT",
                "CREATE TABLE p2 PARTITION OF p DEFAULT; INSERT INTO p VALUES (11, 1); DROP TABLE p2",
                "ALTER TABLE p ADD a int DEFAULT 5",
                "CREATE TABLE p2 PARTITION OF p DEFAULT; INSERT INTO p VALUES (11, 1)",
                "TRUNCATE p1"
            })
    void thisIsFollowedByACopy(String ddl) {
        assertThat(change(ddl + "; INSERT INTO p VALUES (2, 2)")).isPositive();
    }

    @Test
    void aRenamedTableKeepsItsRowsAndADroppedOneStays() {
        assertThat(
                        pair.syncAndAssertEqual(
                                "CREATE SCHEMA s; ALTER TABLE t SET SCHEMA s; ALTER TABLE s.t RENAME TO u; DELETE FROM s.u WHERE id = 1; DROP TABLE p"))
                .isZero();
        assertThat(pair.target.value("SELECT to_regclass('t'), count(*) FROM p"))
                .isEqualTo("null|1");
    }

    @Test
    void tablesThatHadOneNameMayMoveIntoOneSchema() {
        pair.source.execute("CREATE SCHEMA archive");
        for (int year = 1; year <= 3; year++) {
            pair.syncAndAssertEqual("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)");
            pair.target.execute("ALTER TABLE orders ADD own serial UNIQUE");

            pair.source.execute("""
                    ALTER TABLE orders RENAME TO orders_%d; ALTER INDEX orders_pkey RENAME TO orders_%<d_pkey;
                    ALTER TABLE orders_%<d SET SCHEMA archive; INSERT INTO archive.orders_%<d VALUES (2)""".formatted(year));
            pair.settle();

            assertThat(pair.target.rows("SELECT id, own FROM archive.orders_" + year + " ORDER BY id"))
                    .containsExactly("1|1", "2|2");
        }
    }

    @Test
    void aTypeThatTheTargetCannotHoldStopsTheSyncUntilTheSqlIsRun() {
        pair.source.execute("ALTER TABLE t ALTER n TYPE boolean USING n = 1");
        String message = pair.catchUp().assertExit(3).err();
        Stops.runSql(pair, message);
        pair.syncAndAssertEqual();
    }

    @Test
    void aRunningSyncFollowsChangesThatNoRowFollows() {
        pair.set("source.schema-interval", "200ms").start().catchUp().join();
        pair.source.execute(
                "ALTER TABLE t ADD a int DEFAULT 3; CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)");
        pair.awaitInTarget("SELECT sum(a) + (SELECT count(*) FROM later) FROM t", "7");
    }

    @Test
    void aRunningSyncTakesAnEnumLabelThatIsUsedAtOnce() {
        pair.set("source.schema-interval", "1h").start().catchUp().join();
        pair.source.execute("ALTER TYPE size ADD VALUE 'xl'; COMMIT; UPDATE t SET e = 'xl'");
        pair.awaitInTarget("SELECT count(*) FROM t WHERE e = 'xl'", "2");
    }

    @Test
    void otherTablesFlowWhileOneIsCopiedAgainAndNoneMissesAChange() throws SQLException {
        pair.source.execute("CREATE TABLE log (v int); ALTER TABLE log REPLICA IDENTITY FULL");
        pair.start().catchUp().join();
        pair.target.execute("UPDATE t SET v = 'wrong'");
        CompletableFuture<Cli.Result> resync;
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; LOCK t IN SHARE MODE");
            resync = CompletableFuture.supplyAsync(() -> pair.command("resync", "t"));
            pair.awaitInTarget("SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 't'::regclass", "1");
            pair.source.execute("INSERT INTO log VALUES (1); INSERT INTO t VALUES (3, 3)");
            pair.awaitInTarget("SELECT (SELECT count(*) FROM log), count(*) FROM t", "1|2");
        }
        resync.join().assertExit(0);
        pair.awaitEqual();
    }

    private long change(String ddl) {
        pair.source.execute("INSERT INTO t VALUES (3, 3, 'c', 's'); UPDATE t SET n = 10 WHERE id = 1");
        pair.source.execute(ddl);
        return pair.syncAndAssertEqual("UPDATE t SET v = 'z' WHERE id = 2; INSERT INTO t VALUES (5, '5')");
    }
}
