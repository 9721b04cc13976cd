package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What old versions show in a column that is new in the target, and that the source had already, with a default. */
class OlderValuesIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair().set("table.t.keep", "history").set("table.t.timestamps", "true");

    @Test
    void aShardsRenamedColumnKeepsItsPastThroughAPrune() {
        pair.set("table.t.origin", "east");
        recordVersions();

        change("UPDATE t SET n = 7; ALTER TABLE t RENAME n TO m");
        pair.command("prune").assertExit(0);

        assertThat(versions("m")).containsExactly("0", "null", "6", "7");
    }

    @Test
    void soDoesOneThatARuleRenames() {
        pair.set("table.t.origin", "east");
        recordVersions();

        pair.set("column.t.n.rename", "m").settle();

        assertThat(versions("m")).containsExactly("0", "null", "6");
    }

    @Test
    void soDoesOneWhoseNameANewColumnTakes() {
        recordVersions();

        change("ALTER TABLE t RENAME n TO m; ALTER TABLE t ADD n int DEFAULT 6");

        assertThat(versions("m")).containsExactly("0", "null", "6");
    }

    @Test
    void soDoesOneThatGetsItsNameBack() {
        pair.set("table.t.origin", "east");
        recordVersions();
        change("ALTER TABLE t RENAME n TO m");
        change("UPDATE t SET m = 7");

        change("ALTER TABLE t RENAME m TO n");

        assertThat(versions("n")).containsExactly("0", "null", "6", "7");
    }

    @Test
    void oneThatTakesADroppedColumnsNameLeavesWhatThatHasRecorded() {
        change("CREATE TABLE t (id int PRIMARY KEY, n int, m int); INSERT INTO t VALUES (1, 1, 9)");
        change("UPDATE t SET n = 2, m = NULL");
        change("ALTER TABLE t DROP m");

        change("ALTER TABLE t RENAME n TO m");

        assertThat(versions("n, m")).containsExactly("1|9", "2|null", "null|2");
    }

    @Test
    void aRenamedColumnWithANewMaskGetsNoClearValue() {
        pair.set("table.t.origin", "east");
        change("CREATE TABLE t (id int PRIMARY KEY, n text); INSERT INTO t VALUES (1, 'CLEAR')");

        pair.set("column.t.m.mask", "redact");
        change("ALTER TABLE t RENAME n TO m");

        assertThat(versions("m")).containsExactly("null", "***");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aColumnThatWasLeftOutHasNoPast(boolean shared) {
        if (shared) {
            pair.set("table.t.origin", "east");
        }
        pair.set("table.t.exclude-columns", "n*");
        recordVersions();

        pair.unset("table.t.exclude-columns")
                .command("run", "--until-caught-up", "--loosen-rules")
                .assertExit(0);

        assertThat(versions("n")).containsExactly("null", "6");
    }

    @Test
    void norHasOneThatWasDroppedInTheTarget() {
        recordVersions();

        pair.target.execute("ALTER TABLE t DROP n");
        pair.settle();

        assertThat(versions("n")).containsExactly("null", "null", "null", "6");
    }

    @Test
    void norHasOneThatWasRenamedWhileItsTableWasNotSynced() {
        recordVersions();
        pair.set("tables.exclude", "t").settle();

        pair.source.execute("ALTER TABLE t RENAME n TO m");
        pair.unset("tables.exclude")
                .command("run", "--until-caught-up", "--loosen-rules")
                .assertExit(0);

        assertThat(versions("m")).containsExactly("null", "null", "null", "6");
    }

    @Test
    void aKeyColumnThatIsReplacedUnderItsNameLeavesAGap() {
        try (MySqlSync sync = new MySqlSync().with("table.t.keep=history")) {
            sync.source("CREATE TABLE t (pk int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)");
            sync.catchUp();

            sync.source("""
                    ALTER TABLE t CHANGE pk old int; ALTER TABLE t ADD pk int; UPDATE t SET n = 2; UPDATE t SET pk = old + 10;
                    ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (pk)""");
            sync.catchUp();

            assertThat(sync.targetRows("SELECT pk, old, n FROM ~.t WHERE _valid_to IS NULL"))
                    .containsExactly("11|1|2");
            assertThat(sync.targetRows("SELECT old, n FROM ~.t ORDER BY _valid_from LIMIT 1"))
                    .containsExactly("1|1");
            assertThat(sync.command("status").out()).contains("Gaps");
        }
    }

    @Test
    void aKeptDeleteThatIsADeadLetterKeepsItsValueInAShardsRenamedColumn() {
        pair.set("table.t.origin", "east");
        deleteRejectedRow();

        change("UPDATE t SET n = 7; ALTER TABLE t RENAME n TO m");

        assertThat(retriedRow("m")).isEqualTo("6");
    }

    @Test
    void andInOneWhoseNameANewColumnTakes() {
        deleteRejectedRow();

        change("ALTER TABLE t RENAME n TO m; ALTER TABLE t ADD n int DEFAULT 8");

        assertThat(retriedRow("m")).isEqualTo("6");
    }

    @Test
    void andGetsNoDefaultInAColumnThatWasLeftOut() {
        pair.set("table.t.exclude-columns", "n*");
        deleteRejectedRow();

        pair.unset("table.t.exclude-columns")
                .command("run", "--until-caught-up", "--loosen-rules")
                .assertExit(0);

        assertThat(retriedRow("n")).isEqualTo("null");
    }

    private void deleteRejectedRow() {
        pair.set("table.t.keep", "deleted").set("errors.policy", "dead-letter");
        change("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        change("ALTER TABLE t ADD n int DEFAULT 0");
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT small CHECK (id < 2)");
        change("INSERT INTO t VALUES (2, 6)");
        change("DELETE FROM t WHERE id = 2");
    }

    private String retriedRow(String column) {
        pair.target.execute("ALTER TABLE t DROP CONSTRAINT small");
        pair.command("dead-letters", "retry").assertExit(0);
        pair.command("verify").assertExit(0);
        return pair.target.value("SELECT " + column + " FROM t WHERE id = 2 AND _deleted_at IS NOT NULL");
    }

    private void recordVersions() {
        change("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        change("ALTER TABLE t ADD n int DEFAULT 0");
        change("UPDATE t SET n = NULL");
        change("UPDATE t SET n = 6");
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.settle();
    }

    private List<String> versions(String column) {
        pair.command("verify").assertExit(0);
        return pair.target.rows("SELECT " + column + " FROM t ORDER BY _valid_from");
    }
}
