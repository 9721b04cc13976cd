package io.copysync.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexesIT {
    private static final String INDEXES =
            "SELECT indexdef FROM pg_indexes WHERE schemaname = 'report' AND indexname !~ 'pkey' ORDER BY indexname";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void indexesFollowTheSourceUnderTheTargetsNames() {
        pair.set("target.objects", "indexes")
                .set("schema.public.rename", "report")
                .set("tables.lower-case", "true")
                .set("table.t.exclude-columns", "secret");
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, "Mail" text UNIQUE, lower text, secret int);
                CREATE INDEX a ON t (lower("Mail") DESC, lower) WHERE lower <> 'secret "Mail"';
                CREATE INDEX b ON t (secret);
                INSERT INTO t VALUES (1, 'x', 'y', 2)""");
        pair.settle();
        assertThat(pair.target.rows(INDEXES))
                .containsExactly(
                        "CREATE INDEX a ON report.t USING btree (lower(mail) DESC, lower) WHERE (lower <> 'secret \"Mail\"'::text)",
                        "CREATE UNIQUE INDEX \"t_Mail_key\" ON report.t USING btree (mail)");

        pair.target.execute("CREATE INDEX own ON report.t (id)");
        pair.source.execute("""
                DROP INDEX a; ALTER TABLE t DROP CONSTRAINT "t_Mail_key"; INSERT INTO t VALUES (2, 'x'); CREATE INDEX c ON t (lower)""");
        pair.settle();
        assertThat(pair.target.rows(INDEXES))
                .containsExactly(
                        "CREATE INDEX c ON report.t USING btree (lower)",
                        "CREATE INDEX own ON report.t USING btree (id)");
        assertThat(pair.target.value("SELECT count(*) FROM report.t")).isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource({"public", "archive"})
    void anIndexThatIsRenamedWithItsTableIsNotThereTwiceAndAnotherIsNotBuiltAgain(String schema) {
        pair.set("target.objects", "indexes");
        pair.source.execute("""
                CREATE SCHEMA archive; CREATE TABLE t (id int PRIMARY KEY, a int, b int);
                CREATE UNIQUE INDEX t_a ON t (a); CREATE INDEX same ON t (b)""");
        pair.settle();
        String same = pair.target.value("SELECT 'same'::regclass::oid");

        pair.source.execute(
                "ALTER TABLE t RENAME TO u; ALTER INDEX t_a RENAME TO u_a; ALTER TABLE u RENAME b TO c; ALTER TABLE u SET SCHEMA "
                        + schema);
        pair.settle();

        assertThat(pair.target.rows("SELECT indexname FROM pg_indexes WHERE tablename = 'u' ORDER BY 1"))
                .containsExactly("same", "t_pkey", "u_a");
        assertThat(pair.target.value("SELECT '" + schema + ".same'::regclass::oid"))
                .isEqualTo(same);
    }

    @ParameterizedTest
    @CsvSource({"int, a + 1", "text, a::int"})
    void theOldFormOfAnIndexKeepsOutNeitherATypeNorAValue(String type, String expression) {
        pair.set("target.objects", "indexes").set("schema.public.rename", "report");
        pair.source.execute(
                "CREATE TABLE t (id int PRIMARY KEY, a %s); CREATE INDEX i ON t ((%s))".formatted(type, expression));
        pair.catchUp().assertExit(0);
        pair.source.execute("DROP INDEX i; ALTER TABLE t ALTER a TYPE text; CREATE INDEX i ON t (lower(a))");
        pair.source.execute("INSERT INTO t VALUES (1, 'x')");

        pair.catchUp().assertExit(0);

        assertThat(pair.target.rows("TABLE report.t")).containsExactly("1|x");
        assertThat(pair.target.rows(INDEXES)).containsExactly("CREATE INDEX i ON report.t USING btree (lower(a))");
    }
}
