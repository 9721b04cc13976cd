package io.copysync.target.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DeadLetterFoldTest {
    private static final TableName NAME = new TableName("s", "t");
    private static final List<Column> COLUMNS = List.of(Column.of("id", "integer"), Column.of("v", "text"));
    private static final Table KEYED = new Table(NAME, COLUMNS, List.of("id"));
    private static final Table KEYLESS = new Table(NAME, COLUMNS, List.of());
    private static final Table KEPT = new Table(
                    NAME,
                    List.of(COLUMNS.get(0), COLUMNS.get(1), Column.of("_deleted_at", "timestamp with time zone")),
                    List.of("id"))
            .keeping(new Keeping(Keep.DELETED, false, null));

    private final DeadLetterFold fold = newFold();
    private final List<Boolean> askedOutdated = new ArrayList<>();

    @Test
    void laterChangesToAKeyKeepItsLetterAndItsError() throws SQLException {
        fold.add(new Change.Insert(KEYED, Row.of(1, "a")), "first", this::stored);
        add(new Change.Update(KEYED, null, Row.of("01", "b")));

        assertThat(letters()).containsExactly("insert null [01, b]");
        assertThat(fold.all().get(0).error()).isEqualTo("first");
        assertThat(fold.concerns(new Change.Delete(KEYED, Row.of(1L, null)))).isTrue();
        assertThat(fold.concerns(new Change.Delete(KEYED, Row.of(2, null)))).isFalse();
    }

    @Test
    void anOmittedValueComesFromTheLetterOrElseFromTheTarget() throws SQLException {
        add(new Change.Insert(KEYED, Row.of(1, "letter")));
        add(new Change.Update(KEYED, null, Row.of(1, Row.UNCHANGED)));
        add(new Change.Update(KEYED, null, Row.of(2, Row.UNCHANGED)));

        assertThat(letters()).containsExactly("insert null [1, letter]", "update null [2, stored]");
        assertThat(askedOutdated).containsExactly(false);
    }

    @Test
    void aRowThatALetterWasToTakeAwayIsOutdated() throws SQLException {
        add(new Change.Delete(KEYED, Row.of(1, null)));
        add(new Change.Update(KEYED, Row.of(2, null), Row.of(3, "a")));

        add(new Change.Update(KEYED, null, Row.of(1, Row.UNCHANGED)));
        add(new Change.Update(KEYED, null, Row.of(2, Row.UNCHANGED)));

        assertThat(askedOutdated).containsExactly(true, true);
    }

    @Test
    void withoutAKeyEachEqualRowHasItsOwnLetter() throws SQLException {
        add(new Change.Insert(KEYLESS, Row.of(1, "a")));
        add(new Change.Insert(KEYLESS, Row.of(1, "a")));
        add(new Change.Delete(KEYLESS, Row.of(1, "a")));
        add(new Change.Update(KEYLESS, Row.of(1, "a"), Row.of(1, "b")));

        assertThat(letters()).containsExactly("insert null [1, b]");
    }

    @Test
    void aKeptDeleteHoldsTheLastValuesUntilItsKeyComesBack() throws SQLException {
        add(new Change.Insert(KEPT, Row.of(1, "last", "t1")));
        add(new Change.Delete(KEPT, Row.of(1, null, "t2")));
        add(new Change.Delete(KEPT, Row.of(1, null, "t3")));
        assertThat(letters()).containsExactly("delete [1, last, t2] null");
        assertThat(fold.all().get(0).changes()).hasExactlyElementsOfTypes(Change.Insert.class, Change.Delete.class);

        add(new Change.Insert(KEPT, Row.of(1, "back", "t4")));
        assertThat(fold.all()).singleElement().matches(letter -> !letter.keepsValues());

        add(new Change.Update(KEPT, Row.of(1, null, "t5"), Row.of(2, "moved", "t5")));
        assertThat(letters()).contains("delete [1, back, t5] null");
    }

    @Test
    void aTruncateLeavesOnlyTheLastValuesOfKeptRows() throws SQLException {
        add(new Change.Insert(KEPT, Row.of(1, "last", "t1")));
        add(new Change.Delete(KEPT, Row.of(2, null, "t1")));

        fold.truncate(KEPT, Instant.EPOCH);

        assertThat(letters()).singleElement().asString().startsWith("delete [1, last, 1970-01-01");
    }

    /** The target rejects every change. Retrying the letters, in any order, must give the source's rows. */
    @Test
    void theLettersLeadFromTheTargetsRowsToTheSources() throws SQLException {
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            Map<Object, Object> target = new HashMap<>(Map.of("0", "a", "1", "b", "2", "c"));
            Map<Object, Object> source = new HashMap<>(target);
            DeadLetterFold letters = newFold();
            for (int i = 0; i < 12; i++) {
                Change change = randomChange(source, random, "v" + i);
                letters.add(change, "", (table, key, outdated) -> Row.of(key.get(0), target.get(key.get(0))));
                apply(change, source);
            }
            List<DeadLetter> shuffled = new ArrayList<>(letters.all());
            Collections.shuffle(shuffled, random);

            shuffled.forEach(letter -> letter.changes().forEach(change -> apply(change, target)));

            assertThat(target).as("seed " + seed).isEqualTo(source);
        }
    }

    private static Change randomChange(Map<Object, Object> rows, Random random, String value) {
        String key = Integer.toString(random.nextInt(5));
        String other = Integer.toString(random.nextInt(5));
        if (!rows.containsKey(key)) {
            return new Change.Insert(KEYED, Row.of(key, value));
        }
        return random.nextInt(4) == 0
                ? new Change.Delete(KEYED, Row.of(key, null))
                : new Change.Update(
                        KEYED,
                        Row.of(key, null),
                        Row.of(rows.containsKey(other) ? key : other, random.nextBoolean() ? value : Row.UNCHANGED));
    }

    private static void apply(Change change, Map<Object, Object> rows) {
        if (change instanceof Change.Insert insert) {
            rows.put(insert.row().get(0), insert.row().get(1));
        } else if (change instanceof Change.Update update) {
            Object old = rows.remove((update.before() == null ? update.after() : update.before()).get(0));
            rows.put(
                    update.after().get(0),
                    update.after().isWhole() ? update.after().get(1) : old);
        } else {
            rows.remove(((Change.Delete) change).before().get(0));
        }
    }

    private void add(Change change) throws SQLException {
        fold.add(change, "", this::stored);
    }

    private Row stored(Table table, Row key, boolean outdated) {
        askedOutdated.add(outdated);
        return Row.of(key.get(0), "stored");
    }

    private List<String> letters() {
        return fold.all().stream()
                .map(letter -> letter.operation() + " " + letter.before() + " " + letter.after())
                .toList();
    }

    /** A fold with room for about two letters, so that most are read back from its storage. */
    private static DeadLetterFold newFold() {
        Map<Long, DeadLetter> stored = new HashMap<>();
        LetterBuffer.Storage storage = new LetterBuffer.Storage() {
            @Override
            public DeadLetter read(long id) {
                return stored.get(id);
            }

            @Override
            public void replace(Collection<Long> ids, List<DeadLetter> remaining) {
                stored.keySet().removeAll(ids);
                remaining.forEach(letter -> stored.put(letter.id(), letter));
            }
        };
        return new DeadLetterFold(new LetterBuffer(storage, 300), 1);
    }
}
