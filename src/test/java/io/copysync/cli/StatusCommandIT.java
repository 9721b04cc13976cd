package io.copysync.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.testing.Cli;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StatusCommandIT {
    private static final String ORDERS = "CREATE TABLE orders (id text PRIMARY KEY, total int, mail text)";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void theCauseOfAStopIsShownUntilTheNextRunAndQuotesNoRow() {
        pair.set("column.mail.mask", "redact").set("table.orders.where", "mail <> 'CLEAR-literal'");
        stopAtARejectedRow();

        assertThat(pair.command("status").assertExit(0).out())
                .contains(
                        ", stopped at 2", "an insert into public.orders", "positive_total", "errors.policy=dead-letter")
                .doesNotContain("streaming");
        JsonNode status = pair.json(0, "status");
        assertThat(status.get("state").asText()).isEqualTo("stopped");
        assertThat(status.get("failure").asText()).contains("positive_total");
        assertThat(status.get("stoppedAt").isTextual()).isTrue();
        assertThat(pair.target.rows("TABLE copysync." + pair.source.name())).noneMatch(row -> row.contains("CLEAR"));

        pair.target.execute("ALTER TABLE orders DROP CONSTRAINT positive_total");
        pair.settle();
        assertThat(pair.json(0, "status").get("failure").isNull()).isTrue();
    }

    @Test
    void aStopBeforeTheStreamIsShownToo() {
        pair.syncAndAssertEqual(ORDERS);
        SyncPair.eventually(
                () -> pair.source.execute(
                        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()"));

        pair.catchUp().assertExit(3);

        assertThat(pair.json(0, "status").get("failure").asText()).contains("slot", "copysync resync");
    }

    @Test
    void aSecondInstanceThatFailsLeavesNoCauseBehind() {
        pair.source.execute(ORDERS);
        pair.start();
        pair.awaitEqual();

        pair.set("source.url", pair.source.url().replace(pair.source.name(), "no_such_database"))
                .catchUp()
                .assertExit(3);
        pair.stop();

        assertThat(pair.json(0, "status").get("failure").isNull()).isTrue();
    }

    @Test
    void allListsEverySyncOfTheTarget() {
        assertThat(all()).contains("no syncs");
        stopAtARejectedRow();
        pair.target.execute("""
                CREATE TABLE copysync.later (key text PRIMARY KEY, value text); INSERT INTO copysync.later VALUES ('format', '99')""");
        pair.source.execute("CREATE TABLE other (id int PRIMARY KEY)");
        String running = pair.source.name() + "_2";
        pair.set("name", running).set("tables.include", "other").start();
        pair.settle();

        assertThat(all().lines())
                .hasSize(4)
                .anyMatch(line -> line.matches("later +unreadable .*format 99.*"))
                .anyMatch(line -> line.matches(pair.source.name() + " +stopped .*positive_total.*"))
                .anyMatch(line -> line.matches(running + " +running .*"));
        JsonNode syncs = pair.json(0, "status", "--all").get("syncs");
        assertThat(syncs)
                .extracting(sync -> sync.get("state").asText())
                .containsExactly("unreadable", "stopped", "running");
        assertThat(syncs.get(2).get("tables").findValuesAsText("table")).containsExactly("public.other");
    }

    private void stopAtARejectedRow() {
        pair.source.execute(ORDERS);
        pair.settle();
        pair.target.execute("ALTER TABLE orders ADD CONSTRAINT positive_total CHECK (total > 0)");
        pair.source.execute("INSERT INTO orders VALUES ('CLEAR): key', -1, 'CLEAR@example.org')");
        pair.catchUp().assertExit(3);
    }

    private String all() {
        return Cli.run("status", "--all", "--target", pair.target.url())
                .assertExit(0)
                .out();
    }
}
