package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys.DialectName;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Sql;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What every dialect must do, in every mode. {@link Contender} says which take their turn, and {@link ContractServer}
 * how to name a server.
 */
@ParameterizedClass(name = "{0} {1}, tables {2}")
@MethodSource("variants")
class ContractIT {
    enum Origin {
        CREATED,
        /** Made beforehand, with no index, so that only the writer keeps keys unique. */
        WITHOUT_INDEX
    }

    private static final AtomicInteger SYNCS = new AtomicInteger();
    private static final Object UNCHANGED = Row.UNCHANGED;
    private static final Map<Contender, Database> DATABASES = new HashMap<>();

    private final String name = "contract_" + SYNCS.incrementAndGet();
    private final Contender contender;
    private final Database database;
    private final Origin origin;
    private Settings settings;
    private int commits;

    ContractIT(Contender contender, WriteMode mode, Origin origin) {
        this.contender = contender;
        this.database = DATABASES.computeIfAbsent(contender, Contender::newDatabase);
        this.origin = origin;
        this.settings = Settings.of(Map.of(
                "name", name,
                "target.url", database.url(),
                "target.dialect", contender.dialect().name(),
                "target.write-mode", mode.name()));
    }

    static List<Arguments> variants() throws SQLException {
        List<Arguments> variants = new ArrayList<>();
        for (Contender contender : Contender.all()) {
            for (WriteMode mode : contender.isReal() ? List.of(WriteMode.values()) : List.of(WriteMode.BULK)) {
                variants.add(Arguments.of(contender, mode, Origin.CREATED));
            }
            variants.add(Arguments.of(contender, WriteMode.NORMAL, Origin.WITHOUT_INDEX));
        }
        return variants;
    }

    @AfterEach
    void nothingWasRefused() {
        contender.assertNothingRefused();
    }

    @AfterAll
    static void dropDatabases() {
        DATABASES.values().forEach(Database::close);
        DATABASES.clear();
    }

    @Test
    void randomChangesLeaveTheSourcesRowsAfterEveryBatchAndRestart() {
        assertFollowsRandomChanges(items());
    }

    @Test
    void aTablePartitionedOutsideItsKeyFollowsRowsBetweenPartitions() {
        settings = settings.with("table.*.partition-by", "RANGE (count)")
                .with("table.*.partitions", "FROM (0) TO (30); FROM (30) TO (60)");
        assertFollowsRandomChanges(items());
    }

    @Test
    void anInsertOfAPresentKeyReplacesItsRow() {
        Table items = items();
        write(insert(items, 1L, 1, "old"), insert(items, 2L, 2, "kept"));
        write(insert(items, 1L, 3, "new"), update(items, null, 4L, 4, "was missing"));

        assertThat(rows(items)).containsExactly("1|3|new", "2|2|kept", "4|4|was missing");
    }

    @Test
    void keysThatSwapTakeTheirOmittedValuesAlong() {
        Table items = items();
        write(insert(items, 1L, 1, "one"), insert(items, 2L, 2, "two"));
        write(
                update(items, 1L, 9L, 1, UNCHANGED),
                update(items, 2L, 1L, 2, UNCHANGED),
                update(items, 9L, 2L, 1, UNCHANGED));

        assertThat(rows(items)).containsExactly("1|2|two", "2|1|one");
    }

    @Test
    void oneDeleteRemovesOneOfSeveralEqualRows() {
        Table hits = table("hits", List.of(), Column.of("page", "text"), Column.of("body", "json"));
        Change[] inserts = IntStream.range(0, 40)
                .mapToObj(i -> insert(hits, i % 2 == 0 ? "a" : null, "{}"))
                .toArray(Change[]::new);
        write(inserts);
        write(
                new Change.Delete(hits, Row.of("a", "{}")),
                new Change.Delete(hits, Row.of(null, "{}")),
                new Change.Update(hits, Row.of("a", "{}"), Row.of("b", "[]")));

        assertThat(database.rows("SELECT page, count(*) FROM " + hits.name() + " GROUP BY 1 ORDER BY 1"))
                .containsExactly("a|18", "b|1", "null|19");
    }

    @Test
    void aRejectedBatchLeavesNeitherItsTruncateNorItsRowsNorItsPosition() {
        Table items = items();
        write(insert(items, 1L, 1, "kept"));

        assertThatThrownBy(
                        () -> write(new Change.Truncate(items), insert(items, 2L, 2, ""), insert(items, 3L, "x", "")))
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageContaining(items.name() + " (id=3)");
        assertThat(rows(items)).containsExactly("1|1|kept");
        try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
            assertThat(pipeline.position("log")).contains("1");
        }
    }

    @Test
    void addedAndWidenedColumnsKeepOlderRowsRight() {
        Table items = items();
        Table grown = new Table(
                items.name(),
                List.of(
                        items.columns().get(0),
                        Column.of("count", "bigint"),
                        items.columns().get(2),
                        Column.of("state", "text").withFill("it's old")),
                items.key());
        Change[] widening = {insert(items, 1L, 1, "one"), insert(grown, 2L, 1L << 40, "two", null)};
        if (contender.dialect() == DialectName.YMATRIX && origin == Origin.CREATED) {
            // The vendor documents no way to retype a column of a MARS3 table.
            assertThatThrownBy(() -> write(widening))
                    .isInstanceOf(NeedsAttentionException.class)
                    .hasMessageContainingAll("cannot be altered", "MARS3");
            return;
        }
        write(widening);
        write(update(grown, null, 1L, 5L, UNCHANGED, UNCHANGED));

        assertThat(rows(grown)).containsExactly("1|5|one|it's old", "2|1099511627776|two|null");
    }

    @Test
    void valuesArriveAsTheyWereThroughInsertsAndStages() {
        Table values = table(
                "values",
                List.of("id"),
                Column.of("id", "uuid").notNull(),
                Column.of("exact", "numeric"),
                Column.of("rough", "double precision"),
                Column.of("at", "timestamp without time zone"),
                Column.of("data", "bytea"),
                Column.of("words", "text"),
                Column.of("list", "integer[]"),
                Column.of("body", "jsonb"));
        UUID id = new UUID(1, 2);
        Object[] row = {
            id,
            new BigDecimal("-0.10"),
            0.5,
            LocalDateTime.parse("1999-12-31T23:59:59.000001"),
            new byte[] {0, -1},
            "\\N\t\"é😀\r\n",
            "{1,NULL}",
            "{\"a\": 1}"
        };
        // YugabyteDB stores a plain numeric without its trailing zeros.
        String exact = contender.dialect() == DialectName.YUGABYTEDB ? "-0.1" : "-0.10";
        String expected =
                id + "|" + exact + "|0.5|1999-12-31 23:59:59.000001|\\x00ff|\\N\t\"é😀\r\n|{1,NULL}|{\"a\": 1}";

        write(insert(values, row));
        assertThat(rows(values)).containsExactly(expected);
        write(update(values, null, id, null, null, null, null, "", null, null));
        assertThat(rows(values)).containsExactly(id + "|null|null|null|null||null|null");
        write(update(values, null, row));
        assertThat(rows(values)).containsExactly(expected);
    }

    @Test
    void aTableThatOutgrowsItsStatisticsTakesLargeBatches() {
        Table items = items();
        write(insert(items, 0L, 0, ""));
        database.execute("ANALYZE " + items.name());
        write(LongStream.range(1, 12_000)
                .mapToObj(id -> insert(items, id, 1, ""))
                .toArray(Change[]::new));
        write(LongStream.range(0, 11_999)
                .mapToObj(id -> update(items, null, id, 2, UNCHANGED))
                .toArray(Change[]::new));

        assertThat(database.value("SELECT count(*), sum(count) FROM " + items.name()))
                .isEqualTo("12000|23999");
    }

    @Test
    void aSyncDoesNotWaitForAnothersCheckpoint() throws SQLException {
        Table items = items();
        write(insert(items, 1L, 1, "first"));
        try (Connection first = database.connect()) {
            first.setAutoCommit(false);
            Sql.execute(first, "UPDATE copysync." + name + " SET value = value");
            settings = settings.with("name", name + "_second");

            CompletableFuture<Void> second = CompletableFuture.runAsync(() -> write(insert(items, 2L, 2, "second")));

            assertThat(second).succeedsWithin(Duration.ofMinutes(2));
        }
        assertThat(rows(items)).hasSize(2);
    }

    private void assertFollowsRandomChanges(Table items) {
        Random random = new Random(3);
        Map<Long, Object[]> model = new TreeMap<>();
        for (int restart = 0; restart < 2; restart++) {
            try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
                for (int batch = 0; batch < 4; batch++) {
                    for (int i = 0; i < 60; i++) {
                        if (batch == 2 && i == 10) {
                            model.clear();
                            pipeline.change(new Change.Truncate(items));
                        }
                        pipeline.change(randomChange(items, model, random));
                    }
                    pipeline.commit(new Position("log", String.valueOf(++commits)));
                    pipeline.flush();
                    assertThat(rows(items))
                            .isEqualTo(model.values().stream()
                                    .map(row -> "%s|%s|%s".formatted(row))
                                    .toList());
                }
            }
        }
    }

    /** An insert, a delete, or an update that may move its row or omit its note. The model follows it. */
    private static Change randomChange(Table items, Map<Long, Object[]> model, Random random) {
        long id = random.nextInt(50);
        long free = random.nextInt(50);
        Object[] old = model.remove(id);
        Object[] row = {id, random.nextInt(100), random.nextInt(8) == 0 ? null : "note " + random.nextInt()};
        if (old != null && random.nextInt(4) == 0) {
            return new Change.Delete(items, Row.of(id, null, null));
        }
        if (old == null) {
            model.put(id, row);
            return insert(items, row);
        }
        boolean omits = random.nextBoolean();
        long newId = random.nextBoolean() && !model.containsKey(free) ? free : id;
        model.put(newId, new Object[] {newId, row[1], omits ? old[2] : row[2]});
        return update(items, id, newId, row[1], omits ? UNCHANGED : row[2]);
    }

    private Table items() {
        return table(
                "items",
                List.of("id"),
                Column.of("id", "bigint").notNull(),
                Column.of("count", "integer"),
                Column.of("note", "text"));
    }

    private Table table(String table, List<String> key, Column... columns) {
        TableName qualified = new TableName(name, table);
        if (origin == Origin.WITHOUT_INDEX) {
            // The engine chooses the distribution by the first column, and the key is last.
            List<String> definitions = new ArrayList<>();
            Stream.of(columns).forEach(column -> definitions.add(Sql.quote(column.name()) + " " + column.type()));
            Collections.rotate(definitions, key.isEmpty() ? 0 : -1);
            database.execute("CREATE SCHEMA " + name);
            database.execute("CREATE TABLE " + Sql.quote(qualified) + " (" + String.join(", ", definitions) + ")");
        }
        return new Table(qualified, List.of(columns), key);
    }

    /** Writes one transaction, through a pipeline of its own. */
    private void write(Change... changes) {
        try (Pipeline pipeline = Pipeline.open(settings, Engines.newResources())) {
            Stream.of(changes).forEach(pipeline::change);
            pipeline.commit(new Position("log", String.valueOf(++commits)));
        }
    }

    private static Change insert(Table table, Object... values) {
        return new Change.Insert(table, Row.of(values));
    }

    private static Change update(Table table, Long oldId, Object... values) {
        Object[] before = Arrays.copyOf(new Object[] {oldId}, values.length);
        return new Change.Update(table, oldId == null ? null : Row.of(before), Row.of(values));
    }

    private List<String> rows(Table table) {
        return database.rows(
                "SELECT " + Sql.quote(table.columnNames()) + " FROM " + Sql.quote(table.name()) + " ORDER BY 1");
    }
}
