package io.copysync.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Runs the newest of {@link Stored#RELEASES}, and saves what it stores as test data. It is run once per release, and never
 * by the build. The property {@code release} names a built checkout, and {@code pg_dump} that program.
 */
class Capture {
    private static final String VERSION = Stored.RELEASES.get(Stored.RELEASES.size() - 1);

    /** Makes a table that the sync creates wait at a row, so that the sync can be killed in its copy. */
    private static final String STALL = """
            CREATE SCHEMA stall;
            CREATE FUNCTION stall.wait(id int) RETURNS boolean LANGUAGE sql AS 'SELECT CASE id WHEN %2$d THEN pg_sleep(600) IS NOT NULL END';
            CREATE FUNCTION stall.add() RETURNS event_trigger LANGUAGE plpgsql AS $$ DECLARE t text; BEGIN
                FOR t IN SELECT object_identity FROM pg_event_trigger_ddl_commands() WHERE object_identity ~ '[.]%1$s$'
                LOOP EXECUTE 'ALTER TABLE ' || t || ' ADD CHECK (stall.wait(id))'; END LOOP; END $$;
            CREATE EVENT TRIGGER stall ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION stall.add();
            ALTER EVENT TRIGGER stall ENABLE ALWAYS""";

    private static final String NOTES_ARE_COPIED =
            "SELECT FROM copysync.released WHERE key ~ 'notes' AND value ~ 'COPIED|STREAMING'";

    private final Path release = Path.of(System.getProperty("release"));

    @Test
    void postgresql() throws Exception {
        Stored stored = stored("postgresql");
        try (SyncPair pair = stored.pair().set("errors.policy", "dead-letter")) {
            String[] catchUp = pair.arguments("run", "--until-caught-up");
            pair.source.execute(stored.input("1-synced.sql"));
            copysync(catchUp);
            pair.target.execute("ALTER TABLE orders ADD CONSTRAINT small CHECK (total < 100)");
            pair.source.execute(stored.input("2-rejected.sql"));
            copysync(catchUp);
            pair.source.execute(stored.input("3-copying.sql"));
            killInCopy(pair.target, "visits", 1, NOTES_ARE_COPIED, catchUp);
            save(pair, stored);
        }
    }

    @Test
    void mariadb() throws Exception {
        Stored stored = stored("mariadb");
        try (MySqlSync sync = stored.mySqlSync()) {
            String[] catchUp = sync.arguments("run", "--until-caught-up");
            sync.source(stored.input("1-synced.sql"));
            copysync(catchUp);
            sync.source(stored.input("2-copying.sql"));
            killInCopy(sync.target(), "visits", 1, NOTES_ARE_COPIED, catchUp);
            dump(sync.target(), stored.file("target.sql"));
        }
    }

    @Test
    void replay() throws Exception {
        Stored stored = stored("replay");
        try (Database target = Database.target()) {
            String log = stored.inputFile("1-applied.jsonl").toString();
            copysync("replay", log, "--target", target.url(), "--set=name=released", "--key=orders=id", "--key=hits=");
            dump(target, stored.file("target.sql"));
        }
    }

    @Test
    void recording() throws Exception {
        Stored input = stored("postgresql");
        Stored stored = stored("recording");
        String log = stored.file("shop.jsonl").toString();
        Files.deleteIfExists(Path.of(log));
        try (SyncPair pair = new SyncPair()) {
            for (String step : List.of("1-synced.sql", "2-rejected.sql")) {
                pair.source.execute(input.input(step));
                copysync("record", log, "--source", pair.source.url(), "--until-caught-up");
            }
            copysync("replay", log, "--target", pair.target.url(), "--set=name=released");
            save(pair, stored);
        }
    }

    @Test
    void kafka() throws Exception {
        try (Database target = Database.target()) {
            onRelease(SinkFeed.class, target.url(), "3");
            dump(target, stored("kafka").file("target.sql"));
        }
    }

    @Test
    void rules() throws Exception {
        catchUpAfterEach(stored("rules"), "1-copied.sql", "2-streamed.sql");
    }

    @Test
    void mariadbRules() throws Exception {
        Stored stored = stored("mariadb_rules");
        try (MySqlSync sync = stored.mySqlSync()) {
            sync.source(stored.input("1-copied.sql"));
            copysync(sync.arguments(stored.command("run", "--until-caught-up")));
            dump(sync.target(), stored.file("target.sql"));
        }
    }

    @Test
    void replayRules() throws Exception {
        Stored stored = stored("replay_rules");
        try (Database target = Database.target()) {
            String log = stored.inputFile("1-applied.jsonl").toString();
            copysync(stored.command("replay", log, "--target", target.url(), "--set=name=" + stored.name()));
            dump(target, stored.file("target.sql"));
        }
    }

    /** One writer waits for a row's lock while the others commit their shares of the transaction. */
    @Test
    void writers() throws Exception {
        Stored stored = stored("writers");
        try (SyncPair pair = stored.pair();
                Connection blocker = pair.target.connect()) {
            String[] catchUp = pair.arguments(stored.command("run", "--until-caught-up"));
            pair.source.execute(stored.input("1-copied.sql"));
            copysync(catchUp);
            pair.source.execute(stored.input("2-half-applied.sql"));
            Sql.execute(blocker, "BEGIN; SELECT FROM counters WHERE id = 1 FOR UPDATE");
            killWhen(pair.target, """
                    SELECT count(*) = 3 FROM copysync.writers WHERE key ~ '^offset/writer'
                    AND value <> (SELECT value FROM copysync.writers WHERE key = 'offset/log')""", catchUp);
            save(pair, stored);
        }
    }

    @Test
    void ranges() throws Exception {
        Stored stored = stored("ranges");
        try (SyncPair pair = stored.pair()) {
            pair.source.execute(stored.input("1-copying.sql"));
            killInCopy(pair.target, "pages", 9000, "SELECT FROM pages", pair.arguments(stored.command("run")));
            save(pair, stored);
        }
    }

    @Test
    void objects() throws Exception {
        catchUpAfterEach(stored("objects"), "1-copied.sql");
    }

    /** The old source holds the state of the sync in the opposite direction, which knows the target's catalog. */
    @Test
    void cutover() throws Exception {
        Stored stored = stored("cutover");
        try (SyncPair pair = stored.pair()) {
            pair.source.execute(stored.input("1-copied.sql"));
            copysync(pair.arguments(stored.command("run", "--until-caught-up")));
            copysync(pair.arguments(stored.command("cutover", "--fall-back")));
            Files.write(stored.file("catalog-ids.txt"), CatalogIds.read(pair.target));
            dump(pair.source, stored.file("source.sql"));
            dump(pair.target, stored.file("target.sql"));
        }
    }

    @Test
    void surface() throws Exception {
        Files.writeString(Stored.DATA.resolve(VERSION).resolve("surface.txt"), onRelease(Surface.class));
        Files.write(
                Stored.DATA.resolve(VERSION).resolve("monitoring.txt"),
                MonitoringNames.of(new MonitoringNames.Launcher() {
                    @Override
                    public Process start(String... arguments) throws IOException {
                        return new ProcessBuilder(command(arguments))
                                .inheritIO()
                                .start();
                    }

                    @Override
                    public String output(String... arguments) throws Exception {
                        return run(command(arguments));
                    }
                }));
    }

    /** Runs a class of these tests with the release's jar in front of this version's classes. */
    private String onRelease(Class<?> main, String... arguments) throws Exception {
        String classPath = release.resolve("target/launcher/copysync.jar")
                + File.pathSeparator
                + System.getProperty("java.class.path");
        return run(Stream.concat(Stream.of("java", "-cp", classPath, main.getName()), Stream.of(arguments))
                .toList());
    }

    private static Stored stored(String scenario) throws IOException {
        Stored stored = new Stored(VERSION, scenario);
        Files.createDirectories(stored.file(""));
        return stored;
    }

    private void catchUpAfterEach(Stored stored, String... inputs) throws Exception {
        try (SyncPair pair = stored.pair()) {
            Dumps.folder().ifPresent(folder -> pair.set("source.pg-bin", folder));
            for (String input : inputs) {
                pair.source.execute(stored.input(input));
                copysync(pair.arguments(stored.command("run", "--until-caught-up")));
            }
            save(pair, stored);
        }
    }

    /** Kills the sync when its copy of a table waits at the row with this id, and the query {@code ready} finds a row. */
    private void killInCopy(Database target, String table, int id, String ready, String[] arguments) throws Exception {
        target.execute(STALL.formatted(table, id));
        killWhen(
                target,
                "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep') AND EXISTS (" + ready + ")",
                arguments);
        target.execute("DROP SCHEMA stall CASCADE");
    }

    private void killWhen(Database target, String condition, String[] arguments) throws Exception {
        Process sync = new ProcessBuilder(command(arguments)).inheritIO().start();
        try {
            SyncPair.eventually(() -> assertThat(target.value(condition)).isEqualTo("t"));
        } finally {
            sync.destroyForcibly().waitFor();
        }
        target.execute("""
                SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE datname = current_database() AND pid <> pg_backend_pid()""");
    }

    private static void save(SyncPair pair, Stored stored) throws Exception {
        Files.write(stored.file("catalog-ids.txt"), CatalogIds.read(pair.source));
        dump(pair.target, stored.file("target.sql"));
    }

    private void copysync(String... arguments) throws Exception {
        run(command(arguments));
    }

    private List<String> command(String... arguments) {
        return Stream.concat(Stream.of(release.resolve("bin/copysync").toString()), Stream.of(arguments))
                .toList();
    }

    private static void dump(Database database, Path file) throws Exception {
        String dump = run(List.of(System.getProperty("pg_dump", "pg_dump"), "--inserts", "--no-owner", database.url()));
        Files.write(
                file,
                dump.lines()
                        .filter(line -> !line.matches("|--.*|\\\\.*|SET .*|SELECT pg_catalog.set_config.*"))
                        .toList());
    }

    private static String run(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
