package io.copysync.source.postgres;

import io.copysync.event.Finding;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.postgres.slot.PublicationEditor;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.SlotFailover;
import io.copysync.source.postgres.slot.SlotRetention;
import io.copysync.source.postgres.slot.SynchronousStandbys;
import io.copysync.source.postgres.stream.LogReader;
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
 * Protects the source's application from a sync. It has a thread and a connection of its own and never touches the
 * target, so it acts during a long copy, while the target blocks the stream, and between two runs.
 *
 * <p>It cuts the stream when the source shuts down, which would wait for the stream's acknowledgement, and when the stream
 * has become a synchronous standby. It takes a table out of the publication once being in it makes the table's updates
 * fail. And it warns when the slot is about to be invalidated, or the stream waits for a standby that is gone.
 */
final class SourceGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SourceGuard.class);
    private static final long STREAM_CHECK_MILLIS = 1000;

    /** One look at the source. */
    private interface Check {
        void run(Connection connection) throws SQLException;
    }

    private final Slot slot;
    private final String identity;
    private final LogReader reader;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("copysync-source-guard"));
    private volatile @Nullable Connection connection;
    private String lastFailure = "";
    private List<Finding> lastDangers = List.of();

    /** Leaves the server alone whenever it is not the one with this identity. */
    SourceGuard(Slot slot, String identity, LogReader reader, PublicationEditor editor, Duration schemaInterval) {
        this.slot = slot;
        this.identity = identity;
        this.reader = reader;
        repeat(this::disconnectIfSynchronous, STREAM_CHECK_MILLIS);
        repeat(editor::updateIfDue, Math.max(1, schemaInterval.toMillis()));
        repeat(this::warnOfDangers, Math.max(1, schemaInterval.toMillis()));
    }

    @Override
    public void close() {
        thread.shutdownNow();
        disconnect();
        try {
            boolean unused = thread.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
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
            check.run(open == null ? connect() : open);
        } catch (SQLException | RuntimeException e) {
            disconnect();
            report(e instanceof SQLException sql ? SqlErrors.describe(sql) : e.toString());
        }
        // The guard may have been closed while it was connecting.
        if (thread.isShutdown()) {
            disconnect();
        }
    }

    private Connection connect() throws SQLException {
        Connection open;
        try {
            open = Connections.open(slot.url());
        } catch (SQLException e) {
            // A server that shuts down ends its ordinary sessions, refuses new ones, and then waits for its streams.
            if (SqlErrors.state(e).matches("57P03|08...")) {
                reader.abort();
            }
            throw e;
        }
        connection = open;
        if (!identity.equals(PostgresSource.identity(open))) {
            throw new SQLException("Another database answers at its address.");
        }
        return open;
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
