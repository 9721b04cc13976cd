package io.copysync.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Database;
import io.copysync.testing.OwnServer;
import io.copysync.testing.SyncPair;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Migrates between two servers on which copysync's roles are no superusers, with no step that check has not printed. */
class PlainRoleIT {
    @Test
    void theScriptsOfOneCheckAreAllThatRunAndCutoverNeed(@TempDir Path folder) throws Exception {
        try (OwnServer other = OwnServer.logical(folder);
                SyncPair pair = Dumps.pair();
                Database target = Database.on(other.url())) {
            String app = pair.source.name() + "_app";
            pair.set("source.url", pair.source.ownerUrl()).set("target.url", target.url("admin", null));
            pair.source.execute("""
                    CREATE ROLE APP; CREATE ROLE APP_web LOGIN IN ROLE APP;
                    CREATE SCHEMA tools AUTHORIZATION APP; CREATE EXTENSION pg_stat_statements SCHEMA tools;
                    GRANT SELECT ON ALL TABLES IN SCHEMA tools TO APP_web;
                    CREATE TABLE hits (page text, n serial); ALTER TABLE hits OWNER TO APP; INSERT INTO hits VALUES ('a');
                    CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t OWNER TO APP;
                    SELECT lo_put(lo_create(5000), 3000000, 'end'); ALTER LARGE OBJECT 5000 OWNER TO APP;
                    CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END'; ALTER FUNCTION note OWNER TO APP;
                    CREATE EVENT TRIGGER noting ON sql_drop EXECUTE FUNCTION note()""".replace("APP", app));
            target.execute("CREATE ROLE admin LOGIN CREATEROLE; ALTER DATABASE " + target.name() + " OWNER TO admin");

            String source = pair.command("check", "--sql=source").assertExit(1).out();
            assertThat(source).contains("REPLICA IDENTITY FULL;", "Only the provider");
            pair.source.execute(source);

            assertThat(pair.command("check").assertExit(1).out())
                    .contains("--set 'target.skip-objects=event trigger noting'");
            assertThat(target.rows("SELECT 1 FROM pg_class WHERE relname = 'hits'"))
                    .isEmpty();
            pair.set("target.skip-objects", "event trigger noting");
            String[] parts = pair.command("check", "--sql=target").out().split("-- ## Only the provider.*", -1);
            target.execute("SET ROLE admin; " + parts[0]);
            assertThat(parts[1]).contains("CREATE EXTENSION IF NOT EXISTS pg_stat_statements SCHEMA tools");
            target.execute(parts[1].replaceAll("GRANT SET ON PARAMETER.*", ""));

            pair.command("check").assertExit(0);
            pair.catchUp().assertExit(0);
            pair.command("cutover").assertExit(0);
            assertThat(target.rows("""
                    SELECT tableowner, has_schema_privilege(tableowner, 'public', 'CREATE'), pg_has_role(tableowner || '_web', tableowner, 'USAGE'),
                      lo_get(5000, 3000000, 3) = 'end', nextval('hits_n_seq') FROM pg_tables WHERE tablename = 'hits'""")).containsExactly(app + "|f|t|t|2");
        }
    }
}
