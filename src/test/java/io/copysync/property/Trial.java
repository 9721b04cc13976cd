package io.copysync.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.CopySync;
import io.copysync.CopySyncException;
import io.copysync.Sync;
import io.copysync.postgres.Sql;
import io.copysync.property.RandomSchema.Change;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One seeded run of a sync, in rounds. In each, the source changes while the sync is stopped, running, cut off or killed,
 * and a user runs commands with rules that are outdated or incomplete. Those may stop, but must hide all that was hidden. Then
 * the user brings the rules up to date, and the sync must catch up and match the {@link Model}.
 */
final class Trial implements AutoCloseable {
    private static final Logger SCRIPT = LoggerFactory.getLogger(Databases.SCRIPT_LOG);
    private static final int STEPS = 20;
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String CATCH_UP = "run --until-caught-up";
    private static final List<String> BESIDE_A_SERVICE =
            List.of("resync", "verify", "verify --repair", "status", "check", "dead-letters list --json");
    private static final List<String> ALONE = List.of(CATCH_UP, "prune", "resync", "ddl");

    /** Makes the target's first table wait for a lock at its last key. */
    private static final String GATE = """
            CREATE SCHEMA gate;
            CREATE FUNCTION gate.pass(id int) RETURNS boolean LANGUAGE sql
                AS 'SELECT CASE id WHEN %d THEN pg_advisory_xact_lock(1) IS NOT NULL END';
            CREATE FUNCTION gate.add() RETURNS event_trigger LANGUAGE plpgsql AS $$ DECLARE t text; BEGIN
                FOR t IN SELECT object_identity FROM pg_event_trigger_ddl_commands() WHERE object_identity ~ '[.]plain_0$'
                LOOP EXECUTE 'ALTER TABLE ' || t || ' ADD CHECK (gate.pass(id))'; END LOOP; END $$;
            CREATE EVENT TRIGGER gate ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION gate.add();
            ALTER EVENT TRIGGER gate ENABLE ALWAYS""".formatted(RandomRows.KEYS);

    private final Random random;
    private final List<Change> changes;
    private final Databases databases;
    private final Rules rules;
    private final Model model;
    private final RandomRows rows;
    private final RandomSchema schema;
    private final TargetFixtures fixtures;
    private final LeakWatch watch;

    /** The settings that never change. */
    private final Map<String, String> fixed = new TreeMap<>();

    /** The masks, filters and exclusions as the user has last written them. */
    private Map<String, String> hiding = Map.of();

    Trial(Databases.Engine engine, Set<Feature> features, List<Change> changes, long seed) throws SQLException {
        SCRIPT.info("Trial of {} with {}, seed {}", engine, features, seed);
        this.random = new Random(seed * 1_000_003);
        this.changes = changes;
        this.databases = new Databases(engine);
        this.rules = new Rules(features);
        this.model = new Model(databases, rules);
        this.rows = new RandomRows(databases, rules, random);
        this.schema = new RandomSchema(databases, rules, rows, model, random);
        this.fixtures = new TargetFixtures(databases, rules, model);
        this.watch = new LeakWatch(databases.target);
        fixed.putAll(databases.settings);
        features.forEach(feature -> fixed.putAll(feature.settings));
        fixed.put("batch.max-rows", random.nextBoolean() ? "3" : "1000");
        fixed.put("source.schema-interval", random.nextBoolean() ? "100ms" : "1h");
    }

    /** {@code -Dcopysync.test.seeds=N} gives N seeds from {@code -Dcopysync.test.seed}. */
    static LongStream seeds(int byDefault) {
        long first = Long.getLong("copysync.test.seed", 1);
        return LongStream.range(first, first + Long.getLong("copysync.test.seeds", byDefault));
    }

    /** Creates the source's tables, and returns how the first run ends. */
    Cli.Result start() throws Exception {
        schema.create();
        for (SourceTable table : databases.tables()) {
            for (int id = 0; id < RandomRows.KEYS; id += 2) {
                databases.execute(rows.insert(table, id));
            }
            model.observe(table);
        }
        hiding = rules.hiding(databases.tables());
        if (rules.has(Feature.INTERRUPTED_COPY)) {
            interruptFirstCopy();
        }
        return command(CATCH_UP, hiding);
    }

    /** Returns how many past states of rows were compared. */
    int run(int rounds) throws Exception {
        start().assertExit(0);
        settle();
        for (int round = 0; round < rounds; round++) {
            switch (random.nextInt(8)) {
                case 0 -> changeUnderAProcessThatIsKilled();
                case 1, 2, 3, 4 -> changeUnderAService();
                default -> change();
            }
            for (int left = random.nextInt(3); left >= 0; left--) {
                carelessCommand(random.nextBoolean() ? ALONE : BESIDE_A_SERVICE);
            }
            if (round < rounds - 1 && random.nextInt(3) == 0) {
                // The rules stay outdated for another round, so that tables change while they are pending.
                continue;
            }
            List<SourceTable> tables = databases.tables();
            if (!schema.known(tables).equals(tables)) {
                writeRulesAndCatchUp(schema.known(tables));
            }
            settle();
        }
        assertThat(watch.rowsSeen()).isGreaterThan(rounds * 5);
        return model.statesCompared();
    }

    @Override
    public void close() throws SQLException {
        watch.close();
        databases.close();
    }

    private void settle() throws SQLException {
        List<SourceTable> tables = databases.tables();
        schema.ruled();
        writeRulesAndCatchUp(tables).assertExit(0);
        if (rules.has(Feature.DEAD_LETTERS)) {
            fixtures.stopRejecting();
            command("dead-letters retry", hiding).assertExit(0);
        }
        model.caughtUp();
        for (SourceTable table : tables) {
            if (!table.isExcluded()) {
                model.assertMatchedBy(table);
                fixtures.assertKept(table);
                fixtures.prepare(table);
            }
        }
    }

    /** The user adds rules to the old ones, or else writes all anew and restores the old ones if the sync misses any. */
    private Cli.Result writeRulesAndCatchUp(List<SourceTable> tables) {
        Map<String, String> withOld = Rules.added(hiding, rules.hiding(tables));
        if (random.nextBoolean()) {
            hiding = rules.hiding(tables);
            Cli.Result result = command(CATCH_UP, hiding);
            if (!result.err().contains("--loosen-rules")) {
                return result;
            }
        }
        hiding = withOld;
        return command(CATCH_UP, hiding);
    }

    private void change() throws SQLException {
        List<SourceTable> tables = databases.tables();
        for (int step = 0; step < STEPS; step++) {
            if (random.nextInt(7) > 0) {
                SourceTable table = tables.get(random.nextInt(tables.size()));
                databases.execute(rows.transaction(table));
                model.observe(table);
            } else {
                schema.apply(changes.get(random.nextInt(changes.size())));
                tables = databases.tables();
                for (SourceTable table : tables) {
                    model.observe(table);
                }
            }
        }
    }

    private void changeUnderAService() throws SQLException, InterruptedException {
        try (Sync service = startService()) {
            SyncPair.eventually(() -> assertThat(service.state()).isNotEqualTo(Sync.State.STARTING));
            change();
            if (random.nextBoolean()) {
                carelessCommand(BESIDE_A_SERVICE);
            }
            if (random.nextBoolean()) {
                SCRIPT.info("The target's sessions are cut off");
                databases.target.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                        + " WHERE datname = current_database() AND pid <> pg_backend_pid()");
            }
            if (random.nextBoolean()) {
                service.awaitCaughtUp(PATIENCE);
            }
        } catch (CopySyncException stop) {
            SCRIPT.info("The service has stopped: {}", stop.getMessage());
            assertThat(stop).hasMessageNotContaining("has not caught up");
            watch.said(stop.getMessage());
        }
        watch.assertNoLeak();
    }

    private void changeUnderAProcessThatIsKilled() throws IOException, InterruptedException, SQLException {
        Path log = Files.createTempFile("copysync-trial", ".log");
        Process process = Cli.start(log, List.of(), arguments("run", hiding));
        try {
            SyncPair.eventually(
                    () -> assertThat(!process.isAlive() || Files.readString(log).contains("Streaming"))
                            .isTrue());
            change();
        } finally {
            process.destroyForcibly().waitFor();
            SCRIPT.info("Killed after: {}", Files.readString(log));
            watch.said(Files.readString(log));
            Files.delete(log);
        }
        watch.assertNoLeak();
    }

    /** In PostgreSQL the last key lies in a later range of pages than the others, so that the copy can be resumed. */
    private void interruptFirstCopy() throws SQLException {
        SourceTable table = databases.tables().stream()
                .filter(any -> any.name().equals("plain_0"))
                .findFirst()
                .orElseThrow();
        if (databases.isPostgres()) {
            databases.execute("""
                    ALTER TABLE app.plain_0 SET (fillfactor = 10, autovacuum_enabled = false);
                    INSERT INTO app.plain_0 (id, serial_0, note_0) SELECT g, 0, repeat('y', 800) FROM generate_series(100, 8400) g""");
        }
        databases.execute(
                "INSERT INTO %1$s (id, serial_0, tenant_0, card) VALUES (%2$d, 0, 1, 'last'); DELETE FROM %1$s WHERE id > %2$d"
                        .formatted(table.qualified(), RandomRows.KEYS));
        model.observe(table);
        databases.target.execute(GATE);
        try (Connection blocker = databases.target.connect()) {
            Sql.execute(blocker, "SELECT pg_advisory_lock(1)");
            try (Sync service = startService()) {
                SyncPair.eventually(() -> assertThat(
                                databases.target.rows(
                                        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"))
                        .as("a copy that waits, while the sync is " + service.state())
                        .isNotEmpty());
            }
        }
        databases.target.execute("DROP SCHEMA gate CASCADE");
        for (int step = 0; step < STEPS / 2; step++) {
            databases.execute(rows.transaction(table));
            model.observe(table);
        }
    }

    private Sync startService() {
        SCRIPT.info("A service starts");
        CopySync.Builder builder = CopySync.builder();
        fixed.forEach(builder::set);
        hiding.forEach(builder::set);
        return builder.build().start();
    }

    /** Runs a command with the rules as they were last written, without one of them, or without any. */
    private void carelessCommand(List<String> commands) {
        Map<String, String> given = new TreeMap<>(hiding);
        int carelessness = random.nextInt(4);
        if (carelessness == 0) {
            given.clear();
        } else if (carelessness == 1 && !given.isEmpty()) {
            given.remove(List.copyOf(given.keySet()).get(random.nextInt(given.size())));
        }
        command(commands.get(random.nextInt(commands.size())), given);
    }

    private Cli.Result command(String command, Map<String, String> given) {
        SCRIPT.info("Command: {}, with {}", command, given);
        Cli.Result result = Cli.run(arguments(command, given));
        SCRIPT.info("Exit {}: {}{}", result.exit(), result.out(), result.err());
        watch.said(result.out() + result.err());
        watch.assertNoLeak();
        return result;
    }

    private String[] arguments(String command, Map<String, String> given) {
        List<String> arguments = new ArrayList<>(List.of(command.split(" ", -1)));
        fixed.forEach((key, value) -> arguments.add("--set=" + key + "=" + value));
        given.forEach((key, value) -> arguments.add("--set=" + key + "=" + value));
        return arguments.toArray(String[]::new);
    }
}
