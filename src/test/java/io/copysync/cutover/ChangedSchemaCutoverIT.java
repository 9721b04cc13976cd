package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes of the source's schema that depend on each other are followed up to the cutover, after which both dumps are equal. */
class ChangedSchemaCutoverIT {
    @RegisterExtension
    final SyncPair pair = Dumps.pair();

    @Test
    void aSequenceThatIsRenamedAndThenMovedWithItsTableLeavesNoneBehind() {
        pair.syncAndAssertEqual(
                "CREATE SCHEMA s; CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE u (id serial PRIMARY KEY)");
        pair.syncAndAssertEqual("ALTER SEQUENCE t_id_seq RENAME TO counter; ALTER TABLE t SET SCHEMA s");
        pair.source.execute("ALTER SEQUENCE u_id_seq OWNED BY NONE");

        assertCutsOver();
    }

    @Test
    void aFunctionThatIsRenamedTogetherWithItsTypeLeavesNoneBehind() {
        pair.syncAndAssertEqual("""
                CREATE SCHEMA s; CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (id int PRIMARY KEY, m mood DEFAULT 'a');
                CREATE FUNCTION score(mood) RETURNS int LANGUAGE sql AS 'SELECT 1'""");
        pair.syncAndAssertEqual("ALTER FUNCTION score(mood) RENAME TO place; ALTER TYPE mood SET SCHEMA s");

        assertCutsOver();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ADD n int",
                "ALTER TABLE t DROP note, DROP g",
                "ALTER TABLE t RENAME v TO w",
                "ALTER TABLE t ALTER v TYPE smallint",
                "ALTER TABLE t1 RENAME TO older",
                "ALTER INDEX t1_pkey RENAME TO \"Key.1\""
            })
    void aPartitionedTableThatHasChangedTakesANewPartition(String change) {
        pair.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, v int, note text COLLATE "C" NOT NULL DEFAULT '',
                  g int GENERATED ALWAYS AS (id + 1) STORED) PARTITION BY RANGE (id);
                CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10); INSERT INTO t VALUES (1, 1)""");
        pair.source.execute(change + "; CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (10) TO (20)");
        pair.source.execute("INSERT INTO t VALUES (11)");
        pair.settle();

        assertCutsOver();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t DETACH PARTITION t1; ALTER TABLE t1 DROP v, DROP CONSTRAINT small, ADD w date; INSERT INTO t1 VALUES (500)",
                "ALTER TABLE t RENAME TO s; DROP TABLE t1 CASCADE; CREATE TABLE t1 (id text PRIMARY KEY); INSERT INTO t1 VALUES ('a')",
                "ALTER TABLE u DROP extra, ADD CONSTRAINT small CHECK (id < 100); ALTER TABLE t ATTACH PARTITION u FOR VALUES FROM (10) TO (20)",
                "ALTER TABLE t DETACH PARTITION t1; ALTER TABLE t1 ADD w int; CREATE TABLE p (LIKE t1 INCLUDING ALL) PARTITION BY LIST (id); ALTER TABLE p ATTACH PARTITION t1 DEFAULT"
            })
    void aTableMayLeaveOrJoinAPartitionedOne(String change) {
        pair.syncAndAssertEqual("""
            CREATE TABLE t (id int PRIMARY KEY CONSTRAINT small CHECK (id < 100), v int) PARTITION BY RANGE (id);
            CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10); INSERT INTO t VALUES (1, 1);
            CREATE VIEW first AS SELECT id FROM t1;
            CREATE TABLE u (v int, extra text, id int PRIMARY KEY); INSERT INTO u VALUES (2, 'x', 11)""");
        pair.source.execute(change);
        pair.settle();
        assertCutsOver();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ALTER at TYPE timestamptz",
                "ALTER TABLE t ALTER id DROP DEFAULT, ALTER id TYPE uuid USING md5(id::text)::uuid",
                "ALTER TABLE t DROP g; ALTER TABLE t ALTER v TYPE bigint",
                "ALTER TABLE t DROP g; ALTER TABLE t ADD g int GENERATED ALWAYS AS (v * 3) STORED",
                "ALTER TABLE t DROP at; ALTER TABLE t ADD at int GENERATED ALWAYS AS (v * 3) STORED",
                "ALTER TABLE t DROP v CASCADE; ALTER TABLE t ADD v int GENERATED ALWAYS AS (id * 3) STORED",
                "ALTER TABLE t DROP note; ALTER TABLE t ADD note date",
                "ALTER TABLE t ALTER g DROP EXPRESSION; UPDATE t SET g = 7",
                "CREATE SCHEMA s; ALTER TABLE t RENAME at TO day; ALTER TABLE t ALTER day TYPE int USING 5; ALTER TABLE t SET SCHEMA s"
            })
    void aColumnThatCannotHoldItsNewValuesIsReplaced(String change) {
        pair.syncAndAssertEqual("""
            CREATE TABLE t (id serial PRIMARY KEY, at timestamp, v int, g int GENERATED ALWAYS AS (v + 1) STORED, note varchar(9));
            CREATE VIEW whole AS SELECT id, at, v, g FROM t; INSERT INTO t (at, v, note) VALUES (now(), 1, 'a')""");
        pair.source.execute("DROP VIEW whole; " + change);
        pair.settle();
        assertCutsOver();
    }

    @Test
    void aGeneratedColumnThatSomeoneHasAddedInTheTargetIsNotDropped() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)");
        pair.target.execute("ALTER TABLE t ADD mine int GENERATED ALWAYS AS (v + 1) STORED");
        pair.source.execute("ALTER TABLE t ALTER v TYPE bigint");

        assertThat(pair.catchUp().assertExit(3).err()).contains("DROP COLUMN \"mine\"");
        assertThat(pair.target.rows("SELECT mine FROM t")).containsExactly("2");
    }

    private void assertCutsOver() {
        pair.command("cutover").assertExit(0);
        Dumps.assertSameSchema(pair);
        pair.target.assertEquals(pair.source);
    }
}
