package io.copysync.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.ChangeWriter;
import io.copysync.CopySync;
import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoredRulesIT {
    private static final String USERS =
            "CREATE TABLE users (id int PRIMARY KEY, card text); INSERT INTO users VALUES (1, 'CLEAR');";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @TempDir
    Path folder;

    @Test
    void everyCommandThatWritesOrPrintsRowsStopsWithoutARuleAndCheckTellsWhatWouldChange() {
        pair.source.execute(USERS);
        pair.set("column.users.card.mask", "redact").settle();
        pair.unset("column.users.card.mask");
        for (String command :
                List.of("run --until-caught-up", "resync", "verify", "prune", "erase users 1", "cutover")) {
            assertThat(pair.command(command.split(" ", -1)).assertExit(3).err())
                    .contains("column.users.card.mask", "--loosen-rules");
        }
        assertThat(pair.command("check").assertExit(1).out()).contains("column.users.card.mask");
        assertThat(pair.set("column.users.card.mask", "none")
                        .command("check")
                        .assertExit(0)
                        .out())
                .contains("expose public.users.card", "public.users would be copied");
        assertThat(pair.target.rows("TABLE users")).containsExactly("1|***");
        pair.unset("column.users.card.mask").command("resync", "--loosen-rules").assertExit(0);
        pair.syncAndAssertEqual();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE users DROP note; ALTER TABLE users RENAME card TO note",
                "ALTER TABLE users RENAME note TO x; ALTER TABLE users RENAME card TO note; ALTER TABLE users RENAME x TO card"
            })
    void verifySendsNoHiddenColumnToTheTargetUnderANameThatTheSyncHasYetToSee(String ddl) {
        pair.source.execute(USERS + "ALTER TABLE users ADD note text");
        pair.set("column.users.card.mask", "redact").settle();
        pair.source.execute(ddl);

        assertThat(pair.command("verify").assertExit(1).out())
                .contains("a hidden one may have another name now")
                .doesNotContain("(id)=(1)");
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.users.note was called public.users.card");
    }

    @Test
    void aColumnThatIsRenamedAgainWhileItsTableWaitsStaysHidden() {
        pair.source.execute(USERS);
        pair.set("column.users.card.mask", "redact").settle();

        for (String rename : List.of("card TO pan", "pan TO number")) {
            pair.source.execute("ALTER TABLE users RENAME " + rename);
            assertThat(pair.catchUp().assertExit(3).err()).contains("was called public.users.card");
        }
        pair.set("column.users.number.mask", "redact").settle();

        assertThat(pair.target.rows("SELECT to_json(u) FROM users u")).containsExactly("{\"id\":1,\"number\":\"***\"}");
    }

    @Test
    void aPrintedCommandWorksWithTheSettingsFileAndTheRulesOutlastAGapInTheLog() throws IOException {
        pair.source.execute(USERS);
        Path file = Files.writeString(
                folder.resolve("shop.yaml"),
                "name: %s\nsource.url: %s\ntarget.url: %s\ncolumn.card.mask: redact"
                        .formatted(pair.source.name(), pair.source.url(), pair.target.url()));
        Cli.run("run", "--until-caught-up", "-c", file.toString()).assertExit(0);
        SyncPair.eventually(() -> pair.source.execute("SELECT pg_drop_replication_slot('" + pair.source.name() + "')"));
        String stop = Cli.run("run", "--until-caught-up", "-c", file.toString())
                .assertExit(3)
                .err();
        Cli.run(stop.substring(stop.indexOf(":  copysync ") + 12).strip().split(" ", -1))
                .assertExit(0);
        pair.catchUp().assertExit(3);
        assertThat(pair.target.rows("TABLE users")).containsExactly("1|***");
    }

    @Test
    void relativesOfARuledTableWaitForARuleWhileTheOthersFlowOn() {
        pair.source.execute(USERS + """
            CREATE TABLE plain (id int PRIMARY KEY);
            CREATE TABLE whole (n int PRIMARY KEY, pin text) PARTITION BY RANGE (n);
            CREATE TABLE part (n int PRIMARY KEY, pin text); INSERT INTO part VALUES (1, 'CLEAR')""");
        pair.set("table.users.exclude-columns", "card")
                .set("table.part.where", "n > 1")
                .set("table.part.timestamps", "true")
                .settle();
        pair.source.execute("""
            CREATE TABLE staff (PRIMARY KEY (id), a int, b int, c int) INHERITS (users); INSERT INTO staff VALUES (2, 'CLEAR');
            ALTER TABLE whole ATTACH PARTITION part DEFAULT;
            ALTER TABLE users ADD shout text GENERATED ALWAYS AS (upper(card)) STORED;
            INSERT INTO plain VALUES (1)""");
        assertThat(pair.catchUp().assertExit(3).err())
                .contains("public.staff.card has data of public.users.card")
                .contains("public.whole has data of public.part, which is filtered")
                .contains("public.users.shout is generated from public.users.card");
        assertThat(pair.target.rows("TABLE plain")).containsExactly("1");
        assertThat(pair.command("verify").assertExit(1).out()).contains("public.staff: not compared");

        pair.set("table.users.exclude-columns", "card,shout")
                .set("table.staff.include-columns", "id")
                .unset("table.part.where", "table.part.timestamps")
                .set("table.whole.where", "n > 1")
                .set("table.whole.timestamps", "false")
                .settle();
        assertThat(
                        pair.target.rows(
                                "SELECT u::text FROM users u UNION ALL SELECT s::text FROM staff s UNION ALL SELECT w::text FROM whole w"))
                .containsExactly("(1)", "(2)");
    }

    @Test
    void aRenamedTableKeepsItsTargetTableOnceItsRuleFollowsAndItsHistoryHasNoGap() {
        pair.source.execute(
                USERS + "CREATE TABLE orders (n int PRIMARY KEY, state text); INSERT INTO orders VALUES (1, 'new')");
        pair.set("column.users.card.mask", "redact")
                .set("table.orders.keep", "history")
                .settle();
        pair.target.execute("CREATE VIEW report AS TABLE users");
        pair.source.execute("ALTER TABLE users RENAME TO people; INSERT INTO people VALUES (2, 'CLEAR')");
        pair.catchUp().assertExit(3);
        pair.source.execute(
                "ALTER TABLE orders RENAME TO sales; UPDATE sales SET state = 'paid'; UPDATE sales SET n = n");
        pair.unset("column.users.card.mask").set("column.people.card.mask", "redact");
        assertThat(pair.catchUp().assertExit(3).err()).contains("Set table.public.sales.keep");
        pair.source.execute("UPDATE sales SET state = 'sent'");
        pair.unset("table.orders.keep").set("table.sales.keep", "history").settle();
        assertThat(pair.target.rows("TABLE report ORDER BY 1")).containsExactly("1|***", "2|***");
        assertThat(pair.target.rows("SELECT state FROM sales ORDER BY _valid_from"))
                .containsExactly("new", "paid", "sent");
    }

    @Test
    void aNewTableThatARuleCannotFitIsPending() {
        pair.source.execute("CREATE TABLE a (id int PRIMARY KEY, tenant text)");
        pair.set("table.*.where", "tenant <> 'CLEAR'").settle();
        pair.source.execute("CREATE TABLE b (n int PRIMARY KEY); INSERT INTO a VALUES (1, 'x')");
        assertThat(pair.catchUp().assertExit(3).err()).contains("public.b", "tenant");
        assertThat(pair.target.rows("TABLE a")).containsExactly("1|x");
        assertThat(pair.target.rows("TABLE copysync." + pair.source.name())).noneMatch(row -> row.contains("CLEAR"));
    }

    @Test
    void syncsThatShareATableChangeItsMaskOneByOne() {
        try (Database second = Database.source()) {
            SyncPair west = new SyncPair(second, pair.target).set("table.users.origin", "west");
            Stream.of(pair, west).forEach(shard -> shard.source.execute(USERS));
            pair.set("table.users.origin", "east").settle();
            west.set("column.card.mask", "redact");
            assertThat(west.catchUp().assertExit(3).err()).contains("gets clear values from the sync");
            west.unset("column.card.mask").settle();

            pair.set("column.card.mask", "redact").settle();
            assertThat(west.catchUp().assertExit(3).err()).contains("would get clear values");
            west.set("column.card.mask", "redact").settle();
            assertThat(pair.target.rows("SELECT card FROM users")).containsExactly("***", "***");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "column.emial.mask, redact",
        "column.mail.mask, redact",
        "column.user.email.mask, redact",
        "table.usres.exclude-columns, email",
        "table.user.where, id > 1",
        "tables.exclude, user"
    })
    void aJobsMistypedRuleIsRefusedBeforeAnythingIsWritten(String key, String value) {
        assertThatThrownBy(() -> push(job().set(key, value), "users", "email"))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining("public.users");
        assertThat(pair.target.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
                .isEmpty();
        push(job().set("column.email.mask", "redact"), "users", "email");
    }

    @Test
    void aJobKeepsItsRulesAndItsRowFunctions() {
        push(job().set("column.users.card.mask", "redact").transform("users", (table, row) -> row), "users", "card");
        assertThatThrownBy(() -> push(job(), "users", "card"))
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageContainingAll("column.users.card.mask", "the row function for users", "loosenRules()");
        CopySync.Builder masking = job().set("column.users.card.mask", "redact").loosenRules();
        assertThatThrownBy(() -> push(masking, "users_backup", "card")).hasMessageContaining("looks like a copy of");
        assertThatThrownBy(() -> push(masking, "users", "pan")).hasMessageContaining("column.public.users.pan.mask");
        assertThat(pair.target.rows("TABLE users")).containsExactly("1|***");
        push(job().loosenRules(), "users", "card");
        push(job(), "users", "card");
        assertThat(pair.target.rows("TABLE users")).containsExactly("1|CLEAR");
    }

    @Test
    void aRecordingKeepsItsRules() throws IOException {
        pair.source.execute(USERS);
        Path log = folder.resolve("shop.jsonl");
        String[] record = {"record", log.toString(), "--until-caught-up"};
        pair.set("column.users.card.mask", "redact").command(record).assertExit(0);
        pair.source.execute("ALTER TABLE users RENAME card TO pan; INSERT INTO users VALUES (2, 'CLEAR')");
        assertThat(pair.command(record).assertExit(3).err()).contains("public.users.pan was called public.users.card");
        assertThat(pair.unset("column.users.card.mask")
                        .command(record)
                        .assertExit(3)
                        .err())
                .contains("--loosen-rules");
        pair.set("column.users.pan.mask", "redact").command(record).assertExit(0);
        pair.command("record", log.toString(), "--drop").assertExit(0);
        assertThat(Files.readString(log)).doesNotContain("CLEAR");
        Cli.run("replay", log.toString(), "--target", pair.target.url()).assertExit(0);
        assertThat(pair.target.rows("SELECT id, pan FROM users ORDER BY 1")).containsExactly("1|***", "2|***");
    }

    private CopySync.Builder job() {
        return CopySync.builder().target(pair.target.url());
    }

    private static void push(CopySync.Builder job, String table, String column) {
        try (ChangeWriter writer = job.build().writer()) {
            writer.insert(
                    new Table(
                            new TableName("public", table),
                            List.of(Column.of("id", "integer"), Column.of(column, "text")),
                            List.of("id")),
                    Row.of(1, "CLEAR"));
            writer.flush(new Position("job", writer.position("job").orElse("") + "x"));
        }
    }
}
