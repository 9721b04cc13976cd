package io.copysync.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.VerifyBarrier;
import io.copysync.support.Threads;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerificationIT {
    @RegisterExtension
    final SyncPair sync = new SyncPair();

    /** Each difference as "table kind key". */
    private List<String> differences() {
        List<String> found = new ArrayList<>();
        for (JsonNode table : sync.json(1, "verify").get("tables")) {
            assertThat(table.get("problem").isNull()).as("%s", table).isTrue();
            table.get("examples")
                    .forEach(row -> found.add(table.get("table").asText() + " "
                            + row.get("kind").asText() + " " + row.get("key").asText()));
        }
        return found;
    }

    @Test
    void findsAChangedAMissingAndAnExtraRowUnderEveryKindOfKeyAndRepairsThem() {
        sync.source.execute("""
                CREATE TABLE ints (id bigint PRIMARY KEY, v text);
                INSERT INTO ints SELECT i, 'v' FROM generate_series(-40000, 40000) i;
                CREATE TABLE "Te'x?ts" (a text, "b?" int, v text, PRIMARY KEY (a, "b?"));
                INSERT INTO "Te'x?ts" SELECT 'é' || i, i, 'v' FROM generate_series(1, 1000) i;
                CREATE TABLE bag (v text, j json); ALTER TABLE bag REPLICA IDENTITY FULL;
                INSERT INTO bag VALUES ('twice', '1'), ('twice', '1'), ('once', '2');
                CREATE TABLE parts (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
                CREATE TABLE part PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (1, 'v');
                CREATE TABLE nothing (id int PRIMARY KEY)""");
        sync.settle();
        assertThat(sync.command("verify").assertExit(0).out())
                .contains("public.ints: equal (80,001 rows)", "in 5 tables");

        sync.target.execute("""
                UPDATE ints SET v = 'w' WHERE id = -20001; DELETE FROM ints WHERE id = 4; INSERT INTO ints VALUES (9223372036854775807, 'v');
                UPDATE "Te'x?ts" SET v = 'w' WHERE "b?" = 5; DELETE FROM "Te'x?ts" WHERE "b?" = 6; INSERT INTO "Te'x?ts" VALUES ('x', 0);
                DELETE FROM bag WHERE ctid = (SELECT min(ctid) FROM bag WHERE v = 'twice'); INSERT INTO bag VALUES ('once', '2');
                UPDATE parts SET v = 'w'; INSERT INTO nothing VALUES (-1)""");

        assertThat(differences())
                .containsExactlyInAnyOrder(
                        "public.ints changed (id)=(-20001)",
                        "public.ints missing (id)=(4)",
                        "public.ints extra (id)=(9223372036854775807)",
                        "public.Te'x?ts changed (a, b?)=(é5,5)",
                        "public.Te'x?ts missing (a, b?)=(é6,6)",
                        "public.Te'x?ts extra (a, b?)=(x,0)",
                        "public.bag missing (twice,1)",
                        "public.bag extra (once,2)",
                        "public.parts changed (id)=(1)",
                        "public.nothing extra (id)=(-1)");
        assertThat(sync.json(1, "verify", "bag").get("tables")).hasSize(1);
        assertThat(sync.json(0, "verify", "--repair").get("repaired")).hasSize(5);
        sync.target.assertEquals(sync.source);
    }

    /** With a wider column in the target, the source's rows are staged there. */
    @ParameterizedTest
    @ValueSource(strings = {"integer", "numeric"})
    void tellsApartValuesThatLookAlike(String targetType) {
        String columns = "(id int PRIMARY KEY, a text, b text, n numeric, f float8, list text[], wide %s)";
        sync.source.execute("CREATE TABLE t " + columns.formatted("integer")
                + "; INSERT INTO t SELECT i, '', 'ab', 1.0, 0.1, '{NULL}', 1 FROM generate_series(1, 9) i");
        sync.target.execute("CREATE TABLE t " + columns.formatted(targetType));
        sync.settle();
        sync.command("verify").assertExit(0);

        sync.target.execute("""
                UPDATE t SET a = NULL WHERE id = 1; UPDATE t SET a = 'a', b = 'b' WHERE id = 2;
                UPDATE t SET b = 'ab ' WHERE id = 3; UPDATE t SET n = 1.00 WHERE id = 4;
                UPDATE t SET f = 0.10000000000000002 WHERE id = 5; UPDATE t SET list = '{"NULL"}' WHERE id = 6;
                UPDATE t SET b = 'AB' WHERE id = 7; UPDATE t SET wide = 2 WHERE id = 8""");

        JsonNode table = sync.json(1, "verify").at("/tables/0");
        assertThat(List.of(
                        table.get("changed").asInt(),
                        table.get("missing").asInt(),
                        table.get("extra").asInt()))
                .containsExactly(8, 0, 0);
    }

    @Test
    void followsTheSyncsNamesAndIgnoresTheDefaultsOfEitherDatabase() {
        sync.source.execute("""
                CREATE TABLE "T" ("Id" int PRIMARY KEY, secret text, at timestamptz, span interval, twice int GENERATED ALWAYS AS ("Id" * 2) STORED);
                INSERT INTO "T" VALUES (1, 's', now(), '1 day 2 hours');
                ALTER DATABASE %s SET TimeZone = 'Asia/Tokyo'""".formatted(sync.source.name()));
        sync.target.execute("ALTER DATABASE %s SET IntervalStyle = 'iso_8601'".formatted(sync.target.name()));
        sync.set("table.T.rename", "u").set("table.T.exclude-columns", "secret").settle();
        sync.target.execute("ALTER TABLE u ADD own int DEFAULT 1");

        sync.command("verify").assertExit(0);
        sync.target.execute("UPDATE u SET at = at + '1 microsecond'");
        assertThat(differences()).containsExactly("public.T changed (Id)=(1)");
    }

    @Test
    void underLoadItReportsNoRowInFlightYetFindsAndRepairsAWrongValueInAHotRow() {
        sync.source.execute("""
                CREATE TABLE hot (id int PRIMARY KEY, n int, large text); ALTER TABLE hot ALTER large SET STORAGE EXTERNAL;
                INSERT INTO hot SELECT i, 0, repeat('x', 3000) FROM generate_series(1, 5) i;
                CREATE TABLE queue (v int); ALTER TABLE queue REPLICA IDENTITY FULL""");
        sync.start();
        sync.settle();
        AtomicBoolean busy = new AtomicBoolean(true);
        CompletableFuture<Void> load = CompletableFuture.runAsync(
                () -> {
                    try (Connection connection = sync.source.connect()) {
                        for (int i = 0; busy.get(); i++) {
                            Sql.execute(
                                    connection,
                                    "UPDATE hot SET n = n + 1; INSERT INTO queue VALUES (%d); DELETE FROM queue WHERE v < %d; SELECT pg_sleep(0.002)"
                                            .formatted(i, i - 3));
                        }
                    } catch (SQLException e) {
                        throw new IllegalStateException(e);
                    }
                },
                work -> Threads.start("test-load", work));
        try {
            for (int i = 0; i < 3; i++) {
                sync.command("verify").assertExit(0);
            }
            sync.target.execute("UPDATE hot SET large = 'wrong' WHERE id = 3");
            assertThat(differences()).containsExactly("public.hot changed (id)=(3)");
            assertThat(sync.command("verify", "--repair").assertExit(0).out()).contains("Copied public.hot again");
        } finally {
            busy.set(false);
            load.join();
        }
        sync.settle();
        sync.target.assertEquals(sync.source);
    }

    @Test
    void aSyncGoesOnWhenVerifyDiesWhileHoldingIt() {
        sync.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
        sync.start();
        sync.settle();
        try (Target target = Target.open(sync.settings(), Engines.newResources());
                TargetSession session = target.session()) {
            VerifyBarrier hold = new VerifyBarrier(session);
            assertThat(hold.start(VerifyBarrier.Turn.ask(Duration.ofMillis(300))))
                    .isTrue();
            assertThat(hold.start(VerifyBarrier.Turn.ask(Duration.ofMillis(300))))
                    .isFalse();
            sync.source.execute("INSERT INTO t VALUES (1)");
            sync.settle();

            assertThat(hold.turn()).isEmpty();
        }
        sync.target.assertEquals(sync.source);
    }

    @Test
    void aTableThatIsTruncatedAfterTheSnapshotsIsOutdatedAndNotDifferent() throws SQLException {
        sync.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        sync.settle();
        try (Target target = Target.open(sync.settings(), Engines.newResources());
                TargetSession session = target.session();
                LiveSource source = LiveSources.open(sync.settings());
                SnapshotPair views =
                        new SnapshotAligner(session, source, Verification.USUAL_PAUSE, all -> all).take()) {
            SourceTable table = views.survey().tables().get(0);
            TableComparison check = new TableComparison(
                    views,
                    session,
                    table,
                    new ShapeRules(sync.settings()).map(table.table()),
                    session.table(table.table().name()).orElseThrow(),
                    new TableComparison.Tolerance(false, false));
            assertThat(check.compare().isEqual()).isTrue();

            sync.target.execute("TRUNCATE t");

            assertThatThrownBy(check::compare).isInstanceOf(Snapshot.Outdated.class);
        }
    }

    @Test
    void withoutARunningSyncItSaysThatTheBacklogCounts() {
        sync.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
        sync.settle();
        sync.source.execute(
                "INSERT INTO t VALUES (1); CREATE TABLE later (id int PRIMARY KEY); CREATE TABLE loose (v int)");

        assertThat(sync.command("verify").assertExit(1).out())
                .contains("public.t: 1 missing", "No sync is running")
                .contains("public.later: not compared", "lacks the table")
                .contains("public.loose: not compared", "REPLICA IDENTITY FULL");
        assertThat(sync.command("verify", "typo").assertExit(2).err()).contains("typo");
        assertThat(sync.command("verify", "--max-pause", "soon").assertExit(2).err())
                .contains("--max-pause");
    }

    @Test
    void keptRowsAreNoDifferenceAndRepairNeverRemovesThem() {
        sync.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        sync.target.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2)");
        sync.set("snapshot.existing-rows", "keep").settle();
        assertThat(sync.command("verify").assertExit(0).out()).contains("1 kept row");

        sync.target.execute("DELETE FROM t WHERE id = 1");

        assertThat(sync.command("verify", "--repair").assertExit(1).out()).contains("leaves public.t alone");
        assertThat(sync.target.rows("SELECT id FROM t")).containsExactly("2");
    }

    @Test
    void everyValueLiesWithinTheBoundsOfItsRange() {
        long[][] spans = {{0, 0}, {1, 5_000_000}, {-70_000, 70_000}, {Long.MIN_VALUE, Long.MAX_VALUE}, {-900_000, -5}};
        for (long[] span : spans) {
            ChecksumRanges ranges = new ChecksumRanges.OfKey("lead", span[0], span[1]);
            String values =
                    "(SELECT generate_series(-20, 20) UNION VALUES (%s), (%s), (%s), (%s), (%s), (%s)) AS v (lead)"
                            .formatted(span[0], span[1], span[0] / 3, span[1] / 3, Long.MIN_VALUE, Long.MAX_VALUE);
            for (String number : sync.source.rows("SELECT DISTINCT " + ranges.number() + " FROM " + values)) {
                assertThat(sync.source.value("SELECT bool_and(%s) FROM %s WHERE %s = %s"
                                .formatted(
                                        ranges.around(Set.of(Long.valueOf(number))), values, ranges.number(), number)))
                        .isEqualTo("t");
            }
        }
    }
}
