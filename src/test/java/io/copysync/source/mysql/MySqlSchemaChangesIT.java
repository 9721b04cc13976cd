package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MySqlSchemaChangesIT extends OnMySql {
    private static final String TABLE = """
            CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(5) CHARSET latin1, e enum('a', 'b'));
            INSERT INTO t VALUES (1, 1, 'é', 'a'), (2, NULL, 'bbbbb', 'b');""";

    @Test
    void columnsAreAddedWidenedMovedAndDroppedBetweenRows() {
        sync.syncAndAssertEqual(TABLE);
        sync.syncWithoutCopy("t", "t", """
                INSERT INTO t VALUES (3, 3, 'c', 'b');
                ALTER TABLE t ADD COLUMN state varchar(8) NOT NULL DEFAULT 'it''s' AFTER id, MODIFY n bigint, ADD (d date DEFAULT '2026-01-02', z int NOT NULL);
                INSERT INTO t VALUES (4, 'shut', 5000000000, 'ü', 'b', NULL, 1);
                ALTER TABLE t MODIFY e enum('new', 'b', 'a') FIRST, ADD INDEX (n), ADD gone int;
                UPDATE t SET e = 'new' WHERE id = 2;
                /* comment */ alter table t modify s varchar(9) charset utf8mb4, drop gone, add price decimal(5,2) default 1.5;
                INSERT INTO t (id, s, z) VALUES (5, '数据数据数据', 0); ALTER TABLE t DROP COLUMN n""");
        assertThat(sync.targetRows("SELECT n FROM ~.t WHERE id = 1")).containsExactly("1");
    }

    @Test
    void anAddedTimestampKeepsItsInstant() {
        sync.syncAndAssertEqual(TABLE);
        sync.source(
                "SET time_zone = '+08:00'; INSERT INTO t (id) VALUES (3);"
                        + "ALTER TABLE t ADD at timestamp NULL DEFAULT '2026-01-01 08:00:00', ADD span time DEFAULT '-25:00:00'");
        sync.catchUp();
        assertThat(sync.targetRows("SELECT DISTINCT at, span FROM ~.t"))
                .containsExactly("2026-01-01 00:00:00+00|-25:00:00");
    }

    @Test
    void tablesAndColumnsAreRenamedInPlace() {
        sync.syncAndAssertEqual(TABLE);
        sync.syncWithoutCopy("t", "Büro", """
                UPDATE t SET n = 7; RENAME TABLE t TO u; INSERT INTO u (id) VALUES (3);
                SET sql_mode = 'ANSI_QUOTES'; ALTER TABLE "u" RENAME COLUMN N TO "a,b", CHANGE id `key` int, RENAME TO Büro;
                INSERT INTO Büro (`key`, `a,b`) VALUES (4, 4)""");
        assertThat(sync.targetRows("SELECT to_regclass('~.t')")).containsExactly("null");
    }

    @Test
    void renamesAreFollowedOnceATableNoLongerWaitsForARule() {
        sync.with("column.t.ssn.mask=redact");
        sync.source(
                "CREATE TABLE t (id int PRIMARY KEY, ssn text, town text, n int); INSERT INTO t VALUES (1, 'CLEAR', 'Oslo', 0)");
        sync.catchUp();
        sync.inTarget("CREATE VIEW ~.v AS SELECT id, ssn, town FROM ~.t");

        sync.source("RENAME TABLE t TO u; ALTER TABLE u RENAME COLUMN ssn TO tax, RENAME COLUMN town TO city");
        assertThat(stop()).contains(".u.tax was called", ".t.ssn");
        assertThat(stop()).contains(".u.tax was called", ".t.ssn");
        sync.source("RENAME TABLE u TO people; ALTER TABLE people RENAME COLUMN tax TO nin, DROP n, ADD age int FIRST");
        assertThat(stop()).contains(".people.nin was called", ".t.ssn");
        sync.source("UPDATE people SET city = 'Bergen'");
        sync.with("column.people.nin.mask=redact").catchUp();

        assertThat(sync.targetRows("TABLE ~.v")).containsExactly("1|***|Bergen");
        assertThat(sync.targetRows("SELECT to_json(p) FROM ~.people p"))
                .containsExactly("{\"id\":1,\"nin\":\"***\",\"city\":\"Bergen\",\"n\":0,\"age\":null}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RENAME TABLE secrets TO vault; ALTER TABLE vault RENAME COLUMN token TO v",
                "RENAME TABLE t TO old, secrets TO t",
                "DROP TABLE t; ALTER TABLE secrets RENAME TO t",
                "RENAME TABLE secrets TO tmp_1 | RENAME TABLE tmp_1 TO vault; ALTER TABLE vault RENAME COLUMN token TO v",
                "RENAME TABLE secrets TO vault | RENAME TABLE vault TO safe; ALTER TABLE safe RENAME COLUMN token TO v"
            })
    void anExcludedTableStaysOutUnderANewName(String steps) {
        sync.with("tables.exclude=secrets,tmp_*");
        sync.source(TABLE + "CREATE TABLE other (k int PRIMARY KEY);"
                + "CREATE TABLE secrets (id int PRIMARY KEY, token text); INSERT INTO secrets VALUES (1, 'CLEAR')");
        sync.catchUp();

        for (String step : steps.split("\\|", -1)) {
            sync.source(step);
            sync.tryToCatchUp();
        }

        assertThat(stop()).containsPattern("was called \\S+, which is excluded");
        assertThat(sync.targetRows("SELECT schema_to_xml('" + sync.name() + "', true, false, '')")
                        .toString())
                .contains("<id>1</id>")
                .doesNotContain("CLEAR");
    }

    @Test
    void ddlThatChangesNoRowTakesNoCopy() {
        sync.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, m int); INSERT INTO t VALUES (1, 1, 1)");
        sync.syncAndAssertEqual("ALTER TABLE t MODIFY n int NULL");
        sync.syncWithoutCopy("t", "t", """
                CREATE TABLE IF NOT EXISTS t (other int); CREATE INDEX i ON t (m); DROP INDEX i ON t; OPTIMIZE TABLE t;
                ALTER TABLE t COMMENT 'drop n', ALTER m SET DEFAULT 4, ENGINE=InnoDB; CREATE TEMPORARY TABLE t (id int);
                DROP TEMPORARY TABLE t; INSERT INTO t (id) VALUES (2);
                CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.m = 9; INSERT INTO t (id) VALUES (3)""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"other_*", "_*"})
    void aShadowTableTakesTheNameAndTheTargetKeepsItsTable(String excluded) {
        sync.with("tables.exclude=" + excluded).syncAndAssertEqual(TABLE);
        sync.inTarget("CREATE VIEW ~.v AS SELECT id FROM ~.t");
        sync.source(
                "CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho ADD m int DEFAULT 8; INSERT INTO _t_gho (id, n) SELECT id, n + 1 FROM t");
        sync.catchUp();
        sync.syncAndAssertEqual(
                "RENAME TABLE t TO _t_del, _t_gho TO t; INSERT INTO t (id) VALUES (3); DROP TABLE _t_del");
        assertThat(sync.targetRows("SELECT id FROM ~.v ORDER BY id")).containsExactly("1", "2", "3");
    }

    @Test
    void aTableThatTheBinlogCannotFollowIsRefusedWithItsFix() {
        sync.source(TABLE + "CREATE TABLE hole (id int) ENGINE=MRG_MyISAM");
        assertThat(stop()).contains(".hole has the engine mrg_myisam", "tables.exclude=");
    }
}
