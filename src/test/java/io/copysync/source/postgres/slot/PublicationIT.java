package io.copysync.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import io.copysync.postgres.Sql;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A publication that changes under a sync never loses a row, and the sync's own never holds the application up. */
class PublicationIT {
    private static final String TABLE =
            "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (0, 0), (1, 1)";
    private static final String WRITE =
            "INSERT INTO t SELECT max(id) + 1, 0 FROM t; DELETE FROM t WHERE id = (SELECT min(id) FROM t)";
    private static final Pattern PRINTED_SQL = Pattern.compile("Run on the source: +(.*)");

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("source.schema-interval", "100ms");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            false | SET (publish = 'insert, update') | omits an operation |
            true | SET (publish = 'insert', publish_via_partition_root = false) | under their root |
            false | SET TABLE t WHERE (id > 100) | filters the rows or columns of public.t | SET TABLE t
            true | SET TABLE t (id) | filters the rows or columns of public.t | SET TABLE t
            """)
    void aNarrowedPublicationStopsARunningSyncUntilItIsWholeAgain(
            boolean own, String narrowing, String cause, String widening) {
        String alter = "ALTER PUBLICATION " + prepare(own) + " ";
        pair.start();
        pair.awaitEqual();

        pair.source.execute(alter + narrowing);
        assertThatThrownBy(() -> pair.ended().get(1, TimeUnit.MINUTES))
                .cause()
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageContaining(cause);
        pair.stop();
        pair.source.execute(WRITE);

        String refusal = pair.catchUp().assertExit(3).err();
        (widening == null ? printedSql(refusal) : List.of(alter + widening)).forEach(pair.source::execute);
        pair.syncAndAssertEqual();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void changesThatWereNotPublishedForAWhileAreCopied(boolean own) {
        String name = prepare(own);
        pair.start();
        pair.awaitEqual();
        for (String interruption : List.of(
                "ALTER PUBLICATION %1$s DROP TABLE t; %2$s; ALTER PUBLICATION %1$s ADD TABLE t",
                "ALTER PUBLICATION %1$s SET (publish = ''); %2$s; ALTER PUBLICATION %1$s SET (publish = 'insert, update, delete, truncate')",
                "DROP PUBLICATION %1$s; %2$s; CREATE PUBLICATION %1$s FOR TABLE t WITH (publish_via_partition_root)")) {
            pair.source.execute(interruption.formatted(name, WRITE));
            pair.source.execute(WRITE);
            pair.awaitEqual();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pgoutput", "debezium"})
    void aPublicationThatIsYoungerThanTheCheckpointIsReadFromANewCopyOn(String engine) {
        pair.set("source.engine", engine).syncAndAssertEqual(TABLE);
        pair.source.execute(WRITE);
        pair.set("source.publication", "later").syncAndAssertEqual("CREATE PUBLICATION later FOR TABLE t");

        assertThat(pair.syncAndAssertEqual(WRITE)).isZero();
    }

    @Test
    void aFilterOnATableThatIsLeftOutDoesNotMatter() {
        prepare(false);
        pair.both("CREATE TABLE other (id int PRIMARY KEY)");
        pair.set("tables.exclude", "other")
                .syncAndAssertEqual("ALTER PUBLICATION ready ADD TABLE other WHERE (id > 0)");
    }

    @Test
    void anOwnPublicationThatWasMadeAnewForAllTablesIsRefused() {
        String name = prepare(true);
        pair.syncAndAssertEqual();
        pair.source.execute("DROP PUBLICATION %1$s; CREATE PUBLICATION %1$s FOR ALL TABLES".formatted(name));

        printedSql(pair.catchUp().assertExit(3).err()).forEach(pair.source::execute);
        pair.command("resync").assertExit(0);
        assertThat(pair.syncAndAssertEqual(WRITE)).isZero();
    }

    @Test
    void thePrintedGrantsLetTheRoleReadTheLogAndCreateThePublication() {
        pair.source.execute(TABLE);
        pair.set("source.url", pair.source.ownerUrl());
        pair.source.execute("ALTER DATABASE %s OWNER TO CURRENT_USER".formatted(pair.source.name()));

        List<String> fixes = printedSql(pair.catchUp().assertExit(3).err());
        assertThat(fixes).hasSize(2);
        fixes.forEach(pair.source::execute);
        pair.syncAndAssertEqual();
    }

    @Test
    void aTableThatLosesItsKeyLeavesThePublicationWhileTheTargetBlocksTheSync() throws SQLException {
        pair.source.execute(TABLE + "; CREATE TABLE held (id int PRIMARY KEY); INSERT INTO held VALUES (1)");
        pair.target.execute("CREATE TABLE held (id int PRIMARY KEY)");
        try (Connection blocker = pair.target.connect()) {
            Sql.execute(blocker, "BEGIN; LOCK held IN SHARE MODE");
            pair.start();
            pair.awaitInTarget("SELECT count(*) FROM pg_locks WHERE relation = 'held'::regclass AND NOT granted", "1");

            pair.source.execute("ALTER TABLE t DROP CONSTRAINT t_pkey");
            SyncPair.eventually(() -> pair.source.execute("UPDATE t SET v = 7"));
            pair.source.execute("ALTER TABLE t ADD PRIMARY KEY (id)");
        }
        pair.awaitEqual();
    }

    @Test
    void aNewTableThatIsLockedHoldsUpOnlyTheCatchUp() throws SQLException {
        pair.syncAndAssertEqual(TABLE);
        pair.source.execute("CREATE TABLE report (id int PRIMARY KEY); INSERT INTO report VALUES (1)");
        try (Connection loader = pair.source.connect()) {
            Sql.execute(loader, "BEGIN; CREATE INDEX ON report (id)");
            CompletableFuture<Void> caughtUp = pair.start().catchUp();
            for (String id : List.of("2", "3")) {
                pair.source.execute(WRITE);
                pair.awaitInTarget("SELECT max(id) FROM t", id);
            }
            assertThat(caughtUp).isNotDone();
            Sql.execute(loader, "COMMIT");
            caughtUp.orTimeout(1, TimeUnit.MINUTES).join();
        }
        pair.target.assertEquals(pair.source);
    }

    /** Creates the table, and returns the name of the publication that the sync will read. */
    private String prepare(boolean own) {
        pair.source.execute(TABLE);
        if (own) {
            return pair.source.name();
        }
        pair.source.execute("CREATE PUBLICATION ready FOR TABLE t");
        pair.set("source.publication", "ready");
        return "ready";
    }

    private static List<String> printedSql(String message) {
        return PRINTED_SQL.matcher(message).results().map(fix -> fix.group(1)).toList();
    }
}
