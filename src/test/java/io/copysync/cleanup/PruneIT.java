package io.copysync.cleanup;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.migrate.Dumps;
import io.copysync.postgres.Sql;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a sync no longer feeds is named by {@code status} and {@code verify}, and removed by {@code prune}. */
class PruneIT {
    private static final String SHARD =
            "CREATE SCHEMA %1$s; CREATE TABLE %1$s.orders (id int PRIMARY KEY, card text, note text); INSERT INTO %1$s.orders VALUES (1, 'c', 'n');";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void whatTheSyncMadeGoesWithItsDeadLettersAndTheTargetsOwnStays() {
        pair.source.execute("""
            CREATE TABLE users (id int PRIMARY KEY, age int, card text, "pass""port" text, old text);
            CREATE TABLE scans (id int PRIMARY KEY, page text); CREATE TABLE ready (id int PRIMARY KEY);
            CREATE TABLE extended (id int PRIMARY KEY);
            INSERT INTO users VALUES (1, 30, 'SECRET', 'SECRET', 'kept'); INSERT INTO ready VALUES (1)""");
        pair.target.execute("CREATE TABLE ready (id int PRIMARY KEY); CREATE TABLE mine (id int)");
        pair.set("target.url", pair.target.ownerUrl()).set("errors.policy", "dead-letter");
        change("ALTER TABLE users RENAME old TO new");
        change("ALTER TABLE users RENAME new TO newer; ALTER TABLE users RENAME TO people");
        pair.target.execute("""
            ALTER TABLE people ADD score int, ADD CHECK (age < 100); ALTER TABLE scans ADD CHECK (id > 0);
            ALTER TABLE extended ADD remark text""");
        change("UPDATE people SET age = 200; INSERT INTO scans VALUES (-1, 'SECRET')");
        pair.set("table.people.exclude-columns", "card");
        change("ALTER TABLE people DROP \"pass\"\"port\", DROP newer; DROP TABLE scans, ready, extended");

        List<String> leftAlone = List.of("table public.extended stays", "table public.ready stays");
        assertThat(leftovers("status"))
                .containsAll(leftAlone)
                .contains("column public.people card", "column public.people pass\"port", "table public.scans")
                .contains("column public.people newer")
                .hasSize(6);
        assertThat(pair.command("verify").out()).contains("the column public.people.card", "copysync prune");
        assertThat(pair.command("prune", "--dry-run").assertExit(0).out())
                .contains("Would remove the table public.scans.", "DROP TABLE \"public\".\"ready\";");
        assertThat(leftovers("status")).hasSize(6);

        pair.command("prune").assertExit(0);
        assertThat(leftovers("status")).isEqualTo(leftAlone);
        assertThat(columns("people")).containsExactly("id", "age", "score");
        assertThat(pair.target.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"))
                .containsExactly("extended", "mine", "people", "ready");
        assertThat(pair.json(0, "dead-letters", "list").toString())
                .contains("200")
                .doesNotContain("SECRET", "scans");

        change("CREATE TABLE scans (id int PRIMARY KEY); INSERT INTO scans VALUES (5)");
        assertThat(pair.target.rows("TABLE scans")).containsExactly("5");
    }

    @Test
    void aTableOrColumnThatTookALeftoversNameIsTheTargetsOwn() {
        pair.syncAndAssertEqual("CREATE TABLE a (id int PRIMARY KEY, v text); CREATE TABLE b (id int PRIMARY KEY)");
        change("ALTER TABLE a DROP v; DROP TABLE b");
        pair.target.execute("ALTER TABLE a DROP v, ADD v text; DROP TABLE b; CREATE TABLE b (id int)");

        assertThat(leftovers("verify")).isEmpty();
        assertThat(pair.command("prune").assertExit(0).out()).contains("Nothing is left over");
        assertThat(columns("a")).containsExactly("id", "v");
        assertThat(columns("b")).containsExactly("id");
    }

    @Test
    void whatWasMadeFromTheSourcesOwnDdlIsALeftoverOnceItWasFed() {
        try (SyncPair whole = Dumps.pair().set("tables.exclude", "skipped")) {
            whole.source.execute("""
                CREATE TABLE parent (id int PRIMARY KEY, v text); CREATE TABLE skipped (id int PRIMARY KEY);
                CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent) PARTITION BY RANGE (id);
                CREATE TABLE child_1 PARTITION OF child DEFAULT""");
            whole.settle();
            whole.source.execute("ALTER TABLE parent DROP v; DROP TABLE child");
            whole.settle();

            assertThat(whole.command("prune").assertExit(0).out().lines())
                    .containsExactly("Removed the table public.child.", "Removed the column public.parent.v.");
            whole.settle();
            assertThat(whole.json(0, "status").get("leftovers")).isEmpty();
        }
    }

    @Test
    void stateWithoutFootprintsNamesLeftoversAndDropsNone() {
        pair.syncAndAssertEqual(
                "CREATE TABLE a (id int PRIMARY KEY, v text, w text); CREATE TABLE b (id int PRIMARY KEY)");
        pair.set("table.a.exclude-columns", "w");
        change("DROP TABLE b");
        pair.target.execute("DELETE FROM copysync." + pair.source.name() + " WHERE key LIKE 'footprint/%'");
        change("ALTER TABLE a DROP v, ADD x text");
        change("ALTER TABLE a DROP x");

        pair.command("prune").assertExit(0);
        assertThat(leftovers("status"))
                .containsExactly("column public.a v stays", "column public.a w stays", "table public.b stays");
        assertThat(columns("a")).containsExactly("id", "v", "w");
    }

    @Test
    void viewsIndexesAndReadersAreSparedAndARunningSyncGoesOn() throws SQLException {
        pair.syncAndAssertEqual("""
            CREATE TABLE t (id int PRIMARY KEY, big text, viewed text, indexed text, free text);
            ALTER TABLE t ALTER big SET STORAGE EXTERNAL; CREATE TABLE busy (id int PRIMARY KEY);
            INSERT INTO t VALUES (1, repeat('x', 9000))""");
        pair.target.execute(
                "CREATE VIEW report AS SELECT viewed FROM t; CREATE INDEX pair ON t (id, indexed); CREATE INDEX ON t (free)");
        pair.source.execute("ALTER TABLE t DROP viewed, DROP indexed, DROP free; DROP TABLE busy");
        pair.start();
        pair.awaitEqual();
        pair.source.execute("UPDATE t SET id = 2");
        pair.awaitInTarget("SELECT id FROM t", "2");

        assertThat(pair.command("prune", "--dry-run").out()).contains("the view public.report", "index public.pair");
        try (Connection reader = pair.target.connect()) {
            Sql.execute(reader, "BEGIN; TABLE busy");
            assertThat(pair.command("prune").assertExit(3).out())
                    .contains("Removed the column public.t.free.", "the view public.report", "holds a lock")
                    .doesNotContain("CASCADE");
        }
        pair.source.execute("UPDATE t SET id = 3");
        SyncPair.eventually(() -> assertThat(pair.ended().isDone()
                        || pair.target.value("SELECT id FROM t").equals("3"))
                .isTrue());
        assertThat(pair.ended()).isNotDone();

        pair.target.execute("DROP VIEW report; DROP INDEX pair");
        pair.command("prune").assertExit(0);
        assertThat(leftovers("verify")).isEmpty();
    }

    @Test
    void aSharedTableLosesOnlyWhatNoOriginFeeds() {
        String rows = "SELECT _origin, card FROM orders ORDER BY 1";
        pair.source.execute(SHARD.formatted("a") + SHARD.formatted("b"));
        sharded(pair).catchUp().assertExit(0);
        try (Database other = Database.source()) {
            other.execute(SHARD.formatted("c"));
            SyncPair second = sharded(new SyncPair(other, pair.target));
            second.catchUp().assertExit(0);

            change("DROP SCHEMA b CASCADE; ALTER TABLE a.orders DROP card, DROP note");
            other.execute("ALTER TABLE c.orders DROP note");
            second.catchUp().assertExit(0);
            assertThat(leftovers("status"))
                    .containsExactly(
                            "origin public.orders b", "values public.orders a card", "column public.orders note");
            pair.command("prune").assertExit(0);
            assertThat(pair.target.rows(rows)).containsExactly("a|null", "c|c");
            assertThat(leftovers("verify")).isEmpty();

            change("DROP SCHEMA a CASCADE");
            pair.target.execute("ANALYZE orders");
            String samples = "SELECT histogram_bounds::text FROM pg_stats WHERE attname = '_origin'";
            assertThat(pair.target.rows(samples)).containsExactly("{a,c}");
            pair.command("prune").assertExit(0);
            assertThat(pair.target.rows(samples)).containsExactly("null");
            assertThat(pair.target.rows(rows)).containsExactly("c|c");

            second.command("drop").assertExit(0);
            assertThat(leftovers("status")).isEmpty();
            pair.target.execute("DELETE FROM orders");
            assertThat(pair.command("prune").assertExit(0).out()).contains("Removed the table public.orders.");
        }
    }

    @Test
    void aReplayLeavesOverOnlyWhatItsSettingsExclude(@TempDir Path folder) throws IOException {
        Path log = Files.writeString(folder.resolve("log.json"), """
            {"database":"shop","table":"users","type":"insert","ts":1,"xid":1,"commit":true,"data":{"id":1,"card":"c"},"primary_key_columns":["id"]}
            {"database":"shop","table":"users","type":"insert","ts":2,"xid":2,"commit":true,"data":{"id":2},"primary_key_columns":["id"]}
            """);
        String target = pair.target.url();
        Cli.run("replay", log.toString(), "--target", target).assertExit(0);

        assertThat(Cli.run("prune", "--target", target).assertExit(0).out()).contains("Nothing is left over");
        Cli.run("prune", "--target", target, "--set", "table.users.exclude-columns=card")
                .assertExit(0);
        assertThat(columns("shop.users")).containsExactly("id");
    }

    private static SyncPair sharded(SyncPair sync) {
        return sync.set("table.*.orders.rename", "public.orders").set("table.*.orders.origin", "{schema}");
    }

    private List<String> leftovers(String command) {
        List<String> lines = new ArrayList<>();
        for (JsonNode leftover : pair.json(0, command).get("leftovers")) {
            List<String> words = new ArrayList<>();
            for (String field : List.of("kind", "table", "origin", "column", "obstacle")) {
                if (!leftover.get(field).isNull()) {
                    words.add(
                            field.equals("obstacle")
                                    ? "stays"
                                    : leftover.get(field).asText());
                }
            }
            lines.add(String.join(" ", words));
        }
        return lines;
    }

    private List<String> columns(String table) {
        return pair.target.rows("SELECT attname FROM pg_attribute WHERE attrelid = '" + table
                + "'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum");
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.catchUp().assertExit(0);
    }
}
