package io.copysync.source.postgres;

import io.copysync.config.ServerUrl;
import io.copysync.event.Finding;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.postgres.slot.PublicationEditor;
import io.copysync.source.postgres.slot.PublicationMark;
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
 * target, so it acts during a long copy, while the target blocks the stream, between two runs, and before the first.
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

    /** What a run knows of the source, and a sync that has not reached its target does not. */
    private record Claim(String identity, LogReader reader) {}

    private final ServerUrl url;
    private final @Nullable Claim claim;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(this::newThread);
    private volatile @Nullable Thread thread;
    private volatile @Nullable Connection connection;
    private String lastFailure = "";
    private List<Finding> lastDangers = List.of();

    private SourceGuard(ServerUrl url, @Nullable Claim claim) {
        this.url = url;
        this.claim = claim;
    }

    /** Leaves the server alone whenever it is not the one with this identity. */
    static SourceGuard ofRun(
            Slot slot, String identity, LogReader reader, PublicationEditor editor, Duration schemaInterval) {
        SourceGuard guard = new SourceGuard(slot.url(), new Claim(identity, reader));
        long millis = Math.max(1, schemaInterval.toMillis());
        guard.repeat(open -> disconnectIfSynchronous(open, slot), STREAM_CHECK_MILLIS, STREAM_CHECK_MILLIS);
        guard.repeat(editor::updateIfDue, millis, millis);
        guard.repeat(open -> guard.warnOfDangers(open, slot), millis, millis);
        return guard;
    }

    /** Acts only while the source shows the mark. It looks early, since a sync that cannot connect soon gives up. */
    static SourceGuard beforeFirstRun(
            ServerUrl url, PublicationMark mark, PublicationEditor editor, Duration schemaInterval) {
        SourceGuard guard = new SourceGuard(url, null);
        Slot slot = new Slot(url, mark.name(), mark.name());
        long millis = Math.max(1, schemaInterval.toMillis());
        guard.repeat(
                open -> {
                    if (mark.isPresent(open)) {
                        editor.updateIfDue(open);
                        guard.warnOfDangers(open, slot);
                    }
                },
                Math.min(millis, STREAM_CHECK_MILLIS),
                millis);
        return guard;
    }

    @Override
    public void close() {
        timer.shutdownNow();
        disconnect();
        // An executor counts as terminated a moment before its thread has ended.
        Optional.ofNullable(thread).ifPresent(started -> Threads.endsWithin(started, Duration.ofSeconds(1)));
    }

    private Thread newThread(Runnable work) {
        Thread made = Threads.named("copysync-source-guard").newThread(work);
        thread = made;
        return made;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A check reports its own failure.
    private void repeat(Check check, long firstMillis, long millis) {
        timer.scheduleWithFixedDelay(() -> run(check), firstMillis, millis, TimeUnit.MILLISECONDS);
    }

    private static void disconnectIfSynchronous(Connection open, Slot slot) throws SQLException {
        if (SynchronousStandbys.check(open).filter(Finding::blocking).isPresent()) {
            slot.disconnectReader(open);
        }
    }

    private void warnOfDangers(Connection open, Slot slot) throws SQLException {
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
            // If the source cannot be reached at the start, the first run says why.
            boolean reached = claim != null || connection != null;
            disconnect();
            if (reached) {
                report(e instanceof SQLException sql ? SqlErrors.describe(sql) : e.toString());
            }
        }
        // The guard may have been closed while it was connecting.
        if (timer.isShutdown()) {
            disconnect();
        }
    }

    private Connection connect() throws SQLException {
        Connection open;
        try {
            open = Connections.open(url);
        } catch (SQLException e) {
            // A server that shuts down ends its ordinary sessions, refuses new ones, and then waits for its streams.
            if (claim != null && SqlErrors.state(e).matches("57P03|08...")) {
                claim.reader().abort();
            }
            throw e;
        }
        connection = open;
        if (claim != null && !claim.identity().equals(PostgresSource.identity(open))) {
            throw new SQLException("Another database answers at its address.");
        }
        return open;
    }

    private void report(String failure) {
        if (!timer.isShutdown() && !failure.equals(lastFailure)) {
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
