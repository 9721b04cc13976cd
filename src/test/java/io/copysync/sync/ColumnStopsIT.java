package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A migration that the target's columns cannot follow stops a mirror once, with all the SQL that it needs. */
class ColumnStopsIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @BeforeEach
    void syncTwoTables() {
        pair.syncAndAssertEqual("""
                CREATE DOMAIN required AS text NOT NULL;
                CREATE TABLE a (id int PRIMARY KEY, at timestamp, n int, code text); INSERT INTO a VALUES (1, now(), 0, 'secret'), (2, now(), 1, '2');
                CREATE TABLE b (id int PRIMARY KEY, at timestamp, n int); INSERT INTO b VALUES (1, now(), 1)""");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                """
                ALTER TABLE a ALTER at TYPE timestamptz USING at AT TIME ZONE 'Asia/Tokyo', ALTER n TYPE bool USING n = 0;
                ALTER TABLE b ALTER at TYPE timestamptz USING at AT TIME ZONE 'Asia/Tokyo', ALTER n TYPE uuid USING md5('')::uuid""",
                """
                ALTER TABLE a ALTER at TYPE timestamptz, ALTER n TYPE bool USING n = 0; ALTER TABLE a RENAME code TO word;
                ALTER TABLE b ALTER at TYPE timestamptz; ALTER TABLE b RENAME at TO since""",
                "ALTER TABLE a ADD word required DEFAULT 'x'; ALTER TABLE b ALTER at TYPE timestamptz",
                "DELETE FROM a WHERE id = 1; ALTER TABLE a ADD number int GENERATED ALWAYS AS (code::int) STORED"
            })
    void oneStopIsEnough(String migration) {
        pair.source.execute(migration);

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        pair.target.assertEquals(pair.source);
    }

    @Test
    void oneStopIsEnoughForHistoriesBesideAMirror() {
        pair.source.execute(
                "CREATE TABLE h (id int PRIMARY KEY, at timestamp, n int); CREATE TABLE k (LIKE h INCLUDING ALL); INSERT INTO h VALUES (1, '2020-01-01', 0)");
        pair.set("table.h.keep", "history").set("table.k.keep", "deleted").settle();
        pair.source.execute("""
                UPDATE h SET n = 7;
                ALTER TABLE h ALTER at TYPE timestamptz USING at AT TIME ZONE 'UTC', ALTER n TYPE bool USING n = 0;
                ALTER TABLE h RENAME n TO none; ALTER TABLE k ALTER at TYPE timestamptz; ALTER TABLE b ALTER n TYPE uuid USING md5('')::uuid""");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        assertThat(pair.target.rows("SELECT at, none FROM h ORDER BY _valid_from"))
                .containsExactly("2020-01-01 00:00:00|0", "2020-01-01 00:00:00|7", "2020-01-01 00:00:00+00|f");
        pair.command("verify").assertExit(0);
    }

    @Test
    void aHistoryGoesOnAfterItsOldValuesWereConvertedByHand() {
        pair.source.execute(
                "CREATE TABLE h (id int PRIMARY KEY, at timestamp); INSERT INTO h VALUES (1, '2020-01-01')");
        pair.set("table.h.keep", "history").settle();
        String retype = "ALTER TABLE h ALTER at TYPE timestamptz USING at AT TIME ZONE 'Asia/Tokyo'";
        pair.source.execute(retype);
        pair.source.execute("UPDATE h SET at = at + '1 day'");
        pair.catchUp().assertExit(3);

        pair.target.execute(retype);
        pair.settle();

        assertThat(pair.target.rows("SELECT at AT TIME ZONE 'Asia/Tokyo' FROM h ORDER BY _valid_from"))
                .containsExactly("2020-01-01 00:00:00", "2020-01-02 00:00:00");
        assertThat(pair.command("status").out()).doesNotContain("were logged as");

        pair.source.execute("UPDATE h SET at = at + '1 day'");
        pair.both("ALTER TABLE h ALTER at TYPE date");
        pair.settle();
        assertThat(pair.command("status").out()).contains("some values of at were logged as timestamp with time zone");
    }

    @Test
    void theStoredStopQuotesNoOldRow() {
        pair.source.execute(
                "DELETE FROM a WHERE id = 1; ALTER TABLE a ADD number int GENERATED ALWAYS AS (code::int) STORED");

        assertThat(pair.catchUp().assertExit(3).err()).contains("secret");

        assertThat(pair.command("status").out()).contains("older rows").doesNotContain("secret");
    }

    @Test
    void keptRowsAreNotOfferedForRemoval() {
        pair.set("table.a.keep", "deleted").catchUp().assertExit(0);
        pair.source.execute("DELETE FROM a; ALTER TABLE a ADD word required");

        assertThat(pair.catchUp().assertExit(3).err())
                .contains("does not allow null", "table.public.a.exclude-columns")
                .doesNotContain("DELETE");
    }
}
