package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CutoverIT {
    private static final String TABLE = "CREATE TABLE t (id serial PRIMARY KEY, v text)";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("cutover.quiet", "50ms");

    @Test
    void whatTheSyncNoLongerFeedsStaysAndIsNamed() {
        pair.syncAndAssertEqual(TABLE + "; CREATE TABLE old (id int PRIMARY KEY); INSERT INTO t VALUES (1, 'stale')");
        pair.source.execute("DROP TABLE old; ALTER TABLE t DROP v");

        assertThat(pair.command("cutover").assertExit(0).out())
                .contains("stale values in the table public.old, the column public.t.v,");

        assertThat(pair.target.value("SELECT v, to_regclass('old') FROM t")).isEqualTo("stale|old");
    }

    @Test
    void aSyncFlowsOnAfterEveryRefusalAndEndsForGoodAfterTheCutover() throws Exception {
        pair.both(TABLE);
        pair.command("cutover").assertExit(2);
        pair.start();
        pair.awaitEqual();
        try (Connection writer = Connections.open(ServerUrl.parse(pair.source.url() + "?application_name=shop"))) {
            Sql.execute(writer, "BEGIN; INSERT INTO public.t (v) VALUES ('open')");
            assertThat(pair.command("cutover", "--timeout", "1ms").assertExit(3).err())
                    .contains("still open", "(shop");
            Sql.execute(writer, "COMMIT");
        }
        pair.awaitEqual();

        assertThat(writingAfter("Carried", "INSERT INTO t VALUES (-1, 'late')"))
                .contains("during the cutover", "public.t");
        assertThat(writingAfter("Carried", "SELECT nextval('t_id_seq')")).contains("the sequence public.t_id_seq");
        pair.awaitEqual();

        assertThat(pair.command("cutover", "--skip-verify").assertExit(0).out())
                .contains("1 sequence", "Point the application");
        pair.ended().orTimeout(1, TimeUnit.MINUTES).join();
        assertThat(pair.target.value("INSERT INTO t (v) VALUES ('new') RETURNING id"))
                .isEqualTo("3");
        assertThat(pair.catchUp().assertExit(3).err()).contains("was cut over");
        pair.command("resync").assertExit(3);
        pair.command("cutover").assertExit(0);
        assertThat(pair.json(0, "status").get("state").asText()).isEqualTo("cut over");

        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo("3");
    }

    @Test
    void aBackgroundWorkersOpenTransactionKeepsTheCutoverWaiting() throws Exception {
        String tables = TABLE + "; CREATE TABLE gate (id int PRIMARY KEY)";
        pair.both(tables);
        pair.syncAndAssertEqual();
        try (Database feeder = Database.source()) {
            feeder.execute(tables + "; CREATE PUBLICATION feed FOR TABLE t, gate");
            feeder.execute("SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");
            pair.source.execute(
                    "CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION feed WITH (create_slot = false, copy_data = false)"
                            .formatted(feeder.name(), feeder.url()));
            try (Connection reader = pair.source.connect()) {
                Sql.execute(reader, "BEGIN; LOCK TABLE public.gate IN SHARE MODE");
                feeder.execute("INSERT INTO t (v) VALUES ('fed'); INSERT INTO gate VALUES (1)");
                String worker = "SELECT pid FROM pg_locks WHERE relation = 'gate'::regclass AND NOT granted";
                SyncPair.eventually(() -> assertThat(pair.source.rows(worker)).hasSize(1));

                assertThat(pair.command("cutover", "--timeout", "1ms")
                                .assertExit(3)
                                .err())
                        .contains("still open", "process " + pair.source.value(worker));

                Sql.execute(reader, "COMMIT");
                SyncPair.eventually(
                        () -> assertThat(pair.source.rows("TABLE gate")).hasSize(1));
            } finally {
                pair.source.execute("DROP SUBSCRIPTION " + feeder.name());
            }
        }
        pair.command("cutover").assertExit(0);
        assertThat(pair.target.rows("SELECT v FROM t")).containsExactly("fed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"is quiet", "Compared", "Ended"})
    void aCutoverThatDiesAfterAStepCanBeRunAgainAndLeavesAWayBack(String step) {
        pair.both(TABLE);
        pair.syncAndAssertEqual("INSERT INTO t (v) VALUES ('a'), ('b'); SELECT lo_from_bytea(4711, 'x')");
        assertThatThrownBy(() -> cutOver(true, step, () -> {
                    throw new IllegalStateException("died");
                }))
                .hasMessage("died");
        pair.command("cutover", "--fall-back").assertExit(0);

        pair.target.execute("INSERT INTO t (v) VALUES ('c'); DELETE FROM t WHERE id = 1; SELECT lo_put(4711, 0, 'y')");
        pair.set("source.url", pair.target.url()).set("target.url", pair.source.url());
        // Once the sync has ended, the target may have been written before the way back was ready.
        assertThat(pair.syncAndAssertEqual()).isEqualTo(step.equals("Ended") ? 2 : 0);

        pair.command("cutover", "--fall-back").assertExit(0);
        assertThat(pair.source.rows("INSERT INTO t (v) VALUES ('d') RETURNING id, encode(lo_get(4711), 'escape')"))
                .containsExactly("4|y");
        pair.set("source.url", pair.source.url()).set("target.url", pair.target.url());
        assertThat(pair.syncAndAssertEqual()).isZero();
    }

    @Test
    void whatWouldBeLostStopsTheCutover() {
        pair.set("errors.policy", "dead-letter");
        pair.both(TABLE);
        pair.target.execute(
                "ALTER TABLE t ADD CONSTRAINT short CHECK (length(v) < 3); SELECT lo_from_bytea(4711, 'own')");
        pair.both("CREATE UNLOGGED TABLE carts (id int); INSERT INTO carts VALUES (1)");
        pair.source.execute("INSERT INTO t (v) VALUES ('long'); SELECT lo_from_bytea(4711, 'x')");
        pair.settle();
        assertThat(pair.command("cutover", "--dry-run").assertExit(3).err()).contains("1 dead letter");
        assertThat(pair.command("cutover").assertExit(3).err()).contains("1 dead letter");

        pair.target.execute("ALTER TABLE t DROP CONSTRAINT short");
        pair.command("dead-letters", "retry").assertExit(0);
        assertThat(pair.command("cutover").assertExit(3).err()).contains("public.carts holds rows");
        pair.set("snapshot.existing-rows", "replace");
        String refusal = pair.command("cutover").assertExit(3).err();
        pair.target.execute(refusal.substring(refusal.indexOf("SELECT lo_unlink")));
        pair.command("cutover").assertExit(0);
        assertThat(pair.target.value("SELECT encode(lo_get(4711), 'escape')")).isEqualTo("x");
    }

    @Test
    void whatBypassesTheRulesStaysBehindIfARuleHidesAnything() {
        pair.set("table.*.exclude-columns", "secret");
        pair.both("CREATE UNLOGGED TABLE carts (id int, secret text)");
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, secret oid);
                INSERT INTO t VALUES (1, lo_from_bytea(0, 'x')); INSERT INTO carts VALUES (1, 'x')""");
        pair.settle();
        assertThat(pair.command("cutover").assertExit(0).out())
                .contains("Large objects are not carried", "The rows of public.carts");
        assertThat(pair.target.rows("SELECT oid FROM pg_largeobject_metadata UNION ALL SELECT id FROM carts"))
                .isEmpty();
    }

    @Test
    void aCutoverOfSomeTablesNeedsTheSyncsSettingsAndKeepsTheTargetsOwnRows() {
        pair.both("""
                CREATE SEQUENCE unowned; CREATE TABLE t (id int PRIMARY KEY DEFAULT nextval('unowned'), secret text);
                CREATE UNLOGGED TABLE carts (id int)""");
        pair.source.execute(
                "CREATE TABLE hidden (id int PRIMARY KEY); INSERT INTO t DEFAULT VALUES; INSERT INTO carts VALUES (1)");
        pair.target.execute("INSERT INTO carts VALUES (2)");
        Map<String, String> own = Map.of(
                "tables.include", "t,carts,hidden", "tables.exclude", "hidden", "table.t.exclude-columns", "secret");
        own.forEach(pair::set);
        pair.settle();
        assertThat(pair.set("tables.include", "carts")
                        .command("cutover")
                        .assertExit(2)
                        .err())
                .contains("otherwise than the sync");
        for (String forgotten : own.keySet()) {
            own.forEach(pair::set);
            assertThat(pair.unset(forgotten).command("cutover").assertExit(3).err())
                    .contains("these settings lack: " + forgotten);
        }
        own.forEach(pair::set);
        pair.command("cutover").assertExit(0);
        assertThat(pair.target.rows("SELECT id, nextval('unowned') FROM carts")).containsExactly("2|2");
    }

    private String writingAfter(String step, String sql) {
        return assertThrows(NeedsAttentionException.class, () -> cutOver(false, step, () -> pair.source.execute(sql)))
                .getMessage();
    }

    private void cutOver(boolean fallBack, String step, Runnable afterIt) {
        Cutover.run(pair.settings(), new Cutover.Options(false, Duration.ofMinutes(1), fallBack, false), line -> {
            if (line.contains(step)) {
                afterIt.run();
            }
        });
    }
}
