package io.copysync.sync.status;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The one connection to the target that a sync has besides its writers'. The threads that look for requests and store the
 * heartbeat take turns on it. It is opened when it is needed, and closed with its last share. Safe for any thread.
 */
public final class Lookout {
    /** After this long a thread takes a second connection, so that one which is stuck does not hold up the other. */
    private static final long TURN_MILLIS = 500;

    private final Settings settings;
    private final Resources resources;
    private final Lock turn = new ReentrantLock();

    @GuardedBy("this")
    private int shares;

    @GuardedBy("this")
    private @Nullable Target target;

    public Lookout(Settings settings, Resources resources) {
        this.settings = settings;
        // The pool's meters are those of the writers' pool.
        this.resources = resources.withRegistry(null);
    }

    /** One thread's use of the connection. Another thread may close it. */
    public final class Share implements AutoCloseable {
        private volatile boolean closed;

        private Share() {}

        /** After a failure the next use connects anew, since the server may no longer be the primary. */
        public <T> T use(Function<Target, T> work) {
            boolean hasTurn = awaitTurn();
            try {
                if (closed) {
                    throw stopped();
                }
                return work.apply(connect());
            } catch (RuntimeException e) {
                disconnect();
                throw e;
            } finally {
                if (hasTurn) {
                    turn.unlock();
                }
            }
        }

        /** Waits only briefly for work that is under way. */
        @Override
        public void close() {
            if (closed) {
                return;
            }
            closed = true;
            if (awaitTurn()) {
                turn.unlock();
            }
            if (isLastToLeave()) {
                disconnect();
            }
        }
    }

    public synchronized Share share() {
        shares++;
        return new Share();
    }

    private synchronized boolean isLastToLeave() {
        return --shares == 0;
    }

    private boolean awaitTurn() {
        try {
            return turn.tryLock(TURN_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Holds no lock while it connects, since that can take long. */
    private Target connect() {
        synchronized (this) {
            if (target != null) {
                return target;
            }
        }
        Target opened = Target.open(settings, resources);
        Target kept;
        synchronized (this) {
            if (target == null && shares > 0) {
                target = opened;
                return opened;
            }
            kept = target;
        }
        opened.close();
        if (kept == null) {
            throw stopped();
        }
        return kept;
    }

    private void disconnect() {
        Target open;
        synchronized (this) {
            open = target;
            target = null;
        }
        Connections.discard(open);
    }

    private static TransientException stopped() {
        return new TransientException("The sync has stopped.");
    }
}
