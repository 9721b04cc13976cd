package io.copysync.release;

import static io.copysync.release.Restoration.createSlot;
import static io.copysync.release.Restoration.publish;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.FieldSource;

/** Goes on from what each release stored for a plain mirror. */
@ParameterizedClass
@FieldSource("io.copysync.release.Stored#RELEASES")
class UpgradeIT {
    /** Rows that no later change touches. Their xmin would change if their table were copied again. */
    private static final String UNTOUCHED = """
            SELECT xmin FROM ~.customers WHERE id = 1 UNION ALL SELECT xmin FROM ~.orders WHERE id = 1
            UNION ALL SELECT xmin FROM ~.hits WHERE n = 1 UNION ALL SELECT xmin FROM ~.notes WHERE id = 1""";

    /** A copy also removes rows that only the target has, so these show a copy that rewrote nothing. */
    private static final String PLANT = """
            INSERT INTO ~.customers (id, name) VALUES (98, 'planted'); INSERT INTO ~.orders (id) VALUES (98);
            INSERT INTO ~.hits (n) VALUES (98); INSERT INTO ~.notes (id) VALUES (98)""";

    private static final String UNPLANT = """
            WITH c AS (DELETE FROM ~.customers WHERE id = 98 RETURNING 'customers'),
              o AS (DELETE FROM ~.orders WHERE id = 98 RETURNING 'orders'),
              h AS (DELETE FROM ~.hits WHERE n = 98 RETURNING 'hits'),
              n AS (DELETE FROM ~.notes WHERE id = 98 RETURNING 'notes')
            TABLE c UNION ALL TABLE o UNION ALL TABLE h UNION ALL TABLE n""";

    private static final String NAME = "released";
    private static final String[] FIRST_TABLES = {"customers", "hits", "orders"};

    @Parameter
    String release;

    @TempDir
    Path folder;

    @Test
    void aPostgresSyncFinishesItsCopyKeepsItsDeadLettersAndStreamsOn() throws Exception {
        Stored stored = new Stored(release, "postgresql");
        try (SyncPair pair = stored.pair().set("errors.policy", "dead-letter")) {
            pair.source.execute(stored.input("1-synced.sql"));
            publish(pair.source, NAME, FIRST_TABLES);
            pair.source.execute(stored.input("2-rejected.sql"));
            String checkpoint = createSlot(pair.source, NAME);
            pair.source.execute(stored.input("3-copying.sql"));
            pair.source.execute("ALTER PUBLICATION released ADD TABLE ONLY notes, ONLY visits");
            Restoration.behind(stored, pair, checkpoint);
            pair.source.execute("""
                    UPDATE customers SET name = 'Bo', status = 'paid' WHERE id = 2;
                    UPDATE orders SET total = 60 WHERE id = 12;
                    INSERT INTO notes VALUES (2, 'streamed');
                    DELETE FROM visits WHERE id = 1""");
            catchUpWithoutCopying(pair.target, "public", () -> pair.catchUp().assertExit(0));

            assertThat(pair.command("dead-letters", "list", "--json")
                            .assertExit(0)
                            .out())
                    .contains("500.00")
                    .doesNotContain("600.00");
            assertThat(pair.target.value("SELECT value FROM copysync.released WHERE key = 'format'"))
                    .as("a format that the release refuses")
                    .isEqualTo("3");
            pair.target.execute("ALTER TABLE orders DROP CONSTRAINT small");
            pair.command("dead-letters", "retry").assertExit(0);
            pair.target.assertEquals(pair.source);
        }
    }

    @Test
    void aMariaDbSyncFinishesItsCopyAndStreamsOn() throws Exception {
        Stored stored = new Stored(release, "mariadb");
        try (MySqlSync sync = stored.mySqlSync()) {
            Restoration.mariaDb(stored, sync, "1-synced.sql", "2-copying.sql");
            sync.source("""
                    DELETE FROM customers WHERE id = 2;
                    INSERT INTO notes VALUES (2, 'streamed');
                    DELETE FROM visits WHERE id = 1""");
            catchUpWithoutCopying(sync.target(), sync.name(), sync::catchUp);
            sync.assertEqual();
        }
    }

    @Test
    void aReplayAppliesOnlyWhatWasAppendedToItsLog() throws IOException {
        Stored stored = new Stored(release, "replay");
        Path log = Files.writeString(
                folder.resolve("log.jsonl"), stored.input("1-applied.jsonl") + stored.input("2-appended.jsonl"));
        try (Database target = Database.target()) {
            stored.restore(target);
            replay(log, target, "--key=orders=id", "--key=hits=");
            assertThat(target.rows("TABLE shop.hits")).containsExactlyInAnyOrder("/", "/cart");
            // The release noted that it had inferred the column's type, so this version may widen it.
            assertThat(target.rows("TABLE shop.orders")).containsExactlyInAnyOrder("1|10", "2|2.5");
        }
    }

    @Test
    void theKafkaSinkSeeksToTheStoredOffset() {
        try (Database target = Database.target()) {
            new Stored(release, "kafka").restore(target);
            assertThat(SinkFeed.drain(target.url(), 5)).isEqualTo(3);
            assertThat(target.rows("SELECT n FROM hits ORDER BY n")).containsExactly("0", "1", "2", "3", "4");
        }
    }

    @Test
    void aRecordedLogIsKnownAgainByTheTargetThatHasIt() {
        Stored stored = new Stored(release, "recording");
        try (Database target = Database.target()) {
            stored.restore(target);
            replay(stored.file("shop.jsonl"), target);
            assertThat(target.rows("TABLE hits")).containsExactly("/|1", "/|1");
        }
    }

    @Test
    void aRecordingGoesOnInItsFileWhichThenReplaysToTheSource() throws IOException {
        Stored input = new Stored(release, "postgresql");
        Stored stored = new Stored(release, "recording");
        String recorded = stored.text("shop.jsonl");
        Matcher name = Pattern.compile("copysync_rec_\\w+").matcher(recorded);
        assertThat(name.find()).isTrue();
        try (SyncPair pair = new SyncPair()) {
            pair.source.execute(input.input("1-synced.sql"));
            publish(pair.source, name.group(), FIRST_TABLES);
            pair.source.execute(input.input("2-rejected.sql"));
            String checkpoint = createSlot(pair.source, name.group());
            String captured = recorded.strip().replaceFirst("(?s).*\"position\":\"(.*)\"}", "$1");
            String rebound = Restoration.binding(stored, pair.source, captured, checkpoint)
                    .apply(recorded);
            Path log = Files.writeString(folder.resolve("shop.jsonl"), rebound);

            pair.source.execute("INSERT INTO hits VALUES ('/cart', 2); UPDATE orders SET total = 1 WHERE id = 12");
            Cli.run("record", log.toString(), "--source", pair.source.url(), "--until-caught-up")
                    .assertExit(0);
            assertThat(Files.readString(log)).startsWith(rebound).containsOnlyOnce("\"Ada\"");
            replay(log, pair.target);
            pair.target.assertEquals(pair.source);
        }
    }

    @Test
    void everyRouteMetricAndStatusFieldOfTheReleaseIsStillThere() throws Exception {
        List<String> released = Files.readAllLines(Stored.DATA.resolve(release).resolve("monitoring.txt"));
        assertThat(MonitoringNames.of(new MonitoringNames.Launcher() {
                    @Override
                    public Process start(String... arguments) throws IOException {
                        return Cli.start(folder.resolve("log"), List.of(), arguments);
                    }

                    @Override
                    public String output(String... arguments) {
                        return Cli.run(arguments).assertExit(0).out();
                    }
                }))
                .containsAll(released);
    }

    /** Asserts that a catch-up copies only visits, which the release was killed in, and gives that table its key. */
    private static void catchUpWithoutCopying(Database target, String schema, Runnable catchUp) {
        target.execute(PLANT.replace("~", schema));
        List<String> versions = target.rows(UNTOUCHED.replace("~", schema));
        catchUp.run();
        assertThat(target.rows(UNPLANT.replace("~", schema)))
                .as("the tables that were not copied again")
                .containsExactly("customers", "orders", "hits", "notes");
        assertThat(target.rows(UNTOUCHED.replace("~", schema))).isEqualTo(versions);
        assertThat(target.rows("SELECT contype FROM pg_constraint WHERE conrelid = '" + schema + ".visits'::regclass"))
                .contains("p");
    }

    private static void replay(Path log, Database target, String... options) {
        List<String> command = List.of("replay", log.toString(), "--target", target.url(), "--set=name=" + NAME);
        Cli.run(Stream.concat(command.stream(), Stream.of(options)).toArray(String[]::new))
                .assertExit(0);
    }
}
