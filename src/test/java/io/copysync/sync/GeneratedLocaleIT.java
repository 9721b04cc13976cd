package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Database;
import io.copysync.testing.Servers;
import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GeneratedLocaleIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair(
            Database.on(Servers.source(), "TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8'"),
            Database.on(Servers.target(), "TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'"));

    @Test
    void onlyAnExpressionThatTheLocalesComputeDifferentlyStopsTheSync() {
        pair.syncAndAssertEqual("""
                CREATE FUNCTION shout(doc jsonb) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT upper(doc ->> ''name'')';
                CREATE TABLE t (id int PRIMARY KEY, name varchar(20), doc jsonb,
                  label text GENERATED ALWAYS AS (left(name, 3) || ' ' || (doc ->> 'name') || length(name)::text) STORED,
                  known bool GENERATED ALWAYS AS (name IN ('a', 'b') OR name LIKE 'c%') STORED);
                INSERT INTO t VALUES (1, 'ÉMILE', '{"name": "zoé"}')""");
        for (String expression : List.of("shout(doc)", "to_tsvector('simple', name)::text", "lower(name)")) {
            pair.source.execute(
                    "ALTER TABLE t DROP IF EXISTS x, ADD x text GENERATED ALWAYS AS (%s) STORED".formatted(expression));
            assertThat(pair.catchUp().assertExit(3).err()).contains("public.t.x is generated", "C.UTF-8");
        }
        assertThat(pair.command("check").assertExit(1).out()).contains("public.t.x is generated");
    }

    @Test
    void aReadyTableWithACollationOfItsOwnPasses() {
        String table =
                "CREATE TABLE t (id int PRIMARY KEY, name text %s, x text GENERATED ALWAYS AS (lower(name)) STORED)";
        pair.source.execute(table.formatted(""));
        pair.target.execute(table.formatted("COLLATE \"C.utf8\""));
        pair.syncAndAssertEqual("INSERT INTO t VALUES (1, 'ÅSA')");
    }
}
