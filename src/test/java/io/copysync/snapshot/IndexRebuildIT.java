package io.copysync.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The first copy into an empty table that has indexes. */
class IndexRebuildIT {
    private static final String DEFINITIONS = """
            SELECT concat_ws(' | ', pg_get_indexdef(indexrelid), indisvalid, indisclustered, indisreplident,
              obj_description(indexrelid, 'pg_class'), k.conname, pg_get_constraintdef(k.oid), obj_description(k.oid, 'pg_constraint'),
              ARRAY(SELECT attstattarget FROM pg_attribute WHERE attrelid = indexrelid ORDER BY attnum))
            FROM pg_index LEFT JOIN pg_constraint k ON conindid = indexrelid WHERE indrelid = 't'::regclass ORDER BY 1""";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    private List<String> definitions;
    private String lastOid;

    @BeforeEach
    void fillTheSource() {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, a int, b text);
                INSERT INTO t SELECT g, g, 'v' || g FROM generate_series(1, 101000) g; ANALYZE t""");
    }

    @Test
    void indexesAndConstraintsComeBackAsTheyWere() {
        ready("""
                CREATE TABLE t (id int, a int, b text, CONSTRAINT "The ""key" PRIMARY KEY (id) INCLUDE (a) WITH (fillfactor = 70),
                  CONSTRAINT one UNIQUE (a, id));
                CREATE INDEX "odd; %s ?" ON t (abs(a) DESC NULLS LAST, b COLLATE "C" text_pattern_ops) WHERE b <> '''; {fn x} ?';
                CREATE INDEX hashed ON t USING hash (b)""");
        pair.syncAndAssertEqual();

        assertThat(rebuilt()).containsExactly("The \"key", "hashed", "odd; %s ?", "one");
        assertThat(pair.target.rows(DEFINITIONS)).isEqualTo(definitions);
        pair.syncAndAssertEqual("UPDATE t SET b = 'new' WHERE id = 7; DELETE FROM t WHERE id = 8");
    }

    @Test
    void anIndexWithMoreThanItsDefinitionStaysInPlace() {
        ready("""
                CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b text, CONSTRAINT referenced UNIQUE (a),
                  CONSTRAINT told UNIQUE (id, a), CONSTRAINT late UNIQUE (a, id) DEFERRABLE, EXCLUDE (id WITH =));
                CREATE VIEW grouped AS SELECT id, b FROM t GROUP BY id;
                CREATE TABLE child (a int REFERENCES t (a));
                COMMENT ON CONSTRAINT told ON t IS 'why';
                CREATE INDEX commented ON t (a); COMMENT ON INDEX commented IS 'why';
                CREATE INDEX clustered ON t (a); ALTER TABLE t CLUSTER ON clustered;
                CREATE UNIQUE INDEX identity ON t (a); ALTER TABLE t REPLICA IDENTITY USING INDEX identity;
                CREATE INDEX sampled ON t ((a + 1)); ALTER INDEX sampled ALTER 1 SET STATISTICS 5;
                CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
                CREATE INDEX calling ON t (twice(a));
                CREATE INDEX plain ON t (b)""");
        pair.syncAndAssertEqual();

        assertThat(rebuilt()).containsExactly("plain");
        assertThat(pair.target.rows(DEFINITIONS)).isEqualTo(definitions);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ADD CHECK (random() < 2)",
                "CREATE FUNCTION f(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true'; ALTER TABLE t ADD CHECK (f(id))",
                """
                CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
                CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f(); ALTER TABLE t ENABLE ALWAYS TRIGGER g""",
                """
                CREATE FUNCTION f() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
                CREATE EVENT TRIGGER g ON sql_drop EXECUTE FUNCTION f()"""
            })
    void userCodeThatCouldNoticeKeepsEveryIndex(String code) {
        ready("CREATE TABLE t (id int PRIMARY KEY, a int, b text); " + code);
        pair.syncAndAssertEqual();

        assertThat(rebuilt()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"snapshot.rebuild-indexes=false", "snapshot.max-rate=1GB"})
    void aSettingKeepsEveryIndex(String setting) {
        ready("CREATE TABLE t (id int PRIMARY KEY, a int, b text)");
        String[] keyAndValue = setting.split("=", 2);
        pair.set(keyAndValue[0], keyAndValue[1]).syncAndAssertEqual();

        assertThat(rebuilt()).isEmpty();
    }

    @Test
    void anOwnerWhoMayNotCreateIndexesKeepsThem() {
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b text)");
        pair.set("target.url", pair.target.ownerUrl());
        ready("REVOKE CREATE ON SCHEMA public FROM PUBLIC, " + pair.target.name()
                + "; ALTER SCHEMA public OWNER TO CURRENT_USER");
        pair.syncAndAssertEqual();

        assertThat(rebuilt()).isEmpty();
    }

    @Test
    void anOwnerWithoutSpecialRightsRebuilds() {
        ready("CREATE TABLE t (id int PRIMARY KEY, a int, b text)");
        pair.set("target.url", pair.target.ownerUrl()).syncAndAssertEqual();

        assertThat(rebuilt()).containsExactly("t_pkey");
    }

    @Test
    void theCopyDoesNotWaitForAReader() throws SQLException {
        ready("CREATE TABLE t (id int PRIMARY KEY, a int, b text)");
        try (Connection reader = pair.target.connect()) {
            Sql.execute(reader, "BEGIN; SELECT count(*) FROM public.t");
            pair.syncAndAssertEqual();
        }

        assertThat(rebuilt()).isEmpty();
    }

    @Test
    void anInterruptedLoadLeavesTheIndexes() throws SQLException {
        ready("""
                CREATE TABLE t (id int PRIMARY KEY, a int, b text, gate bool DEFAULT (pg_advisory_xact_lock(1) IS NOT NULL));
                CREATE INDEX plain ON t (b)""");
        InterruptedCopies.interruptAtLock(pair);

        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo("0");
        assertThat(pair.target.rows(DEFINITIONS)).isEqualTo(definitions);
        pair.syncAndAssertEqual();
        assertThat(rebuilt()).containsExactly("plain", "t_pkey");
    }

    @Test
    void aRowThatAnIndexRejectsStopsTheCopyOrIsSetAside() {
        pair.source.execute("UPDATE t SET a = 1 WHERE id = 2");
        ready("CREATE TABLE t (id int PRIMARY KEY, a int UNIQUE, b text)");

        assertThat(pair.catchUp().assertExit(3).err()).contains("t_a_key", "(a)=(1)", "errors.policy=dead-letter");
        assertThat(pair.target.rows(DEFINITIONS)).isEqualTo(definitions);

        pair.set("errors.policy", "dead-letter").catchUp().assertExit(0);
        assertThat(pair.target.value("SELECT count(*) FROM t")).isEqualTo("100999");
        assertThat(pair.target.rows(DEFINITIONS)).isEqualTo(definitions);
    }

    private void ready(String ddl) {
        pair.target.execute(ddl);
        definitions = pair.target.rows(DEFINITIONS);
        lastOid = pair.target.value("SELECT max(oid::bigint) FROM pg_class");
    }

    private List<String> rebuilt() {
        return pair.target.rows(
                "SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = 't'::regclass AND c.oid > "
                        + lastOid + " ORDER BY relname COLLATE \"C\"");
    }
}
