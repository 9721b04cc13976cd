package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The target computes generated columns, so it must not be left to compute other values than the source's. */
class GeneratedValuesIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        v int, g int GENERATED ALWAYS AS (v + 1) STORED | DROP g | ADD g int DEFAULT 77
        v int, g numeric(8, 1) GENERATED ALWAYS AS (v / 8.0) STORED | DROP g | ADD g numeric(8, 3) GENERATED ALWAYS AS (v / 8.0) STORED
        v int, g numeric(8, 3) GENERATED ALWAYS AS (v / 8.0) STORED | ADD n int | ALTER g TYPE numeric(6, 1)
        v numeric | ALTER v TYPE int | ADD g int GENERATED ALWAYS AS (v / 2) STORED
        v bigint | ALTER v TYPE int | ADD g text GENERATED ALWAYS AS (to_hex(-v)) STORED
        v text | ALTER v TYPE int USING v::int | ADD g int GENERATED ALWAYS AS (v + 1) STORED""")
    void aColumnThatWouldGetOtherValuesStopsTheSyncUntilTheSqlIsRun(String columns, String first, String second) {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, " + columns + "); INSERT INTO t VALUES (1, '3')");
        pair.syncAndAssertEqual("ALTER TABLE t " + first);
        pair.source.execute("ALTER TABLE t " + second);

        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        pair.syncAndAssertEqual("INSERT INTO t VALUES (2, '5')");
    }

    @Test
    void widerColumnsThatComputeAlikeAreUsedAsTheyAre() {
        String table =
                "CREATE TABLE t (id %s PRIMARY KEY, name %s, g %2$s GENERATED ALWAYS AS (upper(name)) STORED, half %1$s GENERATED ALWAYS AS (id / 2) STORED)";
        pair.target.execute(table.formatted("bigint", "text"));

        pair.syncAndAssertEqual(table.formatted("int", "varchar(9)") + "; INSERT INTO t VALUES (3, 'a')");
    }

    @Test
    void aCollationThatTheSourceHasGivenUpIsGivenUpToo() {
        pair.syncAndAssertEqual("""
            CREATE COLLATION numbers (provider = icu, locale = 'en-u-kn');
            CREATE TABLE t (id int PRIMARY KEY, v text COLLATE numbers, old bool GENERATED ALWAYS AS (v < '9') STORED);
            INSERT INTO t VALUES (1, '10')""");
        pair.source.execute("""
            ALTER TABLE t DROP old; ALTER TABLE t ALTER v TYPE text COLLATE "default";
            ALTER TABLE t ADD g bool GENERATED ALWAYS AS (v < '9') STORED""");

        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        pair.syncAndAssertEqual();
        assertThat(pair.target.rows("SELECT g FROM t")).containsExactly("t");
    }

    @Test
    void aReadyTableMayComputeAPlainColumnOnlyIfThatIsLeftOut() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, g int); INSERT INTO t VALUES (1, 77)");
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id + 1) STORED)");

        assertThat(pair.catchUp().assertExit(3).err()).contains("public.t.g is generated in the target");
        pair.set("table.t.exclude-columns", "g").settle();
        assertThat(pair.target.rows("SELECT g FROM t")).containsExactly("2");
    }
}
