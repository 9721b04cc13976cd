package io.copysync.cli;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.pipeline.Quantities;
import io.copysync.state.Heartbeat;
import io.copysync.sync.status.SyncStatus;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The report of {@code status --all}. A sync whose state cannot be read is listed with the reason. */
final class SyncList {
    private static final String UNREADABLE = "unreadable";

    private record Listed(
            String name,
            @Nullable SyncStatus status,
            @Nullable String failure) {}

    private final List<Listed> syncs;

    SyncList(Settings settings) {
        this.syncs = SyncStatus.names(settings).stream()
                .map(name -> read(settings, name))
                .toList();
    }

    Map<String, @Nullable Object> fields() {
        return Reports.fields("syncs", syncs.stream().map(SyncList::fields).toList());
    }

    void print(PrintWriter out) {
        if (syncs.isEmpty()) {
            out.println("The target has no syncs.");
            return;
        }
        int width = syncs.stream().mapToInt(sync -> sync.name().length()).reduce("Sync".length(), Math::max);
        String columns = "%-" + width + "s  %-10s  %9s  %6s  %7s  %7s  %12s  %s";
        out.println(columns.formatted("Sync", "State", "Lag", "Tables", "Copying", "Pending", "Dead letters", "Cause"));
        for (Listed sync : syncs) {
            out.println(Reports.line(columns.formatted(cells(sync))).stripTrailing());
        }
    }

    private static Listed read(Settings settings, String name) {
        try {
            SyncStatus status = SyncStatus.readFromTarget(settings.with(Keys.NAME.key(), name));
            return new Listed(name, status, StatusCommand.failure(status));
        } catch (NeedsAttentionException | SettingsException e) {
            return new Listed(name, null, e.getMessage());
        }
    }

    private static Map<String, @Nullable Object> fields(Listed sync) {
        SyncStatus status = sync.status();
        return status == null
                ? Reports.fields("name", sync.name(), "state", UNREADABLE, "failure", sync.failure())
                : StatusCommand.fields(status);
    }

    private static Object[] cells(Listed sync) {
        SyncStatus status = sync.status();
        String failure = sync.failure();
        String cause = failure == null ? "" : failure.lines().findFirst().orElse("");
        if (status == null) {
            return new Object[] {sync.name(), UNREADABLE, "-", "-", "-", "-", "-", cause};
        }
        Heartbeat beat = status.heartbeat();
        return new Object[] {
            sync.name(),
            StatusCommand.state(status),
            beat == null ? "-" : Quantities.seconds(Duration.ofMillis(beat.lagMillis())),
            Quantities.number(status.tables().size()),
            Quantities.number(status.copying()),
            Quantities.number(status.pending()),
            Quantities.number(status.deadLetters()),
            cause
        };
    }
}
