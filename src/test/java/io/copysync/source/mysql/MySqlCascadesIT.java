package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MySqlCascadesIT extends OnMySql {
    private static final String CHAIN = """
            CREATE TABLE teams (id int PRIMARY KEY, name varchar(9));
            CREATE TABLE members (id int PRIMARY KEY, team int, FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE ON UPDATE CASCADE);
            CREATE TABLE badges (id int PRIMARY KEY, member int, FOREIGN KEY (member) REFERENCES members (id) ON DELETE SET NULL);
            INSERT INTO teams VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO members VALUES (10, 1), (11, 1), (20, 2), (30, 3);
            INSERT INTO badges VALUES (100, 10), (200, 20), (300, 30);""";
    private static final String CHANGES = """
            INSERT INTO members VALUES (12, 1); DELETE FROM teams WHERE id = 1; INSERT INTO teams VALUES (1, 'again');
            INSERT INTO members VALUES (10, 1); UPDATE teams SET id = id + 1 WHERE id > 1 ORDER BY id DESC; UPDATE teams SET name = 'x';""";

    @Test
    void actionsRunInSourceOrderAndThroughChains() {
        sync.syncAndAssertEqual(CHAIN);
        sync.syncWithoutCopy("badges", "badges", CHANGES);
        assertThat(sync.targetRows("SELECT * FROM ~.members ORDER BY id")).containsExactly("10|1", "20|3", "30|4");
    }

    @Test
    void anUpdateGoesOnThroughCompositeKeys() {
        org.junit.jupiter.api.Assumptions.assumeFalse(logsActions(), "MySQL 9.6 itself refuses this update");
        sync.syncAndAssertEqual("""
                CREATE TABLE a (x int PRIMARY KEY);
                CREATE TABLE b (x int, y date, PRIMARY KEY (x, y), FOREIGN KEY (x) REFERENCES a (x) ON UPDATE CASCADE ON DELETE CASCADE);
                CREATE TABLE c (n int, y date, x int, FOREIGN KEY (x, y) REFERENCES b (x, y) ON UPDATE CASCADE ON DELETE CASCADE);
                CREATE TABLE d (n int, y date, x int, FOREIGN KEY (x, y) REFERENCES b (x, y) ON UPDATE SET NULL ON DELETE SET NULL);
                INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1, '2026-01-01'), (1, '2026-01-02'), (2, '2026-01-01');
                INSERT INTO c SELECT 1, y, x FROM b; INSERT INTO c SELECT 1, y, x FROM b; INSERT INTO d SELECT 1, y, x FROM b""");
        sync.syncWithoutCopy("c", "c", """
                UPDATE a SET x = 5 WHERE x = 1; UPDATE b SET y = '2027-01-01' WHERE x = 5 AND y = '2026-01-02';
                DELETE FROM c WHERE x = 5 LIMIT 1; DELETE FROM a WHERE x = 2""");
    }

    @Test
    void aTableThatRefersToItselfLosesWholeBranches() {
        sync.syncAndAssertEqual("""
                CREATE TABLE tree (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES tree (id) ON DELETE CASCADE);
                INSERT INTO tree VALUES (1, 1), (2, 1), (3, 2), (4, 3), (5, NULL), (6, 5), (7, 6), (8, NULL), (9, 8)""");
        sync.syncWithoutCopy(
                "tree", "tree", "DELETE FROM tree WHERE id = 1; DELETE FROM tree WHERE id IN (5, 6) ORDER BY id DESC");
    }

    @Test
    void aChildFollowsAParentThatItSpellsDifferently() {
        sync.syncAndAssertEqual("""
                CREATE TABLE users (name varchar(20) COLLATE utf8mb4_general_ci PRIMARY KEY);
                CREATE TABLE posts (id int PRIMARY KEY, author varchar(5) COLLATE utf8mb4_general_ci,
                  FOREIGN KEY (author) REFERENCES users (name) ON DELETE CASCADE ON UPDATE CASCADE);
                INSERT INTO users VALUES ('ann'), ('René'), ('bob'), ('数据'), ('a very long name');
                INSERT INTO posts VALUES (1, 'ann'), (2, 'ANN '), (3, 'änn'), (4, 'rene'), (5, 'Bob'), (6, '数据')""");
        sync.syncWithoutCopy("posts", "posts", """
                UPDATE users SET name = 'Ann' WHERE name = 'ann'; DELETE FROM users WHERE name IN ('rene', 'a very long name')""");
    }

    @Test
    void nothingCascadesWhereTheSessionTurnedChecksOff() {
        sync.syncAndAssertEqual(CHAIN);
        sync.syncWithoutCopy("members", "members", """
                SET foreign_key_checks = 0; DELETE FROM teams WHERE id = 1; SET foreign_key_checks = 1; DELETE FROM teams WHERE id = 2""");
        assertThat(sync.targetRows("SELECT id FROM ~.members ORDER BY id")).containsExactly("10", "11", "30");
    }

    @Test
    void anExcludedParentStillActs() {
        sync.source(CHAIN);
        sync.with("tables.exclude=teams").catchUp();
        sync.catchUpWithoutCopy("badges", "badges", CHANGES);
        sync.assertEqual("members", "badges");
    }

    @Test
    void aChainThroughAnExcludedTableIsMadeUpForByACopy() {
        sync.source(CHAIN);
        sync.with("tables.exclude=members").catchUp();
        sync.source(CHANGES);
        sync.catchUp();
        sync.assertEqual("teams", "badges");
    }

    @ParameterizedTest
    @ValueSource(strings = {"teams", "members", "badges"})
    void tablesThatWereCopiedAtDifferentPositionsEndEqual(String copied) {
        sync.syncAndAssertEqual(CHAIN);
        sync.source(CHANGES + "ALTER TABLE " + copied
                + " ADD at datetime NULL DEFAULT NOW(); DELETE FROM teams WHERE id = 4");
        sync.catchUp();
        sync.assertEqual();
    }

    @Test
    void aColumnThatIsComputedFromTheKeyFollowsIt() {
        sync.syncAndAssertEqual("""
                CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
                CREATE TABLE c (id int, p int, twice int AS (p * 2) VIRTUAL, FOREIGN KEY (p) REFERENCES p (id) ON UPDATE CASCADE);
                INSERT INTO c (id, p) VALUES (1, 1)""");
        sync.syncAndAssertEqual("UPDATE p SET id = 4");
    }

    @Test
    void aKeyActsOnlyWhileItExists() {
        sync.syncAndAssertEqual("""
                CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (id int PRIMARY KEY, p int);
                INSERT INTO p VALUES (1), (2), (3); INSERT INTO c VALUES (1, 1), (2, 2), (3, 3)""");
        sync.syncAndAssertEqual("""
                DELETE FROM p WHERE id = 1; INSERT INTO p VALUES (1);
                ALTER TABLE c ADD CONSTRAINT up FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE""");
        sync.syncWithoutCopy(
                "c", "c", "DELETE FROM p WHERE id = 2; RENAME TABLE p TO parent; ALTER TABLE parent ADD n int FIRST");
        sync.syncAndAssertEqual(
                "DELETE FROM parent WHERE id = 3; ALTER TABLE c DROP FOREIGN KEY up; DELETE FROM parent");
    }

    @Test
    void aLargeChildIsReachedByAnIndex() {
        sync.syncAndAssertEqual("""
                CREATE TABLE p (id varchar(9) PRIMARY KEY); INSERT INTO p VALUES ('a'), ('b');
                CREATE TABLE c (id int AUTO_INCREMENT PRIMARY KEY, p varchar(9), pad varchar(999), FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);
                INSERT INTO c (p, pad) VALUES ('A', REPEAT('x', 999)), ('b', REPEAT('x', 999));""" + "INSERT INTO c (p, pad) SELECT p, pad FROM c;".repeat(10));
        sync.syncWithoutCopy("c", "c", "DELETE FROM p WHERE id = 'a'");

        assertThat(sync.targetRows("SELECT indexname FROM pg_indexes WHERE tablename = 'c'"))
                .hasSize(logsActions() ? 1 : 2);
    }

    private boolean logsActions() {
        return sync.sourceRows("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'")
                .contains("innodb_native_foreign_keys|OFF");
    }
}
