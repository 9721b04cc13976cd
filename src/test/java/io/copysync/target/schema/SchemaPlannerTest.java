package io.copysync.target.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SchemaPlannerTest {
    private static final TableName T = new TableName("public", "t");
    private static final Column ID = Column.of("id", "integer").notNull();
    private static final Column A = Column.of("a", "text");
    private static final Column B = Column.of("b", "text");
    private static final Map<String, String> A_TO_B = Map.of("a", "b");

    /** One survey of a table. By default the target has the table as the survey before it left it. */
    private static final class Survey {
        final TableState old;
        TargetTable found;
        Map<String, String> settings;
        Map<String, String> renamed = Map.of();
        Map<String, String> renamedAhead = Map.of();
        String id = "1";

        Survey(Table before, Map<String, String> settings) {
            this.settings = settings;
            SchemaPlanner.Surveyed first = surveyed(before);
            this.old = TableState.firstCopy(first.source(), first.plan(), TableState.OwnRows.REMOVE, false)
                    .copiedAt("0/1", false);
            this.found = FoundTables.of(first.plan().target());
        }

        Survey(Column... before) {
            this(table(before), Map.of());
        }

        SchemaChange plan(Table now) {
            return SchemaPlanner.plan(
                    old, surveyed(now), new SchemaPlanner.Found(Optional.ofNullable(found), renamedAhead, true));
        }

        SchemaChange plan(Column... now) {
            return plan(table(now));
        }

        private SchemaPlanner.Surveyed surveyed(Table table) {
            ShapeRules rules = new ShapeRules(Settings.of(settings));
            return new SchemaPlanner.Surveyed(
                    new SourceTable(id, table, "", renamed, null, null, List.of()), rules.map(table), rules);
        }
    }

    @Test
    void aColumnThatIsNewOnBothSidesOrGoneNeedsNoCopy() {
        SchemaChange change = new Survey(ID, A.notNull()).plan(ID, B);
        assertThat(change.copyBecause()).isNull();
        assertThat(change.altersTypes()).isFalse();
        assertThat(change.columns().loosened()).containsExactly("a");
    }

    @Test
    void aDroppedColumnNeedsACopyWhereHistoryIsKept() {
        Survey survey = new Survey(table(ID, A), Map.of("table.t.keep", "history"));
        assertThat(survey.plan(ID, A).copyBecause()).isNull();
        assertThat(survey.plan(ID).copyBecause()).isEqualTo("a column was dropped");
    }

    @Test
    void aColumnThatOnlyOneSideHadNeedsACopy() {
        Survey survey = new Survey(ID, A);
        survey.found = FoundTables.of(table(ID));
        assertThat(survey.plan(ID, A).copyBecause()).isEqualTo("the target lacks the values of a");
        survey.found = FoundTables.of(table(ID, A, B));
        assertThat(survey.plan(ID, A, B).copyBecause()).isEqualTo("the target lacks the values of b");
    }

    @Test
    void aColumnThatIsNoLongerExcludedNeedsACopy() {
        Survey survey = new Survey(table(ID, A), Map.of("table.t.exclude-columns", "a"));
        survey.settings = Map.of();
        assertThat(survey.plan(ID, A).copyBecause()).isNotNull();
    }

    @Test
    void aRenamedColumnKeepsItsValuesAndIsLoosenedUnderItsNewName() {
        Survey survey = new Survey(ID, A.notNull());
        survey.renamed = A_TO_B;
        SchemaChange change = survey.plan(ID, B);
        assertThat(change.columns().renames()).isEqualTo(A_TO_B);
        assertThat(change.columns().loosened()).containsExactly("b");
        assertThat(change.copyBecause()).isNull();
    }

    @Test
    void columnsThatSwapTheirNamesAreCopiedInstead() {
        Survey survey = new Survey(ID, A, B);
        survey.renamed = Map.of("a", "b", "b", "a");
        SchemaChange change = survey.plan(ID, B, A);
        assertThat(change.columns().renames()).isEmpty();
        assertThat(change.copyBecause()).contains("is now called");
    }

    @Test
    void aColumnUnderTheNewNameCountsAsRenamedOnlyIfThisSyncRenamedIt() {
        Survey survey = new Survey(ID, A);
        survey.renamed = A_TO_B;
        survey.found = FoundTables.of(table(ID, B));
        assertThat(survey.plan(ID, B).copyBecause()).isNotNull();
        survey.renamedAhead = A_TO_B;
        assertThat(survey.plan(ID, B).copyBecause()).isNull();
        assertThat(survey.plan(ID, B).columns().renames()).isEqualTo(A_TO_B);
        survey.found = FoundTables.of(table(ID));
        assertThat(survey.plan(ID, B).columns().renames()).isEmpty();
    }

    @Test
    void aRuleThatGivesAColumnAFreeNameRenamesIt() {
        Survey survey = new Survey(ID, A);
        survey.settings = Map.of("column.a.rename", "b");
        assertThat(survey.plan(ID, A).columns().renames()).isEqualTo(A_TO_B);
        assertThat(survey.plan(ID, A).copyBecause()).isNull();
    }

    @Test
    void anotherTableUnderTheSameNameIsCopiedAndMayAlterTheTypes() {
        Survey survey = new Survey(ID, A);
        survey.id = "2";
        assertThat(survey.plan(ID, A).copyBecause()).isEqualTo("another table has taken its name");
        assertThat(survey.plan(ID, A).altersTypes()).isTrue();
    }

    @Test
    void aNewKeyReplacesTheOldPrimaryKeyButNotOneOfTheTargetsOwn() {
        Survey survey = new Survey(ID, A, B);
        Table rekeyed = new Table(T, List.of(ID, A, B), List.of("a"));
        assertThat(survey.plan(rekeyed))
                .extracting(
                        planned -> planned.key().dropped(),
                        planned -> planned.key().lacking(),
                        SchemaChange::copyBecause)
                .containsExactly("t_pkey", true, "its key has changed");
        survey.found = FoundTables.of(new Table(T, List.of(ID, A, B), List.of("b")));
        assertThat(survey.plan(rekeyed))
                .extracting(
                        planned -> planned.key().dropped(),
                        planned -> planned.key().lacking())
                .containsExactly(null, false);
    }

    @Test
    void aRenamedKeyColumnIsTheSameKey() {
        Survey survey = new Survey(ID, A);
        survey.renamed = Map.of("id", "number");
        SchemaChange change = survey.plan(new Table(T, List.of(ID.named("number"), A), List.of("number")));
        assertThat(change)
                .extracting(planned -> planned.key().dropped(), SchemaChange::copyBecause)
                .containsOnlyNulls();
    }

    @Test
    void aTableThatOriginsShareKeepsItsKeyAndItsColumnNames() {
        Survey survey = new Survey(table(ID, A), Map.of("table.t.origin", "east"));
        assertThatThrownBy(() -> survey.plan(new Table(T, List.of(ID, A), List.of("a"))))
                .hasMessageContaining("other origins may share");
        survey.renamed = A_TO_B;
        assertThat(survey.plan(ID, B).columns().renames()).isEmpty();
        assertThat(survey.plan(ID, B).copyBecause()).isNotNull();
    }

    @Test
    void aMissingTableGetsItsKeyAfterTheCopyUnlessOriginsShareIt() {
        Survey survey = new Survey(ID, A);
        survey.found = null;
        assertThat(survey.plan(ID, A).key().lacking()).isTrue();
        survey.settings = Map.of("table.t.origin", "east");
        assertThat(survey.plan(ID, A).key().lacking()).isFalse();
    }

    @Test
    void aNewExpressionStopsUnlessTheTargetComputesItToo() {
        Survey survey = new Survey(ID, new Column("g", "integer", true, "id * 2", null));
        Column tripled = new Column("g", "integer", true, "id * 3", null);
        SchemaChange change = survey.plan(ID, tripled);
        assertThatThrownBy(() -> change.refuseIfBlocked(survey.found)).hasMessageContaining("in another way now");
        change.refuseIfBlocked(FoundTables.of(table(ID, tripled)));
    }

    @Test
    void aChosenTypeThatTheColumnCannotBeWidenedToStops() {
        Survey survey = new Survey(ID, A);
        survey.settings = Map.of("column.a.type", "integer");
        assertThatThrownBy(() -> survey.plan(ID, A).refuseIfBlocked(survey.found))
                .hasMessageContaining("the rules now make it integer");
    }

    @Test
    void aLogLoosensColumnsAndDiscardsNothing() {
        SchemaChange change =
                SchemaPlanner.plan(table(ID, A.notNull()), new Table(T, List.of(ID, A, B), List.of("b")), T);
        assertThat(change.columns().loosened()).containsExactly("a");
        assertThat(change)
                .extracting(planned -> planned.key().dropped(), SchemaChange::altersTypes)
                .containsExactly(null, false);
    }

    private static Table table(Column... columns) {
        return new Table(T, List.of(columns), List.of("id"));
    }
}
