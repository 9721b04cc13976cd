package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MappingIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void namesAreMappedAndAnExcludedColumnArrivesOnlyOnceItIsIncluded() {
        pair.source.execute("""
                CREATE TABLE "Users" ("Id" int PRIMARY KEY, secret_pin text, "Name" text); INSERT INTO "Users" VALUES (1, 'x', 'a');
                CREATE TABLE hits (page text, n int); ALTER TABLE hits REPLICA IDENTITY FULL; INSERT INTO hits VALUES ('p', 1);
                CREATE TABLE tmp_1 (id int PRIMARY KEY); INSERT INTO tmp_1 VALUES (1)""");
        pair.set("tables.lower-case", "true")
                .set("schema.public.rename", "raw")
                .set("table.hits.rename", "stats.pages")
                .set("table.hits.key", "page");
        pair.set("tables.exclude", "tmp_*")
                .set("table.public.Users.exclude-columns", "secret*")
                .catchUp()
                .assertExit(0);
        pair.source.execute("INSERT INTO \"Users\" VALUES (2, 'y', 'b'); UPDATE hits SET page = 'q', n = 2");
        pair.catchUp().assertExit(0);
        assertThat(pair.target.rows("TABLE raw.users ORDER BY id")).containsExactly("1|a", "2|b");
        assertThat(pair.target.rows(
                        "SELECT *, to_regclass('stats.pages_pkey'), to_regclass('raw.tmp_1') FROM stats.pages"))
                .containsExactly("q|2|stats.pages_pkey|null");

        pair.unset("tables.exclude", "table.public.Users.exclude-columns")
                .command("run", "--until-caught-up", "--loosen-rules")
                .assertExit(0);
        assertThat(pair.target.rows("SELECT secret_pin FROM raw.users JOIN raw.tmp_1 USING (id)"))
                .containsExactly("x");
    }

    @Test
    void renamingAnExcludedColumnDoesNotLetItThrough() {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY, pin text); INSERT INTO t VALUES (1, 'x')");
        pair.set("table.t.exclude-columns", "pin").catchUp().assertExit(0);
        pair.source.execute("ALTER TABLE t RENAME pin TO code");
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.t.code was called public.t.pin");
        pair.set("table.t.exclude-columns", "pin,code").catchUp().assertExit(0);
        assertThat(pair.target.rows("TABLE t")).containsExactly("1");
    }

    @Test
    void namesThatWouldMeetInTheTargetAreRefused() {
        pair.source.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE \"A\" (id int PRIMARY KEY)");
        assertThat(pair.set("tables.lower-case", "true").catchUp().assertExit(2).err())
                .contains("would both be public.a");
        pair.set("table.a.rename", "é".repeat(32) + "1").set("table.A.rename", "é".repeat(32) + "2");
        assertThat(pair.catchUp().assertExit(2).err()).contains("would both be public." + "é".repeat(31) + " in");
    }
}
