package io.copysync.migrate.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.MySqlSync;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A translated schema follows the source's migrations up to the cutover. */
class ChangedTranslationIT {
    private final MySqlSync sync = new MySqlSync();

    @BeforeEach
    void syncATable() {
        sync.with("target.objects=all", "cutover.quiet=50ms");
        sync.source("""
                CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int DEFAULT 1, v varchar(20) DEFAULT '1', body text, at timestamp NULL, KEY (n, v));
                INSERT INTO t VALUES (1, 1, '1', '1', NULL)""");
        sync.catchUp();
    }

    @AfterEach
    void close() {
        sync.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"DROP TABLE t; CREATE TABLE u (id int PRIMARY KEY)", "RENAME TABLE t TO u"})
    void aTableMayGo(String migration) {
        sync.source(migration);
        sync.catchUp();

        cutOver();

        assertThat(columns()).isNotEmpty().allMatch(column -> column.startsWith("u."));
    }

    @Test
    void theCutoverRemovesWhatTheSourceHasDropped() {
        sync.source("""
                ALTER TABLE t ADD changed timestamp NULL ON UPDATE CURRENT_TIMESTAMP, ADD twice int AS (n * 2) STORED;
                CREATE TABLE child (id int PRIMARY KEY, t int, FOREIGN KEY (t) REFERENCES t (id))""");
        sync.catchUp();
        sync.source("DROP TABLE child; ALTER TABLE t DROP twice, DROP changed, DROP n, DROP at");
        sync.catchUp();

        assertThat(sync.command("cutover", "--dry-run").assertExit(0).out())
                .contains("child is gone from the source", "t.n is gone from the source")
                .doesNotContain("stale");
        assertThat(columns()).contains("child.t", "t.n");
        assertThat(sync.command("cutover").assertExit(0).out())
                .contains("Removed what the source has dropped")
                .doesNotContain("stale");

        assertThat(columns()).containsExactly("t.body", "t.id", "t.v");
        assertThat(sync.targetRows("UPDATE ~.t SET v = 'new' RETURNING v")).containsExactly("new");
    }

    @Test
    void whatIsExcludedOrInUseStaysAndIsNamed() {
        sync.source("CREATE TABLE log (id int PRIMARY KEY)");
        sync.catchUp();
        sync.inTarget("CREATE VIEW ~.mine AS SELECT at FROM ~.t");
        sync.source("ALTER TABLE t DROP at");
        sync.with("tables.exclude=log", "table.t.exclude-columns=body").catchUp();

        assertThat(sync.command("cutover").assertExit(0).out())
                .containsPattern("stale values in the table .*log, the column .*t.body, the column .*t.at,");
        assertThat(columns()).contains("log.id", "t.body", "t.at");

        sync.inTarget("DROP VIEW ~.mine");
        sync.command("prune").assertExit(0);
        assertThat(columns()).containsExactly("t.id", "t.n", "t.v");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "MODIFY v varchar(5); v; character varying(5)|1",
                "MODIFY at datetime; at; timestamp(0) without time zone|null",
                "MODIFY body bigint; body; bigint|1",
                "MODIFY body blob; body; bytea|\\x31",
                "CHANGE body size smallint; size; smallint|1",
                "MODIFY n varchar(3) DEFAULT 'x'; n; character varying(3)|1"
            })
    void aColumnEndsWithTheSourcesType(String change, String column, String expected) {
        sync.source("ALTER TABLE t " + change);
        sync.catchUp();

        cutOver();

        assertThat(typeAndValue(column)).containsExactly(expected);
    }

    @Test
    void aTypeThatSomeoneHasChosenStays() {
        sync.inTarget("CREATE EXTENSION citext; ALTER TABLE ~.t ALTER n TYPE bigint, ALTER v TYPE citext");
        sync.source("ALTER TABLE t ADD later int");
        sync.catchUp();

        cutOver();

        assertThat(typeAndValue("n")).containsExactly("bigint|1");
        assertThat(typeAndValue("v")).containsExactly("citext|1");
    }

    private void cutOver() {
        sync.command("cutover").assertExit(0);
    }

    private List<String> columns() {
        return sync.targetRows(
                "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema', 'copysync') ORDER BY 1");
    }

    private List<String> typeAndValue(String column) {
        return sync.targetRows(
                "SELECT format_type(atttypid, atttypmod), %s::text FROM ~.t, pg_attribute WHERE attrelid = t.tableoid AND attname = '%1$s'"
                        .formatted(column));
    }
}
