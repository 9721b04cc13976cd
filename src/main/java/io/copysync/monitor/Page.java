package io.copysync.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.config.DebeziumKeys;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.pipeline.Meters;
import io.copysync.pipeline.Quantities;
import io.copysync.sync.status.SyncHealth;
import io.copysync.sync.status.SyncStatus;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Fills {@code page.html}. It has no script: the browser loads it again every few seconds. */
final class Page {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{(\\w+)}}");
    private static final String UNKNOWN = "–";
    private static final int PLOT_HEIGHT = 100;
    private static final String TEMPLATE = template();

    private Page() {}

    static String render(Settings settings, Meters meters, SyncHealth health, List<RecentSamples.Sample> samples) {
        Optional<SyncStatus> status = health.status();
        double mostRows = top(samples, sample -> Math.max(sample.changes(), sample.rows()), 10);
        double mostLag = top(samples, RecentSamples.Sample::lagSeconds, 1);
        Map<String, String> html = new HashMap<>();
        html.put("name", escape(settings.get(Keys.NAME)));
        html.put("source", escape(source(settings)));
        html.put(
                "target",
                escape(settings.find(Keys.TARGET_URL).map(ServerUrl::toString).orElse(UNKNOWN)));
        html.put("rules", rules(settings));
        html.put("state", ValueType.word(State.of(health)));
        html.put("errorStyle", health.failure().isPresent() ? "retrying" : "past");
        html.put(
                "lastError",
                escape(health.lastError()
                        .map(error -> error.at().truncatedTo(ChronoUnit.SECONDS) + ": " + error.problem())
                        .orElse("None")));
        html.put("position", escape(status.map(SyncStatus::position).orElse(UNKNOWN)));
        html.put("lag", Quantities.seconds(meters.lag()));
        html.put("lagBytes", bytes(status.map(last -> last.backlog().lagBytes())));
        html.put("retained", bytes(status.map(last -> last.backlog().retainedBytes())));
        html.put("changes", Quantities.number(meters.changesRead()));
        html.put("ratio", String.format(Locale.ROOT, "%.2f", meters.mergeRatio()));
        html.put("retries", Quantities.number(meters.retries()));
        html.put(
                "letters",
                status.map(last -> Quantities.number(last.deadLetters())).orElse(UNKNOWN));
        html.put(
                "minutes",
                Long.toString(
                        RecentSamples.STEP.multipliedBy(RecentSamples.LENGTH).toMinutes()));
        html.put("box", "0 0 " + (RecentSamples.LENGTH - 1) + " " + PLOT_HEIGHT);
        html.put("mostRows", Quantities.number((long) mostRows));
        RecentSamples.Sample now =
                samples.isEmpty() ? new RecentSamples.Sample(0, 0, 0, 0) : samples.get(samples.size() - 1);
        html.put("changesNow", Quantities.number(Math.round(now.changes())));
        html.put("rowsNow", Quantities.number(Math.round(now.rows())));
        html.put("mostLag", Quantities.number((long) mostLag));
        html.put("changePoints", points(samples, RecentSamples.Sample::changes, mostRows));
        html.put("rowPoints", points(samples, RecentSamples.Sample::rows, mostRows));
        double mostCopied = top(samples, RecentSamples.Sample::copied, 10);
        html.put("mostCopied", Quantities.number((long) mostCopied));
        html.put("copiedNow", Quantities.number(Math.round(now.copied())));
        html.put("copiedPoints", points(samples, RecentSamples.Sample::copied, mostCopied));
        html.put("lagPoints", points(samples, RecentSamples.Sample::lagSeconds, mostLag));
        html.put(
                "tables",
                status.map(SyncStatus::tables).orElse(List.of()).stream()
                        .map(table -> row(table, meters.written(table.target())))
                        .collect(joining()));
        return PLACEHOLDER
                .matcher(TEMPLATE)
                .replaceAll(placeholder -> Matcher.quoteReplacement(requireNonNull(html.get(placeholder.group(1)))));
    }

    /** A URL prints without its password and parameters. */
    private static String source(Settings settings) {
        return settings.find(Keys.SOURCE_URL)
                .map(ServerUrl::toString)
                .orElseGet(() -> settings.each(DebeziumKeys.PASS_THROUGH).getOrDefault("connector.class", UNKNOWN));
    }

    private static String rules(Settings settings) {
        Map<String, String> rules = settings.rules();
        return rules.isEmpty()
                ? "None"
                : rules.entrySet().stream()
                        .map(rule -> "<div><code>" + escape(rule.getKey() + " = " + rule.getValue()) + "</code></div>")
                        .collect(joining());
    }

    private static String row(SyncStatus.Entry table, Meters.Written written) {
        String numbers = Stream.of(
                        written.copied(), written.inserted(), written.updated(), written.deleted(), table.deadLetters())
                .map(number -> "<td class=number>" + Quantities.number(number))
                .collect(joining());
        return "<tr><th scope=row>%s<td><span class=\"state %s\">%2$s</span><div class=remark>%s</div>%s\n"
                .formatted(escape(table.source().toString()), table.state(), escape(table.remark()), numbers);
    }

    /** Returns the top of an axis: the smallest of 1, 2 and 5 times a power of ten that holds every value. */
    private static double top(
            List<RecentSamples.Sample> samples, ToDoubleFunction<RecentSamples.Sample> value, double least) {
        double most = Math.max(least, samples.stream().mapToDouble(value).max().orElse(0));
        double power = Math.pow(10, Math.floor(Math.log10(most)));
        return power
                * IntStream.of(1, 2, 5)
                        .filter(step -> step * power >= most)
                        .findFirst()
                        .orElse(10);
    }

    private static String points(
            List<RecentSamples.Sample> samples, ToDoubleFunction<RecentSamples.Sample> value, double top) {
        return IntStream.range(0, samples.size())
                .mapToObj(i -> String.format(
                        Locale.ROOT,
                        "%d,%.1f",
                        RecentSamples.LENGTH - samples.size() + i,
                        PLOT_HEIGHT * (1 - value.applyAsDouble(samples.get(i)) / top)))
                .collect(joining(" "));
    }

    private static String bytes(Optional<OptionalLong> bytes) {
        return bytes.filter(OptionalLong::isPresent)
                .map(known -> Quantities.bytes(known.getAsLong()))
                .orElse(UNKNOWN);
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
    }

    private static String template() {
        try (InputStream file = requireNonNull(Page.class.getResourceAsStream("page.html"))) {
            return new String(file.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
