package io.copysync;

import static java.util.Objects.requireNonNull;

import io.copysync.pipeline.Replication;
import io.copysync.pipeline.Threads;
import io.copysync.source.Source;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A sync that runs in a thread of its own until it is closed. {@link CopySync#start()} gives it. For any thread. */
public final class Sync implements AutoCloseable {
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Thread thread;
    private final Supplier<CompletableFuture<Void>> catchUp;
    private final Supplier<Report> report;
    private final Runnable stop;
    private volatile boolean closing;
    private volatile boolean failureWasThrown;

    Sync(Replication replication) {
        this.catchUp = replication::catchUp;
        this.report = () -> new Report(replication.meters(), 0);
        this.stop = replication::stop;
        this.thread = Threads.start("copysync-source", () -> run(Executors.callable(replication::run)));
    }

    Sync(Source source, ChangeWriter writer) {
        this.catchUp = () -> ended;
        this.report = writer::report;
        this.thread = Threads.start("copysync-source", () -> run(() -> read(source, writer)));
        this.stop = thread::interrupt;
    }

    /**
     * Waits until all that the source has committed by now is in the target. For a program's own source, that is when it
     * has returned.
     *
     * @throws CopySyncException if the sync has failed, or {@link TransientException} if the time runs out
     */
    public Report awaitCaughtUp(Duration timeout) throws InterruptedException {
        try {
            catchUp.get().get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
            return report();
        } catch (TimeoutException e) {
            throw new TransientException(
                    "The sync has not caught up within " + timeout.toMillis() + " ms, and goes on.");
        } catch (ExecutionException e) {
            failureWasThrown |= e.getCause() == failure();
            throw unchecked(requireNonNull(e.getCause()));
        }
    }

    /** What has been done so far. */
    public Report report() {
        return report.get();
    }

    /**
     * Finishes the current batch, and returns once the sync's threads have ended and its connections are closed.
     *
     * @throws CopySyncException if the sync has failed, and {@link #awaitCaughtUp} has not said so
     */
    @Override
    public synchronized void close() {
        if (!closing) {
            closing = true;
            stop.run();
            Threads.join(thread);
            Throwable failure = failure();
            if (failure != null && !failureWasThrown) {
                throw unchecked(failure);
            }
        }
    }

    private @Nullable Throwable failure() {
        return ended.handle((done, failure) -> Optional.ofNullable(failure))
                .getNow(Optional.empty())
                .orElse(null);
    }

    private void run(Callable<?> work) {
        try {
            work.call();
            ended.complete(null);
        } catch (Exception | Error e) {
            if (!closing) {
                LoggerFactory.getLogger(Sync.class).error("The sync has stopped: {}", e.toString());
            }
            ended.completeExceptionally(e);
        }
    }

    private boolean read(Source source, ChangeWriter writer) throws Exception {
        try (writer) {
            try {
                source.read(writer);
            } catch (InterruptedException | TransientException e) {
                if (!closing) {
                    throw e;
                }
            } finally {
                // What was committed is still to be written.
                boolean unused = Thread.interrupted();
            }
        }
        return true;
    }

    private static RuntimeException unchecked(Throwable failure) {
        return failure instanceof RuntimeException known
                ? known
                : new TransientException("The source failed: " + failure, failure);
    }
}
