package io.copysync.cutover;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.copysync.pipeline.Quantities;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Prints the cutover's report as it goes, so that what was done is known even if the process is killed. */
final class StepLog {
    private static final int MOST_ENTRIES = 20;
    private static final Pattern NAME = Pattern.compile("\\S+\\.\\S+|\"[^\"]*\"|\\d+");

    private final Consumer<String> out;
    private final long start = System.nanoTime();
    private long last = start;

    StepLog(Consumer<String> out) {
        this.out = out;
    }

    /** Reports a step, with the time since the one before it. */
    void done(String step) {
        long now = System.nanoTime();
        out.accept("%9s  %s".formatted(Quantities.seconds(Duration.ofNanos(now - last)), step));
        last = now;
    }

    String total() {
        return Quantities.seconds(Duration.ofNanos(System.nanoTime() - start));
    }

    void line(String text) {
        out.accept(text);
    }

    /** Prints nothing if there are no items. Those that say the same of different things share an entry. */
    void list(String heading, List<String> items) {
        if (!items.isEmpty()) {
            out.accept("\n" + heading);
            Collection<List<String>> kinds = items.stream()
                    .distinct()
                    .collect(groupingBy(StepLog::kind, LinkedHashMap::new, toList()))
                    .values();
            kinds.stream()
                    .limit(MOST_ENTRIES)
                    .forEach(alike -> out.accept("- " + entry(alike).replace("\n", "\n  ")));
            if (kinds.size() > MOST_ENTRIES) {
                out.accept("- And " + (kinds.size() - MOST_ENTRIES) + " more");
            }
        }
    }

    /** An item's fix, or else its text, without the names in it. */
    private static String kind(String item) {
        return NAME.matcher(item.substring(item.indexOf('\n') + 1)).replaceAll("");
    }

    private static String entry(List<String> alike) {
        List<String> first = words(alike.get(0));
        List<String> others = alike.stream()
                .skip(1)
                .map(item -> words(item).stream()
                        .filter(word -> !first.contains(word))
                        .collect(joining(" ")))
                .toList();
        return alike.get(0) + (others.isEmpty() ? "" : "\nLikewise: " + Quantities.names(others));
    }

    private static List<String> words(String item) {
        return List.of(item.split("\n", 2)[0].split("[,:.]?( |$)"));
    }
}
