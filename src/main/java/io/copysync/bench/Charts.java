package io.copysync.bench;

import static java.util.Objects.requireNonNull;

import io.copysync.bench.BenchReport.Figures;
import io.copysync.bench.BenchReport.Result;
import io.copysync.pipeline.Quantities;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Draws results that have figures. Every scale of values starts at zero, and a method keeps its color. */
final class Charts {
    private static final int LEFT = 80;
    private static final int WIDTH = 660;
    private static final int TOP = 15;
    private static final int HEIGHT = 260;
    private static final int GRID_LINES = 4;

    private Charts() {}

    static String speeds(List<Result> results, Function<Result, String> label) {
        double full = most(results, Figures::fastest);
        StringBuilder bars = new StringBuilder();
        for (Result result : results) {
            Figures figures = figures(result);
            String spread = format(
                    "<b style=\"left:%.2f%%;width:%.2f%%\"></b>",
                    100 * figures.slowest() / full, 100 * (figures.fastest() - figures.slowest()) / full);
            bars.append(bar(
                    result,
                    label.apply(result),
                    figures.rowsPerSecond() / full,
                    spread,
                    Quantities.number(figures.rowsPerSecond())));
        }
        return figure("Rows per second, with a line from the slowest run to the fastest", "bars", bars);
    }

    static String sizes(
            String title,
            List<Result> results,
            Function<Result, String> label,
            Function<Figures, @Nullable Long> size) {
        double full = most(results, size);
        StringBuilder bars = new StringBuilder();
        for (Result result : results) {
            Long bytes = size.apply(figures(result));
            if (bytes != null) {
                bars.append(bar(result, label.apply(result), bytes / full, "", TextReport.size(bytes)));
            }
        }
        return bars.isEmpty() ? "" : figure(title, "bars", bars);
    }

    /** Speed against transaction size, for results of one mode. */
    static String lines(List<Result> results) {
        List<Integer> sizes = results.stream()
                .map(Result::rowsPerTransaction)
                .distinct()
                .sorted()
                .toList();
        double step = Math.pow(10, Math.floor(Math.log10(most(results, Figures::fastest) / GRID_LINES)));
        double full = Math.ceil(most(results, Figures::fastest) / GRID_LINES / step) * step * GRID_LINES;
        StringBuilder chart = new StringBuilder("<svg viewBox=\"0 0 780 305\" role=\"img\" aria-label=\"Line chart\">");
        for (int i = 0; i <= GRID_LINES; i++) {
            double value = full * i / GRID_LINES;
            chart.append(format(
                    "<path class=\"grid\" d=\"M%d %.1fh%d\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%,.0f</text>",
                    LEFT, y(value, full), WIDTH, LEFT - 10, y(value, full) + 4, value));
        }
        sizes.forEach(size -> chart.append(format(
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%,d</text>",
                x(size, sizes), TOP + HEIGHT + 22, size)));
        StringBuilder legend = new StringBuilder();
        HtmlReport.grouped(results, Result::method).forEach((method, points) -> {
            legend.append("<span class=\"%s\"><i></i>%s</span>".formatted(method, method.title()));
            chart.append("<g class=\"" + method + "\">" + line(points, sizes, full) + "</g>\n");
        });
        return figure(
                "Rows per second by rows per transaction, in " + results.get(0).writeMode() + " mode",
                "lines",
                chart.append("</svg><p>").append(legend).append("</p>"));
    }

    private static String line(List<Result> points, List<Integer> sizes, double full) {
        StringJoiner path = new StringJoiner(" ", "<polyline points=\"", "\"/>");
        StringBuilder marks = new StringBuilder();
        for (Result point : points) {
            Figures figures = figures(point);
            double x = x(point.rowsPerTransaction(), sizes);
            double y = y((double) figures.rowsPerSecond(), full);
            path.add(format("%.1f,%.1f", x, y));
            marks.append(format(
                    "<path d=\"M%.1f %.1fV%.1f\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\"><title>%,d</title></circle>",
                    x,
                    y((double) figures.slowest(), full),
                    y((double) figures.fastest(), full),
                    x,
                    y,
                    figures.rowsPerSecond()));
        }
        return path + marks.toString();
    }

    private static double x(int size, List<Integer> sizes) {
        double span = Math.log((double) sizes.get(sizes.size() - 1) / sizes.get(0));
        return LEFT + (span == 0 ? 0 : WIDTH * Math.log((double) size / sizes.get(0)) / span);
    }

    private static double y(double value, double full) {
        return TOP + HEIGHT * (1 - value / full);
    }

    private static String bar(Result result, String label, double share, String overlay, String value) {
        return format(
                "<span>%s</span><div class=\"%s\"><i style=\"width:%.2f%%\"></i>%s</div><data>%s</data>\n",
                label, result.method(), 100 * share, overlay, value);
    }

    private static String figure(String caption, String kind, CharSequence content) {
        return "<figure><figcaption>%s</figcaption><div class=\"%s\">\n%s</div></figure>\n"
                .formatted(caption, kind, content);
    }

    private static double most(List<Result> results, Function<Figures, @Nullable Long> value) {
        return results.stream()
                .mapToDouble(result -> Objects.requireNonNullElse(value.apply(figures(result)), 0L))
                .reduce(1, Math::max);
    }

    private static Figures figures(Result result) {
        return requireNonNull(result.figures());
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
    private static String format(String form, Object... values) {
        return String.format(Locale.ROOT, form, values);
    }
}
