package io.copysync.origin.move;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A shard's rows and history follow it when its name or its origin changes. */
class ShardMoveIT {
    private static final String SHARD =
            "CREATE SCHEMA %1$s; CREATE TABLE %1$s.orders (id int PRIMARY KEY, total int); INSERT INTO %1$s.orders VALUES (1, %2$d);";
    private static final String VERSIONS = "SELECT _origin, total, _valid_to IS NULL FROM %s ORDER BY 1, _valid_from";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("table.*.origin", "{schema}");

    @Test
    void theHistoryAndTheUnreadChangesFollowANewSchemaNameAndANewOriginText() {
        pair.set("table.*.rename", "public.orders")
                .set("table.*.keep", "history")
                .set("table.*.timestamps", "true");
        change(SHARD.formatted("a", 1) + SHARD.formatted("z", 9));
        change("UPDATE a.orders SET total = 2");
        String seen = pair.target.value("SELECT max(_synced_at) FROM orders");
        pair.source.execute("UPDATE a.orders SET total = 3");
        change("ALTER SCHEMA a RENAME TO b; UPDATE b.orders SET total = 4");

        assertThat(pair.target.rows(VERSIONS.formatted("orders")))
                .containsExactly("b|1|f", "b|2|f", "b|3|f", "b|4|t", "z|9|t");
        assertThat(pair.target.rows("SELECT 1 FROM orders WHERE _synced_at > '" + seen + "'"))
                .hasSize(4);

        pair.set("table.*.origin", "eu-{schema}").catchUp().assertExit(0);
        assertThat(pair.target.rows(VERSIONS.formatted("orders")))
                .containsExactly("eu-b|1|f", "eu-b|2|f", "eu-b|3|f", "eu-b|4|t", "eu-z|9|t");
        assertThat(pair.json(0, "verify").get("leftovers")).isEmpty();
    }

    @Test
    void aShardThatTakesADroppedOnesOriginEndsItsRowsUnderTheOld() {
        pair.set("table.*.rename", "public.orders").set("table.*.keep", "history");
        change(SHARD.formatted("a", 1) + SHARD.formatted("b", 2));
        pair.source.execute("UPDATE a.orders SET total = 3");
        change("DROP SCHEMA b CASCADE; ALTER SCHEMA a RENAME TO b");

        assertThat(pair.target.rows(VERSIONS.formatted("orders"))).containsExactly("a|1|f", "a|3|f", "b|2|f", "b|3|t");

        pair.source.execute("DELETE FROM b.orders");
        pair.command("erase", "b.orders", "1").assertExit(0);
        assertThat(pair.target.rows("TABLE orders")).isEmpty();
    }

    @Test
    void aRenamedTableTakesItsRowsOutOfASharedOneOrRenamesItIfAlone() {
        pair.set("schema.a.rename", "public").set("schema.b.rename", "public").set("table.*.keep", "history");
        change(SHARD.formatted("a", 1) + SHARD.formatted("b", 5));
        change("UPDATE a.orders SET total = 2");
        change("ALTER TABLE a.orders RENAME TO sales; UPDATE a.sales SET total = 3");
        change("ALTER TABLE a.sales RENAME TO deals");

        assertThat(pair.target.rows(VERSIONS.formatted("deals"))).containsExactly("a|1|f", "a|2|f", "a|3|t");
        assertThat(pair.command("prune").assertExit(0).out().strip())
                .isEqualTo("Removed the rows of public.orders[a].");
        assertThat(pair.target.rows(VERSIONS.formatted("orders"))).containsExactly("b|5|t");
    }

    @Test
    void aDeadLetterFollowsItsShard() {
        pair.set("table.*.rename", "public.orders").set("errors.policy", "dead-letter");
        change(SHARD.formatted("a", 1));
        pair.target.execute("ALTER TABLE orders ADD CONSTRAINT small CHECK (total < 10)");
        change("UPDATE a.orders SET total = 20");
        change("ALTER SCHEMA a RENAME TO b");
        assertThat(pair.json(0, "status").at("/tables/0/deadLetters").asInt()).isEqualTo(1);
        pair.target.execute("ALTER TABLE orders DROP CONSTRAINT small");
        pair.command("dead-letters", "retry").assertExit(0);

        assertThat(pair.target.rows("SELECT _origin, total FROM orders")).containsExactly("b|20");
    }

    @Test
    void aMySqlShardFollowsItsTablesName() {
        try (MySqlSync sync =
                new MySqlSync().with("table.*.rename=orders", "table.*.origin={table}", "table.*.keep=history")) {
            sync.source("CREATE TABLE a (id int PRIMARY KEY, total int); INSERT INTO a VALUES (1, 1)");
            sync.catchUp();
            sync.source("UPDATE a SET total = 2; RENAME TABLE a TO b; UPDATE b SET total = 3");
            sync.catchUp();

            assertThat(sync.targetRows(VERSIONS.formatted("~.orders"))).containsExactly("b|1|f", "b|2|f", "b|3|t");
        }
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.catchUp().assertExit(0);
    }
}
