package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The types, functions and collations that columns need, and changes to them. */
class SchemaTypesIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void alteredCompositesAndDomainsAreFollowedAtAnyDepth() {
        pair.syncAndAssertEqual("""
                CREATE DOMAIN stars AS int NOT NULL CONSTRAINT few CHECK (VALUE <= 5); CREATE DOMAIN rating AS stars;
                CREATE TYPE price AS (amount int, unit text, note text); CREATE DOMAIN quote AS price;
                CREATE TYPE span AS RANGE (subtype = price); CREATE TYPE offer AS (p price[], r rating);
                CREATE TABLE a (id int PRIMARY KEY, p price); CREATE TABLE b (id int PRIMARY KEY, q quote, s span, o offer);
                INSERT INTO a VALUES (1, '(5,EUR,x)');
                INSERT INTO b SELECT 1, p, span(p, NULL), ROW(ARRAY[p], 5)::offer FROM a""");
        pair.syncAndAssertEqual("""
                CREATE TYPE tax AS ENUM ('low'); ALTER TYPE price DROP ATTRIBUTE unit, ADD ATTRIBUTE tax tax;
                ALTER TYPE price RENAME ATTRIBUTE amount TO cents;
                ALTER DOMAIN stars DROP CONSTRAINT few; ALTER DOMAIN stars DROP NOT NULL; ALTER TYPE offer ADD ATTRIBUTE later rating;
                INSERT INTO a VALUES (2, '(6,y,low)');
                INSERT INTO b SELECT 2, p, span(p, NULL), ROW(ARRAY[p], 9, NULL)::offer FROM a WHERE id = 2;
                CREATE TABLE _new (id int PRIMARY KEY, p price)""");
        assertThat(pair.target.rows("SELECT (p).cents, (p).note, (p).tax FROM a ORDER BY id"))
                .containsExactly("5|x|null", "6|y|low");

        pair.target.execute("ALTER TYPE price RENAME ATTRIBUTE note TO remark");
        assertThat(pair.command("verify").assertExit(1).out()).contains("public.price has other attributes");
        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        pair.command("verify").assertExit(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ADD ATTRIBUTE unit text", "DROP ATTRIBUTE note, ADD ATTRIBUTE unit text"})
    void aCompositeMayBeAlteredBeforeTheSyncHasSeenItsColumn(String change) {
        pair.syncAndAssertEqual("""
                CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
                INSERT INTO a VALUES (1); CREATE TYPE price AS (amount int, note text); CREATE TYPE offer AS (p price[])""");
        pair.source.execute("""
                ALTER TABLE a ADD p price; ALTER TABLE b ADD o offer;
                UPDATE a SET p = '(5,old)'; INSERT INTO b SELECT 1, ROW(ARRAY[p])::offer FROM a""");

        pair.syncAndAssertEqual("ALTER TYPE price " + change);

        assertThat(pair.target.rows("SELECT (p).amount, (p).unit FROM a")).containsExactly("5|null");
    }

    @Test
    void generatedColumnsGetTheirFunctionsAndCollations() {
        pair.syncAndAssertEqual("""
                CREATE EXTENSION unaccent; CREATE COLLATION turkish (provider = icu, locale = 'tr');
                CREATE FUNCTION plain(s text) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT unaccent('unaccent', s) $$;
                CREATE FUNCTION slug(s text) RETURNS text LANGUAGE plpgsql IMMUTABLE
                  SET search_path = public AS $$ BEGIN RETURN plain(s) || '?'; END $$;
                CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 2;
                CREATE TABLE t (id int PRIMARY KEY, name text COLLATE turkish, later text COLLATE turkish,
                  shout text GENERATED ALWAYS AS (upper(name)) STORED, slug text GENERATED ALWAYS AS (slug(name)) STORED,
                  n int GENERATED ALWAYS AS (twice(id)) STORED);
                INSERT INTO t VALUES (1, 'izmir café', 'bitlis')""");
        pair.syncAndAssertEqual(
                "ALTER TABLE t ADD loud text GENERATED ALWAYS AS (upper(later)) STORED; INSERT INTO t VALUES (2, 'niğde', 'i')");
        assertThat(pair.target.value("SELECT shout, loud FROM t WHERE id = 2")).isEqualTo("NİĞDE|İ");

        pair.source.execute("CREATE OR REPLACE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 3");
        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        pair.syncAndAssertEqual();
        pair.syncAndAssertEqual("INSERT INTO t VALUES (3)");
    }

    @Test
    void rowTypesAndObjectNamesNeedNoSuchObjectInTheTarget() {
        pair.syncAndAssertEqual("""
                CREATE TABLE wares (id int PRIMARY KEY, name text); CREATE VIEW names AS SELECT name FROM wares;
                CREATE TYPE revision AS (n int, was wares);
                CREATE TABLE archive (id int PRIMARY KEY, was wares, seen names[], r revision, about regclass, kinds regtype[]);
                INSERT INTO archive VALUES (1, '(1,pen)', '{(pen)}', '(1,"(1,pen)")', 'names', '{revision,int4}')""");
        pair.syncAndAssertEqual("""
                ALTER TABLE wares ADD cents int; CREATE SCHEMA other; CREATE SEQUENCE other."Public.x";
                INSERT INTO archive VALUES (2, '(1,ink,5)', NULL, NULL, 'other."Public.x"', '{names[]}')""");
        pair.syncAndAssertEqual("UPDATE archive SET about = 'wares' WHERE id = 1");
        pair.command("verify").assertExit(0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT 1 | CREATE COLLATION plain (LOCALE = 'C'); CREATE TYPE span AS RANGE (subtype = text, collation = plain)
            CREATE TYPE span AS RANGE (subtype = text, collation = "en-x-icu") | CREATE TYPE span AS RANGE (subtype = text, collation = "C")
            CREATE TYPE e AS ENUM ('A', 'b', 'C', 'd') | CREATE TYPE e AS ENUM ('A', 'C', 'b', 'd'); CREATE TYPE span AS RANGE (subtype = e)
            """)
    void aMultirangeIsOrderedAsInTheSource(String inTarget, String inSource) {
        pair.target.execute(inTarget);
        pair.source.execute(
                inSource
                        + "; CREATE TABLE t (id int PRIMARY KEY, m span_multirange); INSERT INTO t VALUES (1, '{[A,C],[b,d]}')");

        Stops.runSqlUntilCaughtUp(pair);

        assertThat(pair.target.value("SELECT m FROM t")).isEqualTo("{[A,C],[b,d]}");
    }

    @Test
    void theSqlThatCompletesAReadyTableCreatesItsTypes() {
        pair.target.execute("CREATE TABLE t (id int PRIMARY KEY)");
        pair.source.execute("""
                CREATE SCHEMA s; CREATE TYPE s.mood AS ENUM ('a'); CREATE TABLE t (id int PRIMARY KEY, m s.mood); INSERT INTO t VALUES (1, 'a')""");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();
        pair.target.assertEquals(pair.source);
    }

    @Test
    void columnsThatTheTargetHasWithTheirOwnTypesAreKept() {
        pair.both(
                "CREATE TABLE wares (id int PRIMARY KEY); CREATE TABLE archive (id int PRIMARY KEY, was wares, about regclass)");
        pair.syncAndAssertEqual("INSERT INTO archive VALUES (1, '(1)', 'wares')");
        pair.syncAndAssertEqual("INSERT INTO archive VALUES (2, '(2)', 'archive')");
        assertThat(pair.target.value("SELECT pg_typeof(was), pg_typeof(about) FROM archive"))
                .isEqualTo("wares|regclass");
    }

    @Test
    void aTypeThatIsRenamedOrMovedIsFollowedWithoutACopy() {
        pair.syncAndAssertEqual("""
            CREATE SCHEMA shop; CREATE TYPE shop.mood AS ENUM ('a'); CREATE TYPE pair AS (k int);
            CREATE TABLE t (id int PRIMARY KEY, m shop.mood[], p pair); INSERT INTO t VALUES (1, '{a}', ROW(1))""");

        assertThat(pair.syncAndAssertEqual("""
            INSERT INTO t VALUES (2, '{a}', ROW(2)); ALTER SCHEMA shop RENAME TO "My.shop";
            ALTER TYPE "My.shop".mood RENAME TO "a""b"; ALTER TYPE pair RENAME TO couple;
            INSERT INTO t VALUES (3, '{a}', ROW(3))""")).isZero();

        assertThat(pair.target.rows("SELECT DISTINCT pg_typeof(m), pg_typeof(p) FROM t"))
                .containsExactly("\"My.shop\".\"a\"\"b\"[]|couple");
    }

    @Test
    void aTypeIsRenamedInsideOthersAndWithItsTable() {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('a'); CREATE DOMAIN feeling AS mood[]; CREATE TYPE unit AS ENUM ('kg');
                CREATE TYPE price AS (per unit); CREATE TABLE wares (id int PRIMARY KEY);
                CREATE TABLE t (id int PRIMARY KEY, f feeling, p price[], w wares); INSERT INTO t VALUES (1, '{a}', '{(kg)}', '(1)')""");

        assertThat(pair.syncAndAssertEqual("""
                ALTER TYPE mood RENAME TO temper; CREATE SCHEMA s; ALTER TYPE unit SET SCHEMA s; ALTER TABLE wares RENAME TO goods;
                INSERT INTO t SELECT 2, f, p, w FROM t""")).isZero();

        assertThat(pair.target.rows("SELECT DISTINCT pg_typeof(f[1]), pg_typeof(p[1].per), pg_typeof(w) FROM t"))
                .containsExactly("temper|s.unit|goods_rowtype");
    }

    @ParameterizedTest
    @ValueSource(strings = {"CREATE TABLE own AS SELECT m FROM t", "ALTER TABLE t ALTER v TYPE date USING NULL"})
    void aColumnThatTheSqlOfAStopEmptiesIsCopiedAgain(String inTarget) {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (id int PRIMARY KEY, m mood, v bigint);
                INSERT INTO t VALUES (1, 'a', 2)""");
        pair.target.execute(inTarget);
        pair.source.execute("ALTER TYPE mood RENAME TO temper");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isOne();
        pair.target.execute("DROP TABLE IF EXISTS own");
        pair.target.assertEquals(pair.source);
    }

    @Test
    void aRangeThatIsMadeAnewOverAnotherTypeRoundsNoValue() {
        pair.syncAndAssertEqual("""
                CREATE TYPE span AS RANGE (subtype = float8); CREATE TABLE t (id int PRIMARY KEY, s span); INSERT INTO t VALUES (1)""");
        pair.source.execute("""
                ALTER TABLE t ALTER s TYPE text; DROP TYPE span; CREATE TYPE span AS RANGE (subtype = numeric);
                ALTER TABLE t ALTER s TYPE span USING '[1.00000000000000000001,2]'""");

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isPositive();
        pair.target.assertEquals(pair.source);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "CREATE TABLE own AS SELECT ARRAY[p] AS mine FROM t | SELECT mine[1].note FROM own",
                "ALTER TABLE t ADD mine price; UPDATE t SET mine = p | SELECT (mine).note FROM t"
            })
    void anAttributeThatTheSourceDropsStaysInTheTargetsOwnColumns(String inTarget, String note) {
        pair.syncAndAssertEqual("""
                CREATE TYPE price AS (amount int, note text); CREATE TABLE t (id int PRIMARY KEY, p price);
                INSERT INTO t VALUES (1, '(5,dear)')""");
        pair.target.execute(inTarget);
        pair.source.execute("ALTER TYPE price DROP ATTRIBUTE note");

        Stops.runSqlUntilCaughtUp(pair);

        assertThat(pair.target.value(note)).isEqualTo("dear");
        assertThat(pair.target.value("SELECT p FROM t")).isEqualTo("(5)");
    }

    @Test
    void aHistoryWithoutTheCompositeDoesNotKeepItFromLosingAnAttribute() {
        pair.set("table.notes.keep", "history");
        pair.source.execute("""
                CREATE TYPE price AS (amount int, note text); CREATE TABLE t (id int PRIMARY KEY, p price);
                CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO t VALUES (1, '(5,dear)')""");
        pair.catchUp().assertExit(0);
        pair.source.execute("ALTER TYPE price DROP ATTRIBUTE note");

        pair.catchUp().assertExit(0);

        assertThat(pair.target.value("SELECT p FROM t")).isEqualTo("(5)");
    }

    @Test
    void anExtensionIsMovedWithItsType() {
        pair.syncAndAssertEqual(
                "CREATE EXTENSION citext; CREATE TABLE t (id int PRIMARY KEY, mail citext); INSERT INTO t VALUES (1, 'A')");

        assertThat(pair.syncAndAssertEqual(
                        "CREATE SCHEMA s; ALTER EXTENSION citext SET SCHEMA s; INSERT INTO t VALUES (2, 'b')"))
                .isZero();

        assertThat(pair.target.rows("SELECT DISTINCT pg_typeof(mail) FROM t")).containsExactly("s.citext");
    }

    @Test
    void aLongerTypeIsNoRenameAndNeedsNoCopy() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, v varchar(5)); INSERT INTO t VALUES (1, 'a')");

        assertThat(pair.syncAndAssertEqual(
                        "ALTER TABLE t ALTER v TYPE varchar(9); INSERT INTO t VALUES (2, 'abcdefghi')"))
                .isZero();
    }

    @Test
    void aTypeThatIsReplacedOrIsRenamedWhileOthersUseItStopsTheSyncUntilTheSqlIsRun() {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('a'); CREATE DOMAIN code AS int;
                CREATE TABLE t (id int PRIMARY KEY, m mood, c code); INSERT INTO t VALUES (1, 'a', 7)""");
        pair.target.execute("CREATE TABLE own (m mood)");
        pair.source.execute("ALTER TYPE mood RENAME TO temper");
        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        pair.target.execute("DROP TABLE own");
        pair.syncAndAssertEqual();
        pair.source.execute("""
                ALTER TABLE t ALTER c TYPE text; DROP DOMAIN code; CREATE DOMAIN code AS text;
                ALTER TABLE t ALTER c TYPE code USING '007'""");
        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        Stops.runSql(pair, pair.catchUp().assertExit(3).err());
        pair.syncAndAssertEqual();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t RENAME a TO b; ALTER TABLE t ALTER b TYPE boolean USING b > 0;"
                        + " CREATE SCHEMA s; ALTER TABLE t RENAME TO u; ALTER TABLE u SET SCHEMA s",
                "ALTER TABLE t RENAME g TO \"it's\"; ALTER TABLE t ALTER \"it's\" SET EXPRESSION AS (id * 3)",
                "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id), ALTER k DROP NOT NULL;"
                        + " ALTER TABLE t ALTER k TYPE date USING NULL",
                "ALTER TYPE mood RENAME TO temper; ALTER TABLE t ALTER a TYPE temper USING 'x'",
                "DROP TYPE mood CASCADE; CREATE TABLE mood (id int PRIMARY KEY); INSERT INTO mood VALUES (1)",
                "ALTER TABLE t DROP f; DROP TYPE mood CASCADE; CREATE TYPE mood AS RANGE (subtype = int); ALTER TABLE t ADD m mood DEFAULT '[1,2)'",
                "DROP TABLE t; CREATE TYPE t AS (a text); CREATE TABLE u (id int PRIMARY KEY, v t); INSERT INTO u VALUES (1, '(a)')"
            })
    void theSqlOfAStopRunsAlthoughOtherChangesCameWithIt(String migration) {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('x'); CREATE DOMAIN feeling AS mood;
                CREATE TABLE t (id int, k int, a int, f feeling, g int GENERATED ALWAYS AS (id * 2) STORED, PRIMARY KEY (id, k));
                INSERT INTO t VALUES (1, 1, 1, 'x')""");
        pair.source.execute(migration);

        assertThat(Stops.runSqlUntilCaughtUp(pair)).isPositive();
        pair.syncAndAssertEqual();
    }

    @Test
    void aCompositeIsAlteredAlthoughItsTableHasMadeWayForAnotherOfThatName() {
        pair.syncAndAssertEqual("""
                CREATE TYPE price AS (amount int); CREATE TABLE t (id int PRIMARY KEY, p price); INSERT INTO t VALUES (1, '(5)')""");
        pair.syncAndAssertEqual("""
                ALTER TABLE t RENAME TO archive; CREATE TABLE t (LIKE archive INCLUDING ALL);
                ALTER TYPE price ADD ATTRIBUTE tax int; INSERT INTO t VALUES (2, '(6,1)')""");
    }

    @Test
    void aTableMovesToANewSchemaThatHasTheTypeOfItsNewColumn() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        pair.syncAndAssertEqual("""
                CREATE SCHEMA s; CREATE TYPE s.mood AS ENUM ('a'); ALTER TABLE t ADD m s.mood DEFAULT 'a';
                ALTER TABLE t SET SCHEMA s""");
    }

    @Test
    void aStopAlsoGivesSqlForOldValuesThatNoCastConverts() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, a varchar(9)); INSERT INTO t VALUES (1, 'x')");
        pair.source.execute("ALTER TABLE t ALTER a TYPE date USING '2000-01-01'");

        pair.target.execute(pair.catchUp().assertExit(3).err().split("copies the values again:", -1)[1]);
        pair.syncAndAssertEqual();
    }
}
