package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes of tables that inherit from one another are followed up to the cutover. */
class InheritanceCutoverIT {
    private static final String WIDER_COLUMN =
            "ALTER TABLE events RENAME k TO k_old; ALTER TABLE events ADD k bigint; UPDATE events SET k = k_old + 10";

    @RegisterExtension
    final SyncPair pair = Dumps.pair();

    @BeforeEach
    void syncAFamily() {
        pair.syncAndAssertEqual("""
                CREATE TABLE events (k int, a text, b text); ALTER TABLE events REPLICA IDENTITY FULL;
                CREATE TABLE keyed (PRIMARY KEY (a, b)) INHERITS (events);
                CREATE TABLE wider (own int, last int PRIMARY KEY) INHERITS (events); CREATE INDEX ON wider (k, a);
                CREATE VIEW v AS SELECT k, a FROM wider; COMMENT ON COLUMN wider.a IS 'a';
                INSERT INTO keyed VALUES (1, 'a', 'b'); INSERT INTO wider VALUES (2, 'a', 'b', 3, 4)""");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                WIDER_COLUMN,
                "ALTER TABLE wider DROP own; ALTER TABLE wider ADD own text DEFAULT 'x'",
                "DROP VIEW v; ALTER TABLE events ALTER k TYPE bigint; CREATE VIEW v AS SELECT k, a FROM wider"
            })
    void aColumnIsReplaced(String migration) {
        pair.syncAndAssertEqual("ALTER TABLE events ADD later int DEFAULT 1");
        pair.syncAndAssertEqual(migration);

        Dumps.assertCutsOver(pair);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE h (PRIMARY KEY (id)) INHERITS (e); ALTER TABLE h ALTER v DROP DEFAULT",
                "CREATE TABLE h (LIKE e INCLUDING INDEXES); ALTER TABLE h INHERIT e",
                "CREATE TABLE p1 (LIKE p INCLUDING INDEXES); ALTER TABLE p ATTACH PARTITION p1 DEFAULT"
            })
    void aTableMayLackItsParentsDefault(String child) {
        pair.syncAndAssertEqual("""
                CREATE TABLE e (id int PRIMARY KEY, v varchar(5) DEFAULT 'a');
                CREATE TABLE p (LIKE e INCLUDING ALL) PARTITION BY RANGE (id);""" + child);

        Dumps.assertCutsOver(pair);
    }

    @Test
    void anHeirMayHaveTheInheritedColumnsInAnotherOrder() {
        pair.source.execute(
                "CREATE TABLE joined (b text PRIMARY KEY, a text, k int); ALTER TABLE joined INHERIT events");
        pair.syncAndAssertEqual("INSERT INTO joined VALUES ('b', 'a', 1)");

        pair.command("cutover").assertExit(0);
    }

    @Test
    void someonesHeirKeepsItsValues() {
        pair.target.execute("CREATE TABLE mine () INHERITS (events); INSERT INTO mine VALUES (5, 'a', 'b')");
        pair.source.execute(WIDER_COLUMN);

        pair.catchUp().assertExit(0);

        assertThat(pair.target.rows("SELECT k, a, b FROM mine")).containsExactly("5|a|b");
    }
}
