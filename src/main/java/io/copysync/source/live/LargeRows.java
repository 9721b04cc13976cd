package io.copysync.source.live;

import io.copysync.TransientException;
import io.copysync.event.TableName;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Bounds the heap that the readers of one snapshot take together. Each may have a small row in hand, and only one at a
 * time a large one. A reader is a thread: it announces each row before it receives it, and finally calls {@link #leave}.
 */
public final class LargeRows {
    /** A row is in memory up to five times on its way, so all small rows together take less than a sixth of the heap. */
    private static final int HEAP_SHARE = 32;

    private final long smallBytes;
    private final Duration patience;
    private final ReentrantLock turn = new ReentrantLock();
    private final AtomicLong turnsTaken = new AtomicLong();

    public LargeRows(int readers) {
        this(Runtime.getRuntime().maxMemory() / HEAP_SHARE / readers, Duration.ofMinutes(1));
    }

    LargeRows(long smallBytes, Duration patience) {
        this.smallBytes = smallBytes;
        this.patience = patience;
    }

    /** How many bytes of rows each reader may have in hand without waiting for its turn. */
    public long smallBytes() {
        return smallBytes;
    }

    /**
     * Tells how large a row this thread is about to hold in place of its last, and waits until it may.
     *
     * @throws Snapshot.Postponed if the reader whose turn it is stands still. In the target, that one may be waiting for
     *     this one's transaction
     */
    public void expect(TableName table, long bytes) {
        if (bytes <= smallBytes) {
            leave();
            return;
        }
        try {
            for (long seen = turnsTaken.get();
                    !turn.isHeldByCurrentThread() && !turn.tryLock(patience.toMillis(), TimeUnit.MILLISECONDS);
                    seen = turnsTaken.get()) {
                if (turnsTaken.get() == seen) {
                    throw new Snapshot.Postponed(table, "a large row of another worker is taking long to write");
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("The copy was interrupted.", e);
        }
        turnsTaken.incrementAndGet();
    }

    public void leave() {
        if (turn.isHeldByCurrentThread()) {
            turn.unlock();
        }
    }
}
