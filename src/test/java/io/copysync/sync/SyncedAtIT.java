package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Sql;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A reader that asks for the rows with a greater {@code _synced_at} than it has seen misses no changed value. */
class SyncedAtIT {
    private static final String TABLE = """
            CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE place AS (x int);
            CREATE TABLE t (id int PRIMARY KEY, price numeric(6,1), mood mood, place place, at timestamp);
            INSERT INTO t VALUES (1, 1, 'sad', ROW(1), 'epoch'), (2, 2, 'glad', ROW(2), 'epoch'), (3, 3, 'sad', ROW(3), 'epoch')""";
    private static final String SHOWN = "SELECT (to_jsonb(t) - '_synced_at' - '_committed_at')::text FROM t WHERE ";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @ValueSource(strings = {"current", "deleted", "history"})
    void ddlThatChangesValuesMovesIt(String keep) {
        pair.set("table.t.keep", keep).set("table.t.timestamps", "true");
        change(TABLE);
        change("DELETE FROM t WHERE id = 3");

        assertNoChangeIsMissed(() -> change("ALTER TABLE t ADD currency text NOT NULL DEFAULT 'EUR'"));
        assertNoChangeIsMissed(() -> change("ALTER TABLE t ALTER price TYPE numeric(9,3)"));
        assertNoChangeIsMissed(() -> change("ALTER TABLE t ADD twice int GENERATED ALWAYS AS (id * 2) STORED"));
        assertNoChangeIsMissed(() -> change("ALTER TYPE place ADD ATTRIBUTE y int"));
        assertNoChangeIsMissed(() -> change("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'"));
        assertNoChangeIsMissed(() -> {
            pair.both("ALTER TYPE mood RENAME VALUE 'glad' TO 'merry'; ALTER TABLE t ALTER at TYPE date");
            pair.settle();
        });
    }

    @Test
    void ddlThatChangesNoValueLeavesItAlone() {
        pair.set("table.t.timestamps", "true");
        change(TABLE);
        String seen = seen();

        change("ALTER TABLE t ADD note text, ALTER id TYPE bigint; ALTER TYPE mood ADD VALUE 'calm'");

        assertThat(seen()).isEqualTo(seen);
    }

    @Test
    void aShardsNewColumnMovesItOnlyInThatShard() {
        pair.set("table.*.t.rename", "public.t")
                .set("table.*.t.origin", "{schema}")
                .set("table.*.t.timestamps", "true");
        change("""
                CREATE SCHEMA a; CREATE TABLE a.t (id int PRIMARY KEY); INSERT INTO a.t VALUES (1);
                CREATE SCHEMA b; CREATE TABLE b.t (id int PRIMARY KEY); INSERT INTO b.t VALUES (1)""");

        for (String shard : List.of("a", "b")) {
            String seen = seen();
            change("ALTER TABLE " + shard + ".t ADD n int DEFAULT 7");
            assertThat(pair.target.rows("SELECT _origin, n FROM t WHERE _synced_at > '" + seen + "'"))
                    .containsExactly(shard + "|7");
        }
    }

    @Test
    void oldVersionsGetItWhenItIsTurnedOn() {
        pair.set("table.t.keep", "history");
        change(TABLE);
        change("UPDATE t SET price = 9 WHERE id = 1");

        pair.set("table.t.timestamps", "true").settle();

        assertThat(pair.target.value("SELECT count(*), count(_synced_at) FROM t"))
                .isEqualTo("4|4");
    }

    @Test
    void rowsThatChangedWhileItWasOffAreNotMissed() {
        pair.set("table.t.timestamps", "true");
        change(TABLE);

        assertNoChangeIsMissed(() -> {
            pair.set("table.t.timestamps", "false");
            change("UPDATE t SET price = 9 WHERE id = 1");
            pair.set("table.t.timestamps", "true").settle();
        });
    }

    @Test
    void aTaskOfASinkWaitsForOneThatHasReadTheClock() throws Exception {
        Table table = new Table(new TableName("public", "t"), List.of(Column.of("id", "integer")), List.of("id"));
        Settings settings = pair.set("table.t.timestamps", "true").settings();
        try (Pipeline slow = Pipeline.open(settings, Engines.newResources().sharingName());
                Pipeline quick = Pipeline.open(settings, Engines.newResources().sharingName());
                Connection blocker = pair.target.connect()) {
            insert(slow, "a", table, 1);
            insert(quick, "b", table, 2);
            blocker.setAutoCommit(false);
            Sql.execute(blocker, "INSERT INTO t VALUES (3)");
            String waiting =
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

            CompletableFuture<Void> first =
                    CompletableFuture.runAsync(() -> insert(slow, "a", table, 3), work -> new Thread(work).start());
            pair.awaitInTarget(waiting, "1");
            CompletableFuture<Void> second =
                    CompletableFuture.runAsync(() -> insert(quick, "b", table, 4), work -> new Thread(work).start());
            SyncPair.eventually(() -> assertThat(
                            second.isDone() || pair.target.value(waiting).equals("2"))
                    .isTrue());
            List<String> visible = pair.target.rows("SELECT id FROM t ORDER BY id");
            blocker.rollback();
            CompletableFuture.allOf(first, second).get();

            assertThat(visible).containsExactly("1", "2");
            assertThat(pair.target.rows("SELECT id FROM t ORDER BY _synced_at")).containsExactly("1", "2", "3", "4");
        }
    }

    private static void insert(Pipeline pipeline, String stream, Table table, int id) {
        pipeline.change(new Change.Insert(table, Row.of(id)));
        pipeline.commit(new Position(stream, Integer.toString(id)));
        pipeline.flush();
    }

    private void assertNoChangeIsMissed(Runnable change) {
        List<String> before = pair.target.rows(SHOWN + "true");
        String seen = seen();
        change.run();
        assertThat(pair.target.rows(SHOWN + "true")).isNotEqualTo(before);
        assertThat(before).containsAll(pair.target.rows(SHOWN + "_synced_at <= '" + seen + "'"));
    }

    private String seen() {
        return pair.target.value("SELECT max(_synced_at) FROM t");
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.settle();
    }
}
