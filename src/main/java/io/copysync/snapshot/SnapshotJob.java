package io.copysync.snapshot;

import static java.util.stream.Collectors.toSet;

import io.copysync.config.Keys;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.pipeline.Meters;
import io.copysync.source.live.Snapshot;
import io.copysync.support.Threads;
import io.copysync.target.Target;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies tables from one snapshot on several workers, in the background. It serves the first copy, a table added later,
 * a restarted copy and {@code resync} alike.
 */
public final class SnapshotJob implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotJob.class);
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(10);

    private final Target target;
    private final CopySource source;
    private final List<TableBinding> tables;
    private final Meters meters;
    private final Runnable tableCopied;
    private final AfterLoad afterLoad;
    private final Set<TargetSession> sessions = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final Thread thread;
    private volatile boolean cancelled;

    /**
     * Starts the copy. Tables that firing foreign keys link must all be among these.
     *
     * @param tableCopied runs on a worker's thread each time that a table is durable
     */
    public SnapshotJob(
            Target target,
            CopySource source,
            List<TableBinding> tables,
            Meters meters,
            Runnable tableCopied,
            AfterLoad afterLoad) {
        this.afterLoad = afterLoad;
        this.target = target;
        this.source = source;
        this.tables = tables;
        this.meters = meters;
        this.tableCopied = tableCopied;
        this.thread = Threads.start("copysync-copy", () -> guarded(this::copyAll));
    }

    public Set<TableShare> names() {
        return tables.stream().map(TableBinding::share).collect(toSet());
    }

    public List<TableBinding> tables() {
        return tables;
    }

    public boolean isDone() {
        return !thread.isAlive();
    }

    /** Throws what the finished job failed with. A table that it could not read any more is no failure: it still needs its copy. */
    public void throwFailure() {
        RuntimeException cause = failure.get();
        if (cause != null) {
            throw cause;
        }
    }

    /** Abandons the tables that are unfinished. */
    @Override
    public void close() {
        cancelled = true;
        sessions.forEach(TargetSession::abort);
        thread.interrupt();
        Threads.join(thread);
    }

    private void copyAll() {
        int workers = target.settings().get(Keys.COPY_WORKERS);
        try (Snapshot snapshot = source.snapshot()) {
            SnapshotProgress progress = new SnapshotProgress(meters, snapshot, tables, tableCopied);
            Queue<Consumer<TargetSession>> tasks;
            try (TargetSession session = target.session()) {
                Set<TableName> written = names().stream().map(TableShare::table).collect(toSet());
                session.run(
                        "Cannot read the target's triggers", () -> TargetCheck.refuseFiringTriggers(session, written));
                CopyFence fence = CopyFence.raise(session);
                ResumableRanges ranges = new ResumableRanges(session, source, snapshot, fence);
                TableCopier copier = new TableCopier(
                        snapshot, source.takenAt(), fence, ranges, progress, afterLoad, () -> cancelled);
                tasks = new ConcurrentLinkedQueue<>(session.call(
                        "Cannot plan the copy",
                        () -> new SnapshotPlanner(session, snapshot, copier, ranges, workers).plan(tables)));
            }
            runWorkers(Math.min(workers, tasks.size()), tasks, progress);
        }
    }

    private void runWorkers(int count, Queue<Consumer<TargetSession>> tasks, SnapshotProgress progress) {
        CountDownLatch running = new CountDownLatch(count);
        List<Thread> threads = IntStream.range(0, count)
                .mapToObj(i -> Threads.start("copysync-copy-" + i, () -> {
                    guarded(() -> work(tasks));
                    running.countDown();
                }))
                .toList();
        try {
            while (!running.await(PROGRESS_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
                progress.log();
            }
        } catch (InterruptedException e) {
            threads.forEach(Thread::interrupt);
        }
        threads.forEach(Threads::join);
    }

    private void work(Queue<Consumer<TargetSession>> tasks) {
        try (TargetSession session = target.session()) {
            sessions.add(session);
            try {
                for (Consumer<TargetSession> task = tasks.poll(); task != null && !cancelled; task = tasks.poll()) {
                    Consumer<TargetSession> next = task;
                    guarded(() -> next.accept(session));
                }
            } finally {
                sessions.remove(session);
            }
        }
    }

    /** The first failure cancels the job. The other tables go on when one merely needs a later snapshot. */
    private void guarded(Runnable work) {
        try {
            work.run();
        } catch (Snapshot.Outdated e) {
            LOG.info("{}; it is copied from a later snapshot", e.getMessage());
        } catch (RuntimeException | Error e) {
            failure.compareAndSet(null, Threads.failure("The copy", e));
            cancelled = true;
        }
    }
}
