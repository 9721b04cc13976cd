package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import io.copysync.testing.strict.Form;
import io.copysync.testing.strict.StrictEngine;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Batches of a log or a job whose DDL cannot share their transaction, under the strict rehearsal. */
@ParameterizedClass(name = "{0}")
@EnumSource(names = {"YUGABYTEDB_2024", "YUGABYTEDB_2025"})
class YugabyteBatchesIT {
    private static final TableName NAME = new TableName("public", "t");
    private static final Table PLAIN = table(Column.of("a", "text"));
    private static final Table GROWN =
            table(Column.of("a", "text"), Column.of("b", "text").withFill("default"));

    private final Form form;
    private final StrictEngine engine;
    private final Database target;
    private int commits;

    YugabyteBatchesIT(Form form) {
        this.form = form;
        this.engine = StrictEngine.start(form);
        this.target = Database.on(engine.url());
    }

    @AfterEach
    void nothingWasRefused() {
        List<String> refusals = engine.journal().refusals();
        target.close();
        engine.close();
        assertThat(refusals).allMatch(refusal -> refusal.contains("ordered by the test"));
    }

    @Test
    void renamesThatOutliveTheirBatchAreNotMadeTwice() {
        Table both = table(Column.of("a", "text"), Column.of("b", "text"));
        write(insert(both, 1, "a1", "b1"));
        Consumer<Pipeline> swap = insert(both, 2, "a2", "b2")
                .andThen(pipeline -> {
                    pipeline.renameColumn(NAME, "a", "spare");
                    pipeline.renameColumn(NAME, "b", "a");
                    pipeline.renameColumn(NAME, "spare", "b");
                })
                .andThen(insert(table(Column.of("b", "text"), Column.of("a", "text")), 3, "a3", "b3"));

        for (String failing : List.of("RENAME COLUMN \"b\"", "^COPY ")) {
            engine.journal().failNext(failing, "57P01", "terminating connection");
            assertThatThrownBy(() -> write(swap)).isInstanceOf(TransientException.class);
        }
        write(swap);
        assertThat(target.rows("SELECT id, b, a FROM t ORDER BY 1")).containsExactly("1|a1|b1", "2|a2|b2", "3|a3|b3");
    }

    @Test
    void aDefaultReachesTheRowsBeforeItsColumnAlsoAfterAFailure() {
        write(insert(PLAIN, 1, "old"));
        Consumer<Pipeline> grow = insert(PLAIN, 2, "before").andThen(insert(GROWN, 3, "after", null));
        engine.journal().failNext("^COPY ", "57P01", "terminating connection");
        assertThatThrownBy(() -> write(grow)).isInstanceOf(TransientException.class);
        write(grow);
        assertThat(target.rows("SELECT id, b FROM t ORDER BY 1")).containsExactly("1|default", "2|default", "3|null");
    }

    @Test
    void aDefaultLeavesTheNullsOfAnOlderColumnAlone() {
        write(insert(GROWN, 1, "one", null));
        write(insert(PLAIN, 2, "two").andThen(insert(GROWN, 3, "three", "given")));
        assertThat(target.rows("SELECT id, b FROM t ORDER BY 1")).containsExactly("1|null", "2|null", "3|given");
    }

    @Test
    void aBatchIsRedoneAfterAConflictOrAnotherNodesDdl() {
        engine.journal().failNext("^CREATE TABLE \"public\"", "42P07", "relation exists, as ordered by the test");
        engine.journal().failNext("^COPY ", "40001", "a conflict ordered by the test");
        engine.journal()
                .failNext("^COPY ", "XX000", "Catalog Version Mismatch: A DDL occurred while processing this query.");
        write(insert(PLAIN, 1, "once"));
        assertThat(target.rows("TABLE t")).containsExactly("1|once");
        assertThat(engine.journal().refusals()).hasSize(1);
    }

    @Test
    void joinsToAStageAreBatched() {
        write(insert(PLAIN, 1, "one"));
        write(pipeline -> pipeline.change(new Change.Delete(PLAIN, Row.of(1, null))));
        List<String> statements = engine.journal().statements().stream()
                .map(entry -> entry.sql().strip())
                .toList();
        assertThat(statements.subList(0, lastIndex(statements, "(?s)DELETE FROM .*public.*")))
                .contains("SET yb_bnl_batch_size = '1024'", "SET LOCAL enable_hashjoin = off");
    }

    @Test
    void aWideRowPassesAStageThatKeepsNoRowsAndIsMadeAgainIfItIsDropped() {
        String wide = "x".repeat(9000);
        String stages =
                "SELECT schemaname || '.' || quote_ident(tablename) FROM pg_tables WHERE tablename ~ '[$]stage_'";
        write(insert(PLAIN, 1, "narrow"));
        target.execute("ALTER TABLE t ADD own int; CREATE TABLE copysync.\"copysync$stage_killed\" ()");
        try (Pipeline pipeline =
                Pipeline.open(Settings.of(Map.of("target.url", target.url())), Engines.newResources())) {
            for (int round = 0; round < 2; round++) {
                pipeline.change(new Change.Update(PLAIN, null, Row.of(1, wide + round)));
                pipeline.commit(new Position("log", String.valueOf(++commits)));
                pipeline.flush();
                assertThat(target.rows("SELECT a FROM t")).containsExactly(wide + round);
                if (form == Form.YUGABYTEDB_2024) {
                    assertThat(target.rows(stages)).hasSize(1).noneMatch(name -> name.contains("killed"));
                    assertThat(target.rows("TABLE " + target.value(stages))).isEmpty();
                    target.execute(round == 0 ? "DROP TABLE " + target.value(stages) : "SELECT 1");
                }
            }
        }
        assertThat(target.rows(stages)).hasSize(form == Form.YUGABYTEDB_2024 ? 0 : 1);
    }

    private static int lastIndex(List<String> statements, String pattern) {
        return IntStream.range(0, statements.size())
                .filter(i -> statements.get(i).matches(pattern))
                .max()
                .orElseThrow();
    }

    private static Table table(Column... values) {
        return new Table(
                NAME,
                Stream.concat(Stream.of(Column.of("id", "integer").notNull()), Stream.of(values))
                        .toList(),
                List.of("id"));
    }

    private static Consumer<Pipeline> insert(Table table, Object... values) {
        return pipeline -> pipeline.change(new Change.Insert(table, Row.of(values)));
    }

    /** Writes one source transaction, through a pipeline of its own. */
    private void write(Consumer<Pipeline> transaction) {
        try (Pipeline pipeline =
                Pipeline.open(Settings.of(Map.of("target.url", target.url())), Engines.newResources())) {
            transaction.accept(pipeline);
            pipeline.commit(new Position("log", String.valueOf(++commits)));
        }
    }
}
