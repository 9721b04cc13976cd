package io.copysync.drain;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random changes, cascades, schema changes and copies, after which a history must list the states that the source showed
 * after each statement. {@code -Dcopysync.test.seeds=N} runs N seeds from {@code -Dcopysync.test.seed}.
 */
class DrainPropertyIT {
    private static final List<String> TABLES = List.of("b", "c");
    private static final String CHILD =
            "CREATE TABLE %s (id int PRIMARY KEY, up int, state varchar(9), n int, FOREIGN KEY (up) REFERENCES %s (id) ON DELETE %s ON UPDATE CASCADE)";

    /** The ways in which the test uses a sync, whatever its source. */
    private record Sync(
            Consumer<String> source,
            Function<String, List<String>> sourceRows,
            Function<String, List<String>> targetRows,
            Function<String[], Cli.Result> command,
            Runnable start,
            Runnable stop,
            String retype) {}

    private final Map<String, List<String>> expected = new TreeMap<>();
    private final Map<String, List<String>> extraColumns = new HashMap<>();
    private final List<String> done = new ArrayList<>();
    private Random random;
    private int counter;

    static LongStream seeds() {
        long first = Long.getLong("copysync.test.seed", 1);
        return LongStream.range(first, first + Long.getLong("copysync.test.seeds", 1));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void fromPostgres(long seed) {
        try (SyncPair pair = new SyncPair()) {
            settings(seed).forEach(pair::set);
            check(new Sync(
                    pair.source::execute,
                    pair.source::rows,
                    query -> pair.target.rows(query.replace("~.", "")),
                    pair::command,
                    pair::start,
                    pair::stop,
                    "ALTER n TYPE "));
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void fromMySql(long seed) {
        try (MySqlSync sync = new MySqlSync()) {
            settings(seed).forEach((key, value) -> sync.with(key + "=" + value));
            check(new Sync(
                    sync::source,
                    sync::sourceRows,
                    sync::targetRows,
                    sync::command,
                    sync::start,
                    sync::stop,
                    "MODIFY n "));
        }
    }

    private Map<String, String> settings(long seed) {
        random = new Random(seed * 1_000_003);
        Map<String, String> settings = new HashMap<>(Map.of(
                "table.c.keep",
                "history",
                "table.b.keep",
                pick("history", "current"),
                "target.writers",
                pick("1", "2"),
                "batch.max-rows",
                pick("2", "1000")));
        if (random.nextBoolean()) {
            settings.put("table.c.origin", "east");
        }
        if (random.nextBoolean()) {
            settings.put("table.c.where", "state <> 'hidden'");
        }
        done.add(settings.toString());
        return settings;
    }

    private void check(Sync sync) {
        sync.source()
                .accept("CREATE TABLE a (id int PRIMARY KEY, n int);" + CHILD.formatted("b", "a", "CASCADE") + ";"
                        + CHILD.formatted("c", "b", pick("CASCADE", "SET NULL")));
        command(sync, "run", "--until-caught-up");
        for (int round = 0; round < 4; round++) {
            boolean service = random.nextInt(3) == 0;
            if (service) {
                done.add("service");
                sync.start().run();
            }
            for (int i = 0; i < 25; i++) {
                change(sync, random.nextInt(6) == 0 ? schemaChange(sync) : rowChange());
            }
            sync.stop().run();
            if (random.nextInt(3) == 0) {
                command(sync, "resync", pick("a", "b", "c", "*"));
            } else if (random.nextBoolean()) {
                command(sync, "run", "--until-caught-up");
            }
        }
        boolean dropped = random.nextBoolean();
        if (dropped) {
            sync.source().accept("DROP TABLE c");
        }
        command(sync, "run", "--until-caught-up");
        if (!dropped) {
            command(sync, "verify");
        }
        compare(sync);
    }

    private String rowChange() {
        String child = pick("b", "c");
        String parent = child.equals("b") ? "a" : "b";
        int id = ++counter;
        String some = " WHERE id % 4 = " + random.nextInt(4);
        return switch (random.nextInt(10)) {
            case 0, 1 -> "INSERT INTO a (id) VALUES (" + id + ")";
            case 2, 3, 4, 5 ->
                "INSERT INTO %s (id, up, state) SELECT %d, max(id), 's%2$d' FROM %s".formatted(child, id, parent);
            case 6, 7 -> "UPDATE " + child + " SET state = 's" + id + "'" + some;
            case 8 -> "UPDATE " + parent + " SET id = id + " + id * 1000 + some;
            default -> "DELETE FROM " + pick("a", "b", "c") + some;
        };
    }

    private String schemaChange(Sync sync) {
        String table = pick("a", "b", "c");
        List<String> extra = extraColumns.computeIfAbsent(table, none -> new ArrayList<>());
        String fresh = "x" + ++counter;
        int kind = random.nextInt(extra.isEmpty() ? 2 : 4);
        String clause = switch (kind) {
            case 0 -> sync.retype() + pick("smallint", "int", "bigint", "decimal(30, 0)");
            case 1 -> "ADD " + fresh + pick(" int", " text", " int DEFAULT 7");
            case 2 -> "RENAME COLUMN " + extra.remove(0) + " TO " + fresh;
            default -> "DROP " + extra.remove(0);
        };
        if (kind == 1 || kind == 2) {
            extra.add(fresh);
        }
        return "ALTER TABLE " + table + " " + clause;
    }

    private void change(Sync sync, String sql) {
        done.add(sql);
        sync.source().accept(sql);
        TABLES.forEach(table -> note(expected, table, sync.sourceRows().apply("SELECT id, up, state FROM " + table)));
    }

    private void compare(Sync sync) {
        Map<String, List<String>> found = new TreeMap<>();
        for (String table : TABLES) {
            if (table.equals("b") && done.get(0).contains("b.keep=current")) {
                expected.keySet().removeIf(row -> row.startsWith("b "));
            } else {
                note(
                        found,
                        table,
                        sync.targetRows().apply("SELECT id, up, state FROM ~." + table + " ORDER BY _valid_from"));
            }
        }
        assertThat(expected).isNotEmpty();
        assertThat(found).as("after %s%n%s", done, command(sync, "status")).isEqualTo(expected);
    }

    /** Adds each row to the states of its key, unless it is the last one there. */
    private static void note(Map<String, List<String>> states, String table, List<String> rows) {
        for (String row : rows) {
            List<String> ofKey =
                    states.computeIfAbsent(table + " " + row.substring(0, row.indexOf('|')), key -> new ArrayList<>());
            if (ofKey.isEmpty() || !ofKey.get(ofKey.size() - 1).equals(row)) {
                ofKey.add(row);
            }
        }
    }

    private String command(Sync sync, String... command) {
        done.add(String.join(" ", command));
        Cli.Result result = sync.command().apply(command);
        assertThat(result.exit())
                .as("%s%s after %s", result.out(), result.err(), done)
                .isZero();
        return result.out();
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
