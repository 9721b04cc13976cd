package io.copysync.flink;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Races the sink against Flink's JDBC sink, for {@code scripts/flink.sh}. No key changes twice, so neither gains by
 * merging. The sink that discards its rows shows what Flink itself takes.
 */
public final class FlinkRace {
    private static final long PRIME = 1_000_003;
    private static final long EPOCH = 1_700_000_000;
    private static final int WARM_UP = 100_000;

    /** The rows of {@link #row}, for the keys and versions of a subquery. */
    private static final String ROWS = """
            SELECT id, (id %% 1000)::int, 'customer ' || id || '/' || version, ((id + version) / 100.0)::numeric(12, 2),
              timestamp 'epoch' + (%d + id) * interval '1 second', id %% 2 = 0
            FROM (%s) AS keys (id, version)""";

    private final Connection connection;
    private final boolean hasOnConflict;
    private final String jdbcSink;
    private final String ownSink;

    private FlinkRace(Connection connection, String url, String jdbcUrl) throws SQLException {
        this.connection = connection;
        this.hasOnConflict = connection.getMetaData().getDatabaseMajorVersion() >= 10;
        this.jdbcSink = """
                'connector' = 'jdbc', 'url' = '%s&reWriteBatchedInserts=true', 'table-name' = 'orders',
                'sink.buffer-flush.max-rows' = '10000', 'sink.buffer-flush.interval' = '5s'""".formatted(jdbcUrl);
        this.ownSink = "'connector' = 'copysync', 'target.url' = '" + url + "'";
    }

    /** Takes a scratch database as {@code postgresql://user@host:port/name}, the number of changes, and that of rounds. */
    public static void main(String[] arguments) throws Exception {
        String url = arguments[0];
        String jdbcUrl = url.replaceFirst("postgresql://(.*)@(.*)", "jdbc:postgresql://$2?user=$1");
        long changes = Long.parseLong(arguments[1]);
        if (changes % PRIME == 0) {
            throw new IllegalArgumentException("The number of changes must be no multiple of " + PRIME);
        }
        try (Connection connection = DriverManager.getConnection(jdbcUrl)) {
            FlinkRace race = new FlinkRace(connection, url, jdbcUrl);
            race.run("warm-up", true, Math.min(changes, WARM_UP));
            for (int round = 0; round < Integer.parseInt(arguments[2]); round++) {
                race.run("inserts", false, changes);
                race.run("mixed", true, changes);
            }
        }
        System.exit(0);
    }

    private void run(String workload, boolean mixed, long changes) throws Exception {
        String numbers = "generate_series(0, %d::bigint) AS n".formatted(changes - 1);
        String expected =
                mixed ? """
                SELECT %2$d + n, 0 FROM %1$s WHERE n %% 5 < 2
                UNION ALL SELECT n * %3$d %% %2$d, (n %% 5 >= 2)::int FROM %1$s WHERE n %% 5 < 4""".formatted(numbers, changes, PRIME) : "SELECT %d + n, 0 FROM %s".formatted(changes, numbers);
        String wanted = digest(ROWS.formatted(EPOCH, expected));
        String existing = mixed ? "SELECT n, 0 FROM " + numbers : "SELECT 0, 0 WHERE false";
        Map<String, Double> seconds = new LinkedHashMap<>();
        seconds.put("discard", time("'connector' = 'blackhole'", true, mixed, changes));
        Map<String, Callable<Double>> contestants = new LinkedHashMap<>();
        contestants.put("server", () -> timeInServer(numbers, mixed, changes));
        // Greenplum 6 lacks ON CONFLICT, which the JDBC sink uses for every table with a key.
        if (hasOnConflict || !mixed) {
            contestants.put("jdbc", () -> time(jdbcSink, hasOnConflict, mixed, changes));
        }
        contestants.put("copysync", () -> time(ownSink, true, mixed, changes));
        for (Map.Entry<String, Callable<Double>> contestant : contestants.entrySet()) {
            prepare(existing);
            seconds.put(contestant.getKey(), contestant.getValue().call());
            if (!digest("SELECT * FROM orders").equals(wanted)) {
                throw new IllegalStateException(contestant.getKey() + " has left wrong rows");
            }
        }
        seconds.forEach((name, time) -> System.out.printf("%s %.1f s, ", name, time));
        System.out.println(workload);
    }

    /** How long one connection takes for the changes as three statements, from rows that the server has already. */
    private double timeInServer(String numbers, boolean mixed, long changes) throws SQLException {
        String added = "SELECT %d + n, 0 FROM %s WHERE n %% 5 < %d".formatted(changes, numbers, mixed ? 2 : 5);
        String changed = "SELECT n * %d %% %d, (n %% 5 < 4)::int FROM %s WHERE %b AND n %% 5 >= 2"
                .formatted(PRIME, changes, numbers, mixed);
        execute(
                "CREATE TEMP TABLE added (LIKE orders); CREATE TEMP TABLE changed (LIKE orders)",
                "INSERT INTO added " + ROWS.formatted(EPOCH, added),
                "INSERT INTO changed " + ROWS.formatted(EPOCH, changed) + " ORDER BY 1",
                "ANALYZE added; ANALYZE changed");
        long start = System.nanoTime();
        execute(
                "DELETE FROM orders o USING changed c WHERE o.id = c.id AND c.note LIKE '%/0'",
                "UPDATE orders o SET note = c.note, total = c.total FROM changed c WHERE o.id = c.id AND c.note LIKE '%/1'",
                "INSERT INTO orders SELECT * FROM added");
        double seconds = (System.nanoTime() - start) / 1e9;
        execute("DROP TABLE added, changed");
        return seconds;
    }

    private void prepare(String keys) throws SQLException {
        execute(
                "DROP TABLE IF EXISTS orders",
                "CREATE TABLE orders (id bigint, shop int, note text, total numeric(12, 2), placed timestamp, paid boolean)",
                "INSERT INTO orders " + ROWS.formatted(EPOCH, keys),
                "ALTER TABLE orders ADD PRIMARY KEY (id)",
                "VACUUM ANALYZE orders",
                "CHECKPOINT");
    }

    private void execute(String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    private String digest(String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(
                        "SELECT count(*) || ' ' || sum(hashtext(t::text)) FROM (" + query + ") AS t")) {
            result.next();
            return result.getString(1);
        }
    }

    /** The time from submitting the job to its end. */
    private static double time(String options, boolean keyed, boolean mixed, long changes) throws Exception {
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(Map.of(
                        "parallelism.default", "2",
                        "pipeline.object-reuse", "true",
                        "execution.checkpointing.interval", "1s",
                        "restart-strategy.type", "none",
                        "jobmanager.bind-host", "localhost",
                        "rest.bind-address", "localhost")));
        DataStream<Row> rows = env.fromSequence(0, changes - 1)
                .map(
                        n -> change(n, mixed, changes),
                        Types.ROW(
                                Types.LONG,
                                Types.INT,
                                Types.STRING,
                                Types.BIG_DEC,
                                Types.LOCAL_DATE_TIME,
                                Types.BOOLEAN));
        Schema schema = Schema.newBuilder()
                .column("f0", "BIGINT NOT NULL")
                .column("f1", "INT")
                .column("f2", "STRING")
                .column("f3", "DECIMAL(12, 2)")
                .column("f4", "TIMESTAMP(6)")
                .column("f5", "BOOLEAN")
                .primaryKey("f0")
                .build();
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        tables.executeSql("""
                CREATE TABLE orders (id BIGINT, shop INT, note STRING, total DECIMAL(12, 2), placed TIMESTAMP(6), paid BOOLEAN
                  %s) WITH (%s)""".formatted(keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "", options));
        tables.createStatementSet()
                .addInsert(
                        "orders",
                        tables.fromChangelogStream(
                                rows, schema, mixed ? ChangelogMode.all() : ChangelogMode.insertOnly()))
                .attachAsDataStream();
        long start = System.nanoTime();
        env.execute();
        return (System.nanoTime() - start) / 1e9;
    }

    /** Of five mixed changes, two insert a row, two update one and one deletes one, all over the table. */
    private static Row change(long n, boolean mixed, long changes) {
        if (!mixed || n % 5 < 2) {
            return row(RowKind.INSERT, changes + n, 0);
        }
        long id = n * PRIME % changes;
        return n % 5 < 4 ? row(RowKind.UPDATE_AFTER, id, 1) : row(RowKind.DELETE, id, 0);
    }

    private static Row row(RowKind kind, long id, int version) {
        return Row.ofKind(
                kind,
                id,
                (int) (id % 1000),
                "customer " + id + "/" + version,
                BigDecimal.valueOf(id + version, 2),
                LocalDateTime.ofEpochSecond(EPOCH + id, 0, ZoneOffset.UTC),
                id % 2 == 0);
    }
}
