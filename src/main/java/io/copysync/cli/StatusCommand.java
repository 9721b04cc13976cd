package io.copysync.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.copysync.cleanup.Leftover;
import io.copysync.cleanup.Leftovers;
import io.copysync.config.Settings;
import io.copysync.event.TableShare;
import io.copysync.migrate.ObjectLedger;
import io.copysync.pipeline.Quantities;
import io.copysync.state.Gaps;
import io.copysync.state.Heartbeat;
import io.copysync.state.LastStop;
import io.copysync.sync.status.SyncStatus;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "status",
        description = "Shows the position, the lag, the retained log, copies, pending tables and dead letters.",
        footer = {
            "  copysync status -c shop.yaml",
            "  copysync status -c shop.yaml --json",
            "  copysync status --all --target postgresql://app@dw/warehouse"
        })
final class StatusCommand implements Callable<Integer> {
    private static final int GAPS_SHOWN = 5;

    @Spec
    private CommandSpec spec;

    @Mixin
    private SettingsOptions options;

    @Option(names = "--json", description = "Print the report as JSON.")
    private boolean json;

    @Option(names = "--all", description = "List every sync of the target, without asking their sources.")
    private boolean all;

    @Override
    public Integer call() {
        Settings settings = options.settings();
        PrintWriter out = spec.commandLine().getOut();
        if (all) {
            SyncList syncs = new SyncList(settings);
            if (json) {
                Reports.json(out, syncs.fields());
            } else {
                syncs.print(out);
            }
            return 0;
        }
        SyncStatus status = SyncStatus.read(settings);
        List<Leftover> leftovers = Leftovers.find(settings);
        if (json) {
            Map<String, @Nullable Object> fields = fields(status);
            fields.put("leftovers", LeftoverReport.fields(leftovers));
            Reports.json(out, fields);
        } else {
            print(status, out);
            LeftoverReport.print(leftovers, out);
        }
        return 0;
    }

    private static void print(SyncStatus status, PrintWriter out) {
        Heartbeat beat = status.heartbeat();
        LastStop stop = status.stop();
        String failure = failure(status);
        line(
                out,
                "Sync",
                status.name() + ", " + state(status) + (stop == null ? "" : " at " + stop.at())
                        + (failure == null
                                ? ""
                                : " after: "
                                        + failure.lines().map(Reports::line).collect(joining("\n"))));
        if (status.migration().cutOverAt() != null) {
            line(out, "Cut over", status.migration().cutOverAt());
            return;
        }
        if (status.position() != null) {
            line(out, "Position", status.position());
            List<String> lag = new ArrayList<>();
            if (beat != null) {
                lag.add(Quantities.seconds(Duration.ofMillis(beat.lagMillis())));
            }
            status.backlog().lagBytes().ifPresent(bytes -> lag.add(Quantities.bytes(bytes) + " of log"));
            line(out, "Lag", lag.isEmpty() ? "not known" : String.join(", ", lag));
            status.backlog().retainedBytes().ifPresent(bytes -> line(out, "Retained log", Quantities.bytes(bytes)));
            Optional.ofNullable(status.backlog().warning()).ifPresent(warning -> line(out, "Warning", warning));
            if (status.sourceProblem() != null) {
                line(out, "Source", "not asked. " + status.sourceProblem());
            } else {
                line(out, "Consistent", status.consistent() ? "yes" : "not until the stream has passed every copy");
            }
        }
        line(out, "Dead letters", Quantities.number(status.deadLetters()));
        if (!status.gaps().isEmpty()) {
            line(
                    out,
                    "Gaps",
                    status.gaps().entrySet().stream()
                            .flatMap(table -> gaps(table.getKey(), table.getValue()))
                            .collect(joining("\n")));
        }
        ObjectLedger.Summary objects = status.migration().objects();
        if (objects != null) {
            line(
                    out,
                    "Objects",
                    objects.mode() + ", "
                            + (objects.toBuild() == 0 ? "built" : Quantities.number(objects.toBuild()) + " to build"));
            line(
                    out,
                    "Drift",
                    objects.drift().isEmpty()
                            ? "none"
                            : objects.drift().stream().map(Reports::line).collect(joining("\n")));
        }
        int width = status.tables().stream()
                .mapToInt(table -> name(table).length())
                .max()
                .orElse(0);
        if (width > 0) {
            out.println();
        }
        for (SyncStatus.Entry table : status.tables()) {
            String letters =
                    table.deadLetters() == 0 ? "" : Quantities.count(table.deadLetters(), "dead letter") + "  ";
            out.println(String.format(
                            "%-" + width + "s  %-9s  %s%s",
                            name(table),
                            stop != null && table.state().equals("streaming") ? "stopped" : table.state(),
                            letters,
                            table.remark().replace("\n", "\n" + " ".repeat(width + 13)))
                    .stripTrailing());
        }
    }

    /** One line for each of a table's last gaps. */
    private static Stream<String> gaps(TableShare table, List<Gaps.Gap> gaps) {
        int earlier = Math.max(0, gaps.size() - GAPS_SHOWN);
        return Stream.concat(
                        Stream.of(table + ": " + Quantities.count(earlier, "earlier gap") + ", which --json lists")
                                .filter(line -> earlier > 0),
                        gaps.stream()
                                .skip(earlier)
                                .map(gap -> "%s from %s to %s, since %s"
                                        .formatted(
                                                table,
                                                requireNonNullElse(gap.from(), "an unknown time"),
                                                requireNonNullElse(gap.to(), "its next copy"),
                                                gap.why())))
                .map(Reports::line);
    }

    private static void line(PrintWriter out, String label, String text) {
        out.printf("%-14s%s%n", label, text.replace("\n", "\n" + " ".repeat(14)));
    }

    private static String name(SyncStatus.Entry table) {
        return Reports.line(table.source()
                + (TableShare.whole(table.source()).equals(table.target()) ? "" : " -> " + table.target()));
    }

    /** Why the sync has stopped, or is retrying. */
    static @Nullable String failure(SyncStatus status) {
        Heartbeat beat = status.heartbeat();
        LastStop stop = status.stop();
        return stop != null ? stop.cause() : beat == null ? null : beat.failure();
    }

    static String state(SyncStatus status) {
        Heartbeat beat = status.heartbeat();
        if (status.migration().cutOverAt() != null) {
            return "cut over";
        }
        return !status.running() ? "stopped" : beat != null && beat.failure() != null ? "retrying" : "running";
    }

    static Map<String, @Nullable Object> fields(SyncStatus status) {
        LastStop stop = status.stop();
        Heartbeat beat = status.heartbeat();
        ObjectLedger.Summary objects = status.migration().objects();
        return Reports.fields(
                "name",
                status.name(),
                "state",
                state(status),
                "failure",
                failure(status),
                "stoppedAt",
                stop == null ? null : stop.at(),
                "source",
                status.source(),
                "position",
                status.position(),
                "lagSeconds",
                beat == null ? null : beat.lagMillis() / 1000.0,
                "lagBytes",
                orNull(status.backlog().lagBytes()),
                "retainedBytes",
                orNull(status.backlog().retainedBytes()),
                "retentionWarning",
                status.backlog().warning(),
                "consistent",
                (status.sourceProblem() == null && status.position() != null) ? status.consistent() : null,
                "sourceProblem",
                status.sourceProblem(),
                "deadLetters",
                status.deadLetters(),
                "gaps",
                status.gaps().entrySet().stream()
                        .flatMap(table -> table.getValue().stream()
                                .map(gap -> Reports.fields(
                                        "table",
                                        table.getKey().toString(),
                                        "from",
                                        gap.from(),
                                        "to",
                                        gap.to(),
                                        "why",
                                        gap.why())))
                        .toList(),
                "objectsToBuild",
                objects == null ? null : objects.toBuild(),
                "drift",
                objects == null ? null : objects.drift(),
                "cutOverAt",
                status.migration().cutOverAt(),
                "tables",
                status.tables().stream().map(StatusCommand::fields).toList());
    }

    private static Map<String, @Nullable Object> fields(SyncStatus.Entry table) {
        Heartbeat.Progress copied = table.copied();
        return Reports.fields(
                "table",
                table.source().toString(),
                "target",
                table.target().toString(),
                "state",
                table.state(),
                "detail",
                table.detail(),
                "rowsCopied",
                copied == null ? null : copied.rows(),
                "rowsExpected",
                copied == null ? null : copied.expected(),
                "deadLetters",
                table.deadLetters(),
                "audit",
                table.audit());
    }

    private static @Nullable Long orNull(OptionalLong value) {
        return value.isPresent() ? value.getAsLong() : null;
    }
}
