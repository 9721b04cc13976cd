package io.copysync.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The first copy of a table that is large enough to be split. */
class RangeCopyIT {
    private static final int ROWS = 13_000;
    private static final String COMMITS = "SELECT count(DISTINCT xmin::text) FROM t";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @BeforeEach
    void fillThreeRangesWithOneRowPerPage() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, v text) WITH (fillfactor = 10);"
                + "INSERT INTO t SELECT generate_series(1, " + ROWS + "), repeat('x', 500)");
    }

    @Test
    void aCreatedTableGetsEveryRangeAndThenItsKey() {
        pair.syncAndAssertEqual();
        assertThat(pair.target.value(COMMITS)).isEqualTo("3");
        assertThat(pair.target.rows(
                        "SELECT contype FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'p'"))
                .hasSize(1);
    }

    @Test
    void fewerWorkersThanRangesLoadThemAll() {
        pair.target.execute("CREATE TABLE t (id int, v text)");
        pair.set("snapshot.workers", "2").syncAndAssertEqual();
        assertThat(pair.target.value(COMMITS)).isEqualTo("3");
    }

    @Test
    void aRejectedRowInOneRangeCostsNoOtherRow() {
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 6000), v text)");
        pair.set("errors.policy", "dead-letter").catchUp().assertExit(0);
        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo(Integer.toString(ROWS - 1));
        assertThat(pair.json(0, "dead-letters", "list").get("letters")).hasSize(1);
    }
}
