package io.copysync.sync.context;

import io.copysync.NeedsAttentionException;
import io.copysync.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;

/**
 * What other threads ask of a live sync: to stop, and to tell when it has caught up. It outlives each run.
 *
 * <p>Any thread may stop the sync, ask for a catch-up, pause, or note progress. Only the sync's own thread takes the waiters
 * and answers them.
 */
public final class SyncSignals {
    private final CountDownLatch stop = new CountDownLatch(1);
    private final Queue<CompletableFuture<Void>> asked = new ConcurrentLinkedQueue<>();
    private final List<CompletableFuture<Void>> served = new ArrayList<>();
    private volatile boolean stopping;
    private volatile boolean yieldsName;
    private volatile boolean yielded;
    private volatile boolean progressed;
    private boolean lastCatchUp;

    public void stop() {
        stopping = true;
        stop.countDown();
    }

    /** Makes the sync stop, instead of waiting, if it ever finds its name taken. */
    public void yieldName() {
        yieldsName = true;
    }

    /** Is asked while another sync has the name. */
    public boolean givesUpName() {
        if (yieldsName) {
            yielded = true;
            stop();
        }
        return stopping();
    }

    public boolean hasYielded() {
        return yielded;
    }

    public boolean stopping() {
        return stopping;
    }

    /** Sleeps, unless the sync is told to stop. */
    public void pause(Duration time) {
        if (Threads.opensWithin(stop, time) && !stopping) {
            stop();
        }
    }

    public CompletableFuture<Void> askCatchUp() {
        CompletableFuture<Void> caughtUp = new CompletableFuture<>();
        asked.add(caughtUp);
        return caughtUp;
    }

    /** Makes the sync end when it has caught up. */
    public CompletableFuture<Void> askLastCatchUp() {
        lastCatchUp = true;
        CompletableFuture<Void> caughtUp = askCatchUp();
        return caughtUp.whenComplete((done, failure) -> stop());
    }

    public boolean isLastCatchUp() {
        return lastCatchUp;
    }

    public boolean hasNewWaiters() {
        return !asked.isEmpty();
    }

    /** Called before the source's head is read, which then covers these waiters too. */
    public boolean takeNewWaiters() {
        int before = served.size();
        for (CompletableFuture<Void> waiter = asked.poll(); waiter != null; waiter = asked.poll()) {
            served.add(waiter);
        }
        return served.size() > before;
    }

    public boolean awaited() {
        return !served.isEmpty();
    }

    /** Answers the waiters. They fail if tables are pending, since those have not caught up. */
    public void caughtUp(List<String> pending) {
        progressed = true;
        if (pending.isEmpty()) {
            served.forEach(waiter -> waiter.complete(null));
            served.clear();
        } else {
            fail(new NeedsAttentionException(
                    "The other tables have caught up, but not these:\n" + String.join("\n\n", pending)));
        }
    }

    public void fail(RuntimeException cause) {
        served.forEach(waiter -> waiter.completeExceptionally(cause));
        served.clear();
    }

    public void progressed() {
        progressed = true;
    }

    /** Whether a batch was committed since the last call. */
    public boolean takeProgress() {
        boolean any = progressed;
        progressed = false;
        return any;
    }
}
