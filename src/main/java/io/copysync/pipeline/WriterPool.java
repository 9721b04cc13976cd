package io.copysync.pipeline;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.copysync.CopySyncException;
import io.copysync.postgres.Connections;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The pipeline's own writer, and further ones on connections of their own. Those are opened in the background, so that
 * batches go on with fewer if the target has none to spare. Any thread may call it.
 */
final class WriterPool {
    private static final Logger LOG = LoggerFactory.getLogger(WriterPool.class);
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(1);

    private record Further(TargetSession session, BatchWriter writer) {}

    private final Target target;
    private final BatchWriter own;
    private final Function<TargetSession, BatchWriter> writers;
    private final Executor background;

    /** The one that has been used last comes first, since its connection has the most prepared. */
    @GuardedBy("this")
    private final Deque<BatchWriter> idle = new ArrayDeque<>();

    @GuardedBy("this")
    private final List<Further> further = new ArrayList<>();

    @GuardedBy("this")
    private int opening;

    @GuardedBy("this")
    private long refusedUntil = System.nanoTime();

    @GuardedBy("this")
    private boolean closed;

    WriterPool(Target target, BatchWriter own, Function<TargetSession, BatchWriter> writers, Executor background) {
        this.target = target;
        this.own = own;
        this.writers = writers;
        this.background = background;
        idle.add(own);
    }

    /** Waits for an idle writer. Meanwhile it opens another, unless there are this many. */
    synchronized BatchWriter take(int most) throws InterruptedException {
        while (idle.isEmpty()) {
            if (opening == 0 && 1 + further.size() < most && System.nanoTime() - refusedUntil >= 0) {
                opening++;
                background.execute(this::open);
            }
            wait();
        }
        return idle.pop();
    }

    synchronized void giveBack(BatchWriter writer) {
        idle.push(writer);
        notifyAll();
    }

    /** Closes the further writers that are idle. */
    void shrink() {
        List<Further> leaving;
        synchronized (this) {
            leaving = furtherThatAre(true);
            further.removeAll(leaving);
            idle.removeIf(writer -> writer != own);
        }
        leaving.forEach(each -> Connections.discard(each.session));
    }

    /** Makes the further writers' work fail, and lets no more be opened. */
    synchronized void abort() {
        closed = true;
        furtherThatAre(false).forEach(each -> each.session.abort());
    }

    @GuardedBy("this")
    private List<Further> furtherThatAre(boolean areIdle) {
        Set<BatchWriter> resting = Set.copyOf(idle);
        return further.stream()
                .filter(each -> resting.contains(each.writer) == areIdle)
                .toList();
    }

    private void open() {
        TargetSession session = null;
        Further opened = null;
        try {
            session = target.session();
            // A pooler may accept the client, and keep its first statement waiting for a server.
            session.run("Cannot use a further connection to the target", session::connection);
            opened = new Further(session, writers.apply(session));
        } catch (CopySyncException e) {
            LOG.info("Going on with fewer writers. {}", e.getMessage());
        } finally {
            if (!admit(opened)) {
                Connections.discard(session);
            }
        }
    }

    private synchronized boolean admit(@Nullable Further opened) {
        opening--;
        notifyAll();
        if (opened == null || closed) {
            refusedUntil = System.nanoTime() + PAUSE_AFTER_REFUSAL.toNanos();
            return false;
        }
        further.add(opened);
        idle.addLast(opened.writer);
        return true;
    }
}
