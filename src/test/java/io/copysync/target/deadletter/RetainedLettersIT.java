package io.copysync.target.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Dead letters in tables with filters and kept deletes. */
class RetainedLettersIT {
    private static final String KEPT = "SELECT id, n, _deleted_at IS NOT NULL FROM t ORDER BY id";
    private static final String BODIES = "SELECT id, left(body, 3) FROM t ";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("errors.policy", "dead-letter");

    @BeforeEach
    void createTable() {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, shown bool, n int, body text); ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
                INSERT INTO t SELECT g, true, 0, repeat('old', 3000) FROM generate_series(1, 3) g""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"current", "deleted"})
    void aRowThatEntersAFilterGetsTheSourcesLargeValue(String keep) {
        pair.set("table.t.where", "shown").set("table.t.keep", keep).settle();
        change("UPDATE t SET shown = false WHERE id < 3; UPDATE t SET body = repeat('new', 3000) WHERE id < 3");

        change("UPDATE t SET shown = true WHERE id = 1");
        change("UPDATE t SET shown = true, id = 4 WHERE id = 2");

        assertThat(pair.target.rows(BODIES + "WHERE id <> 2 ORDER BY id")).containsExactly("1|new", "3|old", "4|new");
        assertThat(letters()).isZero();
    }

    @Test
    void aRowWhoseDeleteWasRejectedDoesNotLendItsOldValue() {
        pair.set("table.t.where", "shown").set("table.t.keep", "deleted").settle();
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT stays CHECK (_deleted_at IS NULL)");
        change("UPDATE t SET shown = false WHERE id = 1; UPDATE t SET body = repeat('new', 3000) WHERE id = 1");
        assertThat(letters()).isOne();

        change("UPDATE t SET shown = true WHERE id = 1");

        assertThat(pair.target.rows(BODIES + "WHERE id = 1")).containsExactly("1|new");
        assertThat(letters()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"DELETE FROM t", "TRUNCATE t", "UPDATE t SET shown = false"})
    void aDeletedRowsRejectedLastValuesWaitForARetry(String removal) {
        pair.set("table.t.where", "shown").set("table.t.keep", "deleted").settle();
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT small CHECK (n < 10)");
        change("UPDATE t SET n = 11 WHERE id = 1; INSERT INTO t VALUES (4, true, 14, '')");

        change(removal);
        pair.command("resync").assertExit(0);
        assertThat(pair.target.rows(KEPT)).containsExactly("1|0|t", "2|0|t", "3|0|t");

        pair.target.execute("ALTER TABLE t DROP CONSTRAINT small");
        pair.command("dead-letters", "retry").assertExit(0);
        assertThat(pair.target.rows(KEPT)).containsExactly("1|11|t", "2|0|t", "3|0|t", "4|14|t");
    }

    @Test
    void aRowThatLeftAFilterWithALetterComesBackWithTheSourcesLargeValue() {
        pair.set("table.t.where", "shown").set("table.t.keep", "deleted").settle();
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT small CHECK (n < 10)");
        change("UPDATE t SET n = 11 WHERE id = 1");

        change("""
                UPDATE t SET shown = false WHERE id = 1; COMMIT; UPDATE t SET body = repeat('new', 3000) WHERE id = 1; COMMIT;
                UPDATE t SET shown = true, n = 1 WHERE id = 1""");

        assertThat(pair.target.rows(BODIES + "WHERE n = 1 AND _deleted_at IS NULL"))
                .containsExactly("1|new");
        assertThat(letters()).isZero();
    }

    @Test
    void aKeyThatComesBackEndsTheLetterOfItsDelete() {
        pair.set("table.t.keep", "deleted").set("table.t.where", "shown").settle();
        pair.target.execute("ALTER TABLE t ADD CONSTRAINT small CHECK (n < 10)");
        change("UPDATE t SET n = 11 WHERE id < 3");
        change("DELETE FROM t WHERE id = 1; UPDATE t SET shown = false, n = 2 WHERE id = 2");
        assertThat(letters()).isEqualTo(2);

        change("INSERT INTO t VALUES (1, true, 1, '')");
        pair.set("table.t.where", "id > 0").settle();

        assertThat(pair.target.rows(KEPT)).containsExactly("1|1|f", "2|2|f", "3|0|f");
        assertThat(letters()).isZero();
    }

    @Test
    void aCopyThatSetsARowAsideKeepsTheTargetsOwnColumnsThroughAChangeOfKey() {
        change("UPDATE t SET n = id; INSERT INTO t VALUES (4, true, 3, '')");
        pair.target.execute("ALTER TABLE t ADD reviewed int, ADD CHECK (n < 10); UPDATE t SET reviewed = id");

        change("""
                DELETE FROM t WHERE id = 4; ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (n);
                INSERT INTO t VALUES (5, true, 50, '')""");

        assertThat(pair.target.rows("SELECT id FROM t ORDER BY id")).containsExactly("1", "2", "3");
        assertThat(pair.target.rows("SELECT reviewed FROM t WHERE id < 3 ORDER BY id"))
                .containsExactly("1", "2");
        assertThat(letters()).isOne();
    }

    private int letters() {
        return pair.json(0, "dead-letters", "list").get("letters").size();
    }

    private void change(String sql) {
        pair.source.execute(sql);
        pair.settle();
    }
}
