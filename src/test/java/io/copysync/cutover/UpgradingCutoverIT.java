package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.migrate.Dumps;
import io.copysync.testing.Database;
import io.copysync.testing.InstalledServer;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Migrations from PostgreSQL 13, which words many objects otherwise than the target does. */
class UpgradingCutoverIT {
    private static InstalledServer old;

    @RegisterExtension
    final SyncPair pair = Dumps.pair(Database.on(old.url()));

    @BeforeAll
    static void startTheOldServer(@TempDir Path folder) throws IOException {
        String programs = System.getenv("PG13_BIN");
        assumeTrue(programs != null || "true".equals(System.getenv("CI")), "PG13_BIN is not set");
        old = new InstalledServer(Path.of(programs), folder);
    }

    @AfterAll
    static void stopIt() throws IOException {
        if (old != null) {
            old.close();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                """
                CREATE FUNCTION size(json, json[]) RETURNS int LANGUAGE sql AS 'SELECT 1'; COMMENT ON FUNCTION size IS 'json';
                CREATE TYPE color AS (c int); CREATE FUNCTION json(color) RETURNS json LANGUAGE sql AS 'SELECT to_json($1)';
                CREATE CAST (color AS json) WITH FUNCTION json(color)""",
                """
                CREATE FUNCTION json_value(json json) RETURNS text LANGUAGE sql AS 'SELECT 1::text';
                REVOKE ALL ON FUNCTION json_value FROM PUBLIC; CREATE VIEW v AS SELECT json_value('1'), json_object('{}')""",
                """
                CREATE TABLE json (json text PRIMARY KEY, system_user int CHECK (system_user > 0)); INSERT INTO json VALUES ('a', 1);
                CREATE INDEX json_table ON json (system_user, lower(json)); COMMENT ON COLUMN json.system_user IS 'a'""",
                "CREATE PROCEDURE p(a int, INOUT b int) LANGUAGE sql AS 'SELECT 1'; CREATE TYPE span AS RANGE (subtype = float8)"
            })
    void wordingIsNoDifference(String schema) {
        pair.source.execute(schema);
        pair.catchUp().assertExit(0);

        pair.command("cutover").assertExit(0);
    }

    @Test
    void aColumnIsNotTakenForAKeyword() {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, system_user text); INSERT INTO t VALUES (1, 'a');
                CREATE RULE r AS ON DELETE TO t DO INSTEAD UPDATE t SET system_user = 'b' WHERE system_user = 'a';
                ALTER TABLE t ADD CHECK (system_user <> 'c')""");
        pair.catchUp().assertExit(0);

        pair.command("cutover").assertExit(0);

        assertThat(
                        pair.target.rows(
                                "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'c'"))
                .containsExactly("CHECK ((\"system_user\" <> 'c'::text))");
    }

    @Test
    void theFirstOwnerOfPublicNeedsNoSuperuser() {
        pair.set("target.url", pair.target.ownerUrl());
        pair.source.execute(
                "CREATE ROLE %1$s; SET ROLE %1$s; CREATE TABLE t (id int PRIMARY KEY)".formatted(pair.target.name()));
        pair.catchUp().assertExit(0);

        pair.command("cutover").assertExit(0);

        assertThat(pair.target.value("SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'public'"))
                .isEqualTo("pg_database_owner");
    }
}
