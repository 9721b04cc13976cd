package io.copysync.source.changelog;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.copysync.cli.Main;
import io.copysync.testing.Database;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.Random;
import java.util.stream.Stream;
import org.postgresql.PGConnection;

/**
 * Times {@code replay} of Debezium JSON, in a JVM of its own with a heap of 256 MB, against what it cannot do without:
 * Jackson tokenizing the file, and COPY loading the same rows. Takes the row counts with and without schemas.
 */
public final class ReplayBenchmark {
    private static final String COLUMNS =
            "(id bigint PRIMARY KEY, customer integer, total numeric(12,2), state text, note text, paid boolean, placed timestamp)";
    private static final String ROW_SCHEMA = """
            {'type':'struct','fields':[{'type':'int64','optional':false,'field':'id'},\
            {'type':'int32','optional':true,'field':'customer'},{'type':'bytes','optional':true,\
            'name':'org.apache.kafka.connect.data.Decimal','version':1,\
            'parameters':{'scale':'2','connect.decimal.precision':'12'},'field':'total'},\
            {'type':'string','optional':true,'field':'state'},{'type':'string','optional':true,'field':'note'},\
            {'type':'boolean','optional':true,'field':'paid'},{'type':'int64','optional':true,\
            'name':'io.debezium.time.MicroTimestamp','version':1,'field':'placed'}],\
            'optional':true,'name':'db.public.replayed.Value','field':'%s'}""";
    private static final String SOURCE_FIELDS =
            "version connector name ts_ms snapshot db sequence schema table txId lsn xmin";
    private static final String SCHEMA = Replays.json(
            "{'schema':{'type':'struct','fields':[" + ROW_SCHEMA.formatted("before")
                    + "," + ROW_SCHEMA.formatted("after") + ",{'type':'struct','fields':["
                    + Stream.of(SOURCE_FIELDS.split(" "))
                            .map("{'type':'string','optional':true,'field':'%s'}"::formatted)
                            .collect(joining(","))
                    + "],'field':'source'},{'type':'string','optional':false,'field':'op'}],'name':'db.public.replayed.Envelope'},'payload':");

    private ReplayBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println("| Log | Rows | MB | Tokenize, s | COPY, s | Replay, s | Replay / their sum |");
        measure(true, Integer.parseInt(arguments[0]));
        measure(false, Integer.parseInt(arguments[1]));
    }

    private static void measure(boolean schemas, int rows) throws Exception {
        Path log = Files.createTempFile("replay", ".jsonl");
        Path text = Files.createTempFile("replay", ".tsv");
        try (Database target = Database.target();
                Connection connection = target.connect()) {
            generate(log, text, schemas, rows);
            target.execute("CREATE TABLE loaded " + COLUMNS + "; CREATE TABLE replayed " + COLUMNS);
            double tokenize = seconds(() -> {
                try (JsonParser parser = new JsonFactory().createParser(log.toFile())) {
                    while (parser.nextToken() != null) {
                        // Reading is the work.
                    }
                }
            });
            double copy = seconds(() -> {
                try (InputStream in = Files.newInputStream(text)) {
                    connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY loaded FROM STDIN", in);
                }
            });
            target.execute("CHECKPOINT");
            double replay = seconds(() -> assertThat(replay(log, target)).isZero());
            String checksum = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM %s t";
            assertThat(target.value(checksum.formatted("replayed")))
                    .isEqualTo(target.value(checksum.formatted("loaded")));
            System.out.printf(
                    "| %s schemas | %,d | %,d | %.1f | %.1f | %.1f | %.2f |%n",
                    schemas ? "With" : "Without",
                    rows,
                    Files.size(log) >> 20,
                    tokenize,
                    copy,
                    replay,
                    replay / (tokenize + copy));
        } finally {
            Files.delete(log);
            Files.delete(text);
        }
    }

    private static int replay(Path log, Database target) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return new ProcessBuilder(
                        java,
                        "-Xmx256m",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "replay",
                        log.toString(),
                        "--target",
                        target.url(),
                        "--set",
                        "replay.time-unit.placed=microseconds",
                        "--set",
                        "replay.decimals.total=2")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
    }

    private static void generate(Path log, Path text, boolean schemas, int rows) throws IOException {
        Random random = new Random(1);
        try (Writer json = Files.newBufferedWriter(log);
                Writer copy = Files.newBufferedWriter(text)) {
            for (long id = 1; id <= rows; id++) {
                int customer = random.nextInt(100_000);
                BigDecimal total = BigDecimal.valueOf(random.nextInt(1_000_000), 2);
                String state = id % 3 == 0 ? "shipped" : "new";
                String note = "Leave it at the door of number " + random.nextLong();
                long second = 1_700_000_000 + id;
                long lsn = 30_000_000 + 200 * id;
                json.write((schemas ? SCHEMA : "") + "{\"before\":null,\"after\":{\"id\":" + id + ",\"customer\":"
                        + customer
                        + ",\"total\":\""
                        + Base64.getEncoder()
                                .encodeToString(total.unscaledValue().toByteArray())
                        + "\",\"state\":\"" + state + "\",\"note\":\"" + note + "\",\"paid\":" + (id % 2 == 0)
                        + ",\"placed\":" + second * 1_000_000 + "},\"source\":{\"version\":\"3.7.1.Final\","
                        + "\"connector\":\"postgresql\",\"name\":\"db\",\"ts_ms\":" + second * 1000
                        + ",\"snapshot\":\"false\",\"db\":\"shop\",\"sequence\":\"[null,\\\"" + lsn + "\\\"]\","
                        + "\"schema\":\"public\",\"table\":\"replayed\",\"txId\":" + id + ",\"lsn\":" + lsn
                        + ",\"xmin\":null},\"op\":\"c\",\"ts_ms\":" + second * 1000 + ",\"transaction\":null}"
                        + (schemas ? "}\n" : "\n"));
                copy.write(id + "\t" + customer + "\t" + total + "\t" + state + "\t" + note + "\t" + (id % 2 == 0)
                        + "\t" + LocalDateTime.ofEpochSecond(second, 0, ZoneOffset.UTC) + "\n");
            }
        }
    }

    private interface Work {
        void run() throws Exception;
    }

    private static double seconds(Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }
}
