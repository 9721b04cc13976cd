package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A user's functions find what they do in the application, and copysync's own SQL finds nothing of a user's. */
class SearchPathIT {
    private static final String TABLES = """
            CREATE FUNCTION searchable(s text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT lower(s)';
            CREATE DOMAIN number AS int;
            CREATE TABLE t (id number PRIMARY KEY, name varchar(20)); CREATE INDEX ON t (searchable(name));
            CREATE TABLE keyless (name varchar(20)); CREATE INDEX ON keyless (searchable(name));
            ALTER TABLE keyless REPLICA IDENTITY FULL;
            """;

    /** From PostgreSQL 17 on, an index is built under a path of the server's own, so this comes afterwards. */
    private static final String NEEDS_PATH = """
            CREATE FUNCTION plain(s text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN lower(s); END';
            CREATE OR REPLACE FUNCTION searchable(s text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT plain(s)';
            """;

    /** Each fits its arguments better than the built-in one, or equally well and comes first on the path. */
    private static final String STAND_INS = """
            DO $$ DECLARE op text; types text; call text; BEGIN
              FOREACH types IN ARRAY ARRAY['varchar, varchar', 'text, varchar', 'varchar, text', 'text, text',
                  'number, number', 'number, int', 'bigint, int', 'float8, int', 'name, text', 'oid, regclass'] LOOP
                EXECUTE format('CREATE FUNCTION trap(%s) RETURNS bool LANGUAGE plpgsql AS %L', types,
                  'BEGIN RAISE ''a stand-in ran'' USING ERRCODE = ''38000''; END');
                FOREACH op IN ARRAY ARRAY['=', '<>', '<=', '>=', '*', '&'] LOOP
                  EXECUTE format('CREATE OPERATOR %s (FUNCTION = trap, LEFTARG = %s, RIGHTARG = %s)', op,
                    split_part(types, ',', 1), split_part(types, ',', 2));
                END LOOP;
              END LOOP;
              FOREACH call IN ARRAY ARRAY['unnest(text[])', 'unnest(bigint[])', 'min(number)', 'md5(text)', 'concat(number)',
                  'substr(text, int, int)', 'strpos(text, varchar)'] LOOP
                EXECUTE format('CREATE FUNCTION %s RETURNS text LANGUAGE plpgsql AS %L', call,
                  'BEGIN RAISE ''a stand-in ran'' USING ERRCODE = ''38000''; END');
              END LOOP;
              EXECUTE format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database());
            END $$""";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void aSourceWhoseIndexNeedsThePathIsCopiedAndVerified() {
        pair.source.execute(TABLES + NEEDS_PATH + """
                CREATE SCHEMA app; CREATE TABLE app.named (id int PRIMARY KEY, relation regclass);
                ALTER DATABASE %s SET search_path = app, public;
                INSERT INTO t VALUES (1, 'A'); INSERT INTO app.named VALUES (1, 'app.named')""".formatted(pair.source.name()));
        pair.syncAndAssertEqual();
        assertThat(pair.target.value("SELECT relation FROM app.named")).isEqualTo("app.named");
        pair.command("verify").assertExit(0);
    }

    @Test
    void indexesFindTheirFunctionsWhileNoStandInRuns() {
        pair.both(TABLES + NEEDS_PATH + STAND_INS);
        pair.syncAndAssertEqual(
                "INSERT INTO t SELECT g, 'N' FROM generate_series(1, 3000) g; INSERT INTO keyless VALUES ('A'), ('A')");
        pair.syncAndAssertEqual("UPDATE t SET name = 'many'; DELETE FROM keyless WHERE ctid = '(0,1)'");
        pair.syncAndAssertEqual(
                "UPDATE t SET id = -1 WHERE id::int = 1; DELETE FROM t WHERE id::int = 2; INSERT INTO t VALUES (0, 'X')");
        pair.target.execute("UPDATE t SET name = 'wrong' WHERE id::int = 5; INSERT INTO keyless VALUES ('extra')");
        pair.command("verify").assertExit(1);
        pair.command("verify", "--repair");
        pair.syncAndAssertEqual();

        pair.set("table.public.t.keep", "history").set("table.public.t.rename", "versions");
        pair.target.execute("ALTER TABLE t RENAME TO former");
        pair.settle();
        pair.source.execute("UPDATE t SET name = 'again' WHERE id::int < 9");
        pair.settle();
        pair.command("verify").assertExit(0);
    }

    @Test
    void aServiceNoticesTheFirstSuchFunction() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, name text)");
        pair.start();
        pair.awaitEqual();
        pair.target.execute(NEEDS_PATH + "ALTER TABLE t ADD CHECK (searchable(name) <> '')");
        pair.source.execute("INSERT INTO t VALUES (1, 'A')");
        pair.awaitInTarget("SELECT count(*) FROM t", "1");
    }

    @Test
    void aDeferredTriggerFindsItsTable() {
        pair.both("CREATE TABLE t (id int PRIMARY KEY)");
        pair.target.execute("""
                CREATE TABLE seen (id int, rows bigint);
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
                  'BEGIN INSERT INTO seen SELECT new.id, count(*) FROM t; RETURN NULL; END';
                CREATE CONSTRAINT TRIGGER note AFTER INSERT ON t DEFERRABLE FOR EACH ROW EXECUTE FUNCTION note();
                ALTER TABLE t ENABLE ALWAYS TRIGGER note""");
        pair.syncAndAssertEqual();
        pair.syncAndAssertEqual("INSERT INTO t VALUES (1), (2)");
        assertThat(pair.target.rows("TABLE seen ORDER BY id")).containsExactly("1|2", "2|2");
    }
}
