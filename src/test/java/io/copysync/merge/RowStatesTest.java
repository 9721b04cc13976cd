package io.copysync.merge;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RowStatesTest {
    private final List<Change> changes = new ArrayList<>();
    private Table table = table(Keep.HISTORY);
    private long transaction;

    @Test
    void aHistoryHasEachKeysStateAfterEachTransactionInKeyOrder() {
        insert(2, "a");
        update(2, 2, "b");
        insert(1, "c");
        transaction++;
        delete(2);
        transaction++;
        insert(2, "d");

        assertThat(states()).containsExactly("1: c", "2: b, deleted b, d");
    }

    @Test
    void keptDeletesHaveOnlyTheLastStateWithTheLastValues() {
        table = table(Keep.DELETED);
        insert(1, "a");
        transaction++;
        update(1, 1, "b");
        transaction++;
        delete(1);
        delete(2);

        assertThat(states()).containsExactly("1: deleted b", "2: deleted from 2");
        assertThat(keys()).extracting(RowStates.OfKey::inserted).containsExactly(true, false);
        assertThat(keys()).extracting(RowStates.OfKey::changed).containsExactly(true, false);
    }

    @Test
    void anOmittedValueFollowsItsRowThroughChangesOfKey() {
        update(1, 2, Row.UNCHANGED);
        transaction++;
        update(2, 3, Row.UNCHANGED);

        assertThat(states()).containsExactly("1: deleted from 1", "2: from 1, deleted from 1", "3: from 1");
    }

    @Test
    void swappedKeysEachTakeTheOthersValue() {
        update(1, 9, Row.UNCHANGED);
        update(2, 1, Row.UNCHANGED);
        update(9, 2, Row.UNCHANGED);

        assertThat(states()).containsExactly("1: from 2", "2: from 1", "9: deleted from 1");
    }

    @Test
    void aDeletedRowLendsNoValueToOneThatEntersAFilterUnderItsKey() {
        insert(1, "old");
        transaction++;
        delete(1);
        transaction++;
        delete(1);
        transaction++;
        update(1, 1, Row.UNCHANGED);

        assertThat(states()).containsExactly("1: old, deleted old, unknown");
    }

    private static Table table(Keep keep) {
        Keeping keeping = new Keeping(keep, false, null);
        List<Column> columns = new ArrayList<>(List.of(Column.of("id", "integer"), Column.of("v", "text")));
        columns.addAll(keeping.columns());
        List<String> key = keep == Keep.HISTORY ? List.of("id", "_valid_from") : List.of("id");
        return new Table(new TableName("s", "t"), columns, key).keeping(keeping);
    }

    private void insert(int id, Object value) {
        changes.add(new Change.Insert(table, row(id, value)));
    }

    private void update(int from, int to, Object value) {
        changes.add(new Change.Update(table, from == to ? null : row(from, null), row(to, value)));
    }

    private void delete(int id) {
        changes.add(new Change.Delete(table, row(id, null)));
    }

    private Row row(int id, Object value) {
        return new AddedColumns(table).stamp(Row.of(id, value), Instant.EPOCH, transaction);
    }

    private List<RowStates.OfKey> keys() {
        return RowStates.of(table, changes);
    }

    private List<String> states() {
        return keys().stream()
                .map(key -> key.key() + ": "
                        + key.states().stream().map(RowStatesTest::text).collect(joining(", ")))
                .toList();
    }

    private static String text(RowStates.State state) {
        Object value = state.row().isWhole()
                ? state.row().get(1)
                : state.donor() == null ? "unknown" : "from " + state.donor().key();
        return (state.deleted() ? "deleted " : "") + value;
    }
}
