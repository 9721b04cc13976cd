package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.postgres.Sql;
import io.copysync.testing.OwnServer;
import io.copysync.testing.SyncPair;
import java.nio.file.Path;
import java.sql.Connection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cutover of a sync with {@code target.objects=all}, and its dry run. */
class WholeDatabaseCutoverIT {
    @Test
    void whatTheSyncsRecordsDoNotKnowFailsTheDryRunAndTheCutover() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual("""
                    CREATE TABLE t (id int PRIMARY KEY, v text); COMMENT ON TABLE t IS 'ours'; GRANT SELECT ON t TO PUBLIC;
                    CREATE FUNCTION f(int) RETURNS int LANGUAGE sql STRICT AS 'SELECT 1'""");
            pair.target.execute("""
                    COMMENT ON TABLE t IS 'theirs'; REVOKE SELECT ON t FROM PUBLIC; ALTER FUNCTION f CALLED ON NULL INPUT;
                    ALTER TABLE t ADD own int, ADD CONSTRAINT short CHECK (length(v) < 3), SET (fillfactor = 50);
                    CREATE UNIQUE INDEX strict ON t (v); CREATE INDEX reporting ON t (v); CREATE TABLE notes (id int PRIMARY KEY)""");
            String[] differences = {
                "comment on public.TABLE t",
                "grants on public.TABLE t",
                "function public.f(integer)",
                "column public.t.own",
                "constraint short on public.t",
                "options of table public.t",
                "index public.strict"
            };
            assertThat(pair.command("cutover", "--dry-run").assertExit(3).err()).contains(differences);
            assertThat(pair.command("cutover").assertExit(1).out())
                    .contains(differences)
                    .doesNotContain("reporting", "notes");

            pair.set("target.skip-objects", String.join(",", differences));
            assertThat(pair.command("cutover").assertExit(0).out())
                    .contains("Only the target has", "index public.reporting", "table public.notes");
        }
    }

    @Test
    void anExpressionThatTheTargetPrintsInOtherWordsIsNoDifference() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual("""
                    CREATE TABLE t (id int PRIMARY KEY, v varchar(9) CHECK (v IN ('a', 'b')) CHECK (id BETWEEN 1 AND 9 AND id <> 5),
                      w bool GENERATED ALWAYS AS (CASE WHEN v IN ('a', '?') THEN true END) STORED);
                    CREATE DOMAIN d AS varchar(9) CHECK (VALUE IN ('a', 'b'));
                    CREATE INDEX ON t ((v IN ('a', 'c'))) WHERE v IN ('a', 'b');
                    CREATE VIEW chosen AS SELECT id, 'x' FROM t WHERE v IN ('a', 'b') GROUP BY id UNION SELECT 1, 'y';
                    CREATE POLICY p ON t USING (v IN ('a', 'b'));
                    CREATE RULE r AS ON DELETE TO t WHERE old.v IN ('a', 'b') DO INSTEAD NOTHING;
                    CREATE PUBLICATION theirs FOR TABLE t WHERE (id BETWEEN 1 AND 9 AND id <> 5) WITH (publish = 'insert');
                    CREATE FUNCTION known(v varchar) RETURNS bool RETURN v IN ('a', 'b');
                    CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW WHEN (new.v IN ('a', 'b')) EXECUTE FUNCTION suppress_redundant_updates_trigger()""");
            String check = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 't_v_check'";
            assertThat(pair.target.value(check)).isNotEqualTo(pair.source.value(check));
            pair.command("cutover").assertExit(0);
        }
    }

    @Test
    void typesColumnsAndSchemasThatWereMadeAnewEndAsTheSourceHasThem() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual("""
                    CREATE TYPE state AS ENUM ('draft', 'legacy', 'sent'); CREATE DOMAIN cents AS int; CREATE SCHEMA billing;
                    CREATE TABLE billing.t (id serial PRIMARY KEY, early int, state state DEFAULT 'draft', past state[], total cents, body text);
                    INSERT INTO billing.t (early, past) VALUES (1, '{sent}');
                    CREATE VIEW grouped AS SELECT id, body FROM billing.t GROUP BY id;
                    CREATE VIEW ring AS SELECT 1 AS one;
                    CREATE FUNCTION one(ring) RETURNS int LANGUAGE sql AS 'SELECT 1';
                    CREATE OR REPLACE VIEW ring AS SELECT one(NULL)""");
            pair.start();
            pair.source.execute("""
                    ALTER TYPE state RENAME TO old_state; CREATE TYPE state AS ENUM ('draft', 'sent');
                    ALTER TABLE billing.t ALTER state DROP DEFAULT, ALTER state TYPE state USING state::text::state, ALTER state SET DEFAULT 'sent',
                      ALTER past TYPE state[] USING past::text::state[], DROP early, ADD early int DEFAULT 2,
                      ALTER body SET COMPRESSION pglz, SET (toast.autovacuum_enabled = off);
                    DROP TYPE old_state; ALTER DOMAIN cents SET DEFAULT 5;
                    CREATE INDEX ON billing.t (id) WHERE state = 'sent'; CREATE VIEW sent AS SELECT id FROM billing.t WHERE state = 'sent';
                    ALTER SCHEMA billing RENAME TO finance; INSERT INTO finance.t DEFAULT VALUES""");
            pair.awaitEqual();
            pair.source.execute("UPDATE finance.t SET total = 7");
            pair.awaitEqual();
            pair.command("cutover", "--dry-run").assertExit(0);
            assertThat(pair.target.value("SELECT enum_range(NULL::state)")).contains("legacy");
            pair.command("cutover").assertExit(0);
            Dumps.assertSameSchema(pair);
            assertThat(pair.target.value("INSERT INTO finance.t DEFAULT VALUES RETURNING id"))
                    .isEqualTo("3");
        }
    }

    @Test
    void aColumnThatNoDumpHasEverShownIsDroppedIfTheSyncMadeIt() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY)");
            pair.set("target.objects", "keys");
            pair.syncAndAssertEqual("ALTER TABLE t ADD scratch int; CREATE TABLE brief (id int PRIMARY KEY)");
            pair.source.execute("ALTER TABLE t DROP scratch; DROP TABLE brief");
            pair.set("target.objects", "all").command("cutover").assertExit(0);
            Dumps.assertSameSchema(pair);
        }
    }

    @Test
    void settingsAreCarriedOrNamedAndViewsAreFilledUnderThem() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual("""
                    ALTER DATABASE %1$s SET timezone = 'Asia/Tokyo'; ALTER DATABASE %1$s SET work_mem = '9MB';
                    ALTER ROLE CURRENT_USER IN DATABASE %1$s SET search_path = "$user", "a, b", public;
                    CREATE TABLE sales (id int PRIMARY KEY, sold timestamptz); INSERT INTO sales VALUES (1, '2026-03-01 20:00+00');
                    CREATE MATERIALIZED VIEW z_days AS SELECT max(sold::date) AS day FROM sales;
                    CREATE FUNCTION last_day() RETURNS date LANGUAGE sql STABLE AS 'SELECT day FROM public.z_days';
                    CREATE MATERIALIZED VIEW a_last AS SELECT last_day()""".formatted(pair.source.name()));
            pair.target.execute("REFRESH MATERIALIZED VIEW z_days");
            assertThat(pair.command("cutover", "--dry-run").assertExit(0).out())
                    .contains("work_mem of the database")
                    .doesNotContain("search_path");
            String settings =
                    "SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase WHERE datname = current_database()";
            assertThat(pair.target.rows(settings)).isEmpty();

            assertThat(pair.command("cutover").assertExit(0).out()).contains("work_mem of the database");
            assertThat(pair.target.rows(settings))
                    .containsExactlyInAnyOrder("TimeZone=Asia/Tokyo", "search_path=\"$user\", \"a, b\", public");
            assertThat(pair.target.value("TABLE a_last")).isEqualTo("2026-03-02");
        }
    }

    @Test
    void theDryRunMeetsWhatWouldStopTheCutoverAndLeavesNothing() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
            pair.target.execute("CREATE TABLE taken (id int)");
            pair.source.execute("""
                    CREATE VIEW taken AS SELECT 1 AS one; CREATE VIEW fine AS SELECT 1 AS one;
                    CREATE MATERIALIZED VIEW shares AS SELECT 1 / id FROM t; INSERT INTO t VALUES (0)""");
            pair.settle();
            assertThat(pair.command("cutover", "--dry-run").assertExit(3).err())
                    .contains(
                            "view public.taken",
                            "already exists",
                            "materialized view public.shares",
                            "division by zero");
            assertThat(pair.target.rows("SELECT 1 FROM pg_class WHERE relname IN ('fine', 'shares')"))
                    .isEmpty();
        }
    }

    @Test
    void checkWarnsBeforeTheFirstCopyOfWhatTheWayBackLacks() {
        try (SyncPair pair = Dumps.pair()) {
            pair.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
            assertThat(pair.command("check").assertExit(0).out()).doesNotContain("--fall-back");

            pair.set("target.url", pair.target.ownerUrl()).set("target.owners", "false");

            assertThat(pair.command("check").assertExit(0).out()).contains("For --fall-back", "REPLICATION");
            assertThat(pair.command("check", "--sql=target").assertExit(0).out())
                    .containsPattern("\n-- ALTER ROLE .* REPLICATION;");
            assertThat(pair.command("check", "--sql=source").assertExit(0).out())
                    .doesNotContain("--fall-back");
        }
    }

    @Test
    void aRoleThatOwnsOnlyASyncsStateOrTempObjectsNeedNotExistInTheOtherServer(@TempDir Path folder) throws Exception {
        try (OwnServer other = OwnServer.logical(folder.resolve("data"));
                SyncPair pair = Dumps.pair().set("target.url", other.url());
                Connection session = pair.source.connect()) {
            String role = "only_" + pair.source.name();
            pair.source.execute(
                    "CREATE TABLE t (id int PRIMARY KEY); CREATE ROLE %s; CREATE SCHEMA copysync AUTHORIZATION %1$s"
                            .formatted(role));
            Sql.execute(
                    session,
                    "SET ROLE " + role
                            + "; CREATE TABLE copysync.other (key text); CREATE TEMP TABLE stage (id int); CREATE TYPE pg_temp.row AS (id int)");

            pair.command("check").assertExit(0);

            pair.source.execute("GRANT SELECT ON t TO " + role);
            assertThat(pair.command("check").assertExit(1).out()).contains("lacks the role " + role);
        }
    }

    @Test
    void theWayBackIsCheckedAgainstTheSchemaThatTheCutoverLeaves() {
        try (SyncPair pair = Dumps.pair()) {
            pair.syncAndAssertEqual(
                    "CREATE TABLE t (id int PRIMARY KEY, legacy int); CREATE TABLE gone (id int PRIMARY KEY)");
            pair.syncAndAssertEqual("ALTER TABLE t DROP legacy; DROP TABLE gone");
            pair.command("cutover", "--fall-back", "--dry-run").assertExit(0);
            pair.command("cutover", "--fall-back").assertExit(0);
            pair.target.execute("INSERT INTO t VALUES (1)");
            pair.set("source.url", pair.target.url()).set("target.url", pair.source.url());
            assertThat(pair.syncAndAssertEqual()).isZero();
            assertThat(pair.source.rows("TABLE t")).containsExactly("1");
        }
    }
}
