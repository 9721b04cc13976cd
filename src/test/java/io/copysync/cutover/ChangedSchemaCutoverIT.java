package io.copysync.cutover;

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

    private void assertCutsOver() {
        pair.command("cutover").assertExit(0);
        Dumps.assertSameSchema(pair);
        pair.target.assertEquals(pair.source);
    }
}
