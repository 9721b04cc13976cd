package io.copysync;

import static java.util.Objects.requireNonNull;

import io.copysync.config.FixWording;
import io.copysync.event.TableName;
import io.copysync.support.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A sync that runs in a thread of its own until it is closed. {@link CopySync#start()} gives it. For any thread. */
public final class Sync implements AutoCloseable {
    /** What a sync is doing. */
    public enum State {
        /** It has not connected yet. */
        STARTING,
        RUNNING,
        /** It has lost a connection or met another passing fault, and will try again. */
        RETRYING,
        /** It was closed, or the program's own source has returned. */
        STOPPED,
        /** It has ended with a failure, which {@link #awaitCaughtUp} or {@link #close} throws. */
        FAILED
    }

    /** What a sync does with one table. */
    public enum TableState {
        /** Its rows are being copied, or wait for that. */
        COPYING,
        STREAMING,
        /** It cannot be synced until something is changed in the source. The log says what. */
        PENDING
    }

    private final SyncWork work;
    private final Thread thread;
    private final Set<Throwable> thrown = ConcurrentHashMap.newKeySet();
    private volatile @Nullable RuntimeException failure;
    private boolean closed;

    Sync(SyncWork work) {
        this.work = work;
        this.thread = Threads.start("copysync-source", this::run);
    }

    /**
     * Waits until all that the source has committed by now is in the target. For a program's own source, that is when it
     * has returned.
     *
     * @throws CopySyncException if the sync has failed, or {@link TransientException} if the time runs out
     */
    public Report awaitCaughtUp(Duration timeout) throws InterruptedException {
        try {
            work.catchUp().get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
            return report();
        } catch (TimeoutException e) {
            throw new TransientException(
                    "The sync has not caught up within " + timeout.toMillis() + " ms, and goes on.");
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            thrown.add(cause);
            throw FixWording.withoutFlags(Threads.failure("The sync", cause));
        }
    }

    /** What has been done so far. */
    public Report report() {
        return work.report();
    }

    /** What the sync is doing now. */
    public State state() {
        if (thread.isAlive()) {
            return work.state();
        }
        return failure == null ? State.STOPPED : State.FAILED;
    }

    /**
     * The state of each of a live source's tables, by its name there. It is read from the target on each call, and is
     * empty until the first survey, and for a program's own source.
     */
    public Map<TableName, TableState> tables() {
        return FixWording.forProgram(work::tables);
    }

    /**
     * Finishes the current batch, and returns once the sync's threads have ended and its connections are closed.
     *
     * @throws CopySyncException if the sync has failed, and {@link #awaitCaughtUp} has not said so
     */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            work.stop();
            Threads.join(thread);
            RuntimeException cause = failure;
            if (cause != null && !thrown.contains(cause)) {
                throw FixWording.withoutFlags(cause);
            }
        }
    }

    private void run() {
        try {
            work.run();
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Sync.class)
                    .error("The sync has stopped: {}", FixWording.withoutFlags(String.valueOf(e.getMessage())));
            failure = e;
        }
    }
}
