package io.copysync.pipeline.overlap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.BinaryValue;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.target.schema.WriteConstraints;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WriteSetsTest {
    private static final TableName NAME = new TableName("public", "t");
    private static final List<Column> COLUMNS = List.of(Column.of("id", "bigint"), Column.of("v", "integer"));
    private static final Table KEYED = new Table(NAME, COLUMNS, List.of("id"));

    @Test
    void writingEveryEarlyPartFirstAndInReverseOrderGivesTheSourcesRows() {
        long first = Long.getLong("copysync.test.seed", 1);
        int early = 0;
        int late = 0;
        for (long seed = first; seed < first + Long.getLong("copysync.test.seeds", 200); seed++) {
            Random random = new Random(seed);
            Map<Object, Object> source = new HashMap<>();
            Stream.generate(() -> change(random, source)).limit(30).forEach(change -> {});
            Map<Object, Object> target = new HashMap<>(source);
            WriteSets sets = sets(false, false, List.of());
            List<WriteSets.WriteSet> underWay = new ArrayList<>();
            List<WriteSets.Split> splits = new ArrayList<>();
            for (int batch = 0; batch < 4; batch++) {
                WriteSets.WriteSet set = sets.of(List.of(Stream.generate(() -> change(random, source))
                                .limit(12)
                                .toList()))
                        .orElseThrow();
                splits.add(set.split(underWay));
                underWay.add(set);
            }
            for (int batch = splits.size() - 1; batch >= 0; batch--) {
                splits.get(batch).early().forEach(change -> apply(change, target));
                early += batch == 0 ? 0 : splits.get(batch).early().size();
                late += splits.get(batch).late().size();
            }
            splits.forEach(split -> split.late().forEach(change -> apply(change, target)));
            assertThat(target).as("seed %d", seed).isEqualTo(source);
        }
        assertThat(List.of(early, late)).allMatch(count -> count > 0);
    }

    @Test
    void aUniqueValueThatAnEarlierBatchWritesWaitsAndANullDoesNot() {
        WriteSets sets = sets(false, false, List.of("v"));
        WriteSets.WriteSet earlier =
                sets.of(List.of(List.of(insert(1, 7), insert(2, null)))).orElseThrow();
        Change same = insert(3, 7);
        assertThat(sets.of(List.of(List.of(same, insert(4, 8), insert(5, null))))
                        .orElseThrow()
                        .split(List.of(earlier))
                        .late())
                .containsExactly(same);
    }

    @Test
    void aBatchRunsAloneForATruncateATriggerOrALockOnItsTable() {
        List<List<Change>> inserts = List.of(List.of(insert(1, 1)));
        List<List<Change>> deletes = List.of(List.of(new Change.Delete(KEYED, Row.of(1L, null))));
        assertThat(sets(false, false, List.of()).of(List.of(List.of(new Change.Truncate(KEYED)))))
                .isEmpty();
        assertThat(sets(true, false, List.of()).of(inserts)).isEmpty();
        assertThat(sets(false, true, List.of()).of(inserts)).isPresent();
        assertThat(sets(false, true, List.of()).of(deletes)).isEmpty();
        assertThat(sets(false, false, List.of()).of(deletes)).isPresent();
        assertThat(new WriteSets(Map.of(), false).of(inserts)).isEmpty();
    }

    @Test
    void aValueHasOneHashInEveryForm() {
        assertOneHash(
                ValueHash.INTEGER,
                50_000L,
                "50000",
                new BigDecimal("5E+4"),
                binary("int8", "000000000000c350"),
                binary("numeric", "00010001000000000005"));
        assertOneHash(ValueHash.INTEGER, -2, "-2", binary("int2", "fffe"));
        assertOneHash(ValueHash.TEXT, "abc", "abc  ", binary("text", "616263"));
        assertOneHash(ValueHash.BYTES, "\\x616263", "abc".getBytes(UTF_8), binary("bytea", "616263"));
        UUID id = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");
        assertOneHash(
                ValueHash.BYTES, id, id.toString(), binary("uuid", id.toString().replace("-", "")));
    }

    private static WriteSets sets(boolean fires, boolean locksTables, List<String> unique) {
        List<List<String>> keys = unique.isEmpty() ? List.of(List.of("id")) : List.of(List.of("id"), unique);
        return new WriteSets(Map.of(NAME, new WriteConstraints(fires, keys)), locksTables);
    }

    /** Makes a change that the source could make, and makes it there. */
    private static Change change(Random random, Map<Object, Object> source) {
        long id = random.nextInt(60);
        long other = random.nextInt(60);
        Row row = Row.of(id, random.nextInt());
        Change change = !source.containsKey(id)
                ? new Change.Insert(KEYED, row)
                : random.nextInt(3) == 0
                        ? new Change.Delete(KEYED, row)
                        : random.nextInt(3) == 0 && !source.containsKey(other)
                                ? new Change.Update(KEYED, row, Row.of(other, Row.UNCHANGED))
                                : new Change.Update(KEYED, null, row);
        apply(change, source);
        return change;
    }

    private static void apply(Change change, Map<Object, Object> rows) {
        if (change instanceof Change.Insert insert) {
            assertThat(rows.put(insert.row().get(0), insert.row().get(1))).isNull();
        } else if (change instanceof Change.Delete delete) {
            assertThat(rows.remove(delete.before().get(0))).isNotNull();
        } else if (change instanceof Change.Update update && update.before() != null) {
            assertThat(rows.put(
                            update.after().get(0), rows.remove(update.before().get(0))))
                    .isNull();
        } else if (change instanceof Change.Update update) {
            assertThat(rows.put(update.after().get(0), update.after().get(1))).isNotNull();
        }
    }

    private static Change insert(long id, Integer value) {
        return new Change.Insert(KEYED, Row.of(id, value));
    }

    private static BinaryValue binary(String type, String hex) {
        return new BinaryValue(type, HexFormat.of().parseHex(hex));
    }

    private static void assertOneHash(ValueHash kind, Object... forms) {
        assertThat(Stream.of(forms).map(kind::of).distinct()).hasSize(1);
    }
}
