package io.copysync.sync;

import static io.copysync.testing.SyncPair.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.target.JobHooks;
import io.copysync.target.Resources;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Batches overlap, and still commit in order, whole and once. */
class WritersIT {
    /** Large values, unique values that move between rows, a foreign key, and a table in which a doubled row shows. */
    private static final String TABLES = """
        CREATE TABLE items (id int PRIMARY KEY, n int, big text); ALTER TABLE items ALTER big SET STORAGE EXTERNAL;
        CREATE TABLE seats (id uuid PRIMARY KEY, place int UNIQUE);
        CREATE TABLE names (id int PRIMARY KEY, name text); CREATE UNIQUE INDEX ON names (lower(name));
        CREATE TABLE tags (id serial PRIMARY KEY, item int REFERENCES items ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE accounts (id int PRIMARY KEY, balance int);
        CREATE TABLE events (n int); ALTER TABLE events REPLICA IDENTITY FULL""";

    private static final String WRITING =
            "SELECT count(*) FROM pg_locks WHERE relation = 'items'::regclass AND mode = 'RowExclusiveLock'"
                    + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("target.writers", "4").set("batch.max-rows", "50");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void randomChangesSurviveKilledWritersAndNoReaderSeesPartOfATransaction(boolean foreignKeysFire) {
        pair.both(TABLES);
        pair.set("target.fire-triggers", Boolean.toString(foreignKeysFire)).set("batch.max-rows", "15");
        pair.syncAndAssertEqual("""
            INSERT INTO seats SELECT gen_random_uuid(), g FROM generate_series(1, 20) g;
            INSERT INTO names SELECT g, 'n' || g FROM generate_series(1, 20) g;
            INSERT INTO accounts SELECT g, 0 FROM generate_series(0, 199) g""");
        Random random = new Random(Long.getLong("copysync.test.seed", 1));
        for (int round = 0; round < Integer.getInteger("copysync.test.rounds", 2); round++) {
            pair.set("target.writers", Integer.toString(2 + random.nextInt(6)));
            pair.source.execute(transactions(random, 200));
            SyncSupervisor sync = pair.start();
            for (int burst = 0; burst < 6; burst++) {
                pair.source.execute(transactions(random, 40));
                assertThat(pair.target.value("SELECT sum(balance) FROM accounts"))
                        .isEqualTo("0");
                pair.target.execute("""
                    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE datname = current_database() AND pid <> pg_backend_pid() ORDER BY xact_start, pid DESC LIMIT 1""");
            }
            pair.awaitEqual();
            assertThat(sync.meters().rowsCopied()).isZero();
            pair.stop();
        }
    }

    @Test
    void laterBatchesWorkBesideAStalledOneAndNoneCommitsBeforeIt() throws SQLException {
        String firstCommit = backlog(20);
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; SELECT FROM items WHERE id = 1 FOR UPDATE");
            pair.start();
            pair.awaitInTarget(WRITING, "4");
            assertThat(pair.target.value("SELECT max(n) FROM items")).isEqualTo("0");
            assertThat(pair.source.value("SELECT confirmed_flush_lsn < '" + firstCommit
                            + "' FROM pg_replication_slots WHERE slot_name = current_database()"))
                    .isEqualTo("t");
        }
        pair.awaitEqual();
    }

    @Test
    void aLaterBatchGivesWayToASessionThatWaitsForIt() throws SQLException {
        backlog(8);
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; SELECT FROM items WHERE id = 1 FOR UPDATE");
            SyncSupervisor sync = pair.start();
            pair.awaitInTarget(WRITING, "4");
            eventually(() -> assertThat(pair.target.rows("SELECT 1 FROM items WHERE id = 51 FOR UPDATE SKIP LOCKED"))
                    .isEmpty());
            // The first batch waits for the blocker, the blocker for the second batch, and that for the first.
            Sql.execute(blocker, "SELECT FROM items WHERE id = 51 FOR UPDATE; COMMIT");
            pair.awaitEqual();
            assertThat(sync.meters().retries()).isZero();
        }
    }

    @Test
    void aRejectedRowStopsTheSyncAfterTheBatchesBeforeItOrBecomesALetterThatLaterBatchesFollow() {
        backlog(8);
        pair.target.execute("ALTER TABLE items ADD CONSTRAINT small CHECK (id <> 175 OR n IN (0, 2))");
        assertThat(pair.catchUp().assertExit(3).err()).contains("id=175");
        assertThat(pair.target.value("SELECT max(id) FROM items WHERE n > 0")).isEqualTo("150");

        pair.source.execute("UPDATE items SET n = 2 WHERE id BETWEEN 151 AND 200");
        pair.set("errors.policy", "dead-letter").syncAndAssertEqual();
        assertThat(pair.json(0, "status").get("deadLetters").asInt()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "4"})
    void onlyABatchThatAnotherFollowsCommitsWithoutWaitingAndIsReportedOnceALaterOneIsDurable(String writers) {
        backlog(20);
        pair.target.execute("""
                CREATE TABLE copysync.commits (n serial, position text, waited bool);
                CREATE FUNCTION copysync.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  INSERT INTO copysync.commits (position, waited) VALUES (NEW.value, current_setting('synchronous_commit') <> 'off');
                  RETURN NEW FROM pg_sleep(0.02); END $$;
                CREATE TRIGGER note AFTER UPDATE ON copysync.%s FOR EACH ROW WHEN (NEW.key = 'offset/log') EXECUTE FUNCTION copysync.note();
                ALTER TABLE copysync.%1$s ENABLE ALWAYS TRIGGER note""".formatted(pair.source.name()));
        String start = pair.target.value(
                "SELECT value FROM copysync.%s WHERE key = 'offset/log'".formatted(pair.source.name()));
        List<String> told = new CopyOnWriteArrayList<>();
        String durableSince = "SELECT 1 FROM copysync.commits WHERE waited AND n > 1 AND position::pg_lsn >= '%s'";
        Resources listening = Engines.newResources().withHooks(JobHooks.NONE.withListener(positions -> {
            String position = positions.get(0).offset();
            told.add(pair.target.rows(durableSince.formatted(position)).isEmpty() ? "too early" : position);
        }));

        new SyncSupervisor(pair.set("target.writers", writers).settings(), listening).runUntilCaughtUp();

        List<String> durable = pair.target.rows("SELECT position FROM copysync.commits WHERE waited ORDER BY n");
        assertThat(durable)
                .first()
                .as("the stored checkpoint is made durable before the source is told of it")
                .isEqualTo(start);
        assertThat(told).isEqualTo(pair.target.rows("SELECT position FROM copysync.commits WHERE n > 1 ORDER BY n"));
        assertThat(pair.target.rows("SELECT waited FROM copysync.commits ORDER BY n"))
                .contains("f")
                .endsWith("t");
        pair.target.assertEquals(pair.source);
    }

    /** Leaves transactions of one batch each unread, which change different rows. Returns where the first ends. */
    private String backlog(int batches) {
        pair.both(TABLES);
        pair.syncAndAssertEqual("INSERT INTO items SELECT g, 0 FROM generate_series(1, 1000) g");
        return IntStream.range(0, batches)
                .mapToObj(batch -> {
                    pair.source.execute("UPDATE items SET n = 1 WHERE (id - 1) / 50 = " + batch);
                    return pair.source.value("SELECT pg_current_wal_insert_lsn()");
                })
                .toList()
                .get(0);
    }

    private static String transactions(Random random, int count) {
        return Stream.generate(() -> """
                    BEGIN; UPDATE accounts SET balance = balance + 1 WHERE id = %d; %s;
                    UPDATE accounts SET balance = balance - 1 WHERE id = %d; COMMIT""".formatted(random.nextInt(200), change(random), random.nextInt(200)))
                .limit(count)
                .collect(joining("; "));
    }

    private static String change(Random random) {
        int id = random.nextInt(200);
        return switch (random.nextInt(100) == 0 ? -1 : random.nextInt(20)) {
            case -1 -> id % 2 == 0 ? "TRUNCATE events" : "DELETE FROM events WHERE n = 1";
            case 0, 1 ->
                "UPDATE items SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM items WHERE id = %1$d)"
                        .formatted(random.nextInt(200), id);
            case 2 ->
                "UPDATE seats SET place = 0 WHERE place = %d; UPDATE seats SET place = %1$d WHERE place = 20; UPDATE seats SET place = 20 WHERE place = 0"
                        .formatted(1 + id % 19);
            case 3, 4 ->
                "UPDATE seats SET place = %d WHERE place = %d AND NOT EXISTS (SELECT FROM seats WHERE place = %1$d)"
                        .formatted(1 + random.nextInt(30), 1 + id % 30);
            case 5 ->
                "UPDATE names SET name = 'N%d' WHERE id = %d AND NOT EXISTS (SELECT FROM names WHERE lower(name) = 'n%1$d')"
                        .formatted(random.nextInt(30), 1 + id % 20);
            case 6, 7 -> "DELETE FROM items WHERE id %% 50 = %d".formatted(id % 50);
            case 8, 9 -> "INSERT INTO events SELECT generate_series(1, 3)";
            case 10, 11 -> "INSERT INTO tags (item) SELECT id FROM items WHERE id %% 50 = %d".formatted(id % 50);
            case 12, 13, 14 -> "UPDATE items SET n = n + 1 WHERE id %% 40 = %d".formatted(id % 40);
            default ->
                "INSERT INTO items SELECT g, 0, repeat('x', g %% 2 * 3000) FROM generate_series(%d, %1$d + 5) g ON CONFLICT DO NOTHING"
                        .formatted(id);
        };
    }
}
