package io.copysync.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.copysync.bench.BenchReport.Figures;
import io.copysync.bench.BenchReport.Result;
import io.copysync.pipeline.Quantities;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The report as one page: per workload its charts, then its figures. */
final class HtmlReport {
    private HtmlReport() {}

    static String of(BenchReport report) {
        StringBuilder body = new StringBuilder();
        body.append(
                "<p class=\"server\">%s</p>\n<p>%s</p>\n".formatted(escape(report.server()), escape(report.summary())));
        grouped(report.results(), Result::workload).forEach((workload, results) -> {
            body.append("<section><h2>%s <small>%s</small></h2>\n".formatted(workload, escape(workload.description())));
            body.append(charts(
                    results.stream().filter(result -> result.figures() != null).toList()));
            grouped(results, TextReport::scenario).forEach((scenario, rows) -> body.append(table(scenario, rows)));
            body.append("</section>\n");
        });
        try (InputStream page = requireNonNull(HtmlReport.class.getResourceAsStream("report.html"))) {
            return new String(page.readAllBytes(), UTF_8).replace("<!-- results -->", body);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String charts(List<Result> results) {
        Map<String, List<Result>> modes = grouped(results, Result::writeMode);
        if (modes.size() < grouped(results, TextReport::scenario).size()) {
            return modes.values().stream().map(Charts::lines).collect(joining());
        }
        if (modes.size() == 1) {
            return Charts.speeds(results, result -> result.method().title());
        }
        Function<Result, String> label =
                result -> result.writeMode() + ": " + result.method().title();
        StringBuilder charts = new StringBuilder(Charts.speeds(results, label));
        // Sizes can be compared only among methods that made equally many changes.
        grouped(results, Result::rows).forEach((rows, equals) -> {
            String after = " after " + Quantities.number(rows) + " changes";
            charts.append(Charts.sizes("Table size" + after, equals, label, Figures::tableBytes));
            charts.append(Charts.sizes("Log written" + after, equals, label, Figures::logBytes));
        });
        return charts.toString();
    }

    private static String table(String scenario, List<Result> results) {
        StringBuilder table =
                new StringBuilder("<div class=\"figures\"><table><caption>" + scenario + "</caption><tr>");
        TextReport.HEADINGS.forEach(heading -> table.append("<th>").append(heading));
        for (Result result : results) {
            List<String> cells = TextReport.cells(result);
            String cell = result.figures() == null ? "<td class=\"refused\" colspan=\"7\">" : "<td>";
            table.append("\n<tr><th scope=\"row\">").append(cells.get(0));
            cells.stream().skip(1).forEach(text -> table.append(cell).append(escape(text)));
        }
        return table.append("</table></div>\n").toString();
    }

    static <K> Map<K, List<Result>> grouped(List<Result> results, Function<Result, K> key) {
        return results.stream().collect(groupingBy(key, LinkedHashMap::new, toList()));
    }

    /** Escapes text for use between tags. No outside text goes into an attribute. */
    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
