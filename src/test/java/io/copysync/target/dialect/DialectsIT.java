package io.copysync.target.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys.DialectName;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.config.ValueType;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.testing.Database;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DialectsIT {
    private static final Table ORDERS = new Table(
            new TableName("shop", "orders"),
            List.of(
                    Column.of("region", "text").notNull(),
                    Column.of("id", "bigint").notNull(),
                    Column.of("day", "date")),
            List.of("region", "id"));
    private static final Table HITS = new Table(
            new TableName("shop", "hits"), List.of(Column.of("body", "json"), Column.of("day", "date")), List.of());

    @ParameterizedTest
    @EnumSource(DialectName.class)
    void eachModeCreatesTheExpectedTables(DialectName name) throws IOException {
        StringBuilder script = new StringBuilder();
        for (WriteMode mode : WriteMode.values()) {
            Dialect dialect = Dialects.offline(settings(name.name(), "target.write-mode=" + mode));
            script.append("-- %s\n%s%s\n".formatted(ValueType.word(mode), ddl(dialect, ORDERS), ddl(dialect, HITS)));
        }
        try (InputStream expected = getClass().getResourceAsStream(ValueType.word(name) + ".sql")) {
            assertThat(script.toString().strip()).isEqualTo(new String(expected.readAllBytes(), UTF_8).strip());
        }
    }

    @Test
    void noTwoDialectsOrModesCreateTheSameTable() {
        List<String> all = new ArrayList<>();
        for (DialectName name : DialectName.values()) {
            for (WriteMode mode : WriteMode.values()) {
                all.add(orders(name.name(), "target.write-mode=" + mode));
            }
        }
        assertThat(all).hasSize(15).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PostgreSQL 12 (MatrixDB 5.2.1+community) (Greenplum Database 7.0.0+dev.17410) | YMATRIX
            PostgreSQL 14.4 (Apache Cloudberry 2.0.0-incubating build 1)                  | GREENPLUM
            PostgreSQL 14.4 (Cloudberry Database 1.6.0 build 1)                           | GREENPLUM
            PostgreSQL 9.4.26 (Greenplum Database 6.24.3 build dev)                       | GREENPLUM
            PostgreSQL 15.12-YB-2025.2.6.0-b0 on x86_64-pc-linux-gnu                      | YUGABYTEDB
            PostgreSQL 13devel on x86_64-pc-linux-gnu                                     | POSTGRESQL
            """)
    void theVersionTextNamesTheEngine(String version, DialectName engine) {
        assertThat(Server.engine(version, false)).isEqualTo(engine);
    }

    @Test
    void zedstoreWarnsOfTheRowsThatItCanLose() {
        Dialect dialect = Dialects.offline(settings("zedstore"));

        assertThat(dialect.inspect(dialect.batching()).toString()).contains("can lose committed rows");
    }

    @Test
    void zedstoreIsUsedOnlyOnRequest() throws SQLException {
        try (Database database = Database.target();
                Connection connection = database.connect()) {
            database.execute("CREATE ACCESS METHOD zedstore TYPE TABLE HANDLER heap_tableam_handler");
            assertThatThrownBy(() -> Dialects.detect(connection, Settings.of(Map.of())))
                    .hasMessageContainingAll("can lose committed rows", "target.dialect=postgresql");
            for (String dialect : List.of("postgresql", "zedstore")) {
                assertThat(Dialects.detect(connection, settings(dialect)).name())
                        .isEqualTo(dialect);
            }
        }
    }

    @Test
    void zedstoreIsKnownByItsAccessMethod() {
        assertThat(Server.engine("PostgreSQL 13devel", true)).isEqualTo(DialectName.ZEDSTORE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            postgresql | options=FillFactor = 50, toast.x='a,''b' | WITH (fillfactor=50, toast.x='a,''b')
            postgresql | access-method=columnar     | ) USING columnar;
            postgresql | distribution=id            | DISTRIBUTED BY ("id")
            postgresql | write-mode=single          | fillfactor=70
            greenplum  | access-method=ao_row       | "day" date ) WITH (appendonly=true, orientation=row, compresstype=zstd
            greenplum  | options=appendoptimized=true, compresstype=rle_type | WITH (orientation=row, appendoptimized=true, compresstype=rle_type)
            greenplum  | distribution=ID            | PRIMARY KEY ("region", "id") ) WITH (appendonly=false) DISTRIBUTED BY ("id");
            greenplum  | distribution=day           | DISTRIBUTED BY ("day"); CREATE INDEX ON "shop"."orders" ("region", "id");
            greenplum  | distribution=random        | DISTRIBUTED RANDOMLY; CREATE INDEX
            greenplum  | distribution=replicated    | PRIMARY KEY ("region", "id") ) WITH (appendonly=false) DISTRIBUTED REPLICATED;
            ymatrix    | sort-key=day, id           | ORDER BY ("day", "id");
            ymatrix    | access-method=heap         | PRIMARY KEY ("region", "id") ) WITH (appendonly=false)
            ymatrix    | partition-by=RANGE (day) (DEFAULT PARTITION rest) | ORDER BY ("region", "id") PARTITION BY RANGE (day) (DEFAULT PARTITION rest);
            yugabytedb | distribution=range         | PRIMARY KEY ("region" ASC, "id" ASC) );
            yugabytedb | distribution=colocated     | PRIMARY KEY ("region" ASC, "id" ASC) ) WITH (colocation=true);
            yugabytedb | distribution=region        | PRIMARY KEY (("region") HASH, "id" ASC) );
            yugabytedb | sort-key=id desc           | PRIMARY KEY (("region") HASH, "id" DESC) );
            yugabytedb | tablets=12                 | SPLIT INTO 12 TABLETS;
            """)
    void aTablesSettingShapesItsStatement(String dialect, String setting, String expected) {
        assertThat(orders(dialect, "table.orders." + setting)).contains(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            postgresql | options=fillfactor=70); DROP TABLE t | must be a list such as
            postgresql | partition-by=RANGE (day); DROP TABLE t | must be one clause
            postgresql | partition-by=RANGE (day) -- | must be one clause
            postgresql | partition-by=HASH (id)      | must be a number from 1 to 1000
            postgresql | partitions=4                | needs partition-by
            greenplum  | distribution=nothing        | names the column 'nothing', but shop.orders has [region, id, day]
            ymatrix    | options=uniquemode=true     | sets uniquemode
            ymatrix    | sort-key=day desc           | has desc
            ymatrix    | access-method=mars2         | can neither update nor delete
            ymatrix    | partition-by=RANGE (day, id) | RANGE or LIST of one column
            yugabytedb | distribution=day            | must lie within the key
            yugabytedb | sort-key=day                | must lie within the key
            yugabytedb | distribution=replicated     | range or colocated
            """)
    void aSettingThatCannotWorkIsRefusedByName(String dialect, String setting, String message) {
        assertThatThrownBy(() -> orders(dialect, "table.orders." + setting))
                .isInstanceOf(SettingsException.class)
                .hasMessageContainingAll("orders.", message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            RANGE (id)    | FROM (MINVALUE) TO (5); from (5) to (9); FROM (9) TO (maxvalue) | PARTITION p0 END (5), PARTITION p1 START (5) END (9), PARTITION p2 START (9)
            LIST (region) | IN ('a', ') TO (;')                                            | PARTITION p0 VALUES ('a', ') TO (;')
            """)
    void yMatrixGetsItsPartitionsAsAListInTheTablesStatement(String by, String partitions, String expected) {
        assertThat(orders("ymatrix", "table.*.partition-by=" + by, "table.*.partitions=" + partitions))
                .endsWith("PARTITION BY " + by + " ( " + expected + ", DEFAULT PARTITION rest );")
                .doesNotContain("PARTITION OF");
    }

    @Test
    void aTableWithNothingToSortByIsNotMars3() {
        Table bodies = new Table(HITS.name(), List.of(Column.of("body", "json")), List.of());

        assertThat(ddl(Dialects.offline(settings("ymatrix")), bodies))
                .contains("orientation=column")
                .doesNotContain("MARS3");
        assertThatThrownBy(() -> ddl(Dialects.offline(settings("ymatrix", "table.*.access-method=mars3")), bodies))
                .hasMessageContaining("hits.sort-key must name a column");
    }

    @Test
    void greenplumDistributesByTheKeysColumnsThatItCanHash() {
        List<Column> columns = List.of(Column.of("price", "money"), Column.of("at", "timestamp(3) with time zone"));
        Dialect dialect = Dialects.offline(settings("greenplum"));

        assertThat(ddl(dialect, new Table(HITS.name(), columns, List.of("price", "at"))))
                .contains("PRIMARY KEY", "DISTRIBUTED BY (\"at\")");
        assertThat(ddl(dialect, new Table(HITS.name(), columns, List.of("price"))))
                .contains("DISTRIBUTED RANDOMLY", "CREATE INDEX")
                .doesNotContain("PRIMARY KEY");
    }

    @Test
    void aRangeKeyTakesNoTabletCount() {
        assertThat(orders("yugabytedb", "table.*.distribution=range", "target.write-mode=bulk"))
                .doesNotContain("SPLIT");
        assertThatThrownBy(() -> orders("yugabytedb", "table.*.distribution=range", "table.*.tablets=4"))
                .hasMessageContaining("needs a hashed key");
    }

    @Test
    void aColocatedDatabaseGetsRangeKeysUnlessATableAsksForTablets() {
        Server server = new Server(DialectName.YUGABYTEDB, 150_012, Set.of(), false, true);
        assertThat(ddl(Dialects.of(server.engine(), settings("yugabytedb"), server), ORDERS))
                .contains("\"region\" ASC", "colocation=true");
        assertThat(ddl(Dialects.of(server.engine(), settings("yugabytedb", "table.*.tablets=4"), server), ORDERS))
                .contains("HASH", "colocation=false", "SPLIT INTO 4");
    }

    @Test
    void whereDdlDoesNotRollBackAPartitionedTableGetsItsNameLast() {
        assertThat(orders("yugabytedb", "table.*.partition-by=LIST (region)"))
                .startsWith(
                        "DROP TABLE IF EXISTS \"shop\".\"orders_copysync\"; CREATE TABLE \"shop\".\"orders_copysync\"")
                .endsWith("ALTER TABLE \"shop\".\"orders_copysync\" RENAME TO \"orders\";");
    }

    @Test
    void greenplumSixWithoutZstdGetsZlibAndRefusesGeneratedColumns() {
        Server six = new Server(DialectName.GREENPLUM, 90_426, Set.of(), false, false);
        Dialect dialect = Dialects.of(six.engine(), settings("greenplum", "target.write-mode=bulk"), six);
        Table generated = new Table(HITS.name(), List.of(new Column("n", "integer", true, "1", null)), List.of());

        assertThat(ddl(dialect, ORDERS)).contains("compresstype=zlib");
        assertThatThrownBy(() -> ddl(dialect, generated))
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageContaining("--set table.shop.hits.exclude-columns=n");
    }

    @Test
    void aBatchWaitsAsTheMostUrgentTableSaysAndGrowsAsTheLeastUrgentDoes() {
        assertThat(batching("postgresql", "table.a.write-mode=single", "table.b.write-mode=bulk"))
                .isEqualTo(new Dialect.Batching(300_000, 128L << 20, Duration.ofMillis(10)));
        assertThat(batching("postgresql", "table.*.write-mode=bulk").delay()).isEqualTo(Duration.ofSeconds(10));
    }

    @Test
    void aBulkBatchFollowsTheRowStoreSize() {
        assertThat(batching("ymatrix", "target.write-mode=bulk", "table.*.options=mars3options='rowstore_size=256'")
                        .bytes())
                .isEqualTo(4 * batching("ymatrix", "target.write-mode=bulk").bytes());
    }

    @Test
    void yugabyteKeepsACopyInOneTransactionAndSizesItsWriteBuffer() {
        Dialect dialect = Dialects.offline(settings("yugabytedb", "target.write-buffer=500"));
        assertThat(dialect.copyOptions()).isEqualTo(", ROWS_PER_TRANSACTION 0");
        assertThat(dialect.sessionSettings())
                .containsEntry("ysql_session_max_batch_size", "500")
                .containsEntry("ysql_max_in_flight_ops", "2000");
    }

    private static Dialect.Batching batching(String dialect, String... more) {
        return Dialects.offline(settings(dialect, more)).batching();
    }

    private static String orders(String dialect, String... more) {
        return ddl(Dialects.offline(settings(dialect, more)), ORDERS)
                .replaceAll("\\s+", " ")
                .strip();
    }

    private static String ddl(Dialect dialect, Table table) {
        return String.join(";\n", dialect.createTable(table, table.name(), true)) + ";\n";
    }

    private static Settings settings(String dialect, String... more) {
        Settings settings = Settings.of(Map.of("target.dialect", dialect));
        for (String setting : more) {
            String[] parts = setting.split("=", 2);
            settings = settings.with(parts[0], parts[1]);
        }
        return settings;
    }
}
