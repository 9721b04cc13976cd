package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes of the source's types are followed up to the cutover, after which both dumps are equal. */
class ChangedTypesCutoverIT {
    @RegisterExtension
    final SyncPair pair = Dumps.pair();

    @Test
    void aLocaleThatTheTargetRespellsIsNoDifference() {
        // This is how a server before version 16 stores it.
        pair.source.execute("""
                CREATE COLLATION names (provider = icu, locale = 'de-DE-u-co-phonebk');
                DO $$BEGIN EXECUTE (SELECT format('UPDATE pg_collation SET %I = %L WHERE collname = %L', attname, 'de_DE@collation=phonebook', 'names')
                  FROM pg_attribute WHERE attrelid = 'pg_collation'::regclass AND attname ~ 'locale'); END$$""");
        pair.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, name text COLLATE names, late bool GENERATED ALWAYS AS (initcap(name) > 'M') STORED);
                INSERT INTO t VALUES (1, 'ärger')""");

        pair.command("cutover").assertExit(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RANGE (subtype = numeric)", "ENUM ('[1.5,2)')"})
    void aRangeIsMadeAnew(String definition) {
        pair.syncAndAssertEqual("""
                CREATE TYPE span AS RANGE (subtype = int); CREATE TABLE t (id int PRIMARY KEY, s span); INSERT INTO t VALUES (1)""");
        pair.syncAndAssertEqual("""
                ALTER TABLE t ALTER s TYPE text; DROP TYPE span; CREATE TYPE span AS %s;
                ALTER TABLE t ALTER s TYPE span USING '[1.5,2)'""".formatted(definition));

        pair.command("cutover").assertExit(0);

        Dumps.assertSameSchema(pair);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TYPE mood RENAME TO temper; CREATE SCHEMA s; ALTER TYPE unit SET SCHEMA s",
                "ALTER TYPE price DROP ATTRIBUTE tax, ADD ATTRIBUTE tax int",
                "ALTER TYPE price ADD ATTRIBUTE note text COLLATE \"C\"",
                """
                DROP VIEW v; DROP FUNCTION size; ALTER DOMAIN code RENAME TO old; CREATE DOMAIN code AS varchar(5);
                ALTER TABLE t ALTER c TYPE code; DROP DOMAIN old""",
                """
                DROP VIEW v; DROP FUNCTION size; ALTER DOMAIN code RENAME TO old; CREATE DOMAIN code AS text;
                ALTER TABLE t ALTER c TYPE code USING 'longer than before'; DROP DOMAIN old;
                CREATE FUNCTION size(code) RETURNS int RETURN length($1); CREATE VIEW v AS SELECT size(c) FROM t""",
                """
                DROP VIEW v; DROP FUNCTION size; ALTER TABLE t ALTER c TYPE int USING 5; DROP DOMAIN code;
                CREATE DOMAIN code AS int; ALTER TABLE t ALTER c TYPE code""",
                """
                ALTER TABLE t ALTER f TYPE text; DROP DOMAIN feeling; DROP TYPE mood; CREATE DOMAIN mood AS text;
                CREATE DOMAIN feeling AS mood; ALTER TABLE t ALTER f TYPE feeling USING 'any'""",
                """
                ALTER TABLE t ALTER f TYPE text; DROP DOMAIN feeling; CREATE TYPE feeling AS ENUM ('z', 'a');
                ALTER TABLE t ALTER f TYPE feeling USING f::feeling""",
                """
                ALTER TABLE t DROP f; DROP TYPE mood CASCADE; CREATE TABLE mood (id int PRIMARY KEY); INSERT INTO mood VALUES (1);
                ALTER TABLE t ADD mood_id int DEFAULT 1 REFERENCES mood""",
                "DROP TABLE t CASCADE; CREATE TYPE t AS ENUM ('x'); CREATE TABLE u (id int PRIMARY KEY, kind t)"
            })
    void aTypeIsChangedOrMadeAnew(String migration) {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('a'); CREATE DOMAIN feeling AS mood; CREATE DOMAIN code AS varchar(9) CHECK (VALUE <> '');
                CREATE TYPE unit AS ENUM ('kg'); CREATE TYPE price AS (amount int, per unit, tax bigint);
                CREATE TABLE t (id int PRIMARY KEY, f feeling, c code, p price); CREATE INDEX ON t (c);
                CREATE FUNCTION size(code) RETURNS int RETURN length($1); CREATE VIEW v AS SELECT c, (p).amount FROM t;
                INSERT INTO t VALUES (1, 'a', 'x', '(1,kg,2)')""");
        pair.syncAndAssertEqual(migration);

        Dumps.assertCutsOver(pair);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DROP INDEX ia; ALTER TABLE t ALTER a TYPE jsonb USING a::jsonb; CREATE UNIQUE INDEX ib ON t (md5(a::text))",
                "DROP INDEX ia; ALTER TABLE t ALTER a TYPE int USING a::int; CREATE INDEX ia ON t (id) WHERE a::text <> ''",
                "DROP INDEX ia; ALTER TABLE t ALTER a TYPE int USING a::int, ADD EXCLUDE ((a::text || 'x') WITH =)",
                "DROP INDEX im; ALTER TABLE t ALTER m TYPE text; CREATE INDEX im ON t (lower(m))",
                "DROP INDEX iv; ALTER TABLE t ALTER v TYPE int USING v::int; CREATE INDEX iv ON t (v)",
                "ALTER TABLE p ALTER a TYPE jsonb USING a::jsonb; CREATE INDEX ON p (md5(a::text)); CREATE INDEX ON p1 (length(a::text))"
            })
    void anIndexIsMadeAnewWithItsColumnsType(String migration) {
        pair.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, a text, m int, v varchar(9)); INSERT INTO t VALUES (1, '1', 1, '1');
                CREATE INDEX ia ON t (md5(a)); CREATE INDEX im ON t ((m + 1)); CREATE INDEX iv ON t (v varchar_pattern_ops);
                CREATE TABLE p (id int PRIMARY KEY, a text) PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF p DEFAULT;
                INSERT INTO p VALUES (1, '1')""");
        pair.syncAndAssertEqual(migration);

        Dumps.assertCutsOver(pair);
    }

    @Test
    void aColumnThatTheMigrationHasNarrowedIsNotCopiedOnceMore() {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, '1')");
        pair.syncAndAssertEqual("ALTER TABLE t ALTER v TYPE jsonb USING v::jsonb");

        assertThat(pair.syncAndAssertEqual()).isZero();
    }

    @Test
    void noStandInForARowTypeIsLeftBehind() {
        pair.syncAndAssertEqual("""
                CREATE TABLE wares (id int PRIMARY KEY); CREATE TABLE archive (id int PRIMARY KEY, was wares);
                INSERT INTO archive VALUES (1, '(1)')""");
        pair.syncAndAssertEqual("ALTER TABLE wares ADD name text");

        Dumps.assertCutsOver(pair);
    }

    @Test
    void anEnumThatLosesALabelIsReplacedInsideOtherTypes() {
        pair.syncAndAssertEqual("""
                CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE DOMAIN start AS mood NOT NULL DEFAULT 'fine';
                CREATE TYPE entry AS (day int, moods mood[], first start); COMMENT ON TYPE entry IS 'a';
                COMMENT ON COLUMN entry.day IS 'b'; REVOKE ALL ON DOMAIN start FROM PUBLIC;
                CREATE FUNCTION day_of(entry) RETURNS int RETURN $1.day;
                CREATE TABLE t (id int PRIMARY KEY, s start, e entry[]); CREATE INDEX ON t (s); CREATE VIEW v AS TABLE t;
                INSERT INTO t VALUES (1, 'sad', ARRAY[ROW(1, '{sad}', 'fine')::entry])""");
        pair.syncAndAssertEqual("ALTER TYPE mood RENAME VALUE 'sad' TO 'low'");

        Dumps.assertCutsOver(pair);
    }

    @Test
    void aDefaultMayPredateAnAttributeOfItsType() {
        pair.syncAndAssertEqual("""
                CREATE TYPE price AS (amount int); CREATE TABLE t (id int PRIMARY KEY, p price DEFAULT ROW(1));
                ALTER TYPE price ADD ATTRIBUTE tax int""");

        pair.command("cutover").assertExit(0);
        assertThat(pair.target.rows("INSERT INTO t VALUES (1) RETURNING p")).containsExactly("(1,)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"int", "price"})
    void aNewTableMayUseACompositeThatWasAlteredWithIt(String oldColumn) {
        pair.syncAndAssertEqual("""
                CREATE TYPE price AS (amount int, note text); CREATE TABLE t (id int PRIMARY KEY, p %s);
                INSERT INTO t VALUES (1)""".formatted(oldColumn));
        pair.syncAndAssertEqual("""
                CREATE TYPE unit AS ENUM ('kg'); ALTER TYPE price DROP ATTRIBUTE note, ADD ATTRIBUTE tax int, ADD ATTRIBUTE per unit;
                CREATE TABLE n (id int PRIMARY KEY, p price DEFAULT '(1,2,kg)'); INSERT INTO n VALUES (1)""");

        Dumps.assertCutsOver(pair);
    }

    @Test
    void aNewTableDoesNotHideThatSomeoneHasAlteredItsCompositeInTheTarget() {
        pair.syncAndAssertEqual("""
                CREATE TYPE price AS (amount int, tax int); CREATE TABLE t (id int PRIMARY KEY, p price);
                INSERT INTO t VALUES (1, '(1,2)')""");
        pair.target.execute("ALTER TYPE price DROP ATTRIBUTE tax");
        pair.source.execute("CREATE TABLE n (id int PRIMARY KEY, p price)");

        assertThat(pair.catchUp().assertExit(3).err()).contains("has other attributes in the target");
    }
}
