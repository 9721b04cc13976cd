package io.copysync.drain;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.postgres.Sql;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table that keeps its past gets the states that PostgreSQL's log has, whatever has it copied again. */
class PostgresDrainIT {
    private static final String STATES = "SELECT string_agg(state, ' ' ORDER BY id, _valid_from) FROM orders";
    private static final String BACKLOG = """
    UPDATE orders SET state = 'paid' WHERE id = 1; UPDATE orders SET state = 'sent' WHERE id = 1;
    INSERT INTO orders (id, state) VALUES (2, 'fraud'); DELETE FROM orders WHERE id = 2""";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("table.orders.keep", "history");

    @Test
    void rowsOfEachEarlierShapeKeepTheirValuesAndTodaysRules() {
        pair.set("column.card*.mask", "last-2")
                .set("table.orders.exclude-columns", "pin*")
                .set("table.orders.where", "state <> 'cart'");
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, pin text, state text, qty int, note text NOT NULL, card text)",
                "INSERT INTO orders VALUES (1, 'secret', 'new', 1, 'a', 'secret11')");
        commit("""
    UPDATE orders SET state = 'paid', note = 'b', card = 'secret22'; INSERT INTO orders VALUES (2, '', 'cart', 1, 'secret', '');
    ALTER TABLE orders ALTER qty TYPE bigint, DROP note; UPDATE orders SET qty = 5000000000 WHERE id = 1;
    ALTER TABLE orders RENAME qty TO amount; ALTER TABLE orders ADD scratch varchar; UPDATE orders SET state = 'held', scratch = 'secret' WHERE id = 1;
    ALTER TABLE orders DROP scratch, DROP pin, DROP card, ADD box text; UPDATE orders SET state = 'sent', box = 'big' WHERE id = 1""");
        pair.set("column.box.mask", "none");
        catchUp();
        assertThat(pair.target.rows("SELECT state, amount, note, card, box FROM orders ORDER BY _valid_from"))
                .containsExactly(
                        "new|1|a|******11|null",
                        "paid|1|b|******22|null",
                        "paid|5000000000|null|******22|null",
                        "held|5000000000|null|******22|null",
                        "sent|5000000000|null|null|big");
        assertThat(pair.target.rows("SELECT 1 FROM orders AS t WHERE t::text LIKE '%secret%'"))
                .isEmpty();
        assertThat(gaps()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE orders ADD fresh int; UPDATE orders SET fresh = 3 - id; ALTER TABLE orders DROP id; ALTER TABLE orders RENAME fresh TO id; ALTER TABLE orders ADD PRIMARY KEY (id)",
                "ALTER TABLE orders RENAME id TO x; ALTER TABLE orders RENAME other TO id; ALTER TABLE orders RENAME x TO other",
                "ALTER TABLE orders ADD fresh text; ALTER TABLE orders ALTER fresh SET STORAGE EXTERNAL; UPDATE orders SET fresh = upper(terms); ALTER TABLE orders DROP terms; ALTER TABLE orders RENAME fresh TO terms"
            })
    void noVersionGetsALargeValueFromTheColumnWhoseNameAnotherHasTaken(String migration) {
        start("""
                CREATE TABLE orders (id int PRIMARY KEY, other int, state text, terms text);
                ALTER TABLE orders ALTER terms SET STORAGE EXTERNAL""", "INSERT INTO orders VALUES (1, 2, 'new a', repeat('a', 9000)), (2, 1, 'new b', repeat('b', 9000))");
        // In one transaction, the table is never published without a key.
        pair.source.execute(migration);
        commit("UPDATE orders SET state = 'paid a' WHERE state = 'new a'");
        catchUp();

        String paid = "SELECT DISTINCT left(terms, 1) FROM orders WHERE state = 'paid a'";
        assertThat(pair.target.rows(paid)).isEqualTo(pair.source.rows(paid));
        assertThat(gaps()).singleElement().asString().contains("has taken");
    }

    @Test
    void underFullIdentityARenamedColumnsLargeValueComesFromTheLog() {
        start("""
                CREATE TABLE orders (id int PRIMARY KEY, state text, terms text, draft text);
                ALTER TABLE orders ALTER draft SET STORAGE EXTERNAL, REPLICA IDENTITY FULL""", "INSERT INTO orders VALUES (1, 'new', 'old', repeat('d', 9000))");
        commit("ALTER TABLE orders DROP terms");
        catchUp();
        commit("ALTER TABLE orders RENAME draft TO terms; UPDATE orders SET state = 'paid'");
        catchUp();

        assertThat(pair.target.rows("SELECT length(terms) FROM orders WHERE state = 'paid'"))
                .containsExactly("9000");
        assertThat(gaps()).isEmpty();
    }

    @Test
    void aColumnThatWasRenamedAndDroppedDoesNotPassForANewOneOfItsType() {
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, state text, note text)",
                "INSERT INTO orders VALUES (1, 'new', 'a note')");
        commit(
                "ALTER TABLE orders RENAME note TO old_note; UPDATE orders SET state = 'paid'; ALTER TABLE orders DROP old_note, ADD box text");
        catchUp();

        assertThat(pair.target.rows("SELECT state, box FROM orders ORDER BY _valid_from"))
                .containsExactly("new|null", "paid|null");
        assertThat(gaps()).singleElement().asString().contains("which columns");
    }

    @Test
    void aHiddenColumnDoesNotPassForANewOneThatHasItsLastName() {
        pair.set("table.orders.exclude-columns", "pin*");
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, state text, pin text)",
                "INSERT INTO orders VALUES (1, 'new', 'secret')");
        commit(
                "ALTER TABLE orders RENAME pin TO note; UPDATE orders SET state = 'paid'; ALTER TABLE orders DROP note, ADD note text; UPDATE orders SET state = 'sent', note = 'fine'");
        pair.set("column.note.mask", "none");
        catchUp();
        assertThat(pair.target.rows("SELECT state, note FROM orders ORDER BY _valid_from"))
                .containsExactly("new|null", "paid|null", "sent|fine");
        assertThat(gaps()).singleElement().asString().contains("which columns");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE orders ALTER qty TYPE bigint",
                "ALTER TABLE orders ADD at float DEFAULT random(), DROP qty",
                "ALTER TABLE orders ALTER qty TYPE smallint",
                "ALTER TABLE orders ADD CONSTRAINT u UNIQUE (id, state); ALTER TABLE orders REPLICA IDENTITY USING INDEX u; ALTER TABLE orders REPLICA IDENTITY DEFAULT; ALTER TABLE orders ALTER qty TYPE numeric",
                "DROP TABLE orders"
            })
    void keptDeletesGetRowsThatCameAndWentInTheBacklog(String ddl) {
        pair.set("table.orders.keep", "deleted");
        startOrders();
        commit(BACKLOG + "; " + ddl);
        pair.catchUp().assertExit(0);
        assertThat(pair.target.rows("SELECT id, state, _deleted_at IS NOT NULL FROM orders ORDER BY id"))
                .containsExactly("1|sent|f", "2|fraud|t");
        assertThat(gaps()).isEmpty();
    }

    @Test
    void resyncAChangedRuleAndADroppedTableLoseNothing() {
        startOrders();
        commit(BACKLOG);
        pair.command("resync").assertExit(0);
        commit("UPDATE orders SET state = 'late'; UPDATE orders SET state = 'lost'");
        pair.set("table.orders.timestamps", "true");
        catchUp();
        commit(
                "UPDATE orders SET state = 'found'; ALTER TABLE orders DROP qty; UPDATE orders SET state = 'done'; DROP TABLE orders");
        pair.catchUp().assertExit(0);
        assertThat(pair.target.value(STATES)).isEqualTo("new paid sent late lost found done fraud");
        assertThat(gaps()).isEmpty();
    }

    @Test
    void resyncGetsARenamedTablePastARejectedRowWhileOthersFlow() {
        pair.set("table.orders.rename", "sales");
        pair.source.execute("CREATE TABLE other (id int PRIMARY KEY)");
        startOrders();
        pair.target.execute("ALTER TABLE sales ADD CHECK (state <> 'bad')");
        commit(
                "INSERT INTO orders (id, state) VALUES (9, 'bad'); UPDATE orders SET state = 'good'; INSERT INTO other VALUES (1)");
        pair.catchUp().assertExit(3);

        pair.command("resync", "orders").assertExit(0);

        assertThat(pair.target.rows("SELECT state FROM sales WHERE id = 9")).containsExactly("good");
        assertThat(pair.target.rows("SELECT id FROM other")).containsExactly("1");
        assertThat(pair.json(0, "status").at("/gaps/0/table").asText()).isEqualTo("public.sales");
    }

    @Test
    void eachShardKeepsItsBacklogWhenTheSecondGainsAColumn() {
        pair.set("table.s*.orders.rename", "public.orders").set("table.s*.orders.origin", "{schema}");
        String shard =
                "CREATE SCHEMA %1$s; CREATE TABLE %1$s.orders (id int PRIMARY KEY, state text); INSERT INTO %1$s.orders VALUES (1, 'new')";
        start(shard.formatted("s1"), shard.formatted("s2"));
        commit("ALTER TABLE s1.orders ADD n int");
        catchUp();
        commit(
                "UPDATE s2.orders SET state = 'paid'; ALTER TABLE s2.orders ADD n int; UPDATE s2.orders SET n = 1; UPDATE s2.orders SET state = 'sent'");
        catchUp();
        assertThat(pair.target.rows("SELECT _origin, state, n FROM orders ORDER BY 1, _valid_from"))
                .containsExactly("s1|new|null", "s2|new|null", "s2|paid|null", "s2|paid|1", "s2|sent|1");
    }

    @Test
    void aRowThatEntersAFilterWithoutItsLargeValueLeavesAGapForItselfAlone() {
        pair.set("table.orders.where", "state <> 'cart'");
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, state text, terms text); ALTER TABLE orders ALTER terms SET STORAGE EXTERNAL",
                "INSERT INTO orders VALUES (1, 'new', repeat('x', 9000)), (2, 'cart', repeat('y', 9000))");
        commit(
                "UPDATE orders SET state = 'paid'; UPDATE orders SET state = 'packed'; UPDATE orders SET state = 'sent'");
        catchUp();
        assertThat(pair.target.value(STATES)).isEqualTo("new paid packed sent sent");
        assertThat(gaps()).singleElement().asString().contains("REPLICA IDENTITY FULL");
    }

    @Test
    void aFilterThatReadsOnlyAnOmittedValueKeepsItsVerdict() {
        pair.set("table.orders.where", "terms LIKE 'x%'");
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, state text, terms text); ALTER TABLE orders ALTER terms SET STORAGE EXTERNAL",
                "INSERT INTO orders VALUES (1, 'new', repeat('x', 9000)), (2, 'new', repeat('y', 9000))");
        commit("UPDATE orders SET state = 'paid'; UPDATE orders SET state = 'sent'");
        catchUp();
        assertThat(pair.target.value(STATES)).isEqualTo("new paid sent");
    }

    @Test
    void aDroppedTablesFilterHoldsWithItsCollation() {
        pair.set("table.orders.where", "upper(state) <> 'éTé'");
        start("CREATE TABLE orders (id int PRIMARY KEY, state text COLLATE \"C\")");
        commit(BACKLOG + "; INSERT INTO orders VALUES (3, 'été'); DROP TABLE orders");
        pair.catchUp().assertExit(0);
        assertThat(pair.target.value(STATES)).isEqualTo("fraud");
    }

    @Test
    void aPendingSpellAndALostSlotAreGapsThatStatusShows() {
        startOrders();
        commit(BACKLOG + "; ALTER TABLE orders REPLICA IDENTITY NOTHING");
        pair.catchUp().assertExit(3);
        assertThat(pair.json(0, "status").at("/gaps/0/to").isNull()).isTrue();
        commit(
                "ALTER TABLE orders REPLICA IDENTITY DEFAULT; UPDATE orders SET state = 'unseen'; UPDATE orders SET state = 'done'");
        catchUp();
        assertThat(pair.target.value(STATES)).isEqualTo("new paid sent done fraud");

        SyncPair.eventually(
                () -> pair.source.value(
                        "SELECT pg_drop_replication_slot(slot_name)::text FROM pg_replication_slots WHERE database = current_database()"));
        commit("UPDATE orders SET state = 'back'");
        pair.command("resync").assertExit(0);
        JsonNode gap = pair.json(0, "status").at("/gaps/1");
        assertThat(gap.get("table").asText()).isEqualTo("public.orders");
        assertThat(pair.target.rows("SELECT _valid_from = '%s', _valid_to = '%s' FROM orders WHERE state = 'done'"
                        .formatted(gap.get("from").asText(), gap.get("to").asText())))
                .containsExactly("t|t");
        assertThat(pair.command("status").out()).contains("Gaps", "since it was pending", "log was lost");
    }

    @Test
    void aRotatedTableLeavesItsLastStatesUnderItsOldName() {
        pair.set("table.orders_old.keep", "history");
        startOrders();
        commit(
                BACKLOG
                        + "; ALTER TABLE orders RENAME TO orders_old; CREATE TABLE orders (id int CONSTRAINT k PRIMARY KEY, state text, qty int); INSERT INTO orders VALUES (3, 'fresh')");
        catchUp();
        assertThat(pair.target.value(STATES)).isEqualTo("new paid sent fraud fresh");
    }

    @Test
    void aServiceThatIsStoppedAmidItsCopyGoesBackToTheSnapshot() throws Exception {
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, state text); CREATE TABLE ticks (id int PRIMARY KEY)",
                "INSERT INTO orders VALUES (1, 'new'), (9, 'idle')");
        pair.target.execute("""
    UPDATE orders SET state = 'wrong' WHERE id = 9;
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(9); RETURN NEW; END';
    CREATE TRIGGER hold BEFORE UPDATE ON orders FOR EACH ROW WHEN (OLD.id = 9) EXECUTE FUNCTION hold();
    ALTER TABLE orders ENABLE ALWAYS TRIGGER hold""");
        try (Connection writer = pair.source.connect();
                Connection reader = pair.target.connect()) {
            // The first holds up the snapshot, and the second its merge.
            Sql.execute(writer, "BEGIN; INSERT INTO ticks VALUES (0)");
            Sql.execute(reader, "SELECT pg_advisory_lock(9)");
            commit("UPDATE orders SET state = 'paid' WHERE id = 1");
            pair.target.execute("INSERT INTO copysync.%s VALUES ('resync/\"public\".\"orders\"', '')"
                    .formatted(pair.source.name()));
            pair.start();
            pair.awaitInTarget(STATES, "new paid wrong");
            commit("UPDATE orders SET state = 'packed' WHERE id = 1; INSERT INTO ticks VALUES (1)");
            pair.awaitInTarget("SELECT count(*) FROM ticks", "1");
            Sql.execute(writer, "COMMIT");
            pair.awaitInTarget(
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'",
                    "1");
            commit(
                    "UPDATE orders SET state = 'sent' WHERE id = 1; UPDATE orders SET state = 'done' WHERE id = 1; INSERT INTO ticks VALUES (2)");
            pair.awaitInTarget("SELECT count(*) FROM ticks", "3");
            pair.stop();
        }
        catchUp();
        assertThat(pair.target.value(STATES)).isEqualTo("new paid packed sent done wrong idle");
        assertThat(gaps()).isEmpty();
    }

    private void startOrders() {
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, state text NOT NULL, qty int)",
                "INSERT INTO orders VALUES (1, 'new', 1)");
    }

    private void start(String... statements) {
        Stream.of(statements).forEach(pair.source::execute);
        pair.catchUp().assertExit(0);
    }

    /** Runs each statement in a transaction of its own. */
    private void commit(String statements) {
        Stream.of(statements.split(";")).forEach(pair.source::execute);
    }

    private void catchUp() {
        pair.catchUp().assertExit(0);
        pair.command("verify").assertExit(0);
    }

    private List<String> gaps() {
        return pair.json(0, "status").get("gaps").findValuesAsText("why");
    }
}
