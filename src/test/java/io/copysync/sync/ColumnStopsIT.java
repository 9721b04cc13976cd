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
                .contains("does not allow null")
                .doesNotContain("DELETE");
    }
}
