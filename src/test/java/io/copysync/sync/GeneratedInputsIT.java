package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A generated column's values also depend on objects that keep their names when they change. */
class GeneratedInputsIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            to_tsvector('words', bio)   | CONFIGURATION words ALTER MAPPING FOR asciiword WITH simple
            to_tsvector('words', bio)   | DICTIONARY stems (StopWords)
            to_tsvector('words', bio)   | DICTIONARY stems (Language = german)
            to_tsvector('words', bio)   | DICTIONARY intdict (MaxLen = 2)
            to_tsvector('english', bio) | CONFIGURATION english ALTER MAPPING FOR word WITH unaccent, english_stem
            to_tsvector('english', bio) | DICTIONARY english_stem (StopWords)
            to_tsvector('simple', bio)  | DICTIONARY simple (StopWords = english)
            to_tsvector(language, bio)  | DICTIONARY stems (StopWords)
            searchable(bio)             | DICTIONARY stems (StopWords)
            """)
    void textSearchObjectsAreCreatedAndAChangeToOneStopsTheSync(String expression, String change) {
        pair.syncAndAssertEqual("""
                CREATE EXTENSION unaccent; CREATE EXTENSION dict_int; CREATE TYPE words AS ENUM ('a');
                CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, Language = english, StopWords = english);
                CREATE TEXT SEARCH CONFIGURATION words (COPY = english);
                ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR asciiword, word WITH unaccent, stems;
                ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR uint WITH intdict;
                CREATE FUNCTION searchable(text) RETURNS tsvector LANGUAGE sql IMMUTABLE AS $$SELECT to_tsvector('words', $1)$$;
                CREATE TABLE t (id int PRIMARY KEY, bio text, w words, language regconfig DEFAULT 'words',
                  doc tsvector GENERATED ALWAYS AS (%s) STORED);
                INSERT INTO t VALUES (1, 'The running dogs of the café, 1234')""".formatted(expression));
        pair.source.execute("ALTER TEXT SEARCH " + change + "; UPDATE t SET bio = bio || '.'");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        pair.syncAndAssertEqual("INSERT INTO t VALUES (2, 'The swimming cats of the café, 5678')");
    }

    @Test
    void aFunctionThatTheTargetHasWithAnotherBodyStopsTheFirstCopy() {
        String function = "CREATE FUNCTION taxed(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1 * %d';";
        pair.target.execute(function.formatted(2));
        pair.source.execute(function.formatted(3) + """
                CREATE TABLE t (id int PRIMARY KEY, gross int GENERATED ALWAYS AS (taxed(id)) STORED); INSERT INTO t VALUES (1)""");

        assertThat(pair.command("check").assertExit(1).out()).contains("public.taxed(integer), which differs");
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.taxed(integer), which differs", "$1 * 3");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER FUNCTION shown STRICT",
                "ALTER FUNCTION shown SET timezone = 'Asia/Tokyo'",
                "CREATE OR REPLACE FUNCTION shown(t timestamptz, absent text DEFAULT 'later') RETURNS text LANGUAGE sql IMMUTABLE"
                        + " SET timezone = 'UTC' AS 'SELECT coalesce(t::text, absent)'"
            })
    void aFunctionThatChangesOutsideItsBodyStopsTheSync(String change) {
        pair.syncAndAssertEqual("""
                CREATE FUNCTION shown(t timestamptz, absent text DEFAULT 'never') RETURNS text LANGUAGE sql IMMUTABLE
                  SET timezone = 'UTC' AS 'SELECT coalesce(t::text, absent)';
                CREATE TABLE t (id int PRIMARY KEY, due timestamptz, label text GENERATED ALWAYS AS (shown(due)) STORED)""");
        pair.syncAndAssertEqual("ALTER FUNCTION shown PARALLEL SAFE COST 5");
        pair.source.execute(change + "; INSERT INTO t VALUES (1, NULL), (2, '2030-01-01')");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        pair.target.assertEquals(pair.source);
    }

    @Test
    void whatTheTargetOnlyPrintsOtherwiseIsNoDifference() {
        pair.syncAndAssertEqual("""
                CREATE FUNCTION known(code varchar) RETURNS bool IMMUTABLE RETURN code IN ('a', 'b');
                CREATE TABLE t (id int PRIMARY KEY, code varchar(3), called bool GENERATED ALWAYS AS (known(code)) STORED,
                  listed bool GENERATED ALWAYS AS (code IN ('a', 'b')) STORED)""");
        String printed = "SELECT pg_get_functiondef('known'::regproc)";
        assertThat(pair.target.value(printed)).isNotEqualTo(pair.source.value(printed));

        assertThat(pair.syncAndAssertEqual("INSERT INTO t VALUES (1, 'a')")).isZero();
        pair.command("check").assertExit(0);
    }

    @Test
    void aFunctionThatIsLeftToTheUserIsComparedAllTheSame() {
        String function =
                "CREATE OR REPLACE FUNCTION taxed(int) RETURNS int LANGUAGE sql IMMUTABLE SECURITY DEFINER AS 'SELECT $1 * %d';";
        pair.both(function.formatted(2));
        pair.syncAndAssertEqual(
                "CREATE TABLE t (id int PRIMARY KEY, gross int GENERATED ALWAYS AS (taxed(id)) STORED)");
        pair.source.execute(function.formatted(3) + "INSERT INTO t VALUES (1)");

        assertThat(pair.catchUp().assertExit(3).err())
                .contains("public.taxed(integer), which differs")
                .doesNotContain("CREATE");

        pair.target.execute(function.formatted(3));
        pair.syncAndAssertEqual();
    }

    @Test
    void aDictionaryOfAnotherTemplateIsReplaced() {
        pair.target.execute("CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = simple)");
        pair.source.execute("""
                CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, Language = english);
                CREATE TABLE t (id int PRIMARY KEY, word text, stem text[] GENERATED ALWAYS AS (ts_lexize('stems', word)) STORED);
                INSERT INTO t VALUES (1, 'running')""");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        pair.target.assertEquals(pair.source);
    }

    @Test
    void anExtensionsDictionaryThatWasAlteredBeforeTheFirstCopyIsNoticed() {
        pair.source.execute("""
                CREATE EXTENSION dict_int; ALTER TEXT SEARCH DICTIONARY intdict (MaxLen = 2);
                CREATE TABLE t (id int PRIMARY KEY, code text, head text[] GENERATED ALWAYS AS (ts_lexize('intdict', code)) STORED);
                INSERT INTO t VALUES (1, '12345')""");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        pair.target.assertEquals(pair.source);
    }

    @ParameterizedTest
    @CsvSource({"COLLATE local, name", "'', name COLLATE local"})
    void aCollationThatIsMadeAnewReplacesTheTargets(String clause, String input) {
        String tables = """
                CREATE TABLE t (id int PRIMARY KEY, name text %1$s, loud text GENERATED ALWAYS AS (upper(%2$s)) STORED);
                CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO t VALUES (1, 'émile'); INSERT INTO u VALUES (1, 'zoé')""".formatted(clause, input);
        pair.syncAndAssertEqual("CREATE COLLATION local (LOCALE = 'C'); " + tables);
        pair.source.execute(
                "DROP TABLE t, u; DROP COLLATION local; CREATE COLLATION local (LOCALE = 'C.utf8'); " + tables);

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();

        pair.target.assertEquals(pair.source);
        assertThat(pair.target.value("SELECT loud FROM u")).isEqualTo("ZOÉ");
    }

    @ParameterizedTest
    @CsvSource({"upper((person).name)", "upper(name::turkish)"})
    void aCollationThatOnlyTheSourcesTypeHasStopsTheSync(String expression) {
        String schema = """
                CREATE TYPE person AS (name text COLLATE "tr-x-icu"); CREATE DOMAIN turkish AS text COLLATE "tr-x-icu";
                CREATE TABLE t (id int PRIMARY KEY, person person, name text, loud text GENERATED ALWAYS AS (%s) STORED)""".formatted(expression);
        pair.source.execute(schema + "; INSERT INTO t VALUES (1, '(i)', 'i')");

        assertThat(pair.catchUp().assertExit(3).err()).contains("public.t.loud is generated", "ICU, tr");

        pair.target.execute("DROP TABLE t; DROP TYPE IF EXISTS person, turkish; " + schema);
        pair.syncAndAssertEqual();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            LOCALE = 'C.UTF-8' | LOCALE = 'C.utf8' | 0
            PROVIDER = icu, LOCALE = 'en' | PROVIDER = icu, LOCALE = 'en-US' | 0
            PROVIDER = icu, LOCALE = 'en' | PROVIDER = icu, LOCALE = 'tr' | 1
            PROVIDER = icu, LOCALE = 'en' | PROVIDER = icu, LOCALE = 'en-u-kn' | 1
            PROVIDER = icu, LOCALE = 'en' | PROVIDER = icu, LOCALE = 'en-u-ks-level2', DETERMINISTIC = false | 1
            """)
    void aCollationIsJudgedByWhatItDoes(String inTarget, String inSource, int stops) {
        pair.target.execute("CREATE COLLATION local (" + inTarget + ")");
        pair.source.execute("CREATE COLLATION local (" + inSource + ");" + """
                CREATE TABLE t (id int PRIMARY KEY, name text COLLATE local, top text GENERATED ALWAYS AS (greatest(upper(name), 'M')) STORED);
                INSERT INTO t VALUES (1, 'émile')""");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isEqualTo(stops);

        pair.target.assertEquals(pair.source);
    }

    @Test
    void aReadyTableWhoseInputHasAnotherCollationStopsTheSync() {
        String table =
                "CREATE TABLE t (id int PRIMARY KEY, name text %s, x text GENERATED ALWAYS AS (lower(name %s)) STORED)";
        pair.source.execute(table.formatted("", "COLLATE \"C.utf8\"") + "; INSERT INTO t VALUES (1, 'ÅSA')");
        pair.target.execute(table.formatted("COLLATE \"C\"", ""));

        assertThat(pair.catchUp().assertExit(3).err())
                .contains("public.t.x is generated", "collation pg_catalog.\"C\"");
    }

    @Test
    void anEnumInAnotherOrderStopsOnlyATableThatComputesByIt() {
        pair.target.execute("CREATE TYPE level AS ENUM ('high', 'low')");
        pair.syncAndAssertEqual("""
                CREATE TYPE level AS ENUM ('low', 'high');
                CREATE TABLE t (id int PRIMARY KEY, l level, is_low bool GENERATED ALWAYS AS (l = 'low') STORED,
                  is_late bool GENERATED ALWAYS AS (id > 5) STORED);
                INSERT INTO t VALUES (1, 'high')""");
        pair.source.execute("ALTER TABLE t ADD urgent bool GENERATED ALWAYS AS (l > 'low') STORED");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isPositive();

        pair.target.assertEquals(pair.source);
    }
}
