package io.copysync.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random transactions, whose commit times may repeat or go back, are cut into batches and pieces at random and are
 * interrupted. The target must then hold what a plain model of each rule holds.
 */
class KeepingPropertyIT {
    private static final int SEEDS = Integer.getInteger("copysync.test.seeds", 4);
    private static final int KEYS = 8;

    private record Transaction(long time, List<Change> changes) {}

    /** Two source tables, each with the rows that it has now and with every state that each of its keys has had. */
    private static final class Model {
        final Table table;
        final Map<Integer, String> rows = new TreeMap<>();
        final Map<Integer, String> lastValues = new TreeMap<>();
        final Map<Integer, List<String>> versions = new TreeMap<>();
        final Map<Integer, String> committed = new TreeMap<>();

        Model(String schema) {
            this.table = new Table(
                    new TableName(schema, "t"),
                    List.of(Column.of("id", "integer"), Column.of("v", "integer"), Column.of("big", "text")),
                    List.of("id"));
        }

        Change change(Random random) {
            int id = random.nextInt(KEYS);
            // Few values, so that many updates change nothing.
            int value = random.nextInt(2);
            int kind = random.nextInt(30);
            if (kind == 0) {
                rows.clear();
                committed.clear();
                return new Change.Truncate(table);
            }
            if (!rows.containsKey(id)) {
                put(id, value + "|b" + value);
                return new Change.Insert(table, Row.of(id, value, "b" + value));
            }
            String old = rows.remove(id);
            Row before = Row.of(id, null, null);
            if (kind < 8) {
                return new Change.Delete(table, before);
            }
            int other = random.nextInt(KEYS);
            int to = kind < 14 && !rows.containsKey(other) ? other : id;
            boolean omits = random.nextBoolean();
            put(to, value + (omits ? old.substring(old.indexOf('|')) : "|b" + value));
            return new Change.Update(
                    table, to == id ? null : before, Row.of(to, value, omits ? Row.UNCHANGED : "b" + value));
        }

        void commit() {
            rows.forEach((id, values) -> {
                if (!values.equals(committed.get(id))) {
                    versions.computeIfAbsent(id, none -> new ArrayList<>()).add(values);
                }
            });
            committed.clear();
            committed.putAll(rows);
        }

        List<String> expected(String keep) {
            List<String> lines = new ArrayList<>();
            for (int id : lastValues.keySet()) {
                List<String> states =
                        keep.equals("history") ? versions.getOrDefault(id, List.of()) : List.of(lastValues.get(id));
                for (int i = 0; i < states.size(); i++) {
                    boolean current = i == states.size() - 1 && rows.containsKey(id);
                    if (current || !keep.equals("current")) {
                        lines.add(table.name().schema() + "|" + id + "|" + states.get(i) + "|" + (current ? "t" : "f"));
                    }
                }
            }
            return lines;
        }

        private void put(int id, String values) {
            rows.put(id, values);
            lastValues.put(id, values);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"current", "deleted", "history"})
    void theTargetHoldsWhatTheModelHolds(String keep) {
        try (Database target = Database.target()) {
            for (int seed = 0; seed < SEEDS; seed++) {
                Random random = new Random(seed);
                List<Model> models = List.of(new Model("a"), new Model("b"));
                List<Transaction> log = log(models, random);
                String name = "t" + seed;
                int attempts = 0;
                while (!apply(log, settings(target, name, keep, random), random)) {
                    assertThat(++attempts).isLessThan(100);
                }
                String current = Map.of(
                                "current", "true", "deleted", "_deleted_at IS NULL", "history", "_valid_to IS NULL")
                        .get(keep);
                assertThat(target.rows("SELECT _origin, id, v, big, %s FROM %s ORDER BY 1, 2%s"
                                .formatted(current, name, keep.equals("history") ? ", _valid_from" : "")))
                        .as("seed " + seed)
                        .containsExactlyElementsOf(models.stream()
                                .flatMap(model -> model.expected(keep).stream())
                                .toList());
                if (keep.equals("history")) {
                    assertThat(target.rows("""
                            SELECT * FROM (SELECT *, lead(_valid_from) OVER (PARTITION BY _origin, id ORDER BY _valid_from) AS next FROM %s) AS v
                            WHERE _valid_to <= _valid_from OR _valid_to > next OR (_valid_to IS NULL AND next IS NOT NULL)""".formatted(name))).as("overlaps").isEmpty();
                }
            }
        }
    }

    private static List<Transaction> log(List<Model> models, Random random) {
        List<Transaction> log = new ArrayList<>();
        long time = 1_700_000_000_000L;
        for (int i = 0; i < 60; i++) {
            time += 1000L * (random.nextInt(4) - 1);
            List<Change> changes = Stream.generate(
                            () -> models.get(random.nextInt(2)).change(random))
                    .limit(1 + random.nextInt(8))
                    .toList();
            models.forEach(Model::commit);
            log.add(new Transaction(time, changes));
        }
        return log;
    }

    private static Settings settings(Database target, String name, String keep, Random random) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "target.url",
                target.url(),
                "name",
                name,
                "table.t.rename",
                "public." + name,
                "table.t.keep",
                keep,
                "table.t.origin",
                "{schema}",
                "table.t.timestamps",
                "true"));
        settings.put("batch.max-rows", Integer.toString(1 + random.nextInt(60)));
        // A small limit cuts transactions into pieces.
        settings.put("batch.max-bytes", random.nextBoolean() ? "2kB" : "1MB");
        Optional.ofNullable(System.getProperty("copysync.test.write-mode"))
                .ifPresent(mode -> settings.put("target.write-mode", mode));
        return Settings.of(settings);
    }

    /** Goes on from the stored position. Returns false if it has broken off in the middle of a transaction. */
    private static boolean apply(List<Transaction> log, Settings settings, Random random) {
        try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
            for (int i = pipeline.position("log").map(Integer::parseInt).orElse(0); i < log.size(); i++) {
                pipeline.committedAt(log.get(i).time());
                log.get(i).changes().forEach(pipeline::change);
                if (random.nextInt(20) == 0) {
                    return false;
                }
                pipeline.commit(new Position("log", Integer.toString(i + 1)));
            }
            return true;
        }
    }
}
