package io.copysync.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.copysync.bench.Trial.Outcome;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.target.dialect.Dialects;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchIT {
    private static final String SCHEMAS = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' ORDER BY 1";

    @Test
    void everyMethodDoesEveryWorkloadAndNothingStaysBehind() throws IOException {
        try (Database target = Database.target()) {
            List<String> before = target.rows(SCHEMAS);

            JsonNode results = json(bench(
                    target,
                    "--rows=120 --transaction-rows=50 --connections=2 --set table.*.rename=public.escaped --json"));

            assertThat(results)
                    .hasSize(35)
                    .allMatch(result -> result.at("/figures/rowsPerSecond").asLong() > 0);
            assertThat(target.rows(SCHEMAS)).isEqualTo(before);
            assertThat(target.rows("SELECT 1 FROM pg_tables WHERE schemaname = 'public'"))
                    .isEmpty();
        }
    }

    @Test
    void withoutACountEachMethodGetsItsOwnAndRatiosCompareRates() throws IOException {
        try (Database target = Database.target()) {
            JsonNode results = json(bench(target, "--workloads=inserts --methods=statement,csv-copy --json"));

            double rates = results.at("/1/figures/rowsPerSecond").asDouble()
                    / results.at("/0/figures/rowsPerSecond").asDouble();
            assertThat(results.at("/1/figures/ratio").asDouble()).isCloseTo(rates, withinPercentage(5));
        }
    }

    @Test
    void anUpsertIsReportedAsRefusedWhereNoKeyIsEnforced() {
        try (Database target = Database.target()) {
            assertThat(bench(target, "--rows=20 --workloads=mix --methods=upsert,batch --set target.dialect=ymatrix")
                            .out())
                    .containsPattern("JDBC batch .* 1.00x")
                    .containsPattern("batched upsert +refused by the server");
        }
    }

    @Test
    void theSweepsChartEachSizeAndEachMode(@TempDir Path folder) throws IOException {
        Path page = folder.resolve("report.html");
        try (Database target = Database.target()) {
            JsonNode sizes = json(bench(target, "--sweep=transaction-rows --rows=1500 --json --html=" + page));
            assertThat(sizes.findValuesAsText("rowsPerTransaction")).containsOnly("100", "1000", "1500");
            assertThat(Files.readString(page)).contains("<polyline").doesNotContain("NaN", "http");

            JsonNode modes =
                    json(bench(target, "--sweep=write-modes --workloads=inserts --rows=2000 --json --html=" + page));
            assertThat(modes.findValues("tableBytes").stream().map(JsonNode::asLong))
                    .as("single keeps the most room in its pages, and bulk none")
                    .hasSize(3)
                    .doesNotHaveDuplicates()
                    .isSortedAccordingTo(Comparator.reverseOrder());
            assertThat(Files.readString(page)).contains("Table size", "Log written", "bulk: copysync merge");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE %s SET amount = amount + 1 WHERE id = 3     | row 3 has a wrong value
            INSERT INTO %1$s SELECT * FROM %1$s WHERE id = 3   | row 3 is one too many
            DELETE FROM %s WHERE id = 3                        | row 3 is missing
            """)
    void aWrongTableIsNoticed(String damage, String fault) throws SQLException {
        try (Database target = Database.target();
                Scratch scratch = new Scratch(ServerUrl.parse(target.url()), 10)) {
            Settings settings = Settings.of(Map.of("target.dialect", "ymatrix"));
            Script script = new Script(Workload.UPDATES, 10);
            new Trial(scratch, settings, Dialects.detect(scratch.connection(), settings), 1, () -> false)
                    .run(Method.BATCH, script, 10);

            target.execute(damage.formatted(scratch.quoted()));

            assertThat(scratch.fault(script)).contains(fault);
        }
    }

    @Test
    void figuresAreMediansWithTheirExtremes() {
        List<Outcome> outcomes = Stream.of(4.0, 1.0, 2.0)
                .map(seconds -> new Outcome(seconds, 7, OptionalLong.empty()))
                .toList();

        assertThat(Bench.figures(outcomes, 100, 20)).isEqualTo(new BenchReport.Figures(50, 25, 100, 2.5, 7, null));
    }

    @Test
    void aServersTextStaysTextInThePage() {
        BenchReport.Result refused =
                new BenchReport.Result(Workload.HOT, "normal", 1, 1, Method.UPSERT, null, "<img src=x>");
        BenchReport.Result timed = new BenchReport.Result(
                Workload.HOT, "normal", 1, 1, Method.BATCH, new BenchReport.Figures(1, 1, 1, 1, 1, null), null);

        assertThat(new BenchReport(1, "<script>", "postgresql", 1, 1, 1, Method.BATCH, List.of(timed, refused)).html())
                .contains("&lt;script&gt;", "&lt;img")
                .doesNotContain("<script", "<img");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --rows=0                    | --rows must be from 1 to 10000000
            --methods=telepathy         | binary-copy
            --html=no/such/folder.html  | Cannot write no/such/folder.html
            """)
    void aWrongOptionIsRefusedBeforeAnyWork(String option, String message) {
        assertThat(Cli.run("bench", option).assertExit(2).err()).contains(message);
    }

    private static Cli.Result bench(Database target, String options) {
        return Cli.run(("bench --repeats=1 --target " + target.url() + " " + options).split(" "))
                .assertExit(0);
    }

    private static JsonNode json(Cli.Result result) throws IOException {
        return new ObjectMapper().readTree(result.out()).get("results");
    }
}
