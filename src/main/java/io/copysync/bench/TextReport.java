package io.copysync.bench;

import static io.copysync.pipeline.Quantities.number;

import io.copysync.bench.BenchReport.Figures;
import io.copysync.bench.BenchReport.Result;
import java.util.List;
import java.util.Locale;

/** Formats the report for a terminal. The HTML report formats its figures the same way. */
final class TextReport {
    static final List<String> HEADINGS =
            List.of("method", "changes", "rows/s", "slowest", "fastest", "ratio", "table", "log");

    private static final String LINE = "  %-29s %10s %10s %10s %10s %8s %9s %9s\n";

    private TextReport() {}

    static String of(BenchReport report) {
        StringBuilder text = new StringBuilder(report.server() + "\n" + report.summary() + "\n");
        String last = "";
        for (Result result : report.results()) {
            String scenario = result.workload() + ": " + scenario(result);
            if (!scenario.equals(last)) {
                text.append('\n').append(scenario).append('\n').append(LINE.formatted(HEADINGS.toArray()));
                last = scenario;
            }
            List<String> cells = cells(result);
            text.append((result.figures() == null ? "  %-29s %s\n" : LINE).formatted(cells.toArray()));
        }
        return text.toString();
    }

    static String scenario(Result result) {
        return "up to %s changes per transaction, %s mode"
                .formatted(number(result.rowsPerTransaction()), result.writeMode());
    }

    /** One cell per heading, or the method and why it was refused. */
    static List<String> cells(Result result) {
        Figures figures = result.figures();
        if (figures == null) {
            return List.of(result.method().title(), "refused by the server: " + result.refusal());
        }
        return List.of(
                result.method().title(),
                number(result.rows()),
                number(figures.rowsPerSecond()),
                number(figures.slowest()),
                number(figures.fastest()),
                ratio(figures),
                size(figures.tableBytes()),
                figures.logBytes() == null ? "unknown" : size(figures.logBytes()));
    }

    static String ratio(Figures figures) {
        return String.format(Locale.ROOT, figures.ratio() < 10 ? "%.2fx" : "%.1fx", figures.ratio());
    }

    static String size(long bytes) {
        return bytes < 1e6 ? Math.round(bytes / 1e3) + " kB" : String.format(Locale.ROOT, "%.1f MB", bytes / 1e6);
    }
}
