package io.copysync.sync;

import io.copysync.config.OperationKeys;
import io.copysync.pipeline.Meters;
import io.copysync.pipeline.Quantities;
import io.copysync.support.MessageWithFields;
import io.copysync.support.Threads;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.status.SyncHealth;
import io.copysync.sync.status.SyncStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one line per {@code log.interval} with what the sync has done since the last one. */
final class SummaryLog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SummaryLog.class);

    private final Meters meters;
    private final SyncHealth health;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;

    // The totals at the last line.
    private long changes;
    private long rows;
    private long copied;

    SummaryLog(SyncContext context) {
        this.meters = context.meters();
        this.health = context.health();
        Duration interval = context.settings().get(OperationKeys.LOG_INTERVAL);
        this.thread = Threads.start("copysync-summary", () -> {
            while (!interval.isZero() && !Threads.opensWithin(closed, interval)) {
                log();
            }
        });
    }

    @Override
    public void close() {
        closed.countDown();
        Threads.join(thread);
    }

    private void log() {
        long newChanges = meters.changesRead() - changes;
        long newRows = meters.rowsWritten() - rows;
        long newCopied = meters.rowsCopied() - copied;
        changes += newChanges;
        rows += newRows;
        copied += newCopied;
        Optional<SyncStatus> status = health.status();
        long letters = status.map(SyncStatus::deadLetters).orElse(0L);
        long pending = status.map(SyncStatus::pending).orElse(0L);
        OptionalLong lagBytes = status.map(last -> last.backlog().lagBytes()).orElse(OptionalLong.empty());
        Duration lag = meters.lag();
        String text = Quantities.count(newChanges, "change") + " read, " + Quantities.count(newRows, "row") + " written"
                + (newCopied == 0 ? "" : ", " + Quantities.number(newCopied) + " copied")
                + ", lag " + Quantities.seconds(lag)
                + (lagBytes.isEmpty() ? "" : " (" + Quantities.bytes(lagBytes.getAsLong()) + ")")
                + (letters == 0 ? "" : ", " + Quantities.count(letters, "dead letter"))
                + (pending == 0 ? "" : ", " + Quantities.count(pending, "table") + " pending")
                + (health.failure().isEmpty() ? "" : ", retrying");
        LOG.info(
                "{}",
                new MessageWithFields(
                        text,
                        List.of(
                                Map.entry("changesRead", newChanges),
                                Map.entry("rowsWritten", newRows),
                                Map.entry("rowsCopied", newCopied),
                                Map.entry("lagSeconds", lag.toMillis() / 1000.0),
                                Map.entry("deadLetters", letters))));
    }
}
