package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Stops;
import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The SQL that a stop prints leaves the values of old versions as they were recorded. */
class KeptValuesIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair().set("table.orders.keep", "history");

    @Test
    void aColumnGetsATypeThatHoldsItsOldValuesAndItsNewOnes() {
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, total numeric(8, 2), paid int); INSERT INTO orders VALUES (1, 9.49, 86400)");
        followAdvice(
                "ALTER TABLE orders ALTER total TYPE bigint USING total * 100, ALTER paid TYPE date USING '1970-01-02'");
        assertThat(versions("total, paid")).containsExactly("9.49|86400", "949|1970-01-02");
    }

    @Test
    void aGeneratedColumnKeepsWhatItsOldExpressionGave() {
        start(
                "CREATE TABLE orders (id int PRIMARY KEY, net int, tax int GENERATED ALWAYS AS (net / 10) STORED); INSERT INTO orders VALUES (1, 100)");
        followAdvice(
                "ALTER TABLE orders DROP tax; ALTER TABLE orders ADD tax int GENERATED ALWAYS AS (net / 5) STORED");
        assertThat(versions("old1_tax, tax")).containsExactly("10|20");
    }

    @Test
    void aCompositeKeepsAnAttributeThatTheSourceHasDropped() {
        start(
                "CREATE TYPE price AS (amount int, unit text); CREATE TABLE orders (id int PRIMARY KEY, total price); INSERT INTO orders VALUES (1, '(9,EUR)')");
        followAdvice("ALTER TYPE price DROP ATTRIBUTE unit");
        assertThat(versions("total")).containsExactly("(9,EUR)", "(9)");
    }

    @Test
    void aShardsColumnThatComesBackWithADefaultKeepsItsOldValues() {
        pair.set("table.orders.origin", "east");
        start("CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (1, 9)");
        start("ALTER TABLE orders DROP total");
        start("ALTER TABLE orders ADD total int DEFAULT 0");
        assertThat(versions("total")).containsExactly("9", "0");
    }

    @Test
    void aKeyThatOldVersionsLackStartsANewTableWithoutLosingAState() {
        start("CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (1, 9)");
        pair.source.execute(
                "ALTER TABLE orders ADD line serial, DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (id, line)");
        String stop = pair.catchUp().assertExit(3).err();
        pair.source.execute("UPDATE orders SET total = 10");
        pair.source.execute("UPDATE orders SET total = 11");
        pair.target.execute(stop.substring(stop.indexOf("ALTER TABLE")));
        pair.catchUp().assertExit(0);
        assertThat(versions("total")).containsExactly("10", "11");
        assertThat(pair.target.rows("SELECT total FROM " + stop.replaceFirst("(?s).*RENAME TO (.*);.*", "$1")))
                .containsExactly("9");
    }

    @Test
    void aRuleForANarrowerTypeIsRefusedWithoutAnySql() {
        start("CREATE TABLE orders (id int PRIMARY KEY, total numeric(8, 2)); INSERT INTO orders VALUES (1, 9.49)");
        assertThat(pair.set("column.orders.total.type", "bigint")
                        .catchUp()
                        .assertExit(3)
                        .err())
                .contains("Keep its type")
                .doesNotContain("ALTER TABLE");
    }

    private void start(String sql) {
        pair.source.execute(sql);
        pair.catchUp().assertExit(0);
    }

    private void followAdvice(String change) {
        pair.source.execute(change);
        assertThat(Stops.runSqlUntilCaughtUp(pair)).isPositive();
        pair.command("verify").assertExit(0);
    }

    private List<String> versions(String columns) {
        return pair.target.rows("SELECT " + columns + " FROM orders ORDER BY _valid_from");
    }
}
