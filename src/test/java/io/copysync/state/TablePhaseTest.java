package io.copysync.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class TablePhaseTest {
    private static final TablePhase COPYING = new TablePhase.Copying("first copy");
    private static final TablePhase COPIED = new TablePhase.Copied("0/10");
    private static final TablePhase STREAMING = new TablePhase.Streaming("0/10");
    private static final List<TablePhase> ALL =
            List.of(COPYING, COPIED, STREAMING, new TablePhase.Pending("no key"), new TablePhase.Gone());

    @Test
    void aTableGetsItsPositionFromItsCopyAndKeepsItInTheStream() {
        assertThat(COPYING.appliesAfter()).isEmpty();
        assertThat(COPYING.copiedAt("0/10").joinStream()).isEqualTo(STREAMING);
        assertThat(STREAMING.skipTo("0/20").appliesAfter()).contains("0/20");
    }

    @Test
    void eachMoveStartsFromOnePhaseOnly() {
        assertOnlyFrom(COPYING, phase -> phase.copiedAt("0/30"));
        assertOnlyFrom(COPIED, TablePhase::joinStream);
        assertOnlyFrom(STREAMING, phase -> phase.skipTo("0/30"));
    }

    @Test
    void everyPhaseSurvivesBeingStored() {
        TableName name = new TableName("public", "t");
        TableState.Shape shape = new TableState.Shape(List.of("id"), List.of("id"), List.of("id"), Map.of(), List.of());
        for (TablePhase phase : ALL) {
            TableState table = new TableState(
                    new TableShare(name, "a[1]"), name, "7", "{}", shape, phase, TableState.OwnRows.KEPT, true);
            assertThat(StoredTableState.of(table).restore(List.of())).isEqualTo(table);
        }
    }

    private static void assertOnlyFrom(TablePhase allowed, Consumer<TablePhase> move) {
        move.accept(allowed);
        ALL.stream()
                .filter(phase -> !phase.equals(allowed))
                .forEach(phase ->
                        assertThatThrownBy(() -> move.accept(phase)).isInstanceOf(IllegalStateException.class));
    }

    @Test
    void aReleasedLabelOpensAsTheShareThatItStoodFor() {
        TableShare bracketed = new TableShare(new TableName("s", "t[1]"), "a");

        assertThat(released("t[a[1]]", List.of("id", "_origin"))
                        .restore(List.of())
                        .target())
                .isEqualTo(new TableShare(new TableName("s", "t"), "a[1]"));
        assertThat(released("t[1][a]", List.of("id", "_origin"))
                        .restore(List.of(bracketed))
                        .target())
                .isEqualTo(bracketed);
        assertThat(released("t[1]", List.of("id")).restore(List.of()).target())
                .isEqualTo(TableShare.whole(bracketed.table()));
    }

    private static StoredTableState released(String label, List<String> columns) {
        TableName name = new TableName("s", label);
        TableState.Shape shape = new TableState.Shape(columns, List.of(), List.of(), Map.of(), List.of());
        return StoredTableState.of(new TableState(
                TableShare.whole(name), name, "", "", shape, new TablePhase.Gone(), TableState.OwnRows.REMOVE, false));
    }
}
