package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kept deletes, history, timestamps and origins in a live sync. */
class KeepingIT {
    private static final String ORDERS = """
            CREATE TABLE orders (id int PRIMARY KEY, state text, terms text); ALTER TABLE orders ALTER terms SET STORAGE EXTERNAL;
            INSERT INTO orders VALUES (1, 'new', repeat('x', 9000)), (2, 'new', ''), (3, 'new', '')""";
    private static final String KEPT =
            "SELECT id, state, length(terms), _deleted_at IS NOT NULL FROM orders ORDER BY id";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void aCopyMarksMissingRowsAsDeletedAndNoRuleChangeRemovesThem() {
        pair.syncAndAssertEqual(ORDERS);
        pair.set("table.orders.keep", "deleted").catchUp().assertExit(0);
        change("UPDATE orders SET id = 4 WHERE id = 1");
        pair.target.execute(
                "INSERT INTO orders VALUES (9, 'stray', ''); UPDATE orders SET _deleted_at = now() WHERE id = 2");
        pair.command("verify").assertExit(1);
        pair.command("verify", "--repair").assertExit(0);
        assertThat(pair.target.rows(KEPT))
                .containsExactly("1|new|9000|t", "2|new|0|f", "3|new|0|f", "4|new|9000|f", "9|stray|0|t");

        assertThat(pair.set("table.orders.keep", "current")
                        .catchUp()
                        .assertExit(3)
                        .err())
                .contains("keep=deleted", "drop the table");
        pair.target.execute("DROP TABLE orders");
        pair.syncAndAssertEqual();
    }

    /** A primary key of the target's own stays when the source's changes, so no index is built that would refuse the rows. */
    @ParameterizedTest
    @ValueSource(strings = {"SELECT 1", "ALTER TABLE users DROP CONSTRAINT users_pkey, ADD own serial PRIMARY KEY"})
    void aKeptDeleteThatSharesTheNewKeyWithALiveRowIsNotLost(String inTarget) {
        pair.set("table.users.keep", "deleted");
        change("CREATE TABLE users (id int PRIMARY KEY, mail text); INSERT INTO users VALUES (1, 'ada'), (2, 'ada')");
        change("DELETE FROM users WHERE id = 1");
        pair.target.execute(inTarget);

        pair.source.execute("ALTER TABLE users DROP CONSTRAINT users_pkey, ADD PRIMARY KEY (mail)");

        assertThat(pair.catchUp().assertExit(3).err()).contains("do not fit it", "move this one aside");
        assertThat(pair.target.rows("SELECT id, mail, _deleted_at IS NULL FROM users ORDER BY id"))
                .containsExactly("1|ada|f", "2|ada|t");

        pair.target.execute("UPDATE users SET mail = 'ada (1)' WHERE id = 1");
        change("INSERT INTO users VALUES (3, 'bo')");
        assertThat(pair.target.rows("SELECT id, _deleted_at IS NULL FROM users ORDER BY id"))
                .containsExactly("1|f", "2|t", "3|t");
    }

    @Test
    void aCopyLeavesOneOfTwoRowsThatDifferOnlyInTheirTimestamps() {
        pair.set("table.orders.timestamps", "true");
        change(ORDERS);
        pair.target.execute("""
                ALTER TABLE orders DROP CONSTRAINT orders_pkey;
                INSERT INTO orders SELECT id, state, terms, now(), now() FROM orders WHERE id = 2""");

        pair.command("resync").assertExit(0);

        assertThat(pair.target.rows("SELECT id FROM orders ORDER BY id")).containsExactly("1", "2", "3");
    }

    @Test
    void aCopyIntoAHistoryWhoseTriggersFireLeavesEqualRowsCurrent() {
        pair.source.execute(ORDERS);
        pair.set("table.orders.keep", "history")
                .set("target.fire-triggers", "true")
                .settle();
        pair.target.execute("""
                CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
                CREATE TRIGGER pass BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION pass()""");

        pair.command("resync").assertExit(0);

        assertThat(pair.target.rows("SELECT id, _valid_to FROM orders ORDER BY 1"))
                .containsExactly("1|null", "2|null", "3|null");
    }

    @Test
    void aMirrorBecomesAHistoryAndACopyAddsVersionsOnlyForRowsThatDiffer() {
        pair.syncAndAssertEqual(ORDERS);
        pair.set("table.orders.keep", "history").catchUp().assertExit(0);
        change("UPDATE orders SET state = 'paid' WHERE id = 1");
        pair.target.execute("UPDATE orders SET state = 'wrong' WHERE id = 2");
        pair.command("resync").assertExit(0);
        assertThat(pair.target.rows(
                        "SELECT id, state, length(terms), _valid_to IS NULL FROM orders ORDER BY id, _valid_from"))
                .containsExactly("1|new|9000|f", "1|paid|9000|t", "2|wrong|0|f", "2|new|0|t", "3|new|0|t");
        pair.command("verify").assertExit(0);
        assertThat(pair.set("errors.policy", "dead-letter")
                        .catchUp()
                        .assertExit(2)
                        .err())
                .contains("versions would be lost");
    }

    @Test
    void aLargeBatchClosesEachVersionWhereTheNextBeginsAlsoIfTheClockWentBack() {
        pair.set("table.stock.keep", "history");
        pair.source.execute(
                "CREATE TABLE stock (id int PRIMARY KEY, amount int); INSERT INTO stock SELECT generate_series(-3000, 3000), 0");
        pair.catchUp().assertExit(0);
        pair.target.execute("UPDATE stock SET _valid_from = '2100-01-01 00:00Z' WHERE id = 7");
        pair.source.execute("UPDATE stock SET amount = 1");
        pair.source.execute("DELETE FROM stock WHERE id = 8");

        change("UPDATE stock SET amount = 2");

        assertThat(pair.target.rows("""
                SELECT amount, count(*), count(_valid_to), count(*) FILTER (WHERE _valid_to = next)
                FROM (SELECT *, lead(_valid_from) OVER (PARTITION BY id ORDER BY _valid_from) AS next FROM stock) AS s
                GROUP BY 1 ORDER BY 1""")).containsExactly("0|6001|6001|6001", "1|6001|6001|6000", "2|6000|0|0");
        assertThat(pair.target.rows(
                        "SELECT (_valid_from - '2100-01-01 00:00Z')::text FROM stock WHERE id = 7 ORDER BY amount"))
                .containsExactly("00:00:00", "00:00:00.000001", "00:00:00.000002");
        pair.command("verify").assertExit(0);
    }

    @Test
    void anUpdateThatChangesNoSyncedValueAddsNoVersion() {
        pair.set("table.t.keep", "history").set("table.t.timestamps", "true").set("table.t.exclude-columns", "seen");
        change("""
                CREATE TABLE t (id int PRIMARY KEY, doc json, at point, n numeric, body text, seen int);
                ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
                INSERT INTO t VALUES (1, '{"a": 1}', '(1,2)', 1.0, repeat('x', 9000), 0), (2, NULL, NULL, NULL, NULL, 0)""");
        List<String> first = pair.target.rows("TABLE t ORDER BY id");

        change("""
                UPDATE t SET seen = 1; COMMIT; UPDATE t SET body = body || ''; COMMIT;
                UPDATE t SET n = n + 1; UPDATE t SET n = n - 1""");
        change("UPDATE t SET seen = 2");
        assertThat(pair.target.rows("TABLE t ORDER BY id")).isEqualTo(first);

        change("""
                UPDATE t SET seen = 3; COMMIT; UPDATE t SET n = n * 1.0; COMMIT; UPDATE t SET seen = 4; COMMIT;
                UPDATE t SET body = repeat('y', 9000) WHERE id = 1; COMMIT; UPDATE t SET body = '' WHERE id = 2""");
        assertThat(pair.target.rows("SELECT id, n, left(body, 1), _valid_to IS NULL FROM t ORDER BY id, _valid_from"))
                .containsExactly("1|1.0|x|f", "1|1.00|x|f", "1|1.00|y|t", "2|null|null|f", "2|null||t");
    }

    @Test
    void syncedAtGrowsWithEveryWriteAndADeadLetterKeepsItsTablesRules() {
        pair.source.execute(ORDERS);
        pair.set("table.orders.timestamps", "true")
                .set("table.orders.keep", "deleted")
                .set("errors.policy", "dead-letter")
                .set("target.writers", "2");
        pair.catchUp().assertExit(0);
        String seen = pair.target.value("SELECT max(_synced_at) FROM orders");
        pair.target.execute("ALTER TABLE orders ADD CONSTRAINT open CHECK (state <> 'held')");
        String before = pair.source.value("SELECT date_trunc('milliseconds', now())");
        change("UPDATE orders SET state = 'held' WHERE id = 1; DELETE FROM orders WHERE id = 2");
        String changed =
                "SELECT id FROM orders WHERE _synced_at > '%s' AND _committed_at BETWEEN '%s' AND _synced_at ORDER BY id"
                        .formatted(seen, before);
        assertThat(pair.target.rows(changed)).containsExactly("2");

        pair.target.execute("ALTER TABLE orders DROP CONSTRAINT open");
        pair.command("dead-letters", "retry").assertExit(0);
        assertThat(pair.target.rows(changed)).containsExactly("1", "2");
        assertThat(pair.target.rows(KEPT)).containsExactly("1|held|9000|f", "2|new|0|t", "3|new|0|f");
    }

    @Test
    void eachOriginTouchesOnlyItsOwnRowsAndGetsColumnsInItsOwnTime() {
        String shards =
                "CREATE SCHEMA %1$s; CREATE TABLE %1$s.orders (id int PRIMARY KEY, v text NOT NULL); INSERT INTO %1$s.orders VALUES (1, 'x')";
        String rows = "SELECT substr(_origin, 15), id, v, n FROM orders ORDER BY 1, 2";
        pair.source.execute(shards.formatted("a") + "; " + shards.formatted("b"));
        shared(pair).catchUp().assertExit(0);
        try (Database other = Database.source()) {
            other.execute(shards.formatted("c") + "; ALTER TABLE c.orders ADD n int");
            SyncPair second = shared(new SyncPair(other, pair.target));
            second.catchUp().assertExit(0);

            change(
                    "ALTER TABLE a.orders ADD n int DEFAULT 7; TRUNCATE b.orders; INSERT INTO b.orders VALUES (2, 'y'); UPDATE a.orders SET id = 3");
            assertThat(pair.target.rows(rows)).containsExactly("a|3|x|7", "b|2|y|null", "c|1|x|null");
            pair.target.execute("UPDATE orders SET v = 'wrong'");
            pair.command("verify", "--repair").assertExit(0);
            assertThat(pair.target.rows(rows)).containsExactly("a|3|x|7", "b|2|y|null", "c|1|wrong|null");

            second.set("table.*.orders.origin", pair.source.name() + ".a");
            assertThat(second.set("snapshot.existing-rows", "replace")
                            .catchUp()
                            .assertExit(3)
                            .err())
                    .contains("also writes public.orders");
        }
    }

    @Test
    void aFiringCascadeBetweenSharedTablesPassesOnlyIfEachOriginsSourceHasIt() {
        String shard = """
            CREATE SCHEMA %1$s; CREATE TABLE %1$s.orders (id int PRIMARY KEY); INSERT INTO %1$s.orders VALUES (1), (2);
            CREATE TABLE %1$s.items (id int PRIMARY KEY, o int CONSTRAINT link REFERENCES %1$s.orders ON DELETE CASCADE);
            INSERT INTO %1$s.items VALUES (1, 1), (2, 2);""";
        pair.set("table.*.origin", "{schema}").set("target.fire-triggers", "true");
        pair.set("table.*.orders.rename", "public.orders").set("table.*.items.rename", "public.items");
        change(shard.formatted("a") + shard.formatted("b"));
        pair.target.execute("ALTER TABLE items ADD FOREIGN KEY (_origin, o) REFERENCES orders ON DELETE CASCADE");
        change("DELETE FROM a.orders WHERE id = 1");
        pair.target.execute("DELETE FROM orders WHERE id = 2; INSERT INTO orders VALUES (7, 'b')");
        pair.command("resync", "a.items").assertExit(0);
        assertThat(pair.target.rows("SELECT _origin, id FROM items ORDER BY 1, 2"))
                .containsExactly("a|2", "b|1", "b|2");
        pair.command("verify").assertExit(0);

        pair.source.execute("ALTER TABLE b.items DROP CONSTRAINT link; DELETE FROM b.orders");
        assertThat(pair.catchUp().assertExit(3).err()).contains("the source has no such cascade");
        assertThat(pair.target.rows("TABLE items")).hasSize(3);
    }

    private static SyncPair shared(SyncPair sync) {
        return sync.set("table.*.orders.rename", "public.orders").set("table.*.orders.origin", "{sync}.{schema}");
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.catchUp().assertExit(0);
    }
}
