package io.copysync.filter;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A filter keeps the rows that the same WHERE gives in the source, whether they are copied, streamed or verified. */
class FilterMeaningIT {
    /** A table {@code (id, v)}, whose values the condition tells apart otherwise than it would if they were plain text. */
    private record Case(String type, String condition, List<String> values) {
        Case(String type, String condition, String... values) {
            this(type, condition, List.of(values));
        }
    }

    private static final String TYPES = """
            CREATE EXTENSION citext; CREATE EXTENSION ltree; CREATE EXTENSION hstore;
            CREATE TYPE size AS ENUM ('small', 'medium', 'large');
            CREATE DOMAIN score AS int;
            CREATE DOMAIN address AS citext;
            CREATE TYPE pair AS (n int, mail citext);
            CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            """;

    private static final List<Case> IN_A_RECORDING_TOO = List.of(
            new Case("citext", "v not like '%@staff.example'", "'a@Staff.Example'", "'b@shop.example'", "NULL"),
            new Case("address", "v = 'ADA'", "'ada'", "'bo'"),
            new Case("citext[]", "'ADA' = any (v)", "'{ada,\"b,o\"}'", "'{bo}'"),
            new Case("score", "v > '9'", "10", "8"),
            new Case("size", "v >= 'medium'", "'large'", "'small'"),
            new Case("char(5)", "v = 'ab '", "'ab'", "'abc'"));

    private static final List<Case> LIVE_ONLY = List.of(
            new Case("text COLLATE any_case", "v = 'ADA'", "'ada'", "'bo'"),
            new Case("text COLLATE \"en-x-icu\"", "v < 'B'", "'a'", "'c'"),
            new Case("ltree", "v <@ 'eu' and nlevel(v) > 1", "'eu.de'", "'eux.de'", "'eu'"),
            new Case("hstore", "v ? 'a'", "'a=>1'", "'b=>a'"),
            new Case("pair", "(v).mail = 'ADA'", "(1, 'ada')", "(2, 'bo')"),
            new Case("numeric", "is_round(v)", "10.0", "10.5"));

    private static final List<Case> MYSQL = List.of(
            new Case("varchar(30)", "v not like '%@staff.example'", "'a@Staff.Example'", "'b@shop.example'", "NULL"),
            new Case("varchar(9) COLLATE utf8mb4_general_ci", "v = 'cafe'", "'CAFÉ '", "'cafes'"),
            new Case("varchar(9) CHARSET latin1", "length(v) = 2", "'éa'", "'é'"),
            new Case("varchar(9)", "length(v) = 2 or v = '😀'", "'éa'", "'é'", "'😀'"),
            new Case("varchar(9) COLLATE utf8mb4_bin", "v = 'a'", "'a '", "'A'"),
            new Case("enum('Draft', 'Sent')", "v <> 'draft'", "'Draft'", "'Sent'"),
            new Case("int", "v / 2 > 2", "5", "4"),
            new Case("bigint unsigned", "v > 18446744073709551614", "18446744073709551615", "18446744073709551614"),
            new Case("decimal(30, 20)", "v > 1", "1.00000000000000000001", "1"),
            new Case("float", "v > 0.1", "0.1", "0.05"),
            new Case("bit(3)", "v = b'101'", "5", "4"),
            new Case("datetime(3)", "v > '2024-01-01'", "'2024-01-01 00:00:00.001'", "'2024-01-01'"),
            new Case("timestamp NULL", "v > '2024-01-02'", "'2024-02-01'", "'2023-01-01'"),
            new Case("time", "v < '00:00:00'", "'-100:00:00'", "'100:00:00'"),
            new Case("json", "v is not null", "'{\"a\": 1}'", "NULL"),
            new Case("year", "v > 2000", "2024", "1999"),
            new Case("date", "v between '2024-01-01' and '2024-12-31'", "'2024-02-29'", "'2025-01-01'"),
            new Case("set('A', 'B')", "v in ('a,b')", "'A,B'", "'B'"),
            new Case("varbinary(4)", "v = 'a'", "'a'", "'A'"));

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void inPostgres() {
        List<Case> cases =
                Stream.concat(IN_A_RECORDING_TOO.stream(), LIVE_ONLY.stream()).toList();
        pair.source.execute(TYPES + "CREATE FUNCTION is_round(numeric) RETURNS bool IMMUTABLE RETURN $1 = round($1);");
        pair.source.execute(tables(cases) + rows(cases, 0));
        setFilters(cases);
        pair.settle();
        pair.source.execute(rows(cases, 10));
        // An older value in the log need not pass a domain's present checks.
        pair.source.execute("ALTER DOMAIN score ADD CHECK (VALUE > 100) NOT VALID");
        pair.settle();

        assertSameRows(cases, pair.source::rows, pair.target::rows, "");
        pair.command("verify").assertExit(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"is_public(tier)", "\"Shown\"(tier)", "@@@ tier"})
    void aReplacedFunctionChangesWhichRowsPass(String condition) {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, tier int); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
                CREATE FUNCTION is_public(bigint) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 <= 2';
                CREATE FUNCTION "Shown"(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN is_public($1); END'""");
        if (condition.startsWith("@")) {
            pair.source.execute("CREATE OPERATOR @@@ (FUNCTION = \"Shown\", RIGHTARG = int)");
        }
        pair.set("table.t.where", condition).settle();
        assertThat(pair.target.rows("SELECT id FROM t ORDER BY 1")).containsExactly("1", "2");

        pair.source.execute("""
                CREATE OR REPLACE FUNCTION is_public(bigint) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 <= 2';
                CREATE FUNCTION other() RETURNS int RETURN 1; CREATE TYPE span AS RANGE (subtype = float8)""");
        List<String> written = pair.target.rows("SELECT xmin FROM t");
        pair.settle();
        assertThat(pair.target.rows("SELECT xmin FROM t")).isEqualTo(written);

        pair.source.execute(
                "CREATE OR REPLACE FUNCTION is_public(bigint) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 >= 2'");
        pair.settle();
        assertThat(pair.target.rows("SELECT id FROM t ORDER BY 1")).containsExactly("2", "3");

        pair.set("source.schema-interval", "100ms").start();
        pair.source.execute("INSERT INTO t VALUES (4, 4)");
        pair.awaitInTarget("SELECT count(*) FROM t", "3");
        pair.source.execute("CREATE FUNCTION is_public(int) RETURNS bool IMMUTABLE RETURN $1 = 1");
        pair.awaitInTarget("SELECT string_agg(id::text, ',') FROM t", "1");
        pair.source.execute("INSERT INTO t VALUES (5, 5), (6, 1)");
        pair.awaitInTarget("SELECT string_agg(id::text, ',' ORDER BY id) FROM t", "1,6");
    }

    @Test
    void inARecordingOfPostgres(@TempDir Path folder) {
        pair.source.execute(TYPES + tables(IN_A_RECORDING_TOO) + rows(IN_A_RECORDING_TOO, 0));
        String file = folder.resolve("log").toString();
        pair.command("record", file, "--until-caught-up").assertExit(0);
        pair.command("record", file, "--drop").assertExit(0);
        setFilters(IN_A_RECORDING_TOO);

        assertThat(pair.command("replay", file).assertExit(2).err()).contains("v is of type public.citext");
        pair.target.execute("CREATE EXTENSION IF NOT EXISTS citext");
        pair.command("replay", file).assertExit(0);

        assertSameRows(IN_A_RECORDING_TOO, pair.source::rows, pair.target::rows, "");
    }

    @Test
    void inMySql() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source(tables(MYSQL) + rows(MYSQL, 0));
            for (int i = 0; i < MYSQL.size(); i++) {
                sync.with("table.t" + i + ".where=" + MYSQL.get(i).condition());
            }
            // The source evaluates the condition, so that may read a masked column.
            sync.with("column.t0.v.mask=redact").catchUp();
            sync.source(rows(MYSQL, 10));
            sync.catchUp();

            assertSameRows(MYSQL, sync::sourceRows, sync::targetRows, sync.name() + ".");
            sync.command("verify").assertExit(0);
        }
    }

    @Test
    void mySqlIsAskedAboutManyAndLargeValuesInSeveralQueries() {
        try (MySqlSync sync = new MySqlSync().with("table.t.where=v like '%7'")) {
            sync.source("CREATE TABLE t (id int PRIMARY KEY, v mediumtext)");
            sync.catchUp();
            sync.source("""
                    INSERT INTO t WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 900)
                    SELECT id, concat(repeat('x', IF(id <= 40, 1000000, 1)), id) FROM n""");
            sync.catchUp();

            assertThat(sync.targetRows("SELECT count(*), count(*) FILTER (WHERE id % 10 = 7) FROM ~.t"))
                    .containsExactly("90|90");
        }
    }

    @Test
    void whatMySqlDoesNotUnderstandIsRefusedUnlessItSaysHowTextIsCompared() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source(
                    "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'A'), (3, 'a')");
            Function<String, Cli.Result> run =
                    condition -> sync.command("run", "--until-caught-up", "--set", "table.t.where=" + condition);

            assertThat(run.apply("v ~ 'a'").assertExit(2).err()).contains("v has the collation", "\"v\" COLLATE \"C\"");
            run.apply("\"v\" COLLATE \"C\" ~ 'a' and id # 3 > 0").assertExit(0);

            assertThat(sync.targetRows("SELECT id FROM ~.t")).containsExactly("1");
        }
    }

    @Test
    void aTypeWhoseOperatorsTheRoleWouldNotFindIsRefusedWithTheFix() {
        pair.source.execute("""
                CREATE SCHEMA extras; CREATE EXTENSION citext SCHEMA extras;
                CREATE TABLE t (id int PRIMARY KEY, mail extras.citext, kind regtype DEFAULT 'extras.citext');
                INSERT INTO t VALUES (1, 'A'), (2, 'b')""");
        pair.set("table.t.where", "mail <> 'a'");

        assertThat(pair.catchUp().assertExit(2).err())
                .contains("operators for mail", "SET search_path = \"$user\", public, extras;");
        pair.source.execute("ALTER DATABASE " + pair.source.name() + " SET search_path = public, extras");
        pair.settle();

        assertThat(pair.target.rows("SELECT id, kind FROM t")).containsExactly("2|extras.citext");
    }

    @Test
    void aColumnThatIsComparedInAnotherWayIsFilteredAgain() {
        pair.source.execute(TYPES + """
                CREATE TABLE a (id int PRIMARY KEY, v text); INSERT INTO a VALUES (1, 'ada'), (2, 'bo');
                CREATE TABLE b (LIKE a INCLUDING ALL); INSERT INTO b TABLE a""");
        pair.set("table.*.where", "v <> 'ADA'").settle();
        pair.target.execute("CREATE EXTENSION IF NOT EXISTS citext; ALTER TABLE a ALTER v TYPE citext");
        pair.source.execute("ALTER TABLE a ALTER v TYPE citext; ALTER TABLE b ALTER v TYPE text COLLATE any_case");
        pair.settle();

        assertThat(pair.target.rows("SELECT id FROM a UNION ALL SELECT id FROM b"))
                .containsExactly("2", "2");
    }

    @Test
    void theLastChangesOfADroppedOrRewrittenTableAreFilteredUnderItsCollation() {
        pair.source.execute(TYPES + """
                CREATE TABLE a (id int PRIMARY KEY, v text COLLATE any_case); CREATE TABLE b (LIKE a INCLUDING ALL)""");
        pair.set("table.*.where", "v <> 'ADA'").set("table.*.keep", "history").settle();
        pair.source.execute("INSERT INTO a VALUES (1, 'ada'), (2, 'bo'); INSERT INTO b TABLE a");
        pair.source.execute("DROP TABLE a; DELETE FROM b");
        pair.source.execute("ALTER TABLE b ALTER id TYPE bigint");
        pair.settle();

        assertThat(pair.target.rows("SELECT v FROM a UNION ALL SELECT v FROM b"))
                .containsExactly("bo", "bo");
    }

    @Test
    void aMySqlColumnWithAnotherCollationIsFilteredAgain() {
        try (MySqlSync sync = new MySqlSync().with("table.t.where=v <> 'ADA'")) {
            sync.source(
                    "CREATE TABLE t (id int PRIMARY KEY, v varchar(9) COLLATE utf8mb4_bin); INSERT INTO t VALUES (1, 'ada'), (2, 'bo')");
            sync.catchUp();
            sync.source("ALTER TABLE t MODIFY v varchar(9) COLLATE utf8mb4_general_ci");
            sync.catchUp();

            assertThat(sync.targetRows("SELECT id FROM ~.t")).containsExactly("2");
        }
    }

    @Test
    void noErrorQuotesTheValueOnWhichAFilterFails() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, card text); INSERT INTO t VALUES (1, '42')");
        pair.set("table.t.where", "card::bigint > 0").settle();
        pair.source.execute("INSERT INTO t VALUES (2, 'HIDDEN')");

        Cli.Result streamed = pair.catchUp();
        Cli.Result verified = pair.command("verify");
        Cli.Result copied = pair.command("resync");

        assertThat(List.of(streamed, verified, copied))
                .allSatisfy(result -> assertThat(result.assertExit(3).out() + result.err())
                        .contains("public.t", "22P02")
                        .doesNotContain("HIDDEN"));
    }

    private void setFilters(List<Case> cases) {
        for (int i = 0; i < cases.size(); i++) {
            pair.set("table.t" + i + ".where", cases.get(i).condition());
        }
    }

    private static String tables(List<Case> cases) {
        return IntStream.range(0, cases.size())
                .mapToObj(i -> "CREATE TABLE t%d (id int PRIMARY KEY, v %s);"
                        .formatted(i, cases.get(i).type()))
                .collect(Collectors.joining());
    }

    private static String rows(List<Case> cases, int firstId) {
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < cases.size(); i++) {
            int id = firstId;
            for (String value : cases.get(i).values()) {
                sql.append("INSERT INTO t%d VALUES (%d, %s);".formatted(i, id++, value));
            }
        }
        return sql.toString();
    }

    private static void assertSameRows(
            List<Case> cases,
            Function<String, List<String>> source,
            Function<String, List<String>> target,
            String schema) {
        for (int i = 0; i < cases.size(); i++) {
            String all = "SELECT id FROM " + schema + "t" + i;
            List<String> wanted = source.apply(all + " WHERE " + cases.get(i).condition());
            assertThat(wanted)
                    .as(cases.get(i).condition())
                    .isNotEmpty()
                    .hasSizeLessThan(source.apply(all).size());
            assertThat(target.apply(all)).as(cases.get(i).condition()).containsExactlyInAnyOrderElementsOf(wanted);
        }
    }
}
