package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the source no longer demands of a column rejects none of its rows in the target. */
class FormerDemandsIT {
    private static final String SCHEMA = """
            CREATE DOMAIN required AS text NOT NULL; CREATE DOMAIN small AS int CHECK (VALUE < 9); CREATE DOMAIN large AS int CHECK (VALUE > 0);
            CREATE TABLE t (id int PRIMARY KEY, code text, r required, kept required, n small, g int GENERATED ALWAYS AS (code::int) STORED);""";
    private static final String ROW = "INSERT INTO t VALUES (1, '1', 'r', 'k', 1)";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t DROP r; INSERT INTO t VALUES (2, '2', 'k', 2)",
                "ALTER TABLE t ALTER r TYPE text; INSERT INTO t VALUES (2, '2', NULL, 'k', 2)",
                "ALTER TABLE t ALTER n TYPE large; INSERT INTO t VALUES (2, '2', 'r', 'k', 99)",
                "ALTER TABLE t DROP g; INSERT INTO t VALUES (2, 'x', 'r', 'k', 2)"
            })
    void theSyncGoesOn(String migration) {
        pair.syncAndAssertEqual(SCHEMA + ROW);
        pair.target.execute("CREATE VIEW report AS SELECT id, r, n FROM t");

        pair.syncAndAssertEqual(migration);

        assertThat(pair.target.rows("SELECT id FROM report ORDER BY 1")).containsExactly("1", "2");
    }

    @Test
    void aDomainIsLiftedWithTheExpressionThatReadIt() {
        pair.syncAndAssertEqual(SCHEMA + "ALTER TABLE t ADD size int GENERATED ALWAYS AS (length(r)) STORED;" + ROW);

        assertThat(pair.syncAndAssertEqual("ALTER TABLE t DROP r CASCADE; INSERT INTO t VALUES (2, '2', 'k', 2)"))
                .isZero();
    }

    @Test
    void theSqlOfAStopAllowsForADroppedGeneratedColumn() {
        pair.syncAndAssertEqual(SCHEMA + ROW);
        pair.source.execute(
                "ALTER TABLE t DROP code CASCADE; ALTER TABLE t ADD code int GENERATED ALWAYS AS (id) STORED");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aPlainColumnMayTakeAGeneratedOnesName() {
        pair.syncAndAssertEqual(SCHEMA + ROW);
        pair.syncAndAssertEqual("ALTER TABLE t DROP g");

        pair.syncAndAssertEqual("ALTER TABLE t ADD g int DEFAULT 77");

        assertThat(pair.target.rows("SELECT g FROM t")).containsExactly("77");
    }

    @Test
    void anExcludedColumnIsStillGenerated() {
        pair.syncAndAssertEqual(SCHEMA);
        pair.source.execute(ROW);

        pair.set("table.t.exclude-columns", "g,r").catchUp().assertExit(0);

        assertThat(pair.target.rows("SELECT g, r FROM t")).containsExactly("1|null");
    }

    @Test
    void aReadyTableKeepsItsDomain() {
        pair.both(SCHEMA);
        pair.syncAndAssertEqual(ROW);

        pair.syncAndAssertEqual("ALTER TABLE t ALTER n TYPE int");

        assertThat(pair.target.value("SELECT pg_typeof(n) FROM t")).endsWith("small");
    }
}
