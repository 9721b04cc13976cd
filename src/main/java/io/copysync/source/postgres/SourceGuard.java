package io.copysync.source.postgres;

import io.copysync.event.Finding;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Protects the source's application from a running sync. It has a thread and a connection of its own, so that it also
 * acts during a long copy and while the target blocks the stream.
 *
 * <p>It disconnects a stream that has become a synchronous standby; the next attempt then refuses to start. It also takes
 * a table out of the publication once being in it makes the table's updates fail. And it warns when the slot is
 * about to be invalidated, or the stream waits for a standby that is gone.
 */
final class SourceGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SourceGuard.class);
    private static final long STANDBY_CHECK_MILLIS = 1000;

    /** One look at the source. */
    private interface Check {
        void run(Connection connection) throws SQLException;
    }

    private final Slot slot;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("copysync-source-guard"));
    private volatile @Nullable Connection connection;
    private String lastFailure = "";
    private List<Finding> lastDangers = List.of();

    SourceGuard(Slot slot, PublicationEditor editor, Duration schemaInterval) {
        this.slot = slot;
        repeat(this::disconnectIfSynchronous, STANDBY_CHECK_MILLIS);
        repeat(editor::updateIfDue, Math.max(1, schemaInterval.toMillis()));
        repeat(this::warnOfDangers, Math.max(1, schemaInterval.toMillis()));
    }

    @Override
    public void close() {
        thread.shutdownNow();
        disconnect();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A check reports its own failure.
    private void repeat(Check check, long millis) {
        thread.scheduleWithFixedDelay(() -> run(check), millis, millis, TimeUnit.MILLISECONDS);
    }

    private void disconnectIfSynchronous(Connection open) throws SQLException {
        if (SynchronousStandbys.check(open).filter(Finding::blocking).isPresent()) {
            slot.disconnectReader(open);
        }
    }

    private void warnOfDangers(Connection open) throws SQLException {
        List<Finding> dangers = Stream.of(SlotRetention.check(open, slot), SlotFailover.checkAwaited(open))
                .flatMap(Optional::stream)
                .toList();
        dangers.stream().filter(danger -> !lastDangers.contains(danger)).forEach(danger -> LOG.warn("{}", danger));
        lastDangers = dangers;
    }

    private void run(Check check) {
        try {
            Connection open = connection;
            if (open == null) {
                open = Connections.open(slot.url());
                connection = open;
            }
            check.run(open);
        } catch (SQLException | RuntimeException e) {
            disconnect();
            report(e instanceof SQLException sql ? SqlErrors.describe(sql) : e.toString());
        }
        // The guard may have been closed while it was connecting.
        if (thread.isShutdown()) {
            disconnect();
        }
    }

    private void report(String failure) {
        if (!thread.isShutdown() && !failure.equals(lastFailure)) {
            LOG.warn("Cannot check the source's settings and publication, and will try again: {}", failure);
        }
        lastFailure = failure;
    }

    private void disconnect() {
        Connection open = connection;
        connection = null;
        if (open != null) {
            Connections.discard(() -> open.abort(Runnable::run));
        }
    }
}
