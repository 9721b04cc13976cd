package io.copysync.bench;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a run measured. It is also the JSON report.
 *
 * @param format the version of that JSON
 * @param baseline the method that ratios compare with
 */
public record BenchReport(
        int format,
        String server,
        String dialect,
        int width,
        int connections,
        int repeats,
        Method baseline,
        List<Result> results) {
    static final int FORMAT = 1;

    /** One method in one scenario. It has either its figures, or the server's reason for refusing it. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Result(
            Workload workload,
            String writeMode,
            int rowsPerTransaction,
            int rows,
            Method method,
            @Nullable Figures figures,
            @Nullable String refusal) {}

    /**
     * Medians of the repeats, and their extremes in rows per second.
     *
     * @param logBytes what the whole server logged meanwhile, if it tells
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Figures(
            long rowsPerSecond,
            long slowest,
            long fastest,
            double ratio,
            long tableBytes,
            @Nullable Long logBytes) {}

    public String text() {
        return TextReport.of(this);
    }

    /** A page that needs no other file. */
    public String html() {
        return HtmlReport.of(this);
    }

    String summary() {
        return ("Dialect %s, %s characters of text per row, %s. Figures are medians of %s after a warm-up, each with"
                        + " every row checked. Ratios are to %s.")
                .formatted(dialect, width, count(connections, "connection"), count(repeats, "run"), baseline.title());
    }

    private static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
