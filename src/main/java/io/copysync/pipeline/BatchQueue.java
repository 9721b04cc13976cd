package io.copysync.pipeline;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.source.live.LiveSource;
import io.copysync.target.Target;
import io.copysync.target.apply.Step;
import io.copysync.target.cascade.TargetCascade;
import io.copysync.target.dialect.Dialect;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Cuts batches at source commits, by rows, bytes, tables or age, and hands them from the source's thread to the writer's. The
 * source's thread adds no change while a batch waits, since a longer queue would only give the garbage collector more to copy.
 */
public final class BatchQueue {
    private static final long KEEP_ALIVE_MILLIS = 1000;

    /** When the sync is this far behind, batches grow: folding more changes matters more than latency. */
    private static final long BEHIND_MILLIS = 5000;

    private static final int GROWTH_WHEN_BEHIND = 4;

    /** How long a live source's position waits for a change to go with, so that other databases' log costs few commits. */
    private static final long IDLE_DELAY_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** A commit that is younger than this is no backlog. MySQL tells its commit times in whole seconds. */
    private static final long CURRENT_MILLIS = 2000;

    /**
     * A batch keeps several locks per table until it commits, and a server with default settings has room for about
     * 6,400 in all.
     */
    private static final int MAX_TABLES = 500;

    /** A writer that has nothing to do gets a part of a transaction once that has so many changes. */
    private static final int PIECE_FOR_IDLE_WRITER = 30_000;

    /**
     * The limits of {@link Dialect.Batching}, with the rows that a batch may have while the source is behind.
     *
     * @param smallBatches whether small batches do no harm. A current one then waits only while the target is busy, and
     *     one that is to overlap with others may be cut early
     * @param earlyPieces whether an idle writer may get a piece of a transaction that is smaller than {@code bytes}
     */
    public record Limits(
            int rows, int rowsWhenBehind, long bytes, Duration delay, boolean smallBatches, boolean earlyPieces) {
        public Dialect.Batching usual() {
            return new Dialect.Batching(rows, bytes, delay);
        }
    }

    private final Limits limits;
    private final Predicate<Step> leadsBatch;
    private final Consumer<Batch> prepare;
    private final IntSupplier rowsWanted;

    // Only the source's thread uses these.
    private final SourceTransaction transaction = new SourceTransaction();
    private boolean transactionIsSplit;
    private boolean mayBeWaiting;
    private boolean failureWasThrown;
    private Runnable keepAlive = () -> {};

    @GuardedBy("this")
    private @Nullable Batch ready;

    @GuardedBy("this")
    private Batch growing = new Batch();

    @GuardedBy("this")
    private long growingSince;

    @GuardedBy("this")
    private long lastNumber;

    @GuardedBy("this")
    private boolean writing;

    @GuardedBy("this")
    private int inBackground;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private @Nullable Runnable errand;

    private volatile @Nullable RuntimeException failure;

    /**
     * @param leadsBatch tells the steps whose source transaction must be the first of its batch
     * @param prepare runs on the source's thread for each batch that is cut there
     * @param rowsWanted see {@link BatchApplier#rowsWanted}
     */
    BatchQueue(Limits limits, Predicate<Step> leadsBatch, Consumer<Batch> prepare, IntSupplier rowsWanted) {
        this.rowsWanted = rowsWanted;
        this.leadsBatch = leadsBatch;
        this.limits = limits;
        this.prepare = prepare;
    }

    /**
     * The user's limits, with the dialect's for those that are not set. The default size also depends on the heap.
     * Where foreign keys fire, a transaction stays in one piece for as long as it can, since only there do parents go first.
     */
    public static Limits limits(Target target) {
        Settings settings = target.settings();
        Dialect dialect = target.dialect();
        Dialect.Batching usual = dialect.batching();
        return new Limits(
                settings.find(Keys.MAX_ROWS).orElse(usual.rows()),
                settings.find(Keys.MAX_ROWS).orElse(usual.rows() * GROWTH_WHEN_BEHIND),
                settings.find(Keys.MAX_BYTES)
                        .orElse(Math.min(usual.bytes(), Runtime.getRuntime().maxMemory() / 12)),
                settings.find(Keys.MAX_DELAY).orElse(usual.delay()),
                dialect.takesSmallBatches() && !settings.isGiven(Keys.MAX_DELAY),
                dialect.takesSmallBatches() && !settings.isGiven(Keys.MAX_BYTES) && !target.firing());
    }

    void whileBlocked(Runnable action) {
        keepAlive = action;
    }

    void add(Step step) {
        transaction.add(step);
        transaction.leadsBatch |= leadsBatch.test(step);
    }

    void add(Change change) {
        if (mayBeWaiting) {
            await(this::hasRoom);
            mayBeWaiting = false;
        }
        transaction.add(change);
        splitIfLarge();
    }

    void add(TargetCascade cascade) {
        transaction.add(cascade);
        splitIfLarge();
    }

    void remember(String key, @Nullable String note) {
        transaction.notes.put(key, note);
    }

    private void splitIfLarge() {
        if (transaction.bytes >= limits.bytes()
                || (limits.earlyPieces()
                        && transaction.events.size() % PIECE_FOR_IDLE_WRITER == 0
                        && writersAreIdle())) {
            cut();
            Batch part = new Batch();
            part.take(transaction);
            enqueue(part);
            transactionIsSplit = true;
        }
    }

    void commit(Position position, long sourceTime) {
        throwFailure();
        if (transaction.leadsBatch) {
            cut();
        }
        Batch full = null;
        synchronized (this) {
            if (!growing.isComplete() || (!transaction.events.isEmpty() && onlyMovesPosition(growing))) {
                growingSince = System.nanoTime();
                notifyAll();
            }
            if (!growing.isCurrent && !transaction.events.isEmpty() && isCurrent(sourceTime)) {
                growing.isCurrent = true;
                notifyAll();
            }
            growing.take(transaction);
            growing.offsets.put(position.stream(), position.offset());
            growing.sourceTime = sourceTime;
            if (transactionIsSplit || isFull(growing)) {
                full = takeGrowing();
                full.wasFull = true;
            }
        }
        transactionIsSplit = false;
        if (full != null) {
            enqueue(full);
        }
    }

    /** Has the steps since the last commit written in a transaction of their own. There must be no change among them. */
    void commitDefinitions() {
        cut();
        Batch definitions = new Batch();
        definitions.take(transaction);
        definitions.onlyDefines = true;
        enqueue(definitions);
    }

    /** Waits until all that was committed has been written. */
    void flush() {
        cut();
        await(this::isWritten);
    }

    /** Has the writer's thread run work between two batches, and returns its result or throws its failure. */
    <T> T onWriterThread(Supplier<T> work) {
        FutureTask<T> task = new FutureTask<>(work::get);
        synchronized (this) {
            errand = task;
            notifyAll();
        }
        await(task::isDone);
        throwFailure();
        try {
            return task.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    void runOnWriterThread(Runnable work) {
        boolean unused = onWriterThread(() -> {
            work.run();
            return true;
        });
    }

    /** Counts the batches that other threads are still writing. Until they are done, a batch that is not full goes on growing. */
    synchronized void inBackground(int more) {
        inBackground += more;
        notifyAll();
    }

    /** Ends the writer's loop, once it has taken what is ready. */
    synchronized void close() {
        closed = true;
        notifyAll();
    }

    /** Tells that the last batch is written, and waits for the next. Returns null once the queue is closed. */
    @Nullable
    Batch next() throws InterruptedException {
        Batch batch = awaitWork();
        while (batch == null && runErrand()) {
            batch = awaitWork();
        }
        return batch;
    }

    private boolean runErrand() {
        Runnable work;
        synchronized (this) {
            work = errand;
            errand = null;
        }
        if (work != null) {
            work.run();
        }
        return work != null;
    }

    /** Returns null if an errand waits or the queue is closed. */
    private synchronized @Nullable Batch awaitWork() throws InterruptedException {
        writing = false;
        notifyAll();
        while (ready == null) {
            if (closed || errand != null) {
                return null;
            }
            long delay = growing.isCurrent
                    ? 0
                    : Math.max(limits.delay().toNanos(), onlyMovesPosition(growing) ? IDLE_DELAY_NANOS : 0);
            long left = growing.isComplete() && inBackground == 0
                    ? growingSince + delay - System.nanoTime()
                    : Long.MAX_VALUE;
            if (left <= 0) {
                writing = true;
                return takeGrowing();
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        Batch batch = ready;
        ready = null;
        notifyAll();
        writing = true;
        return batch;
    }

    /** Keeps the first failure, since later ones may only follow from it. */
    synchronized void fail(RuntimeException cause) {
        failure = failure == null ? cause : failure;
        notifyAll();
    }

    /** How many later batches have been cut, each of which will commit an offset unless the pipeline fails. */
    synchronized long following(Batch batch) {
        return lastNumber - batch.number;
    }

    boolean isSplittingTransaction() {
        return transactionIsSplit;
    }

    boolean hasFailed() {
        return failure != null;
    }

    /** Whether the source's thread has been told of a failure. */
    boolean failureWasThrown() {
        return failureWasThrown;
    }

    private static boolean onlyMovesPosition(Batch batch) {
        return batch.steps.isEmpty() && batch.offsets.containsKey(LiveSource.STREAM);
    }

    private boolean isFull(Batch batch) {
        return batch.bytes >= limits.bytes()
                || batch.tableCount() >= MAX_TABLES
                || batch.changes >= limits.rowsWhenBehind()
                || (limits.smallBatches() && batch.changes >= rowsWanted.getAsInt())
                || (batch.changes >= limits.rows() && !(batch.merges && isBehind(batch)));
    }

    private boolean isCurrent(long sourceTime) {
        return limits.smallBatches() && System.currentTimeMillis() - sourceTime < CURRENT_MILLIS;
    }

    private static boolean isBehind(Batch batch) {
        return batch.sourceTime != 0 && System.currentTimeMillis() - batch.sourceTime >= BEHIND_MILLIS;
    }

    private void cut() {
        Batch batch = takeGrowing();
        if (batch.isComplete()) {
            enqueue(batch);
        }
    }

    private synchronized Batch takeGrowing() {
        Batch batch = growing;
        growing = new Batch();
        batch.number = batch.offsets.isEmpty() ? 0 : ++lastNumber;
        return batch;
    }

    private void enqueue(Batch batch) {
        prepare.accept(batch);
        await(this::hasRoom);
        synchronized (this) {
            ready = batch;
            notifyAll();
        }
        mayBeWaiting = true;
    }

    private synchronized boolean writersAreIdle() {
        return isWritten() && inBackground == 0;
    }

    private synchronized boolean hasRoom() {
        return ready == null;
    }

    private synchronized boolean isWritten() {
        return ready == null && !writing;
    }

    private void await(BooleanSupplier condition) {
        while (!holdsSoon(condition)) {
            keepAlive.run();
        }
    }

    private synchronized boolean holdsSoon(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(KEEP_ALIVE_MILLIS);
        try {
            for (throwFailure(); !condition.getAsBoolean(); throwFailure()) {
                long left = deadline - System.nanoTime();
                if (left <= 0) {
                    return false;
                }
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
            return true;
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private static TransientException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new TransientException("Interrupted while waiting for the target.", cause);
    }

    private void throwFailure() {
        RuntimeException cause = failure;
        if (cause != null) {
            failureWasThrown = true;
            throw cause;
        }
    }
}
