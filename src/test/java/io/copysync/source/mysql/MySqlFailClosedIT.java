package io.copysync.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.event.Finding;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.testing.Cli;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the binlog does not show, or shows in a misleading way, leads to a copy or a stop. */
class MySqlFailClosedIT extends OnMySql {
    /** Each script runs on a table of its own, whose name stands for the {@code @}. */
    private void syncEach(List<String> scripts) {
        StringBuilder tables = new StringBuilder();
        for (int i = 0; i < scripts.size(); i++) {
            tables.append(
                    "CREATE TABLE @ (id int PRIMARY KEY, n int, s varchar(5)); INSERT INTO @ VALUES (1, 1000, 'aaaaa'), (2, NULL, 'b');"
                            .replace("@", "t" + i));
        }
        sync.syncAndAssertEqual(tables.toString());
        for (int i = 0; i < scripts.size(); i++) {
            sync.source(
                    ("SET sql_mode = '';" + scripts.get(i) + "; INSERT INTO @ (id) VALUES (9)").replace("@", "t" + i));
        }
        sync.catchUp();
        sync.assertEqual();
    }

    @Test
    void ddlWhoseValuesAreNotKnownIsFollowedByACopy() {
        syncEach(List.of(
                "ALTER TABLE @ MODIFY s varchar(2), MODIFY n int NOT NULL",
                "ALTER TABLE @ MODIFY s varchar(2); ALTER TABLE @ MODIFY s varchar(5)",
                "ALTER TABLE @ DROP n, ADD n int DEFAULT 8 AFTER id",
                "ALTER TABLE @ ADD m int DEFAULT 8; ALTER TABLE @ ALTER m SET DEFAULT 9",
                "ALTER TABLE @ ADD m int AS (id + 1), ADD u varchar(5) DEFAULT '🚚'",
                "ALTER TABLE @ CHANGE id n int NOT NULL, CHANGE n id int",
                "ALTER TABLE @ DROP PRIMARY KEY; INSERT INTO @ VALUES (1, 5, ''); DELETE FROM @ WHERE n = 5; ALTER TABLE @ ADD PRIMARY KEY (id)",
                "ALTER TABLE @ DROP PRIMARY KEY, ADD PRIMARY KEY (s); INSERT INTO @ VALUES (1, 5, 'c')",
                "ALTER TABLE @ /*!50100 PARTITION BY HASH (id) PARTITIONS 2 */; ALTER TABLE @ /*!50100 TRUNCATE PARTITION p0 */",
                "CREATE TABLE @u LIKE @; ALTER TABLE @u PARTITION BY HASH (id); ALTER TABLE @u EXCHANGE PARTITION p0 WITH TABLE @",
                "CREATE TABLE @u AS SELECT * FROM @ WHERE id = 1; DROP TABLE @; CREATE TABLE @ LIKE @u",
                "SET sql_log_bin = 0; ALTER TABLE @ ADD m int DEFAULT 8 FIRST; SET sql_log_bin = 1",
                "DO SLEEP(1); SET sql_log_bin = 0; DROP TABLE @; CREATE TABLE @ (id int PRIMARY KEY, n int, s varchar(5)); SET sql_log_bin = 1",
                "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'; ALTER TABLE \"@\" COMMENT 'x\\', DROP \"n\", ADD n int AFTER id",
                "SET binlog_format = MIXED; CREATE TEMPORARY TABLE @ (id int); INSERT INTO @ VALUES (7); TRUNCATE @; DROP TEMPORARY TABLE @; SET binlog_format = ROW",
                "SET binlog_format = MIXED; CREATE TEMPORARY TABLE @ (id int); TRUNCATE @; DROP TEMPORARY TABLE @; SET binlog_format = ROW",
                "TRUNCATE /*!99999 other */ /*!50100 @ */"));
    }

    @Test
    void mariaDbsOwnSpellingsAndDetoursAreFollowed() {
        assumeTrue(onMariaDb());
        sync.source("INSTALL SONAME 'ha_blackhole'");
        syncEach(List.of(
                "TRUNCATE TABLE .@",
                "SET STATEMENT lock_wait_timeout = 9 FOR TRUNCATE @ WAIT 5",
                "SET sql_mode = ORACLE; TRUNCATE TABLE @ DROP STORAGE; SET sql_mode = ''",
                "SET sql_mode = MSSQL; TRUNCATE TABLE [@]; SET sql_mode = ''",
                "ALTER TABLE @ MODIFY @.n tinyint; ALTER TABLE @ MODIFY @.n int",
                "ALTER TABLE @ ENGINE = BLACKHOLE; ALTER TABLE @ ENGINE = InnoDB",
                "ALTER TABLE @ COMMENT 'x' ENGINE 'BLACKHOLE'; ALTER TABLE @ FORCE, ENGINE InnoDB",
                "UPDATE @ SET n = 1; ALTER IGNORE TABLE @ ADD UNIQUE u (n); DROP INDEX u ON @",
                "ALTER TABLE @ PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (2), PARTITION b VALUES LESS THAN MAXVALUE); ALTER TABLE @ CONVERT PARTITION a TO TABLE @u",
                "SET binlog_alter_two_phase = 1; ALTER TABLE @ ADD m int DEFAULT 3, ALGORITHM = COPY",
                "SET binlog_format = MIXED; CREATE TEMPORARY TABLE @ (id int); RENAME TABLE @ TO away; SET binlog_format = ROW; INSERT INTO @ (id) VALUES (5);"
                        + "RENAME TABLE away TO @; DROP TEMPORARY TABLE @"));
    }

    @Test
    void aLoggedStatementMattersOnlyToTheTablesThatItCanReach() {
        sync.with("tables.exclude=x_*").syncAndAssertEqual("""
                CREATE TABLE x_sums (name varchar(9) PRIMARY KEY, total int); CREATE TABLE x_fires (id int);
                CREATE TABLE x_parent (id int PRIMARY KEY); INSERT INTO x_parent VALUES (1), (2);
                CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE audit (id int); CREATE TABLE viewed (id int); CREATE TABLE called (id int);
                CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES x_parent (id) ON DELETE CASCADE); INSERT INTO child VALUES (1), (2);
                CREATE TRIGGER g AFTER INSERT ON x_fires FOR EACH ROW INSERT INTO audit VALUES (NEW.id);
                CREATE VIEW x_view AS SELECT id FROM viewed""", "t", "child");
        sync.catchUpWithoutCopy("t", "t", """
                CREATE FUNCTION F(n int) RETURNS int DETERMINISTIC BEGIN INSERT INTO called VALUES (n); RETURN n; END;
                SET binlog_format = STATEMENT; REPLACE INTO x_sums SELECT 't', COUNT(*) FROM t; UPDATE x_sums s SET total = f(4);
                INSERT INTO x_fires VALUES (2); INSERT INTO x_view VALUES (3); DELETE FROM x_parent WHERE id = 1;
                SET binlog_format = ROW; DROP FUNCTION f; INSERT INTO t VALUES (1)""");
        sync.assertEqual("t", "audit", "viewed", "called", "child");
    }

    @Test
    void whatWasCheckedAtTheStartIsCheckedAgainAtEachSurvey() {
        String user = sync.asNewUser();
        sync.source(
                "CREATE TABLE t (id int PRIMARY KEY); GRANT REPLICATION SLAVE, REPLICATION CLIENT, LOCK TABLES ON *.* TO "
                        + user + "; GRANT SELECT ON t TO " + user);
        try (LiveSource source = openSource()) {
            String checkpoint = source.claim(LiveSource.Stored.NOTHING);
            SourceTable table =
                    source.survey(LiveSource.Stored.NOTHING).tables().get(0);
            LiveSource.Stored stored = new LiveSource.Stored(
                    checkpoint,
                    Map.of(table.id(), new LiveSource.Known(table.table().name(), table.fingerprint(), checkpoint)),
                    Map.of());
            sync.source("SET GLOBAL binlog_row_image = MINIMAL");
            try {
                assertThatThrownBy(() -> source.survey(stored)).hasMessageContaining("binlog_row_image = FULL");
            } finally {
                sync.source("SET GLOBAL binlog_row_image = FULL");
            }
            sync.source("REVOKE SELECT ON t FROM " + user);
            assertThatThrownBy(() -> source.survey(stored))
                    .hasMessageContaining("may not read all of " + table.table().name());
        }
    }

    @Test
    void aReplicaThatLogsNothingIsRefusedAndOtherDataIsListedAsLeftBehind() {
        assumeTrue(onMariaDb(), "MySQL logs what it replicates unless it is started otherwise");
        sync.source(
                "CREATE TABLE t (id int) WITH SYSTEM VERSIONING; CREATE SEQUENCE numbers; CREATE VIEW v AS SELECT 1;"
                        + "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = "
                        + sync.server().port());
        try (LiveSource source = openSource()) {
            assertThat(source.check(false))
                    .anyMatch(finding -> finding.blocking() && finding.fix().contains("log_slave_updates=ON"));
            assertThat(source.leftBehind())
                    .extracting(Finding::text)
                    .satisfiesExactly(
                            history -> assertThat(history).contains("history of " + sync.name() + ".t"),
                            sequence -> assertThat(sequence).contains("sequence " + sync.name() + ".numbers"));
        } finally {
            sync.source("RESET SLAVE ALL");
        }
    }

    @Test
    void aUrlsDemandForTlsIsNeverDropped() {
        for (String parameter : List.of(
                "sslMode=verify_identity", "useSSL=true&verifyServerCertificate=true", "ssl-ca=ca.pem", "maxRows=1")) {
            Cli.Result result = Cli.run(
                    "check",
                    "--source",
                    sync.url() + "?" + parameter,
                    "--target",
                    sync.target().url());
            assertThat(result.exit()).as(parameter).isNotZero();
            assertThat(result.err() + result.out()).containsAnyOf("sslMode and trustStore", "cannot be used");
        }
        Cli.run(
                        "check",
                        "--source",
                        sync.url()
                                + "?useSSL=false&allowPublicKeyRetrieval=true&serverTimezone=UTC&connectTimeout=9000",
                        "--target",
                        sync.target().url())
                .assertExit(0);
    }
}
