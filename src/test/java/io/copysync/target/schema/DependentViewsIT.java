package io.copysync.target.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DependentViewsIT {
    private static final String TABLE =
            "CREATE TABLE t (id int PRIMARY KEY, state varchar(5)); INSERT INTO t VALUES (1, 'new')";
    private static final String WIDEN =
            "ALTER TABLE t ALTER state TYPE varchar(30), ALTER id TYPE bigint; INSERT INTO t VALUES (2, 'awaiting-payment')";

    /** The built-in roles stand in for an analyst and her readers. */
    private static final String VIEWS = """
            CREATE SCHEMA "dbt's"; GRANT ALL ON SCHEMA "dbt's" TO pg_monitor; GRANT SELECT ON t TO pg_monitor;
            CREATE FUNCTION plain(s text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT lower(s)';
            CREATE FUNCTION ignore() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
            CREATE VIEW "dbt's".staged WITH (security_barrier) AS SELECT * FROM t WHERE state <> E'a;\\n  ?\\\\' WITH LOCAL CHECK OPTION;
            ALTER VIEW "dbt's".staged RENAME state TO "State"; ALTER VIEW "dbt's".staged ALTER id SET DEFAULT 7;
            CREATE TRIGGER ignore INSTEAD OF DELETE ON "dbt's".staged FOR EACH ROW EXECUTE FUNCTION ignore();
            CREATE RULE nothing AS ON UPDATE TO "dbt's".staged DO INSTEAD (NOTIFY a; NOTIFY b);
            CREATE MATERIALIZED VIEW totals WITH (fillfactor = 50) AS SELECT plain("State") AS state, count(*) FROM "dbt's".staged GROUP BY 1;
            CREATE UNIQUE INDEX by_state ON totals (state); ALTER MATERIALIZED VIEW totals ALTER state SET STATISTICS 5;
            CREATE MATERIALIZED VIEW unfilled AS TABLE t WITH NO DATA;
            CREATE VIEW outermost AS SELECT t.id, count FROM totals JOIN t USING (state);
            CREATE VIEW unconcerned AS SELECT count(*) FROM t;
            ALTER VIEW "dbt's".staged OWNER TO pg_monitor; REVOKE INSERT ON "dbt's".staged FROM pg_monitor;
            GRANT SELECT ON totals TO PUBLIC; GRANT SELECT (id) ON outermost TO pg_signal_backend WITH GRANT OPTION;
            COMMENT ON VIEW "dbt's".staged IS E'It''s\\n  two lines'; COMMENT ON COLUMN totals.count IS E'a\\\\\\nb';
            COMMENT ON INDEX by_state IS 'i'; COMMENT ON TRIGGER ignore ON "dbt's".staged IS 't';
            ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_read_all_stats""";

    private static final String FACTS = """
            SELECT relname, relkind, relowner::regrole, reloptions, relispopulated, obj_description(c.oid, 'pg_class'),
              ARRAY(SELECT unnest(coalesce(relacl, acldefault('r', relowner)))::text ORDER BY 1),
              ARRAY(SELECT concat_ws(' ', attname, attacl, attstattarget, atthasdef, col_description(c.oid, attnum))
                FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
              ARRAY(SELECT pg_get_triggerdef(oid) || obj_description(oid, 'pg_trigger') FROM pg_trigger WHERE tgrelid = c.oid),
              ARRAY(SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = c.oid ORDER BY rulename)
            FROM pg_class c WHERE oid >= 16384 AND (relkind IN ('v', 'm') OR relname = 'by_state') ORDER BY 1""";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void viewsOnAWidenedColumnComeBackAsTheyWere() {
        pair.syncAndAssertEqual(TABLE);
        pair.target.execute(VIEWS);
        List<String> facts = pair.target.rows(FACTS);
        String untouched = pair.target.value("SELECT 'unconcerned'::regclass::oid");

        pair.syncAndAssertEqual(WIDEN);

        assertThat(pair.target.rows(FACTS)).isEqualTo(facts);
        assertThat(pair.target.value("SELECT 'unconcerned'::regclass::oid")).isEqualTo(untouched);
        assertThat(pair.target.rows("SELECT \"State\" FROM \"dbt's\".staged ORDER BY id"))
                .containsExactly("new", "awaiting-payment");
        assertThat(pair.target.rows("TABLE outermost")).containsExactly("1|1");
    }

    @Test
    void aRoleThatDoesNotOwnThemStopsWithSqlThatWorks() {
        pair.set("target.url", pair.target.ownerUrl()).syncAndAssertEqual(TABLE);
        pair.target.execute(VIEWS);
        List<String> facts = pair.target.rows(FACTS);
        pair.source.execute(WIDEN);

        String message = pair.catchUp().assertExit(3).err();
        assertThat(pair.target.rows(FACTS)).isEqualTo(facts);
        pair.target.execute(message.lines()
                .filter(line -> line.contains("Run on the target:"))
                .findFirst()
                .orElseThrow()
                .replaceFirst(".*?Run on the target:", ""));

        assertThat(pair.target.rows(FACTS)).isEqualTo(facts);
        pair.syncAndAssertEqual();
    }

    @Test
    void whatCannotBeRestoredIsNotDropped() {
        pair.syncAndAssertEqual(TABLE);
        pair.target.execute("""
                CREATE MATERIALIZED VIEW m AS TABLE t; CREATE STATISTICS s ON id, state FROM m;
                CREATE FUNCTION first() RETURNS m LANGUAGE sql AS 'SELECT * FROM m LIMIT 1'""");
        pair.source.execute(WIDEN);
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.m has", "extended statistics");

        pair.target.execute("DROP STATISTICS s");
        assertThat(pair.catchUp().assertExit(3).err()).contains("function public.first()");
        assertThat(pair.target.value("SELECT id FROM first()")).isEqualTo("1");
    }
}
