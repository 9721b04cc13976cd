package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Test;

/** A table that keeps its past gets the states that the binlog has, and those that its cascades imply. */
class MySqlHistoryIT extends OnMySql {
    private static final String ORDERS =
            "CREATE TABLE orders (id int PRIMARY KEY, state varchar(9), qty int, note text, card text); INSERT INTO orders VALUES (1, 'new', 1, 'a', 'secret11')";
    private static final String CHAIN = """
    CREATE TABLE teams (id int PRIMARY KEY);
    CREATE TABLE members (team int, id binary(2), name text, PRIMARY KEY (team, id), FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE badges (id int PRIMARY KEY, team int, member binary(2), FOREIGN KEY (team, member) REFERENCES members (team, id) ON DELETE SET NULL ON UPDATE CASCADE);
    INSERT INTO teams VALUES (1), (2), (3); INSERT INTO members VALUES (1, 'aa', 'ann'), (2, 'bb', 'bob'), (3, 'cc', 'cy');
    INSERT INTO badges VALUES (10, 1, 'aa'), (20, 2, 'bb'), (30, 3, 'cc')""";

    @Test
    void rowsOfEachEarlierShapeKeepTheirValuesAndTodaysRules() {
        start(ORDERS, "table.orders.keep=history", "column.card*.mask=last-2");
        sync.with("column.box.mask=none");
        change("""
    UPDATE orders SET state = 'paid', note = 'b', card = 'secret22';
    ALTER TABLE orders MODIFY qty bigint NOT NULL, DROP note; UPDATE orders SET qty = 5000000000;
    ALTER TABLE orders CHANGE qty amount decimal(20, 0), ADD scratch text FIRST; UPDATE orders SET state = 'held', scratch = 'secret';
    ALTER TABLE orders DROP scratch, DROP card, ADD box varchar(3); UPDATE orders SET state = 'sent', box = 'big';
    ALTER TABLE orders CONVERT TO CHARACTER SET utf8mb4; UPDATE orders SET state = 'été'""");
        assertThat(sync.targetRows("SELECT state, amount, note, card, box FROM ~.orders ORDER BY _valid_from"))
                .containsExactly(
                        "new|1|a|******11|null",
                        "paid|1|b|******22|null",
                        "paid|5000000000|null|******22|null",
                        "held|5000000000|null|******22|null",
                        "sent|5000000000|null|null|big",
                        "été|5000000000|null|null|big");
        assertThat(status()).doesNotContain("Gaps");
    }

    @Test
    void aColumnThatTakesTheNameOfTheKeyLeavesAGap() {
        start(ORDERS + ", (2, 'new', 0, 'b', '')", "table.orders.keep=history");
        change("""
    UPDATE orders SET qty = 3 - id; ALTER TABLE orders CHANGE id qty int NOT NULL, CHANGE qty id int;
    UPDATE orders SET state = 'paid' WHERE note = 'a'""");
        assertThat(status()).contains("Gaps", "has taken the name of its key");
    }

    @Test
    void aTableThatIsReplacedResyncedOrDroppedLosesNothing() {
        start(ORDERS, "table.orders.keep=history", "tables.exclude=_*");
        change("""
    UPDATE orders SET state = 'paid'; UPDATE orders SET state = 'packed';
    CREATE TABLE _new LIKE orders; ALTER TABLE _new DROP note; INSERT INTO _new SELECT id, state, qty, card FROM orders;
    RENAME TABLE orders TO _old, _new TO orders; UPDATE _old SET state = 'stale'; UPDATE orders SET state = 'sent'; UPDATE orders SET state = 'late'""");
        sync.source("UPDATE orders SET state = 'lost'; UPDATE orders SET state = 'found'");
        resync();
        sync.source(
                "UPDATE orders SET state = 'back'; ALTER TABLE orders ADD n int FIRST; UPDATE orders SET state = 'done'; DROP TABLE orders");
        sync.catchUp();
        assertThat(sync.targetRows("SELECT state FROM ~.orders ORDER BY _valid_from"))
                .containsExactly("new", "paid", "packed", "sent", "late", "lost", "found", "back", "done");
        assertThat(status()).doesNotContain("Gaps");
    }

    @Test
    void resyncPassesAChangeThatWasLoggedAsAStatementAndStoresTheGap() {
        start(ORDERS, "table.orders.keep=history");
        sync.source("""
    SET binlog_format = STATEMENT; UPDATE orders SET state = 'unseen'; SET binlog_format = ROW;
    UPDATE orders SET state = 'paid'; UPDATE orders SET state = 'sent'""");
        assertThat(stop()).contains("as a statement");
        resync();
        assertThat(sync.targetRows("SELECT state FROM ~.orders ORDER BY _valid_from"))
                .containsExactly("new", "paid", "sent");
        assertThat(status()).contains("Gaps", "logged as a statement");
    }

    @Test
    void cascadesBecomeVersionsAndKeptDeletesOfTheirOwnTransactions() {
        assumeTrue(onMariaDb(), "MySQL 9.6 itself refuses this update");
        start(CHAIN, "table.teams.keep=history", "table.members.keep=deleted", "table.badges.keep=history");
        sync.inTarget("UPDATE ~.members SET name = 'not copied' WHERE team = 3");
        sync.source("""
    SET timestamp = 2000000000; UPDATE teams SET id = 4 WHERE id = 1; DELETE FROM teams WHERE id = 4; DELETE FROM teams WHERE id = 2;
    BEGIN; UPDATE badges SET member = 'cc', team = 3 WHERE id = 10; UPDATE teams SET id = 5 WHERE id = 3; UPDATE teams SET id = 6; COMMIT""");
        sync.catchUp();
        assertThat(sync.targetRows("SELECT team, name, _deleted_at IS NULL FROM ~.members WHERE team <> 5 ORDER BY 1"))
                .containsExactly("1|ann|f", "2|bob|f", "3|not copied|f", "4|ann|f", "6|not copied|t");
        assertThat(sync.targetRows("SELECT id, team FROM ~.badges ORDER BY id, _valid_from"))
                .containsExactly("10|1", "10|4", "10|null", "10|6", "20|2", "20|null", "30|3", "30|6");
        assertThat(
                        sync.targetRows(
                                "SELECT b.id FROM ~.badges AS b JOIN ~.teams AS t ON t.id = b.team AND t._valid_to = b._valid_to ORDER BY 1"))
                .as("the versions that end with their team's")
                .containsExactly("10", "10", "20", "30");
    }

    @Test
    void aCascadeStaysWithinItsOriginAlsoAcrossASchemaChange() {
        String shard = """
    CREATE TABLE orders_%1$s (id int PRIMARY KEY); INSERT INTO orders_%1$s VALUES (1), (2), (3);
    CREATE TABLE items_%1$s (id int PRIMARY KEY, o int, qty int, FOREIGN KEY (o) REFERENCES orders_%1$s (id) ON DELETE CASCADE);
    CREATE TABLE notes_%1$s (id int PRIMARY KEY, item int, FOREIGN KEY (item) REFERENCES items_%1$s (id) ON DELETE CASCADE);
    INSERT INTO items_%1$s SELECT id, id, 0 FROM orders_%1$s; INSERT INTO notes_%1$s SELECT id, id FROM orders_%1$s""";
        start(
                shard.formatted("a") + ";" + shard.formatted("b"),
                "table.items_*.rename=items",
                "table.items_*.origin={table}",
                "table.notes_*.rename=notes",
                "table.notes_*.origin={table}",
                "table.notes_*.keep=history",
                "table.orders_*.keep=history");
        change("SET timestamp = 2000000000; DELETE FROM orders_a WHERE id = 1; DELETE FROM orders_b WHERE id = 2");
        change(
                "SET timestamp = 2000000001; DELETE FROM orders_a WHERE id = 3; ALTER TABLE items_a MODIFY qty smallint");
        assertThat(sync.targetRows("""
    SELECT n._origin, n.id FROM ~.notes AS n
    WHERE n._valid_to IN (SELECT _valid_to FROM ~.orders_a UNION SELECT _valid_to FROM ~.orders_b) ORDER BY 1, 2""")).containsExactly("notes_a|1", "notes_a|3", "notes_b|2");
        assertThat(status()).doesNotContain("Gaps");
    }

    @Test
    void aCascadeFindsFilteredRowsByTheirHashedKeyButDoesNotPassThroughAFilter() {
        start(
                """
    CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1), (2);
    CREATE TABLE posts (id int PRIMARY KEY, author int, FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE);
    INSERT INTO posts VALUES (1, 1), (2, 2), (3, 1)""",
                "table.posts.keep=history",
                "table.posts.where=id < 3",
                "mask.secret=a long random text for a test",
                "column.posts.author.mask=hash",
                "table.likes*.keep=history");
        change("UPDATE users SET id = 5 WHERE id = 1; DELETE FROM users WHERE id = 5");
        assertThat(sync.targetRows("SELECT id, _valid_to IS NULL FROM ~.posts ORDER BY 1"))
                .containsExactly("1|f", "1|f", "2|t");
        assertThat(status()).doesNotContain("Gaps");

        change(
                "CREATE TABLE likes (id int PRIMARY KEY, post int, FOREIGN KEY (post) REFERENCES posts (id) ON DELETE CASCADE); INSERT INTO posts VALUES (4, 2); INSERT INTO likes VALUES (1, 4)");
        change("DELETE FROM users");
        assertThat(status()).contains("likes from", "cannot follow");
    }

    @Test
    void aForeignKeyDoesNotActOnTheTimeBeforeItExisted() {
        start(
                "CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE items (id int PRIMARY KEY, o int); INSERT INTO orders VALUES (1); INSERT INTO items VALUES (1, 1)",
                "table.items.keep=history");
        change(
                "DELETE FROM orders; INSERT INTO orders VALUES (1); ALTER TABLE items ADD FOREIGN KEY (o) REFERENCES orders (id) ON DELETE CASCADE");
        assertThat(sync.targetRows("SELECT id, _valid_to IS NULL FROM ~.items")).containsExactly("1|t");
    }

    private void start(String sql, String... settings) {
        sync.with(settings).source(sql);
        sync.catchUp();
    }

    private void change(String sql) {
        sync.source(sql);
        sync.catchUp();
        sync.command("verify").assertExit(0);
    }

    private String status() {
        return sync.command("status").assertExit(0).out();
    }
}
