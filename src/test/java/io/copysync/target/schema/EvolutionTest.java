package io.copysync.target.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.target.dialect.Retyping;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EvolutionTest {
    private static final String ALTER = "ALTER TABLE \"public\".\"t\" ";
    private static final Evolution.Limits PLAIN = new Evolution.Limits(false, false, Map.of());
    private static final Column INTEGER = Column.of("v", "integer");
    private static final Column BIGINT = Column.of("v", "bigint");
    private static final String WIDEN = ALTER + "ALTER COLUMN \"v\" TYPE bigint USING \"v\"::bigint";

    @Test
    void aWiderColumnAndOneOfTheTargetsOwnAreLeftAlone() {
        assertThat(plan(table(INTEGER), table(BIGINT, Column.of("own", "text")), PLAIN))
                .isEmpty();
    }

    @Test
    void aNewColumnGivesOlderRowsItsDefaultAndDoesNotKeepIt() {
        assertThat(plan(table(INTEGER, Column.of("note", "text").withFill("it's")), table(INTEGER), PLAIN))
                .containsExactly(
                        ALTER + "ADD COLUMN \"note\" text DEFAULT 'it''s'",
                        ALTER + "ALTER COLUMN \"note\" DROP DEFAULT");
    }

    @Test
    void aGeneratedColumnIsAddedAfterTheColumnThatItReadsIsWidened() {
        Column twice = new Column("twice", "bigint", true, "v * 2", null);
        assertThat(plan(table(twice, BIGINT), table(INTEGER), PLAIN))
                .containsExactly(WIDEN, ALTER + "ADD COLUMN \"twice\" bigint GENERATED ALWAYS AS (v * 2) STORED");
    }

    @Test
    void onlyALoosenedColumnThatRefusesNullIsAltered() {
        TargetTable found =
                FoundTables.of(table(INTEGER.notNull(), Column.of("a", "text").notNull(), Column.of("b", "text")));
        assertThat(Evolution.plan(table(), found, List.of("v", "b", "gone"), PLAIN))
                .containsExactly(ALTER + "ALTER COLUMN \"v\" DROP NOT NULL");
    }

    @Test
    void aCoarserColumnIsKeptOnlyIfItMayRoundAndIsNoKey() {
        Table coarse = table(Column.of("v", "numeric(12,2)"));
        Table finer = table(Column.of("v", "numeric(10,4)"));
        Evolution.Limits rounding = new Evolution.Limits(true, false, Map.of());
        assertThat(plan(finer, coarse, rounding)).isEmpty();
        assertThatThrownBy(() -> plan(finer, coarse, PLAIN)).hasMessageContaining("values.rounding=round");
        assertThatThrownBy(() -> plan(new Table(finer.name(), finer.columns(), List.of("v")), coarse, rounding))
                .hasMessageContaining("cannot hold")
                .hasMessageNotContaining("values.rounding");
    }

    @Test
    void theEngineIsAskedOnlyAboutColumnsThatChangeAndDecidesHow() {
        Column same = Column.of("same", "text");
        assertThat(Evolution.retypedColumns(
                        table(BIGINT, same, Column.of("new", "text")), FoundTables.of(table(INTEGER, same)), false))
                .containsExactly("v");
        assertThat(plan(
                        table(BIGINT),
                        table(INTEGER),
                        retyping(new Retyping.Possible(List.of("before"), List.of("after")))))
                .containsExactly("before", WIDEN, "after");
        assertThatThrownBy(() -> plan(table(BIGINT), table(INTEGER), retyping(new Retyping.Impossible("it is so"))))
                .hasMessageContainingAll("since it is so", "RENAME TO");
    }

    @Test
    void aRewriteThatWouldLoseOtherWritersRowsIsRefused() {
        Evolution.Limits shared = new Evolution.Limits(false, true, Map.of());
        assertThatThrownBy(() -> plan(table(BIGINT), table(INTEGER), shared))
                .hasMessageEndingWith(ALTER + "ALTER COLUMN \"v\" TYPE bigint;");
        assertThat(plan(table(Column.of("v", "text")), table(Column.of("v", "character varying(3)")), shared))
                .hasSize(1);
    }

    private static Evolution.Limits retyping(Retyping retyping) {
        return new Evolution.Limits(false, false, Map.of("v", retyping));
    }

    private static List<String> plan(Table wanted, Table found, Evolution.Limits limits) {
        return Evolution.plan(wanted, FoundTables.of(found), List.of(), limits);
    }

    private static Table table(Column... columns) {
        return new Table(new TableName("public", "t"), List.of(columns), List.of());
    }
}
