package io.copysync.snapshot;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SmallTablesIT {
    private static final String TABLES = IntStream.range(10, 40)
            .mapToObj(
                    "CREATE TABLE t%d (id int PRIMARY KEY, v text); INSERT INTO t%<d VALUES (1, 'a'), (%<d, 'b');"
                            ::formatted)
            .collect(joining());

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void smallTablesShareTransactionsAndGetTheirKeys() {
        assertThat(pair.syncAndAssertEqual(TABLES)).isEqualTo(60);
        String writers = IntStream.range(10, 40)
                .mapToObj("SELECT xmin::text FROM t%d"::formatted)
                .collect(joining(" UNION "));
        assertThat(pair.target.rows(writers)).hasSize(2);
        assertThat(pair.target.value("SELECT count(*) FROM pg_constraint WHERE contype = 'p' AND conname ~ '^t\\d'"))
                .isEqualTo("30");
        assertThat(pair.syncAndAssertEqual("UPDATE t10 SET v = 'c'; DELETE FROM t39"))
                .isZero();
    }

    @Test
    void tablesWhoseReadsMayRunAUsersFunctionStillShareTheTargetsTransaction() {
        pair.syncAndAssertEqual(TABLES + """
                CREATE FUNCTION loud(v text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT upper(v)';
                CREATE INDEX ON t20 (loud(v)); CREATE INDEX ON t30 (loud(v))""");

        assertThat(
                        pair.target.value(
                                "SELECT count(DISTINCT xmin::text) FROM (SELECT xmin FROM t20 UNION ALL SELECT xmin FROM t21) AS t"))
                .isEqualTo("1");
    }

    @Test
    void aNameThatATypeHasStopsTheFirstRunAndLeavesTheOtherTablesToTheNext() {
        pair.source.execute(TABLES + "CREATE SCHEMA more; SET search_path = more; " + TABLES + "RESET search_path");
        pair.target.execute("CREATE TYPE t25 AS ENUM ()");

        assertThat(pair.catchUp().assertExit(3).err()).contains("public.t25");

        pair.target.execute("DROP TYPE t25");
        pair.syncAndAssertEqual();
    }

    @Test
    void theirIndexesShareTransactionsToo() {
        pair.set("target.objects", "indexes");
        pair.syncAndAssertEqual(TABLES
                + IntStream.range(10, 40)
                        .mapToObj("CREATE INDEX i%d ON t%<d (v);"::formatted)
                        .collect(joining()));
        String indexes = "SELECT count(*), count(DISTINCT xmin::text) FROM pg_class WHERE relname ~ '^i\\d'";

        assertThat(pair.target.value(indexes)).isEqualTo("30|2");
    }

    @Test
    void aRejectedRowIsBlamedOnItsOwnTableAndRowsInTheTargetAreMerged() {
        pair.source.execute(TABLES);
        pair.target.execute("""
                CREATE TABLE t20 (id int PRIMARY KEY, v text CHECK (v <> 'b'));
                CREATE TABLE t21 (id int, v text); INSERT INTO t21 VALUES (1, 'old'), (2, 'gone')""");
        pair.set("snapshot.existing-rows", "replace");
        assertThat(pair.catchUp().assertExit(3).err()).contains("Cannot copy the rows of public.t20");

        pair.target.execute("ALTER TABLE t20 DROP CONSTRAINT t20_v_check");
        pair.syncAndAssertEqual();
    }
}
