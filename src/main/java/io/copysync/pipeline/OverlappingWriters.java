package io.copysync.pipeline;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.pipeline.overlap.Pace;
import io.copysync.pipeline.overlap.WriteSets;
import io.copysync.postgres.ServerLoad;
import io.copysync.support.Threads;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import io.copysync.target.dialect.Dialect;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Applies several batches at a time while they queue, each on a connection of its own, and commits them in order. A batch
 * first writes the rows that no earlier one touches. It writes the others once the batch before it has committed, and
 * then commits with the sync's one checkpoint. So the target is always at a source commit.
 */
final class OverlappingWriters implements BatchApplier {
    /** Further connections are closed when no batch has used them for this long. */
    private static final Duration LINGER = Duration.ofSeconds(10);

    /** The target's connections that are left to others when further ones are opened. */
    private static final int CONNECTIONS_LEFT = 5;

    private record UnderWay(WriteSets.WriteSet writes, long bytes, CompletableFuture<Void> committed) {}

    /**
     * What has been read from the target for one spell of overlapping batches.
     *
     * @param writers how many the target has connections for
     */
    private record Spell(WriteSets sets, int writers) {}

    private final TargetSession session;
    private final BatchWriter own;
    private final BatchCommitter committer;
    private final BatchQueue queue;
    private final Pace pace;
    private final WriterPool pool;
    private final long maxBytes = Runtime.getRuntime().maxMemory() / 4;
    private final Executor threads = work -> Threads.start("copysync-batch", work);

    // Only the pipeline's writer thread uses these.
    private final Deque<UnderWay> underWay = new ArrayDeque<>();
    private final Set<Table> defined;
    private @Nullable Spell spell;
    private boolean inLargeTransaction;

    private volatile boolean lastRanAlone;
    private volatile long lastOverlap;

    /**
     * Opens no connection yet.
     *
     * @param own writes on the session, which belongs to the pipeline
     * @param defined the shapes that the target's tables have been fitted to
     * @param writers makes the writer for a further session. It must share the checkpoints of {@code own}
     */
    OverlappingWriters(
            TargetSession session,
            BatchWriter own,
            Collection<Table> defined,
            Function<TargetSession, BatchWriter> writers,
            BatchCommitter committer,
            BatchQueue queue) {
        Settings settings = session.settings();
        this.session = session;
        this.own = own;
        this.defined = new HashSet<>(defined);
        this.committer = committer;
        this.queue = queue;
        this.pace = new Pace(settings.get(Keys.WRITERS), !settings.isGiven(Keys.WRITERS));
        this.pool = new WriterPool(session.target(), own, writers, threads);
    }

    @Override
    public int rowsWanted() {
        return lastRanAlone ? Integer.MAX_VALUE : pace.rows();
    }

    /** A batch that overlaps is folded in its parts, on its own thread. */
    @Override
    public void prepare(Batch batch) {
        if (lastRanAlone || pace.writers() == 1 || !batch.isComplete()) {
            committer.fold(batch);
        }
    }

    @Override
    public void apply(Batch batch) throws InterruptedException {
        forgetCommitted();
        boolean queued = batch.wasFull || !underWay.isEmpty();
        Optional<WriteSets.WriteSet> writes = queued ? writesOf(batch) : Optional.empty();
        lastRanAlone = queued ? writes.isEmpty() : lastRanAlone;
        if (writes.isPresent() && !pace.takeSoloTurn()) {
            start(batch, writes.get());
        } else {
            applyAlone(batch);
        }
    }

    @Override
    public void drain() {
        while (!underWay.isEmpty()) {
            awaitOldest();
        }
    }

    @Override
    public void abort() {
        pool.abort();
    }

    @Override
    public void close() {
        pool.abort();
        underWay.forEach(batch -> batch.committed.exceptionally(failure -> null).join());
        pool.shrink();
    }

    /** Empty if the batch must run alone: for DDL, a truncate, a cascade, firing triggers or a large transaction. */
    private Optional<WriteSets.WriteSet> writesOf(Batch batch) {
        if (inLargeTransaction || !batch.isComplete() || !batch.steps.stream().allMatch(this::onlyWritesRows)) {
            return Optional.empty();
        }
        List<List<Change>> pieces = new ArrayList<>();
        for (Step step : batch.steps) {
            if (step instanceof Step.Piece piece) {
                pieces.add(piece.changes());
            }
        }
        return spell().sets.of(pieces);
    }

    private boolean onlyWritesRows(Step step) {
        return step instanceof Step.Piece || (step instanceof Step.Define define && defined.contains(define.table()));
    }

    private Spell spell() {
        if (spell == null || (underWay.isEmpty() && hasLingered())) {
            lastOverlap = System.nanoTime();
            spell = session.call(
                    "Cannot read the target's constraints",
                    () -> new Spell(
                            new WriteSets(
                                    session.catalog().writeConstraints(),
                                    session.dialect().has(Dialect.Trait.TABLE_LOCKS)),
                            1 + Math.max(0, ServerLoad.freeConnections(session.connection()) - CONNECTIONS_LEFT)));
        }
        return spell;
    }

    private void applyAlone(Batch batch) {
        drain();
        inLargeTransaction = !batch.isComplete();
        if (batch.steps.stream().anyMatch(step -> step instanceof Step.Define && !onlyWritesRows(step))) {
            // What the further writers know of the tables may no longer hold.
            pool.shrink();
            spell = null;
            for (Step step : batch.steps) {
                if (step instanceof Step.Define define) {
                    defined.removeIf(
                            table -> table.share().equals(define.table().share()));
                    defined.add(define.table());
                }
            }
        }
        committer.apply(own, batch);
    }

    private void start(Batch batch, WriteSets.WriteSet writes) throws InterruptedException {
        int most = Math.min(pace.writers(), spell().writers);
        while (underWay.size() >= most
                || (!underWay.isEmpty()
                        && batch.bytes
                                        + underWay.stream()
                                                .mapToLong(UnderWay::bytes)
                                                .sum()
                                > maxBytes)) {
            awaitOldest();
        }
        BatchWriter writer = pool.take(most);
        forgetCommitted();
        CompletableFuture<Void> predecessor = underWay.isEmpty() ? null : underWay.getLast().committed;
        WriteSets.Split split = predecessor == null
                ? null
                : writes.split(underWay.stream().map(UnderWay::writes).toList());
        OrderedBatch ordered = new OrderedBatch(batch, writes.tables(), split, predecessor, underWay.size() + 1);
        CompletableFuture<Void> committed = new CompletableFuture<>();
        underWay.add(new UnderWay(writes, batch.bytes, committed));
        queue.inBackground(1);
        threads.execute(() -> {
            RuntimeException failure = null;
            try {
                ordered.apply(writer, committer, queue, pace);
            } catch (RuntimeException | Error e) {
                failure = Threads.failure("A writer", e);
                queue.fail(failure);
            }
            ended(writer, committed, failure);
        });
    }

    /** A batch that starts on a writer which has failed is behind the failed batch, and so never commits. */
    private void ended(BatchWriter writer, CompletableFuture<Void> committed, @Nullable RuntimeException failure) {
        lastOverlap = System.nanoTime();
        pool.giveBack(writer);
        if (failure == null) {
            committed.complete(null);
        } else {
            committed.completeExceptionally(failure);
        }
        queue.inBackground(-1);
        CompletableFuture.delayedExecutor(LINGER.toNanos(), TimeUnit.NANOSECONDS, threads)
                .execute(() -> {
                    if (hasLingered()) {
                        pool.shrink();
                    }
                });
    }

    private boolean hasLingered() {
        return System.nanoTime() - lastOverlap >= LINGER.toNanos();
    }

    private void forgetCommitted() {
        while (!underWay.isEmpty() && underWay.getFirst().committed.isDone()) {
            awaitOldest();
        }
    }

    private void awaitOldest() {
        Threads.await("A writer", underWay.getFirst().committed);
        underWay.removeFirst();
    }
}
