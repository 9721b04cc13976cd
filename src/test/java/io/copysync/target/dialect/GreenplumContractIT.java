package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.config.StorageKeys.DialectName;
import io.copysync.postgres.Sql;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a real Greenplum can show. It is skipped unless {@link ContractServer} names one. */
class GreenplumContractIT {
    private final Database source = Database.source();
    private final Database target = Database.on(ContractServer.url());
    private final List<String> settings = new ArrayList<>();

    @BeforeAll
    static void needsGreenplum() throws SQLException {
        assumeTrue(ContractServer.engine() == DialectName.GREENPLUM);
    }

    @AfterEach
    void drop() {
        source.close();
        target.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"target.write-mode=normal", "target.write-mode=bulk", "table.*.partition-by=RANGE (day)"})
    void aKeyAndAnIndexedColumnAreWidened(String setting) {
        settings.add(setting);
        if (setting.contains("partition-by")) {
            settings.add("table.*.partitions=FROM (MINVALUE) TO (5); FROM (5) TO (7)");
        }
        sync("""
                CREATE TABLE t (id int, day int, code varchar(5), PRIMARY KEY (id, day));
                INSERT INTO t SELECT g, g % 10, g FROM generate_series(1, 50) g""");
        target.execute("CREATE INDEX by_code ON t (code); CREATE INDEX by_sum ON t ((id + day))");
        String indexes = "SELECT count(*), sum(indisunique::int), bool_and(indisvalid) FROM pg_index"
                + " JOIN pg_class c ON c.oid = indrelid WHERE relname ~ '^t(_|$)'";
        String policy = "SELECT distkey::text FROM gp_distribution_policy WHERE localoid = 't'::regclass";
        List<String> before = List.of(target.value(indexes), target.value(policy));

        sync("""
                ALTER TABLE t ALTER id TYPE bigint, ALTER code TYPE varchar(20);
                INSERT INTO t VALUES (1::bigint << 40, 1, 'a longer code'); DELETE FROM t WHERE id < 5""");

        assertThat(List.of(target.value(indexes), target.value(policy))).isEqualTo(before);
    }

    @Test
    void aPartitionKeyIsNotWidenedAndTheFixWorks() {
        settings.addAll(List.of("table.*.partition-by=LIST (day)", "table.*.partitions=IN (1, 2)"));
        sync("CREATE TABLE t (id int PRIMARY KEY, day int); INSERT INTO t VALUES (1, 1), (2, 3)");
        source.execute("ALTER TABLE t ALTER day TYPE bigint; INSERT INTO t VALUES (3, 1::bigint << 40)");

        String refusal = copysync("run --until-caught-up").assertExit(3).err();
        assertThat(refusal).contains("public.t.day", "partitioned by it");
        target.execute(refusal.substring(refusal.lastIndexOf("ALTER TABLE"))
                .lines()
                .findFirst()
                .orElseThrow());
        sync("SELECT 1");
    }

    @Test
    void aReplicatedTableWithoutAKeyLosesOneOfSeveralEqualRows() {
        settings.add("table.*.distribution=replicated");
        sync("""
                CREATE TABLE t (v int, body json); ALTER TABLE t REPLICA IDENTITY FULL;
                INSERT INTO t SELECT nullif(g % 3, 0), '{}' FROM generate_series(1, 30) g""");
        sync("DELETE FROM t WHERE ctid <= '(0,4)'; UPDATE t SET v = 7 WHERE ctid = '(0,5)'");

        target.execute("INSERT INTO t VALUES (1, '{}'), (9, NULL); DELETE FROM t WHERE v = 2");
        copysync("resync").assertExit(0);
        sync("SELECT 1");
    }

    @Test
    void keysThatCannotBeHashedFindTheirRows() {
        sync("""
                CREATE TABLE price (v money PRIMARY KEY, n int); CREATE TABLE words (v tsvector, n int, PRIMARY KEY (v, n));
                INSERT INTO price VALUES (1, 1), (2, 2), (3, 3); INSERT INTO words VALUES ('a', 1), ('b', 1)""");
        sync("""
                UPDATE price SET n = 5 WHERE n = 1; UPDATE price SET v = 9 WHERE n = 2; DELETE FROM price WHERE n = 3;
                UPDATE words SET v = 'c' WHERE v = 'a'; DELETE FROM words WHERE v = 'b'""");
    }

    @Test
    void rowsThatDifferOnlyInAFloatsLastDigitAreToldApart() {
        source.execute("""
                CREATE TABLE t (v float8, vs real[], at timestamptz, data bytea); ALTER TABLE t REPLICA IDENTITY FULL;
                INSERT INTO t SELECT 1 + g * 2 ^ -52, ARRAY[1 + g * 2 ^ -23], '2026-01-01', 'a' FROM generate_series(1, 9) g""");
        target.execute("ALTER DATABASE " + target.name() + " SET bytea_output = escape");
        target.execute("ALTER DATABASE " + target.name() + " SET extra_float_digits = 0");
        String steps = "SELECT ((v - 1) * 2 ^ 52)::int FROM t ORDER BY 1";
        copysync("run --until-caught-up").assertExit(0);
        source.execute("DELETE FROM t WHERE ((v - 1) * 2 ^ 52)::int % 2 = 0");
        copysync("run --until-caught-up").assertExit(0);
        assertThat(target.rows(steps)).containsExactly("1", "3", "5", "7", "9");
        copysync("verify").assertExit(0);

        target.execute("UPDATE t SET v = 1 WHERE v = 1 + 2 ^ -52");
        copysync("verify").assertExit(1);
        copysync("resync").assertExit(0);
        copysync("run --until-caught-up").assertExit(0);
        assertThat(target.rows(steps)).containsExactly("1", "3", "5", "7", "9");
    }

    @Test
    void timesAndNestedFloatsMatchInEveryTransactionOfASession() {
        settings.add("batch.max-rows=1");
        target.execute("ALTER DATABASE " + target.name() + " SET IntervalStyle = iso_8601");
        sync("""
                CREATE DOMAIN ratio AS float8; CREATE TYPE reading AS (v ratio, n int);
                CREATE TABLE t (n int, span interval, day date, during tstzrange, place point, last reading, rights aclitem[]);
                ALTER TABLE t REPLICA IDENTITY FULL;
                INSERT INTO t SELECT g, '1 day', '2026-01-02', '[2026-01-01,)', point(g, 0.5), (0.25, 1)::reading, '{}'
                FROM generate_series(1, 9) g""");
        for (int n = 1; n < 5; n++) {
            source.execute("DELETE FROM t WHERE n = " + n);
        }
        sync("SELECT 1");

        target.execute("UPDATE t SET last.v = 0.25 + 2 ^ -54 WHERE n = 9");
        copysync("verify").assertExit(1);
    }

    @Test
    void appendOptimizedShardsKeepTheirDeletesAndHistory() {
        settings.addAll(List.of(
                "target.write-mode=bulk",
                "target.writers=2",
                "table.*.origin={schema}",
                "table.*.kept.keep=deleted",
                "table.*.kept.rename=public.kept",
                "table.*.versions.keep=history",
                "table.*.versions.rename=public.versions"));
        for (String table : List.of("a.kept", "b.kept", "a.versions", "b.versions")) {
            source.execute("""
                    CREATE SCHEMA IF NOT EXISTS %s; CREATE TABLE %s (id int PRIMARY KEY, n int, big text);
                    ALTER TABLE %2$s ALTER big SET STORAGE EXTERNAL;
                    INSERT INTO %2$s VALUES (1, 0, repeat('x', 9000)), (2, 0, '')""".formatted(table.charAt(0), table));
        }
        copysync("run --until-caught-up").assertExit(0);
        for (String table : List.of("kept", "versions")) {
            source.execute("UPDATE a.%s SET n = 1 WHERE id = 1".formatted(table));
            source.execute("UPDATE a.%1$s SET id = 3 WHERE id = 1; TRUNCATE b.%1$s".formatted(table));
        }
        copysync("run --until-caught-up").assertExit(0);
        target.execute("DELETE FROM kept WHERE id = 3; DELETE FROM versions WHERE id = 3");
        copysync("verify").assertExit(1);
        copysync("verify --repair").assertExit(0);

        assertThat(target.value(
                        "SELECT count(*) FROM pg_appendonly WHERE relid::regclass::text IN ('kept', 'versions')"))
                .isEqualTo("2");
        assertThat(target.rows("SELECT _origin, id, n, length(big), _deleted_at IS NULL FROM kept ORDER BY 1, 2"))
                .containsExactly("a|1|1|9000|f", "a|2|0|0|t", "a|3|1|9000|t", "b|1|0|9000|f", "b|2|0|0|f");
        assertThat(
                        target.rows(
                                "SELECT _origin, id, n, length(big), _valid_to IS NULL FROM versions ORDER BY 1, 2, _valid_from"))
                .containsExactly(
                        "a|1|0|9000|f", "a|1|1|9000|f", "a|2|0|0|t", "a|3|1|9000|t", "b|1|0|9000|f", "b|2|0|0|f");
    }

    @ParameterizedTest
    @ValueSource(strings = {"normal", "bulk"})
    void theSourcesIndexesFollowWithoutTheirUniqueness(String mode) {
        settings.addAll(List.of("target.objects=indexes", "target.write-mode=" + mode));
        String indexes = "SELECT indexrelid::regclass::text, indisunique FROM pg_index"
                + " WHERE indrelid = 't'::regclass AND NOT indisprimary ORDER BY 1";
        sync("""
                CREATE TABLE t (id int PRIMARY KEY, mail text UNIQUE, n int); CREATE INDEX by_mail ON t (lower(mail)) WHERE n > 0;
                INSERT INTO t SELECT g, g, g FROM generate_series(1, 20) g""");
        assertThat(target.rows(indexes)).containsExactly("by_mail|f", "t_mail_key|f");

        sync("""
                DROP INDEX by_mail; CREATE INDEX by_n ON t (n DESC); UPDATE t SET n = -n WHERE id < 9;
                ALTER TABLE t ALTER n TYPE bigint; DELETE FROM t WHERE id = 20""");
        assertThat(target.rows(indexes)).containsExactly("by_n|f", "t_mail_key|f");
    }

    @Test
    void aValueOrATypeThatIsTooNewStopsTheSyncByName() {
        assumeTrue(target.value("SELECT count(*) FROM pg_type WHERE typname = 'int4multirange'")
                .equals("0"));
        sync("CREATE TABLE t (id int PRIMARY KEY, n numeric); INSERT INTO t VALUES (1, 'NaN')");

        source.execute("INSERT INTO t VALUES (2, 'Infinity')");
        assertThat(copysync("run --until-caught-up").assertExit(3).err()).contains("public.t", "id=2");
        source.execute("CREATE TABLE spans (id int PRIMARY KEY, v int4multirange)");
        assertThat(copysync("check").assertExit(1).out()).contains("int4multirange");
    }

    @Test
    void checkCountsTheDeadRowsOfAllPartitions() {
        settings.addAll(List.of(
                "target.write-mode=bulk", "table.*.partition-by=RANGE (id)", "table.*.partitions=FROM (0) TO (50)"));
        sync("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 100)");
        sync("DELETE FROM t WHERE id > 40");

        assertThat(copysync("check").assertExit(0).out()).contains("60% of the rows");
    }

    @Test
    void aDatabaseWhoseTablesAreAppendOptimizedByDefaultTakesStateStagesAndDeadLetters() {
        assumeTrue(target.value("SHOW server_version").startsWith("9."));
        target.execute("ALTER DATABASE " + target.name()
                + " SET gp_default_storage_options = 'appendonly=true, orientation=column, compresstype=zlib'");
        settings.addAll(List.of("errors.policy=dead-letter", "table.t.where=id > 0"));
        sync("CREATE TABLE t (id int PRIMARY KEY, n numeric); INSERT INTO t VALUES (1, 1), (2, 2)");
        sync("UPDATE t SET n = 3 WHERE id = 1; UPDATE t SET id = 4 WHERE id = 2");
        source.execute("INSERT INTO t VALUES (5, 'Infinity')");
        copysync("run --until-caught-up");

        assertThat(copysync("dead-letters list").out()).contains("id=5");
        assertThat(target.rows("SELECT relid FROM pg_appendonly")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBulkTableIsAnalyzedAsItGrowsAndIndexedOnceFewOfItsRowsChange(boolean partitioned) {
        settings.add("target.write-mode=bulk");
        if (partitioned) {
            settings.addAll(List.of(
                    "table.*.partition-by=RANGE (id)",
                    "table.*.partitions=FROM (0) TO (50000); FROM (900000) TO (990000)"));
        }
        String indexes = "SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass";
        sync("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (0, 0)");
        sync("INSERT INTO t SELECT g, g FROM generate_series(1, 120000) g");
        sync("UPDATE t SET n = 0 WHERE id % 10 = 0");
        assertThat(
                        target.value(
                                "SELECT sum(reltuples) > 100000 FROM pg_class WHERE relname ~ '^t(_|$)' AND relkind = 'r' AND NOT relhassubclass"))
                .isEqualTo("t");
        assertThat(target.value(indexes)).isEqualTo("0");

        sync("UPDATE t SET n = -1 WHERE id < 20; DELETE FROM t WHERE id = 500");
        sync("UPDATE t SET id = -id WHERE id < 20; ALTER TABLE t ALTER " + (partitioned ? "n" : "id") + " TYPE bigint");
        assertThat(target.value(indexes)).isEqualTo("1");
    }

    @Test
    void aRetypingWaitsForAReaderWithoutQueueingOthersAndRestoresAView() throws Exception {
        sync("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)");
        target.execute("CREATE VIEW v AS SELECT n FROM t; GRANT SELECT ON v TO PUBLIC; COMMENT ON VIEW v IS 'kept'");
        source.execute("ALTER TABLE t ALTER n TYPE bigint; UPDATE t SET n = 1e10");
        CompletableFuture<Cli.Result> run;
        try (Connection reader = target.connect()) {
            Sql.execute(reader, "BEGIN; SELECT * FROM v");
            run = CompletableFuture.supplyAsync(() -> copysync("run --until-caught-up"));
            SyncPair.eventually(() -> assertThat(target.rows("SELECT 1 FROM pg_locks WHERE NOT granted"))
                    .isNotEmpty());
            assertThat(target.rows("TABLE v")).containsExactly("1");
            Sql.execute(reader, "SELECT pg_sleep(1); COMMIT");
        }
        run.get().assertExit(0);

        assertThat(
                        target.rows(
                                "SELECT n, obj_description('v'::regclass), has_table_privilege('public', 'v', 'SELECT') FROM v"))
                .containsExactly("10000000000|kept|t");
    }

    @Test
    void release6NamesAGeneratedColumnAsWhatItLacks() {
        assumeTrue(target.value("SHOW server_version").startsWith("9."));
        source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, bio text, doc tsvector GENERATED ALWAYS AS (to_tsvector('english', lower(bio))) STORED);
                INSERT INTO t VALUES (1, 'Running')""");

        assertThat(copysync("check").assertExit(1).out()).contains("this release of the target cannot compute");
        assertThat(copysync("run --until-caught-up").assertExit(3).err()).contains("exclude-columns=doc");

        settings.add("table.t.exclude-columns=doc");
        copysync("run --until-caught-up").assertExit(0);
        assertThat(target.rows("SELECT * FROM t")).containsExactly("1|Running");
    }

    @Test
    void typesAreRenamedAlteredAndMovedAside() {
        sync("""
                CREATE TYPE mood AS ENUM ('a'); CREATE TYPE price AS (amount int, note text); CREATE DOMAIN code AS int;
                CREATE TABLE t (id int PRIMARY KEY, m mood, p price, c code); INSERT INTO t VALUES (1, 'a', '(5,dear)', 7)""");
        sync("ALTER TYPE mood RENAME TO temper; ALTER TYPE price DROP ATTRIBUTE note");
        source.execute(
                "ALTER TABLE t DROP c; DROP DOMAIN code; CREATE TYPE code AS ENUM ('x'); ALTER TABLE t ADD d code DEFAULT 'x'");

        target.execute(copysync("run --until-caught-up").assertExit(3).err().split("Run on the target:", -1)[1]);

        sync("INSERT INTO t VALUES (2)");
    }

    private void sync(String sql) {
        source.execute(sql);
        copysync("run --until-caught-up").assertExit(0);
        target.assertEquals(source);
        copysync("verify").assertExit(0);
    }

    private Cli.Result copysync(String command) {
        return Cli.run(Stream.of(
                        Stream.of(command.split(" ")),
                        Stream.of("--source", source.url(), "--target", target.url(), "--set=name=" + source.name()),
                        settings.stream().map(setting -> "--set=" + setting))
                .flatMap(words -> words)
                .toArray(String[]::new));
    }
}
