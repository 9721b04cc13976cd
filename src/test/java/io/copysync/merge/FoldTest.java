package io.copysync.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class FoldTest {
    private static final Table TABLE = Histories.table(true);

    @Property(seed = "20261225", tries = 5000)
    void aFoldedBatchHasTheEffectOfItsChangesOneByOne(@ForAll long seed, @ForAll ApplyMode mode) {
        Histories.History history = Histories.keyed(new Random(seed), mode);
        Map<Integer, List<Integer>> rows = new TreeMap<>(history.before());
        for (Folded folded : Fold.of(history.changes(), mode, change -> {})) {
            if (folded.truncated()) {
                rows.clear();
            }
            folded.deletes().forEach(row -> rows.remove(id(row)));
            List<Row> arriving = new ArrayList<>();
            folded.moves().forEach(move -> arriving.add(completed(move.to(), rows.remove(id(move.from())))));
            folded.updates().forEach(row -> arriving.add(completed(row, rows.remove(id(row)))));
            arriving.addAll(folded.inserts());
            assertThat(arriving.stream().map(FoldTest::id)).doesNotHaveDuplicates();
            for (Row row : arriving) {
                List<Integer> displaced = rows.put(id(row), List.of((Integer) row.get(1), (Integer) row.get(2)));
                assertThat(displaced == null || mode == ApplyMode.UPSERT).isTrue();
            }
        }
        assertThat(rows).isEqualTo(history.after());
    }

    @Property(seed = "20261225", tries = 1000)
    void aTableWithoutAKeyFoldsAsAMultiset(@ForAll long seed) {
        Random random = new Random(seed);
        Table table = Histories.table(false);
        List<Integer> before = random.ints(5, 0, 3).boxed().toList();
        List<Integer> after = new ArrayList<>(before);
        List<Change> changes = new ArrayList<>();
        for (int step = 0; step < 12; step++) {
            Integer value = random.nextInt(3);
            if (random.nextBoolean() && after.remove(value)) {
                changes.add(new Change.Delete(table, Row.of(value, null, null)));
            } else {
                after.add(value);
                changes.add(new Change.Insert(table, Row.of(value, null, null)));
            }
        }
        Folded folded = Fold.of(changes, ApplyMode.EXACT, change -> {}).get(0);
        List<Integer> rows = new ArrayList<>(before);
        folded.deletes().forEach(row -> assertThat(rows.remove(id(row))).isTrue());
        folded.inserts().forEach(row -> rows.add(id(row)));
        assertThat(rows).containsExactlyInAnyOrderElementsOf(after);
    }

    @Test
    void insertThenDeleteOfOneKeyIsNothing() {
        Folded folded =
                fold(new Change.Insert(TABLE, Row.of(1, 1, 1)), new Change.Delete(TABLE, Row.of(1, null, null)));
        assertThat(folded).isEqualTo(new Folded(TABLE, false, List.of(), List.of(), List.of(), List.of()));
    }

    @Test
    void numbersAreOneKeyWhateverTheirSpellingAndANewSpellingIsWritten() {
        Table table = new Table(TABLE.name(), List.of(Column.of("id", "numeric")), List.of("id"));
        assertThat(fold(
                                new Change.Insert(table, Row.of(new BigDecimal("1.0"))),
                                new Change.Delete(table, Row.of("1.00")))
                        .inserts())
                .isEmpty();
        assertThat(fold(new Change.Update(table, Row.of("1.0"), Row.of("1.00"))).moves())
                .hasSize(1);
    }

    @Test
    void byteArraysAreOneKeyByContent() {
        Table table = new Table(TABLE.name(), List.of(Column.of("id", "bytea")), List.of("id"));
        Folded folded =
                fold(new Change.Insert(table, Row.of((Object) new byte[] {1})), new Change.Delete(table, Row.of((Object)
                        new byte[] {1})));
        assertThat(folded.inserts()).isEmpty();
    }

    private static Folded fold(Change... changes) {
        return Fold.of(List.of(changes), ApplyMode.EXACT, change -> {}).get(0);
    }

    private static Row completed(Row row, List<Integer> old) {
        return row.isWhole() ? row : row.over(Row.of(null, old.get(0), old.get(1)));
    }

    private static Integer id(Row row) {
        return (Integer) row.get(0);
    }
}
