package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** People and their migration tools alter the target's tables too. */
class AlteredTargetIT {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, a numeric(8, 3), b numeric(8, 3))";
    private static final String IGNORING_CASE =
            "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DROP TABLE t; " + TABLE,
                "ALTER TABLE t RENAME TO kept; CREATE TABLE t (LIKE kept INCLUDING ALL)",
                "ALTER TABLE t DROP b, ADD b numeric(8, 3)",
                "ALTER TABLE t ALTER a TYPE numeric(7, 2)",
                "ALTER TABLE t ALTER a TYPE smallint",
                "ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u",
                "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b"
            })
    void aTableOrColumnThatWasReplacedOrNarrowedIsCopiedAgain(String inTarget) {
        pair.syncAndAssertEqual(TABLE + "; CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO t VALUES (1, 1.234, 2)");
        pair.target.execute(inTarget);

        assertThat(pair.syncAndAssertEqual("INSERT INTO t VALUES (2, 3, 4)")).isPositive();
        assertThat(pair.syncAndAssertEqual("INSERT INTO t VALUES (3, 5, 6)")).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            current | DROP TABLE t
            history | DROP TABLE t
            current | ALTER TABLE t DROP a
            history | ALTER TABLE t ALTER a TYPE numeric(7, 2)
            deleted | ALTER TABLE t RENAME TO kept; CREATE TABLE t (LIKE kept INCLUDING ALL)
            """)
    void everyOriginOfASharedTableIsCopiedAgain(String keep, String inTarget) {
        pair.source.execute("""
                CREATE SCHEMA x; CREATE SCHEMA y; SET search_path = x; %s; SET search_path = y; %1$s; RESET search_path;
                INSERT INTO x.t VALUES (1, 1.234, 2); INSERT INTO y.t VALUES (1, 5.678, 2)""".formatted(TABLE));
        pair.set("table.*.t.rename", "public.t")
                .set("table.*.t.origin", "{schema}")
                .set("table.*.t.keep", keep)
                .settle();
        pair.target.execute(inTarget);

        pair.settle();

        assertThat(pair.target.rows("SELECT _origin, a FROM t")).contains("x|1.234", "y|5.678");
        pair.command("verify").assertExit(0);
    }

    @Test
    void aTableThatIsRenamedInTheSourceAndReplacedInTheTargetIsCopiedAgain() {
        pair.syncAndAssertEqual(TABLE + "; INSERT INTO t VALUES (1, 1, 2)");
        pair.target.execute("DROP TABLE t; " + TABLE);

        assertThat(pair.syncAndAssertEqual("ALTER TABLE t RENAME TO u")).isPositive();
    }

    @Test
    void changesThatKeepTheRowsCostNoCopy() {
        pair.syncAndAssertEqual(TABLE + "; INSERT INTO t VALUES (1, 1, 2)");
        pair.target.execute("ALTER TABLE t ADD own int; ALTER TABLE t DROP own, ALTER a TYPE numeric(12, 3)");
        pair.target.execute("VACUUM FULL t");

        assertThat(pair.syncAndAssertEqual("INSERT INTO t VALUES (2, 3, 4)")).isZero();
    }

    @Test
    void aRunningSyncNoticesThatItsTableWasReplaced() {
        pair.syncAndAssertEqual(TABLE + "; INSERT INTO t VALUES (1, 1, 2)");
        pair.start().catchUp().join();

        pair.target.execute("DROP TABLE t; " + TABLE);

        pair.awaitInTarget("TABLE t", "1|1.000|2.000");
    }

    @Test
    void aRunningSyncStopsForAColumnThatRoundsNowAndRestoresItsValues() {
        pair.syncAndAssertEqual(TABLE + "; INSERT INTO t VALUES (1, 1.234, 2)");
        pair.start().catchUp().join();

        pair.target.execute("ALTER TABLE t ALTER a TYPE numeric(8, 1)");

        assertThatThrownBy(() -> pair.ended().get(1, TimeUnit.MINUTES))
                .hasMessageContaining("cannot hold the source's numeric(8,3)");
        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aKeyThatIgnoresCaseInTheTargetAloneLosesNoRow() {
        pair.target.execute(IGNORING_CASE + "CREATE TABLE t (k text COLLATE loose PRIMARY KEY, v int)");
        pair.syncAndAssertEqual("CREATE TABLE t (k text PRIMARY KEY, v int); INSERT INTO t VALUES ('a', 1)");
        pair.source.execute("INSERT INTO t VALUES ('A', 2)");

        assertThat(pair.catchUp().assertExit(3).err()).contains("duplicate key", "(k=A)");
        assertThat(pair.target.rows("TABLE t")).containsExactly("a|1");

        pair.target.execute("ALTER TABLE t DROP CONSTRAINT t_pkey");
        pair.syncAndAssertEqual();
        pair.syncAndAssertEqual("UPDATE t SET v = 3 WHERE k = 'A'");
        pair.syncAndAssertEqual("DELETE FROM t WHERE k = 'a'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"text COLLATE loose", "citext"})
    void aKeyThatIgnoresCaseOnBothSidesMayChangeItsCase(String type) {
        pair.both(IGNORING_CASE + "CREATE EXTENSION citext; CREATE TABLE t (k %s PRIMARY KEY, v int)".formatted(type));
        pair.syncAndAssertEqual("INSERT INTO t VALUES ('a', 1)");
        pair.syncAndAssertEqual("UPDATE t SET k = 'A'");
        pair.syncAndAssertEqual("UPDATE t SET v = 2");
        pair.target.execute("UPDATE t SET k = 'a'");

        pair.command("verify", "--repair");

        pair.target.assertEquals(pair.source);
    }
}
