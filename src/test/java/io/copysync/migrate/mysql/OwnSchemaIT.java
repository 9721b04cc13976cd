package io.copysync.migrate.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Moves rows from MySQL into tables that the application's own migrations have made. */
class OwnSchemaIT {
    private static final String OBJECTS = """
            SELECT conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace
            UNION SELECT indexname FROM pg_indexes WHERE schemaname = 'public'
            UNION SELECT concat(table_name, column_name, data_type, column_default) FROM information_schema.columns WHERE table_schema = 'public'
            ORDER BY 1""";

    @Test
    void readyTablesStayAsTheyWereMadeAndTheirSeedRowsAreReplaced() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source("""
                    CREATE TABLE django_migrations (id int PRIMARY KEY); INSERT INTO django_migrations VALUES (1);
                    CREATE TABLE kinds (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, code varchar(9) UNIQUE DEFAULT 'x', ip char(39));
                    CREATE TABLE things (id int unsigned AUTO_INCREMENT PRIMARY KEY, kind bigint unsigned, FOREIGN KEY (kind) REFERENCES kinds (id));
                    INSERT INTO kinds (code, ip) VALUES ('add', '::1'), ('view', NULL); INSERT INTO things VALUES (7, 1)""");
            sync.inTarget("""
                    CREATE TABLE django_migrations (id int PRIMARY KEY); INSERT INTO django_migrations VALUES (2);
                    CREATE TABLE kinds (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code varchar(9) UNIQUE, ip inet);
                    CREATE TABLE things (id serial PRIMARY KEY, kind bigint REFERENCES kinds);
                    INSERT INTO kinds (code) VALUES ('view'), ('add'); INSERT INTO things (kind) VALUES (2)""");
            List<String> made = sync.targetRows(OBJECTS);
            sync.with(
                    "target.url=" + sync.target().ownerUrl(),
                    "target.objects=all",
                    "cutover.quiet=50ms",
                    "schema." + sync.name() + ".rename=public",
                    "snapshot.existing-rows=replace");
            assertThat(command(sync, "check").assertExit(1).out())
                    .contains(
                            "--set tables.exclude=django_migrations",
                            "CREATE UNIQUE INDEX ON \"public\".\"kinds\" (lower(\"code\"));");
            sync.with("tables.exclude=django_migrations");
            command(sync, "run", "--until-caught-up").assertExit(0);

            sync.source("INSERT INTO things VALUES (8, 2)");
            command(sync, "cutover").assertExit(0);
            assertThat(sync.targetRows(OBJECTS)).isEqualTo(made);
            assertThat(sync.targetRows("SELECT t.id, code, ip FROM things t JOIN kinds k ON k.id = kind ORDER BY 1"))
                    .containsExactly("7|add|::1", "8|view|null");
            assertThat(sync.targetRows(
                            "SELECT id, nextval('kinds_id_seq'), nextval('things_id_seq') FROM django_migrations"))
                    .containsExactly("2|3|9");
        }
    }

    @Test
    void textGoesIntoCitextAndAnInstantIntoALocalTime() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source("""
                    SET time_zone = '+00:00'; CREATE TABLE t (mail varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, bio text, at timestamp NULL);
                    INSERT INTO t VALUES ('a', 'Bio', '2020-01-01 10:00:00')""");
            sync.inTarget("""
                    CREATE EXTENSION citext; CREATE SCHEMA %s; CREATE TABLE ~.t (mail citext PRIMARY KEY, bio citext, at timestamp(0))""".formatted(sync.name()));
            assertThat(sync.command("check").assertExit(1).out())
                    .contains("--set 'type.timestamp=timestamp(0) at UTC'");
            sync.with("type.timestamp=timestamp(0) at Europe/Paris").catchUp();

            sync.source("UPDATE t SET mail = 'A'");
            sync.catchUp();
            assertThat(sync.targetRows("TABLE ~.t")).containsExactly("A|Bio|2020-01-01 11:00:00");
            sync.command("verify").assertExit(0);

            sync.source("INSERT INTO t (mail, bio) VALUES ('a', 'other')");
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains("duplicate key");
        }
    }

    @Test
    void anUnsignedValueThatDoesNotFitStopsUnlessTheSyncMadeTheColumn() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.inTarget("CREATE SCHEMA " + sync.name() + "; CREATE TABLE ~.ready (id int PRIMARY KEY)");
            sync.source(
                    "CREATE TABLE ready (id int unsigned PRIMARY KEY); CREATE TABLE version (id int PRIMARY KEY, version int)");
            assertThat(sync.command("check", "--set", "target.objects=all").out())
                    .contains("Gitea", "its own migrations");
            sync.catchUp();
            sync.syncAndAssertEqual("""
                    INSERT INTO ready VALUES (2147483647);
                    ALTER TABLE version CHANGE version n int unsigned; INSERT INTO version VALUES (1, 4000000000)""");
            sync.source("INSERT INTO ready VALUES (2147483648)");
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains("2147483648");
        }
    }

    @Test
    void aReadyTableMayGenerateOnlyTheColumnsThatMySqlGenerates() {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source("""
                    CREATE TABLE t (id int PRIMARY KEY, Twice int AS (id * 2) STORED, total int);
                    INSERT INTO t (id, total) VALUES (1, 77)""");
            sync.inTarget("CREATE SCHEMA " + sync.name());
            sync.inTarget("""
                    CREATE TABLE ~.t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED,
                      total int GENERATED ALWAYS AS (id + 1) STORED)""");
            sync.with("column.t.Twice.rename=twice");
            assertThat(sync.command("check").assertExit(1).out()).contains("t.total is generated in the target");
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains("t.total is generated in the target");

            sync.inTarget("ALTER TABLE ~.t ALTER total DROP EXPRESSION");
            sync.catchUp();
            assertThat(sync.targetRows("TABLE ~.t")).containsExactly("1|2|77");

            sync.source("ALTER TABLE t MODIFY Twice int; UPDATE t SET Twice = 5");
            assertThat(sync.tryToCatchUp().assertExit(3).err()).contains("t.twice is generated in the target");
        }
    }

    /** Leaves out the superuser's {@code --target}, which would win over the setting. */
    private static Cli.Result command(MySqlSync sync, String... command) {
        return Cli.run(Stream.of(sync.arguments(command))
                .filter(word ->
                        !word.equals("--target") && !word.equals(sync.target().url()))
                .toArray(String[]::new));
    }
}
