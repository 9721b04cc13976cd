package io.copysync.cli;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Row;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.TextForms;
import io.copysync.state.TableStateStore;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.deadletter.apply.DeadLetterRetry;
import io.copysync.target.wiring.Engines;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "dead-letters",
        description = "Lists, retries or discards the changes that were set aside, also beside a running sync.",
        footer = {"  copysync dead-letters list -c shop.yaml", "  copysync dead-letters retry 7 8 -c shop.yaml"})
final class DeadLettersCommand implements Callable<Integer> {
    enum Action {
        LIST,
        RETRY,
        DISCARD
    }

    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options;

    @Parameters(index = "0", paramLabel = "list|retry|discard", description = "What to do.")
    private Action action = Action.LIST;

    @Parameters(index = "1..*", paramLabel = "ID", description = "The letters, as list numbers them. None means all.")
    private List<Long> ids = new ArrayList<>();

    @Option(names = "--json", description = "Print the report as JSON, with each letter's whole content.")
    private boolean json;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        try (Target target = Target.open(options.settings(), Engines.newResources());
                TargetSession session = target.session()) {
            new TableStateStore(session).refuseUnknownName();
            DeadLetters letters = new DeadLetters(session);
            return switch (action) {
                case LIST -> list(letters, out);
                case RETRY -> retry(session, out);
                case DISCARD -> discard(letters, out);
            };
        }
    }

    private int list(DeadLetters letters, PrintWriter out) {
        if (json) {
            Reports.json(out, Reports.fields("letters", fields(letters.list(ids))));
        } else {
            out.println(Quantities.count(print(letters.list(ids), out), "dead letter") + ".");
        }
        return 0;
    }

    private int retry(TargetSession session, PrintWriter out) {
        DeadLetterRetry retry = DeadLetterRetry.run(session, ids);
        Stream<DeadLetter> rejected =
                retry.rejected().isEmpty() ? Stream.empty() : new DeadLetters(session).list(retry.rejected());
        if (json) {
            Reports.json(out, Reports.fields("written", retry.written(), "rejected", fields(rejected)));
        } else {
            rejected.forEach(letter -> print(letter, out));
            out.println("Wrote " + Quantities.count(retry.written().size(), "dead letter") + "."
                    + (retry.rejected().isEmpty()
                            ? ""
                            : " The target still rejects " + retry.rejected().size() + "."));
        }
        return retry.rejected().isEmpty() ? 0 : 3;
    }

    private int discard(DeadLetters letters, PrintWriter out) {
        List<Long> discarded = letters.discard(ids);
        if (json) {
            Reports.json(out, Reports.fields("discarded", discarded));
        } else {
            out.println("Discarded " + Quantities.count(discarded.size(), "dead letter") + "."
                    + (discarded.isEmpty() ? "" : " The target differs from the source in those rows."));
        }
        return 0;
    }

    /** Returns how many it has printed. */
    private static int print(Stream<DeadLetter> letters, PrintWriter out) {
        int count = 0;
        for (Iterator<DeadLetter> each = letters.iterator(); each.hasNext(); count++) {
            print(each.next(), out);
        }
        return count;
    }

    private static void print(DeadLetter letter, PrintWriter out) {
        Row row = letter.row();
        List<String> key = letter.table().key();
        String values = letter.shown(row).entrySet().stream()
                .filter(value -> letter.after() != null || key.isEmpty() || key.contains(value.getKey()))
                .map(value -> value.getKey() + "=" + TextForms.brief(value.getValue()))
                .collect(joining(", "));
        out.printf(
                "%d  %s  %s  since %s%n    %s%n    %s%n",
                letter.id(),
                letter.operation(),
                letter.table().name(),
                letter.since().truncatedTo(java.time.temporal.ChronoUnit.SECONDS),
                Reports.line(values),
                Reports.line(letter.error()));
    }

    private static Iterator<Map<String, @Nullable Object>> fields(Stream<DeadLetter> letters) {
        return letters.map(letter -> Reports.fields(
                        "id", letter.id(),
                        "table", letter.table().name().toString(),
                        "operation", letter.operation(),
                        "key", letter.table().key(),
                        "before", letter.before() == null ? null : letter.shown(letter.before()),
                        "after", letter.after() == null ? null : letter.shown(letter.after()),
                        "error", letter.error(),
                        "since", letter.since().toString()))
                .iterator();
    }
}
