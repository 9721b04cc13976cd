package io.copysync.pipeline;

import static java.util.Objects.requireNonNull;

import io.copysync.TransientException;
import io.copysync.event.Change;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.Connections;
import io.copysync.source.live.LiveSource;
import io.copysync.state.Checkpoints;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.Step;
import io.copysync.target.apply.TargetTables;
import io.copysync.target.wiring.Engines;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shares each batch among several writers. Each commits its share together with a position of its own, and the sync's
 * checkpoint follows once all have. A batch that cannot be shared waits until the writers have met at the checkpoint,
 * and then goes to the main session in one transaction.
 */
final class ParallelWriters implements BatchApplier {
    /** With a second batch under way, a quick writer need not wait for a slow one. The limit bounds the memory. */
    private static final int BATCHES_UNDER_WAY = 2;

    /** One connection, with the chain of its shares. A share starts only if the one before it has succeeded. */
    private static final class Writer {
        final BatchWriter batches;
        final String stream;
        CompletableFuture<Void> lastShare = CompletableFuture.completedFuture(null);

        Writer(BatchWriter batches, String stream) {
            this.batches = batches;
            this.stream = stream;
        }
    }

    private final WriterRouter router;
    private final BatchApplier main;
    private final Meters meters;
    private final Consumer<RuntimeException> failed;
    private final List<TargetSession> sessions = new CopyOnWriteArrayList<>();
    private final List<Writer> writers = new ArrayList<>();
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    private final ExecutorService pool = Executors.newCachedThreadPool(this::newThread);

    /** The checkpoints of the batches under way, oldest first. */
    private final Deque<CompletableFuture<Void>> checkpoints = new ArrayDeque<>();

    private boolean inLargeTransaction;

    /**
     * Connects the writers.
     *
     * @param main writes on the session that owns the checkpoint
     * @param failed is told at once if a writer fails
     */
    ParallelWriters(
            Target target, WriterRouter router, BatchApplier main, Meters meters, Consumer<RuntimeException> failed) {
        this.router = router;
        this.main = main;
        this.meters = meters;
        this.failed = failed;
        try {
            for (int i = 0; i < router.layout().writers(); i++) {
                TargetSession session = target.session();
                sessions.add(session);
                String stream = router.layout().stream(i);
                Checkpoints own = session.readCheckpoints();
                // The position that is read here guards the writer's commits, so it must be the one that was opened.
                if (own.offset(stream).isEmpty() || !own.offset(stream).equals(own.offset(LiveSource.STREAM))) {
                    throw new TransientException("Another copysync has taken over this sync's writers.");
                }
                writers.add(
                        new Writer(Engines.writer(session, new TargetTables(session), own, ApplyMode.EXACT), stream));
            }
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    @Override
    public void apply(Batch batch) {
        List<List<Change>> shares = inLargeTransaction || !batch.isComplete() ? null : share(batch);
        if (shares == null) {
            drain();
            inLargeTransaction = !batch.isComplete();
            main.apply(batch);
            return;
        }
        awaitUntilUnderWay(BATCHES_UNDER_WAY - 1);
        meters.read(batch.changes);
        String position = requireNonNull(batch.offsets.get(LiveSource.STREAM));
        // With the definitions, a writer reads the catalog for all new tables at once.
        List<Step> definitions =
                batch.steps.stream().filter(Step.Define.class::isInstance).toList();
        List<CompletableFuture<Void>> awaited = new ArrayList<>(checkpoints);
        for (int i = 0; i < writers.size(); i++) {
            if (!shares.get(i).isEmpty()) {
                List<Step> steps = new ArrayList<>(definitions);
                steps.add(new Step.Piece(shares.get(i)));
                awaited.add(start(writers.get(i), steps, position));
            }
        }
        Batch checkpoint = batch.withoutSteps();
        checkpoints.add(CompletableFuture.allOf(awaited.toArray(CompletableFuture<?>[]::new))
                .thenRunAsync(reporting(() -> main.apply(checkpoint)), pool));
    }

    @Override
    public void drain() {
        awaitUntilUnderWay(0);
    }

    @Override
    public void abort() {
        sessions.forEach(TargetSession::abort);
    }

    @Override
    public void close() {
        if (writers.stream().anyMatch(writer -> !writer.lastShare.isDone())) {
            abort();
        }
        pool.shutdown();
        threads.forEach(Threads::join);
        sessions.forEach(Connections::discard);
    }

    /** Returns each writer's changes, or null if the batch has something for which they must meet. */
    private @Nullable List<List<Change>> share(Batch batch) {
        List<List<Change>> shares = Stream.<List<Change>>generate(ArrayList::new)
                .limit(writers.size())
                .toList();
        ObjIntConsumer<Change> collect = (change, writer) -> shares.get(writer).add(change);
        for (Step step : batch.steps) {
            if (step instanceof Step.Piece piece) {
                for (Change change : piece.changes()) {
                    if (!router.route(change, collect)) {
                        return null;
                    }
                }
            } else if (!(step instanceof Step.Define define && router.knows(define.table()))) {
                return null;
            }
        }
        return shares;
    }

    private CompletableFuture<Void> start(Writer writer, List<Step> share, String position) {
        writer.lastShare = writer.lastShare.thenRunAsync(
                reporting(() -> {
                    long start = System.nanoTime();
                    writer.batches.write(share, meters::written);
                    writer.batches.commit(Map.of(writer.stream, position));
                    meters.took("write", System.nanoTime() - start);
                }),
                pool);
        return writer.lastShare;
    }

    /** A failure also ends the other writers' work, since the batch that they wait for can no longer be completed. */
    private Runnable reporting(Runnable work) {
        return () -> {
            try {
                work.run();
            } catch (RuntimeException | Error e) {
                RuntimeException failure = Threads.failure("A writer", e);
                failed.accept(failure);
                abort();
                throw failure;
            }
        };
    }

    private void awaitUntilUnderWay(int atMost) {
        while (checkpoints.size() > atMost) {
            try {
                checkpoints.element().join();
            } catch (CompletionException e) {
                throw Threads.failure("A writer", requireNonNull(e.getCause()));
            }
            checkpoints.remove();
        }
    }

    private Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "copysync-writer-share");
        thread.setDaemon(true);
        threads.removeIf(old -> old.getState() == Thread.State.TERMINATED);
        threads.add(thread);
        return thread;
    }
}
