package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A live sync stops on, copies again or reports whatever would otherwise leave the target wrong in silence. */
class FailClosedIT {
    private static final String ORDERS =
            "CREATE TABLE orders (id int PRIMARY KEY, v text); INSERT INTO orders VALUES (1, 'a'), (2, 'a')";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void aSecondSyncIsRefusedATableUntilTheFirstIsDropped() {
        pair.syncAndAssertEqual(ORDERS);
        try (Database other = Database.source()) {
            other.execute("CREATE TABLE orders (id int PRIMARY KEY, v text); INSERT INTO orders VALUES (3, 'b')");
            SyncPair second = new SyncPair(other, pair.target).set("snapshot.existing-rows", "replace");
            assertThat(second.command("status").assertExit(2).err()).contains("Its syncs are: " + pair.source.name());
            assertThat(second.command("check").assertExit(1).out()).contains("also writes public.orders");
            assertThat(second.catchUp().assertExit(3).err())
                    .containsPattern("copysync drop .* --set name=" + pair.source.name() + "\n");
            assertThat(other.rows("SELECT 1 FROM pg_replication_slots WHERE database = current_database()"))
                    .isEmpty();
            pair.target.assertEquals(pair.source);

            pair.command("drop").assertExit(0);
            second.syncAndAssertEqual();
        }
    }

    @Test
    void aTableThatTradesNamesWithOneBeingCopiedLosesNoChange() throws SQLException {
        pair.source.execute(ORDERS + "; CREATE TABLE marks (id int PRIMARY KEY)");
        pair.set("source.schema-interval", "100ms").start();
        pair.awaitEqual();
        try (Connection open = pair.source.connect()) {
            // The snapshot of the new table waits for this transaction.
            Sql.execute(open, "BEGIN; SELECT txid_current()");
            pair.source.execute("CREATE TABLE staged (id int PRIMARY KEY, v text)");
            pair.awaitInTarget("SELECT count(*) FROM staged", "0");
            pair.source.execute("ALTER TABLE orders RENAME TO old; ALTER TABLE staged RENAME TO orders");
            pair.awaitInTarget("SELECT count(*) FROM old", "0");
            pair.source.execute(
                    "UPDATE old SET v = 'b' WHERE id = 1; DELETE FROM old WHERE id = 2; INSERT INTO marks VALUES (1)");
            pair.awaitInTarget("SELECT count(*) FROM marks", "1");
            pair.source.execute(
                    "ALTER TABLE orders RENAME TO staged; ALTER TABLE old RENAME TO orders; INSERT INTO marks VALUES (2)");
            pair.awaitInTarget("SELECT count(*) FROM marks", "2");
        }
        pair.awaitEqual();
    }

    @Test
    void anExclusionMustMatchOnceAndFollowsItsTableOrStops() {
        pair.source.execute(
                "CREATE TABLE users (id int PRIMARY KEY, ssn text, pin text, age int); INSERT INTO users VALUES (1, 's', 'p', 2)");
        assertThat(pair.set("table.users.exclude-columns", "snn")
                        .catchUp()
                        .assertExit(2)
                        .err())
                .contains("snn matches no column");
        assertThat(pair.target.value("SELECT to_regclass('users')")).isEqualTo("null");

        pair.set("table.users.exclude-columns", "ssn,pin").catchUp().assertExit(0);
        pair.source.execute("ALTER TABLE users DROP pin");
        pair.catchUp().assertExit(0);

        pair.source.execute("ALTER TABLE users RENAME TO people");
        assertThat(pair.catchUp().assertExit(3).err()).contains("--set table.public.people.exclude-columns=ssn");
        pair.set("table.public.people.exclude-columns", "ssn").catchUp().assertExit(0);
        assertThat(pair.target.rows("TABLE people")).containsExactly("1|2");
    }

    @Test
    void anInternalErrorThatRepeatsNeedsAPerson() {
        pair.syncAndAssertEqual(ORDERS);
        pair.target.execute("""
                CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE data_corrupted; END $$;
                CREATE TRIGGER broken AFTER INSERT ON orders EXECUTE FUNCTION broken();
                ALTER TABLE orders ENABLE ALWAYS TRIGGER broken""");
        pair.source.execute("INSERT INTO orders VALUES (3, 'c')");
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.orders", "without progress");
        pair.target.execute("DROP TRIGGER broken ON orders");
        pair.syncAndAssertEqual();
    }

    @Test
    void aKeyTooLongForTheTargetsIndexNamesItsTableAndCanBeSetAside() {
        pair.source.execute("""
                CREATE TABLE pages (url text, n int); ALTER TABLE pages REPLICA IDENTITY FULL;
                INSERT INTO pages SELECT string_agg(md5(g::text), ''), 1 FROM generate_series(1, 200) g;
                INSERT INTO pages VALUES ('short', 2)""");
        pair.set("table.pages.key", "url");
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.pages", "--set errors.policy=dead-letter");
        pair.set("errors.policy", "dead-letter").catchUp().assertExit(0);
        assertThat(pair.target.rows("TABLE pages")).containsExactly("short|2");
        assertThat(pair.json(0, "status").get("deadLetters").asInt()).isEqualTo(1);
    }

    @Test
    void aTableWithoutColumnsIsLeftOutUntilItHasOne() {
        pair.source.execute(ORDERS + "; CREATE TABLE bare (); INSERT INTO bare DEFAULT VALUES");
        assertThat(pair.command("check").assertExit(0).out()).contains("public.bare has no columns");
        pair.syncAndAssertEqual();
        pair.syncAndAssertEqual("ALTER TABLE bare ADD id serial PRIMARY KEY; INSERT INTO bare DEFAULT VALUES");
        pair.syncAndAssertEqual("ALTER TABLE bare DROP id; INSERT INTO bare DEFAULT VALUES; DELETE FROM orders");
        pair.source.execute("DELETE FROM bare");
    }

    @Test
    void aPublishedTableWithoutColumnsHoldsUpNoOther() {
        pair.source.execute(ORDERS + "; CREATE TABLE bare (); CREATE PUBLICATION every FOR ALL TABLES");
        pair.set("source.publication", "every").syncAndAssertEqual();
        pair.syncAndAssertEqual("INSERT INTO bare DEFAULT VALUES; TRUNCATE bare; DELETE FROM orders WHERE id = 1");
        pair.command("verify").assertExit(0);
    }

    @Test
    void aDeclaredKeyThatIsNotUniqueStopsTheCopyUnderAnyPolicy() {
        pair.source.execute(
                "CREATE TABLE hits (page text, n int); ALTER TABLE hits REPLICA IDENTITY FULL; INSERT INTO hits VALUES ('a', 1), ('a', 2)");
        pair.set("table.hits.key", "page").set("errors.policy", "dead-letter");
        assertThat(pair.catchUp().assertExit(3).err()).contains("does not tell the rows of public.hits apart");
    }

    @Test
    void aTriggerThatIsAddedBesideARunningSyncStopsItBeforeItsEffectsAreCommitted() {
        pair.source.execute(ORDERS);
        pair.set("target.url", pair.target.ownerUrl()).start();
        pair.awaitEqual();
        pair.target.execute("""
                CREATE FUNCTION mark() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.v = new.v || 1; RETURN new; END';
                CREATE TRIGGER mark BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION mark()""");
        pair.source.execute("INSERT INTO orders VALUES (99, 'x')");
        assertThat(pair.ended())
                .failsWithin(Duration.ofSeconds(60))
                .withThrowableThat()
                .withMessageContaining("a second time");
        assertThat(pair.target.rows("SELECT v FROM orders WHERE id = 99")).isEmpty();
    }

    @Test
    void aTriggerOfTheTargetsOwnStopsTheCopyOfAWholeSchema() {
        try (SyncPair whole = Dumps.pair()) {
            whole.source.execute(ORDERS);
            whole.target.execute("""
                    CREATE TABLE orders (id int PRIMARY KEY, v text);
                    CREATE TRIGGER noop BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""");
            whole.set("target.url", whole.target.ownerUrl()).set("target.owners", "false");
            assertThat(whole.catchUp().assertExit(3).err()).contains("public.orders", "a second time");
            assertThat(whole.target.rows("TABLE orders")).isEmpty();
        }
    }

    @Test
    void triggersThatTheRoleMayNotTurnOffStopTheSyncWithFixesThatWork() {
        pair.source.execute(ORDERS);
        pair.target.execute("""
                CREATE TABLE orders (id int PRIMARY KEY, v text);
                CREATE TRIGGER noop BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""");
        pair.set("target.url", pair.target.ownerUrl());
        assertThat(pair.command("check").out()).contains("public.orders", "a second time");
        String stop = pair.catchUp().assertExit(3).err();
        assertThat(stop).contains("public.orders", "--set target.fire-triggers=true");
        assertThat(pair.target.rows("TABLE orders")).isEmpty();
        pair.set("target.fire-triggers", "true").syncAndAssertEqual();

        pair.unset("target.fire-triggers").target.execute("""
                DROP TRIGGER noop ON orders; CREATE RULE twice AS ON DELETE TO orders DO ALSO NOTIFY deleted""");
        pair.catchUp().assertExit(3);
        pair.target.execute(stop.substring(stop.indexOf("GRANT"), stop.lastIndexOf(';')));
        pair.syncAndAssertEqual();
        pair.target.execute("REVOKE SET ON PARAMETER session_replication_role FROM " + pair.target.name());
    }

    @Test
    void theLagGrowsWhileNothingIsReadOrWritten() throws SQLException {
        pair.source.execute(ORDERS);
        try (Connection open = pair.source.connect()) {
            pair.syncAndAssertEqual();
            // The copy that resync asks for waits for this transaction, and no other table streams meanwhile.
            Sql.execute(open, "BEGIN; SELECT txid_current()");
            pair.target.execute("INSERT INTO copysync." + pair.source.name() + " VALUES ('resync/*', '')");
            pair.source.execute("INSERT INTO orders VALUES (3, 'c')");
            SyncSupervisor sync = pair.start();
            SyncPair.eventually(() -> assertThat(sync.meters().lag()).isGreaterThan(Duration.ofSeconds(1)));
        }
        pair.awaitEqual();
    }
}
