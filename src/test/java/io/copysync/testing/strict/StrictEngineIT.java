package io.copysync.testing.strict;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** Each rule of the rehearsal bites, and lets its nearest lawful neighbour pass. */
class StrictEngineIT {
    private static final Map<Form, StrictEngine> ENGINES = new EnumMap<>(Form.class);
    private static final Map<Form, Database> DATABASES = new EnumMap<>(Form.class);
    private static final AtomicInteger SCHEMAS = new AtomicInteger();

    private final String schema = "s" + SCHEMAS.incrementAndGet();
    private StrictEngine engine;
    private Database database;
    private Connection one;

    @AfterEach
    void disconnect() throws SQLException {
        one.close();
    }

    @AfterAll
    static void stopEngines() {
        DATABASES.values().forEach(Database::close);
        ENGINES.values().forEach(StrictEngine::close);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            0A000 | 0A000 | BEGIN; SAVEPOINT a; CREATE TEMP TABLE x (a int)
            0A000 | 0A000 | BEGIN; SAVEPOINT a; SAVEPOINT b; ROLLBACK TO a; ANALYZE t
            ok    | ok    | BEGIN; SAVEPOINT a; SAVEPOINT b; RELEASE a; CREATE TEMP TABLE x (a int)
            ok    | 0A000 | BEGIN; CREATE TABLE x (a int); SAVEPOINT a
            0A000 | 0A000 | BEGIN; INSERT INTO t VALUES (1); CREATE TEMP TABLE x (a int)
            0A000 | 0A000 | INSERT INTO t VALUES (1); BEGIN; UPDATE t SET n = 1; ALTER TABLE t ADD b int
            0A000 | 0A000 | INSERT INTO t VALUES (1); BEGIN; DELETE FROM t; SELECT 1 AS a INTO TEMP x
            0A000 | 0A000 | BEGIN; SAVEPOINT a; DO 'BEGIN END'
            0A000 | 0A000 | BEGIN; WITH w AS (INSERT INTO t VALUES (1)) SELECT 1; TRUNCATE t
            ok    | ok    | BEGIN; DELETE FROM t; ALTER TABLE t ADD b int; INSERT INTO t VALUES (1); COMMIT; ANALYZE t
            58P01 | ok    | BEGIN; CREATE TEMP TABLE stage (a int); ROLLBACK; CREATE TEMP TABLE IF NOT EXISTS stage (a int)
            25001 | ok    | CREATE TYPE e AS ENUM (); BEGIN; ALTER TYPE e ADD VALUE 'a'
            0A000 | 0A000 | INSERT INTO t VALUES (1, 'NaN')
            0A000 | 0A000 | SET session_replication_role = replica; INSERT INTO t VALUES (1, '-Infinity')
            ok    | ok    | CREATE TEMP TABLE x (n numeric); INSERT INTO x VALUES ('NaN')
            0A000 | 0A000 | INSERT INTO t VALUES (1); UPDATE t SET n = 'Infinity'
            54000 | ok    | CREATE TEMP TABLE x (a text); INSERT INTO x VALUES (repeat('x', 9000))
            ok    | ok    | CREATE TABLE x (a text); INSERT INTO x VALUES (repeat('x', 9000))
            53400 | 53400 | SELECT count(*) FROM generate_series(1, 2000000)
            0A000 | 0A000 | CREATE DOMAIN d AS interval; CREATE TABLE x (a d); CREATE INDEX ON x (a)
            0A000 | 0A000 | CREATE TABLE x (a int[]); ALTER TABLE x ADD PRIMARY KEY (a)
            0A000 | 0A000 | CREATE INDEX ON t USING brin (id)
            0A000 | 0A000 | CREATE TABLE x (a int UNIQUE DEFERRABLE)
            ok    | ok    | CREATE TYPE e AS ENUM (); CREATE TABLE x (a e, b uuid, c jsonb, PRIMARY KEY (a HASH, b DESC))
            ok    | ok    | CREATE TABLE x (a int, hash int, PRIMARY KEY ((a, hash) HASH)) SPLIT INTO 8 TABLETS
            ok    | ok    | CREATE TABLE x (a int, PRIMARY KEY (a ASC)) SPLIT AT VALUES ((1), (2)); CREATE INDEX ON x (a HASH)
            42P16 | 42P16 | CREATE TABLE x (a int, PRIMARY KEY (a ASC)) SPLIT INTO 8 TABLETS
            42P16 | 42P16 | CREATE TABLE x (a int, PRIMARY KEY (a HASH)) SPLIT AT VALUES ((1))
            42P16 | 42P16 | CREATE TABLE x (a int, b int, PRIMARY KEY (a ASC, b HASH))
            0A000 | 0A000 | CREATE TEMP TABLE x (a int) SPLIT INTO 2 TABLETS
            0A000 | 0A000 | CREATE TABLE x (a int) WITH (colocation=true)
            0A000 | ok    | CREATE TABLE x () INHERITS (t)
            0A000 | 0A000 | SELECT t."ctid" FROM t
            0A000 | 0A000 | SELECT xmin FROM t
            ok    | ok    | SELECT 'ctid', $$ctid$$ AS "merge into" /* ctid */
            42703 | ok    | SELECT ybctid FROM t
            0A000 | 0A000 | MERGE INTO t USING t s ON true WHEN MATCHED THEN DELETE
            0A000 | 0A000 | BEGIN; LOCK TABLE t IN EXCLUSIVE MODE
            0A000 | ok    | SELECT pg_try_advisory_lock(1)
            0A000 | 0A000 | CREATE TABLE x (a int, b int) PARTITION BY LIST (a); ALTER TABLE x ALTER b TYPE bigint
            ok    | ok    | ALTER TABLE t ALTER COLUMN id TYPE bigint
            42703 | ok    | SELECT attgenerated FROM pg_attribute
            42601 | ok    | WITH w AS MATERIALIZED (SELECT 1) TABLE w
            42601 | ok    | CREATE TABLE x (a int GENERATED ALWAYS AS (1) STORED)
            42883 | ok    | SELECT trim_scale(1.0)
            42883 | 42883 | SELECT pg_input_is_valid('1', 'int')
            42704 | ok    | SET default_toast_compression = pglz
            42704 | ok    | SELECT set_config('idle_session_timeout', '0', false)
            42704 | 42704 | SET yb_no_such_setting = 1
            """)
    void yugabyteRefuses(String in2024, String in2025, String script) throws SQLException {
        for (Form form : List.of(Form.YUGABYTEDB_2024, Form.YUGABYTEDB_2025)) {
            connect(form);
            run(one, "CREATE TABLE t (id int PRIMARY KEY, n numeric)");
            assertThat(outcome(one, script)).as(form.name()).isEqualTo(form == Form.YUGABYTEDB_2024 ? in2024 : in2025);
            disconnect();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"YUGABYTEDB_2024", "YUGABYTEDB_2025"})
    void someTypesCanBeStoredButBeNoKey(Form form) throws SQLException {
        connect(form);
        for (String type : List.of("inet", "cidr", "macaddr", "interval", "timetz", "bit", "jsonb", "int4range")) {
            assertThat(outcome(
                            one, "CREATE TABLE of_%1$s (a %1$s); CREATE TABLE x (a %1$s PRIMARY KEY)".formatted(type)))
                    .as(type)
                    .isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"YUGABYTEDB_2024", "YUGABYTEDB_2025"})
    void aCopyCountsAsWrittenRows(Form form) throws Exception {
        connect(form);
        run(one, "CREATE TABLE t (a int); BEGIN");
        one.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY t FROM STDIN", new StringReader("1\n"));

        assertThat(outcome(one, "ALTER TABLE t ADD b int")).isEqualTo("0A000");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            42601 | CREATE TABLE x (a int) USING MARS3 DISTRIBUTED BY (a)
            42601 | CREATE TABLE x (a int) USING MARS3 ORDER BY (a) DISTRIBUTED BY (a)
            42601 | CREATE TABLE x (a int) USING MARS3 ORDER BY (a) PARTITION BY RANGE (a)
            0A000 | CREATE TABLE x (a int) USING MARS3 ORDER BY (a DESC)
            42703 | CREATE TABLE x (a int) USING MARS3 ORDER BY (b)
            22023 | CREATE TABLE x (a int) USING MARS3 WITH (fillfactor=70) ORDER BY (a)
            0A000 | CREATE TABLE x (a int) ORDER BY (a)
            0A000 | CREATE TABLE x (a int PRIMARY KEY) USING MARS3 ORDER BY (a)
            0A000 | CREATE TABLE x (a int) PARTITION BY LIST (a); CREATE TABLE y PARTITION OF x DEFAULT USING MARS3 ORDER BY (a)
            42704 | CREATE TABLE x (a money) DISTRIBUTED BY (a)
            42P16 | CREATE TABLE x (a int PRIMARY KEY, b int) DISTRIBUTED BY (b)
            0A000 | CREATE UNIQUE INDEX ON mars (a)
            ok    | CREATE INDEX ON mars USING mars3_brin (a); CREATE UNIQUE INDEX ON heap (a)
            0A000 | INSERT INTO mars VALUES (1) ON CONFLICT DO NOTHING
            ok    | INSERT INTO heap VALUES (1) ON CONFLICT DO NOTHING
            0A000 | DELETE FROM mars WHERE ctid = '(0,1)'
            0A000 | SELECT gp_segment_id FROM mars
            ok    | SELECT gp_segment_id, ctid FROM heap
            0A000 | ALTER TABLE mars ADD b int; ALTER TABLE mars ALTER b TYPE bigint
            0A000 | ALTER TABLE heap ALTER a TYPE bigint
            42P16 | CREATE UNIQUE INDEX ON heap (a); ALTER TABLE heap SET DISTRIBUTED RANDOMLY
            ok    | ALTER TABLE heap SET DISTRIBUTED RANDOMLY; ALTER TABLE heap ALTER a TYPE bigint; ALTER TABLE heap SET DISTRIBUTED BY (a)
            ok    | ALTER TABLE mars ADD b int; SET optimizer = off
            42883 | SELECT '{}'::int4multirange
            """)
    void ymatrixRefuses(String expected, String script) throws SQLException {
        connect(Form.YMATRIX);
        run(one, """
                CREATE EXTENSION IF NOT EXISTS matrixts; CREATE TABLE heap (a int) DISTRIBUTED BY (a);
                CREATE TABLE mars (a int) USING MARS3 WITH (compresstype=zstd) DISTRIBUTED BY (a) ORDER BY (a)""");

        assertThat(outcome(one, script)).isEqualTo(expected);
    }

    @Test
    void ymatrixShowsItsClausesInTheCatalog() throws SQLException {
        connect(Form.YMATRIX);
        run(one, """
                CREATE EXTENSION IF NOT EXISTS matrixts;
                CREATE TABLE t (a int, b int) USING MARS3 WITH (mars3options='prefer_load_mode=bulk,rowstore_size=64')
                DISTRIBUTED BY (b) ORDER BY (a) PARTITION BY RANGE (a) (PARTITION p START (0) END (5), DEFAULT PARTITION rest)""");

        assertThat(Sql.list(one, """
                SELECT concat_ws(' ', pg_get_expr(relpartbound, c.oid), amname, reloptions[1], distkey)
                FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid JOIN pg_am m ON m.oid = relam
                JOIN gp_distribution_policy ON localoid = c.oid WHERE inhparent = 't'::regclass""", row -> row.getString(1)))
                .containsExactlyInAnyOrder(
                        "FOR VALUES FROM (0) TO (5) mars3 mars3options=prefer_load_mode=bulk,rowstore_size=64 2",
                        "DEFAULT mars3 mars3options=prefer_load_mode=bulk,rowstore_size=64 2");
    }

    @ParameterizedTest
    @CsvSource({"YUGABYTEDB_2024, 11, 11.2-YB-2024", "YUGABYTEDB_2025, 15, 15.12-YB-2025", "YMATRIX, 12, MatrixDB"})
    void theVersionIsTheEngines(Form form, int major, String name) throws SQLException {
        connect(form);

        assertThat(Sql.text(one, "SELECT pg_catalog.version()")).contains(name);
        assertThat(one.getMetaData().getDatabaseMajorVersion()).isEqualTo(major);
        assertThat(Sql.text(one, "SHOW server_version_num")).startsWith(major + "00");
        assertThat(Sql.exists(one, "SELECT 1 FROM pg_settings WHERE name = 'idle_session_timeout'"))
                .isEqualTo(major >= 14);
    }

    @ParameterizedTest
    @EnumSource(names = {"YUGABYTEDB_2024", "YUGABYTEDB_2025"})
    void readCommittedIsSnapshotIsolation(Form form) throws SQLException {
        connect(form);
        run(one, "CREATE TABLE t (a int); INSERT INTO t VALUES (0)");
        for (String begin : List.of(
                "BEGIN",
                "BEGIN; SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                "SET default_transaction_isolation = 'read committed'; BEGIN")) {
            run(one, begin + "; SELECT * FROM t");
            database.execute("UPDATE " + schema + ".t SET a = a + 1");

            assertThat(outcome(one, "UPDATE t SET a = 0")).isEqualTo("40001");
            run(one, "ROLLBACK");
        }
        assertThat(engine.journal().refusals())
                .hasSize(3)
                .allMatch(line -> line.matches("40001 .* UPDATE t SET a = 0"));
    }

    @ParameterizedTest
    @CsvSource({"YUGABYTEDB_2024, 0 true", "YUGABYTEDB_2025, 1 false"})
    void ddlAndTruncateSurviveARollbackUnlessDdlIsTransactional(Form form, String left) throws SQLException {
        connect(form);
        run(one, "CREATE TABLE t (a int); INSERT INTO t VALUES (1)");
        run(
                one,
                "BEGIN; SET LOCAL work_mem = '7MB'; SET LOCAL yb_bnl_batch_size = 7; TRUNCATE t; CREATE TABLE u (); INSERT INTO t VALUES (2), (3)");
        String settings = "SELECT current_setting('work_mem') || ' ' || current_setting('yb_bnl_batch_size')";
        assertThat(Sql.text(one, settings)).isEqualTo("7MB 7");
        run(one, "ROLLBACK");

        assertThat(Sql.text(one, "SELECT count(*) || ' ' || (to_regclass('u') IS NOT NULL) FROM t"))
                .isEqualTo(left);
        assertThat(Sql.text(one, settings)).doesNotContain("7MB").endsWith(" 1024");
    }

    @ParameterizedTest
    @EnumSource(names = {"YUGABYTEDB_2024", "YUGABYTEDB_2025"})
    void twoSessionsCannotRunDdlAtOnce(Form form) throws SQLException {
        connect(form);
        run(one, "CREATE TABLE t (a int); CREATE TABLE u (a int)");
        CompletableFuture<String> waiting;
        try (Connection reader = database.connect();
                Connection other = database.connect()) {
            run(reader, "BEGIN; SELECT * FROM " + schema + ".t");
            waiting = CompletableFuture.supplyAsync(() -> outcome(one, "ALTER TABLE t ADD b int"));
            SyncPair.eventually(() -> assertThat(database.rows(
                            "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = '" + schema + ".t'::regclass"))
                    .isNotEmpty());

            assertThat(outcome(other, "ANALYZE " + schema + ".u")).isEqualTo("40001");
            assertThat(outcome(other, "ALTER TABLE " + schema + ".u ADD b int")).isEqualTo("40001");
            assertThat(outcome(other, "CREATE TEMP TABLE x (a int)")).isEqualTo("ok");
        }
        assertThat(waiting.join()).isEqualTo("ok");
        database.execute("ANALYZE " + schema + ".u");
    }

    @Test
    void aPlainNumericLosesItsTrailingZerosByATriggerThatNoClientSees() throws Exception {
        connect(Form.YUGABYTEDB_2024);
        run(one, "CREATE TABLE t (old numeric, scaled numeric(5, 2)); ALTER TABLE t RENAME old TO plain");
        one.unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("COPY t FROM STDIN (FORMAT csv, ROWS_PER_TRANSACTION 0)", new StringReader("1.50,1.50\n"));

        assertThat(Sql.text(one, "SELECT t::text FROM t")).isEqualTo("(1.5,1.50)");
        assertThat(Sql.exists(one, "SELECT 1 FROM pg_trigger WHERE tgrelid = 't'::regclass"))
                .isFalse();
    }

    @Test
    void aStoppedNodeCutsItsClientsAndStaysListed() throws SQLException {
        connect(Form.YUGABYTEDB_2025);
        Node second = engine.node(1);
        ServerUrl url =
                ServerUrl.parse(database.url().replace(":" + engine.node(0).port(), ":" + second.port()));
        try (Connection lost = Connections.open(url)) {
            second.stop();

            assertThat(outcome(lost, "SELECT 1")).startsWith("08");
            assertThatThrownBy(() -> Connections.open(url)).isInstanceOf(SQLException.class);
            assertThat(Sql.list(one, "SELECT port FROM yb_servers()", row -> row.getInt(1)))
                    .hasSize(3)
                    .contains(second.port());
        }
        second.start();
        Connections.open(url).close();
    }

    @Test
    void theConnectionManagerChangesAClientsProcessUntilItsSessionIsSticky() throws SQLException {
        connect(Form.YUGABYTEDB_2025);
        engine.useConnectionManager(true);
        ServerUrl url = ServerUrl.parse(database.url());
        try (Connection managed = DriverManager.getConnection(Connections.jdbcUrl(url), Connections.properties(url))) {
            String process = "SELECT pg_backend_pid()";
            assertThat(Sql.text(managed, "SHOW yb_is_client_ysqlconnmgr")).isEqualTo("on");
            assertThat(Sql.text(managed, process)).isNotEqualTo(Sql.text(managed, process));
            run(managed, "PREPARE kept AS SELECT 1");
            assertThat(Sql.text(managed, process)).isEqualTo(Sql.text(managed, process));
        } finally {
            engine.useConnectionManager(false);
        }
    }

    @Test
    void anOrderedFailureStrikesOnce() throws SQLException {
        connect(Form.YUGABYTEDB_2025);
        engine.journal().failNext("42", "72000", "Snapshot too old");

        assertThat(Stream.of("SELECT 1", "SELECT 42", "SELECT 42").map(sql -> outcome(one, sql)))
                .containsExactly("ok", "72000", "ok");
    }

    private void connect(Form form) throws SQLException {
        engine = ENGINES.computeIfAbsent(form, StrictEngine::start);
        database = DATABASES.computeIfAbsent(form, key -> Database.on(engine.url()));
        one = database.connect();
        run(one, "CREATE SCHEMA %1$s; SET search_path = %1$s".formatted(schema));
        engine.journal().clear();
    }

    private static void run(Connection connection, String script) throws SQLException {
        for (SqlText statement : new SqlText(script).statements()) {
            Sql.execute(connection, statement.toString());
        }
    }

    /** The SQLSTATE of the script's last statement. All before it must succeed. */
    private static String outcome(Connection connection, String script) {
        int last = script.lastIndexOf(';') + 1;
        try {
            run(connection, script.substring(0, last));
        } catch (SQLException e) {
            throw new IllegalStateException(script, e);
        }
        try {
            run(connection, script.substring(last));
            return "ok";
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }
}
