package io.copysync.target.write;

import static io.copysync.target.write.WritePlan.Condition.KEYS_MAY_EXIST;
import static io.copysync.target.write.WritePlan.Condition.PREFER_REPLACE;
import static io.copysync.target.write.WritePlan.Condition.UPDATE_IN_PLACE;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Row;
import io.copysync.merge.Folded;
import io.copysync.merge.Histories;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WritePlanTest {
    private static final Row DELETED = Row.of(1, null, null);
    private static final Row UPDATED = Row.of(2, 0, 0);
    private static final Row PATCHED = Row.of(3, 0, Row.UNCHANGED);
    private static final Row INSERTED = Row.of(4, 0, 0);
    private static final Folded.Move WHOLE_MOVE = new Folded.Move(Row.of(5, null, null), Row.of(6, 0, 0));
    private static final Folded.Move PARTIAL_MOVE = new Folded.Move(Row.of(4, null, null), Row.of(7, 0, Row.UNCHANGED));

    @Test
    void eachKindOfChangeGetsItsOwnStatement() {
        assertThat(plan(List.of(PARTIAL_MOVE)))
                .isEqualTo(new WritePlan(
                        true,
                        List.of(DELETED),
                        List.of(PARTIAL_MOVE),
                        List.of(PATCHED),
                        List.of(UPDATED),
                        List.of(INSERTED)));
    }

    @Test
    void aWholeRowWithANewKeyIsDeletedAndInserted() {
        WritePlan plan = plan(List.of(WHOLE_MOVE));
        assertThat(plan.moves()).isEmpty();
        assertThat(plan.deletes()).containsExactly(DELETED, WHOLE_MOVE.from());
        assertThat(plan.inserts()).containsExactly(INSERTED, WHOLE_MOVE.to());
    }

    @Test
    void wholeRowsAreReplacedWhereThatIsPreferred() {
        WritePlan plan = plan(List.of(), PREFER_REPLACE);
        assertThat(plan.deletes()).containsExactly(DELETED, UPDATED);
        assertThat(plan.inserts()).containsExactly(INSERTED, UPDATED);
        assertThat(plan.upserts()).isEmpty();
        assertThat(plan.patches()).containsExactly(PATCHED);
    }

    @Test
    void keysThatMayExistAreDeletedBeforeTheyAreInserted() {
        WritePlan plan = plan(List.of(), KEYS_MAY_EXIST);
        assertThat(plan.deletes()).containsExactly(DELETED, UPDATED, INSERTED);
        assertThat(plan.inserts()).containsExactly(UPDATED, INSERTED);
    }

    @Test
    void aKeyThatAMoveHasYetToLeaveIsNotDeleted() {
        WritePlan plan = plan(List.of(PARTIAL_MOVE), KEYS_MAY_EXIST, PREFER_REPLACE);
        assertThat(plan.deletes()).containsExactly(DELETED);
        assertThat(plan.upserts()).containsExactly(UPDATED, INSERTED);
    }

    @Test
    void rowsThatMustBeUpdatedInPlaceAreNeverReplaced() {
        WritePlan plan = plan(List.of(WHOLE_MOVE), UPDATE_IN_PLACE, KEYS_MAY_EXIST, PREFER_REPLACE);
        assertThat(plan.deletes()).containsExactly(DELETED);
        assertThat(plan.moves()).containsExactly(WHOLE_MOVE);
        assertThat(plan.upserts()).containsExactly(UPDATED, INSERTED);
        assertThat(plan.inserts()).isEmpty();
    }

    private static WritePlan plan(List<Folded.Move> moves, WritePlan.Condition... conditions) {
        return WritePlan.of(
                new Folded(
                        Histories.table(true),
                        true,
                        List.of(DELETED),
                        moves,
                        List.of(UPDATED, PATCHED),
                        List.of(INSERTED)),
                Set.of(conditions));
    }
}
