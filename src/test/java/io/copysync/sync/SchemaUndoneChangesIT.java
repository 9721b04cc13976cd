package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Changes that are made and undone between two surveys. Each case has its own table, so none hides another. */
class SchemaUndoneChangesIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void rowsThatWentThroughAnotherPartitionLayoutArrive() {
        for (String table : new String[] {"host", "parted", "truncated", "rekeyed", "unkeyed", "unlogged"}) {
            pair.source.execute("""
                    CREATE TABLE %1$s (id int PRIMARY KEY, v int NOT NULL) PARTITION BY RANGE (id);
                    CREATE TABLE %1$s_1 PARTITION OF %1$s FOR VALUES FROM (0) TO (100);
                    INSERT INTO %1$s VALUES (1, 1), (2, 2)""".formatted(table));
        }
        pair.syncAndAssertEqual("""
                CREATE TABLE guest (id int PRIMARY KEY, v int NOT NULL); INSERT INTO guest VALUES (101, 1), (102, 2);
                CREATE UNIQUE INDEX by_v ON rekeyed_1 (v); ALTER TABLE unkeyed_1 REPLICA IDENTITY FULL""");
        pair.syncAndAssertEqual("""
                ALTER TABLE host ATTACH PARTITION guest FOR VALUES FROM (100) TO (200);
                UPDATE host SET v = 7; DELETE FROM host WHERE id = 102; ALTER TABLE host DETACH PARTITION guest; COMMIT;
                ALTER TABLE parted DETACH PARTITION parted_1; UPDATE parted_1 SET v = 7;
                ALTER TABLE parted ATTACH PARTITION parted_1 DEFAULT; COMMIT;
                BEGIN; SAVEPOINT inner_part; CREATE TABLE truncated_2 PARTITION OF truncated DEFAULT;
                INSERT INTO truncated VALUES (101, 1); TRUNCATE truncated_2; COMMIT;
                ALTER TABLE rekeyed_1 REPLICA IDENTITY USING INDEX by_v; UPDATE rekeyed SET id = 3 WHERE id = 1;
                ALTER TABLE rekeyed_1 REPLICA IDENTITY DEFAULT; COMMIT;
                ALTER TABLE unkeyed DROP CONSTRAINT unkeyed_pkey; INSERT INTO unkeyed VALUES (1, 9);
                DELETE FROM unkeyed WHERE v = 9; ALTER TABLE unkeyed ADD PRIMARY KEY (id); COMMIT;
                ALTER TABLE unlogged_1 SET UNLOGGED; UPDATE unlogged SET v = 7; ALTER TABLE unlogged_1 SET LOGGED""");
    }

    @Test
    void rowsThatWereWrittenUnderOtherRulesArrive() {
        pair.set("batch.max-rows", "1").syncAndAssertEqual("""
                CREATE TYPE renamed AS ENUM ('a'); CREATE TYPE traded AS ENUM ('a'); CREATE TYPE swapped AS ENUM ('a', 'b');
                CREATE DOMAIN small AS int CONSTRAINT few CHECK (VALUE < 10);
                CREATE TABLE t1 (id int PRIMARY KEY, v renamed[]); CREATE TABLE t2 (id int PRIMARY KEY, v traded);
                CREATE TABLE t3 (id int PRIMARY KEY, v swapped); CREATE TABLE t4 (id int PRIMARY KEY, v small);
                CREATE TABLE t5 (id int PRIMARY KEY, v int NOT NULL); CREATE TABLE t6 (id int PRIMARY KEY, v int);
                INSERT INTO t6 VALUES (1, 1)""");
        String swap = "ALTER TYPE %1$s RENAME VALUE '%2$s' TO 'x'; ALTER TYPE %1$s RENAME VALUE '%3$s' TO '%2$s';"
                + " ALTER TYPE %1$s RENAME VALUE 'x' TO '%3$s'; COMMIT;";
        pair.syncAndAssertEqual("""
                ALTER TYPE renamed ADD VALUE 'c'; COMMIT; INSERT INTO t1 VALUES (1, '{a,c}'); COMMIT;
                ALTER TYPE renamed RENAME VALUE 'c' TO 'd'; COMMIT;
                ALTER TYPE traded ADD VALUE 'c'; ALTER TYPE traded ADD VALUE 'd'; COMMIT; INSERT INTO t2 VALUES (1, 'c'); COMMIT; %s
                %s INSERT INTO t3 VALUES (1, 'a'); COMMIT; %2$s
                ALTER DOMAIN small DROP CONSTRAINT few; INSERT INTO t4 VALUES (1, 50); COMMIT; UPDATE t4 SET v = 5; COMMIT;
                ALTER DOMAIN small ADD CONSTRAINT few CHECK (VALUE < 10); COMMIT;
                ALTER TABLE t5 ALTER v DROP NOT NULL; INSERT INTO t5 VALUES (1, NULL); COMMIT; UPDATE t5 SET v = 5; COMMIT;
                ALTER TABLE t5 ALTER v SET NOT NULL; COMMIT;
                ALTER TABLE t6 REPLICA IDENTITY FULL, DROP CONSTRAINT t6_pkey; INSERT INTO t6 VALUES (1, 9);
                DELETE FROM t6 WHERE v = 9; ALTER TABLE t6 ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT""".formatted(swap.formatted("traded", "c", "d"), swap.formatted("swapped", "a", "b")));
    }

    @Test
    void rowsThatAUsersPublicationMissedArriveAndAPlainRewriteCopiesNothing() {
        pair.set("source.publication", "shop").syncAndAssertEqual("""
                CREATE SCHEMA aside; CREATE PUBLICATION shop FOR TABLES IN SCHEMA public;
                CREATE TABLE moved (id int PRIMARY KEY, v text); INSERT INTO moved VALUES (1, 'a');
                CREATE TABLE toasted (LIKE moved INCLUDING ALL); INSERT INTO toasted TABLE moved;
                CREATE TABLE narrow (id int PRIMARY KEY, v int); INSERT INTO narrow VALUES (1, 1)""");
        assertThat(pair.syncAndAssertEqual("VACUUM FULL toasted")).isZero();
        assertThat(pair.syncAndAssertEqual("""
                ALTER TABLE moved SET SCHEMA aside; UPDATE aside.moved SET v = 'b'; ALTER TABLE aside.moved SET SCHEMA public;
                ALTER TABLE toasted SET UNLOGGED; UPDATE toasted SET v = 'b'; ALTER TABLE toasted SET LOGGED;
                ALTER TABLE narrow SET UNLOGGED; UPDATE narrow SET v = 2; ALTER TABLE narrow SET LOGGED""")).isEqualTo(3);
    }

    @Test
    void commonMigrationsCopyNothing() {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (id int PRIMARY KEY, v int, m mood, ms mood[]);
                INSERT INTO t VALUES (1, NULL, 'a')""");
        assertThat(pair.syncAndAssertEqual("""
                ALTER TYPE mood ADD VALUE 'b'; COMMIT; INSERT INTO t VALUES (2, NULL, 'b', '{a,b,NULL}'); COMMIT;
                UPDATE t SET v = 0; ALTER TABLE t ALTER v SET NOT NULL, ALTER v SET DEFAULT 0; COMMIT;
                CREATE TYPE state AS ENUM ('new', 'old'); ALTER TABLE t ADD s state; COMMIT; UPDATE t SET s = 'old'""")).isZero();
    }
}
